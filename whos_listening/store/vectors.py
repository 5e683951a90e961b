"""Each memory's meaning as a vector. Derived data: a purge takes it, and a missing one is made again."""

from collections.abc import Collection, Mapping

from whos_listening.store import migrations
from whos_listening.store.database import Transaction

_SCHEMA = 5  # the migration that makes the table


def read(tx: Transaction, model: str, rows: Collection[int]) -> list[tuple[int, str, object]]:
    """Each of `rows` that still exists, with its text and whatever is stored as its vector."""
    stored = (
        "(SELECT vector FROM search_vectors WHERE memory = row AND model = :model)" if _exists(tx) else "NULL"
    )
    listed = ",".join(map(str, rows))
    return tx.execute(
        f"SELECT row, text, {stored} FROM memories WHERE row IN ({listed})", {"model": model}
    ).fetchall()


def save(tx: Transaction, model: str, vectors: Mapping[int, bytes]) -> None:
    """A memory that was purged while its vector was being made gets none."""
    if not _exists(tx):
        migrations.replay(tx, _SCHEMA)
    tx.executemany(
        "INSERT OR REPLACE INTO search_vectors SELECT row, ?, ? FROM memories WHERE row = ?",
        [(model, vector, row) for row, vector in vectors.items()],
    )


def erase(tx: Transaction, row: int) -> None:
    if _exists(tx):
        tx.execute("DELETE FROM search_vectors WHERE memory = ?", (row,))


def _exists(tx: Transaction) -> bool:
    return bool(tx.execute("SELECT 1 FROM sqlite_master WHERE name = 'search_vectors'").fetchall())
