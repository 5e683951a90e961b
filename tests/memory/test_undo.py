from support.home import TELEGRAM
from whos_listening.memory.changes import change
from whos_listening.policy.status import Move
from whos_listening.store.events import Actor


def test_undo_walks_back_step_by_step(home):
    """An undone save leaves no tombstone."""
    for line in ("add Rows", "forget P1", "restore P1"):
        home.do(line)
    seen = [home.do("undo") and home.statuses()["P1"] for _ in range(3)]
    assert seen == ["forgotten", "active", "withdrawn"]
    assert home.command("undo").text == "There is nothing to undo."
    assert home.tool("remember", text="Rows")["outcome"] == "saved"


def test_undo_does_not_replay_over_another_gateways_change(home):
    """It says so and changes nothing; only the next undo goes further back."""
    for line in ("add Rows", "add shared Sails"):
        home.do(line)
    with change(home.gateway, Actor.SYNC) as step:
        step.move(home.fact("S1"), Move.FORGET_ELSEWHERE)
    assert "another gateway has changed it" in home.command("undo").text
    assert home.statuses() == {"P1": "active", "S1": "forgotten"}
    home.do("undo")
    assert home.statuses() == {"P1": "withdrawn", "S1": "forgotten"}


def test_a_shared_platform_undoes_only_what_it_can_see(home):
    """A Private change made since is passed over, unmentioned."""
    for line in ("add shared Sails", "add Has asthma"):
        home.do(line)
    assert home.do("undo", TELEGRAM) == "Undone: S1 saved."
    assert home.statuses() == {"S1": "withdrawn", "P1": "active"}


def test_a_shared_platform_cannot_undo_an_unshare(home):
    """That would share a memory which cannot be read there."""
    for line in ("add shared Has asthma", "unshare S1"):
        home.do(line)
    assert home.command("undo", TELEGRAM).status == 1
    assert home.statuses() == {"P1": "active"}
    home.do("undo")
    assert home.statuses() == {"S1": "active"}


def test_an_undo_after_a_purge_does_not_fall_on_another_memory(home):
    """Later changes are undone first; then it says that a purge is final."""
    for line in ("add Rows", "add Sails", "forget P2", "purge P2", "add Skis", "undo"):
        home.do(line)
    assert "a purge cannot be undone" in home.command("undo").text
    assert home.statuses() == {"P1": "active", "P3": "withdrawn"}
    assert home.do("undo") == "Undone: P1 saved."


def test_a_shared_platform_is_not_told_of_a_purge(home):
    """It may have been of a Private memory."""
    for line in ("add shared Rows", "add Has asthma", "forget P1", "purge P1"):
        home.do(line)
    assert home.do("undo", TELEGRAM) == "Undone: S1 saved."
