"""Which live memory a new text only rewords: by the word check, and failing that by the judge."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

from whos_listening.errors import NoAnswer
from whos_listening.memory.gateway import Gateway
from whos_listening.memory.judges import CANDIDATES, choose_judge, judge_status, refresh_venice
from whos_listening.memory.turn import Ask
from whos_listening.policy.duplicates import repeats
from whos_listening.policy.status import Status
from whos_listening.policy.terms import Tier
from whos_listening.services.venice_http import API
from whos_listening.store import candidates, search
from whos_listening.store.memories import Fact

__all__ = ["Repeats", "find_repeats", "judge_status"]

log = logging.getLogger(__name__)

SIMILAR = 40  # of each tier
CLOSEST = 10


@dataclass(frozen=True)
class Repeats:
    shared: Fact | None = None
    private: Fact | None = None


@dataclass(frozen=True)
class Neighbours:
    """The live, unexpired memories that a text might repeat."""

    similar: list[Fact]
    newest: list[Fact]

    @property
    def closest(self) -> list[Fact]:
        """For the word check, which is slow. A repeat has the text's words, so it ranks near the top."""
        return [fact for tier in Tier for fact in [f for f in self.similar if f.tier is tier][:CLOSEST]]

    def for_the_judge(self) -> list[Fact]:
        return list({fact.row: fact for fact in chain(self.similar, self.newest)}.values())[:CANDIDATES]


def find_repeats(
    gateway: Gateway,
    text: str,
    domain: str,
    *,
    ask: Ask | None = None,
    ignore: Collection[int] = (),
    api: str = API,
) -> Repeats:
    """Call it with no transaction open, as a judge takes seconds. A judge that fails finds no repeat."""
    if not gateway.settings.skip_duplicates:
        return Repeats()
    near = neighbours(gateway, text, domain, tuple(Tier), ignore)
    if matches := [fact for fact in near.closest if repeats(text, fact.text)]:
        found = _one_of_each_tier(matches)
        log.info(
            "word check: repeats %s", " and ".join(str(f.id) for f in (found.shared, found.private) if f)
        )
        return found
    refresh_venice(gateway, api=api)
    judge = choose_judge(gateway, ask, api) if near.for_the_judge() else "There is nothing to compare with."
    if isinstance(judge, str):
        log.info("word check: no repeat; no duplicate judge ran. %s", judge)
        return Repeats()
    log.info("word check: no repeat")
    try:
        match = judge.match(text, near.for_the_judge())
    except NoAnswer:
        return Repeats()
    return _one_of_each_tier([match] if match else [])


def neighbours(
    gateway: Gateway, text: str, domain: str, tiers: Collection[Tier], ignore: Collection[int]
) -> Neighbours:
    def eligible(facts: Iterable[Fact | None]) -> list[Fact]:
        # Saying an expired fact again is news.
        return [fact for fact in facts if fact and fact.row not in ignore and not fact.expired(today)]

    today = gateway.today()
    with gateway.database.read() as tx:
        by_tier = [search.similar(tx, text, domain, tier, SIMILAR) for tier in tiers]
        newest = candidates.newest(tx, domain, tiers, CANDIDATES + len(ignore))
    return Neighbours(eligible(chain.from_iterable(zip_longest(*by_tier))), eligible(newest))


def _one_of_each_tier(matches: list[Fact]) -> Repeats:
    ranked = sorted(matches, key=lambda fact: fact.status is not Status.ACTIVE)
    shared, private = (next((f for f in ranked if f.tier is t), None) for t in (Tier.SHARED, Tier.PRIVATE))
    return Repeats(shared, private)
