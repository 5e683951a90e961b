"""A replicated store of short texts in one file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wl_sync.conversion import plan_seal, rekey, seal
    from wl_sync.document import Document, InvalidDocument, parse, render
    from wl_sync.engine import Engine, Outcome
    from wl_sync.errors import SyncError
    from wl_sync.keys import generate_key, parse_key
    from wl_sync.local import LocalReplica
    from wl_sync.records import Record, RecordStatus
    from wl_sync.remotes import Remote, open_remote, parse_address
    from wl_sync.replica import Replica
    from wl_sync.state import Hold

__all__ = [
    "Document",
    "Engine",
    "Hold",
    "InvalidDocument",
    "LocalReplica",
    "Outcome",
    "Record",
    "RecordStatus",
    "Remote",
    "Replica",
    "SyncError",
    "generate_key",
    "open_remote",
    "parse",
    "parse_address",
    "parse_key",
    "plan_seal",
    "rekey",
    "render",
    "seal",
]

_MODULES = (
    "errors",
    "records",
    "state",
    "replica",
    "remotes",
    "keys",
    "document",
    "local",
    "engine",
    "conversion",
)


def __getattr__(name: str) -> Any:
    """Import on first use: whoever needs only `wl_sync.text` should not pay for the engine."""
    if name in __all__:
        for module in _MODULES:
            if (found := getattr(import_module(f"wl_sync.{module}"), name, None)) is not None:
                return found
    raise AttributeError(f"module 'wl_sync' has no attribute {name!r}")
