"""The cassettes pin what the GitHub remote sends, and how it takes the recorded answers."""

import re

import pytest
import yaml
from vcr.errors import CannotOverwriteExistingCassetteException

from support.cassettes import FOLDER, SCENES, SIMULATOR, cassette, main


def exchanges(folder):
    """Per scene: each request's method, address and body, and the status of its reply."""
    return {
        path.stem: [
            (*map(step["request"].get, ("method", "uri", "body")), step["response"]["status"]["code"])
            for step in yaml.safe_load(path.read_text("utf-8"))["interactions"]
        ]
        for path in folder.glob("*.yaml")
    }


def record(github, folder, monkeypatch):
    """The path that someone with a real repository takes."""
    monkeypatch.setenv("WHOS_LISTENING_SYNC_TOKEN", github.token)
    return main([github.repo, "--api-url", github.api_url, "--into", str(folder)])


@pytest.mark.parametrize("scene", SCENES)
def test_replay(scene, github):
    """Every recorded request is made exactly, and no other."""
    with cassette(FOLDER / f"{scene.__name__}.yaml", github.address()) as played:
        scene(github.address(), github.token)
    assert played.all_played
    assert github.log() == []


def test_another_body_does_not_match(github):
    """So a change in what a write sends fails the replay."""
    recorded = cassette(FOLDER / "empty_repository.yaml", github.address())
    with recorded, pytest.raises(CannotOverwriteExistingCassetteException):
        github.remote().write(b"other", None, "Create")
    assert github.log() == []


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_a_cassette_names_its_source_and_holds_no_token(path, github):
    """Nor a header or link that could carry one, or an email address."""
    text = path.read_text("utf-8")
    assert re.match(r"# Recorded against .+, on \d{4}-\d\d-\d\d\.\n", text)
    assert not re.search(r"authorization|cookie|token|bearer|gh[pousr]_|github_pat|@", text, re.IGNORECASE)
    assert github.token not in text


def test_recording_scrubs_and_agrees_with_the_cassettes(github, tmp_path, monkeypatch):
    """Once the cassettes come from GitHub, this holds the simulator to GitHub's answers."""
    github.repo = "grace/scratch"

    assert record(github, tmp_path, monkeypatch) == 0

    assert exchanges(tmp_path) == exchanges(FOLDER)
    for path in tmp_path.iterdir():
        text = path.read_text("utf-8")
        assert SIMULATOR in text
        assert not re.search(rf"{github.token}|token=|@|grace|127\.0\.0\.1", text)


def test_recording_refuses_a_repository_in_use(github, tmp_path, monkeypatch, capsys):
    """It commits nothing there, and changes no cassette."""
    github.put(b"Notes", "README.md")
    assert record(github, tmp_path, monkeypatch) == 1
    assert "Make a new, empty, private repository" in capsys.readouterr().err
    assert (len(github.commits), list(tmp_path.iterdir())) == (1, [])
