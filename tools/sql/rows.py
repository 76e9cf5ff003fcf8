"""One table's rows by primary key, inside a transaction: reading, comparing and writing them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from handrail.tools.errors import Denied, Stale
from handrail.tools.plan import RowChange
from handrail.tools.sql.database import Access, Database, Refused, Table, words_in
from handrail.tools.sql.dialects import Column, Cursor
from handrail.tools.words import sentence

Row = dict[str, Any]
_KEYS_AT_ONCE = 100
_MARK = "\0"  # stands for a parameter until the SQL's own percent signs are escaped


@dataclass(frozen=True)
class Rows:
    access: Access
    table: Table
    cursor: Cursor

    @property
    def db(self) -> Database:
        return self.access.db

    def key_of(self, row: Mapping[str, Any]) -> str:
        """The key as JSON, or "" if the database has yet to generate it."""
        key = {name: row.get(name) for name in self.table.key}
        return "" if None in key.values() else json.dumps(key, ensure_ascii=False)

    def fetched(self, columns: Sequence[Column]) -> list[list[Any]]:
        rows = self.db.dialect.settled(self.cursor, columns, self.cursor.fetchall())
        return [[{"hex": v.hex()} if isinstance(v, bytes) else v for v in row] for row in rows]

    def now(self, rows: Sequence[Row], where: str = "TRUE", lock: bool = False) -> dict[str, Row]:
        """The given rows as they are now, by their keys, if they exist and meet a condition."""
        dialect, columns = self.db.dialect, self.table.columns
        shown = ", ".join(dialect.shown(it, self.db.quoted(name)) for name, it in columns.items())
        found, keyed = {}, [row for row in rows if self.key_of(row)]
        for start in range(0, len(keyed), _KEYS_AT_ONCE):
            some = keyed[start : start + _KEYS_AT_ONCE]
            keys = " OR ".join([self._is_key()] * len(some))
            self._run(
                f"SELECT {shown} FROM {self.table.sql} WHERE ({keys}) AND ({where})"
                + dialect.lock * lock,
                [(name, row[name]) for row in some for name in self.table.key],
            )
            for values in self.fetched([*columns.values()]):
                row = dict(zip(columns, values, strict=True))
                found[self.key_of(row)] = row
        return found

    def compared(self, changes: Sequence[RowChange], lock: bool = False) -> dict[str, Row]:
        """The rows as they are now. Raises `Stale` unless each is as the change found it."""
        found = self.now([row_of(c) for c in changes], self.access.scope(self.table), lock)
        for change in changes:
            key, before = self.key_of(row_of(change)), change["before"]
            if (key in found) != bool(before) or not _holds(found.get(key), before or {}):
                raise Stale(sentence("sql.moved_on", table=self.table.name, key=key))
        return found

    def check_stay_in_scope(self, changes: Sequence[RowChange]) -> None:
        """Try the caller's condition on each row as it would be. The write checks the real rows."""
        db, table, scope = self.db, self.table, self.access.scope(self.table)
        every = [*table.columns.values(), *table.hidden]
        named = {c["name"]: c for c in every if words_in(c["name"]) <= words_in(scope)}
        for change in changes:
            after, before = change["after"] or {}, change["before"]
            given = [name for name in named if name in after]
            if scope == "TRUE" or (not given if before else len(given) < len(named)):
                continue  # it is as before, or rests on a value that the database will set
            values = (
                f"{db.dialect.stored(it, _MARK) if name in after else self.db.quoted(name)}"
                f" AS {self.db.quoted(name)}"
                for name, it in named.items()
            )
            old = f" FROM {table.sql} WHERE {self._is_key()}" if before else ""
            self._run(
                f"SELECT 1 FROM (SELECT {', '.join(values) or 1}{old})"
                f" AS {self.db.quoted(table.place[1])} WHERE {scope}",
                [(n, after[n]) for n in given] + [(n, before[n]) for n in table.key if before],
            )
            if not self.cursor.fetchall():
                raise Denied(sentence("sql.not_yours", table=table.name))

    def write(self, changes: Sequence[RowChange]) -> Iterator[Row]:
        """Make the changes, and read them back. Yields what the database set in each row."""
        wanted = [self._write(change) for change in changes]
        found = self.now(wanted, self.access.scope(self.table), lock=True)
        for change, row in zip(changes, wanted, strict=True):
            now, after = found.get(self.key_of(row)), change["after"]
            if after is not None and now is None:
                raise Denied(sentence("sql.not_yours", table=self.table.name))
            if not _is_after(now, change):
                raise Refused("the database would not keep the approved values as they are")
            planned = row_of(change)
            yield {k: v for k, v in (now or {}).items() if k not in planned or planned[k] != v}

    def outcome(self, changes: Sequence[RowChange]) -> bool | None:
        """Whether the changes were made, as far as the rows can tell."""
        found = self.now([row_of(change) for change in changes])
        keyed = [(c, found.get(key)) for c in changes if (key := self.key_of(row_of(c)))]
        if keyed and all(_is_after(now, change) for change, now in keyed):
            return True
        return False if keyed and all(now == change["before"] for change, now in keyed) else None

    def _write(self, change: RowChange) -> Row:
        """Returns the row with its key, which the database may have generated."""
        db, table, row = self.db, self.table, row_of(change)
        after = {
            name: value
            for name, value in (change["after"] or {}).items()
            if "computed" not in table.columns[name]
        }
        names, key = [*map(self.db.quoted, after)], [(name, row.get(name)) for name in table.key]
        if change["after"] is None:
            self._run(f"DELETE FROM {table.sql} WHERE {self._is_key()}", key)
        elif change["before"] and after:
            sets = ", ".join(f"{name} = {_MARK}" for name in names)
            sql = f"{db.dialect.update} {table.sql} SET {sets} WHERE {self._is_key()}"
            self._run(sql, [*after.items(), *key])
        elif not change["before"]:
            marks = ", ".join(_MARK * len(after))
            sql = db.dialect.insert.format(table.sql, ", ".join(names), marks)
            missing = [table.columns[name] for name in table.key if name not in row]
            shown = (db.dialect.shown(it, self.db.quoted(it["name"])) for it in missing)
            returns = missing and db.writer.dialect.insert_returning
            self._run(sql + f" RETURNING {', '.join(shown)}" * bool(returns), [*after.items()])
            if not missing:
                return row
            made = self.fetched(missing)[0] if returns else [str(self.cursor.lastrowid)]
            return row | {it["name"]: value for it, value in zip(missing, made, strict=False)}
        return row

    def _is_key(self) -> str:
        return " AND ".join(f"{self.db.quoted(name)} = {_MARK}" for name in self.table.key)

    def _run(self, sql: str, values: Sequence[tuple[str, Any]]) -> None:
        dialect, columns = self.db.dialect, self.table.columns
        sql = sql.replace("%", "%%") if dialect.mark == "%s" else sql
        parameters = [dialect.parameter(columns[name], value) for name, value in values]
        self.cursor.execute(sql.replace(_MARK, dialect.mark), parameters)


def row_of(change: RowChange) -> Row:
    return {**(change["before"] or {}), **(change["after"] or {})}


def _holds(row: Row | None, values: Row) -> bool:
    return all(row and name in row and row[name] == value for name, value in values.items())


def _is_after(now: Row | None, change: RowChange) -> bool:
    return now is None if change["after"] is None else bool(now) and _holds(now, change["after"])
