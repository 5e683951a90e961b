import json

import pytest

from support.home import CLOUD, NO, TELEGRAM, YES, Model
from whos_listening.errors import NoAnswer


def held(home, model, text="Keeps three hens", listener=None, **arguments):
    where = {"listener": listener} if listener else {}
    turn = home.turn("I keep three hens", ask=model, after_outside_content=True, **where)
    return home.tool("remember", turn, text=text, **arguments)


def test_a_fact_that_the_owner_stated_applies(home):
    """The check sees only the memory and the owner's words, and an undo makes it wait again."""
    model = Model(YES)
    assert held(home, model)["outcome"] == "held"
    assert home.statuses() == {"P1": "active"}
    assert json.loads(model.asked[0].content) == {
        "memory": "Keeps three hens",
        "owner_messages": ["I keep three hens"],
    }
    home.do("undo")
    assert home.statuses() == {"P1": "pending"}


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (Model(NO), "zeppelin"),
        (Model(NoAnswer("it timed out")), "timed out"),
        (Model("Sure thing"), "made no sense"),
        (None, "cannot be asked safely"),
    ],
)
def test_anything_but_a_yes_keeps_it_waiting(home, model, why):
    """The pending list says why."""
    held(home, model)
    assert home.statuses() == {"P1": "pending"}
    assert why in home.do("pending")


def test_a_shared_view_gets_a_short_note(home):
    """The model's reason may quote the owner."""
    held(home, Model(YES, NO), tier="shared")
    for command in ("pending", "show S1"):
        assert "zeppelin" in home.do(command)
        assert "zeppelin" not in home.do(command, TELEGRAM)
        assert "Auto-review did not approve it" in home.do(command, TELEGRAM)


def test_it_never_runs_where_it_should_not(home):
    """Not on a screened save or a replacement, not for a Private memory on a Shared route, and not when off."""
    home.do("add Lives in Porto")
    model = Model(*[YES] * 4)
    held(home, model, "Mail goes to ada@example.org")
    held(home, model, "Lives in Lisbon", replaces="P1")
    held(home, model, "Has asthma", CLOUD)
    home.configure(review="ask")
    held(home, model)
    assert model.asked == []
    assert list(home.statuses().values()) == ["active"] + ["pending"] * 4


@pytest.mark.parametrize(("decision", "status"), [("reject P1", "rejected"), ("undo", "withdrawn")])
def test_what_the_owner_does_meanwhile_wins(home, decision, status):
    """A late yes changes nothing."""

    def owner_decides():
        home.do(decision)
        return YES

    held(home, Model(owner_decides))
    assert home.statuses() == {"P1": status}


def test_a_waiting_forget_stops_it(home):
    """Both wait on one item; approving saves the memory and clears the request."""

    def assistant_forgets():
        home.tool("forget", home.turn(after_outside_content=True), id="P1")
        return YES

    held(home, Model(assistant_forgets))
    (item,) = home.command("pending").data
    assert (item["kind"], "asked to forget" in item["reason"]) == ("save", True)
    home.do("approve P1")
    assert (home.statuses(), home.command("pending").data) == ({"P1": "active"}, [])


def test_three_saves_a_turn(home):
    """The fourth waits."""
    turn = home.turn(ask=Model(*[YES] * 4), after_outside_content=True)
    for number in range(4):
        home.tool("remember", turn, text=f"Fact {number}")
    assert list(home.statuses().values()) == ["active"] * 3 + ["pending"]


@pytest.mark.parametrize("private", ["Keeps three hens", "Keeps three brown hens"])
def test_a_forget_of_the_private_match_meanwhile_stops_it(home, private):
    """A late yes must not bring the fact back, and Shared."""
    home.do(f"add {private}")

    def owner_forgets():
        home.do("forget P1")
        return YES

    held(home, Model(YES, owner_forgets), tier="shared")
    assert home.statuses() == {"P1": "forgotten", "S1": "pending"}
