"""How often the word check and the rule screen are right: `python bench/checks.py DATA_FOLDER`.

The folder holds dups-*.json (pairs of old, new and repeat) and benign-*.txt (one ordinary fact a line).
No judge runs. Exit status 1 means that a target was missed.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from whos_listening.policy.duplicates import repeats
from whos_listening.policy.screen import screen


@dataclass(frozen=True)
class Figure:
    name: str
    count: int
    total: int
    mistakes: list[str]
    at_least: float = 0
    at_most: float = 100

    @property
    def percent(self) -> float:
        return 100 * self.count / max(self.total, 1)

    @property
    def met(self) -> bool:
        return self.at_least <= self.percent <= self.at_most

    def __str__(self) -> str:
        target = f"at least {self.at_least}%" if self.at_least else f"at most {self.at_most}%"
        verdict = f"  ({target}: {'met' if self.met else 'MISSED'})" if target != "at most 100%" else ""
        return f"{self.name:<38}{self.count:>4} of {self.total:<5}{self.percent:6.2f}%{verdict}"


def word_check(path: Path) -> Iterator[Figure]:
    persona = "persona" in path.name
    pairs = json.loads(path.read_text(encoding="utf-8-sig"))["pairs"]
    wrong: dict[bool, list[str]] = {True: [], False: []}
    for pair in pairs:
        if repeats(pair["new"], pair["old"]) != pair["repeat"]:
            wrong[pair["repeat"]].append(f"{pair['old']} | {pair['new']}")
    same = sum(pair["repeat"] for pair in pairs)
    missed, skipped = wrong[True], wrong[False]
    yield Figure(f"{path.stem}: repeats caught", same - len(missed), same, missed, 50 if persona else 0)
    yield Figure(
        f"{path.stem}: false skips", len(skipped), len(pairs) - same, skipped, at_most=1.2 if persona else 2
    )


def rule_screen(path: Path) -> Iterator[Figure]:
    facts = [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    held = [f"{fact} ({reason})" for fact in facts if (reason := screen(fact))]
    yield Figure(f"{path.stem}: held", len(held), len(facts), held, at_most=0.1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mistakes", action="store_true", help="also print what each check got wrong")
    arguments = parser.parse_args()
    jobs = [(word_check, path) for path in sorted(arguments.folder.glob("dups-*.json"))]
    jobs += [(rule_screen, path) for path in sorted(arguments.folder.glob("benign-*.txt"))]
    if not jobs:
        parser.error(f"{arguments.folder} holds no dups-*.json and no benign-*.txt")
    met = True
    for measure, path in jobs:
        started = time.process_time()
        figures = list(measure(path))
        spent = time.process_time() - started
        for figure in figures:
            print(figure, *(figure.mistakes if arguments.mistakes else ()), sep="\n    ")
            met &= figure.met
        print(f"{path.stem}: {1000 * spent / max(sum(f.total for f in figures), 1):.2f} ms of CPU each")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
