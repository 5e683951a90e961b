"""Putting a query to an index."""

from collections.abc import Collection, Iterable
from datetime import date, datetime
from functools import reduce
from operator import or_

from whos_listening.policy import rows
from whos_listening.policy.language.forms import SAME, Forms
from whos_listening.policy.language.query import Query
from whos_listening.policy.relevance import Found, Match, Matcher
from whos_listening.policy.rows import Rows
from whos_listening.policy.status import Status
from whos_listening.policy.terms import Scope, Tier
from whos_listening.store import memories
from whos_listening.store.database import Transaction
from whos_listening.store.memories import Fact
from whos_listening.store.search.index import Damaged, Index, mark


class Finder:
    """Reads one snapshot, and keeps what it has read: a turn is ranked with and without Private memories."""

    def __init__(self, tx: Transaction, index: Index) -> None:
        self.tx = tx
        self._index = index
        self._rows: dict[str, Rows] = {}
        self._texts: dict[int, str] = {}
        self._facts: dict[int, Fact] = {}
        self._matchers: dict[int, tuple[Query, Matcher]] = {}

    def having(self, marks: Collection[str]) -> Rows:
        """The rows with any of these marks."""
        self._fetch(marks)
        return self._union(marks)

    def current(self, scope: Scope, today: date) -> Rows:
        """The rows that `scope` may recall today."""
        found = self.having([mark(Status.ACTIVE)])
        if scope.domains is not None:
            found &= self.having([mark(domain, "in") for domain in scope.domains])
        if not scope.private:
            found &= self.having([mark(Tier.SHARED)])
        expired = self.tx.execute("SELECT row FROM memories WHERE until < ?", (today.isoformat(),))
        return rows.without(found, rows.of(row for (row,) in expired))

    def held_on(self, scope: Scope, day: date, ends: datetime) -> Rows:
        """The rows that were current when `day` ended, at `ends`, less those since forgotten or withdrawn."""
        test, values = memories.scope_test(scope)
        found = self.tx.execute(
            f"SELECT row FROM memories WHERE {test} AND julianday(created_at) <= julianday(?)"
            " AND (status = 'active' OR status = 'replaced' AND julianday(status_at) > julianday(?))"
            " AND (until IS NULL OR until >= ?)",
            (*values, ends.isoformat(), ends.isoformat(), day.isoformat()),
        )
        return rows.of(row for (row,) in found)

    def matches(self, query: Query, heard: Rows, limit: int, also: Collection[int] = ()) -> list[Match]:
        """The `limit` likeliest of `heard`, and those of `also` that share a word, best first."""
        matcher = self._matcher(query)
        weights = matcher.weigh(heard)
        return matcher.rank(weights, self.texts({*weights.candidates(limit), *also}))

    def pinned(self, among: Rows) -> list[int]:
        pins = self.tx.execute("SELECT row FROM memories WHERE pinned ORDER BY row")
        return [row for (row,) in pins if among >> row & 1]

    def texts(self, wanted: Collection[int]) -> dict[int, str]:
        if missing := ",".join(str(row) for row in wanted if row not in self._texts):
            self._texts.update(self.tx.execute(f"SELECT row, text FROM memories WHERE row IN ({missing})"))
        try:
            return {row: self._texts[row] for row in wanted}
        except KeyError:
            raise Damaged from None

    def facts(self, wanted: Collection[int], scope: Scope, statuses: Collection[Status]) -> list[Fact]:
        """In the order asked. The index is not trusted with who may hear them."""
        if missing := [row for row in wanted if row not in self._facts]:
            self._facts.update(memories.many(self.tx, missing))
        facts = [self._facts[row] for row in wanted if row in self._facts]
        if len(facts) < len(wanted) or not all(f.within(scope) and f.status in statuses for f in facts):
            raise Damaged
        return facts

    def _matcher(self, query: Query) -> Matcher:
        if id(query) not in self._matchers:
            spellings = [self._spellings(word.forms) for word in query.words]
            self._fetch({term for terms in spellings for term in terms})
            self._matchers[id(query)] = query, Matcher(query, [self._found(terms) for terms in spellings])
        return self._matchers[id(query)][1]

    def _spellings(self, forms: Forms) -> dict[str, float]:
        """Never cut short: what fell past the cut would depend on words that the listener may not hear."""
        terms = [forms.word, *(term for opening in forms.openings for term in self._index.beginning(opening))]
        if forms.ending:
            terms += self._index.containing(forms.ending)
        return {term: likeness for term in terms if (likeness := forms.likeness(term))}

    def _found(self, terms: dict[str, float]) -> Found:
        same = self._union(term for term, likeness in terms.items() if likeness == SAME)
        akin = self._union(term for term, likeness in terms.items() if likeness != SAME)
        return Found(terms, same, rows.without(akin, same))

    def _fetch(self, terms: Collection[str]) -> None:
        if missing := [term for term in terms if term not in self._rows]:
            self._rows |= dict.fromkeys(missing, 0) | dict(self._index.rows(missing))

    def _union(self, terms: Iterable[str]) -> Rows:
        return reduce(or_, (self._rows[term] for term in terms), 0)
