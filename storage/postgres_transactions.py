"""An open transaction on PostgreSQL, and the locks that it begins with.

All locks are taken in one order, which prevents deadlocks: the tools' gate, the gate, the names.
"""

import hashlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from enum import Enum, auto
from typing import Any

import psycopg

from handrail.storage.errors import Overtaken, StorageError
from handrail.storage.postgres_address import Address
from handrail.storage.postgres_dialect import Dialect
from handrail.storage.postgres_values import storable
from handrail.storage.sql import Row, Sql

Connection = psycopg.Connection[tuple[Any, ...]]

BUSY_SECONDS = 60

_GATE, _TOOLS_GATE, _LEDGER = map(int.from_bytes, (b"handrail", b"hr-tools", b"hrledger"))
# These free the locks of a machine that lost power, or of a process that froze.
_TIMEOUTS = f"""
SET LOCAL lock_timeout = '{BUSY_SECONDS}s'; SET LOCAL idle_in_transaction_session_timeout = '10min'
"""
# What is read after a lock must include its last holder's commit, so the level is named.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_TIMEOUTS}"
# A scan counts as reading every row, so it would clash with any write to its table.
_BEGIN_SERIALIZABLE = f"""
BEGIN ISOLATION LEVEL SERIALIZABLE; {_TIMEOUTS}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off
"""
_WRITING_TO = """
SELECT virtualtransaction FROM pg_locks
WHERE relation = to_regclass(?) AND mode = 'RowExclusiveLock' AND granted
AND pid <> pg_backend_pid()
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class Transaction(Sql):
    """A transaction that can be revoked, as a tool that timed out may wake and go on writing."""

    def __init__(
        self, connection: Connection, address: Address, dialect: Dialect, names: set[str] | None
    ) -> None:
        """`names` are those to lock. With None it shuts the gate, and so runs alone."""
        self.connection, self._address, self.dialect = connection, address, dialect
        self._names, self._open, self._in_use = names, True, threading.Lock()

    def begin(self) -> None:
        self.connection.execute(f"{_BEGIN}; SELECT {self._first_locks('xact_lock')}")

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._using():
            return run(self.connection, self.dialect, sql, values)

    def transaction(self) -> nullcontext[Sql]:
        return nullcontext(self)

    def locking(self, *names: str) -> nullcontext[Sql]:
        """Joins this transaction, which from now on holds those names too."""
        # A transaction that runs alone needs no names, and thousands would fill the lock table.
        if self._names is not None and (new := set(names) - self._names):
            with self._using():
                self._names |= new
                self._lock_later(new)
        return nullcontext(self)

    def last_id(self, table: str) -> int:
        return last_id(self, table)

    def revoke(self) -> None:
        self._open = False
        while not self._in_use.acquire(timeout=0.05):
            with suppress(psycopg.Error):
                self.connection.cancel_safe(timeout=5)
        self._in_use.release()

    def _first_locks(self, function: str) -> str:
        gate = _lock(function, _GATE, shared=self._names is not None)
        return ", ".join([gate, *_locks(function, self._names or ())])

    def _lock_later(self, names: set[str]) -> None:
        self.connection.execute(f"SELECT {', '.join(_locks('xact_lock', names))}")

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._in_use, self._address.faults():
            if not self._open:
                raise StorageError("This transaction has ended.")
            yield


class Beside(Enum):
    """Who else may write while a transactional tool runs."""

    ANYONE = auto()
    NO_TOOL = auto()
    NOBODY = auto()


class ToolTransaction(Transaction):
    """A tool's transaction. As in SQLite, a statement that fails undoes only itself."""

    def __init__(self, *parts: Any, beside: Beside) -> None:
        super().__init__(*parts)
        self._beside = beside
        self.overtaken: Overtaken | None = None
        """Kept here, as the tool may catch it."""

    def begin(self) -> None:
        # The first SELECT fixes what SERIALIZABLE sees, even one that then waits for a lock. So the
        # session takes the locks first, and hands them to the transaction.
        steps = [
            f"{_BEGIN}; SELECT {self._first_locks('lock')}; COMMIT",
            _BEGIN if self._beside is Beside.NOBODY else _BEGIN_SERIALIZABLE,
            f"SELECT {self._first_locks('xact_lock')}, pg_advisory_unlock_all()",
            # Better to wait for its turn than for another tool's row, within its own timeout.
            "SET LOCAL lock_timeout = '250ms'" if self._beside is Beside.ANYONE else "",
            "SAVEPOINT tool; SAVEPOINT step",
        ]
        try:
            self.connection.execute("; ".join(steps))
        except psycopg.Error:
            self.connection.close()  # a session's locks would outlive the rollback
            raise

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._using():
            try:
                then = "; RELEASE step; SAVEPOINT step"
                return run(self.connection, self.dialect, sql, values, then)
            except psycopg.Error as error:
                self.connection.execute("ROLLBACK TO step")
                # A tool that is running too may have caused either. In its turn, none can.
                clashes = (psycopg.IntegrityError, psycopg.errors.LockNotAvailable)
                if self._beside is Beside.ANYONE and isinstance(error, clashes):
                    raise Overtaken from None
                raise

    def wait_to_record(self) -> None:
        """Wait for the ledger's lock. Without it, tools would clash over its index pages."""
        with self._using():
            if self.overtaken:
                raise self.overtaken
            self.connection.execute(f"{_TIMEOUTS}; SELECT {_lock('xact_lock', _LEDGER)}")

    def undo(self) -> None:
        """Undoes the tool's writes. The commit still checks the reads that led to its refusal."""
        self.revoke()
        self.connection.execute("ROLLBACK TO tool")

    def _first_locks(self, function: str) -> str:
        tools = _lock(function, _TOOLS_GATE, shared=self._beside is Beside.ANYONE)
        return f"{tools}, {super()._first_locks(function)}"

    def _lock_later(self, names: set[str]) -> None:
        """The tool's reads may be older than this lock, so its next try begins with the lock."""
        raise Overtaken

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with super()._using():
                yield
        except Overtaken as error:
            self.overtaken = error
            raise


def run(
    connection: Connection, dialect: Dialect, sql: str, values: Sequence[Any], then: str = ""
) -> tuple[list[Row], int]:
    statement = dialect.translate(sql)
    if statement.parameters != len(values):
        raise ValueError(f"The SQL takes {statement.parameters} values, not {len(values)}.")
    named = {str(place): storable(value) for place, value in enumerate(values)}
    cursor = connection.execute(statement.sql + then, named)
    if cursor.description is None:
        return [], cursor.rowcount
    names = [statement.names.get(column.name, column.name) for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()], cursor.rowcount


def last_id(db: Sql, table: str) -> int:
    """The table's highest id, once the writes under way have ended: ids commit out of order."""
    highest = int(db.value(f"SELECT MAX(id) FROM {table}") or 0)
    writers, give_up_at = db.rows(_WRITING_TO, table), time.monotonic() + BUSY_SECONDS
    while writers:
        if time.monotonic() > give_up_at:
            raise StorageError(f"A write to {table} has not ended in {BUSY_SECONDS} seconds.")
        time.sleep(0.01)
        writers = [writer for writer in db.rows(_WRITING_TO, table) if writer in writers]
    return highest


def _lock(function: str, key: int, shared: bool = False) -> str:
    return f"pg_advisory_{function}{'_shared' if shared else ''}({key})"


def _locks(function: str, names: Iterable[str]) -> list[str]:
    keys = sorted(int.from_bytes(hashlib.sha256(name.encode()).digest()[:7]) for name in names)
    return [_lock(function, key) for key in keys]
