"""When the next write may go."""

from collections.abc import Sequence
from random import Random

from wl_sync.limits import MAX_BACKOFF_SECONDS, PACING_PATIENCE_SECONDS, WRITE_BUDGET

_MEMORY = max(writes for writes, _ in WRITE_BUDGET)


def backoff(attempt: int, random: Random) -> float:
    """A pause after a lost race. It is random so that the losers do not meet again."""
    return random.uniform(0, min(MAX_BACKOFF_SECONDS, 2.0**attempt))


def reserve(log: Sequence[float], now: float) -> tuple[list[float], float]:
    """The new log, and the seconds until a write may go. A wait within our patience is booked in the log."""
    # A write that lies further ahead than any booking means that the clock was set back.
    times = sorted(at if at <= now + PACING_PATIENCE_SECONDS else now for at in log)[-_MEMORY:]
    slot = max([now, *(times[-writes] + seconds for writes, seconds in WRITE_BUDGET if len(times) >= writes)])
    if slot - now <= PACING_PATIENCE_SECONDS:
        times.append(slot)
    return times, slot - now
