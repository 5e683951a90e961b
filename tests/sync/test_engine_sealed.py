import json

import pytest

from support.fleet import MemoryRemote, Peer
from wl_sync import sealing
from wl_sync.conversion import plan_seal, rekey, seal
from wl_sync.document import parse
from wl_sync.engine import Outcome
from wl_sync.errors import SyncError
from wl_sync.keys import generate_key
from wl_sync.state import Hold
from wl_sync.trust import Downgraded, KeyExpected, KeyNeeded, NotSealed

KEY, NEW_KEY = generate_key(), generate_key()


@pytest.fixture
def pair(fleet):
    """Two replicas that share a sealed file with one record."""
    fleet.remote.key = KEY
    laptop, server = fleet.peers(2)
    laptop.add("Keeps hens")
    fleet.settle()
    return laptop, server


def file_of(fleet, text, **options):
    """A file that somebody else made."""
    other = Peer("stranger", MemoryRemote(), fleet.clock, **options)
    other.add(text)
    other.sync()
    return other.engine.remote.data


def serial(fleet):
    return sealing.read_envelope(fleet.remote.data).serial


def refused(fleet, peer, error):
    before = peer.texts(), fleet.remote.data
    with pytest.raises(error):
        peer.sync()
    assert (peer.texts(), fleet.remote.data) == before


def test_an_absent_file_is_created_sealed_and_written_only_on_change(fleet, pair):
    """The host sees no text, and idle syncs add no version."""
    assert pair[1].texts() == {"Keeps hens"}
    assert b"hens" not in fleet.remote.data
    assert (serial(fleet), len(fleet.remote.versions)) == (1, 2)


def test_a_process_without_the_key_does_not_create_the_file_plain(fleet):
    """The gateway synced with a key while there was nothing to send; its command line has none."""
    (laptop,) = fleet.peers(1, key=KEY)
    laptop.sync()
    laptop.add("Keeps hens")
    laptop.set(key=None)
    refused(fleet, laptop, KeyExpected)
    laptop.set(key=KEY)
    laptop.sync()
    assert sealing.is_sealed(fleet.remote.data)


def test_a_plain_file_is_refused_until_it_is_sealed(fleet):
    """`plan_seal` shows the records and changes nothing; `seal` converts exactly those."""
    (laptop,) = fleet.peers(1, key=KEY)
    fleet.remote.restore(file_of(fleet, "Has a kayak"))
    refused(fleet, laptop, NotSealed)
    plan = plan_seal(laptop.engine)
    assert ([record.text for record in plan.records], laptop.texts()) == (["Has a kayak"], set())
    seal(laptop.engine, plan)
    fleet.remote.key = KEY
    assert sealing.is_sealed(fleet.remote.data)
    assert fleet.remote.texts() == laptop.texts() == {"Has a kayak"}
    with pytest.raises(SyncError, match="already sealed"):
        plan_seal(laptop.engine)


def test_seal_signs_nothing_that_was_not_shown(fleet):
    """A record slipped in after the preview, even during the write, stops it."""
    (laptop,) = fleet.peers(1, key=KEY)
    fleet.remote.restore(file_of(fleet, "Has a kayak"))
    plan = plan_seal(laptop.engine)
    planted = file_of(fleet, "Planted")
    fleet.remote.faults.append(lambda: fleet.remote.restore(planted))
    with pytest.raises(SyncError, match="has changed since"):
        seal(laptop.engine, plan)
    assert fleet.remote.data == planted
    assert "Planted" not in laptop.texts()


@pytest.mark.parametrize("replacement", ["plain", "absent"])
def test_plain_is_never_again_read_or_written_key_or_no_key(fleet, pair, replacement):
    """Losing the key does not reopen the door."""
    laptop, _ = pair
    laptop.add("Has diabetes")
    fleet.remote.restore(file_of(fleet, "Planted") if replacement == "plain" else None)
    if replacement == "plain":
        refused(fleet, laptop, Downgraded)
    laptop.set(key=None)
    refused(fleet, laptop, KeyNeeded)


def test_a_replica_with_no_key_remembers_that_the_file_was_sealed(fleet, pair):
    """It never falls back to writing its memories in the clear."""
    (keyless,) = fleet.peers(1, key=None)
    keyless.add("Has diabetes")
    refused(fleet, keyless, KeyNeeded)
    fleet.remote.restore(None)
    refused(fleet, keyless, KeyNeeded)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, Downgraded),
        ({"key": NEW_KEY}, sealing.WrongKey),
        ({"key": KEY, "domain": "family"}, sealing.WrongDomain),
    ],
)
def test_a_swapped_file_is_left_alone_and_resealed_only_from_our_own_records(fleet, pair, options, error):
    """Nothing in it is read, and it is replaced only when asked."""
    laptop, server = pair
    laptop.add("Grows leeks")
    fleet.remote.restore(file_of(fleet, "Planted", **options))
    refused(fleet, laptop, error)
    plan = plan_seal(laptop.engine)
    assert plan.distrusted
    seal(laptop.engine, plan)
    fleet.settle()
    assert fleet.remote.texts() == server.texts() == {"Keeps hens", "Grows leeks"}
    assert serial(fleet) == 2


def test_a_newcomer_with_the_wrong_key_cannot_reseal(fleet, pair):
    """It has nothing to put in the file's place."""
    (newcomer,) = fleet.peers(1, key=NEW_KEY)
    refused(fleet, newcomer, sealing.WrongKey)
    with pytest.raises(sealing.WrongKey):
        plan_seal(newcomer.engine)


def test_a_changed_serial_is_a_forgery(fleet, pair):
    """The file is refused, and its serial is not believed."""
    fleet.remote.restore(fleet.remote.data.replace(b'"serial": 1', b'"serial": 99'))
    refused(fleet, pair[0], sealing.Forged)
    assert pair[0].state.seals[fleet.remote.identity].serial == 1


@pytest.mark.parametrize("deleted", [True, False])
def test_a_lower_serial_is_reported_and_healed(fleet, pair, deleted):
    """The healed file continues from the highest serial seen."""
    laptop, server = pair
    old = fleet.remote.snapshot()
    laptop.forget(laptop.replica.records()[0].uid)
    fleet.settle()
    fleet.remote.restore(None if deleted else old)
    assert server.sync().healed
    assert (serial(fleet), fleet.remote.texts(), server.texts()) == (3, set(), set())


def test_a_read_key_neither_writes_nor_heals(fleet, pair):
    """Its holder gets the records, and its own changes wait."""
    (reader,) = fleet.peers(1, key=KEY.read)
    reader.add("Has a kayak")
    assert reader.sync() == Outcome(received=1, waiting=1, hold=Hold.READ_ONLY)
    fleet.remote.restore(None)
    reader.sync()
    assert (fleet.remote.data, reader.texts()) == (None, {"Keeps hens", "Has a kayak"})


def rewrite_payload(fleet, edit):
    value = json.loads(fleet.remote.document().render())
    edit(value)
    fleet.remote.restore(sealing.seal(json.dumps(value).encode(), KEY, domain="personal", serial=2))


def test_unknown_fields_survive_a_merge(fleet, pair):
    """At the top and in a record."""
    rewrite_payload(
        fleet, lambda top: [top.update(epoch=4), *(r.update(mood=[1]) for r in top["memories"].values())]
    )
    pair[0].add("Has a kayak")
    fleet.settle()
    document = fleet.remote.document()
    assert document.extra == {"epoch": 4}
    assert {r.text: r.extra for r in document.records.values()} == {
        "Keeps hens": {"mood": [1]},
        "Has a kayak": {},
    }


def test_an_unknown_requirement_stops_writes_but_not_reads(fleet, pair):
    """A program that might damage the file only reads it."""
    news = json.loads(parse(file_of(fleet, "Grows leeks")).render())["memories"]
    rewrite_payload(fleet, lambda top: top.update(requires=["moods"], memories=top["memories"] | news))
    pair[0].add("Has a kayak")
    assert pair[0].sync() == Outcome(received=1, waiting=1, hold=Hold.REQUIRES)
    assert serial(fleet) == 2


@pytest.mark.parametrize("lost_reply", [False, True])
def test_after_a_rekey_the_old_key_is_never_used_again(fleet, pair, lost_reply):
    """Not even for a file that is rolled back to it; and the notice outlives a deletion."""
    laptop, server = pair
    old = fleet.remote.snapshot()
    fleet.remote.faults.extend(["lost reply"] * lost_reply)
    rekey(laptop.engine, NEW_KEY)
    assert serial(fleet) == 2
    refused(fleet, server, sealing.KeyRetired)
    fleet.remote.restore(old)
    refused(fleet, server, sealing.KeyRetired)
    refused(fleet, laptop, sealing.KeyRetired)
    fleet.remote.restore(None)
    server.set(key=NEW_KEY)
    laptop.set(key=NEW_KEY)
    laptop.sync()
    assert sealing.retirement_of(sealing.read_envelope(fleet.remote.data), KEY)
    server.sync()
    with pytest.raises(sealing.KeyRetired):
        rekey(server.engine, KEY)
