"""What every benchmark shares: the command line, the clock and the report.

A target is a ratio between things timed in turns in one process, on CPU time, so that it means the same
on a slow or busy machine.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def data_folder(description: str | None, *, required: bool = True) -> Path | None:
    """The one argument that `make bench` gives every benchmark: the folder of public data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, nargs=None if required else "?", help="the folder of data")
    folder = parser.parse_args().data
    if required and not folder.is_dir():
        parser.error(f"{folder} is not a folder. docs/performance.md says what it should hold.")
    return folder


@dataclass(frozen=True)
class Timing:
    """Milliseconds of CPU time, one sample a call."""

    samples: tuple[float, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def p95(self) -> float:
        return statistics.quantiles(self.samples, n=20)[-1]


def cpu_ms(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return (time.process_time() - started) * 1000


def interleave(rivals: Mapping[str, Callable[[T], object]], inputs: Iterable[T]) -> dict[str, Timing]:
    """Gives each input to every rival. They take turns at going first, so none always finds a warm cache."""
    samples: dict[str, list[float]] = {name: [] for name in rivals}
    order = list(rivals)
    for item in inputs:
        for name in order:
            samples[name].append(cpu_ms(lambda: rivals[name](item)))  # noqa: B023 - called at once
        order.append(order.pop(0))
    return {name: Timing(tuple(times)) for name, times in samples.items()}


class Report:
    """Prints each figure as it comes. End with `raise SystemExit(report.status)`: 1 if a target is missed."""

    def __init__(self, title: str) -> None:
        self.status = 0
        print(f"\n{title}\n{'-' * len(title)}", flush=True)

    def figure(self, measure: str, value: str) -> None:
        print(f"{measure:<66} {value}", flush=True)

    def at_most(self, measure: str, value: float, target: float, detail: str = "") -> None:
        self._judge(measure, f"{value:.3f}  (at most {target:g})", value <= target, detail)

    def at_least(self, measure: str, value: float, target: float, detail: str = "") -> None:
        self._judge(measure, f"{value:.3f}  (at least {target:g})", value >= target, detail)

    def _judge(self, measure: str, value: str, met: bool, detail: str) -> None:
        self.status |= not met
        self.figure(measure, f"{value}  {'met' if met else 'MISSED'}  {detail}".rstrip())
