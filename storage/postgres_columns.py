"""What a statement's names and expressions hold on PostgreSQL: columns, and kinds of number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from sqlglot import exp

from handrail.storage.errors import UnportableSql

Type = exp.DataType.Type

# SQLite has four ways to store a value, and keeps dates and JSON as text.
_STORED_AS = {
    **dict.fromkeys(exp.DataType.INTEGER_TYPES, "BIGINT"),
    **dict.fromkeys(exp.DataType.FLOAT_TYPES, "DOUBLE PRECISION"),
    **dict.fromkeys(exp.DataType.TEXT_TYPES, "TEXT"),
    **dict.fromkeys((Type.DATE, Type.DATETIME, Type.TIME, Type.TIMESTAMP, Type.JSON), "TEXT"),
    **dict.fromkeys((Type.BLOB, Type.BINARY, Type.VARBINARY), "BYTEA"),
    Type.BOOLEAN: "BOOLEAN",
    Type.DECIMAL: "NUMERIC",
}


class Number(IntEnum):
    """How the two databases hold a number. Arithmetic gives the greatest of its operands' kinds."""

    WHOLE = auto()
    WIDENED = auto()
    """Whole in SQLite, and a fraction in PostgreSQL, where 5 / 2 is then no longer 2."""
    MIXED = auto()
    """In SQLite, whole in some rows and a fraction in others. PostgreSQL has one type for all."""
    REAL = auto()


_NUMBERS = {"double precision": Number.REAL, "numeric": Number.MIXED}


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    type: str
    not_null: bool
    counts: bool
    spelling: str
    """Its name as the author wrote it, such as `createdAt`, which PostgreSQL lowers."""


COLUMNS = """
SELECT relname AS table, attname AS name, atttypid::regtype::text AS type, attnotnull AS not_null,
    attidentity <> '' AS counts,
    CASE WHEN lower(description) = lower(attname) THEN description ELSE attname END AS spelling
FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
LEFT JOIN pg_description ON objoid = attrelid AND objsubid = attnum
WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p', 'v')
    AND relnamespace = current_schema()::regnamespace
ORDER BY attrelid, attnum
"""


def rows_in(source: exp.Expr | None) -> list[list[exp.Expr]]:
    """The values of each row that a VALUES, a SELECT or a tuple writes."""
    if isinstance(source, exp.Values | exp.SetOperation | exp.Subquery):
        return [row for part in source.iter_expressions() for row in rows_in(part)]
    is_row = isinstance(source, exp.Select | exp.Tuple)
    return [[value.unalias() for value in source.expressions]] if source and is_row else []


def stored_as(declared: exp.DataType) -> str:
    if declared.this not in _STORED_AS:
        raise UnportableSql(
            f"SQLite has no type {declared.sql()}. Use INTEGER, REAL, TEXT, BLOB or SERIAL KEY"
        )
    return _STORED_AS[declared.this]


def number_in(value: exp.Expr, columns: Sequence[Column], within: Sequence[str] = ()) -> Number:
    """The kind of number that an expression gives. `within` has the aliases being followed."""

    def one_of(*choices: exp.Expr | None) -> Number:
        kinds = {
            Number.MIXED if isinstance(each, exp.Placeholder) else number_in(each, columns, seen)
            for each in filter(None, choices)
            if each.sql() not in ("NULL", "0")  # either divides alike as any kind
        }
        is_mixed = Number.REAL in kinds and len(kinds) > 1
        return Number.MIXED if is_mixed else max(kinds, default=Number.WHOLE)

    seen = [*within, value.name] if isinstance(value, exp.Column) else within
    match value:
        case exp.Predicate() | exp.Count() | exp.Length() | exp.StrPosition():
            return Number.WHOLE
        case exp.Cast():
            return _NUMBERS.get(stored_as(value.to).lower(), Number.WHOLE)
        case exp.Avg() | exp.Round():
            return Number.REAL
        case exp.Literal() if value.is_number and not value.is_int:
            return Number.REAL
        case exp.Window() | exp.Filter():
            return number_in(value.this, columns, within)
        case exp.Coalesce() | exp.Nullif():
            return one_of(*value.iter_expressions())
        case exp.If():
            return one_of(value.args["true"], value.args.get("false"))
        case exp.Case():
            return one_of(*(it.args["true"] for it in value.args["ifs"]), value.args.get("default"))
        case exp.Lag() | exp.Lead():
            return one_of(value.this, value.args.get("default"))
        case exp.Subquery():
            return one_of(*(row[0] for row in rows_in(value)))
        case exp.Column():
            found = {_NUMBERS.get(each.type, Number.WHOLE) for each in _meant_by(value, columns)}
            if value.name not in within:
                found |= {one_of(*arms) for arms in _results_named(value.name, value.root())}
            # A name that may mean several things counts as a real only if all of them are.
            return max(found - {Number.REAL} or found, default=Number.WHOLE)
    own = Number.WIDENED if isinstance(value, exp.Sum | exp.Floor | exp.Ceil) else Number.WHOLE
    return max([own, *(number_in(part, columns, within) for part in value.iter_expressions())])


def _meant_by(name: exp.Column, columns: Sequence[Column]) -> list[Column]:
    tables = {it.name for it in name.root().find_all(exp.Table) if it.alias_or_name == name.table}
    named = [column for column in columns if column.name == name.name]
    return [column for column in named if column.table in tables] or named


def _results_named(name: str, tree: exp.Expr) -> Iterator[list[exp.Expr]]:
    """Each result of that name in a statement, as its value in every arm of a UNION or VALUES."""
    yield from ([each.this] for each in tree.find_all(exp.Alias) if each.alias == name)
    named: list[tuple[list[str], exp.Expr | None]] = []
    named += [(query.named_selects, query) for query in tree.find_all(exp.SetOperation)]
    for cte in tree.find_all(exp.CTE):  # sqlglot reads VALUES there as a SELECT * from them
        named += [(cte.alias_column_names, cte.find(exp.Values) if cte.this.is_star else cte.this)]
    for names, query in named:
        if name in names:
            at = names.index(name)
            yield [value for row in rows_in(query) for value in row[at : at + 1]]
