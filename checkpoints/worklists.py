"""One shape for work that waits for a person, such as requests and hand-overs.

Each kind has its own table and says who may see a row. Listing, counting and paging are the same
for all, and so are numbering, closing and auditing for those that are tickets.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from handrail.checkpoints import audit
from handrail.checkpoints.errors import Conflict, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Condition, Row, Sql, first_of_any, marks

_PAGE = 500


class Page(NamedTuple):
    rows: list[Row]
    next: list[Any] | None
    """The last row's values of the order's columns, if more rows follow."""


@dataclass(frozen=True)
class Worklist:
    """The rows of a table that one person sees, in order."""

    table: str
    any_of: Sequence[Condition]
    """A row is listed if it meets one of these. Each should have an index."""
    order: Sequence[str] = ("id",)
    """Columns or expressions. The last is `id`, so that no two rows tie."""
    newest_first: bool = False

    def page(self, db: Sql, limit: int, after: Sequence[Any] | None = None) -> Page:
        """`after` is the `next` of the page before."""
        beyond, direction = ("<", "DESC") if self.newest_first else (">", "ASC")
        conditions = self.any_of
        if after:
            # The first column is named twice, as SQLite seeks by an expression's plain bound only.
            later = f"{self.order[0]} {beyond}= ? AND ({', '.join(self.order)}) {beyond}"
            conditions = [
                (f"{sql} AND {later} ({marks(after)})", [*values, after[0], *after])
                for sql, values in conditions
            ]
        order = ", ".join(f"{column} {direction}" for column in self.order)
        first, values = first_of_any(self.table, conditions, order, limit + 1)
        sorted_by = ", ".join(f"{column} AS key_{n}" for n, column in enumerate(self.order))
        rows = db.rows(f"SELECT *, {sorted_by} FROM {self.table} WHERE {first}", *values)
        keys = [[row.pop(f"key_{n}") for n in range(len(self.order))] for row in rows]
        return Page(rows[:limit], keys[limit - 1] if len(rows) > limit else None)

    def every(self, db: Sql) -> Iterator[Row]:
        yield from (page := self.page(db, _PAGE)).rows
        while page.next:
            yield from (page := self.page(db, _PAGE, page.next)).rows

    def count(self, db: Sql) -> int:
        either = " OR ".join(f"({sql})" for sql, _ in self.any_of)
        values = [value for _, values in self.any_of for value in values]
        return int(db.value(f"SELECT COUNT(*) FROM {self.table} WHERE {either}", *values))


@dataclass(frozen=True)
class Tickets:
    """A table of work that has a number, and that is `open` until one person closes it."""

    table: str
    prefix: str
    noun: str

    def number(self, ticket: Row) -> str:
        return f"{self.prefix}-{ticket['id']:05}"

    def numbered(self, ticket: Row) -> Row:
        return {"number": self.number(ticket), **ticket}

    def id_of(self, number: str) -> int:
        digits = re.fullmatch(rf"(?i:{self.prefix}-?)?([0-9]{{1,15}})", number.strip())
        if digits is None:
            raise self.missing(number)
        return int(digits[1])

    def find(self, db: Sql, tenant: str, number: str) -> Row:
        sql = f"SELECT * FROM {self.table} WHERE id = ? AND tenant = ?"
        if ticket := db.row(sql, self.id_of(number), tenant):
            return self.numbered(ticket)
        raise self.missing(number)

    def missing(self, number: str) -> NotFound:
        return NotFound(f"There is no {self.noun} {number[:40]!r}.")

    def close(self, db: Sql, person: Person, ticket: Row, decision: str, columns: Row) -> Row:
        """Close it with these columns set, and put the decision in the audit log."""
        columns = {"state": "closed", **columns}
        settings = ", ".join(f"{column} = ?" for column in columns)
        sql = f"UPDATE {self.table} SET {settings} WHERE id = ? AND state = 'open'"
        with db.transaction() as transaction:
            if not transaction.execute(sql, *columns.values(), ticket["id"]):
                raise Conflict(f"{self.number(ticket)} is already closed.")
            audit.add_decision(transaction, person, self.noun, ticket, decision)
        return {**ticket, **columns}
