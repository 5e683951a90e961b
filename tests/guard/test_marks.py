import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whos_listening.guard import marks
from whos_listening.guard.marks import TAG_WITHHELD as GONE


def test_references_are_random_and_of_one_length():
    """A reference says nothing by its shape, and has no digit for a secret scanner to mask."""
    random = Random(1)
    minted = {marks.new_reference(random) for _ in range(200)}
    assert len(minted) == 200
    assert {len(each) for each in minted} == {33}
    assert all(marks.REFERENCE.fullmatch(each) and not re.search(r"\d", each) for each in minted)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('- P2 <wl-private id="17">Has asthma</wl-private>\n- S4 Hens', f"- {GONE}\n- S4 Hens"),
        ('a <wl-private id=\\"17\\">Has asthma</wl-private> b', f"a {GONE} b"),
        ("a <wl-private>Has\nasthma", f"a {GONE}"),
        ("one\nHas asthma</wl-private> two", f"one\n{GONE} two"),
        ("a <wl-private>x <wl-private>y</wl-private> asthma</wl-private> b", f"a {GONE} b"),
        ("a <wl-private id=<1>Has asthma</wl-private> b", GONE),
        ("a <wl-private\nid=1>Has asthma</wl-private> b", GONE),
        ("a <wl-privateer>ship", "a <wl-privateer>ship"),
        ("wl-private is the tag's name", "wl-private is the tag's name"),
    ],
)
def test_old_tags_are_withheld(text, left):
    """Whole, unclosed, lone, nested and damaged tags each withhold at least what they wrapped."""
    assert marks.without_tags(text) == left


def test_a_huge_tagged_string_is_withheld_whole():
    """Past a million characters a string with a tag is not searched further."""
    assert marks.without_tags("x" * 1_000_000 + "<wl-private>a</wl-private>") == GONE


@pytest.mark.parametrize("piece", ["<wl-private>", "</wl-private>", "<wl-private ", "P1 ", "[wl-ref:"])
def test_many_tags_take_linear_time(piece):
    """A string full of tag fragments, which would take minutes in quadratic time, is cleaned."""
    text = piece * (900_000 // len(piece)) + "<wl-private>asthma</wl-private>"
    assert "asthma" not in marks.without_tags(marks.without_references(text))


NOISE = st.lists(st.sampled_from(["<wl-private>", "</wl-private>", "<wl-private", "<", ">", "\n", "a "]))


@settings(derandomize=True, max_examples=300)
@given(NOISE, NOISE)
def test_no_surroundings_let_tagged_text_through(before, after):
    """Whatever fragments surround a tagged memory, it is withheld, and a second pass changes nothing."""
    left = marks.without_tags("".join([*before, '<wl-private id="1">asthma</wl-private>', *after]))
    assert "asthma" not in left
    assert marks.without_tags(left) == left
