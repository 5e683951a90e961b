from dataclasses import replace

import pytest

from support.seals import FIRST, SECOND
from support.sync_files import HENS, KAYAK, plain, record, removed, saved, sealed

TEA = record("Drinks 緑茶")


def test_show_lists_active_memories_unless_asked_for_all(wl_sync):
    """Forgets are counted, and listed with --all."""
    path = saved("s.json", plain(TEA, removed(KAYAK)))

    assert wl_sync("show", path).out.splitlines() == [
        f"{TEA.uid}  2026-03-14  laptop  Drinks 緑茶",
        "1 record; --all adds 1 forgotten or withdrawn",
    ]
    everything = wl_sync("show", path, "--all", "--json").json
    assert [(one["status"], one["text"]) for one in everything] == [("active", TEA.text), ("forgotten", None)]


def test_memories_cannot_drive_the_terminal(wl_sync):
    """Escape codes in a text are spelled out by every command that prints one, and JSON keeps them exact."""
    text = "Hens\x1b]0;owned\x07\x9b2J"
    path, empty = saved("s.json", plain(record(text))), saved("empty.json", b"")

    for words in (["show", path], ["diff", empty, path], ["seal", path, "--dry-run"]):
        assert r"Hens\x1b]0;owned\x07\x9b2J" in wl_sync(*words, key=FIRST).out
    run = wl_sync("show", path, "--json")
    assert (run.json[0]["text"], run.out.replace("\n", "").isprintable()) == (text, True)


@pytest.mark.parametrize("key", ["", FIRST.verify], ids=["no key", "verify"])
def test_show_needs_the_read_key(wl_sync, key):
    """Without it, a sealed file is a refusal and never an empty list."""
    path = saved("s.json", sealed(HENS))

    run = wl_sync("show", path, key=key)

    assert (run.status, run.out, "read or write key" in run.err) == (1, "", True)
    assert HENS.text in wl_sync("show", path, key=FIRST.read).out


def test_a_plain_file_is_not_passed_off_as_sealed(wl_sync):
    """Someone who has set a key is told when it proved nothing."""
    path = saved("s.json", plain(HENS))

    assert "does not vouch" in wl_sync("show", path, key=FIRST).err
    assert wl_sync("show", path).err == wl_sync("show", saved("t.json", sealed(HENS)), key=FIRST).err == ""


def test_diff_names_what_was_added_removed_and_changed(wl_sync):
    """Records are compared, so a plain file can be set against a sealed one."""
    bees = record("Keeps bees")
    old = saved("old.json", plain(HENS, KAYAK, bees))
    new = saved("new.json", sealed(removed(HENS), TEA, replace(bees, extra={"pinned": True})))

    found, told = wl_sync("diff", old, new, "--json", key=FIRST).json, wl_sync("diff", old, new, key=FIRST)

    assert [one["uid"] for one in found["added"] + found["removed"]] == [TEA.uid, KAYAK.uid]
    assert [one["fields"] for one in found["changed"]] == [
        ["extra"],
        ["status", "text", "updated_at", "order"],
    ]
    assert f"~ {HENS.uid}  Keeps three hens -> (forgotten)" in told.out
    assert (told.status, told.out.splitlines()[-1]) == (0, "1 added, 1 removed, 2 changed")
    assert wl_sync("diff", old, new, "--exit-code", key=FIRST).status == 1


def test_spelling_is_no_difference(wl_sync):
    """A file saved again with a BOM and CRLF holds the same records."""
    windows = saved("b.json", b"\xef\xbb\xbf" + plain(HENS).replace(b"\n", b"\r\n"))

    assert wl_sync("diff", saved("a.json", plain(HENS)), windows, "--exit-code").status == 0


@pytest.mark.parametrize("order", [1, -1], ids=["old", "new"])
@pytest.mark.parametrize("data", [b"{", sealed(HENS, key=SECOND)], ids=["broken", "another key"])
def test_diff_says_which_file_it_cannot_read(wl_sync, data, order):
    """Of its two sources, the refusal names the one at fault."""
    files = [saved("bad.json", data), saved("good.json", sealed(HENS))]

    run = wl_sync("diff", *files[::order], key=FIRST)

    assert (run.status, "bad.json" in run.err, "good.json" in run.err) == (1, True, False)
