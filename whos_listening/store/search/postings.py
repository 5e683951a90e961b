"""The bytes of a posting: which rows of one block have a term.

A few rows are listed, at two bytes each; more become a bitmap. The first byte says which.
"""

import struct
from collections.abc import Collection

from whos_listening.policy import rows

BLOCK = 7168  # rows; a full bitmap then just fits in a page of SQLite's index, with no overflow page
_LIST, _BITMAP = b"L", b"B"
_MAX_LISTED = 24


def encode(offsets: Collection[int]) -> bytes:
    """Nothing for no rows."""
    if len(offsets) > _MAX_LISTED:
        return _bitmap(rows.of(offsets))
    return _LIST + struct.pack(f"<{len(offsets)}H", *sorted(offsets)) if offsets else b""


def has(posting: bytes, offset: int) -> bool:
    if posting[:1] == _BITMAP:
        return any(byte >> (offset & 7) & 1 for byte in posting[offset // 8 + 1 : offset // 8 + 2])
    return offset in _listed(posting)


def flip(posting: bytes, offset: int) -> bytes:
    """With the row if it was absent, and without it if it was there."""
    if posting[:1] == _BITMAP:
        return _bitmap(int.from_bytes(posting[1:], "little") ^ 1 << offset)
    return encode({*_listed(posting)} ^ {offset})


def paint(bitmap: bytearray, block: int, posting: bytes) -> None:
    """Set the posting's rows in a bitmap of every block."""
    start = block * (BLOCK // 8)
    if posting[:1] == _BITMAP:
        bitmap[start : start + len(posting) - 1] = posting[1:]
    else:
        for offset in _listed(posting):
            bitmap[start + (offset >> 3)] |= 1 << (offset & 7)


def _bitmap(bits: int) -> bytes:
    return _BITMAP + bits.to_bytes((bits.bit_length() + 7) // 8, "little") if bits else b""


def _listed(posting: bytes) -> tuple[int, ...]:
    if not posting:
        return ()
    if posting[:1] != _LIST or len(posting) % 2 == 0:
        raise ValueError("not a posting")
    return struct.unpack_from(f"<{len(posting) // 2}H", posting, 1)
