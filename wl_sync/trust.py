"""Which bytes a replica believes, given its key and what it has seen there before. No I/O.

- With a key, only a sealed file that verifies is read, and only a sealed file is written.
- Once a file has been seen sealed, plain is never again read or written there, key or no key.
- Once a key has been seen retired, it is never again used there.
"""

from dataclasses import dataclass

from wl_sync import sealing
from wl_sync.errors import SyncError
from wl_sync.keys import Key, WriteKey
from wl_sync.sealing import KeyRetired, Retirement
from wl_sync.state import Seal

__all__ = ["Downgraded", "KeyNeeded", "NotSealed"]


class KeyNeeded(SyncError):
    def __init__(self) -> None:
        super().__init__(
            "The sync file is sealed, or was when it was last seen, and there is no sync key here.",
            "Give this gateway the key that the others have.",
        )


class KeyExpected(SyncError):
    def __init__(self) -> None:
        super().__init__(
            "The sync file is to be created sealed, and there is no sync key here, so none was created.",
            "Sync from where the key is set. For a plain file, sync to another path.",
        )


class NotSealed(SyncError):
    def __init__(self) -> None:
        super().__init__(
            "There is a sync key, but the file is not sealed, so it was not read.",
            "Use `sync seal` to look it over and convert it.",
        )


class Downgraded(SyncError):
    def __init__(self) -> None:
        super().__init__(
            "The sync file was sealed and is now plain, so anyone could have written it. It was not read.",
            "Restore it from its history, or use `sync seal` to replace it with this gateway's own records.",
        )


@dataclass(frozen=True)
class Opened:
    contents: bytes
    serial: int | None
    """None unless the file is sealed."""
    seal: Seal | None
    """What is known of its sealing now."""


def check_key(key: Key | None, seal: Seal | None) -> None:
    if key is None and seal is not None:
        raise KeyNeeded
    for notice in _notices(seal):
        if key and notice.key_id == key.key_id:
            raise KeyRetired(notice)


def open_file(data: bytes, key: Key | None, domain: str, seal: Seal | None) -> Opened:
    check_key(key, seal)
    if not sealing.is_sealed(data):
        if data and key:
            raise Downgraded if seal else NotSealed
        return Opened(data, None, seal)
    envelope = sealing.read_envelope(data)
    if key is None:
        raise KeyNeeded
    contents = sealing.unseal(envelope, key, domain)
    return Opened(contents, envelope.serial, joined(seal, _seal(envelope.serial, envelope.retired)))


def close_file(
    payload: bytes, key: WriteKey, domain: str, seal: Seal | None, successor: WriteKey | None = None
) -> tuple[bytes, Seal]:
    """The next sealed version, and what will be known once it is written."""
    serial, notices = (seal.serial if seal else 0) + 1, _notices(seal)
    if successor:
        check_key(successor, seal)
        notices.append(sealing.retire(key, successor, domain=domain, serial=serial))
    data = sealing.seal(payload, successor or key, domain=domain, serial=serial, retired=notices)
    return data, _seal(serial, tuple(notices))


def lesson_of(refusal: SyncError) -> Seal | None:
    """What a file that could not be opened still teaches: that it is sealed, or that our key is retired."""
    if isinstance(refusal, KeyRetired):
        return _seal(0, (refusal.notice,))
    return Seal() if isinstance(refusal, KeyNeeded | sealing.WrongKey | sealing.Forged) else None


def joined(first: Seal | None, second: Seal) -> Seal:
    first = first or Seal()
    notices = {notice[0]: notice for notice in (*first.retired, *second.retired)}
    retired = sorted(notices.values(), key=lambda notice: notice[2])
    return Seal(max(first.serial, second.serial), tuple(retired))


def _seal(serial: int, notices: tuple[Retirement, ...]) -> Seal:
    return Seal(serial, tuple((n.key_id, n.successor, n.serial, n.signature.hex()) for n in notices))


def _notices(seal: Seal | None) -> list[Retirement]:
    return [Retirement(*notice[:3], bytes.fromhex(notice[3])) for notice in (seal.retired if seal else ())]
