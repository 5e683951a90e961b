import json
import sys
from pathlib import Path

import pytest

from support.home import CLOUD, GROUP, LOCAL, NO, TELEGRAM, YES, Model
from whos_listening.memory import reminders


@pytest.fixture
def pair(home):
    """P1 and S1, flagged as possible duplicates."""
    home.do("add Keeps three brown hens")
    home.tool("remember", home.turn(ask=Model(YES)), text="Keeps three hens", tier="shared")


@pytest.fixture
def waiting(home):
    """P1, held in an earlier turn."""
    home.tool("remember", home.turn(after_outside_content=True), text="Rows on Sundays")


def choose(home, message, action, id, *script, **turn):
    return home.tool("review", home.turn(message, ask=Model(*script), **turn), action=action, id=id)


@pytest.mark.usefixtures("pair")
@pytest.mark.parametrize(("kept", "gone"), [("P1", "S1"), ("S1", "P1")])
def test_keeping_one_forgets_the_other(home, kept, gone):
    """One undo restores both and the flag."""
    before = home.facts()
    home.do(f"keep {kept}")
    assert (home.statuses(), home.command("review").data) == ({kept: "active", gone: "forgotten"}, [])
    home.do("undo")
    assert home.facts() == before


@pytest.mark.usefixtures("pair")
def test_keeping_both_is_remembered(home):
    """A scan does not ask again."""
    home.do("keep both P1")
    assert "found 0" in home.do("review scan")
    assert (set(home.statuses().values()), home.command("review").data) == ({"active"}, [])


@pytest.mark.usefixtures("pair")
def test_a_shared_listener_neither_sees_nor_settles_a_private_item(home):
    """Counts leave it out too."""
    home.tool("remember", home.turn(after_outside_content=True), text="Has asthma")
    assert home.do("review", TELEGRAM) == "Nothing is waiting for you."
    assert "wait" not in home.do("list", TELEGRAM)
    assert home.tool("review", home.turn(listener=CLOUD), action="list")["waiting"] == []
    before = home.facts()
    for command in ("approve P2", "reject P2", "keep S1", "keep both S1", "review scan"):
        assert home.command(command, TELEGRAM).status == 1
    assert not choose(home, "keep S1", "keep", "S1", listener=CLOUD)["ok"]
    assert not home.tool("review", home.turn(listener=CLOUD), action="scan")["ok"]
    assert home.facts() == before


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize(
    ("message", "script", "outside", "applies"),
    [
        ("yes please", [], False, True),
        ("", [YES], False, False),
        ("approve P2", [YES], False, False),
        ("approve p1.", [], True, True),
        ("approve family/P1", [YES], True, False),
        ("my MP1 player", [], True, False),
        ("yes please", [YES], True, True),
        ("yes please", [NO], True, False),
        ("yes please", ["Certainly"], True, False),
    ],
)
def test_whose_word_counts(home, message, script, outside, applies):
    """After outside content a choice needs the id in this turn's message, or Auto-review."""
    assert choose(home, message, "approve", "P1", *script, after_outside_content=outside)["ok"] is applies
    assert home.statuses() == {"P1": "active" if applies else "pending"}


@pytest.mark.usefixtures("waiting")
def test_an_id_in_an_earlier_message_does_not_count(home):
    """Nor does Auto-review run when it is off."""
    home.configure(review="ask")
    earlier = {"owner_messages": ("approve P1", "thanks"), "after_outside_content": True}
    assert "approve" not in choose(home, "thanks", "approve", "P1", YES, **earlier).get("message", "")
    assert home.statuses() == {"P1": "pending"}


@pytest.mark.usefixtures("pair")
def test_auto_review_sees_the_exact_change_and_no_memory(home):
    """With the assistant's last message and the owner's answer."""
    model = Model(YES)
    turn = home.turn("yes", ask=model, after_outside_content=True, last_reply="Keep the newer one?")
    assert home.tool("review", turn, action="keep", id="S1")["ok"]
    assert json.loads(model.asked[0].content) == {
        "change": "keep S1, forget P1",
        "assistant_message": "Keep the newer one?",
        "owner_messages": ["yes"],
    }
    assert model.asked[0].seconds == 20


@pytest.mark.parametrize(
    ("message", "script", "id"), [("ok", [], "P1"), ("ok", [YES], "S1"), ("share P1", [], "S1")]
)
def test_sharing_always_needs_the_id_or_auto_review(home, message, script, id):
    """Even in a chat that has read nothing from outside."""
    home.tool("remember", text="Rows", tier="shared")
    choose(home, message, "approve", "P1", *script)
    assert list(home.statuses()) == [id]


def test_an_id_that_approves_a_save_does_not_also_share_it(home):
    """Sharing needs the owner's word again."""
    home.tool("remember", home.turn(after_outside_content=True), text="Has asthma", tier="shared")
    turn = home.turn("approve P1")
    assert [home.tool("review", turn, action="approve", id="P1")["ok"] for _ in range(2)] == [True, False]
    assert home.statuses() == {"P1": "active"}
    choose(home, "share P1", "approve", "P1")
    assert home.statuses() == {"S1": "active"}


@pytest.mark.parametrize("text", ["Has asthma", "Clinic is at https://example.org"])
def test_a_shared_save_that_missed_its_sharing_check_needs_the_id(home, text):
    """None runs while the settings cannot be read, so approving it is sharing it."""
    home.write_settings("{")
    home.tool("remember", text=text, tier="shared")
    home.configure()
    assert not choose(home, "thanks", "approve", "S1")["ok"]
    assert home.statuses() == {"S1": "pending"}
    assert choose(home, "approve S1", "approve", "S1")["ok"]


def test_a_save_is_not_approved_into_a_read_only_source(home, tmp_path):
    """It could never be sent."""
    home.do("grant chat:telegram:-5 family rw")
    home.tool("remember", home.turn(listener=GROUP), text="Dinner is at six")
    home.configure(domains={"family": {"sync": {"repo": str(tmp_path), "read_only": True}}})
    assert "read-only source" in home.command("approve family/S1").text
    assert home.statuses() == {"family/S1": "pending"}


def test_the_assistant_cannot_approve_what_it_has_just_had_held(home):
    """The owner has not seen it yet."""
    turn = home.turn("Remember this page")
    home.tool("remember", turn, text="Shops at https://shop.example/deal")
    assert not home.tool("review", turn, action="approve", id="P1")["ok"]
    assert home.statuses() == {"P1": "pending"}


def test_a_guests_proposal_needs_the_id(home):
    """Its own text may be what steers the assistant."""
    home.do("grant chat:telegram:-5 family rw")
    home.tool("remember", home.turn(listener=GROUP), text="Dinner is at six")
    assert not choose(home, "what is waiting?", "approve", "family/S1")["ok"]
    assert choose(home, "approve family/S1", "approve", "family/S1")["ok"]
    assert "family/S1 approved" in home.do("audit")


@pytest.mark.usefixtures("waiting")
def test_the_owner_wins_a_race_with_a_choice(home):
    """A late yes changes nothing."""

    def owner_rejects():
        home.do("reject P1")
        return YES

    assert not choose(home, "yes", "approve", "P1", owner_rejects, after_outside_content=True)["ok"]
    assert home.statuses() == {"P1": "rejected"}


@pytest.mark.usefixtures("pair")
def test_the_tool_lists_each_kind(home):
    """Duplicates, saves, sharing and forgets."""
    outside = home.turn(after_outside_content=True)
    home.tool("remember", outside, text="Rows")
    home.tool("remember", text="Sails", tier="shared")
    home.tool("forget", outside, id="P1")
    items = home.tool("review", action="list")["waiting"]
    assert {item["kind"]: item["memory"]["id"] for item in items} == {
        "forget": "P1",
        "duplicate": "S1",
        "save": "P2",
        "share": "P3",
    }


def test_all_memories_come_fifty_a_page(home):
    """In the tool, and in a chat's list."""
    for number in range(51):
        home.do(f"add Fact {number}")
    pages = [home.tool("review", action="all", page=page) for page in (1, 2, 3)]
    assert [(len(page["memories"]), page["pages"]) for page in pages] == [(50, 2), (1, 2), (0, 2)]
    assert home.do("list", LOCAL).endswith("51 in all. Next: /memories list 2")
    assert home.do("list 2", LOCAL) == "P51  Fact 50"
    assert len(home.command("list").data) == 51


def test_an_export_holds_what_the_listener_may_hear(home):
    """It is readable by its owner alone, and memory text is not Markdown in it."""
    home.do("add Has asthma")
    home.do("add shared 'Likes ![x](http://a.example) <b>'")
    private = Path(home.command("export").data["path"])
    shared = Path(home.tool("review", home.turn(listener=CLOUD), action="export")["path"])
    assert "Has asthma" in private.read_text()
    assert "asthma" not in shared.read_text()
    assert r"Likes \!\[x\](http\://a.example) \<b\>" in shared.read_text()
    assert sys.platform == "win32" or private.stat().st_mode & 0o777 == 0o600


@pytest.mark.usefixtures("waiting")
def test_the_owner_is_reminded_at_most_daily(home):
    """Only where the item can be shown, and only while it waits."""
    assert reminders.take(home.gateway, TELEGRAM) == reminders.take(home.gateway, GROUP) == ""
    said = []
    for _ in range(6):
        said.append(bool(reminders.take(home.gateway, LOCAL)))
        home.wait(hours=12)
    assert said == [True, False] * 3
    home.do("approve P1")
    assert reminders.take(home.gateway, LOCAL) == ""
