"""A model of the earlier whos-listening plugin's sync, written from a description of its rules.

It shares only the fingerprint with our code. It has Shared memories alone, and no check for rewordings.
"""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from wl_sync.errors import Conflict, SyncError
from wl_sync.text import fingerprint

_YEAR_ONE = datetime(1, 1, 1, tzinfo=UTC)
_RANK = {"active": 0, "withdrawn": 1, "forgotten": 2}


@dataclass
class Row:
    uid: str
    text: str
    order: int
    created_at: str
    origin: str
    status: str = "active"

    def record(self):
        fields = {"created_at": self.created_at, "fingerprint": fingerprint(self.text), "origin": self.origin}
        text = {"text": self.text} if self.status == "active" else {}
        return (
            fields | text | {"status": self.status, "order": str(self.order), "updated_at": _time(self.order)}
        )


def _time(order):
    return (_YEAR_ONE + timedelta(microseconds=order)).isoformat()


def _beats(one, other):
    return other is None or (int(one["order"]), _RANK[one["status"]]) > (
        int(other["order"]),
        _RANK[other["status"]],
    )


class EarlierPlugin:
    def __init__(self, remote, clock, chance, name="earlier"):
        self.remote, self.clock, self.chance, self.name = remote, clock, chance, name
        self.skew = timedelta()
        self.rows, self.tombstones, self.withdrawals, self.seen = {}, {}, {}, {}

    def texts(self):
        return {row.text for row in self.rows.values() if row.status == "active"}

    def add(self, text):
        """The new row; None if those words are here already, or blocked by a tombstone."""
        if self._live(fingerprint(text)) or fingerprint(text) in self.tombstones:
            return None
        uid, order = uuid.UUID(int=self.chance.getrandbits(128), version=4).hex, self._next(0)
        self.rows[uid] = Row(uid, text, order, _time(order), self.name)
        return self.rows[uid]

    def forget(self, row):
        self._change(row, "forgotten")
        self.tombstones[fingerprint(row.text)] = row.order

    def restore(self, row):
        self._change(row, "active")
        self.tombstones.pop(fingerprint(row.text), None)

    def sync(self):
        for _ in range(4):
            snapshot = self.remote.read()
            records = self._read(snapshot.data)
            rows = [(uid, row.record()) for uid, row in self.rows.items() if row.status != "withdrawn"]
            for uid, record in (*rows, *self.withdrawals.items()):
                if _beats(record, records.get(uid)):
                    records[uid] = record
            for uid in sorted(records):
                self._take(uid, records)
            value = {"format": "whos-listening-sync", "version": 2, "memories": records}
            data = (json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True) + "\n").encode()
            if data == snapshot.data or not (records or snapshot.data):
                return
            try:
                self.remote.write(data, snapshot.sha, "")
                return
            except Conflict:
                continue
        raise Conflict("It lost four races.")

    def _read(self, data):
        value = json.loads(data.decode() or '{"version": 2, "memories": {}}')
        if value["version"] != 2 or len(data) > 900_000:
            raise SyncError("It refuses the file.")
        return value["memories"]

    def _take(self, uid, records):
        record, row = records[uid], self.rows.get(uid)
        order, words = int(record["order"]), record["fingerprint"]
        self.seen[uid] = max(self.seen.get(uid, 0), order)
        if record["status"] == "withdrawn":
            self.withdrawals[uid] = record
        if row and not _beats(record, row.record()):
            return
        if record["status"] == "forgotten":
            for victim in [*filter(None, [row]), *(one for one in self._live(words) if one.order <= order)]:
                victim.status, victim.order = "forgotten", order
            self.tombstones[words] = max(self.tombstones.get(words, 0), order)
        elif row:
            row.status, row.order = record["status"], order
            if row.status == "active" and self.tombstones.get(words, order) < order:
                del self.tombstones[words]
        elif record["status"] == "active":
            self._arrive(uid, records)

    def _arrive(self, uid, records):
        record = records[uid]
        order, words = int(record["order"]), record["fingerprint"]
        row = Row(uid, record["text"], order, record["created_at"], record["origin"])
        if self.tombstones.get(words, -1) >= order:
            row.status, row.order = "forgotten", self.tombstones[words]
            records[uid] = row.record()
        elif not self._live(words):
            self.rows[uid] = row
            self.tombstones.pop(words, None)

    def _live(self, words):
        return [
            row for row in self.rows.values() if row.status == "active" and fingerprint(row.text) == words
        ]

    def _change(self, row, status):
        highest = max(row.order, self.seen.get(row.uid, 0), self.tombstones.get(fingerprint(row.text), 0))
        row.status, row.order = status, self._next(highest)

    def _next(self, highest):
        now = (self.clock() + self.skew - _YEAR_ONE) // timedelta(seconds=1)
        return max(now, highest // 10**6 + 1) * 10**6
