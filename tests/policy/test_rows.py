"""Arithmetic on sets of rows, and the quick way of cutting text, against the obvious ways."""

from hypothesis import given, settings
from hypothesis import strategies as st

from whos_listening.policy import rows
from whos_listening.policy.language import terms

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
def test_rows_are_adjacent_when_none_of_the_set_lies_between(among):
    """However wide the gap."""
    ordered = sorted(among)
    for at, older in enumerate(ordered):
        for steps, newer in enumerate(ordered[at + 1 :]):
            assert rows.adjacent(older, newer, rows.of(among)) == (steps == 0)


@settings(seeded, max_examples=400)
@given(st.text("aZ9 -_.:/+#'\0,"))
def test_plain_text_is_cut_as_any_other(text):
    """A letter from outside ASCII takes the text off the quick path."""
    assert terms.in_order(f"{text} é")[:-1] == terms.in_order(text)
