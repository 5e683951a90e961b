"""Listeners that are no chat of the owner's: subagents, jobs, the skill review, API callers and webhooks."""

import pytest

from support.hermes import eventually
from support.model import call, forget, recall, remember
from support.two_facts import PRIVATE, SHARED, heard

pytestmark = [pytest.mark.hermes, pytest.mark.usefixtures("two_facts")]


@pytest.mark.parametrize(
    ("parent", "private_platforms", "hears"),
    [
        ({}, [], {SHARED}),
        ({}, ["subagent"], {PRIVATE, SHARED}),
        ({"platform": "telegram", "chat_type": "dm", "chat_id": "1", "user_id": "1"}, ["subagent"], {SHARED}),
        (
            {"platform": "telegram", "chat_type": "group", "chat_id": "-1", "user_id": "1"},
            ["subagent"],
            set(),
        ),
    ],
    ids=["default", "trusted", "from a Shared platform", "from a group"],
)
def test_a_subagent_hears_no_more_than_its_parent(home, local, parent, private_platforms, hears):
    """It has no provider, so the middleware brings its recall."""
    home.settings(private_platforms=private_platforms)
    chat = home.chat(local, enabled_toolsets=["memory", "delegation", "todo"], **parent)

    chat.say("Hand this on", call("delegate_task", goal="Plan a menu"))

    child = eventually(lambda: [each for each in local.received if "Hand this on" not in each])
    assert heard(child[0]) == hears


def test_a_scheduled_job_gets_shared_memories(home, local):
    """Through Hermes' real scheduler, which gives it no provider either."""
    home.order("run_job", prompt="Plan the week", deliver="local")

    assert heard(local.last) == {SHARED}


def test_a_job_that_calls_itself_primary_still_only_reads(home, local):
    """Hermes says "primary" of every agent that has a provider."""
    before = home.facts()

    home.chat(local, platform="cron").say("Tidy up", remember("Plays the oboe"), forget("S1"))

    assert local.last.text.count("Only the main chat") == 2
    assert home.facts() == before


def test_the_skill_review_hears_nothing_private(home, local):
    """It replays the chat on the same Private route, but what it writes goes to every model."""
    chat = home.chat(local, enabled_toolsets=["memory", "skills"])
    chat.say("Hello", recall("lithium"))
    local.reset()

    chat.order("review_skills")

    assert "Hello" in local.last
    assert heard(local.last) == {SHARED}
    chat.say("Again")
    assert heard(local.last) == {PRIVATE, SHARED}


@pytest.mark.parametrize(
    ("agent", "settings", "hears", "saves"),
    [
        ({"platform": "tui"}, {}, {PRIVATE, SHARED}, True),
        ({"platform": "desktop"}, {"trusted_users": ["telegram:1"]}, {PRIVATE, SHARED}, True),
        ({"platform": "api_server"}, {}, {SHARED}, True),
        ({"platform": "api_server"}, {"trusted_users": ["telegram:1"]}, set(), False),
        ({"platform": "webhook", "chat_type": "webhook", "chat_id": "w", "user_id": "w"}, {}, set(), False),
        ({"platform": "telegram"}, {}, set(), False),
        ({"platform": None}, {}, set(), False),
    ],
    ids=["tui", "desktop", "api", "api with owners listed", "webhook", "no chat named", "no platform named"],
)
def test_each_platform_is_its_own_listener(home, local, agent, settings, hears, saves):
    """What Hermes leaves unsaid gets the least."""
    home.settings(**settings)

    home.chat(local, **agent).say("Hello", remember("Plays the oboe"))

    assert heard(local.last) == hears
    assert ("P2" in home.facts()) is saves
