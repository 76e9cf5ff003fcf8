"""Where a PostgreSQL database is, and what to tell its operator when it can't be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import PoolTimeout

from handrail.storage.errors import (
    BrokenConstraint,
    Overtaken,
    SetupError,
    Spoilt,
    StorageError,
    UnportableSql,
)

RECONNECT_SECONDS = 30

_UNLESS_IN_URL = {
    "application_name": "handrail",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
_CONSTRAINTS = {"23502": "NOT NULL", "23503": "FOREIGN KEY", "23505": "UNIQUE", "23514": "CHECK"}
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
        except psycopg.errors.InFailedSqlTransaction as error:
            raise Spoilt from error
        except (psycopg.errors.DeadlockDetected, psycopg.errors.SerializationFailure) as error:
            raise Overtaken from error
        except psycopg.IntegrityError as error:  # its text quotes the row
            about, kind = error.diag, _CONSTRAINTS.get(error.sqlstate or "", "A")
            rule = about.constraint_name or f"{about.table_name}.{about.column_name}"
            raise BrokenConstraint(f"{kind} constraint failed: {rule}") from None
        except _OPERATORS_FAULTS as error:
            cause = str(error).partition("\n")[0].rpartition(" failed: ")[2].rstrip(".")
            if isinstance(error, PoolTimeout):
                cause = f"no connection for {RECONNECT_SECONDS} seconds"
            raise StorageError(f"Can't use {self.name}: {' '.join(cause.split())}.") from error
        except psycopg.DataError as error:  # its text quotes the value
            kind = type(error).__name__
            raise UnportableSql(f"a value doesn't fit its type ({kind})") from None
        except psycopg.ProgrammingError as error:  # syntax, a function or a mix of types
            raise UnportableSql(error.diag.message_primary or str(error)) from error

    @contextmanager
    def connect(self) -> Iterator[psycopg.Connection[Any]]:
        """A connection of its own. Unlike a pool, it says at once why it can't connect."""
        with self.faults(), psycopg.connect(**self.options, autocommit=True) as connection:
            if self._shares_sessions(connection):
                raise SetupError(
                    f"Can't use {self.name}: it is behind a pooler in transaction or statement "
                    "mode. Handrail's locks belong to a session, and would pass to other clients. "
                    "Connect directly, or set pgbouncer's pool_mode to session."
                )
            yield connection

    def tables(self) -> set[str]:
        found = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        with self.connect() as connection:
            return {name for (name,) in connection.execute(found)}

    def _shares_sessions(self, connection: psycopg.Connection[Any]) -> bool:
        """Whether a client's server process changes, or also serves another client."""

        def process_of(client: psycopg.Connection[Any]) -> tuple[int, ...] | None:
            return client.execute("SELECT pg_backend_pid()", prepare=False).fetchone()

        if (own := process_of(connection)) == (connection.info.backend_pid,):
            return False  # a pooler announces a made-up number
        with psycopg.connect(**self.options, autocommit=True) as other:
            # Twice in a row, as a pooler may hand its connections out in rotation.
            return any(
                (process_of(client) == own) != (client is connection)
                for client in (connection, other, connection) * 3
            )
