"""`make demo`."""

import subprocess
import sys

import pytest

from support.hermes import REPOSITORY

pytestmark = pytest.mark.hermes


def test_the_demo_plays_to_its_end():
    """It checks each step against the recorded requests, and says that the models are scripted."""
    demo = subprocess.run(
        [sys.executable, "-m", "demo"], cwd=REPOSITORY, capture_output=True, text=True, check=False
    )

    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "follow a script" in demo.stdout
    assert "The Private fact was in 0." in demo.stdout
