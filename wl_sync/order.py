"""Orders: the numbers that decide which of two versions of a record is the newer.

An order starts as a time, in microseconds since the year 1. A change made after seeing another always gets a
higher one, whatever the clocks say.
"""

import re
from datetime import UTC, datetime, timedelta

from wl_sync.errors import SyncError

__all__ = ["MAX_ORDER", "OrderExhausted", "next_order", "order_of", "parse_order", "parse_time", "timestamp"]

MAX_ORDER = 10**64 - 10**12 - 1

_SECOND = 1_000_000
_MICROSECOND = timedelta(microseconds=1)
_YEAR_ONE = datetime(1, 1, 1, tzinfo=UTC)
_DIGITS = re.compile(r"0|[1-9][0-9]{0,63}")
# Python 3.14 reads 24:00 as the next midnight. Older ones refuse it, and every peer must agree.
# All take any character for the T, even half a surrogate pair, which could not be written back.
_UNFIT = re.compile(r"^\d{4}(?:-\d\d-\d\d|\d{4}|-W\d\d-\d|W\d{3})\D24|[\ud800-\udfff]")


class OrderExhausted(SyncError):
    """A record has the largest order there is, so nothing can be newer."""

    def __init__(self) -> None:
        super().__init__(
            "Another gateway gave this memory the highest order there is, so it can only be forgotten.",
            "Save it again in other words.",
        )


def parse_order(value: object) -> int | None:
    """The order that a file spells as `value`, or None if it is not one."""
    if isinstance(value, str) and _DIGITS.fullmatch(value) and (order := int(value)) <= MAX_ORDER:
        return order
    return None


def parse_time(value: object) -> datetime | None:
    """An ISO 8601 time, in UTC if it names no offset, or None if it is not one."""
    if not isinstance(value, str) or _UNFIT.search(value):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment if moment >= _YEAR_ONE else None


def order_of(moment: datetime) -> int:
    return (moment - _YEAR_ONE) // _MICROSECOND


def next_order(highest_seen: int, now: datetime, *, removal: bool = False) -> int:
    """The order of a change made now, to a record last seen at `highest_seen` (0 for a new one).

    A removal wins a tie, so it still works at the largest order.
    """
    order = max(order_of(now) // _SECOND, highest_seen // _SECOND + 1) * _SECOND
    if order <= MAX_ORDER:
        return order
    if removal:
        return MAX_ORDER
    raise OrderExhausted


def timestamp(order: int, now: datetime) -> str:
    """An order shown as a time, for `updated_at`. Past the year 9999 it is `now`."""
    try:
        moment = _YEAR_ONE + order * _MICROSECOND
    except OverflowError:
        moment = now.astimezone(UTC).replace(microsecond=0)
    # A machine that boots in 1970 must not write a date for which every peer refuses the file.
    return max(moment, datetime(2000, 1, 1, tzinfo=UTC)).isoformat()
