"""Arithmetic on sets of rows, and the quick ways of cutting and stemming text, against the obvious ways."""

import re
from pathlib import Path
from string import ascii_lowercase

import snowballstemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from whos_listening.policy import rows
from whos_listening.policy.language import lexicon, terms
from whos_listening.policy.language.forms import forms

SETS = st.sets(st.integers(0, 80))
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(st.lists(st.tuples(SETS, st.integers(1, 40)), max_size=8), st.integers(0, 30))
def test_the_heaviest_rows_are_those_with_the_greatest_sums(weighted, limit):
    """Of equals, the newest."""
    sums = {row: sum(weight for among, weight in weighted if row in among) for row in range(81)}
    expected = sorted(filter(sums.get, sums), key=lambda row: (sums[row], row), reverse=True)[:limit]
    assert sorted(rows.heaviest([(rows.of(among), weight) for among, weight in weighted], limit)) == sorted(
        expected
    )


@seeded
@given(st.sets(st.integers(0, 200), min_size=2, max_size=8))
def test_rows_are_neighbours_when_none_of_the_set_lies_between(among):
    """However wide the gap."""
    ordered = sorted(among)
    for at, older in enumerate(ordered):
        for steps, newer in enumerate(ordered[at + 1 :]):
            assert any(rows.neighbours([older, newer], rows.of(among))) == (steps == 0)


@settings(seeded, max_examples=400)
@given(st.text("aZ9 -_.:/+#'\0,"))
def test_plain_text_is_cut_as_any_other(text):
    """A letter from outside ASCII takes the text off the quick path."""
    assert terms.in_order(f"{text} é")[:-1] == terms.in_order(text)


def test_english_words_that_skip_the_stemmer_are_their_own_stems():
    """Tried on every word of the docs, and on a long stem with each ending or letter."""
    stemmer, english = snowballstemmer.stemmer("english"), lexicon.languages()[:1]
    pages = " ".join(page.read_text("utf-8") for page in Path(__file__).parents[2].glob("docs/*.md"))
    endings = [*ascii_lowercase, "ator", "alism", "izer", "ement", "ant", "ic", "ion", "ful", "ogist", "ing"]
    words = {
        *re.findall(r"\b[a-z]{2,30}\b", pages),
        *(f"biogenerat{end}" for end in endings),
    }
    assert len(words) > 1000
    for word in words - english[0].irregular.keys():
        assert forms(word, english).roots == {stemmer.stemWord(word)}, word
