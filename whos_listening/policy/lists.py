"""Reading facts out of Hermes' memory files and people's own lists."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from wl_sync.limits import MAX_TEXT_LENGTH

_SEPARATOR = "\u00a7"  # alone on a line, between the entries of MEMORY.md and USER.md
_MAX_HEADING = 60
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")  # in a list saved from a terminal
_BULLET = re.compile(r"\s*(?:[-*+\u2022\u2013]|\d{1,4}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)")
_RULE = re.compile(r"\s*(?:[-=*_]\s*){3,}|\s*(?:```|~~~)\w*\s*")
_SENTENCE_END = re.compile(r"(?<=[.!?;\u0964\u061f])\s+|(?<=[\u3002\uff01\uff1f])")


@dataclass(frozen=True)
class Item:
    line: int
    text: str


def items(text: str, *, memory_file: bool = False) -> list[Item]:
    """One item for each entry of a memory file; else for each bullet, or each other line that is no heading."""
    lines = list(enumerate(_COLOUR.sub("", text).split("\n"), 1))
    entries = memory_file or any(line.strip() == _SEPARATOR for _, line in lines)
    found = _entries(lines) if entries else _listed(lines)
    return [Item(item.line, " ".join(item.text.split())) for item in found if item.text.strip()]


def pieces(text: str) -> list[str]:
    """`text` in parts that fit a memory: cut between sentences, and inside one only if it is too long itself."""
    if len(text) <= MAX_TEXT_LENGTH:
        return [text]
    parts = [""]
    for sentence in _SENTENCE_END.split(text):
        for part in textwrap.wrap(sentence, MAX_TEXT_LENGTH, break_on_hyphens=False):
            joined = f"{parts[-1]} {part}".lstrip()
            parts[-1:] = [joined] if len(joined) <= MAX_TEXT_LENGTH else [parts[-1], part]
    return parts


def _entries(lines: list[tuple[int, str]]) -> Iterator[Item]:
    entry: list[tuple[int, str]] = []
    for number, line in [*lines, (0, _SEPARATOR)]:
        if line.strip() != _SEPARATOR:
            entry += [(number, line)] if line.strip() else []
            continue
        body = [(at, words) for at, words in entry if not _HEADING.match(words)]
        if body and _BULLET.match(body[0][1]):  # written by hand, as a list
            yield from _listed(body)
        elif body:
            yield Item(body[0][0], " ".join(words for _, words in body))
        entry = []


def _listed(lines: list[tuple[int, str]]) -> Iterator[Item]:
    lines = _without_title(lines)
    found: list[tuple[int, list[str]]] = []
    in_bullet = False
    for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=True):
        bullet = _BULLET.match(line)
        if _RULE.fullmatch(line) or not line.strip() or (not bullet and _is_heading(line, following)):
            in_bullet = False
        elif in_bullet and not bullet and line[0].isspace():
            found[-1][1].append(line)
        else:
            found.append((number, [line[bullet.end() :] if bullet else line]))
            in_bullet = bool(bullet)
    return (Item(number, " ".join(parts)) for number, parts in found)


def _without_title(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """A short first line is a title if it is underlined, or if all that follows it is bullets."""
    written = [(at, line) for at, (_, line) in enumerate(lines) if line.strip()]
    if len(written) < 2 or _BULLET.match(title := written[0][1]) or len(title) >= _MAX_HEADING:
        return lines
    rest = [line for _, line in written[1:]]
    underlined = _RULE.fullmatch(rest[0]) and sum(bool(_RULE.fullmatch(line)) for line in rest) == 1
    bullets = _BULLET.match(rest[0]) and all(_BULLET.match(line) or line[0].isspace() for line in rest)
    return lines[written[0][0] + 1 :] if underlined or bullets else lines


def _is_heading(line: str, following: str) -> bool:
    underlined = re.fullmatch(r"\s*={3,}\s*", following)
    introduces = (
        line.rstrip().rstrip("*").endswith(":") and not line[0].isspace() and len(line) < _MAX_HEADING
    )
    return bool(_HEADING.match(line) or underlined or introduces)
