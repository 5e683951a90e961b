"""Finding the sentences that repeat a memory, by their words.

It errs towards withholding: a sentence lost from an old turn costs little, and one let through cannot be
called back. It cannot see a paraphrase that shares no word; `on_switch: withhold` is for that.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from whos_listening.guard import trees
from whos_listening.guard.marks import WITHHELD

_PREFIX = 5  # words are compared by this many letters, so that "diabetic" meets "diabetes" in any language
_TELLING_LENGTH = 6  # a word this long gives a memory away by itself, as do names and codes; others, in pairs
_FEW_PAIRS = 5  # in a memory this short, two Chinese characters are the word that matters
_ENOUGH = 2  # what a telling word weighs, or two others
_MAX_REMEMBERED = 50_000

_SENTENCE_END = re.compile(r"([.!?\n\u3002\uff01\uff1f\u0964](?:(?<![.!?])|\s))")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
_HAN_PAIR = re.compile(r"[\u3400-\u9fff]{2}")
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
# These say only when or how much, so count in pairs: a pill every morning must not cost each "Good morning".
_EVERYDAY = """
    afternoon afternoons daily day days evening evenings month monthly months morning mornings night nights
    time times today tomorrow week weekly weeks year yearly years yesterday
    already recently regularly several through together good new two three
    considering getting looking making planning started stopped taking thinking trying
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
_ASCII_FOLDING = bytes(
    ord(_FOLDING[code]) if code < 128 and chr(code) != "\n" else code for code in range(256)
)
_FILLER_WORDS = frozenset(_FILLER.split())
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())


class Redactor:
    """Withholds the sentences that repeat any of some memories."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._clues = 0
        self._weights: dict[str, list[tuple[int, int]]] = {}  # stem -> (clue, what it adds to that clue)
        for secret in secrets:
            for clue in (*_SENTENCE_END.split(secret.text)[::2], secret.number):
                self._learn(clue)
        # A chat sends the same text again with every request.
        self._dull: set[bytes] = set()
        self._telling: dict[bytes, set[str]] = {}
        self._done: dict[tuple[int, int], str | None] = {}

    def redact(self, text: str) -> str:
        """`text` without those sentences. JSON stays JSON."""
        if not self._weights:
            return text
        key = len(text), hash(text)
        try:
            return self._done[key] or text
        except KeyError:
            new = trees.map_text(text, self._redact)
        if len(self._done) + len(self._dull) + len(self._telling) > _MAX_REMEMBERED:
            self._done, self._dull, self._telling = {}, set(), {}
        self._done[key] = None if new == text else new
        return new

    def _learn(self, clue: str) -> None:
        names = {word for name in clue.split()[1:] if name[0].isupper() for word in _words(name)}
        words = {stem: word for word in sorted(_words(clue), key=len) for stem in _stems(word)}
        particular = {stem for stem, word in words.items() if word not in _EVERYDAY_WORDS} or words.keys()
        for stem, word in words.items():
            if _UNSPACED.match(stem):
                striking = len(words) <= _FEW_PAIRS and _HAN_PAIR.match(stem) is not None
            else:
                striking = (
                    len(word) >= _TELLING_LENGTH or word in names or (len(word) > 2 and not word.isalpha())
                )
            telling = stem in particular and (striking or len(words) <= 2)
            self._weights.setdefault(stem, []).append((self._clues, _ENOUGH if telling else 1))
        self._clues += 1

    def _redact(self, text: str) -> str:
        """No sentence spans lines, and nearly every line has only words already known to be dull."""
        is_dull, rows = self._dull.issuperset, map(bytes.split, _folded(text).split(b"\n"))
        suspects = [at for at, tokens in enumerate(rows) if not is_dull(tokens) and self._repeats(tokens)]
        if not suspects:
            return text
        lines = text.split("\n")
        for at in suspects:
            ending = "\n" if at + 1 < len(lines) else ""
            lines[at] = self._without_repeats(lines[at] + ending).removesuffix(ending)
        return "\n".join(lines)

    def _without_repeats(self, line: str) -> str:
        parts = _SENTENCE_END.split(line)
        for index in range(0, len(parts), 2):
            if parts[index] and self._repeats(_folded(parts[index]).split()):
                parts[index] = WITHHELD
        return "".join(parts)

    def _repeats(self, tokens: list[bytes]) -> bool:
        stems: set[str] = set()
        for token in filterfalse(self._dull.__contains__, tokens):
            stems |= self._stems_in(token)
        scores: dict[int, int] = {}
        for stem in stems:
            for clue, weight in self._weights[stem]:
                scores[clue] = scores.get(clue, 0) + weight
                if scores[clue] >= _ENOUGH:
                    return True
        return False

    def _stems_in(self, token: bytes) -> set[str]:
        """Those that some clue has."""
        stems = self._telling.get(token)
        if stems is None:
            words = (token.decode(),) if token.isascii() else _words(token.decode(errors="replace"))
            stems = {stem for word in words for stem in _stems(word) if stem in self._weights}
            if stems:
                self._telling[token] = stems
            else:
                self._dull.add(token)
        return stems


@lru_cache(maxsize=16)
def redactor(secrets: frozenset[Secret]) -> Redactor:
    return Redactor(secrets)


def _folded(text: str) -> bytes:
    """Line for line, to be split into rough words. Only ASCII is folded, which is many times quicker."""
    if "\\" in text:  # JSON inside other text
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1] or "20", 16)).replace("\n", " "), text)
    return text.encode(errors="replace").translate(_ASCII_FOLDING)


def _words(text: str) -> list[str]:
    return text.translate(_FOLDING).split()


def _stems(word: str) -> Iterator[str]:
    """Scripts written without spaces give each pair of characters."""
    for index, run in enumerate((word,) if word.isascii() else _UNSPACED.split(word)):
        if index % 2:
            yield from (run[at : at + 2] for at in range(max(1, len(run) - 1)))
        elif run and run not in _FILLER_WORDS:
            yield run.removesuffix("s").removesuffix("ing")[:_PREFIX] if run.isalpha() else run
