"""All that differs between PostgreSQL, MariaDB and SQLite, beyond their grammar.

A planned value must go into JSON and back unchanged. The servers' values travel as the server's
own text for them. SQLite's are numbers, text and bytes already.
"""

import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from decimal import Decimal
from typing import Any

from sqlalchemy import types
from sqlalchemy.dialects import mysql
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlglot import Dialect as Grammar

Column = ReflectedColumn
Cursor = Any
Rows = Sequence[Sequence[Any]]


class Dialect:
    grammar: Grammar
    driver: str
    mark = "%s"
    fence: str
    """Ends a subquery, so that no outer condition is tried on the rows that it leaves out."""
    exactly = ""
    """Follows a text literal, so that the user "Bob" is not taken for "bob"."""
    lock = " FOR UPDATE"
    insert = "INSERT INTO {} ({}) VALUES ({})"
    update = "UPDATE"
    triggers: str
    """SQL for the name, events and code of each trigger on the table `schema`.`name`."""
    references: str
    """SQL for each column of each foreign key to a table: the schema and name of the key's table,
    the key's name, the two columns, and its rules for an update and a delete. A row of NULLs
    says that the account may not be shown them all."""
    rights = ""
    """SQL for each table that the account may use, with its right to it."""

    def prepare(self, connection: Any, writes: bool, seconds: float) -> None:
        """Set up a new connection, so that it reads quotes as the parser does."""

    def begin(self, cursor: Cursor, writes: bool, seconds: float) -> None:
        raise NotImplementedError

    def stored(self, column: Column, value: str) -> str:
        """SQL for what the column would hold of a value."""
        return value

    def shown(self, column: Column, value: str) -> str:
        """SQL for what the column would hold of a value, in the form that a plan keeps."""
        return value

    def settled(self, cursor: Cursor, columns: Sequence[Column], rows: Rows) -> Rows:
        """The rows of a query made of `shown` values, as their columns would hold them."""
        return rows

    def parameter(self, column: Column, value: Any) -> Any:
        return bytes.fromhex(value["hex"]) if isinstance(value, dict) else value

    def describe(self, cursor: Cursor, schema: str, table: str, columns: Sequence[Any]) -> str:
        """Add to the columns what reflection lacks. Returns why the table can't be written."""
        return ""

    def explain(self, error: Any) -> tuple[str, bool]:
        """The error's text, without any row's values, and whether trying later may help."""
        raise NotImplementedError


class Postgres(Dialect):
    grammar, driver = Grammar.get_or_raise("postgres"), "postgresql+psycopg"
    fence = "OFFSET 0"
    insert = "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES ({})"
    _TABLE = "(quote_ident(%(schema)s) || '.' || quote_ident(%(name)s))::regclass"
    _RULE = "CASE WHEN {} IN ('a', 'r') THEN 'RESTRICT' ELSE 'CASCADE' END"
    triggers = f"""SELECT tgname, pg_get_triggerdef(t.oid), prosrc
        FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
        WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgrelid = {_TABLE}"""
    references = f"""SELECT nspname, relname, conname, a.attname, b.attname,
          {_RULE.format("confupdtype")}, {_RULE.format("confdeltype")}
        FROM pg_constraint CROSS JOIN unnest(conkey, confkey) AS k(own, other)
        JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, own)
        JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, other)
        WHERE confrelid = {_TABLE}"""
    rights = """SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END
          || relname, what
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
          unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE']) AS what
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
          AND has_table_privilege(c.oid, what)
        UNION ALL SELECT '*', 'SUPERUSER' FROM pg_roles WHERE rolname = current_user AND rolsuper"""

    def prepare(self, connection: Any, writes: bool, seconds: float) -> None:
        from psycopg.types.string import TextLoader

        connection.prepare_threshold = None  # as below: a pooler may change the session
        for kind in ("numeric", "date", "interval"):  # Python's interval would lose its months
            connection.adapters.register_loader(kind, TextLoader)

    def begin(self, cursor: Cursor, writes: bool, seconds: float) -> None:
        cursor.execute(
            f"BEGIN {'ISOLATION LEVEL READ COMMITTED' if writes else 'READ ONLY'};"
            f"SET LOCAL statement_timeout = {round(seconds * 1000)};"
            f"SET LOCAL lock_timeout = {round(seconds * 500)};"
            "SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 3;"
            "SET LOCAL datestyle = ISO"  # the others name a zone by letters, such as CST
        )

    def stored(self, column: Any, value: str) -> str:
        return f"CAST({value} AS {column['cast']})"

    def shown(self, column: Column, value: str) -> str:
        return f"CAST({self.stored(column, value)} AS text)"

    def describe(self, cursor: Cursor, schema: str, table: str, columns: Sequence[Any]) -> str:
        # A cast to a text type with a length would cut a value that the column refuses.
        cursor.execute(
            "SELECT attname, format_type(atttypid, CASE WHEN atttypid IN ('varchar'::regtype,"
            " 'bpchar'::regtype, 'varchar[]'::regtype) THEN -1 ELSE atttypmod END)"
            f" FROM pg_attribute WHERE attrelid = {self._TABLE}",
            {"schema": schema, "name": table},
        )
        casts = dict(cursor.fetchall())
        for column in columns:
            column["cast"] = casts[column["name"]]
        return ""

    def explain(self, error: Any) -> tuple[str, bool]:
        state = error.sqlstate or ("08" if type(error).__name__ == "OperationalError" else "")
        text = error.diag.message_primary or str(error)  # its detail quotes whole rows
        return text, state.startswith(("08", "40", "53", "55P", "57P"))


class MariaDb(Dialect):
    grammar, driver = Grammar.get_or_raise("mysql"), "mysql+pymysql"
    fence, exactly = "LIMIT 18446744073709551615", " COLLATE utf8mb4_bin"
    triggers = """SELECT trigger_name, CONCAT(event_manipulation, ' ON'), action_statement
        FROM information_schema.triggers
        WHERE event_object_schema = %(schema)s AND event_object_table = %(name)s"""
    _OWN = "grantee = CONCAT('''', REPLACE(CURRENT_USER(), '@', '''@'''), '''')"
    references = f"""SELECT k.table_schema, k.table_name, k.constraint_name, k.column_name,
          k.referenced_column_name, r.update_rule, r.delete_rule
        FROM information_schema.key_column_usage k
        LEFT JOIN information_schema.referential_constraints r
          ON r.constraint_schema = %(schema)s AND r.constraint_name = k.constraint_name
        WHERE k.table_schema = %(schema)s
          AND k.referenced_table_schema = %(schema)s AND k.referenced_table_name = %(name)s
        UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM DUAL
        WHERE 'REFERENCES' NOT IN
          (SELECT privilege_type FROM information_schema.user_privileges WHERE {_OWN}
          UNION SELECT privilege_type FROM information_schema.schema_privileges
          WHERE {_OWN} AND %(schema)s LIKE table_schema)"""
    rights = f"""SELECT '*', privilege_type FROM information_schema.user_privileges
          WHERE {_OWN} AND privilege_type <> 'USAGE'
        UNION SELECT CONCAT(table_schema, '.*'), privilege_type
          FROM information_schema.schema_privileges WHERE {_OWN} AND privilege_type <> 'REFERENCES'
        UNION SELECT IF(table_schema = DATABASE(), table_name, CONCAT(table_schema, '.',
          table_name)), privilege_type FROM information_schema.table_privileges WHERE {_OWN}"""

    def prepare(self, connection: Any, writes: bool, seconds: float) -> None:
        is_mariadb = "MariaDB" in connection.get_server_info()
        limit = f"statement_time = {seconds}" if is_mariadb else f"execution_time = {seconds}e3"
        connection.set_character_set("utf8mb4")
        for kind in (10, 11, 246):  # the protocol's DATE, TIME and DECIMAL stay as text
            connection.decoders.pop(kind, None)  # "08:30:00", and not a duration
        connection.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        connection.query(
            "SET sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO',"
            f" max_{limit}, innodb_lock_wait_timeout = {max(1, int(seconds / 2))}"
        )

    def begin(self, cursor: Cursor, writes: bool, seconds: float) -> None:
        cursor.execute(f"START TRANSACTION READ {'WRITE' if writes else 'ONLY'}")

    def stored(self, column: Column, value: str) -> str:
        match kind := column["type"]:
            case mysql.BIT():
                cast = "UNSIGNED"
            case types.Integer() | mysql.YEAR():
                cast = "DECIMAL(65)"
            case mysql.FLOAT():  # its own text has only six digits
                return f"CAST(CAST({value} AS FLOAT) AS DOUBLE)"
            case types.Float():
                cast = "DOUBLE"
            case types.Numeric():
                cast = f"DECIMAL({kind.precision}, {kind.scale})"
            case mysql.DATETIME() | mysql.TIMESTAMP() | mysql.TIME():
                cast = f"{'TIME' if isinstance(kind, mysql.TIME) else 'DATETIME'}({kind.fsp or 0})"
            case types.Date():
                cast = "DATE"
            case types.CHAR():
                return f"RTRIM({value})"
            case types.Uuid():
                cast = "UUID"
            case types.String() | types.JSON():
                return value
            case _:
                cast = f"BINARY({kind.length})" if isinstance(kind, types.BINARY) else "BINARY"
        return f"CAST({value} AS {cast})"

    def shown(self, column: Column, value: str) -> str:
        is_bytes = self.stored(column, "").startswith("CAST( AS BINARY")
        stored = self.stored(column, value)
        return stored if is_bytes else f"CAST({stored} AS CHAR)"

    def settled(self, cursor: Cursor, columns: Sequence[Column], rows: Rows) -> Rows:
        """A SELECT only warns of a value that a change would refuse, such as 'abc' for a number."""
        for level, code, text in cursor.connection.show_warnings() if cursor.warning_count else ():
            if level != "Note":
                raise cursor.connection.DataError(code, text)
        return rows

    def parameter(self, column: Column, value: Any) -> Any:
        is_exact = isinstance(
            column["type"], types.Integer | mysql.YEAR | mysql.BIT | mysql.DECIMAL
        )
        return Decimal(value) if is_exact and value else super().parameter(column, value)

    def describe(self, cursor: Cursor, schema: str, table: str, columns: Sequence[Any]) -> str:
        cursor.execute(
            "SELECT engine FROM information_schema.tables JOIN information_schema.engines USING"
            " (engine) WHERE table_schema = %s AND table_name = %s AND transactions <> 'YES'",
            (schema, table),
        )
        return "".join(f"its engine, {name}, has no transactions" for (name,) in cursor.fetchall())

    def explain(self, error: Any) -> tuple[str, bool]:
        code, text = error.args if len(error.args) == 2 else (2000, "the connection is closed")
        text = re.sub(r"(entry|value:|record) '.*'(?= for | from |, |$)", r"\1", text, flags=re.S)
        return text, code in (0, 1053, 1205, 1213, 1927) or 2000 <= code < 3000


class Sqlite(Dialect):
    grammar, driver = Grammar.get_or_raise("sqlite"), "sqlite+pysqlite"
    mark, lock = "?", ""
    fence = "LIMIT -1 OFFSET 0"
    # A table's own ON CONFLICT REPLACE would delete rows that nobody was shown.
    insert, update = "INSERT OR ABORT INTO {} ({}) VALUES ({})", "UPDATE OR ABORT"
    triggers = """SELECT name, sql, sql FROM sqlite_master
        WHERE type = 'trigger' AND tbl_name = :name COLLATE NOCASE"""
    references = """SELECT :schema, m.name, f.id, f."from", coalesce(f."to",
          (SELECT name FROM pragma_table_info(:name) WHERE pk = f.seq + 1)),
          f.on_update, f.on_delete
        FROM sqlite_master m, pragma_foreign_key_list(m.name) f
        WHERE m.type = 'table' AND f."table" = :name COLLATE NOCASE"""

    def prepare(self, connection: Any, writes: bool, seconds: float) -> None:
        connection.execute(f"PRAGMA {'foreign_keys' if writes else 'query_only'} = ON")
        connection.execute(f"PRAGMA busy_timeout = {round(seconds * 500)}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 50_000_000)

    def begin(self, cursor: Cursor, writes: bool, seconds: float) -> None:
        connection, deadline = cursor.connection, time.monotonic() + seconds
        connection.set_progress_handler(
            lambda: connection.in_transaction and time.monotonic() > deadline, 100_000
        )
        cursor.execute("BEGIN IMMEDIATE" if writes else "BEGIN")

    def describe(self, cursor: Cursor, schema: str, table: str, columns: Sequence[Any]) -> str:
        """Only a lone key that is spelt INTEGER counts up, and that is the one without an index."""
        cursor.execute("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'", [table])
        is_counted = not cursor.fetchall()
        for column in columns:
            column["autoincrement"] = is_counted and column["primary_key"] == 1
        return ""

    def settled(self, cursor: Cursor, columns: Sequence[Column], rows: Rows) -> Rows:
        """No cast does what a column's affinity does, so the values pass through such columns."""
        kinds = (str(column["type"]).removeprefix("NULL") for column in columns)
        fields = ", ".join(f"c{at} {kind}" for at, kind in enumerate(kinds))
        with closing(sqlite3.connect(":memory:")) as scratch:
            scratch.execute(f"CREATE TABLE t ({fields})")
            scratch.executemany(f"INSERT INTO t VALUES ({','.join('?' * len(columns))})", rows)
            return scratch.execute("SELECT * FROM t").fetchall()

    def explain(self, error: Any) -> tuple[str, bool]:
        name = getattr(error, "sqlite_errorname", "")
        text = "it ran past the time limit" if name == "SQLITE_INTERRUPT" else str(error)
        return text, name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


DIALECTS = {
    **dict.fromkeys(("postgresql", "postgres"), Postgres()),
    **dict.fromkeys(("mariadb", "mysql"), MariaDb()),
    "sqlite": Sqlite(),
}
