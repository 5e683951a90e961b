"""The repository as a user would get it: what Git holds or is about to, and nothing that it ignores."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def file_names():
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").split("\0")
    return sorted(name for name in names if (ROOT / name).is_file())


def publish(target):
    """Makes `target` a repository of one commit, so that edits not yet committed here are tested too."""
    for name in file_names():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name)
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.invalid", "-c", "commit.gpgsign=no"]
    for words in (["init"], ["add", "--all"], ["commit", "--message", "Release"]):
        subprocess.run(["git", *identity, *words], cwd=target, check=True, capture_output=True)
    return target
