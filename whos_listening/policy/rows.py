"""Sets of rows as the bits of one integer, so that a search of 100,000 memories has no loop over them."""

from collections.abc import Iterable
from typing import TypeAlias

Rows: TypeAlias = int


def of(rows: Iterable[int]) -> Rows:
    listed = list(rows)
    bits = bytearray(max(listed, default=0) // 8 + 1)
    for row in listed:
        bits[row >> 3] |= 1 << (row & 7)
    return int.from_bytes(bits, "little")


def without(rows: Rows, others: Rows) -> Rows:
    return rows ^ (rows & others)


def newest(rows: Rows, limit: int) -> list[int]:
    found: list[int] = []
    while rows and len(found) < limit:
        found.append(rows.bit_length() - 1)
        rows ^= 1 << found[-1]
    return found


def adjacent(older: int, newer: int, among: Rows) -> bool:
    """Whether none of `among` lies between the two. The gap itself would count hidden rows."""
    return newer == older + 1 or (among & ((1 << newer) - 1)).bit_length() == older + 1


def heaviest(weighted: Iterable[tuple[Rows, int]], limit: int) -> list[int]:
    """The `limit` rows whose sets weigh most in sum, in no order. Of equals, the newest are taken.

    Every row's sum is worked out at once: `digits[n]` holds the rows in whose sum bit n is set.
    """
    digits: list[Rows] = []
    tied = 0
    for rows, weight in weighted:
        tied |= rows
        for place in range(weight.bit_length()):
            if weight >> place & 1:
                _add(digits, rows, place)
    chosen: list[int] = []
    for digit in reversed(digits):
        ahead = tied & digit
        if ahead.bit_count() > limit - len(chosen):
            tied = ahead
        else:
            chosen += newest(ahead, limit)
            tied ^= ahead
    return chosen + newest(tied, limit - len(chosen))


def _add(digits: list[Rows], carry: Rows, place: int) -> None:
    while carry:
        while place >= len(digits):
            digits.append(0)
        digits[place], carry = digits[place] ^ carry, digits[place] & carry
        place += 1
