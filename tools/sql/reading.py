"""Running a SELECT, and describing the tables to the model."""

import re
from collections import defaultdict
from collections.abc import Iterator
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
    confine,
    limited,
    resolved,
    text,
)
from handrail.tools.sql.database import SCHEMA_SECONDS, Access, Database, Refused, refusing_faults
from handrail.tools.sql.grammar import CHANGING, parsed
from handrail.tools.sql.lineage import behind, origin_at, outputs_at
from handrail.tools.sql.units import Measuring

_TABLES_SHOWN = 8
_COUNTS_OR_CHANGES = ("count", "sum", "row_number", *CHANGING)
_CLOCKS = (exp.Localtimestamp, exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp)


@dataclass(frozen=True)
class Query:
    sql: str
    names: list[str]
    origins: dict[str, dict[str, str]]
    """The table column that each result column has its declaration from: under `columns` all of
    it, and under `units` and `scales` that part alone."""
    schemas: dict[str, dict[str, Any]]
    """What is declared of those table columns."""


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
    origins: dict[str, dict[str, str]] = defaultdict(dict)
    measuring = Measuring(db.grant.labels)
    for at, output in enumerate(query.selects):
        origin, name = origin_at(query, at), output.alias_or_name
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
        measure = measuring.result(query, at)
        if origin and measuring.schemas.get(origin[0]):
            origins["columns"][name] = origin[0]
        elif measure:
            for part, column in (("units", measure.unit_of), ("scales", measure.scale_of)):
                if column:
                    origins[part][name] = column
    confine(access, query)
    return Query(text(db, query), names, dict(origins), measuring.schemas)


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


def _is_invented(query: Any, at: int) -> bool:
    """Whether a column is worked out from literals alone, as `4000 + 200` is. The guards know a
    figure that a result repeats from its call, but would take this one for the database's."""
    for output in outputs_at(query, at):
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
        sources = behind(node) if isinstance(node, exp.Column) else []
        for inner in sources if isinstance(sources, list) else [None]:
            yield from _parts(inner, seen) if inner else [None]


def _is_read(part: Any) -> bool:
    is_call = isinstance(part, exp.Anonymous) and part.name.lower() in _COUNTS_OR_CHANGES
    return part is None or is_call or isinstance(part, _CLOCKS)
