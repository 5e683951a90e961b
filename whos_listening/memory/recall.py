"""Which memories a turn or a search gets.

Nothing outside the scope has a say: not in the ranking, the gate, the count that decides whether to rank at
all, or a tie, which goes to the newer memory. All of it works in a read-only transaction.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from whos_listening.memory import background, meaning
from whos_listening.memory.gateway import Gateway
from whos_listening.policy import relevance, rows
from whos_listening.policy.language import query as queries
from whos_listening.policy.language.query import Kind, Query
from whos_listening.policy.relevance import Match
from whos_listening.policy.rows import Rows
from whos_listening.policy.status import Status
from whos_listening.policy.terms import Scope
from whos_listening.store import search as index
from whos_listening.store.database import Database, Transaction
from whos_listening.store.memories import Fact

T = TypeVar("T")

ALL_UP_TO = 30
MATCHES = 8
NEWEST = 5
_CANDIDATES = 20  # read in full and ranked closely
_LINE_TOKENS = 10  # for a line's id and date

_ACTIVE = (Status.ACTIVE,)
_repairing: set[Path] = set()
_lock = threading.Lock()

log = logging.getLogger(__name__)


def for_turn(gateway: Gateway, tx: Transaction, scope: Scope, message: str) -> list[Fact]:
    """All, oldest first, while they are few and fit; else the best matches, the pins and the newest."""
    return for_turn_each(gateway, tx, [scope], message)[0]


def for_turn_each(
    gateway: Gateway, tx: Transaction, scopes: Sequence[Scope], message: str
) -> list[list[Fact]]:
    """`for_turn` for each scope, reading the message and the index once."""

    def work(finder: index.Finder) -> list[list[Fact]]:
        turn = _Turn(gateway, finder, message)
        return [turn.recall(scope) for scope in scopes]

    return _read(gateway, tx, work)


def search(
    gateway: Gateway, tx: Transaction, scope: Scope, query: str, limit: int, *, as_of: date | None = None
) -> list[Fact]:
    """Best first, with no gate; for an empty query, the newest. `as_of` reads the end of that day."""

    def work(finder: index.Finder) -> list[Fact]:
        heard = finder.held_on(scope, as_of, _end(as_of)) if as_of else finder.current(scope, gateway.today())
        found = _search(gateway, finder, query, heard, limit) if query.strip() else rows.newest(heard, limit)
        return finder.facts(found, scope, (Status.ACTIVE, Status.REPLACED) if as_of else _ACTIVE)

    return _read(gateway, tx, work) if limit > 0 else []


def tokens(fact: Fact) -> int:
    """An estimate: models differ. Counting bytes allows for scripts that take more tokens a letter."""
    return _LINE_TOKENS + -(-len(fact.text.encode()) // 4)


class _Turn:
    def __init__(self, gateway: Gateway, finder: index.Finder, message: str) -> None:
        self._gateway = gateway
        self._finder = finder
        self._message = message
        self._today = gateway.today()
        self._recalled: dict[Rows, list[int]] = {}
        self._sense: meaning.Sense | None = None

    def recall(self, scope: Scope) -> list[Fact]:
        heard = self._finder.current(scope, self._today)
        if heard not in self._recalled:
            self._recalled[heard] = [fact.row for fact in self._choose(scope, heard)]
        return self._finder.facts(self._recalled[heard], scope, _ACTIVE)

    def _choose(self, scope: Scope, heard: Rows) -> list[Fact]:
        budget = self._gateway.settings.recall_tokens
        few = heard.bit_count() <= ALL_UP_TO
        newest = rows.newest(heard, ALL_UP_TO if few else NEWEST)
        if few:
            facts = self._finder.facts(newest[::-1], scope, _ACTIVE)
            if sum(map(tokens, facts)) <= budget:
                return facts
        wanted = dict.fromkeys([*self._matches(heard), *self._finder.pinned(heard), *newest])
        return _fit(self._finder.facts(wanted, scope, _ACTIVE), budget)

    def _matches(self, heard: Rows) -> list[int]:
        if all(word.kind is Kind.LIGHT for word in self._query.words):
            return []
        if self._sense is None or rows.without(heard, self._sense.rows):
            self._sense = meaning.sense(self._gateway, self._finder, self._query, heard, patient=False)
        ranked = _rank(self._finder, self._query, self._sense, heard, _CANDIDATES)
        return [match.row for match in ranked if match.relevant][:MATCHES]

    @cached_property
    def _query(self) -> Query:
        return queries.read(self._message)


def _search(gateway: Gateway, finder: index.Finder, text: str, heard: Rows, limit: int) -> list[int]:
    query, pool = queries.read(text), max(_CANDIDATES, limit)
    if query.words:
        ranked = _rank(finder, query, meaning.sense(gateway, finder, query, heard, patient=True), heard, pool)
    else:  # "The Who"
        ranked = finder.matches(queries.read(text, keep_grammar=True), heard, pool)
    return [match.row for match in ranked[:limit]]


def _rank(
    finder: index.Finder, query: Query, sense: meaning.Sense | None, heard: Rows, pool: int
) -> list[Match]:
    if sense is None:
        return finder.matches(query, heard, pool)
    near = sense.nearest(heard, pool)
    by_words = finder.matches(query, heard, pool, near)
    closeness = {row: sense.closeness(row) for row in (*near, *(match.row for match in by_words))}
    return relevance.blend(query, by_words, closeness)


def _fit(facts: Iterable[Fact], budget: int) -> list[Fact]:
    """Pins are paid for first, and stay even if they alone are too many. Others go whole or not at all."""
    listed, kept = list(facts), []
    left = budget - sum(tokens(fact) for fact in listed if fact.pinned)
    for fact in listed:
        cost = 0 if fact.pinned else tokens(fact)
        if fact.pinned or cost <= left:
            kept.append(fact)
            left -= cost
    return kept


def _end(day: date) -> datetime:
    try:
        return datetime.combine(day, time(23, 59, 59)).astimezone()
    except (OverflowError, OSError, ValueError):  # a year that the system's time zones do not reach
        return datetime.combine(day, time(23, 59, 59))


def _read(gateway: Gateway, tx: Transaction, work: Callable[[index.Finder], T]) -> T:
    return index.read(tx, work, on_damage=lambda: _start_repair(gateway.database))


def _start_repair(database: Database) -> None:
    def run() -> None:
        try:
            index.repair(database)
        finally:
            _repairing.discard(database.path)

    with _lock:
        if database.path not in _repairing:
            _repairing.add(database.path)
            log.warning("The search index was damaged or outdated. Rebuilding it.")
            background.start("index repair", run)
