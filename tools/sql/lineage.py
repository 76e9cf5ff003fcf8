"""Which of the tables' columns a result's column is made of."""

from collections.abc import Mapping
from typing import Any

from sqlglot import exp

from handrail.tools.sql.confining import columns_of, query_of, source_of
from handrail.tools.sql.grammar import MAX_DEPTH

_SAME_UNIT = ("sum", "avg", "min", "max", "round", "abs", "coalesce")

Origin = tuple[str, Mapping[str, Any]]
"""A column of a table: "products.price", and what reflection says of it."""


def outputs_at(query: Any, at: int) -> list[Any]:
    """What a query selects in one place: one expression for each arm of a UNION."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return outputs_at(query.left, at) + outputs_at(query.right, at)
    if isinstance(query, exp.Values):
        return [value for row in query.expressions for value in row.expressions[at : at + 1]]
    return [each.unalias() for each in query.selects[at : at + 1]]


def behind(column: Any) -> Origin | list[Any]:
    """A column's own description, or the expressions that a subquery or a CTE gives it."""
    source = source_of(column) if column.table else None
    if source is not None and (table := source.meta.get("table")):
        name = source.meta["columns"][column.name]
        return f"{table.name}.{name}", table.columns[name]
    names = columns_of(source) if source else []
    return outputs_at(query_of(source), names.index(column.name)) if column.name in names else []


def origin_at(query: Any, at: int) -> Origin | None:
    """The one column whose values a result holds, as they are or added up."""
    found: Any = outputs_at(query, at)
    for _ in range(MAX_DEPTH):  # a CTE may refer to itself
        node = found[0] if len(found) == 1 else None
        if isinstance(node, exp.Anonymous) and node.name.lower() in _SAME_UNIT:
            found = [each for each in node.expressions if not isinstance(each, exp.Literal)]
        elif isinstance(node, exp.Column):
            found = behind(node)
        else:
            break
    return found if isinstance(found, tuple) else None
