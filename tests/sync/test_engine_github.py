"""The engine over HTTP, against the simulated GitHub."""

import pytest

from support.fleet import Clock, Peer
from support.github import DROP
from wl_sync.document import parse
from wl_sync.engine import Outcome
from wl_sync.errors import Refused
from wl_sync.state import Hold


@pytest.fixture
def laptop(github):
    peer = Peer("laptop", github.remote(), Clock())
    peer.add("Keeps hens")
    return peer


def texts(github):
    return {record.text for record in parse(github.file()).records.values() if record.active}


@pytest.mark.parametrize("etag_is_sha", [True, False])
def test_an_idle_sync_is_one_request_answered_304(github, laptop, etag_is_sha):
    """After our own write, and after reading another's."""
    github.etag_is_sha = etag_is_sha
    server = Peer("server", github.remote(), Clock())
    laptop.sync()
    server.sync()
    for peer in (laptop, server):
        peer.set(remote=github.remote())
        github.log()
        assert peer.sync() == Outcome()
        assert github.log() == [("GET", 304)]
    assert [commit.message for commit in github.commits] == ["whos-listening sync from laptop"]


def test_two_gateways_race_to_create_the_file_in_an_empty_repository(github, laptop):
    """Both sets of memories end up in it."""
    server = Peer("server", github.remote(), Clock())
    server.add("Has a kayak")
    github.before("PUT", server.sync)
    laptop.sync()
    assert texts(github) == laptop.texts() == {"Keeps hens", "Has a kayak"}


@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize("answer", [502, DROP])
def test_a_write_with_an_unknown_outcome_is_made_once(github, laptop, answer, applied):
    """A new read shows whether it landed."""
    github.inject(answer, verb="PUT", applied=applied)
    assert laptop.sync() == Outcome(sent=1)
    assert len(github.commits) == 1


def test_a_change_that_meets_a_stale_read_waits_and_then_goes(github, laptop):
    """Nothing is undone, and it is not called a rollback."""
    laptop.sync()
    laptop.add("Has a kayak")
    laptop.sync()
    laptop.add("Grows leeks")
    github.stale_reads = 2
    assert laptop.sync().hold is Hold.STALE
    assert laptop.sync() == Outcome(sent=1)
    assert (len(texts(github)), laptop.state.rollback_at) == (3, None)


def test_a_renamed_repository_is_followed(github, laptop):
    """With no confirmation to give."""
    laptop.sync()
    github.rename("ada/memories")
    laptop.add("Has a kayak")
    assert laptop.sync() == Outcome(sent=1)


@pytest.mark.parametrize(
    ("setting", "value", "words"), [("protected", True, "protected"), ("secret", b"kayak", "push protection")]
)
def test_a_refusal_that_looks_like_a_race_is_not_retried(github, laptop, setting, value, words):
    """It is named as what it is, after one write."""
    laptop.sync()
    laptop.add("Has a kayak")
    setattr(github, setting, value)
    github.log()
    with pytest.raises(Refused, match=words):
        laptop.sync()
    assert [entry for entry in github.log() if entry[0] == "PUT"] == [("PUT", 409)]
    assert texts(github) == {"Keeps hens"}


def test_nothing_is_added_to_a_public_repository(github, laptop):
    """GitHub is asked before every write."""
    github.private = False
    assert laptop.sync() == Outcome(waiting=1, hold=Hold.PUBLIC)
    assert github.commits == []
