"""Rebuilding a damaged search index in the background, so that the reader who found it need not wait."""

import logging
import threading
from pathlib import Path

from whos_listening.memory import background
from whos_listening.store import search
from whos_listening.store.database import Database

_running: set[Path] = set()
_lock = threading.Lock()

log = logging.getLogger(__name__)


def start(database: Database) -> None:
    """One at a time for each store. If it fails, the next reader finds the damage again."""
    with _lock:
        if database.path in _running:
            return
        _running.add(database.path)

    def job() -> None:
        try:
            search.repair(database)
        finally:
            _running.discard(database.path)

    log.warning("The search index was damaged or outdated. Rebuilding it.")
    background.start("index repair", job)
