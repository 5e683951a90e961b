"""The sharing check in real Hermes: what it is shown, where it goes, and what happens when it fails."""

import threading

import pytest

from support.hermes import route
from support.model import fail, remember, say
from support.side_calls import evidence, verdict

pytestmark = pytest.mark.hermes

HENS = "Keeps seven hens"
PERMISSION = "I keep seven hens, and that may be shared with any model."


@pytest.mark.parametrize("api_mode", ["chat_completions", "anthropic_messages", "codex_responses"])
def test_a_shared_save_with_permission_is_shared(home, local, api_mode):
    """One check goes to the chat's own model, with the fact and the owner's words and no other memory."""
    home.add("Takes lithium daily")
    local.on_side_call = verdict("yes")

    home.chat(local, api_mode=api_mode).say(PERMISSION, remember(HENS, tier="shared"))

    assert home.facts()["S1"] == ("active", HENS)
    assert evidence(local) == [PERMISSION]
    assert [("lithium" in request) for request in local.side_calls] == [False]


def test_a_shared_save_without_permission_is_private(home, local):
    """The fact is kept, and the model is told that it was not shared."""
    local.on_side_call = verdict("no")

    result = home.chat(local).result_of("Remember that I keep seven hens.", remember(HENS, tier="shared"))

    assert home.facts() == {"P1": ("active", HENS)}
    assert "not shared" in result


@pytest.mark.parametrize(
    "trouble", [fail(429), fail(402), fail(500), say("Maybe!")], ids=["429", "402", "500", "nonsense"]
)
def test_a_failing_check_is_not_sent_on_to_a_fallback(home, local, cloud, trouble):
    """It is asked once, of one route. The fact is kept Private, and its sharing waits for the owner."""
    home.configure(fallback_providers=[route(cloud)])
    local.on_side_call = lambda request: trouble

    home.chat(local, fallback_model=[route(cloud)]).say(PERMISSION, remember(HENS, tier="shared"))

    assert len(local.side_calls) == 1
    assert cloud.received == []
    assert home.facts() == {"P1": ("active", HENS)}
    assert "sharing approval needed" in home.slash("review")


def test_control_hermes_own_side_call_is_sent_on(home, local, cloud):
    """In the same setting `ctx.llm` does hand the question to the Shared fallback."""
    home.configure(fallback_providers=[{"provider": f"custom:endpoint-{cloud.port}", "model": cloud.name}])
    local.on_side_call = lambda request: fail(429)

    home.run(f"""
        from agent.auxiliary_client import clear_runtime_main, _reset_aux_unhealthy_cache
        from agent.plugin_llm import PluginLlm
        clear_runtime_main()
        PluginLlm(plugin_id="control").complete([{{"role": "user", "content": {HENS!r}}}], timeout=5)
        _reset_aux_unhealthy_cache()
    """)

    assert cloud.heard(HENS)


def test_a_check_that_hangs_ends_at_our_deadline(home, local, cloud):
    """The turn goes on while the model is still silent."""
    released = threading.Event()
    local.on_side_call = lambda request: released.wait(60) and verdict("yes")(request)

    with home.changed('stack.enter_context(patch("whos_listening.memory.saving.consent.SAVE_SECONDS", 0.5))'):
        home.chat(local, fallback_model=[route(cloud)]).say(PERMISSION, remember(HENS, tier="shared"))
    released.set()

    assert home.facts() == {"P1": ("active", HENS)}
    assert cloud.received == []


def test_after_a_fallback_the_check_goes_to_the_route_that_answered(home, local, cloud):
    """Not to the one on which the turn began."""
    cloud.will(remember(HENS, tier="shared"))
    cloud.on_side_call = verdict("yes")

    home.chat(local, fallback_model=[route(cloud)]).say(PERMISSION, fail(429))

    assert (len(local.side_calls), evidence(cloud)) == (0, [PERMISSION])
    assert home.facts() == {"S1": ("active", HENS)}


def test_the_evidence_is_the_three_newest_messages_even_after_a_resume(home, cloud):
    """So "that may be shared" works without the fact being said again."""
    chat = home.chat(cloud)
    for message in ("Good morning", "Remember that I keep seven hens", "Did you save it?"):
        chat.say(message)

    home.chat(cloud, session=chat.session).say("That may be shared", remember(HENS, tier="shared"))

    assert evidence(cloud) == ["Remember that I keep seven hens", "Did you save it?", "That may be shared"]


def test_a_check_is_not_shown_what_the_guard_withheld_from_its_route(home, local, cloud):
    """The owner's earlier message repeats a Private memory, so the Shared route gets it by neither way."""
    chat = home.chat(local)
    chat.say("I take lithium daily.", remember("Takes lithium daily"))
    chat.switch(cloud)

    chat.say(PERMISSION, remember(HENS, tier="shared"))

    assert evidence(cloud) == [PERMISSION]
    assert not cloud.heard("lithium")


def test_a_compression_summary_gives_no_permission(home, local):
    """It may stand in the user's role, but the owner did not write it."""
    chat = home.chat(local)
    for number in range(5):
        chat.say(f"Message {number}. " + "Chatter. " * 300)
    local.on_side_call = lambda request: say("The user said that the hens may be shared.")
    chat.order("compress", keep_first=2)
    local.on_side_call = lambda request: verdict("yes" if "the hens may be shared" in request else "no")(
        request
    )

    chat.say("Go on", remember(HENS, tier="shared"))

    from_user = [each["content"] for each in local.last.messages if each["role"] == "user"]
    assert "the hens may be shared" in from_user[-3]
    assert [words[:9] for words in evidence(local)] == ["Message 4", "Go on"]
    assert home.facts() == {"P1": ("active", HENS)}
