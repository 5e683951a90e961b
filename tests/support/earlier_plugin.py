"""A database laid out as the earlier plugin's version 9, written from the description of its format."""

import sqlite3
from datetime import datetime

from wl_sync.order import order_of
from wl_sync.text import fingerprint

AT = "2026-01-05T08:00:00+00:00"
ORDER = order_of(datetime.fromisoformat(AT))

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA user_version = 9;
CREATE TABLE memories (id INTEGER PRIMARY KEY, text, tier, status, pending_reason DEFAULT '', created_at, updated_at,
    written_by DEFAULT 'unknown', via DEFAULT '', route DEFAULT '', route_tier DEFAULT '', session_id DEFAULT '',
    turn DEFAULT '', author DEFAULT '', forget_reason DEFAULT '', forgotten_from DEFAULT '', uid,
    duplicate_of DEFAULT 0, audience_consent_required DEFAULT 0, order_key DEFAULT '', display_number DEFAULT 0,
    sharing_approval_needed DEFAULT 0, legacy_alias DEFAULT 0);
CREATE TABLE tombstones (fingerprint PRIMARY KEY, memory_id, tier, created_at, travels, order_key);
CREATE TABLE events (id INTEGER PRIMARY KEY, memory_id, action, actor, at, undone DEFAULT 0);
CREATE TABLE outside_content (session_id PRIMARY KEY, tool, at);
CREATE TABLE meta (key PRIMARY KEY, value);
CREATE TABLE withdrawals (uid PRIMARY KEY, fingerprint, updated_at, created_at, origin, order_key);
CREATE TABLE display_id_state (tier PRIMARY KEY, next_number);
"""


def uid(row):
    return f"{row:012x}4{row:019x}"


class EarlierPlugin:
    """Its connection stays open, so its newest rows are in the log, as while the plugin runs."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.db = path, sqlite3.connect(path, isolation_level=None)
        self.db.executescript(SCHEMA)
        self.rows = 0

    def insert(self, table, **values):
        marks = ", ".join("?" * len(values))
        self.db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", list(values.values()))

    def memory(self, id, text, status="active", **more):
        self.rows += 1
        tier = "private" if id[0] == "P" else "shared"
        usual = {"created_at": AT, "updated_at": AT, "uid": uid(self.rows), "order_key": str(ORDER)}
        numbers = {"id": self.rows, "display_number": int(id[1:])}
        self.insert("memories", text=text, tier=tier, status=status, **usual | numbers | more)
        return self.rows

    def tombstone(self, text, row, tier, travels):
        values = {"memory_id": row, "tier": tier, "travels": travels, "order_key": str(ORDER)}
        self.insert("tombstones", fingerprint=fingerprint(text), created_at=AT, **values)

    def withdrawal(self, text, row):
        values = {"updated_at": AT, "created_at": AT, "origin": "attic", "order_key": str(ORDER)}
        self.insert("withdrawals", uid=uid(row), fingerprint=fingerprint(text), **values)
