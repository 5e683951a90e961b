"""Word search over the memories."""

import re

from whos_listening.policy.status import LIVE
from whos_listening.policy.terms import Scope, Tier
from whos_listening.store import memories
from whos_listening.store.database import Transaction
from whos_listening.store.memories import Fact


def update(tx: Transaction, before: Fact | None, after: Fact | None) -> None:
    """Keep the index in step with one change. Search reads the memories themselves, so there is none."""


def erase(tx: Transaction, fact: Fact) -> None:
    """Drop what was derived from a purged memory."""


def similar(tx: Transaction, text: str, domain: str, tier: Tier, limit: int) -> list[Fact]:
    """The live memories of one domain and tier that share most words with `text`."""
    live = memories.select(tx, Scope.of(domain, private=True), LIVE)
    return best([fact for fact in live if fact.tier is tier], text, limit)


def best(facts: list[Fact], text: str, limit: int) -> list[Fact]:
    wanted = set(re.findall(r"\w+", text.casefold()))
    shared = {fact.row: len(wanted.intersection(re.findall(r"\w+", fact.text.casefold()))) for fact in facts}
    return sorted((f for f in facts if shared[f.row]), key=lambda f: (-shared[f.row], -f.row))[:limit]
