"""Storage in one SQLite file, shared by threads and processes."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from handrail.storage.errors import BrokenConstraint, NewerDatabase, StorageError
from handrail.storage.fence import MOVED
from handrail.storage.sql import Database, Row, Sql, Tables, statements

BUSY_SECONDS = 60
LEDGER_FILE = "handrail.db"
THREADS_FILE = "threads.db"  # apart, so that saving a checkpoint never waits for a write tool
MIGRATIONS_TABLE = "_sqlite_migrations"  # sqlite-utils keeps it


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        # The newest is used first, as its cached pages are the likeliest to be still valid.
        self._idle: list[sqlite3.Connection] = []
        # SQLite's busy handler polls, which starves writers under load; a lock queues them.
        self._writer = threading.Lock()
        with self._connection() as connection:
            use_wal(connection, path)

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._connection() as connection:
            return _run(connection, sql, values)

    def transaction(self) -> AbstractContextManager["_Transaction"]:
        return self._transaction(synchronous="FULL")

    def bookkeeping(self, *names: str) -> AbstractContextManager[Sql]:
        return self._transaction(synchronous="NORMAL")

    @contextmanager
    def _transaction(
        self, synchronous: str, *, checks_keys: bool = True
    ) -> Iterator["_Transaction"]:
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise StorageError(f"{self.path} stayed locked for {BUSY_SECONDS} seconds.")
        try:
            with self._connection() as connection:
                connection.execute(f"PRAGMA synchronous={synchronous}")
                transaction = _Transaction(connection, self.path)
                try:
                    if not checks_keys:  # only then, as the switch drops every prepared statement
                        connection.execute("PRAGMA foreign_keys=OFF")
                    connection.execute("BEGIN IMMEDIATE")
                    yield transaction
                    transaction.revoke()
                    connection.commit()
                finally:
                    transaction.revoke()
                    connection.rollback()
                    if not checks_keys:
                        connection.execute("PRAGMA foreign_keys=ON")
        finally:
            self._writer.release()

    def migrate(self, tables: Tables) -> None:
        applied = set()
        if self.row("SELECT 1 FROM sqlite_master WHERE name = ?", MIGRATIONS_TABLE):
            of_set = f"SELECT name FROM {MIGRATIONS_TABLE} WHERE migration_set = ?"
            applied = {row["name"] for row in self.rows(of_set, tables.name)}
        if unknown := applied - set(tables.migrations):
            raise NewerDatabase(tables.name, unknown)
        if applied != set(tables.migrations):
            # Else a migration that builds a table anew would delete the rows that refer to it.
            with self._transaction("FULL", checks_keys=False) as transaction:
                _apply(tables, transaction.connection)

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that what was deleted is in neither."""
        with self._writer, self._connection() as connection:
            connection.execute("VACUUM")
            [is_busy, *_] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise StorageError(f"A long read, such as a backup, holds {self.path}. Try again.")

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with faults(self.path):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = sqlite3.connect(
                    self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                connection.execute("PRAGMA foreign_keys=ON")
            try:
                yield connection
            finally:
                self._idle.append(connection)


@contextmanager
def faults(path: Path) -> Iterator[None]:
    """Turns SQLite's error about a constraint, or a full, locked or damaged file, into ours."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code, cause = getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error)
        if cause == MOVED:
            raise StorageError(MOVED) from error
        if code == sqlite3.SQLITE_CONSTRAINT:
            raise BrokenConstraint(cause) from error
        if code not in _OPERATORS_FAULTS:
            raise
        with suppress(OSError):  # on a full disk, SQLite often says only "disk I/O error"
            if code == sqlite3.SQLITE_FULL or shutil.disk_usage(path.parent).free < 65_536:
                cause = "the disk is full. Free some space; what was saved before is safe"
        raise StorageError(f"Can't use {path}: {cause}.") from error


_OPERATORS_FAULTS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_READONLY,
}


class _Transaction(Sql):
    """Revocable, because a tool that timed out may wake later and try to go on writing."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection, self._path = connection, path
        self._open = True
        self._in_use = threading.Lock()

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._in_use, faults(self._path):
            if not self._open:
                raise StorageError("This transaction has ended.")
            return _run(self.connection, sql, values)

    def transaction(self) -> nullcontext[Sql]:
        return nullcontext(self)

    def revoke(self) -> None:
        self._open = False
        while not self._in_use.acquire(timeout=0.05):
            self.connection.interrupt()
        self._in_use.release()


def use_wal(connection: sqlite3.Connection, path: Path) -> None:
    """SQLite doesn't wait for the lock that this switch needs, so first starts take turns."""
    with FileLock(path.with_name("start.lock")):
        connection.execute("PRAGMA journal_mode=WAL")


def _run(connection: sqlite3.Connection, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
    cursor = connection.execute(sql, values)
    columns = [column[0] for column in cursor.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()], cursor.rowcount


def _apply(tables: Tables, connection: sqlite3.Connection) -> None:
    import sqlite_utils  # only now, as it also loads NumPy and pandas wherever they are installed

    def run(script: str, database: sqlite_utils.Database) -> None:
        for statement in statements(script):
            database.execute(statement)

    migrations = sqlite_utils.Migrations(tables.name)
    for name, script in tables.migrations.items():
        migration: Any = partial(run, script)
        migrations(name=name)(migration)
    migrations.apply(sqlite_utils.Database(connection, execute_plugins=False))
