"""Records that are ready to store, and storing them beside those that are there."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from handrail.importing.sheet import Sheet
from handrail.storage.errors import InputError
from handrail.storage.sql import Row, Sql, marks
from handrail.tabular.cells import quoted

_AT_ONCE = 500


class Record(NamedTuple):
    line: int
    key: str
    values: Row


class Batch(NamedTuple):
    """The records for one table. Its name and its columns are code, never a user's text."""

    table: str
    key: str
    noun: str
    records: Sequence[Record]
    assumed: Collection[str] = ()
    """The columns that hold only a default. It fills a new row, and never changes a stored one."""
    why_kept: Callable[[Row, Row], str | None] = lambda stored, changes: None
    """Why a stored row must not take these changes, even with --update."""
    after_change: Callable[[Sql, Row], None] = lambda db, row: None
    """Gets each stored row that --update has changed, in the same transaction."""


def once_each(records: Iterable[Record]) -> dict[str, Record]:
    """The first record with each key. A later one must say the same."""
    firsts: dict[str, Record] = {}
    for line, key, values in records:
        if (first := firsts.setdefault(key, Record(line, key, values))).values != values:
            raise InputError(
                f"Lines {first.line} and {line} say different things of {quoted(key)}."
            )
    return firsts


def store(db: Sql, batches: Sequence[Batch], sheet: Sheet) -> None:
    """Records with one key in several tables are counted as one."""
    written = {key for batch in batches for key in _write(db, batch, sheet)}
    sheet.report.imported += len(written)
    sheet.report.skipped += len({one.key for batch in batches for one in batch.records} - written)


def _write(db: Sql, batch: Batch, sheet: Sheet) -> Iterator[str]:
    """Yields the keys that were added or changed."""
    tenant = sheet.request.tenant
    for start in range(0, len(batch.records), _AT_ONCE):
        records = batch.records[start : start + _AT_ONCE]
        sql = f"SELECT * FROM {batch.table} WHERE tenant = ? AND {batch.key} IN ({marks(records)})"
        stored = {row[batch.key]: row for row in db.rows(sql, tenant, *(r.key for r in records))}
        new = [{"tenant": tenant, batch.key: k, **row} for _, k, row in records if k not in stored]
        if new and not sheet.request.dry_run:
            columns, rows = ", ".join(new[0]), ", ".join([f"({marks(new[0])})"] * len(new))
            values = (row[column] for row in new for column in new[0])
            db.execute(f"INSERT INTO {batch.table} ({columns}) VALUES {rows}", *values)
        for record in records:
            if record.key not in stored or _update(db, batch, record, stored[record.key], sheet):
                yield record.key


def _update(db: Sql, batch: Batch, record: Record, stored: Row, sheet: Sheet) -> bool:
    changes = {c: v for c, v in record.values.items() if c not in batch.assumed and stored[c] != v}
    if not changes:
        return False
    kept_because = batch.why_kept(stored, changes)
    if kept_because or not sheet.request.update:
        differences = "; ".join(_difference(c, stored[c], value) for c, value in changes.items())
        sheet.report.note(
            f"Line {record.line}: {batch.noun} {quoted(record.key)} was skipped, as it differs "
            f"from the stored one ({differences}). {kept_because or 'Use --update to replace it.'}",
            "that differ from the stored ones, and were skipped",
        )
        return False
    if not sheet.request.dry_run:
        db.update(batch.table, {"tenant": sheet.request.tenant, batch.key: record.key}, changes)
        batch.after_change(db, stored | changes)
    return True


def _difference(column: str, stored: Any, given: Any) -> str:
    if column.endswith("_cents"):
        return f"amount: stored {from_cents(stored)}, file {from_cents(given)}"
    return f"{column}: stored {quoted(stored or '')}, file {quoted(given or '')}"


def from_cents(cents: int) -> Decimal:
    return Decimal(int(cents)).scaleb(-2)
