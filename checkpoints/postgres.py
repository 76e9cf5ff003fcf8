"""Storage in PostgreSQL, shared by machines. Like SQLite, it has one writer at a time."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from handrail.checkpoints.errors import NewerDatabase, SetupError, StorageError
from handrail.checkpoints.sql import Database, Row, Sql, Tables, statements

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.pq import TransactionStatus
    from psycopg.rows import dict_row
    from psycopg_pool import ConnectionPool, PoolTimeout

    from handrail.checkpoints import postgres_dialect as dialect
except ImportError:
    raise SetupError(
        "HANDRAIL_DATABASE_URL needs the postgres extra. In Handrail's folder, run:"
        ' pip install ".[postgres]"'
    ) from None

Connection = psycopg.Connection[Row]

# With no handler, its notes on reconnecting would be printed among a command's output.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

BUSY_SECONDS = 60
RECONNECT_SECONDS = 30
POOL_SIZE = 10

_WRITER_LOCK = int.from_bytes(b"handrail")
# What is read after the lock must include the last writer's commit, so the level is named. The
# timeouts free the lock from a machine that lost power, or a process that froze.
_BEGIN = f"""
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{BUSY_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '10min';
SELECT pg_advisory_xact_lock({_WRITER_LOCK})
"""
_KEEP_ALIVE = """
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3
"""
_UNLESS_IN_URL = {
    "application_name": "handrail",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
_OPERATORS_FAULTS = (
    psycopg.OperationalError,  # out of reach, full, locked, shut down
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.DataCorrupted,
    psycopg.errors.IndexCorrupted,
)


class Address:
    """A database URL, and a name for it that is safe to print."""

    def __init__(self, url: str) -> None:
        try:
            given = (
                conninfo_to_dict(url) if url.startswith(("postgresql://", "postgres://")) else {}
            )
        except psycopg.Error:  # its text quotes the URL
            given = {}
        host, port = str(given.get("host", "")), str(given.get("port", 5432))
        # An unescaped @ or / in a password spills it into the parts that errors show.
        if not given.get("dbname") or "@" in f"{host}{port}{given['dbname']}":
            raise SetupError(
                "HANDRAIL_DATABASE_URL must read postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
                " with any @, / or % in the password percent-encoded."
            )
        self.options: dict[str, Any] = {**_UNLESS_IN_URL, **given, "client_encoding": "UTF8"}
        self.name = f"the PostgreSQL database {given['dbname']} at {host or 'localhost'}:{port}"

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except _OPERATORS_FAULTS as error:
            cause = str(error).partition("\n")[0].rpartition(" failed: ")[2].rstrip(".")
            if isinstance(error, PoolTimeout):
                cause = f"no connection for {RECONNECT_SECONDS} seconds"
            raise StorageError(f"Can't use {self.name}: {' '.join(cause.split())}.") from error

    @contextmanager
    def connect(self) -> Iterator[psycopg.Connection[Any]]:
        """A connection of its own. Unlike a pool, it says at once why it can't connect."""
        with self.faults(), psycopg.connect(**self.options, autocommit=True) as connection:
            yield connection


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        self.address = Address(url)
        with self.address.connect() as connection:
            if connection.info.parameter_status("server_encoding") != "UTF8":
                raise SetupError(f"Create {self.address.name} with ENCODING 'UTF8'.")
        # Writers queue here first, so that those who wait hold none of the pool's connections.
        self._writer = threading.Lock()
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            # Bound by the client, a value needs no declared type, as in SQLite.
            kwargs=self.address.options
            | {"autocommit": True, "row_factory": dict_row, "cursor_factory": psycopg.ClientCursor},
            min_size=1,
            max_size=POOL_SIZE,
            configure=_configure,
            check=self._check,
            reconnect_timeout=2,  # `_borrow` asks again, so the pool never backs off for long
            open=True,
        )

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._connection() as connection:
            return _run(connection, sql, values)

    @contextmanager
    def transaction(self) -> Iterator["_Transaction"]:
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise StorageError(f"Can't use {self.address.name}: locked for {BUSY_SECONDS} seconds.")
        try:
            with self._connection() as connection:
                transaction = _Transaction(connection, self.address)
                try:
                    connection.execute(_BEGIN)
                    yield transaction
                    transaction.revoke()
                    if connection.info.transaction_status is not TransactionStatus.INTRANS:
                        # COMMIT would roll back, and report success.
                        raise StorageError("A statement failed, so its transaction was undone.")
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
            self._writer.release()

    def migrate(self, tables: Tables) -> None:
        if not _missing(self, tables):
            return
        with self.transaction() as transaction:
            transaction.connection.execute(
                "CREATE TABLE IF NOT EXISTS handrail_migrations"
                " (tables TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (tables, name))"
            )
            for name in _missing(transaction, tables):  # another process may have been first
                for statement in statements(tables.migrations[name]):
                    transaction.execute(dialect.migration(statement))
                transaction.insert("handrail_migrations", {"tables": tables.name, "name": name})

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
        """Waits out a restart. A statement that was sent is never sent again."""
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


class _Transaction(Sql):
    """Revocable, because a tool that timed out may wake later and try to go on writing."""

    def __init__(self, connection: Connection, address: Address) -> None:
        self.connection = connection
        self._address = address
        self._open = True
        self._in_use = threading.Lock()

    def run(self, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
        with self._in_use, self._address.faults():
            if not self._open:
                raise StorageError("This transaction has ended.")
            return _run(self.connection, sql, values)

    def transaction(self) -> nullcontext[Sql]:
        return nullcontext(self)

    def revoke(self) -> None:
        self._open = False
        while not self._in_use.acquire(timeout=0.05):
            with suppress(psycopg.Error):
                self.connection.cancel_safe(timeout=5)
        self._in_use.release()


def _configure(connection: Connection) -> None:
    dialect.adapt(connection)
    connection.execute(_KEEP_ALIVE)


def _run(connection: Connection, sql: str, values: Sequence[Any]) -> tuple[list[Row], int]:
    cursor = connection.execute(dialect.query(sql), [dialect.value(value) for value in values])
    return cursor.fetchall() if cursor.description else [], cursor.rowcount


def _missing(db: Sql, tables: Tables) -> list[str]:
    applied = set()
    if db.value("SELECT to_regclass('handrail_migrations')"):
        rows = db.rows("SELECT name FROM handrail_migrations WHERE tables = ?", tables.name)
        applied = {row["name"] for row in rows}
    if unknown := applied - set(tables.migrations):
        raise NewerDatabase(tables.name, unknown)
    return [name for name in tables.migrations if name not in applied]
