"""The shield at work: judge one tool call before it runs, log an objection, and copy what may change."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from whos_listening.errors import StoreError, WhosListeningError
from whos_listening.memory import builtin_files
from whos_listening.memory.gateway import Gateway
from whos_listening.policy.access import principal_of
from whos_listening.policy.listener import Listener
from whos_listening.policy.platforms import LOCAL_APPS, SCHEDULED, SUBAGENT
from whos_listening.policy.screen import SECRET, screen
from whos_listening.policy.shield import rules
from whos_listening.policy.shield.doors import Door, Ground, doors
from whos_listening.policy.shield.rules import Action, Outcome, Place, Store, Write
from whos_listening.policy.shield.settings import Mode
from whos_listening.policy.spelling import visible
from whos_listening.store import shield as kept

log = logging.getLogger(__name__)

MEMORY_TOOL = "memory"
EXCERPT = 160
LOG_WAIT = 1.0  # seconds

_OFF_LIMITS = {
    Door.OUR_FILES: "Who's Listening's own files are not for other tools. Use the memory tools instead.",
    Door.OUR_COMMANDS: "Who's Listening's commands and settings are the owner's. Tell them what to type instead.",
    Door.UNREAD: "This script mentions memory files, and is too long or tangled to check. Split it up.",
}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, object]
    listener: Listener
    cwd: str
    background_review: bool = False


@dataclass(frozen=True)
class Stop:
    """The call is refused, or must be put to the owner."""

    outcome: Outcome
    message: str


@dataclass(frozen=True)
class _Objection:
    what: str  # fixed words
    reason: str
    words: str = ""  # the model's own


def check(gateway: Gateway, call: ToolCall) -> Stop | None:
    """None lets the call run."""
    writes, ours = _intent(gateway, call)
    if not writes and not ours:
        return None
    settings = rules.in_force(gateway.settings)
    place = _place(gateway, call)
    objections = [_Objection(f"{call.name} on {door}", _OFF_LIMITS[door]) for door in ours]
    objections += [
        _explain(call, write, why) for write in writes if (why := rules.objection(write, place, settings))
    ]
    # Watching our own store being read would be a leak, not a trial.
    mode = Mode.BLOCK if ours and settings.mode is Mode.OBSERVE else settings.mode
    outcome = rules.outcome(place, mode) if objections else None
    if outcome is not Outcome.BLOCKED and settings.snapshots:
        failure = _copy(gateway, writes, settings.snapshots)
        if failure and mode is not Mode.OBSERVE:
            objections, outcome = [failure], Outcome.BLOCKED
    if outcome is None:
        return None
    first = objections[0]
    log.info("shield: %s %s", first.what, outcome)
    if settings.audit_log:
        _note(gateway, call, outcome, first)
    if outcome is Outcome.ASKED:
        return Stop(outcome, f"Memory shield: allow {'; '.join(dict.fromkeys(map(_question, objections)))}?")
    return (
        Stop(outcome, f"Memory shield: nothing was done. {first.reason}")
        if outcome is Outcome.BLOCKED
        else None
    )


def _intent(gateway: Gateway, call: ToolCall) -> tuple[list[Write], list[Door]]:
    """The call's writes to the built-in memory, and its side doors into ours."""
    if call.name == MEMORY_TOOL:
        return rules.writes_of(call.arguments), []
    ground = Ground(
        str(gateway.home), str(Path.home()), call.cwd, str(gateway.database.path), os.path.realpath
    )
    found = sorted(doors(call.name, call.arguments, ground))
    # Whoever can write the file can do anything to it.
    writes = [Write(door.store, Action.REMOVE) for door in found if door.store]
    return writes, [door for door in found if not door.store]


def _place(gateway: Gateway, call: ToolCall) -> Place:
    chat = call.listener
    while chat.platform == SUBAGENT and chat.parent:
        chat = chat.parent
    try:
        with gateway.database.read() as tx:
            access = gateway.access(tx, chat)
        alone, speaks = access.alone, access.alone or access.owner
    except StoreError:  # Revocations cannot be read.
        alone = speaks = chat.platform in LOCAL_APPS
    return Place(speaks, alone, chat.platform == SCHEDULED, call.background_review, chat is not call.listener)


def _explain(call: ToolCall, write: Write, why: str) -> _Objection:
    if call.name != MEMORY_TOOL:
        reason = f"{write.store.file} may not be changed directly. Use the memory tool instead."
        return _Objection(f"{call.name} on {write.store.file}", reason)
    words = " -> ".join(filter(None, (write.old_text, write.content)))
    return _Objection(f"{write.action} in {write.store.file}", why, " ".join(words[: 4 * EXCERPT].split()))


def _question(objection: _Objection) -> str:
    return f"{objection.what} ({visible(objection.words[:EXCERPT])})" if objection.words else objection.what


def _copy(gateway: Gateway, writes: Sequence[Write], limit: int) -> _Objection | None:
    for store in Store:
        if any(write.store is store and write.action is not Action.ADD for write in writes):
            try:
                builtin_files.snapshot(gateway, store, limit)
            except WhosListeningError as error:
                log.warning("shield: no copy of %s was kept: %s", store.file, error)
                reason = f"No copy of {store.file} could be kept first. The owner can run /memories doctor."
                return _Objection(f"a change to {store.file} with no copy", reason)
    return None


def _note(gateway: Gateway, call: ToolCall, outcome: Outcome, objection: _Objection) -> None:
    listener = call.listener
    who = principal_of(listener)
    if listener.chat_key and listener.sender_key and not listener.is_direct:
        doubt = "" if listener.proven_sender else "probably "
        who = f"{doubt}user:{listener.sender_key} in {listener.chat_key}"
    who = f"the background review of {who}" if call.background_review else who
    excerpt = "" if screen(objection.words) == SECRET else objection.words[:EXCERPT]
    # By the chat, not the route: a model can repeat what an earlier one heard in it.
    private = gateway.verdict(Listener(listener.platform, None, listener.chat, listener.parent)).private
    storable = excerpt.encode(errors="replace").decode()
    entry = kept.Entry(gateway.now(), outcome, objection.what, who, storable, private)
    try:
        with gateway.database.write(LOG_WAIT) as tx:
            kept.note(tx, builtin_files.profile_of(gateway), entry)
    except StoreError as error:  # The verdict stands whether or not it can be written down.
        log.warning("shield: the log could not be written: %s", error)
