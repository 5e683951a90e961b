"""Reading a command's words by its usage line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from whos_listening.errors import UsageError

_PART = re.compile(r"\[[^\]]*\](?:\.\.\.)?|\S+")
_OPTION = re.compile(r"\[--([a-z-]+)( \S+)?\]")
_KEYWORDS = re.compile(r"\[([a-z/]+)\]")


@dataclass(frozen=True)
class Usage:
    name: tuple[str, ...]
    options: dict[str, bool]  # whether each takes a value
    keywords: tuple[str, ...]  # one of these may come before the arguments, and is given as a flag
    least: int
    most: float

    def parse(self, words: Sequence[str]) -> tuple[tuple[str, ...], dict[str, str]]:
        """The arguments and options in `words`. Past the first argument, what is no option of ours is text."""
        args: list[str] = []
        options: dict[str, str] = {}
        rest = iter(words)
        for word in rest:
            name, equals, value = word.removeprefix("--").partition("=")
            if word == "--":
                args.extend(rest)
            elif word.startswith("--") and name in self.options:
                options[name] = value if equals or not self.options[name] else next(rest, "")
                if self.options[name] and not options[name]:
                    raise UsageError(f"--{name} needs a value.")
            elif re.fullmatch(r"--[a-z-]+(=\S*)?", word) and not args:
                raise UsageError("That is not one of its options.")
            elif word in self.keywords and not args and options.keys().isdisjoint(self.keywords):
                options[word] = ""
            else:
                args.append(word)
        if not self.least <= len(args) <= self.most:
            raise UsageError("Something is missing." if len(args) < self.least else "That is too many words.")
        return tuple(args), options


@cache
def read(usage: str) -> Usage:
    parts = _PART.findall(usage)
    name = tuple(takewhile(re.compile(r"[a-z-]+").fullmatch, parts))
    options = {found[1]: bool(found[2]) for found in map(_OPTION.fullmatch, parts) if found}
    args = [part for part in parts[len(name) :] if not _OPTION.fullmatch(part)]
    choice = _KEYWORDS.fullmatch(args[0]) if args else None
    keywords, args = (tuple(choice[1].split("/")), args[1:]) if choice else ((), args)
    most = float("inf") if any("..." in arg for arg in args) else sum(len(arg.split()) for arg in args)
    return Usage(name, options, keywords, sum(not arg.startswith("[") for arg in args), most)
