"""One database as an author opened it to an agent: connections, tables, and each caller's rows."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cachetools.func import ttl_cache
from sqlalchemy import URL, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchTableError, TimeoutError
from sqlglot import Dialect, exp
from sqlglot.errors import OptimizeError, SqlglotError

from handrail.storage.errors import SetupError
from handrail.tools.context import ToolContext
from handrail.tools.declarations import Label
from handrail.tools.errors import BusinessError, Unavailable
from handrail.tools.sql.dialects import DIALECTS, Column, Cursor, Sqlite
from handrail.tools.words import sentence

SCHEMA_SECONDS = 60
"""How long a read trusts what it knows of a table. A change always looks again."""


class Refused(BusinessError):
    """The statement was not run. The cause is SQL's own English, for the model to mend."""

    def __init__(self, cause: str) -> None:
        super().__init__(sentence("sql.refused", cause=cause[:500]))


@contextmanager
def refusing_faults() -> Iterator[None]:
    """Turns what sqlglot can't handle in a statement into a refusal, for the model to mend."""
    try:
        yield
    except RecursionError:
        raise Refused("it is nested too deeply") from None
    except OptimizeError as error:
        raise Refused(f"{error}; see sql_schema") from None
    except SqlglotError as error:
        raise Refused(str(error)) from None


@dataclass(frozen=True, eq=False)
class Grant:
    """What `sql_tools` was given."""

    tables: Sequence[str]
    writable: list[str]
    hidden: Mapping[str, Collection[str]]
    rows: Mapping[str, str | Callable[[ToolContext], str]]
    labels: Mapping[str, Label]
    max_rows: int
    max_changed: int
    timeout: float


@dataclass(frozen=True)
class Table:
    name: str
    """As the author listed it."""
    sql: str
    place: tuple[str, str]
    """Its schema, and its name there."""
    columns: Mapping[str, Column]
    """Without the hidden ones."""
    hidden: Sequence[Column]
    key: Sequence[str]


def checked_url(text: str | URL) -> URL:
    """The URL with the driver whose errors we know, and with a file's whole path."""
    try:
        url = make_url(text)
        url = url.set(drivername=DIALECTS[url.get_backend_name()].driver)
    except (ArgumentError, KeyError, ValueError):
        raise SetupError("A database's URL starts postgresql://, mysql:// or sqlite:///.") from None
    is_file = url.get_backend_name() == "sqlite"
    return url.set(database=str(Path(url.database or "").resolve())) if is_file else url


def destination_of(url: URL) -> str:
    where = {key: url.query[key] for key in ("host", "port", "unix_socket") if key in url.query}
    bare = URL.create(url.get_backend_name(), None, None, url.host, url.port, url.database, where)
    return str(bare)


class Database:
    def __init__(self, url: URL, grant: Grant) -> None:
        self.dialect, self.grant = DIALECTS[url.get_backend_name()], grant
        if isinstance(self.dialect, Sqlite) and not Path(url.database or "").is_file():
            raise Refused(f"there is no database at {url.database}")  # connecting would make one
        self.reader, self.writer = self._engine(url, writes=False), self._engine(url, writes=True)
        self.table = ttl_cache(None, SCHEMA_SECONDS)(self.reflect)
        self.quoted = cache(self._quoted)

    def _quoted(self, *names: str | None) -> str:
        grammar = self.dialect.grammar
        return ".".join(exp.to_identifier(name, True).sql(grammar) for name in names if name)

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[Cursor]:
        """Nothing was changed if this raises `Refused` or `Unavailable`. Any other error comes from
        the commit, which may have landed."""
        engine, is_committing = self.writer if writes else self.reader, False
        connection, cursor = self._begun(engine, writes)
        errors = engine.dialect.loaded_dbapi
        try:
            yield cursor
            is_committing = writes
            cursor.execute("COMMIT")
        except BaseException as error:
            try:
                cursor.execute("ROLLBACK")
            except errors.Error:
                connection.invalidate()
            if isinstance(error, errors.IntegrityError if is_committing else errors.Error):
                raise self._sorted(error) from None
            raise
        finally:
            connection.close()

    @contextmanager
    def inspector(self) -> Iterator[Any]:
        try:
            with self.writer.connect() as connection:
                yield inspect(connection)
        except DBAPIError as error:
            raise self._sorted(error.orig) from error.orig
        except TimeoutError:  # every pooled connection is in use
            raise Unavailable(sentence("sql.unavailable")) from None

    def reflect(self, name: str) -> Table:
        schema, _, bare = name.rpartition(".")
        with self.inspector() as inspector:
            try:
                columns = inspector.get_columns(bare, schema or None)
                key = inspector.get_pk_constraint(bare, schema or None)["constrained_columns"]
            except NoSuchTableError:
                raise Refused(f"sql_tools lists {name}, which the database lacks") from None
            place = (schema or inspector.default_schema_name, bare)
        hidden = self.grant.hidden.get(name, ())
        if strays := set(hidden) - {column["name"] for column in columns}:
            raise Refused(f"sql_tools hides {min(strays)}, which is no column of {name}")
        visible = {column["name"]: column for column in columns if column["name"] not in hidden}
        unseen = [column for column in columns if column["name"] in hidden]
        return Table(name, self.quoted(schema, bare), place, visible, unseen, key)

    def writable(self, name: str) -> Table:
        if name not in self.grant.writable:
            raise Refused(f"{name} is read-only; {', '.join(self.grant.writable)} can be changed")
        table = self.reflect(name)
        with self.transaction() as cursor:
            fault = self.dialect.describe(cursor, *table.place, [*table.columns.values()])
        if not (table.key and table.columns.keys() >= set(table.key)):
            fault = "it has no visible primary key"
        if fault:
            raise Refused(f"{name} can't be changed, as {fault}")
        return table

    def _engine(self, url: URL, writes: bool) -> Engine:
        def prepare(connection: Any, _: object) -> None:
            self.dialect.prepare(connection, writes, self.grant.timeout)

        pooling = {"pool_reset_on_return": None, "pool_pre_ping": writes}
        engine = create_engine(url, isolation_level="AUTOCOMMIT", **pooling)
        event.listen(engine, "connect", prepare, insert=True)
        return engine

    def _begun(self, engine: Engine, writes: bool, tries: int = 2) -> tuple[Any, Cursor]:
        """BEGIN also tests a pooled connection. If the server has closed it, a new one is made."""
        connection = None
        try:
            connection = engine.raw_connection()
            self.dialect.begin(cursor := connection.cursor(), writes, self.grant.timeout)
        except (engine.dialect.loaded_dbapi.Error, TimeoutError) as error:
            if connection:
                connection.invalidate()
                engine.dispose()
            if connection and tries > 1:
                return self._begun(engine, writes, tries - 1)
            raise Unavailable(sentence("sql.unavailable")) from error
        return connection, cursor

    def _sorted(self, error: Any) -> Exception:
        text, is_passing = self.dialect.explain(error)
        return Unavailable(sentence("sql.unavailable")) if is_passing else Refused(text)


@dataclass(frozen=True)
class Access:
    """The database as one caller may see it. Equal callers share their checked statements."""

    db: Database
    conditions: tuple[tuple[str, str], ...]
    user_id: str
    tenant: str

    @classmethod
    def of(cls, db: Database, context: ToolContext) -> "Access":
        rows = [(name, it(context) if callable(it) else it) for name, it in db.grant.rows.items()]
        return cls(db, tuple(rows), context.user_id, context.tenant)

    def scope(self, table: Table) -> str:
        """The condition that the caller's rows meet, as SQL."""
        if table.name not in self.db.grant.rows:
            return "TRUE"
        dialect = self.db.dialect
        user_id, tenant = (
            exp.Literal.string(value).sql(dialect.grammar) + dialect.exactly
            for value in (self.user_id, self.tenant)
        )
        return condition_in(dict(self.conditions)[table.name], dialect.grammar, user_id, tenant)


def condition_in(text: str, grammar: Dialect, user_id: str = "NULL", tenant: str = "NULL") -> str:
    """An author's condition on a table's rows, given the caller as SQL. It may use any SQL."""
    caller = {"user_id": exp.Var(this=user_id), "tenant": exp.Var(this=tenant)}
    with suppress(SqlglotError):
        condition = exp.replace_placeholders(exp.condition(text, dialect=grammar), **caller)
        if not condition.find(exp.Placeholder):
            return condition.sql(grammar, comments=False)
    raise SetupError(f"sql_tools: {text!r} is no SQL condition, with :user_id and :tenant.")


def words_in(code: str | None) -> set[str]:
    return set(re.findall(r"\w+", (code or "").lower()))
