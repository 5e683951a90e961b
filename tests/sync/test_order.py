import json
import random
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from wl_sync.document import parse, render
from wl_sync.order import MAX_ORDER, OrderExhausted, next_order, order_of, parse_order, parse_time, timestamp
from wl_sync.records import Record, RecordStatus
from wl_sync.validation import read_record

VECTORS = Path(__file__).parents[1] / "vectors" / "sync"
RULES = json.loads((VECTORS / "order_rules.json").read_bytes())
NOW = datetime(2026, 3, 14, 9, 26, 53, tzinfo=UTC)
HENS = Record.new("Keeps three hens", origin="laptop", now=NOW, random=random.Random(0))


def test_order_spellings():
    """Only the vectors' valid spellings are orders."""
    assert str(MAX_ORDER) == RULES["max"]
    assert [parse_order(case["value"]) is not None for case in RULES["values"]] == [
        case["valid"] for case in RULES["values"]
    ]


@pytest.mark.parametrize("case", RULES["successors"])
def test_successors(case):
    """A change gets the time, or the next whole second; with none left, only a removal works."""
    seen, now = int(case["highest_seen"]), parse_time(case["now"])
    if case["next"]:
        assert next_order(seen, now) == int(case["next"])
    else:
        with pytest.raises(OrderExhausted):
            next_order(seen, now)
        assert next_order(seen, now, removal=True) == MAX_ORDER


@pytest.mark.parametrize("case", RULES["winner"])
def test_winners(case):
    """The higher order wins, then the stronger removal, then the file."""
    file, local = (
        replace(HENS, order=int(o), status=RecordStatus(s)) for o, s in (case["file"], case["local"])
    )
    assert local.beats(file) == (case["winner"] == "local")


@pytest.mark.parametrize("case", json.loads((VECTORS / "timestamps.json").read_bytes()))
def test_timestamps(case):
    """Each time gives the vector's order, and is or is not fit for a record."""
    moment = parse_time(case["timestamp"])
    assert (moment and str(order_of(moment))) == case["order"]
    fields = {"status": "forgotten", "order": "1", "fingerprint": "0" * 64, "updated_at": case["timestamp"]}
    read = read_record("0" * 32, fields, version=2, payload=False)
    assert isinstance(read, Record) == case["allowed_as_updated_at"]


@pytest.mark.parametrize("spelling", ["2026-03-14T24:00:00", "20260314T240000", "2026-03-14\ud80009:00"])
def test_times_that_only_some_pythons_read_are_refused(spelling):
    """Every peer must agree on whether a file is valid."""
    assert parse_time(spelling) is None


def test_an_order_past_the_year_9999_shows_the_clock():
    """`updated_at` is the order as a time while there is such a time."""
    assert timestamp(order_of(NOW) + 10**6, NOW) == "2026-03-14T09:26:54+00:00"
    assert timestamp(MAX_ORDER, NOW) == "2026-03-14T09:26:53+00:00"


def test_a_machine_that_boots_in_1970_writes_a_valid_file():
    """A date before 2000 would make every peer refuse the whole file."""
    record = Record.new(
        "Keeps hens", origin="pi", now=datetime(1970, 1, 1, tzinfo=UTC), random=random.Random(0)
    )
    assert parse(render([record])).records == {record.uid: record}
