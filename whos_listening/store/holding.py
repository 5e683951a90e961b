"""A store belongs to one profile of one Hermes installation, since profile names mean nothing beyond it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whos_listening.errors import StoreError
from whos_listening.store import grants
from whos_listening.store.database import WRITE_WAIT, Database, Transaction
from whos_listening.store.grants import Holder


class OwnDatabase(Database):
    """The store in a home's own folder. It goes where the home goes, so each write renews the claim."""

    def __init__(self, path: Path, holder: Holder) -> None:
        super().__init__(path)
        self._holder = holder

    @contextmanager
    def write(self, wait: float = WRITE_WAIT, *, durable: bool = True) -> Iterator[Transaction]:
        with super().write(wait, durable=durable) as tx:
            if grants.holder(tx) != self._holder:
                grants.claim(tx, self._holder)
            yield tx


class SharedDatabase(Database):
    """The store at `db_path`. No transaction starts on one that another installation holds."""

    def __init__(self, path: Path, installation: str) -> None:
        super().__init__(path)
        self._installation = installation

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with super().read() as tx:
            yield self._admitted(tx)

    @contextmanager
    def write(self, wait: float = WRITE_WAIT, *, durable: bool = True) -> Iterator[Transaction]:
        with super().write(wait, durable=durable) as tx:
            yield self._admitted(tx)

    def _admitted(self, tx: Transaction) -> Transaction:
        holder = grants.holder(tx)
        if holder and holder.installation != self._installation:
            raise StoreError(
                f"{self.path} belongs to another Hermes installation. It was left as it is. "
                "To share memories between installations, use sync. If Hermes has moved, see docs/people.md."
            )
        return tx
