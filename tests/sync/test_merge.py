import random
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from itertools import permutations

import pytest

from wl_sync import edits
from wl_sync.local import LocalReplica
from wl_sync.merge import merge
from wl_sync.order import MAX_ORDER
from wl_sync.records import Record, RecordStatus
from wl_sync.replica import Known

NOW = datetime(2026, 3, 14, tzinfo=UTC)
CHANCE = random.Random(0)


@pytest.fixture
def ours():
    with LocalReplica().transaction() as holdings:
        yield holdings


def active(text, order, *, foreign=False):
    record = replace(Record.new(text, origin="a", now=NOW, random=CHANCE), order=order)
    return replace(record, uid=uuid.UUID(int=CHANCE.getrandbits(128), version=4).hex) if foreign else record


def forgotten(record, order):
    return record.removed(RecordStatus.FORGOTTEN, order, record.updated_at)


def withdrawn(record, order):
    return record.removed(RecordStatus.WITHDRAWN, order, record.updated_at)


def arrive(holdings, *records, **options):
    for known in merge(holdings, [Known.of(record, b"digest") for record in records], **options).values():
        holdings.put(known)


def state(holdings, record):
    now = holdings.get(record.uid).record
    return now.status.value, now.order


def test_merge_changes_nothing_itself(ours):
    """It returns what to store, and a second merge of the same finds nothing."""
    hens = active("Keeps hens", 5)
    assert list(merge(ours, [Known.of(hens, b"digest")])) == [hens.uid]
    assert ours.get(hens.uid) is None
    arrive(ours, hens)
    assert merge(ours, [Known.of(hens, b"digest")]) == {}


def test_a_forget_covers_older_twins_in_any_order_of_arrival():
    """The older twin is forgotten at the forget's own order and must be sent; the newer one stands."""
    older, newer = active("keeps hens!", 5), active("Keeps hens.", 11)
    for sequence in permutations([forgotten(active("Keeps hens", 1), 10), older, newer]):
        with LocalReplica().transaction() as holdings:
            for record in sequence:
                arrive(holdings, record)
            assert (state(holdings, older), state(holdings, newer)) == (("forgotten", 10), ("active", 11))
            assert holdings.unsent() == [older.uid]
            assert not holdings.get(older.uid).doubtful


def test_a_forget_spares_a_different_fact_with_the_same_fingerprint(ours):
    """The uid alone says that a tombstone is not about these words."""
    minus = active("Blood type A-", 5)
    arrive(ours, minus, forgotten(active("Blood type A+", 1), 10))
    assert state(ours, minus) == ("active", 5)
    assert edits.is_forgotten(ours, "blood type a+")
    assert not edits.is_forgotten(ours, "Blood type A-")


def test_a_foreign_forget_of_unseen_text_covers_but_in_doubt(ours):
    """With no way to tell, the forget applies and is marked."""
    minus = active("Blood type A-", 5)
    arrive(ours, minus, forgotten(active("Blood type A+", 1, foreign=True), 10))
    assert state(ours, minus) == ("forgotten", 10)
    assert ours.get(minus.uid).doubtful


def test_a_foreign_forget_of_text_once_seen_is_certain(ours):
    """The finer key outlives the text."""
    plus, minus = active("Blood type A+", 1, foreign=True), active("Blood type A-", 5)
    arrive(ours, plus, minus)
    arrive(ours, forgotten(plus, 10))
    assert state(ours, minus) == ("active", 5)


def test_a_doubtful_forget_that_a_peer_has_spread_is_still_doubtful(ours):
    """A forget at the very order of another fact's was probably made by a peer that confused the two."""
    plus, minus = active("Blood type A+", 1), active("Blood type A-", 5)
    arrive(ours, minus)
    arrive(ours, forgotten(plus, 10), forgotten(minus, 10))
    assert ours.get(minus.uid).doubtful


@pytest.mark.parametrize("first_is_forgotten", [True, False])
def test_a_forget_covers_rewordings_in_both_directions(ours, first_is_forgotten):
    """Those that are not newer go with it, at its order."""
    original, other, third, newer = (active(f"Wording {n}", order) for n, order in enumerate((3, 4, 5, 20)))
    arrive(ours, original, other, third, newer)
    for record in (other, third, newer):
        ours.put(replace(ours.get(record.uid), repeats=original.uid))
    arrive(ours, forgotten(original if first_is_forgotten else other, 10))
    assert [state(ours, record) for record in (original, other, third)] == [("forgotten", 10)] * 3
    assert state(ours, newer) == ("active", 20)


@pytest.mark.parametrize("flip", [1, -1])
def test_a_tombstone_outlives_a_concurrent_withdrawal(ours, flip):
    """The withdrawal wins the uid, and the forget still covers what it would have."""
    hens, older, between = active("Keeps hens", 1), active("Keeps hens", 5), active("Keeps hens", 11)
    for record in [forgotten(hens, 10), withdrawn(hens, 12)][::flip]:
        arrive(ours, record)
    assert edits.is_forgotten(ours, "Keeps hens")
    arrive(ours, older, between)
    assert [state(ours, r) for r in (hens, older, between)] == [
        ("withdrawn", 12),
        ("forgotten", 10),
        ("active", 11),
    ]


def test_a_restore_lifts_the_tombstone_even_if_an_old_copy_shows_up(ours):
    """A stale forget covers nothing once a newer restore has been seen."""
    hens, twin = active("Keeps hens", 11), active("Keeps hens", 5)
    arrive(ours, hens)
    arrive(ours, forgotten(hens, 10), twin)
    assert (state(ours, hens), state(ours, twin)) == (("active", 11), ("active", 5))
    assert not edits.is_forgotten(ours, "Keeps hens")


def test_a_local_change_outranks_a_fast_clock(ours):
    """A forget beats a twin from the year 9999, and a new save beats that forget."""
    hens, twin = active("Keeps hens", 1), active("keeps hens", 315537897599000000)
    arrive(ours, hens, twin)
    edits.forget(ours, ours.get(hens.uid), NOW)
    assert state(ours, twin) == ("forgotten", 315537897600000000)
    again = active("Keeps hens", 0)
    edits.save(ours, again, NOW)
    assert state(ours, again) == ("active", 315537897601000000)


def test_a_forget_works_at_the_largest_order(ours):
    """It wins the tie."""
    hens = active("Keeps hens", MAX_ORDER)
    arrive(ours, hens)
    edits.forget(ours, ours.get(hens.uid), NOW)
    assert state(ours, hens) == ("forgotten", MAX_ORDER)


def test_a_pin_never_outranks_a_concurrent_forget(ours):
    """However much later it was made."""
    hens = active("Keeps hens", 5_000_000)
    arrive(ours, hens)
    edits.forget(ours, ours.get(hens.uid), datetime.min.replace(tzinfo=UTC))
    arrive(ours, hens.annotated({"pinned": True}))
    assert state(ours, hens)[0] == "forgotten"


def test_a_plain_file_leaves_a_pin_alone_and_a_sealed_one_gets_it(ours):
    """Extra fields stay local until they can travel."""
    hens = active("Keeps hens", 5)
    ours.put(Known.of(replace(hens, extra={"pinned": True})))
    arrive(ours, hens, extras_travel=False)
    assert (ours.get(hens.uid).record.extra, ours.unsent()) == ({"pinned": True}, [])
    arrive(ours, hens)
    assert (ours.get(hens.uid).record.extra, ours.unsent()) == ({"pinned": True}, [hens.uid])
