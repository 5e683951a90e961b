"""Venice's public list of which models are private, kept in a file. Fetching it sends nothing of the owner's."""

import json
import logging
import os
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from whos_listening.errors import NoAnswer
from whos_listening.services.venice_http import API, Limits, Nonsense, exchange

log = logging.getLogger(__name__)

FILE = "venice-models.json"
PRIVATE, ANONYMIZED = "private", "anonymized"

LIMITS = Limits(seconds=10, size=4_000_000)
REFRESH_AFTER = timedelta(days=1)
RETRY_AFTER = timedelta(hours=1)
BELIEVED_FOR = timedelta(days=7)
CLOCK_SLACK = timedelta(minutes=5)

_last_try: dict[Path, float] = {}  # for a folder where the file cannot be written
_lock = threading.Lock()


@dataclass(frozen=True)
class _Kept:
    """The file. Times are Unix seconds."""

    models: Mapping[str, str] = field(default_factory=dict)
    fetched_at: float = 0
    tried_at: float = 0


def cached_labels(folder: Path, now: datetime) -> Mapping[str, str]:
    """Each model's label; nothing if the list is missing, damaged or too old to believe."""
    kept = _read(folder)
    return kept.models if _within(BELIEVED_FOR, kept.fetched_at, now) else {}


def refresh_in_background(
    folder: Path, now: datetime, api: str = API, limits: Limits = LIMITS
) -> threading.Thread | None:
    """Fetch the list if that is due. Returns at once, with the thread if one was started."""
    kept = _read(folder)
    if _within(REFRESH_AFTER, kept.fetched_at, now):
        return None
    with _lock:
        tries = (kept.tried_at, _last_try.get(folder, 0))
        if any(_within(RETRY_AFTER, tried, now) for tried in tries):
            return None
        _last_try[folder] = now.timestamp()
    # No daemon: a one-shot chat would otherwise end before the list ever arrived.
    thread = threading.Thread(
        target=_refresh, args=(folder, now, api, limits), name="whos-listening: Venice's list", daemon=False
    )
    thread.start()
    return thread


def _refresh(folder: Path, now: datetime, api: str, limits: Limits) -> None:
    try:
        try:
            models = _labels(exchange(f"{api}/models?type=all", limits))
        except NoAnswer as failure:
            log.warning("Venice's model list was not fetched: %s; next try in an hour", failure)
            _write(folder, replace(_read(folder), tried_at=now.timestamp()))
        else:
            _write(folder, _Kept(models, now.timestamp()))
            log.info("Venice's model list fetched: %d models", len(models))
    except OSError as error:
        log.warning("%s could not be written: %s", FILE, error.strerror)


def _labels(reply: object) -> dict[str, str]:
    found: dict[str, list[object]] = {}
    match reply:
        case {"data": list(entries)}:
            for entry in entries:
                match entry:
                    case {"id": str(id), "model_spec": {"privacy": label}}:
                        found.setdefault(id.strip().lower().rpartition("/")[2], []).append(label)
    # Two models can share a name after the last slash; it is private only if both are.
    labels = {
        name: ANONYMIZED if ANONYMIZED in given else PRIVATE
        for name, given in found.items()
        if name and all(label in (PRIVATE, ANONYMIZED) for label in given)
    }
    if not labels:
        raise Nonsense
    return labels


def _within(period: timedelta, then: float, now: datetime) -> bool:
    """A time in the future would otherwise be recent for ever."""
    return now.timestamp() - period.total_seconds() < then <= (now + CLOCK_SLACK).timestamp()


def _read(folder: Path) -> _Kept:
    try:
        with (folder / FILE).open("rb") as file:
            kept = json.loads(file.read(LIMITS.size))
    except (OSError, ValueError, RecursionError):
        return _Kept()
    match kept:
        case {"models": dict(models), "fetched_at": int(fetched_at) | float(fetched_at)}:
            tried_at = kept.get("tried_at")
            known = {name: label for name, label in models.items() if label in (PRIVATE, ANONYMIZED)}
            return _Kept(known, fetched_at, tried_at if isinstance(tried_at, int | float) else 0)
    return _Kept()


def _write(folder: Path, kept: _Kept) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=folder, prefix=f".{FILE}.")
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            json.dump(asdict(kept), file)
        Path(name).replace(folder / FILE)
    finally:
        Path(name).unlink(missing_ok=True)
