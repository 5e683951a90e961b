"""Small sync files for the command line's tests."""

import random
from datetime import UTC, datetime
from pathlib import Path

from support.seals import FIRST
from wl_sync.document import render
from wl_sync.order import next_order, timestamp
from wl_sync.records import Record, RecordStatus
from wl_sync.sealing import seal

VECTORS = Path(__file__).parents[1] / "vectors"
THEN = datetime(2026, 3, 14, 9, 26, 53, tzinfo=UTC)


def record(text, origin="laptop", now=THEN):
    return Record.new(text, origin=origin, now=now, random=random.Random(text))


def removed(before, status="forgotten", now=THEN):
    order = next_order(before.order, now)
    return before.removed(RecordStatus(status), order, timestamp(order, now))


HENS, KAYAK = record("Keeps three hens"), record("Has a red kayak", "server")


def plain(*records):
    return render(records)


def sealed(*records, key=FIRST, serial=1, domain="personal", retired=()):
    return seal(render(records, payload=True), key, domain=domain, serial=serial, retired=retired)


def saved(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
