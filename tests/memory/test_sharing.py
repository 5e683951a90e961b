import json
import logging

import pytest

from support.home import CLOUD, NO, YES, Model
from whos_listening.errors import NoAnswer
from whos_listening.memory.saving import consent

HENS = "Keeps three hens"


def share(home, *script, text=HENS, **turn):
    model = Model(*script)
    return home.tool("remember", home.turn("You may share that", ask=model, **turn), text=text, tier="shared")


def test_permission_makes_it_shared(home):
    """The check sees the fact and the owner's three newest messages, and no stored memory."""
    home.do("add Has asthma")
    model = Model(YES)
    turn = home.turn(ask=model, owner_messages=("one", "two", "three", "share it"))
    assert home.tool("remember", turn, text=HENS, tier="shared")["id"] == "S1"
    (question,) = model.asked
    assert json.loads(question.content) == {"memory": HENS, "owner_messages": ["two", "three", "share it"]}
    assert question.seconds == 45


def test_without_permission_it_is_private(home):
    """The fact is kept and usable, and nothing waits."""
    assert "not shared" in share(home, NO)["message"]
    assert home.recalled() == ["P1"]
    assert home.command("review").data == []


@pytest.mark.parametrize(
    "reply",
    [
        NoAnswer("timed out"),
        "",
        "Yes!",
        "[]",
        '{"answer": true}',
        '{"answer": "yes and no"}',
        "[" * 30_000,
        YES + NO,
    ],
    ids=lambda reply: str(reply)[:20],
)
def test_a_check_that_fails_leaves_a_private_fact_waiting_for_approval(home, reply):
    """Repeated requests reuse the same item."""
    for _ in range(2):
        assert "waits for the owner's approval" in share(home, reply)["message"]
    assert home.recalled() == ["P1"]
    assert [(item["id"], item["kind"]) for item in home.command("review").data] == [("P1", "share")]
    assert "sharing approval needed" in home.do("review")


@pytest.mark.parametrize(
    "reply", [f"<think>{NO}</think>\n{YES}", f"```json\n{YES}\n```", '{"answer": " Yes "}']
)
def test_a_yes_is_read_past_thinking_and_fences(reply):
    """As local models write it."""
    assert consent.parse(reply).given


def test_no_words_of_the_owner_is_no_permission(home):
    """The model is not even asked."""
    share(home, YES, owner_messages=())
    assert home.statuses() == {"P1": "active"}


def test_three_checks_a_turn(home):
    """The fourth fact waits for approval."""
    turn = home.turn(ask=Model(*[YES] * 4))
    ids = [home.tool("remember", turn, text=f"Fact {n}", tier="shared")["id"] for n in range(4)]
    assert ids == ["S1", "S2", "S3", "P1"]


def test_a_long_paste_is_cut_in_the_middle(home):
    """The owner's own words at either end still reach the check."""
    model = Model(YES)
    home.tool("remember", home.turn("start " + "x" * 10**6 + " end", ask=model), text=HENS, tier="shared")
    (message,) = json.loads(model.asked[0].content)["owner_messages"]
    assert (message[:5], message[-3:], len(message) < 5000) == ("start", "end", True)


def test_approving_shares_and_rejecting_keeps_private(home):
    """Undoing the approval returns it to review."""
    share(home)
    share(home, text="Rows")
    home.do("reject P2")
    home.do("approve P1")
    assert home.statuses() == {"S1": "active", "P2": "active"}
    home.do("undo")
    assert [(item["id"], item["kind"]) for item in home.command("review").data] == [("P1", "share")]


def test_a_held_save_and_its_sharing_are_approved_one_by_one(home):
    """Approving the save alone does not share it."""
    share(home, after_outside_content=True)
    assert "once more" in home.do("approve P1")
    assert home.recalled(CLOUD) == []
    home.do("approve P1")
    assert home.recalled(CLOUD) == ["S1"]


def test_an_exact_private_copy_moves_and_leaves_its_past_behind(home):
    """It keeps its uid, but not when or where it was first told."""
    home.do(f"add {HENS}")
    private = home.fact("P1")
    home.wait(days=9)
    share(home, YES)
    (shared,) = home.facts()
    assert (str(shared.id), shared.uid, shared.created_at) == ("S1", private.uid, home.time)
    assert shared.provenance.via == "remember"


@pytest.mark.parametrize(
    ("rule", "statuses", "waiting"),
    [
        ("ask", {"P1": "active", "S1": "active"}, ["duplicate"]),
        ("shared", {"P1": "replaced", "S1": "active"}, []),
        ("private", {"P1": "active"}, []),
    ],
)
def test_a_near_private_match_follows_tier_duplicates(home, rule, statuses, waiting):
    """Flag it, replace it, or suppress the Shared copy."""
    home.configure(tier_duplicates=rule)
    home.do("add Keeps three brown hens")
    share(home, YES)
    assert home.statuses() == statuses
    assert [item["kind"] for item in home.command("review").data] == waiting


def test_an_approval_follows_the_private_rule_too(home):
    """It says which memory stands in the way."""
    home.configure(tier_duplicates="private")
    home.do("add Keeps three brown hens")
    share(home)
    assert "P1 says the same" in home.command("approve P2").text
    assert home.statuses() == {"P1": "active", "P2": "active"}


@pytest.mark.parametrize("private", [HENS, "Keeps three brown hens"])
def test_the_owner_wins_a_race_with_the_check(home, private):
    """A forget made while the check runs stops the save, and the Shared number is spent all the same."""
    home.do(f"add {private}")

    def owner_forgets():
        home.do("forget P1")
        return YES

    assert "changed meanwhile" in share(home, owner_forgets)["error"]
    assert home.statuses() == {"P1": "forgotten"}
    assert "S2" in home.do("add shared Rows")


def test_a_known_shared_fact_needs_no_check(home):
    """No side call is spent on it."""
    home.do(f"add shared {HENS}")
    assert share(home)["outcome"] == "duplicate"
    assert home.statuses() == {"S1": "active"}


def test_logs_hold_no_text(home, caplog):
    """Only the model, ids and fixed words: not the fact, and not the model's reason."""
    with caplog.at_level(logging.DEBUG):
        share(home, NO, NO, after_outside_content=True)
    assert "sharing check on qwen3: no permission" in caplog.text
    assert "Auto-review for held save P1 on qwen3: keeps waiting" in caplog.text
    assert "hens" not in caplog.text
    assert "zeppelin" not in caplog.text
