"""Secrets come from the environment: an argument would land in the shell's history and the process list."""

import os

from wl_sync.keys import BadKey, Key, WriteKey, parse_key

ACCESS = "WHOS_LISTENING_SYNC_TOKEN"
KEY = "WHOS_LISTENING_SYNC_KEY"
NEW_KEY = "WHOS_LISTENING_SYNC_NEW_KEY"


def setting(name: str) -> str | None:
    return os.getenv(name, "").strip() or None


def key_in(name: str) -> Key | None:
    line = setting(name)
    try:
        return parse_key(line) if line else None
    except BadKey as error:
        raise BadKey(f"{name}: {error.message}", error.fix) from None


def write_key_in(name: str) -> WriteKey:
    key = key_in(name)
    if not isinstance(key, WriteKey):
        raise BadKey(f"This needs a write key in {name}.", "`wl-sync keygen` makes one.")
    return key
