"""`wl-sync show` and `wl-sync diff`: the commands that print memories."""

from argparse import Namespace
from collections.abc import Iterable

from wl_sync.cli.console import Console, counted
from wl_sync.cli.source import read_document
from wl_sync.records import Record
from wl_sync.terminal import Colour


def show(options: Namespace, console: Console) -> int:
    everything = oldest_first(read_document(options.source, options, console).records.values())
    records = [record for record in everything if record.active or options.all]
    console.result([as_json(record) for record in records])
    list_records(records, console)
    hidden = len(everything) - len(records)
    more = f"; --all adds {hidden:,} forgotten or withdrawn" if hidden else ""
    console.say((counted(len(records), "record") + more, Colour.DIM))
    return 0


def diff(options: Namespace, console: Console) -> int:
    old, new = (read_document(text, options, console).records for text in (options.old, options.new))
    removed = oldest_first(old[uid] for uid in old.keys() - new.keys())
    added = oldest_first(new[uid] for uid in new.keys() - old.keys())
    changed = [
        (old[after.uid], after, fields)
        for after in oldest_first(new[uid] for uid in old.keys() & new.keys())
        if (fields := _differences(old[after.uid], after))
    ]
    console.result(
        {
            "added": [as_json(record) for record in added],
            "removed": [as_json(record) for record in removed],
            "changed": [
                {"uid": after.uid, "fields": fields, "old": as_json(before), "new": as_json(after)}
                for before, after, fields in changed
            ],
        }
    )
    for record in removed:
        console.say((f"- {record.uid}  {_words(record)}", Colour.RED))
    for record in added:
        console.say((f"+ {record.uid}  {_words(record)}", Colour.GREEN))
    for before, after, fields in changed:
        change = " -> ".join(dict.fromkeys((_words(before), _words(after))))
        console.say((f"~ {after.uid}  {change}", Colour.YELLOW), (f"  [{', '.join(fields)}]", Colour.DIM))
    console.say((f"{len(added):,} added, {len(removed):,} removed, {len(changed):,} changed", Colour.DIM))
    return 1 if options.exit_code and (added or removed or changed) else 0


def oldest_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.order, record.uid))


def list_records(records: list[Record], console: Console) -> None:
    width = max((len(record.origin) for record in records), default=0)
    for record in records:
        where = f"{record.uid}  {record.updated_at[:10]:<10}  {record.origin:<{width}}  "
        console.say((where, Colour.DIM), _words(record))


def as_json(record: Record) -> dict[str, object]:
    return {
        "uid": record.uid,
        "status": record.status.value,
        "text": record.text,
        "origin": record.origin,
        "created_at": record.created_at,
        "updated_at": record.updated_at,
        "order": str(record.order),  # Past 2^53, a JSON number loses digits in most readers.
        "fingerprint": record.fingerprint,
        "extra": dict(record.extra),
    }


def _differences(before: Record, after: Record) -> list[str]:
    was = as_json(before)
    return [name for name, value in as_json(after).items() if value != was[name]]


def _words(record: Record) -> str:
    return record.text or f"({record.status})"
