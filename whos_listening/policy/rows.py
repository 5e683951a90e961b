"""Sets of rows as the bits of one integer, so that a search of 100,000 memories has no loop over them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

Rows: TypeAlias = int


def of(rows: Iterable[int]) -> Rows:
    listed = list(rows)
    bits = bytearray(max(listed, default=0) // 8 + 1)
    for row in listed:
        bits[row >> 3] |= 1 << (row & 7)
    return int.from_bytes(bits, "little")


def without(rows: Rows, others: Rows) -> Rows:
    return rows ^ (rows & others) if others else rows


def newest(rows: Rows, limit: int) -> list[int]:
    found: list[int] = []
    for _ in range(limit):
        if not rows:
            break
        row = rows.bit_length() - 1
        found.append(row)
        rows ^= 1 << row
    return found


def neighbours(ascending: Iterable[int], among: Rows) -> Iterator[tuple[int, int]]:
    """Each two in a row with none of `among` between them. The gap itself would count hidden rows."""
    eights = among.to_bytes(among.bit_length() // 8 + 1, "little")
    for older, newer in pairwise(ascending):
        # A glance at the next eight rows nearly always settles it, and costs far less than the whole gap.
        if newer - older > 16 and any(eights[older // 8 + 1 : older // 8 + 2]):
            continue
        if not among >> (older + 1) & ((1 << newer - older - 1) - 1):
            yield older, newer


def heaviest(weighted: Iterable[tuple[Rows, int]], limit: int) -> list[int]:
    """The `limit` rows whose sets weigh most in sum, in no order. Of equals, the newest are taken.

    Every row's sum is worked out at once: `digits[n]` holds the rows in whose sum bit n is set.
    """
    digits: list[Rows] = []
    tied = 0
    for rows, weight in weighted:
        tied |= rows
        if rows:
            _add(digits, rows, weight)
    chosen: list[int] = []
    for digit in reversed(digits):
        ahead = tied & digit
        if ahead.bit_count() > limit - len(chosen):
            tied = ahead
        elif ahead:
            chosen += newest(ahead, limit)
            tied ^= ahead
    return chosen + newest(tied, limit - len(chosen))


def _add(digits: list[Rows], rows: Rows, weight: int) -> None:
    """Long addition of `weight` to the sum of each of `rows`."""
    carry = place = 0
    while weight or carry:
        if place == len(digits):
            digits.append(0)
        digit = digits[place]
        if weight & 1 and not carry:
            digits[place], carry = digit ^ rows, digit & rows
        elif weight & 1:
            digits[place], carry = digit ^ rows ^ carry, digit & rows | carry
        elif carry:
            digits[place], carry = digit ^ carry, digit & carry
        weight >>= 1
        place += 1
