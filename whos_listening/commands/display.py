"""How a memory looks to a person, and to a script."""

from datetime import date, datetime

from whos_listening.memory.export import marks
from whos_listening.policy.status import LIVE
from whos_listening.store.memories import Fact
from wl_sync.terminal import safe


def line(fact: Fact, today: date) -> str:
    notes = marks(fact)
    if fact.status not in LIVE:
        notes = [fact.status.value]
    elif fact.expired(today):
        notes.append("expired")
    return f"{fact.id}  {safe(fact.text)}" + (f"  ({'; '.join(notes)})" if notes else "")


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def plural(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def as_json(fact: Fact) -> dict[str, object]:
    return {
        "id": str(fact.id),
        "tier": fact.tier.value,
        "status": fact.status.value,
        "text": fact.text,
        "domain": fact.domain,
        "created_at": fact.created_at.isoformat(),
        "pinned": fact.pinned,
        "until": fact.until and fact.until.isoformat(),
        "inferred": fact.inferred,
    }
