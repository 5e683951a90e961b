import subprocess
import sys
from pathlib import Path

import pytest

from wl_sync.dependencies import require
from wl_sync.errors import MissingDependency


def test_a_missing_package_comes_with_its_install_command():
    """The command names this very interpreter."""
    with pytest.raises(MissingDependency) as missing:
        require("no_such_package")
    assert sys.executable in missing.value.fix
    assert missing.value.fix.endswith(" no_such_package")


def test_an_environment_without_pip_is_told_to_use_uv():
    """And one command installs every missing package, each by its own name."""
    code = "from wl_sync.dependencies import require\ntry: require('github')\nexcept Exception as e: print(e)"
    root = Path(__file__).parents[2]
    bare = subprocess.run(
        [sys.executable, "-S", "-c", code], cwd=root, capture_output=True, text=True, check=True
    )
    assert "uv pip install --python" in bare.stdout
    assert bare.stdout.strip().endswith("PyGithub cryptography jsonschema snowballstemmer ruamel.yaml")
