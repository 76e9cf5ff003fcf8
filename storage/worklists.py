"""One shape for work that waits for a person, such as requests and hand-overs.

Each kind has its own table and says who may see a row. Searching, counting and paging are the same
for all, and so are numbering, taking, closing, reopening and auditing for those that are tickets.

    theirs = Worklist("handovers", [("tenant = ? AND owner = ?", [tenant, user_id])])
    found = theirs.having(state="open").search(db, "refund 张三", NOTES, name_of("requester"))
    found.page(db, 50), found.count(db)

`server/api/common.py` serves a worklist as a `Listing`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from handrail.storage import audit, people
from handrail.storage.claims import Claim
from handrail.storage.errors import Conflict, InputError, NotFound
from handrail.storage.people import Person
from handrail.storage.sql import Condition, Row, Sql, equal, first_of_any, marks
from handrail.storage.words import Words, terms_of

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
    ranking: Sequence[Any] = ()
    """The values of the parameters in `order`'s first expression, with which a search ranks."""

    def where(self, sql: str, *values: Any) -> "Worklist":
        """Only the rows that also meet this condition."""
        narrowed = [(f"({one}) AND ({sql})", [*given, *values]) for one, given in self.any_of]
        return replace(self, any_of=narrowed)

    def having(self, **columns: Any) -> "Worklist":
        """Only the rows with these values. A filter that is None or empty is left out."""
        wanted = {column: value for column, value in columns.items() if value not in (None, "")}
        return self.where(equal(wanted), *wanted.values()) if wanted else self

    def search(self, db: Sql, text: str, *places: Words, numbers: Sequence[int] = ()) -> "Worklist":
        """Only the rows that hold one of the ids in `text`, and each of its other words.

        Exact ids come first, by the first place. A row whose `id` is in `numbers` is one such.
        """
        if not text.strip():
            return self
        ids, others = terms_of(text)
        if not (ids or others):
            return self.where("FALSE")
        for place in places:
            place.fill(db)
        numbered = [(f"id IN ({marks(numbers)})", numbers)] if numbers else []
        found = self
        for texts in filter(None, [ids, *([word] for word in others)]):
            is_number = texts is ids or texts[0].lstrip("0") in map(str, numbers)
            sql, values = _either([*(p.holding(texts) for p in places), *numbered * is_number])
            found = found.where(sql, *values)
        if not (whole := [f" {word} " for word in ids or (others if numbers else ())]):
            return found
        own, own_values = _either([places[0].holding(whole, "= 1"), *numbered])
        quoted, values = places[0].holding(whole)
        first, last = (2, 0) if self.newest_first else (0, 2)
        rank = f"CASE WHEN {own} THEN {first} WHEN {quoted} THEN 1 ELSE {last} END"
        return replace(found, order=(rank, *self.order), ranking=[*own_values, *values])

    def page(self, db: Sql, limit: int, after: Sequence[Any] | None = None) -> Page:
        """`after` is the `next` of the page before."""
        beyond, direction = ("<", "DESC") if self.newest_first else (">", "ASC")
        rest = self
        if after:
            self._check_key(db, after)
            # The first column is named twice, as SQLite seeks by an expression's plain bound only.
            later = f"{self.order[0]} {beyond}= ? AND ({', '.join(self.order)}) {beyond}"
            bounds = [*self.ranking, after[0], *self.ranking, *after]
            rest = self.where(f"{later} ({marks(after)})", *bounds)
        order = ", ".join(f"{column} {direction}" for column in self.order)
        first, values = first_of_any(self.table, rest.any_of, order, limit + 1, self.ranking)
        sql = f"SELECT *, {self._keys} FROM {self.table} WHERE {first}"
        rows = db.rows(sql, *self.ranking, *values)
        keys = [[row.pop(f"key_{n}") for n in range(len(self.order))] for row in rows]
        return Page(rows[:limit], keys[limit - 1] if len(rows) > limit else None)

    def every(self, db: Sql) -> Iterator[Row]:
        yield from (page := self.page(db, _PAGE)).rows
        while page.next:
            yield from (page := self.page(db, _PAGE, page.next)).rows

    def count(self, db: Sql) -> int:
        """Each condition is read through its own index, where an `OR` might read the table."""
        ids = " UNION ".join(f"SELECT id FROM {self.table} WHERE {sql}" for sql, _ in self.any_of)
        return int(db.value(f"SELECT COUNT(*) FROM ({ids}) AS listed", *self.condition[1]))

    @property
    def condition(self) -> Condition:
        """What a listed row meets, as one condition."""
        return _either(self.any_of)

    def key_of(self, db: Sql, condition: str = "TRUE", *values: Any) -> list[Any]:
        """Where a row of the table stands in this order, as `after` for a page."""
        sql = f"SELECT {self._keys} FROM {self.table} WHERE {condition} LIMIT 1"
        return [*(db.row(sql, *self.ranking, *values) or {}).values()]

    @property
    def _keys(self) -> str:
        return ", ".join(f"{column} AS key_{n}" for n, column in enumerate(self.order))

    def values_of(self, db: Sql, column: str) -> list[str]:
        """A text column's distinct values. With an index, each is one seek."""
        (sql, values), found = self.condition, [""]
        following = f"SELECT MIN({column}) FROM {self.table} WHERE {sql} AND {column} > ?"
        while len(found) <= _PAGE and (value := db.value(following, *values, found[-1])):
            found.append(value)
        return found[1:]

    def _check_key(self, db: Sql, key: Sequence[Any]) -> None:
        """The key comes from a client, and PostgreSQL can't compare a text with a number."""
        kinds = list(map(type, self.key_of(db) or key))
        if len(key) != len(self.order) or list(map(type, key)) != kinds:
            raise InputError.of("no_cursor")


def _either(conditions: Iterable[Condition]) -> Condition:
    tests, values = zip(*conditions, strict=True)
    return f"(({') OR ('.join(tests)}))", [value for each in values for value in each]


def name_of(column: str) -> Words:
    """A place to search: the name and the id of the person whose id is in this column."""
    named = "SELECT tenant, user_id FROM people WHERE {}"
    return people.NAMES.through(f"(tenant, {column}) IN ({named})")


@dataclass(frozen=True)
class Tickets:
    """A table of work that has a number, and that is `open` until one person closes it.

    Its columns include `id`, `tenant`, `state`, `lease_by` and `lease_until`. The caller checks
    the person's rights, and passes a ticket as `find` gave it.
    """

    table: str
    prefix: str
    noun: str
    audited: tuple[str, ...] = ()
    """The columns that the audit log keeps with each decision."""
    searched: tuple[str, ...] = ()
    """The columns that `notes` searches. With any, the table also needs a column `words`."""

    @property
    def notes(self) -> Words:
        """The place to search for the ticket's own texts."""
        return Words(self.table, self.searched)

    def number(self, ticket: Row) -> str:
        return f"{self.prefix}-{ticket['id']:05}"

    def numbered(self, ticket: Row) -> Row:
        return {"number": self.number(ticket)} | {k: v for k, v in ticket.items() if k != "words"}

    def search(self, db: Sql, tickets: Worklist, text: str, *places: Words) -> Worklist:
        """As `Worklist.search`, and also by number: H-00012, h12 or #12."""
        ids, others = terms_of(text)
        numbers = [int(found[1]) for found in map(self._number_in, [*ids, *others]) if found]
        return tickets.search(db, text, *places, numbers=numbers)

    def _number_in(self, text: str) -> re.Match[str] | None:
        return re.fullmatch(rf"(?i:{self.prefix}-?)?([0-9]{{1,15}})", text.strip())

    def id_of(self, number: str) -> int:
        digits = self._number_in(number)
        if digits is None:
            raise self.missing(number)
        return int(digits[1])

    def find(self, db: Sql, tenant: str, number: str) -> Row:
        sql = f"SELECT * FROM {self.table} WHERE id = ? AND tenant = ?"
        if ticket := db.row(sql, self.id_of(number), tenant):
            return self.numbered(ticket)
        raise self.missing(number)

    def missing(self, number: str) -> NotFound:
        return NotFound.of("no_ticket", noun={"en": self.noun, "zh": "工单"}, number=number[:40])

    @property
    def lease(self) -> Claim:
        return Claim(self.table, holder="lease_by", until="lease_until")

    def holder(self, ticket: Row) -> str | None:
        """The id of the person who has taken it, until their time is up."""
        return ticket["lease_by"] if self.lease.is_held(ticket) else None

    def take(self, db: Sql, person: Person, ticket: Row, seconds: float) -> Row:
        """Make an open ticket theirs alone for that long. Taking it again renews the time."""
        with db.locking(self.table) as transaction:
            key = {"id": ticket["id"], "state": "open"}
            is_taken = self.lease.take(transaction, key, person.user_id, seconds)
            now = self.find(transaction, person.tenant, ticket["number"])
        if now["state"] != "open":
            raise Conflict.of("already_closed", number=now["number"])
        if not is_taken:
            who = people.spelt_out(db, person.tenant, now["lease_by"])
            raise Conflict.of("taken", who=who, number=now["number"])
        return now

    def release(self, db: Sql, person: Person, number: str) -> None:
        """Give it back, if they have it."""
        key = {"id": self.id_of(number), "tenant": person.tenant}
        self.lease.release(db, key, person.user_id)

    def close(self, db: Sql, person: Person, ticket: Row, decision: str, columns: Row) -> Row:
        """Close it with these columns set, and put the decision in the audit log."""
        return self._move(db, person, ticket, decision, {"state": "closed", **columns})

    def reopen(self, db: Sql, person: Person, ticket: Row, columns: Row) -> Row:
        """Open it again with these columns set. The audit log keeps the earlier decision."""
        return self._move(db, person, ticket, "reopened", {"state": "open", **columns})

    def _move(self, db: Sql, person: Person, ticket: Row, decision: str, columns: Row) -> Row:
        columns = {**columns, "lease_by": None}
        if self.searched:
            columns["words"] = self.notes.of({**ticket, **columns})
        sql = f"UPDATE {self.table} SET {equal(columns, ', ')} WHERE id = ? AND state <> ?"
        moved = {**ticket, **columns}
        about = {"decision": decision, **{column: moved[column] for column in self.audited}}
        with db.locking(self.table) as transaction:
            if not transaction.execute(sql, *columns.values(), ticket["id"], columns["state"]):
                raise Conflict.of(f"already_{columns['state']}", number=self.number(ticket))
            audit.add_decision(transaction, person, self.noun, moved, about)
        return self.numbered(moved)
