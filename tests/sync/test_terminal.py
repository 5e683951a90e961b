import io
import sys

import pytest

from wl_sync.terminal import Colour, Progress, paint, safe, tolerate_any_text


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _colour_terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TERM_PROGRAM", "test")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("hens\x1b[2J", r"hens\x1b[2J"),
        ("a\r\nb\x00\x7f\x9b", r"a\r\nb\x00\x7f\x9b"),
        ("a\u202eb\u2028c\ud800", r"a\u202eb\u2028c\ud800"),
        ("Drinks 緑茶\u00a0🍵, C:\\tea", "Drinks 緑茶\u00a0🍵, C:\\tea"),
    ],
    ids=["escape", "controls", "bidi", "ordinary"],
)
def test_text_cannot_drive_the_terminal(text, shown):
    """Control and format characters are spelled out, and everything else is left alone."""
    assert safe(text) == shown


def test_colour_is_only_for_terminals():
    """A pipe gets plain text."""
    assert paint("ok", Colour.GREEN, Terminal()) == "\x1b[32mok\x1b[0m"
    assert paint("ok", Colour.GREEN, io.StringIO()) == "ok"


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_a_terminal_can_decline_colour(monkeypatch, name, value):
    """NO_COLOR and a dumb terminal both get plain text."""
    monkeypatch.setenv(name, value)

    assert paint("ok", Colour.GREEN, Terminal()) == "ok"


def test_a_narrow_encoding_does_not_raise():
    """Text that the stream cannot encode is escaped."""
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    tolerate_any_text(stream, io.StringIO(), sys.stderr)
    print("緑", end="", file=stream, flush=True)

    assert stream.buffer.getvalue() == rb"\u7dd1"


def drawn(stream, times):
    with Progress("Checking", stream, clock=iter([0, *times]).__next__) as progress:
        for done in range(len(times)):
            progress(done, len(times))
    return stream.getvalue()


def test_slow_work_shows_a_bar_and_wipes_it():
    """The bar appears after a moment, is not redrawn too often, and leaves a clean line."""
    bar = "Checking [##########          ]  50%"

    assert drawn(Terminal(), [0.1, 0.2, 1, 1.01]) == f"\r{bar}\r{' ' * len(bar)}\r"


def test_quick_or_piped_work_shows_nothing():
    """Logs and quick commands stay free of bars."""
    assert drawn(Terminal(), [0.1, 0.2]) == drawn(io.StringIO(), [1, 2]) == ""
