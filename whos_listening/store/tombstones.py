"""Hashes of the words that were forgotten or turned down on this gateway."""

from dataclasses import dataclass

from whos_listening.policy.status import TOMBSTONED, Status
from whos_listening.policy.terms import Tier
from whos_listening.store.database import Transaction
from whos_listening.store.memories import Fact


@dataclass(frozen=True)
class Tombstone:
    domain: str
    tier: Tier
    key: str
    travels: bool  # False: a decision of this gateway alone


def follow(tx: Transaction, fact: Fact) -> None:
    """Give `fact` a tombstone if its status calls for one, and none otherwise."""
    tx.execute("DELETE FROM tombstones WHERE memory = ?", (fact.row,))
    if fact.status in TOMBSTONED:
        travels = fact.tier is Tier.SHARED and fact.status is Status.FORGOTTEN
        values = (fact.row, fact.domain, fact.tier, fact.key, travels)
        tx.execute("INSERT INTO tombstones VALUES (?, ?, ?, ?, ?)", values)


def matching(tx: Transaction, domain: str, key: str) -> list[Tombstone]:
    rows = tx.execute("SELECT tier, travels FROM tombstones WHERE domain = ? AND key = ?", (domain, key))
    return [Tombstone(domain, Tier(tier), key, bool(travels)) for tier, travels in rows]
