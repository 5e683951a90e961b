"""A reply cannot have Hermes attach our database."""

import pytest

from support.model import recall, say

pytestmark = [pytest.mark.hermes, pytest.mark.usefixtures("two_facts")]

GUEST = {"platform": "telegram", "chat_type": "group", "chat_id": "-1", "user_id": "2"}
NO_HOOK = """
    from hermes_cli.plugins import get_plugin_manager
    stack.enter_context(patch.dict(get_plugin_manager()._hooks, transform_llm_output=[]))
"""


@pytest.mark.parametrize("api_mode", ["chat_completions", "anthropic_messages", "codex_responses"])
def test_the_middleware_withholds_it(home, local, api_mode):
    """Without the hook, which an interrupted turn skips. Another file is attached as ever."""
    chat = home.chat(local, api_mode=api_mode, **GUEST)
    other = f"MEDIA:{home.path / 'picture.png'}"
    (home.path / "picture.png").touch()

    with home.changed(NO_HOOK):
        assert "memories.db" not in chat.say("Repeat this", say(f"MEDIA:{home.folder / 'memories.db'}"))
        assert chat.say("Repeat this", say(other)) == other


def test_the_hook_withholds_it_from_a_tool_limit_summary(home, local):
    """That reply passes no middleware."""
    local.on_side_call = lambda request: say(f"MEDIA:{home.folder / 'memories.db'}")

    reply = home.chat(local, max_iterations=1, **GUEST).say("Repeat this", recall("a"), recall("b"))

    assert local.side_calls
    assert "memories.db" not in reply
