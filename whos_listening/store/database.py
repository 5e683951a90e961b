"""The database file: opening it, refusing one that is not ours, and transactions.

A connection serves one transaction at a time and is never held outside one, so any thread may call in.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from whos_listening.errors import StoreBusy, StoreError
from whos_listening.store import journal, migrations

Transaction: TypeAlias = sqlite3.Connection

APPLICATION_ID = int.from_bytes(b"WhoL")
READ_WAIT = 2.0  # seconds; only a rollback journal ever makes a reader wait
WRITE_WAIT = 10.0
_CACHE_KB = 16_000  # for each connection, and only as far as it is used
_MAX_IDLE = 4

_DAMAGED = "is damaged, or is not a database. It was left as it is. Restore a backup, or move it away to start afresh."
_ADVICE = {
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Nothing was lost. Free some space and try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Nothing was changed. Make it and its folder writable.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it and its folder are yours to read and write.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Nothing was changed. Check the disk and its free space.",
}


class _Connection(sqlite3.Connection):
    durable: bool | None = None  # as last set: SQLite parses that pragma anew each time


class Database:
    """One SQLite file. Keep the object: it holds connections open between transactions, which is faster."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._idle: list[_Connection] = []
        self._opened: tuple[int, int] | None = None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One snapshot, which never waits for a writer where the write-ahead log is in use."""
        with self._connection(READ_WAIT) as connection:
            connection.execute("BEGIN")
            self._check_version(connection)
            yield connection

    @contextmanager
    def write(self, wait: float = WRITE_WAIT, *, durable: bool = True) -> Iterator[Transaction]:
        """All or nothing. A power cut may lose the newest commits that are not `durable`; a crash may not."""
        with self._connection(wait) as connection:
            if connection.durable is not durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                connection.durable = durable
            connection.execute("BEGIN IMMEDIATE")
            self._check_version(connection)
            yield connection
            connection.execute("COMMIT")

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no deleted byte is left in either."""
        with self._connection(WRITE_WAIT) as connection:
            connection.execute("VACUUM")
            blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if blocked:
            raise self._busy()

    def check(self) -> None:
        """Raise unless every page is sound and the file takes a write."""
        with self.read() as tx:
            if _pragma(tx, "quick_check") != "ok":
                raise StoreError(f"{self.path} {_DAMAGED}")
        with self.write(READ_WAIT) as tx:
            tx.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def close(self) -> None:
        """Let go of the file. The next transaction opens it again."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _connection(self, wait: float) -> Iterator[_Connection]:
        try:
            connection, opened = self._take(wait)
            try:
                connection.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
                yield connection
            finally:
                self._put_back(connection, opened)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _take(self, wait: float) -> tuple[_Connection, tuple[int, int]]:
        with self._lock:
            # After a fork, or when a backup was put in the file's place, the old connections are of no use.
            opened = os.getpid(), self._ensure_file()
            if opened != self._opened:
                self._idle, self._opened = [], opened
            if self._idle:
                return self._idle.pop(), opened
        return self._connect(wait), opened

    def _put_back(self, connection: _Connection, opened: tuple[int, int]) -> None:
        connection.rollback()
        with self._lock:
            if opened == self._opened and len(self._idle) < _MAX_IDLE:
                self._idle.append(connection)
                return
        connection.close()

    def _ensure_file(self) -> int:
        """The file's inode. A new file is readable by its owner alone; SQLite gives its logs the same mode."""
        try:
            try:
                return self.path.stat().st_ino
            except FileNotFoundError:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            return self.path.stat().st_ino
        except OSError as error:
            raise StoreError(
                f"{self.path} cannot be created: {error.strerror}. Make its folder writable."
            ) from error

    def _connect(self, wait: float) -> _Connection:
        connection = sqlite3.connect(
            self.path, timeout=wait, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        try:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the drive's cache
            connection.execute("PRAGMA cache_size = -8192")  # KB: the texts and index of 10,000 memories
            connection.execute("PRAGMA temp_store = MEMORY")  # no text in the system's temporary folder
            connection.execute("BEGIN")
            outdated = self._check_version(connection) < migrations.latest()
            connection.execute("COMMIT")
            self._choose_journal(connection, wait if outdated else 0)
            if outdated:
                connection.execute("BEGIN IMMEDIATE")
                migrations.migrate(connection, self._check_version(connection))
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute("COMMIT")
        except BaseException:
            connection.close()
            raise
        return connection

    def _choose_journal(self, connection: Transaction, wait: float) -> None:
        """Changing the journal needs the file to ourselves, and SQLite does not wait for that."""
        wanted = "wal" if journal.wal_is_safe(self.path) else "delete"
        deadline = time.monotonic() + wait
        while _pragma(connection, "journal_mode") != wanted:
            try:
                connection.execute(f"PRAGMA journal_mode = {wanted}").close()
                return
            except sqlite3.OperationalError:
                if time.monotonic() >= deadline:
                    return
                time.sleep(0.01)

    def _check_version(self, connection: Transaction) -> int:
        version = int(_pragma(connection, "user_version"))
        application = _pragma(connection, "application_id")
        if application != APPLICATION_ID and (
            application or version or _pragma(connection, "schema_version")
        ):
            raise StoreError(
                f"{self.path} is another program's database. It was left as it is. "
                "Move it away, or point db_path at a new file."
            )
        if version > migrations.latest():
            raise StoreError(
                f"{self.path} was written by a newer Who's Listening. It was left as it is. Update the plugin."
            )
        return version

    def _explain(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return self._busy()
        # SQLite's own message can quote a query, so only its name for the error is shown.
        name = getattr(error, "sqlite_errorname", type(error).__name__)
        unknown = f"could not be used ({name}). Nothing was changed. Run /memories doctor."
        return StoreError(f"{self.path} {_ADVICE.get(code, unknown)}")

    def _busy(self) -> StoreBusy:
        return StoreBusy(
            f"Another process is holding {self.path}. Nothing was changed. Try again in a moment."
        )


def _pragma(connection: Transaction, name: str) -> int | str:
    value: int | str = connection.execute(f"PRAGMA {name}").fetchall()[0][0]
    return value
