"""How well a memory answers a query, and whether that is enough to bring it up unasked.

Every figure here comes from the query and from the rows that the listener may hear.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from whos_listening.policy import rows
from whos_listening.policy.language.forms import AKIN, SAME
from whos_listening.policy.language.query import Kind, Query
from whos_listening.policy.language.terms import token_terms, tokens
from whos_listening.policy.rows import Rows

_WEIGHT = {Kind.WORD: 1.0, Kind.COMMON: 1.0, Kind.GRAM: 0.6, Kind.SPAN: 0.6, Kind.LIGHT: 0.4}
_USUAL_LENGTH = 14  # words in a memory
_LENGTH_EFFECT = 0.15
_PHRASE = 0.8  # for two words that stand together in both
_SUBJECT = 0.8  # for a memory that begins with a word of the query
_CONTEXT = 0.2  # of the score of the memory saved just before or after, which is often on the same subject

# The gate: the share of a message's weight that a memory must match.
_COVERED = 0.5
_COVERED_BY_SEVERAL = 0.4
_COVERED_IF_PERSONAL = 0.3
_COVERED_IF_BRIEF = 0.18
_BRIEF = 5  # words of a memory for each one matched: "Keeps three hens" is about hens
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
class Match:
    row: int
    score: float
    relevant: bool


@dataclass(frozen=True)
class _Reading:
    """What one memory has of a query. It is the same for every listener."""

    likeness: Mapping[int, float]  # by the word's place in the query
    bonus: float
    brevity: float
    length: int
    anchored: bool  # it shares a name, an identifier or something that the speaker calls their own


class Matcher:
    """One query, ready to rank for any listener."""

    def __init__(self, query: Query, found: Sequence[Found]) -> None:
        self._query = query
        self._found = found
        self._readings: dict[int, _Reading] = {}
        self._places: dict[str, list[tuple[int, float]]] = {}
        for place, word in enumerate(found):
            for term, likeness in word.terms.items():
                self._places.setdefault(term, []).append((place, likeness))

    def weigh(self, heard: Rows) -> "Weights":
        total = heard.bit_count()
        weights, sets = [], []
        for word, found in zip(self._query.words, self._found, strict=True):
            same, akin = found.same & heard, found.akin & heard
            count = (same or akin).bit_count()
            rarity = math.log(1 + (total - count + 0.5) / (max(count, 1) + 0.5))
            weight = 0.0 if word.kind is Kind.SPAN and not count else rarity * _WEIGHT[word.kind]
            weights.append(weight)
            sets += [(same, math.ceil(4 * weight)), (akin, math.ceil(4 * weight * AKIN))]
        return Weights(heard, tuple(weights), tuple(pair for pair in sets if pair[0]))

    def rank(self, weights: "Weights", texts: Mapping[int, str]) -> list[Match]:
        """Those of `texts` that share a word with the query: best first, then newest first."""
        readings = {row: self._read(row, texts[row]) for row in sorted(texts)}
        evidence = {
            row: sum(weights.words[place] * likeness for place, likeness in reading.likeness.items())
            for row, reading in readings.items()
            if reading.likeness
        }
        context = _context(evidence, weights.heard)
        whole = sum(sorted(weights.words)[-_WORDS_TO_COVER:])
        matches = [
            Match(
                row,
                weight * readings[row].brevity + readings[row].bonus + _CONTEXT * context[row],
                self._relevant(readings[row], weight / whole),
            )
            for row, weight in evidence.items()
        ]
        return sorted(matches, key=lambda match: (match.score, match.row), reverse=True)

    def _relevant(self, reading: _Reading, covered: float) -> bool:
        if reading.anchored:
            return True
        kinds = [self._query.words[place].kind for place in reading.likeness]
        telling = len(kinds) - kinds.count(Kind.LIGHT)
        specific = telling - kinds.count(Kind.COMMON)
        if specific and reading.length <= _BRIEF * telling:
            return covered >= _COVERED_IF_BRIEF
        if specific and self._query.personal:
            return covered >= _COVERED_IF_PERSONAL
        return telling > 0 and covered >= (_COVERED_BY_SEVERAL if telling > 1 else _COVERED)

    def _read(self, row: int, text: str) -> _Reading:
        if reading := self._readings.get(row):
            return reading
        written = tokens(text)
        hits = [
            (position, *place)
            for position, token in enumerate(written)
            for term in token_terms(token)
            if term in self._places
            for place in self._places[term]
        ]
        likeness: dict[int, float] = {}
        anchored = False
        for position, place, like in hits:
            likeness[place] = max(like, likeness.get(place, 0.0))
            word = self._query.words[place]
            if word.kind is not Kind.LIGHT and not anchored:
                capital = written[position][0].isupper() and (position > 0 or word.capital)
                name = capital and like == SAME and word.kind is Kind.WORD
                anchored = name or word.identifier or word.owned
        phrases = {a[1] for a, b in pairwise(hits) if b[1] == a[1] + 1 and b[0] - a[0] <= 3}
        bonus = _PHRASE * len(phrases) + _SUBJECT * bool(hits and hits[0][0] == 0)
        brevity = 1 / (1 + _LENGTH_EFFECT * (len(written) / _USUAL_LENGTH - 1))
        self._readings[row] = _Reading(likeness, bonus, brevity, len(written), anchored)
        return self._readings[row]


@dataclass(frozen=True)
class Weights:
    """What each word of a query is worth to one listener: the rarer in what they hear, the more."""

    heard: Rows
    words: tuple[float, ...]
    sets: tuple[tuple[Rows, int], ...]

    def candidates(self, limit: int) -> list[int]:
        return rows.heaviest(self.sets, limit)


def blend(query: Query, by_words: Sequence[Match], closeness: Mapping[int, float | None]) -> list[Match]:
    """Rank by words and meaning together. A memory with no vector yet goes by its words."""
    matches = {match.row: match for match in by_words}
    enough = _CLOSE_IF_PERSONAL if query.personal else _CLOSE
    blended = []
    for row, close in closeness.items():
        match = matches.get(row)
        words = match.score / by_words[0].score if match else 0.0
        if close is None:
            blended.append(Match(row, words * (1 - _MEANING / 2), match is not None and match.relevant))
        elif match or close >= _REMOTE:
            relevant = close >= enough or (match is not None and match.relevant and close >= _REMOTE)
            blended.append(Match(row, (1 - _MEANING) * words + _MEANING * close, relevant))
    return sorted(blended, key=lambda match: (match.score, match.row), reverse=True)


def _context(scores: Mapping[int, float], heard: Rows) -> dict[int, float]:
    """For each row, oldest first, the better score of the memories on either side of it."""
    context = dict.fromkeys(scores, 0.0)
    for older, newer in pairwise(scores):
        if rows.adjacent(older, newer, heard):
            context[older] = max(context[older], scores[newer])
            context[newer] = scores[older]
    return context
