"""Translates SQLite's SQL, so that PostgreSQL gives the same result, or refuses it with the cause.

sqlglot reads each statement and writes it again. The rules here cover what both databases accept
and then do differently. What only SQLite accepts, PostgreSQL refuses by itself.
"""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import ErrorLevel, TokenType, exp, parse, tokenize
from sqlglot.errors import ParseError, TokenError, UnsupportedError

from handrail.storage.errors import UnportableSql
from handrail.storage.postgres_columns import (
    Column,
    Number,
    number_in,
    rows_in,
    stored_as,
)

Type = exp.DataType.Type

# Any other function that sqlglot knows is refused, as its translation may be only close.
_ALIKE = (
    *(exp.Abs, exp.Ceil, exp.Floor, exp.Round, exp.Avg, exp.Count, exp.Max, exp.Min, exp.Sum),
    *(exp.Case, exp.Cast, exp.Coalesce, exp.Connector, exp.Exists, exp.If, exp.Nullif),
    *(exp.GroupConcat, exp.Length, exp.Lower, exp.Upper, exp.Replace, exp.StrPosition),
    *(exp.Substring, exp.Trim, exp.CurrentDate, exp.CurrentTimestamp),
    *(exp.DenseRank, exp.FirstValue, exp.Lag, exp.LastValue, exp.Lead, exp.Rank, exp.RowNumber),
    *(exp.Anonymous, exp.CurrentDatabase, exp.CurrentSchema),  # sent as they are written
)
_UNLIKE_OPERATORS = (exp.Glob, exp.BitwiseLeftShift, exp.BitwiseRightShift)
_NOW = "TO_CHAR(STATEMENT_TIMESTAMP() AT TIME ZONE 'UTC', '{}')"
_CATCH_UP = """SELECT SETVAL({counter}, MAX({key})) FROM {table}
HAVING MAX({key}) > COALESCE(PG_SEQUENCE_LAST_VALUE({counter}), 0)"""
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_MARK = "\0"  # around a parameter's number, as no SQL can contain it


@dataclass(frozen=True)
class Statement:
    sql: str
    """For psycopg, with each parameter named by its place, as in `%(0)s`."""
    parameters: int
    names: Mapping[str, str]
    """What SQLite calls each column of the result, by PostgreSQL's name for it."""


class Dialect:
    """Translates for a database that has these columns. Each statement is parsed once."""

    def __init__(self, columns: Sequence[Column] = ()) -> None:
        self.columns = columns
        self.translate = lru_cache(maxsize=4096)(self._translate)

    def _translate(self, sql: str) -> Statement:
        try:
            tree, parameters = _parse(sql)
            names = _name_results(tree)
            then = _keep_spellings(tree)
            for name in tree.find_all(exp.Identifier):
                name.set("this", _folded(name))
                name.set("quoted", True)  # `user` is a column's name in SQLite
            tables = {table.name for table in tree.find_all(exp.Table)}
            columns = [column for column in self.columns if column.table in tables]
            _refuse_unlike(tree, columns)
            for node in reversed([*tree.walk()]):  # operands before their operators
                if (alike := _as_in_sqlite(node, columns)) is not node:
                    node.replace(alike)
            if isinstance(tree, exp.Insert | exp.Update):
                then += _store_as_in_sqlite(tree, columns)
            written = "; ".join(map(_written, [tree, *then]))
        except (ParseError, UnsupportedError) as error:  # the lines after the first quote the SQL
            raise UnportableSql(str(error).partition("\n")[0].rstrip(".")) from None
        except TokenError:
            raise UnportableSql("it can't be read, as when a quote isn't closed") from None
        parts = written.replace("%", "%%").split(_MARK)
        parts[1::2] = [f"%({number})s" for number in parts[1::2]]
        spellings = {column.name: column.spelling for column in columns}
        return Statement("".join(parts), parameters, spellings | names)


def _parse(sql: str) -> tuple[exp.Expr, int]:
    """Each `?` is numbered first, as a translation may put them in another order."""
    marks = [
        token for token in tokenize(sql, "sqlite") if token.token_type is TokenType.PLACEHOLDER
    ]
    for number, mark in reversed([*enumerate(marks)]):
        sql = f"{sql[: mark.start]} :p{number} {sql[mark.end + 1 :]}"
    trees = [tree for tree in parse(sql, "sqlite") if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise UnportableSql("it must be exactly one statement")
    if len([*trees[0].find_all(exp.Placeholder, exp.Parameter)]) != len(marks):
        raise UnportableSql("write each parameter as a plain ?")
    return trees[0], len(marks)


def _refuse_unlike(tree: exp.Expr, columns: Sequence[Column]) -> None:
    """Refuse what PostgreSQL would accept, and work out in another way than SQLite."""
    for node in tree.find_all(exp.Command, exp.Pragma, exp.Func, *_UNLIKE_OPERATORS):
        if not isinstance(node, _ALIKE):
            raise UnportableSql(f"{_name_of(node)} has no exact equal there")
    for division in tree.find_all(exp.Div, exp.Mod):
        unlike = Number.WIDENED if isinstance(division, exp.Div) else Number.REAL
        if number_in(division, columns) in (Number.MIXED, unlike):
            raise UnportableSql(
                "only SQLite would drop the remainder when it divides a SUM, a FLOOR, a CEIL, a"
                " DECIMAL or a value that may be a fraction. CAST it to INTEGER or to REAL"
            )


def _name_results(tree: exp.Expr) -> dict[str, str]:
    """PostgreSQL lowers an alias, and gives SUM(a) and SUM(b) one name, so one would be lost."""
    while isinstance(tree, exp.SetOperation):
        tree = tree.left
    selected = tree if isinstance(tree, exp.Select) else tree.args.get("returning")
    names = {}
    for place, result in enumerate(selected.expressions if selected else ()):
        if isinstance(result, exp.Alias):
            names[_folded(result.args["alias"])] = result.alias
        elif not isinstance(result, exp.Column | exp.Star):
            names[f"?{place}"] = result.sql("sqlite", comments=False)
            result.replace(exp.alias_(result, f"?{place}"))
    return names


def _keep_spellings(tree: exp.Expr) -> list[exp.Expr]:
    """Statements that note each new column's spelling, for `Column.spelling`."""
    comments: list[exp.Expr] = []
    for node in tree.find_all(exp.ColumnDef, exp.RenameColumn):
        name = node.args["to"].this if isinstance(node, exp.RenameColumn) else node.this
        if _folded(name) != name.name and (table := tree.find(exp.Table)):
            column = exp.column(_folded(name), _folded(table.this), quoted=True)
            spelling = exp.Literal.string(name.name)
            comments.append(exp.Comment(this=column, kind="COLUMN", expression=spelling))
    return comments


def _as_in_sqlite(node: exp.Expr, columns: Sequence[Column]) -> exp.Expr:
    """The node, or what PostgreSQL needs in its place."""
    match node:
        case exp.Placeholder():
            return exp.var(f"{_MARK}{node.name.removeprefix('p')}{_MARK}")
        case exp.ColumnDef():
            _define(node)
        case exp.Schema() if isinstance(node.parent, exp.Create) and node.parent.kind == "TABLE":
            if untyped := [each.name for each in node.expressions if each.key == "identifier"]:
                raise UnportableSql(f"the column {untyped[0]} needs a type")
        case exp.Ordered() if not _sorts_nulls(node, columns):
            node.set("nulls_first", bool(node.args.get("desc")))  # as PostgreSQL's indexes are
        case exp.LT() | exp.LTE() | exp.GT() | exp.GTE() | exp.Between():
            if not node.find(exp.Column):  # a text column would bring its own order
                node.set("this", _by_code_point(node.this))
        case exp.Cast() if stored_as(node.to) == "TEXT":
            return _ascii(node.this)
        case exp.Cast():
            return _cast(node.this, stored_as(node.to))
        case exp.Literal() if node.is_number and not node.is_int:
            return _cast(node.copy(), "DOUBLE PRECISION")
        case exp.Literal() if node.is_string and isinstance(
            node.parent, exp.Alias | exp.If | exp.Case
        ):
            return exp.Collate(this=node.copy(), expression=exp.to_identifier("C", quoted=True))
        case exp.Round():
            rounded = exp.Anonymous(this="ROUND", expressions=[_exact(node.this)])
            if places := node.args.get("decimals"):
                rounded.append("expressions", exp.func("GREATEST", places, "0"))  # never to tens
            return _cast(rounded, "DOUBLE PRECISION")
        case exp.Substring():
            return _substring(node)
        case exp.Literal() if node.is_int and isinstance(node.parent, exp.Mul):
            return exp.cast(node.copy(), Type.BIGINT)  # else a product has only 32 bits
        case exp.GroupConcat() if not isinstance(node.this, exp.Order):
            for values in (
                node.this.expressions if isinstance(node.this, exp.Distinct) else [node.this]
            ):
                values.replace(_cast(values.copy(), "TEXT"))
        case exp.Lower() | exp.Upper():
            node.set("this", _ascii(node.this))
        case exp.Like():
            like = exp.ILike(**node.args | {"this": _ascii(node.this)})
            has_escape = isinstance(node.parent, exp.Escape)  # else a backslash is just that
            return like if has_escape else exp.Escape(this=like, expression=exp.Literal.string(""))
        case exp.CurrentDate():
            return exp.var(_NOW.format("YYYY-MM-DD"))
        case exp.CurrentTimestamp():
            return exp.var(_NOW.format("YYYY-MM-DD HH24:MI:SS"))
    return node


def _define(column: exp.ColumnDef) -> None:
    if column.kind is None:
        raise UnportableSql(f"the column {column.name} needs a type")
    kind = stored_as(column.kind)
    is_key = column.find(exp.PrimaryKeyColumnConstraint) or any(
        [name.name for name in key.expressions] == [column.name]
        for key in column.root().find_all(exp.PrimaryKey)
    )
    if counts := column.find(exp.AutoIncrementColumnConstraint):
        (counts.parent or counts).pop()
    if is_key and column.kind.is_type(Type.INT) and not column.find(exp.DefaultColumnConstraint):
        kind += " GENERATED BY DEFAULT AS IDENTITY"
    # Text is sorted by code point, whatever the server's locale.
    column.set("kind", exp.var('TEXT COLLATE "C"' if kind == "TEXT" else kind))


def _store_as_in_sqlite(tree: exp.Insert | exp.Update, columns: Sequence[Column]) -> list[exp.Expr]:
    """Mend the values that go into integer columns. Returns the statements to run afterwards.

    PostgreSQL would round 90.9, so it goes as text, which is refused. A counting key that is given
    NULL gets the next number, and one that is given a number counts on from there.
    """
    own = [column for column in columns if column.table == tree.this.find(exp.Table).name]
    names = [name.name for name in tree.this.expressions or own]
    rows = rows_in(_without_stars(tree.expression, len(names)))
    assigned = [pair for row in rows for pair in zip(names, row, strict=False)]
    for each in (tree.args.get("conflict") or tree).expressions:  # a = 1, or (a, b) = (1, 2)
        targets = [target.name for target in each.this.find_all(exp.Column)]
        rows = [[each.expression]]
        if len(targets) > 1:
            rows = rows_in(_without_stars(each.expression, len(targets)))
        assigned += [pair for row in rows for pair in zip(targets, row, strict=False)]
    whole = {column.name: column for column in own if column.type == "bigint"}
    then: dict[str, exp.Expr] = {}
    for name, value in assigned:
        if name not in whole:
            continue
        stored = value.copy()
        if not value.is_int:
            digits = exp.Anonymous(this="TRIM_SCALE", expressions=[_exact(stored)])
            stored = exp.cast(_cast(digits, "TEXT"), Type.BIGINT)
        if whole[name].counts:
            counter, then[name] = _counter_of(whole[name])
            if isinstance(tree, exp.Insert):
                stored = exp.Coalesce(this=stored, expressions=[exp.var(f"NEXTVAL({counter})")])
        value.replace(stored)
    return list(then.values())


def _without_stars(source: exp.Expr | None, width: int) -> exp.Expr | None:
    """Put a SELECT that names each of its values in the place of one that has a `*`."""
    if not (isinstance(source, exp.Query) and source.is_star and width):
        return source
    names, source = [f"value_{place}" for place in range(width)], source.unnest()
    given = exp.Subquery(this=source.copy(), alias=exp.var(f"given({', '.join(names)})"))
    # Always true, but PostgreSQL refuses it if there are more values than columns to take them.
    is_as_wide = exp.var(f"ROW(given.*) IS NOT DISTINCT FROM ROW({', '.join(names)})")
    return source.replace(exp.select(*names).from_(given).where(is_as_wide))


def _counter_of(column: Column) -> tuple[str, exp.Expr]:
    """SQL for a counting key's sequence, and a statement that moves it past the highest key."""
    table, key = (exp.to_identifier(n, quoted=True).sql() for n in (column.table, column.name))
    counter = _written(exp.func("PG_GET_SERIAL_SEQUENCE", *map(exp.convert, (table, column.name))))
    return counter, exp.var(_CATCH_UP.format(counter=counter, table=table, key=key))


def _sorts_nulls(key: exp.Ordered, columns: Sequence[Column]) -> bool:
    """Whether a NULL may be among the values. SQLite sorts it first, and PostgreSQL last."""
    if key.find_ancestor(exp.Index, exp.OnConflict, exp.PrimaryKey, exp.UniqueColumnConstraint):
        return False
    select = key.find_ancestor(exp.Query)
    if not isinstance(select, exp.Select) or not select.args.get("from_"):
        return True
    joins = select.args.get("joins", [])
    if any(join.side in ("RIGHT", "FULL") for join in joins):
        return True
    sources = [select.args["from_"].this, *(join.this for join in joins if not join.side)]
    filled = {
        (qualifier, column.name)
        for source in sources
        for column in columns
        if column.not_null and column.table == source.name
        for qualifier in (source.alias_or_name, "")
    }
    filled -= {("", result.alias) for result in select.expressions}
    return key.this.is_int or not _has_a_value(key.this, filled)  # ORDER BY 1 names a result


def _has_a_value(value: exp.Expr | None, filled: set[tuple[str, str]]) -> bool:
    match value:
        case exp.Column():
            return (value.table, value.name) in filled
        case exp.Coalesce():
            return any(_has_a_value(part, filled) for part in value.iter_expressions())
        case exp.Add() | exp.Sub() | exp.Length():
            return all(_has_a_value(part, filled) for part in value.iter_expressions())
        case exp.Case():
            results = [
                value.args.get("default"),
                *(each.args["true"] for each in value.args["ifs"]),
            ]
            return all(_has_a_value(result, filled) for result in results)
    return isinstance(value, exp.Literal)


def _substring(call: exp.Substring) -> exp.Expr:
    """A negative start counts from the end."""
    start = exp.cast(call.args["start"], Type.INT)
    from_end = exp.Length(this=call.this.copy()) + start + 1
    call.set("start", exp.case().when(start < 0, from_end).else_(start))
    return call


def _cast(value: exp.Expr, kind: str) -> exp.Expr:
    if kind == "BIGINT" and isinstance(value.unnest(), exp.Predicate | exp.Connector | exp.Not):
        kind = "INTEGER"  # the one number that PostgreSQL makes of a condition
    elif kind == "BIGINT":  # SQLite cuts the fraction off, where PostgreSQL would round
        value = exp.Anonymous(this="TRUNC", expressions=[_exact(value)])
    return exp.Cast(this=value, to=exp.DataType(this=Type.USERDEFINED, kind=kind))


def _exact(number: exp.Expr) -> exp.Expr:
    """Through text, as a direct cast keeps only 15 digits."""
    return _cast(_cast(number, "TEXT"), "NUMERIC")


def _ascii(text: exp.Expr) -> exp.Expr:
    """SQLite knows the upper and lower case of ASCII letters only."""
    return exp.Collate(this=_cast(text, "TEXT"), expression=exp.to_identifier("C", quoted=True))


def _by_code_point(value: exp.Expr) -> exp.Expr:
    """If the value is a text, it is compared as in SQLite. A number ignores the NULL's order."""
    return exp.Coalesce(this=value, expressions=[exp.var('NULL COLLATE "C"')])


def _folded(name: exp.Identifier) -> str:
    return name.name if name.quoted else name.name.translate(_LOWER)


def _name_of(node: exp.Expr) -> str:
    """Of a statement, a call or an operator. The rest of its text may hold a customer's values."""
    if isinstance(node, exp.Binary):
        return node.key.upper()
    return node.sql("sqlite").replace("(", " ").split()[0]


def _written(tree: exp.Expr) -> str:
    return tree.sql("postgres", copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
