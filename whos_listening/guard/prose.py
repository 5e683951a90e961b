"""Finding the sentences that repeat a memory, by their words.

It errs towards withholding: a sentence lost from an old turn costs little, and one let through cannot be
called back. It cannot see a paraphrase that shares no word; `on_switch: withhold` is for that.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from whos_listening.guard import trees
from whos_listening.guard.marks import WITHHELD

_PREFIX = 5  # words are compared by this many letters, so that "diabetic" meets "diabetes" in any language
_TELLING_LENGTH = 6  # a word this long gives a memory away by itself, as do names and codes; others, in pairs
_MAX_REMEMBERED = 50_000

_SENTENCE_END = re.compile(r"([.!?\n\u3002\uff01\uff1f\u0964](?:(?<![.!?])|\s))")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
_FILLER = """
    a about after all also always am an and another any anything are as at be because been before being but
    by called can could currently d did do does doing don during each enjoy enjoyed enjoying enjoys every
    everything favorite favourite for from get gets go goes going got had has have having he her here him
    his how i if in into is it its just keep keeps know like liked likes ll lot love loved loves m make
    makes me more most much my named never no not now of often on one or other our out own owner owns people
    prefer prefers re really s she should so some someone something sometimes still t take takes than that
    the their them then there these they thing things this those to too up us use used user uses usually ve
    very want wants was we were what when where which while who why will with without would you your
"""


class Secret(NamedTuple):
    """A memory that the listener may not hear."""

    text: str
    number: str  # such as P2, which gives it away too


class _Folding(dict[int, str]):
    """For `str.translate`: lower case without accents, and a space for whatever is no part of a word."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        kept = (part for part in parts if unicodedata.category(part) not in ("Mn", "Mc", "Cf"))
        self[code] = "".join(part if part.isalnum() else " " for part in kept)
        return self[code]


_FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(_FOLDING[code]) if code < 128 else code for code in range(256))
_FILLER_WORDS = frozenset(_FILLER.split())


class Redactor:
    """Withholds the sentences that repeat any of some memories."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._needs: list[int] = []
        self._weights: dict[str, list[tuple[int, int]]] = {}  # stem -> (clue, what it adds to that clue)
        for secret in secrets:
            for clue in (*_SENTENCE_END.split(secret.text)[::2], secret.number):
                self._learn(clue)
        # A chat sends the same text again with every request.
        self._dull: set[bytes] = set()
        self._done: dict[tuple[int, int], str | None] = {}

    def redact(self, text: str) -> str:
        """`text` without those sentences. JSON stays JSON."""
        if not self._needs:
            return text
        key = len(text), hash(text)
        try:
            return self._done[key] or text
        except KeyError:
            new = trees.map_text(text, self._redact)
        if len(self._done) + len(self._dull) > _MAX_REMEMBERED:
            self._done, self._dull = {}, set()
        self._done[key] = None if new == text else new
        return new

    def _learn(self, clue: str) -> None:
        names = {word for name in clue.split()[1:] if name[0].isupper() for word in _words(name)}
        weights = {}
        for word in _words(clue):
            for stem in _stems(word):
                code = len(word) > 2 and not word.isalpha()
                telling = len(word) >= _TELLING_LENGTH or word in names or code
                weights[stem] = 2 if telling and not _UNSPACED.match(stem) else 1
        for stem, weight in weights.items():
            self._weights.setdefault(stem, []).append((len(self._needs), weight))
        if weights:
            self._needs.append(1 if len(weights) <= 2 else 2)

    def _redact(self, text: str) -> str:
        fresh = set(_tokens(text)) - self._dull
        found = {token: stems for token in fresh if (stems := self._stems_in(token))}
        self._dull |= fresh - found.keys()
        if not self._repeats(found.values()):
            return text
        parts, telling = _SENTENCE_END.split(text), set(found)
        for index in range(0, len(parts), 2):
            hits = parts[index] and telling.intersection(_tokens(parts[index]))
            if hits and self._repeats(found[token] for token in hits):
                parts[index] = WITHHELD
        return "".join(parts)

    def _stems_in(self, token: bytes) -> set[str]:
        words = (token.decode(),) if token.isascii() else _words(token.decode(errors="replace"))
        return {stem for word in words for stem in _stems(word) if stem in self._weights}

    def _repeats(self, found: Iterable[set[str]]) -> bool:
        scores: Counter[int] = Counter()
        for stem in set[str]().union(*found):
            for clue, weight in self._weights[stem]:
                scores[clue] += weight
                if scores[clue] >= self._needs[clue]:
                    return True
        return False


@lru_cache(maxsize=16)
def redactor(secrets: frozenset[Secret]) -> Redactor:
    return Redactor(secrets)


def _tokens(text: str) -> list[bytes]:
    """A rough cut into words, many times quicker than `_words`: only ASCII is folded."""
    if "\\" in text:  # JSON inside other text
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    return text.encode(errors="replace").translate(_ASCII_FOLDING).split()


def _words(text: str) -> list[str]:
    return text.translate(_FOLDING).split()


def _stems(word: str) -> Iterator[str]:
    """Scripts written without spaces give each pair of characters."""
    for index, run in enumerate((word,) if word.isascii() else _UNSPACED.split(word)):
        if index % 2:
            yield from (run[at : at + 2] for at in range(max(1, len(run) - 1)))
        elif run and run not in _FILLER_WORDS:
            yield run.removesuffix("s").removesuffix("ing")[:_PREFIX] if run.isalpha() else run
