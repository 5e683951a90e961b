"""Third-party packages, imported when first needed. Hermes installs none of them for a plugin."""

import importlib
import importlib.util
import os
import shlex
import subprocess
import sys
from types import ModuleType

from wl_sync.errors import MissingDependency

__all__ = ["install_command", "require"]

_REQUIREMENTS = {"github": "PyGithub", "requests": "PyGithub", "huggingface_hub": "huggingface-hub"}


def install_command(*packages: str) -> str:
    """The command that installs `packages` for this very interpreter, ready to paste into a shell."""
    if importlib.util.find_spec("pip"):
        words = [sys.executable, "-m", "pip", "install", *packages]
    else:  # uv makes environments without pip, and Hermes' installer uses uv.
        words = ["uv", "pip", "install", "--python", sys.executable, *packages]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def require(module: str) -> ModuleType:
    """Import `module`, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        top_level = module.partition(".")[0]
        package = _REQUIREMENTS.get(top_level, top_level)
        raise MissingDependency(
            f"This needs the {package} package, which is missing or broken.",
            f"Install it: {install_command(package)}",
        ) from None
