"""How well a memory answers a query, and whether that is enough to bring it up unasked.

Every figure here comes from the query and from the rows that the listener may hear.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from whos_listening.policy import rows
from whos_listening.policy.language import terms
from whos_listening.policy.language.forms import AKIN, SAME
from whos_listening.policy.language.query import Kind, Query
from whos_listening.policy.rows import Rows

_WEIGHT = {Kind.WORD: 1.0, Kind.COMMON: 1.0, Kind.GRAM: 0.6, Kind.SPAN: 0.6, Kind.LIGHT: 0.4}
_STEPS = 2  # to a unit of weight, when candidates are picked with whole numbers
_USUAL_LENGTH = 14  # words in a memory
_LENGTH_EFFECT = 0.15
_PHRASE = 1.0  # for two words that stand together in both
_SUBJECT = 0.8  # for a memory that begins with a word of the query
_CONTEXT = 0.2  # of the score of the memory saved just before or after, which is often on the same subject

# The gate: the share of a message's weight that a memory must match.
_COVERED = 0.5
_COVERED_BY_SEVERAL = 0.4
_COVERED_IF_PERSONAL = 0.3
_COVERED_IF_BRIEF = 0.18
_BRIEF = 5  # words of a memory for each one matched: "Keeps three hens" is about hens
_TERSE = 4  # words of a memory: "asthma" is all of "Has asthma", however much else a message says
_WORDS_TO_COVER = 6  # a longer message is not expected to be about one thing

_MEANING = 0.7  # its share of a blended score
_CLOSE = 0.5  # passes the gate with no word in common
_CLOSE_IF_PERSONAL = 0.35
_REMOTE = 0.2  # below this, meaning is no reason to list a memory


@dataclass(frozen=True)
class Found:
    """Where one word of a query occurs."""

    terms: Mapping[str, float]  # each stored form, with its likeness
    same: Rows
    akin: Rows


@dataclass(frozen=True)
class Ranking:
    scores: Mapping[int, float]
    relevant: Callable[[int], bool]  # the gate

    def best(self) -> list[int]:
        """Of equals, the newest first."""
        return sorted(sorted(self.scores, reverse=True), key=self.scores.__getitem__, reverse=True)


# What one memory has of a query, which is the same for every listener: the likeness of each word by its place
# in the query, a bonus, and the memory's length. A bare tuple, as a turn makes dozens.
_Reading: TypeAlias = tuple[dict[int, float], float, int]


class Matcher:
    """One query, ready to rank for any listener."""

    def __init__(self, query: Query, found: Sequence[Found]) -> None:
        self._query = query
        self._found = found
        self._telling = {at for at, word in enumerate(query.words) if word.kind is not Kind.LIGHT}
        self._specific = {at for at in self._telling if query.words[at].kind is not Kind.COMMON}
        self._readings: dict[int, _Reading] = {}
        self._places: dict[str, tuple[int, float]] = {}
        for place, word in enumerate(found):
            for term, likeness in word.terms.items():
                if term not in self._places or likeness > self._places[term][1]:
                    self._places[term] = place, likeness

    def weigh(self, heard: Rows) -> list[float]:
        """What each word is worth to one listener: the rarer in what they hear, the more."""
        total, weights = heard.bit_count(), []
        for word, found in zip(self._query.words, self._found, strict=True):
            count = (found.same & heard or found.akin & heard).bit_count()
            rarity = math.log(1 + (total - count + 0.5) / (max(count, 1) + 0.5))
            weights.append(rarity * _WEIGHT[word.kind] if count or word.kind is not Kind.SPAN else 0.0)
        return weights

    def candidates(self, heard: Rows, weights: Sequence[float], limit: int) -> list[int]:
        sets = []
        for found, weight in zip(self._found, weights, strict=True):
            sets.append((found.same & heard, math.ceil(_STEPS * weight)))
            if found.akin:
                sets.append((found.akin & heard, math.ceil(_STEPS * weight * AKIN)))
        return rows.heaviest(sets, limit)

    def rank(self, heard: Rows, weights: Sequence[float], texts: Mapping[int, str]) -> Ranking:
        """Those of `texts` that share a word with the query."""
        readings, evidence, scores = self._readings, {}, {}
        for row in sorted(texts):
            if row not in readings:
                readings[row] = self._read(texts[row])
            likeness, bonus, length = readings[row]
            if likeness:
                weight = 0.0
                for place, like in likeness.items():
                    weight += weights[place] * like
                evidence[row] = weight
                scores[row] = weight / (1 + _LENGTH_EFFECT * (length / _USUAL_LENGTH - 1)) + bonus
        context: dict[int, float] = {}
        for older, newer in rows.neighbours(evidence, heard):
            context[older] = max(context.get(older, 0.0), evidence[newer])
            context[newer] = evidence[older]
        for row, weight in context.items():
            scores[row] += _CONTEXT * weight
        whole = sum(sorted(weights)[-_WORDS_TO_COVER:])

        def relevant(row: int) -> bool:
            return self._covers(readings[row], evidence[row] / whole) or self._anchored(texts[row])

        return Ranking(scores, relevant)

    def _read(self, text: str) -> _Reading:
        places, written = self._places, terms.in_order(text)
        likeness: dict[int, float] = {}
        bonus = _SUBJECT if written and written[0] in places else 0.0
        last_place, last_position = -2, -1
        for term in filter(places.__contains__, written):
            place, like = places[term]
            position = written.index(term, last_position + 1)
            if like == SAME or place not in likeness:
                likeness[place] = like
            if place == last_place + 1 and position - last_position <= 3:
                bonus += _PHRASE
            last_place, last_position = place, position
        return likeness, bonus, len(written)

    def _covers(self, reading: _Reading, covered: float) -> bool:
        if covered < _COVERED_IF_BRIEF:
            return False
        likeness, _, length = reading
        telling = len(self._telling.intersection(likeness))
        specific = not self._specific.isdisjoint(likeness)
        if specific and length <= _BRIEF * telling:
            return True
        if specific and self._query.personal:
            return covered >= _COVERED_IF_PERSONAL
        return telling > 0 and covered >= (_COVERED_BY_SEVERAL if telling > 1 else _COVERED)

    def _anchored(self, text: str) -> bool:
        """Whether the two share a name, an identifier, something of the speaker's or a terse memory's point."""
        written = terms.in_order(text)
        point = written[1:] if len(written) <= _TERSE else ()
        for term in filter(self._places.__contains__, written):
            place, like = self._places[term]
            word = self._query.words[place]
            if word.identifier or (word.owned and word.kind is not Kind.LIGHT):
                return True
            if word.kind is not Kind.WORD or like != SAME:
                continue
            # A first word has a capital anyway, so then the message must show that it is a name.
            if term in point or _is_name(term, text if word.capital else text[1:]):
                return True
        return False


def _is_name(term: str, text: str) -> bool:
    lower = terms.spelled(term)
    return lower.islower() and (lower.capitalize() in text or lower.upper() in text)


def blend(query: Query, by_words: Ranking, closeness: Mapping[int, float | None]) -> Ranking:
    """Rank by words and meaning together. A memory with no vector yet goes by its words."""
    best = max(by_words.scores.values(), default=1.0)
    scores = {}
    for row, close in closeness.items():
        words = by_words.scores.get(row, 0.0) / best
        if words or (close or 0.0) >= _REMOTE:
            scores[row] = (1 - _MEANING) * words + _MEANING * (_CLOSE * words if close is None else close)

    def relevant(row: int) -> bool:
        close = closeness[row]
        if close is not None and close >= (_CLOSE_IF_PERSONAL if query.personal else _CLOSE):
            return True
        return (close is None or close >= _REMOTE) and row in by_words.scores and by_words.relevant(row)

    return Ranking(scores, relevant)
