import sys

import pytest

from support import repository
from support.installed import run


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return repository.publish(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="session")
def built(source, tmp_path_factory):
    """A folder with the sdist, and the wheel that was built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run([sys.executable, "-m", "build", "--outdir", folder, source], cwd=folder)
    return folder


@pytest.fixture
def wheel(built):
    (wheel,) = built.glob("*.whl")
    return wheel
