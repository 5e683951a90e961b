"""Which memories a turn or a search gets."""

from datetime import date
from typing import TYPE_CHECKING

from whos_listening.policy.status import Status
from whos_listening.policy.terms import Scope
from whos_listening.store import memories
from whos_listening.store.database import Transaction
from whos_listening.store.memories import Fact
from whos_listening.store.search import best

if TYPE_CHECKING:
    from whos_listening.memory.gateway import Gateway


def for_turn(gateway: "Gateway", tx: Transaction, scope: Scope, message: str) -> list[Fact]:
    facts = _current(tx, scope, gateway.now().date())
    if len(facts) <= 30:
        return facts
    chosen = [*best(facts, message, 8), *(fact for fact in facts if fact.pinned), *facts[:-6:-1]]
    return list({fact.row: fact for fact in chosen}.values())


def search(
    gateway: "Gateway", tx: Transaction, scope: Scope, query: str, limit: int, *, as_of: date | None = None
) -> list[Fact]:
    facts = _current(tx, scope, as_of or gateway.now().date())
    return best(facts, query, limit) if query.strip() else facts[::-1][:limit]


def _current(tx: Transaction, scope: Scope, today: date) -> list[Fact]:
    return [fact for fact in memories.select(tx, scope, [Status.ACTIVE]) if not fact.expired(today)]
