"""One JSON object into one record: the schema, then the checks that a schema cannot make."""

import re
from typing import Any

from wl_sync.limits import MAX_TEXT_LENGTH
from wl_sync.order import order_of, parse_order, parse_time
from wl_sync.records import Record, RecordStatus, clean_origin
from wl_sync.schemas import misfits
from wl_sync.strict_json import Repeating
from wl_sync.text import BadText, clean_text, fingerprint, is_portable

UID = re.compile(r"[0-9a-f]{32}")
FIELDS = frozenset({"created_at", "fingerprint", "order", "origin", "status", "text", "updated_at"})

RULES = {
    "uid": "a uid must be 32 lowercase hex digits",
    "record": "a record must be an object that names no field twice",
    "status": "status must be active, forgotten or withdrawn",
    "order": "order must be a string of digits with no leading zero, below 10^64 - 10^12",
    "updated_at": "updated_at must be an ISO 8601 time in the year 2000 or later",
    "text": f"text must be one clean line of 1 to {MAX_TEXT_LENGTH} characters if active, and else absent",
    "fingerprint": "fingerprint must be 64 lowercase hex digits, and that of the text if there is one",
    "pinned": "pinned must be true or false",
    "until": "until must be a date, as YYYY-MM-DD",
    "replaces": "replaces must be a uid",
}


def read_record(uid: str, fields: Any, *, version: int, payload: bool) -> Record | list[str]:
    """The record, or the names of the `RULES` that it breaks."""
    broken = set() if UID.fullmatch(uid) else {"uid"}
    if not isinstance(fields, dict) or isinstance(fields, Repeating):
        return [*broken, "record"]
    broken.update(name or "record" for name in misfits(fields, version, "record"))
    if version == 1 and not broken:
        fields = _upgraded(fields)
    broken.update(_beyond_the_schema(fields, broken) if version == 2 or not broken else ())
    extra = {name: fields[name] for name in sorted(fields.keys() - FIELDS)} if payload else {}
    if extra:
        broken.update(name or "record" for name in misfits(extra, 2, "sealedRecord"))
        if "until" in extra and parse_time(extra["until"]) is None:
            broken.add("until")
    if broken:
        return [name for name in RULES if name in broken]
    return Record(
        uid=uid,
        status=RecordStatus(fields["status"]),
        order=int(fields["order"]),
        fingerprint=fields["fingerprint"],
        text=fields.get("text"),
        created_at=_loosely(fields.get("created_at")),
        updated_at=fields["updated_at"],
        origin=clean_origin(_loosely(fields.get("origin"))),
        extra=extra,
    )


def _beyond_the_schema(fields: dict[str, Any], broken: set[str]) -> set[str]:
    found = set()
    if parse_order(fields.get("order")) is None:
        found.add("order")
    if parse_time(fields.get("updated_at")) is None:
        found.add("updated_at")
    if fields.get("status") == "active" and "text" not in broken:
        text = fields["text"]
        if _cleaned(text) != text:
            found.add("text")
        # A newer Python may have written a hash that this one cannot repeat. That must not stop all sync.
        elif fields.get("fingerprint") != fingerprint(text) and is_portable(text):
            found.add("fingerprint")
    return found


def _upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    moment = parse_time(fields["updated_at"])
    upgraded = {**fields, "order": str(order_of(moment)) if moment else "0", "text": None}
    if fields["status"] == "active":
        text = _cleaned(fields["text"]) or ""
        upgraded.update(text=text, fingerprint=fingerprint(text))
    return upgraded


def _cleaned(text: str) -> str | None:
    try:
        return clean_text(text)
    except BadText:
        return None


def _loosely(value: object) -> str:
    return "" if value is None else str(value).encode("utf-8", "backslashreplace").decode()
