"""Running a SELECT, and describing the tables to the model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from cachetools.func import ttl_cache
from pydantic_core import to_jsonable_python
from sqlglot import exp

from handrail.prompts import tell_model
from handrail.tools.ranking import Entry, Ranker
from handrail.tools.ranking.terms import split_name
from handrail.tools.results import Noted
from handrail.tools.sql.confining import (
    columns_of,
    confine,
    limited,
    query_of,
    resolved,
    source_of,
    text,
)
from handrail.tools.sql.database import SCHEMA_SECONDS, Access, Database, Refused, refusing_faults
from handrail.tools.sql.grammar import CHANGING, MAX_DEPTH, parsed

_TABLES_SHOWN = 8
_SAME_UNIT = ("sum", "avg", "min", "max", "round", "abs", "coalesce")
_COUNTS_OR_CHANGES = ("count", "sum", "row_number", *CHANGING)
_CLOCKS = (exp.Localtimestamp, exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp)

Origin = tuple[str, Mapping[str, Any]]
"""A column of a table: "products.price", and what reflection says of it."""


@dataclass(frozen=True)
class Query:
    sql: str
    names: list[str]
    origins: dict[str, Origin]
    """For each result column that holds one table column's values, or their sum."""


@ttl_cache(512, SCHEMA_SECONDS)
@refusing_faults()
def checked_query(access: Access, sql: str) -> Query:
    db = access.db
    query = parsed(sql, db.dialect.grammar)
    if isinstance(query, exp.Subquery):
        raise Refused("leave out the brackets around the whole SELECT")
    if not isinstance(query, exp.Query):
        raise Refused("sql_query only reads; a change needs sql_change")
    query = resolved(db, limited(query, db.grant.max_rows + 1))
    names: list[str] = []
    origins: dict[str, Origin] = {}
    for at, output in enumerate(query.selects):
        origin, name = _origin(query, at), output.alias_or_name
        if origin and name.lower() == origin[1]["name"].lower():
            name = origin[1]["name"]
        elif not name or name.startswith("_col_"):
            call = output.find(exp.Anonymous)
            name = call.name.lower() if call else "value"
        if _is_invented(query, at):
            raise Refused(f"{name} is worked out from your own figures, and from no column")
        while name in names:
            name = f"{name}_{at + 1}"
        names.append(name)
        if origin:
            origins[name] = origin
    confine(access, query)
    return Query(text(db, query), names, origins)


def rows_of(access: Access, query: Query) -> tuple[list[dict[str, Any]], str]:
    """The rows, and a note if there are more."""
    with access.db.transaction() as cursor:
        cursor.execute(query.sql)
        found = cursor.fetchall()
    most = access.db.grant.max_rows
    plain = to_jsonable_python(found[:most], bytes_mode="hex", inf_nan_mode="strings", fallback=str)
    rows = [*map(dict, map(zip, repeat(query.names), plain))]
    return rows, tell_model("sql.cut", count=most) if len(found) > most else ""


def schema_for(db: Database, about: str) -> Noted:
    """The tables that are named, and then those that rank best for the words."""
    tables, ranker = _catalogue(db)
    named = set(re.findall(r"[\w.]+", about.lower()))
    ranked = sorted((key for key, _ in ranker.rank(about)), key=lambda k: k.lower() not in named)
    shown = [tables[name] for name in ranked[:_TABLES_SHOWN]]
    note = tell_model("sql.more_tables", count=len(tables)) if len(shown) < len(tables) else ""
    return Noted({"dialect": db.reader.dialect.name, "tables": shown}, note)


@ttl_cache(32, SCHEMA_SECONDS)
def _catalogue(db: Database) -> tuple[dict[str, Any], Ranker]:
    tables = {name: _described(db, name) for name in db.grant.tables}
    entries = [
        Entry(name, f"{split_name(name)} {it.get('comment', '')}", details=" ".join(it["columns"]))
        for name, it in tables.items()
    ]
    return tables, Ranker(entries)


def _described(db: Database, name: str) -> dict[str, Any]:
    table, (schema, _, bare) = db.table(name), name.rpartition(".")
    with db.inspector() as inspector:
        keys = inspector.get_foreign_keys(bare, schema or None)
        has_comments = inspector.dialect.supports_comments
        comment = has_comments and inspector.get_table_comment(bare, schema or None)["text"]
    targets = {}
    for key in keys:
        other = ".".join(filter(None, (key["referred_schema"], key["referred_table"])))
        for own, column in zip(key["constrained_columns"], key["referred_columns"], strict=False):
            if other in db.grant.tables and column in db.table(other).columns:
                targets[own] = f"REFERENCES {other}({column})"
    columns = []
    for own, column in table.columns.items():
        constraint = "PRIMARY KEY" if own in table.key else "" if column["nullable"] else "NOT NULL"
        remark = column.get("comment") and f"-- {column['comment']}"
        written = own if re.fullmatch("[a-z][a-z0-9_]*", own) else db.quoted(own)
        parts = (written, _type_name(db, column["type"]), constraint, targets.get(own), remark)
        columns.append(" ".join(filter(None, parts)))
    described = {"name": name, "columns": columns, "writable": name in db.grant.writable}
    return described | ({"comment": comment} if comment else {})


def _type_name(db: Database, kind: Any) -> str:
    if choices := getattr(kind, "enums", None):
        return f"ENUM{tuple(choices)}"
    return "" if str(kind) == "NULL" else str(kind.compile(db.reader.dialect))


def _outputs(query: Any, at: int) -> list[Any]:
    """What a query selects in one place: one expression for each arm of a UNION."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return _outputs(query.left, at) + _outputs(query.right, at)
    if isinstance(query, exp.Values):
        return [value for row in query.expressions for value in row.expressions[at : at + 1]]
    return [each.unalias() for each in query.selects[at : at + 1]]


def _behind(column: Any) -> Origin | list[Any]:
    """A column's own description, or the expressions that a subquery or a CTE gives it."""
    source = source_of(column) if column.table else None
    if source is not None and (table := source.meta.get("table")):
        name = source.meta["columns"][column.name]
        return f"{table.name}.{name}", table.columns[name]
    names = columns_of(source) if source else []
    return _outputs(query_of(source), names.index(column.name)) if column.name in names else []


def _origin(query: Any, at: int) -> Origin | None:
    found: Any = _outputs(query, at)
    for _ in range(MAX_DEPTH):  # a CTE may refer to itself
        node = found[0] if len(found) == 1 else None
        if isinstance(node, exp.Anonymous) and node.name.lower() in _SAME_UNIT:
            found = [each for each in node.expressions if not isinstance(each, exp.Literal)]
        elif isinstance(node, exp.Column):
            found = _behind(node)
        else:
            break
    return found if isinstance(found, tuple) else None


def _is_invented(query: Any, at: int) -> bool:
    """Whether a column is worked out from literals alone, as `4000 + 200` is. The guards know a
    figure that a result repeats from its call, but would take this one for the database's."""
    for output in _outputs(query, at):
        parts = [*_parts(output, set())]
        literals = [each.name for each in parts if isinstance(each, exp.Literal)]
        is_worked_out = any(isinstance(each, exp.Binary | exp.Anonymous) for each in parts)
        has_figure = any(map(str.isdigit, "".join(literals)))
        if is_worked_out and has_figure and "now" not in literals and not any(map(_is_read, parts)):
            return True
    return False


def _parts(output: Any, seen: set[int]) -> Iterator[Any]:
    """All that an output is made of, through subqueries, with None for a table's column."""
    if id(output) in seen:
        clause = output.find_ancestor(exp.With)
        yield from [None] if clause and clause.recursive else []  # it counts the rows it follows
        return
    seen.add(id(output))
    for node in output.walk():
        yield node
        behind = _behind(node) if isinstance(node, exp.Column) else []
        for inner in behind if isinstance(behind, list) else [None]:
            yield from _parts(inner, seen) if inner else [None]


def _is_read(part: Any) -> bool:
    is_call = isinstance(part, exp.Anonymous) and part.name.lower() in _COUNTS_OR_CHANGES
    return part is None or is_call or isinstance(part, _CLOCKS)
