"""Storage in PostgreSQL, shared by machines.

Turns and requests lock only their own thread or subject, so they run side by side. A plain
`transaction`, such as an import's, runs alone as on SQLite: it shuts a gate that all others share.
A transactional tool runs at SERIALIZABLE, and is tried again after a clash: see `isolated`.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from handrail.storage.errors import (
    BrokenConstraint,
    NewerDatabase,
    Overtaken,
    SetupError,
    Spoilt,
    StorageError,
    UnportableSql,
)
from handrail.storage.extras import missing_extra
from handrail.storage.sql import POOL_SIZE, Database, Row, Sql, Tables, statements

try:
    import psycopg
    from psycopg.pq import TransactionStatus
    from psycopg_pool import ConnectionPool, PoolTimeout

    from handrail.storage.postgres_address import RECONNECT_SECONDS, Address
    from handrail.storage.postgres_columns import COLUMNS, Column
    from handrail.storage.postgres_dialect import Dialect
    from handrail.storage.postgres_transactions import (
        BUSY_SECONDS,
        Beside,
        Connection,
        ToolTransaction,
        Transaction,
        last_id,
        run,
    )
    from handrail.storage.postgres_values import adapt
except ImportError:
    raise missing_extra("postgres", "HANDRAIL_DATABASE_URL") from None

__all__ = ["RECONNECT_SECONDS", "Address", "PostgresDatabase"]

R = TypeVar("R")
T = TypeVar("T")
Opened = TypeVar("Opened", bound=Transaction)

# With no handler, their notes would be printed among a command's output.
logging.getLogger("psycopg").addHandler(logging.NullHandler())
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

TOOL_TRIES = (Beside.ANYONE, Beside.ANYONE, Beside.NO_TOOL)

_KEEP_ALIVE = """
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3
"""


class PostgresDatabase(Database):
    def __init__(self, url: str, pool_size: int = POOL_SIZE) -> None:
        self.address = Address(url)
        with self.address.connect() as connection:
            if connection.info.parameter_status("server_encoding") != "UTF8":
                raise SetupError(f"Create {self.address.name} with ENCODING 'UTF8'.")
            self.dialect = Dialect(_columns(connection))
        # Writers queue here first, so that those who wait hold none of the pool's connections.
        # A quarter of them is always left for readers.
        self._writers = threading.Semaphore(pool_size // 4)
        self._tool_writers = threading.Semaphore(pool_size // 2)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            # Bound by the client, a value needs no declared type, as in SQLite.
            kwargs=self.address.options
            | {"autocommit": True, "cursor_factory": psycopg.ClientCursor},
            min_size=1,
            max_size=pool_size,
            configure=_configure,
            check=self._check,
            reconnect_timeout=2,  # `_borrow` asks again, so the pool never backs off for long
            open=True,
        )

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._connection() as connection:
            return run(connection, self.dialect, sql, values)

    def transaction(self) -> AbstractContextManager[Transaction]:
        return self._transaction(self._writers, Transaction, None)

    def locking(self, *names: str) -> AbstractContextManager[Sql]:
        return self._transaction(self._writers, Transaction, set(names))

    def isolated(self, name: str, work: Callable[[Sql], R], record: Callable[[Sql, R], T]) -> T:
        """The tool runs beside other tools, and after two clashes takes its turn among them.

        Only if other code overtakes it even then does it run alone, as on SQLite.
        """

        def both(transaction: ToolTransaction) -> T:
            result = work(transaction)
            transaction.wait_to_record()
            return record(transaction, result)

        names = {name}  # a try adds those that the tool locks
        for beside in TOOL_TRIES:
            try:
                return self._try(both, beside, names)
            except Overtaken:
                pass
            except BrokenConstraint:  # a deferred one, which another tool may have broken
                if beside is not Beside.ANYONE:
                    raise
        return self._try(both, Beside.NOBODY, None)

    def _try(
        self, work: Callable[[ToolTransaction], T], beside: Beside, names: set[str] | None
    ) -> T:
        kind = partial(ToolTransaction, beside=beside)
        with self._transaction(self._tool_writers, kind, names) as transaction:
            try:
                return work(transaction)
            except Exception as error:
                failure = error
            if transaction.overtaken:  # whatever the tool made of it
                raise transaction.overtaken
            transaction.undo()
        raise failure

    def last_id(self, table: str) -> int:
        return last_id(self, table)

    @contextmanager
    def _transaction(
        self, slots: threading.Semaphore, kind: Callable[..., Opened], names: set[str] | None
    ) -> Iterator[Opened]:
        if not slots.acquire(timeout=BUSY_SECONDS):
            raise StorageError(f"Can't use {self.address.name}: locked for {BUSY_SECONDS} seconds.")
        try:
            with self._connection() as connection:
                transaction = kind(connection, self.address, self.dialect, names)
                try:
                    transaction.begin()
                    yield transaction
                    transaction.revoke()
                    if connection.info.transaction_status is not TransactionStatus.INTRANS:
                        # COMMIT would roll back, and report success.
                        raise Spoilt
                    connection.commit()
                except Exception as error:
                    # Whatever a tool made of it, the fault was not the tool's, and its write
                    # can be tried again.
                    if connection.broken and not isinstance(error, psycopg.Error):
                        raise psycopg.OperationalError("the connection was lost") from error
                    raise
                finally:
                    transaction.revoke()
                    with suppress(psycopg.Error):  # a lost connection has rolled back already
                        connection.rollback()
        finally:
            slots.release()

    def migrate(self, tables: Tables) -> None:
        if _missing(self, tables):
            with self.transaction() as transaction:
                _apply(transaction, tables)
        with self._connection() as connection:
            if (columns := _columns(connection)) != self.dialect.columns:
                self.dialect = Dialect(columns)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self.address.faults():
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._pool.putconn(connection)

    def _borrow(self) -> Connection:
        """A connection from the pool, waiting out a restart. No statement is ever sent again."""
        give_up_at = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                return self._pool.getconn(timeout=1)
            except PoolTimeout:
                if time.monotonic() > give_up_at:
                    raise

    def _check(self, connection: Connection) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            self._pool.drain()  # after a restart, the others are dead too
            raise


def _configure(connection: Connection) -> None:
    adapt(connection)
    connection.execute(_KEEP_ALIVE)


def _columns(connection: Connection) -> list[Column]:
    return [Column(*row) for row in connection.execute(COLUMNS)]


def _apply(transaction: Transaction, tables: Tables) -> None:
    transaction.execute(
        "CREATE TABLE IF NOT EXISTS handrail_migrations"
        " (tables TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (tables, name))"
    )
    for name in _missing(transaction, tables):  # another process may have been first
        try:
            for statement in statements(tables.migrations[name]):
                if "insert" in statement.lower():  # its table may be new, so look again
                    transaction.dialect = Dialect(_columns(transaction.connection))
                transaction.execute(statement)
        except UnportableSql as refusal:
            raise SetupError(f"Migration {name} of the {tables.name} tables: {refusal}") from None
        transaction.insert("handrail_migrations", {"tables": tables.name, "name": name})


def _missing(db: Sql, tables: Tables) -> list[str]:
    applied = set()
    if db.value("SELECT to_regclass('handrail_migrations')"):
        rows = db.rows("SELECT name FROM handrail_migrations WHERE tables = ?", tables.name)
        applied = {row["name"] for row in rows}
    if unknown := applied - set(tables.migrations):
        raise NewerDatabase(tables.name, unknown)
    return [name for name in tables.migrations if name not in applied]
