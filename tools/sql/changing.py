"""The hooks of `sql_change`: its preview, its write, its `reconcile` and its undo."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from sqlalchemy import types

from handrail.storage.sql import to_json
from handrail.tools.errors import BusinessError, Denied, Stale
from handrail.tools.plan import Done, Plan, Reversal, RowChange, kind_of
from handrail.tools.preview import Preview
from handrail.tools.sql.database import Access, Refused, Table, words_in
from handrail.tools.sql.planning import planned
from handrail.tools.sql.rows import Rows, row_of
from handrail.tools.words import sentence

MAX_PLAN_CHARS = 5_000_000
_OPPOSITE = {"insert": "delete", "update": "update", "delete": "insert"}
_SET = "set_by_database"

Effect = tuple[dict[str, str], str]
"""What a change also does, in words, and the condition on a row under which it does so."""


def preview(access: Access, sql: str, reversal: Plan | None) -> Preview:
    db = access.db
    table, changes = (
        (db.writable(reversal.table), reversal.rows) if reversal else planned(access, sql)
    )
    kind, others = kind_of(changes[0]), _table_names(access)
    with db.transaction() as cursor:
        rows = Rows(access, table, cursor)
        if reversal:
            changes = _as_they_are(rows, changes)
        elif kind == "insert":
            _check_keys_are_free(rows, changes)
        rows.check_stay_in_scope(changes)
        effects = [*_effects(rows, kind, changes, others)]
        # An undo may delete a row that it once inserted, as long as nothing has come to rest on it.
        also = [words for words, when in effects if not (reversal and when)]
        _check_no_other_effect(rows, changes, effects, also)
        backwards = [
            sentence("sql.reverse_fires", effect=words)
            for words, when in _effects(rows, _OPPOSITE[kind], changes, others)
            if not when
        ]
    generated = [
        name
        for name, column in table.columns.items()
        if kind == "insert" or "computed" in column or "ON UPDATE" in (column["default"] or "")
    ]
    plan = Plan(table.name, [*table.columns], table.key, changes, generated, also)
    if len(to_json(vars(plan))) > MAX_PLAN_CHARS:
        raise Refused(f"its rows hold over {MAX_PLAN_CHARS:,} characters; change fewer at a time")
    names = ", ".join(dict.fromkeys(name for change in changes for name in change["after"] or ()))
    count = sentence("sql.rows" if changes[1:] else "sql.row", count=len(changes))
    summary = sentence(f"sql.{kind}", rows=count, table=table.name, names=names)
    facts = {"table": table.name, "kind": kind, "rows": len(changes), **dict(_totals(table, plan))}
    return Preview(summary, facts, plan=plan, irreversible=next(iter(also + backwards), ""))


def write(access: Access, plan: Plan) -> dict[str, Any]:
    table, kind = access.db.writable(plan.table), kind_of(plan.rows[0])
    if [*table.columns] != plan.columns or table.key != plan.key:
        raise Stale(sentence("sql.other_columns", table=table.name))
    others = _table_names(access)
    with access.db.transaction(writes=True) as cursor:
        rows = Rows(access, table, cursor)
        rows.compared(plan.rows, lock=True)
        effects = [*_effects(rows, kind, plan.rows, others)]
        _check_no_other_effect(rows, plan.rows, effects, plan.also)
        made = [*rows.write(plan.rows)]
    result = {"table": table.name, "kind": kind, "rows": len(made)}
    return {**result, _SET: made} if any(made) else result


def reconcile(access: Access, plan: Plan) -> bool | None:
    table = access.db.writable(plan.table)
    with access.db.transaction() as cursor:
        return Rows(access, table, cursor).outcome(plan.rows)


def undo(done: Done) -> Reversal:
    """Each row goes from what the write left back to what it found, the last row first."""
    plan, changes = done.plan, []
    assert plan
    made = (done.result or {}).get(_SET) or [{}] * len(plan.rows)
    for change, by_database in zip(plan.rows, made, strict=True):
        before, after = change["before"], change["after"]
        left = None if after is None else row_of(change) | by_database
        if left and done.result is None:  # what the database set was never read back
            left = {k: v for k, v in left.items() if k in (after or ()) or k not in plan.generated}
        if left and not left.keys() >= set(plan.key):
            raise BusinessError(sentence("sql.key_unknown"))
        if before and after is not None:
            before = {name: before[name] for name in (*after, *by_database, *plan.generated)}
        changes.append(RowChange(before=left, after=before))
    sql = "\n".join(f"-- {line}" for line in ["Undoes:", *done.args["sql"].splitlines()])
    return Reversal({"sql": sql}, plan=Plan(plan.table, plan.columns, plan.key, changes[::-1]))


def _table_names(access: Access) -> list[str]:
    with access.db.inspector() as inspector:
        return list(inspector.get_table_names())


def _as_they_are(rows: Rows, changes: Sequence[RowChange]) -> list[RowChange]:
    """An undo's rows, if they are all the caller's and none has moved on."""
    known = [row_of(change) for change in changes]
    present = rows.now(known).keys()
    if present != rows.now(known, rows.access.scope(rows.table)).keys():
        raise Denied(sentence("sql.not_yours", table=rows.table.name))
    gone = [RowChange(before=None, after=row) for row in known if rows.key_of(row) not in present]
    rows.check_stay_in_scope(gone)  # or the words for a stale undo would show another's key
    found = rows.compared(changes)
    return [RowChange(before=found.get(rows.key_of(row_of(c))), after=c["after"]) for c in changes]


def _check_keys_are_free(rows: Rows, changes: Sequence[RowChange]) -> None:
    """Refuses a key that is taken. After a crash, its row would pass for the insert's own."""
    new = [row_of(change) for change in changes]
    keys = [key for row in new if (key := rows.key_of(row))]
    if rows.now(new) or len(set(keys)) < len(keys):
        raise Refused("a row with that primary key exists already")


def _effects(
    rows: Rows, kind: str, changes: Sequence[RowChange], tables: Sequence[str]
) -> Iterator[Effect]:
    """The triggers that a change fires, the tables that it cascades to, and the values it loses."""
    db, table, cursor = rows.access.db, rows.table, rows.cursor
    assigned = {name.lower() for change in changes for name in change["after"] or ()}
    reached = [(table.place, "")]
    for place, condition in reached:
        is_own, named_place = place is table.place, {"schema": place[0], "name": place[1]}
        cursor.execute(db.dialect.triggers, named_place)
        for name, events, code in cursor.fetchall():
            if re.search(rf"(?i)\b{kind}\s+o[fnr]\b", events) or not is_own:
                named = words_in(code) - {place[1].lower()}
                touched = ", ".join(each for each in tables if each.lower() in named) or place[1]
                yield sentence("sql.trigger", name=name, tables=touched), condition
        keys: dict[tuple[str, str, str], list[str]] = {}
        cursor.execute(db.dialect.references, named_place)
        for schema, child, key, own, other, on_update, on_delete in cursor.fetchall():
            is_set = kind == "update" and (other or "").lower() in assigned
            is_reached = not is_own or kind == "delete" or is_set
            rule = on_delete if kind == "delete" else on_update
            if is_reached and child is None:
                yield sentence("sql.unseen"), condition
            elif is_reached and rule not in ("RESTRICT", "NO ACTION"):
                match = f"handrail_child.{db.quoted(own)} = {table.sql}.{db.quoted(other)}"
                keys.setdefault((schema, child, key), []).append(match)
        for (schema, child, _), matches in keys.items():
            source = f"{db.quoted(schema, child)} AS handrail_child"
            exists = f"EXISTS (SELECT 1 FROM {source} WHERE {' AND '.join(matches)})"
            yield sentence("sql.cascade", table=child), condition or exists
            if all((schema, child) != each for each, _ in reached):
                reached.append(((schema, child), condition or exists))
    if kind == "delete" and table.hidden:
        empty = [it["name"] for it in table.hidden if it["nullable"] and not it["default"]]
        filled = " OR ".join(f"{db.quoted(name)} IS NOT NULL" for name in empty)
        yield sentence("sql.hidden"), filled or "FALSE"


def _check_no_other_effect(
    rows: Rows, changes: Sequence[RowChange], effects: Sequence[Effect], shown: Sequence[Any]
) -> None:
    for words, when in effects:
        if words not in shown and (not when or rows.now([row_of(c) for c in changes], when)):
            raise Stale(sentence("sql.more_effects", effect=words))


def _totals(table: Table, plan: Plan) -> Iterator[tuple[str, Decimal]]:
    """Each numeric column's total change, in absolute values. One that can't be known is left out,
    so that a rule which reads it lets nothing through."""
    numeric = (types.Integer, types.Numeric, types.Float)
    for name, column in table.columns.items():
        is_known = all(
            change["after"] is None or name in change["after"] or name not in plan.generated
            for change in plan.rows
        )
        if isinstance(column["type"], numeric) and name not in table.key and is_known:
            with suppress(ArithmeticError):
                total = sum((abs(_change_in(name, change)) for change in plan.rows), Decimal())
                if total.is_finite():
                    yield f"{name}_change", total


def _change_in(name: str, change: RowChange) -> Decimal:
    after = {} if change["after"] is None else row_of(change)
    old, new = (Decimal(str(row.get(name) or 0)) for row in (change["before"] or {}, after))
    return new - old
