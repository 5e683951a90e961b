"""Scripting and reading the checks that go to a chat's own model."""

import json

from support.model import say


def verdict(answer):
    return lambda request: say(json.dumps({"answer": answer, "reason": "Scripted."}))


def evidence(model):
    """The owner's messages that the newest check was shown."""
    content = model.side_calls[-1].messages[-1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])["owner_messages"]
