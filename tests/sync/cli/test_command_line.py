"""What every command shares: sources, usage, and behaviour as a real process."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.seals import FIRST, SECOND
from support.sync_files import HENS, plain, record, saved, sealed
from wl_sync.sealing import is_sealed
from wl_sync.terminal import Progress

COMMAND = [sys.executable, "-m", "wl_sync"]
COMMANDS = ["verify", "status", "show", "diff", "keygen", "seal", "rekey"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal or a POSIX pipe")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_the_manual_agree(wl_sync, name):
    """Each command's help has an example, and the manual names all its options."""
    page = (Path(__file__).parents[3] / "docs" / "wl-sync.md").read_text(encoding="utf-8")

    run = wl_sync(name, "--help")

    assert (run.status, f"  wl-sync {name} " in run.out) == (0, True)
    assert {word for word in re.findall(r"--[a-z-]+", run.out) if word not in page} <= {"--help"}


@pytest.mark.parametrize(
    "words",
    [[], ["check"], ["verify"], ["verify", "a", "b", "--base", "c"], ["verify", "a", "--json", "--github"]],
    ids=str,
)
def test_wrong_usage_is_status_2(wl_sync, words):
    """The usage goes to standard error."""
    run = wl_sync(*words)

    assert (run.status, run.out, "usage:" in run.err) == (2, "", True)


@pytest.mark.parametrize(
    "words",
    [
        ["--key", FIRST.encode()],
        [f"--verify-key={FIRST.read.encode()}"],
        ["gh" + "p_" + "a1" * 18],
        ["https://ada:swordfish-1234@github.com/ada/sync"],
    ],
    ids=["write key", "read key", "token", "password"],
)
def test_a_secret_in_an_argument_is_refused_and_not_repeated(wl_sync, words):
    """It reaches neither a server nor the output."""
    run = wl_sync("verify", saved("s.json", plain(HENS)), *words)

    assert run.status != 0
    assert not re.search(r"wl_(write|read)_\w|a1a1|swordfish", run.out + run.err)


@pytest.mark.parametrize("name", ["ada/sync", "", "~nobody-here/x", "x" * 5000, "a\0b"], ids=range(5))
def test_a_missing_file_is_never_taken_for_a_repository(wl_sync, name):
    """It is a refusal, and with --json a JSON one."""
    run = wl_sync("status", name, "--json")

    assert (run.status, run.json["ok"]) == (1, False)
    assert "token" not in run.out


def test_each_kind_of_source_reaches_the_file(wl_sync, github, tmp_path):
    """A file, a folder, a file link, a name and a pasted link give the same memories."""
    saved("sync/other.json", plain(HENS))
    github.put(plain(), branch="main")
    github.put(plain(HENS), "other.json", "notes")
    sources = [
        ["sync/other.json"],
        ["sync", "--path", "other.json"],
        [(tmp_path / "sync").as_uri(), "--path", "other.json"],
        ["github:ada/sync", "--path", "other.json", "--branch", "notes", "--api-url", github.api_url],
        [f"{github.api_url}/ada/sync/blob/notes/other.json", "--api-url", github.api_url],
    ]

    for source in sources:
        assert HENS.text in wl_sync("show", *source, token=github.token).out


def test_verify_tells_no_file_from_no_answer(wl_sync, github):
    """A missing file or token is status 1, and an outage is 3."""
    words = ["verify", "github:ada/sync", "--api-url", github.api_url]

    assert "WHOS_LISTENING_SYNC_TOKEN" in wl_sync(*words).out
    assert github.log() == []
    assert wl_sync(*words, token=github.token).status == 1
    github.inject(503, times=9)
    assert wl_sync(*words, token=github.token).status == 3


def on_a_terminal(*words, typed=b"", **variables):
    ours, theirs = os.openpty()
    os.write(ours, typed)
    with subprocess.Popen(
        [*COMMAND, *words], stdin=theirs, stdout=theirs, stderr=theirs, env={"TERM": "xterm", **variables}
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


@posix
def test_colour_is_only_for_a_terminal_that_wants_it(wl_sync):
    """A pipe and NO_COLOR both get plain text."""
    path = saved("s.json", plain(HENS))

    assert "\x1b[32mok" in on_a_terminal("verify", path)[1]
    assert "\x1b" not in on_a_terminal("verify", path, NO_COLOR="1")[1] + wl_sync("verify", path).out


@pytest.mark.parametrize(
    ("name", "make", "label"),
    [("show", plain, "Checking records"), ("seal", plain, "Sealing"), ("rekey", sealed, "Rekeying")],
)
def test_long_work_shows_a_bar(wl_sync, monkeypatch, name, make, label):
    """Once work counts as slow, a terminal gets a bar, away from the output."""
    monkeypatch.setattr(Progress, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")

    run = wl_sync(name, saved("s.json", make(HENS)), "--json", key=FIRST, new_key=SECOND)

    assert run.json
    assert re.search(rf"\r{label} \[[# ]+\] +\d+%", run.err)


@posix
@pytest.mark.parametrize(("typed", "status"), [(b"\n", 1), (b"Yes\n", 0)])
def test_seal_asks_a_person_first(tmp_path, typed, status):
    """On a terminal, only a yes seals the file."""
    path = saved(tmp_path / "s.json", plain(HENS))

    assert on_a_terminal("seal", path, typed=typed, WHOS_LISTENING_SYNC_KEY=FIRST.encode())[0] == status
    assert is_sealed(path.read_bytes()) == (status == 0)


@posix
def test_pipes_work_at_both_ends():
    """A file can come down a pipe, into a narrow encoding, and a reader that leaves causes no traceback."""
    command, data = [*COMMAND, "show", "/dev/stdin"], plain(record("Drinks 緑茶"))
    narrow = {"PYTHONIOENCODING": "ascii"}
    left, writer = os.pipe()
    os.close(left)

    read = subprocess.run(command, input=data, env=narrow, capture_output=True, check=True)
    unread = subprocess.run(command, input=data, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)

    assert rb"Drinks \u7dd1\u8336" in read.stdout
    assert (unread.returncode, unread.stderr) == (1, b"")
