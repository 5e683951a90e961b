"""From what someone typed to a memory. One out of reach is answered exactly like one that never existed."""

from whos_listening.errors import Refusal
from whos_listening.policy.terms import MemoryId, Scope
from whos_listening.store import memories
from whos_listening.store.database import Transaction
from whos_listening.store.memories import Fact


def find(tx: Transaction, id: MemoryId, scope: Scope) -> Fact | None:
    return memories.by_id(tx, id) if scope.covers(id.domain, id.tier) else None


def require(tx: Transaction, id: MemoryId, scope: Scope) -> Fact:
    fact = find(tx, id, scope)
    if fact is None:
        raise Refusal(f"There is no memory {id} here. Check the id in the list of memories.")
    return fact
