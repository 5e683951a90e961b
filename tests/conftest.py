"""Fixtures that several areas share."""

import pytest


@pytest.fixture
def github():
    """A simulated GitHub with one empty private repository."""
    from support.github import GitHub

    with GitHub() as simulator:
        yield simulator


@pytest.fixture(scope="session")
def gitea():
    """A real Gitea, for tests marked `gitea`."""
    from support.gitea import running_gitea

    with running_gitea() as server:
        yield server


@pytest.fixture
def home(tmp_path):
    """A gateway with default settings in a scratch Hermes home."""
    from support.home import Home

    home = Home(tmp_path / "home")
    yield home
    home.close()
