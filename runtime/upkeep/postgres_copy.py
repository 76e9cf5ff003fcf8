"""Copies SQLite files into PostgreSQL, whatever tables they have, and reads all of it back."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.sql import SQL, Identifier

from handrail.storage import fence
from handrail.storage.errors import StorageError, UnportableSql
from handrail.storage.postgres_dialect import Dialect
from handrail.storage.postgres_values import adapt, storable
from handrail.storage.sqlite import MIGRATIONS_TABLE, faults

T = TypeVar("T")

_ROWS_A_REPORT = 10_000


class PostgresCopy:
    """A copy within the connection's open transaction. The files must not change meanwhile."""

    def __init__(self, connection: psycopg.Connection[Any], say: Callable[[str], None]) -> None:
        self._target, self._say = connection, say
        self.rows: dict[str, int] = {}

    def tables(self, path: Path) -> None:
        """Copy every table. One that PostgreSQL lacks is made from SQLite's definition."""
        with _reading(path) as source:
            found = source.execute(
                "SELECT name, type, sql FROM sqlite_master"
                " WHERE name NOT GLOB 'sqlite_*' AND name NOT GLOB ? AND tbl_name <> ?",
                (f"{fence.PREFIX}*", MIGRATIONS_TABLE),
            ).fetchall()
            tables = _parents_first(source, [name for name, kind, _ in found if kind == "table"])
            definitions = dict.fromkeys(tables, "") | {name: sql for name, _, sql in found}
            for name, sql in definitions.items():
                if not self._relation(name):
                    with _naming(name):
                        self._target.execute(Dialect().translate(sql).sql, {})
            # Migrations may have put in rows, which the pilot has too.
            names = SQL(", ").join(Identifier(self._relation(table)) for table in tables)
            self._target.execute(SQL("TRUNCATE {}").format(names))
            for table in tables:
                listed = source.execute("SELECT name FROM pragma_table_info(?)", [table])
                columns = {column: column for (column,) in listed}
                self._copy(source, table, self._relation(table), columns)
                self._continue_counting(source, table)
            self._target.cursor().executemany(
                "INSERT INTO handrail_migrations VALUES (%s, %s) ON CONFLICT DO NOTHING",
                source.execute(f"SELECT migration_set, name FROM {MIGRATIONS_TABLE}"),
            )

    def conversations(self, path: Path) -> None:
        """Copy checkpoints through the saver, as their layouts differ, and their writes as rows."""
        saver, count = PostgresSaver(self._target), 0
        with _reading(path) as source, _naming("checkpoints"):
            rows = source.execute(
                "SELECT thread_id, checkpoint_ns, parent_checkpoint_id, type, checkpoint, metadata"
                " FROM checkpoints"
            )
            for thread, space, parent, kind, stored, metadata in self._told("checkpoints", rows):
                checkpoint = saver.serde.loads_typed((kind, stored))
                at: RunnableConfig = {
                    "configurable": {
                        "thread_id": thread,
                        "checkpoint_ns": space,
                        "checkpoint_id": parent,
                    }
                }
                versions = checkpoint["channel_versions"]
                saved = saver.put(at, checkpoint, json.loads(metadata or "{}"), versions)
                if saver.get(saved) != checkpoint:
                    raise _differs("checkpoints")
                count += 1
            self._done("checkpoints", count)
            keys = ("thread_id", "checkpoint_ns", "checkpoint_id", "task_id", "task_path", "idx")
            columns = {name: name for name in (*keys, "channel", "type")} | {"value": "blob"}
            self._copy(source, "writes", "checkpoint_writes", columns)

    def _copy(
        self, source: sqlite3.Connection, table: str, into: str, columns: dict[str, str]
    ) -> None:
        """`columns` maps each of SQLite's names to PostgreSQL's."""
        with _naming(table):
            empty = self._target.execute(SQL("SELECT * FROM {} LIMIT 0").format(Identifier(into)))
            there = {each.name for each in empty.description or ()}
            theirs = [name if name in there else name.lower() for name in columns.values()]
            place = (SQL(", ").join(map(Identifier, theirs)), Identifier(into))
            ours = ", ".join(map(_quoted, columns))
            rows = source.execute(f"SELECT {ours} FROM {_quoted(table)}")

            sent, stored = _Tally(), _Tally()
            with self._target.cursor().copy(SQL("COPY {1} ({0}) FROM STDIN").format(*place)) as to:
                for row in self._told(table, rows):
                    to.write_row(values := [storable(value) for value in row])
                    sent.add(values)
            with self._target.cursor("read_back") as cursor:
                adapt(cursor)
                cursor.itersize = 1000
                for row in cursor.execute(SQL("SELECT {} FROM {}").format(*place)):
                    stored.add(row)
        if vars(sent) != vars(stored):
            raise _differs(table)
        self._done(into, sent.rows)

    def _continue_counting(self, source: sqlite3.Connection, table: str) -> None:
        """A new row gets a number that none has had, not even one that was deleted."""
        relation = Identifier(self._relation(table))
        [(last,)] = source.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = ?", [table])
        keys = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attidentity > ''"
        for (key,) in self._target.execute(keys, [relation.as_string()]).fetchall():
            highest = SQL("GREATEST(MAX({}), {})").format(Identifier(key), last or 0)
            restart = "SELECT setval(pg_get_serial_sequence({0}, {1}), {2}) FROM {3} HAVING {2} > 0"
            self._target.execute(SQL(restart).format(relation.as_string(), key, highest, relation))

    def _relation(self, name: str) -> str:
        """A table's or index's name in PostgreSQL, which lowers unquoted names. Empty if absent."""
        here = "SELECT 1 FROM pg_class WHERE relname = %s AND pg_table_is_visible(oid)"
        spellings = (name, name.lower())
        return next((each for each in spellings if self._target.execute(here, [each]).rowcount), "")

    def _told(self, table: str, rows: Iterable[T]) -> Iterator[T]:
        for count, row in enumerate(rows, 1):
            yield row
            if count % _ROWS_A_REPORT == 0:
                self._say(f"{table}: {count:,} so far")

    def _done(self, table: str, count: int) -> None:
        self.rows[table] = count
        if count:
            self._say(f"{table}: {count:,} copied and checked")


class _Tally:
    """A count of rows and a sum of their hashes, which don't depend on the rows' order."""

    def __init__(self) -> None:
        self.rows, self.sum = 0, 0

    def add(self, row: Sequence[Any]) -> None:
        self.rows += 1
        self.sum += hash(tuple(row))


def _parents_first(source: sqlite3.Connection, tables: list[str]) -> list[str]:
    by_lower_name = {table.lower(): table for table in tables}
    order: TopologicalSorter[str] = TopologicalSorter()
    for table in tables:
        keys = source.execute('SELECT LOWER("table") FROM pragma_foreign_key_list(?)', [table])
        order.add(table, *({by_lower_name.get(parent, table) for (parent,) in keys} - {table}))
    try:
        return list(order.static_order())
    except CycleError as error:
        raise _refusal(error.args[1][0], "its foreign keys form a circle") from None


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    with faults(path), closing(sqlite3.connect(path)) as source:
        yield source


@contextmanager
def _naming(table: str) -> Iterator[None]:
    try:
        yield
    except UnportableSql as error:
        raise _refusal(table, error.cause) from None
    except psycopg.OperationalError:
        raise  # the database's fault, and not the table's
    except psycopg.Error as error:
        column = re.search(r", column ([^:]+):", error.diag.context or "")
        cause = error.diag.message_primary or str(error)
        raise _refusal(f"{table}.{column[1]}" if column else table, cause) from error


def _differs(table: str) -> StorageError:
    return _refusal(table, "its copy differs, as when a value doesn't fit its column's type")


def _refusal(table: str, cause: str) -> StorageError:
    return StorageError(f"PostgreSQL can't take {table}: {cause}. Nothing was moved.")


def _quoted(name: str) -> str:
    return Identifier(name).as_string()
