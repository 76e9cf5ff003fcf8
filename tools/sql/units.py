"""A column's unit and scale, followed through a query's arithmetic.

`sum(price * quantity)` is in cents if `price` is. Where the scale can't be told, the query is
refused, as cents would otherwise pass for dollars.
"""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from handrail.tools.declarations import Declaration, Label, declared_fields
from handrail.tools.sql.database import Refused
from handrail.tools.sql.lineage import Origin, behind, outputs_at

_KEEPING = {
    *("sum", "total", "avg", "min", "max", "stddev", "stddev_pop", "stddev_samp", "array_agg"),
    *("round", "abs", "ceil", "ceiling", "floor", "trunc", "truncate", "greatest", "least"),
    *("coalesce", "ifnull", "nullif", "if", "iif", "lag", "lead", "first_value", "last_value"),
    *("nth_value", "json_group_array", "jsonb_agg"),
}
_COUNTING = {"count", "sign", "corr", "length", "typeof", "isnull", "grouping"}
_WRAPPERS = (
    *(exp.Paren, exp.Neg, exp.Cast, exp.Ceil, exp.Floor),
    *(exp.Window, exp.Filter, exp.Order, exp.Ordered),
)


@dataclass(frozen=True)
class Measure:
    """What a value is in. `unit_of` and `scale_of` name the table columns that declared it."""

    unit: str = ""
    unit_of: str = ""
    scale: Decimal = Decimal(1)
    scale_of: str = ""
    is_product: bool = False
    """If so, a later `/ 100` may be a percentage's, and no conversion."""


def schema_of_column(origin: Origin, labels: Mapping[str, Label]) -> dict[str, Any]:
    """A JSON schema for what a column's label, comment and enum state."""
    name, column = origin
    comment, choices = column.get("comment"), getattr(column["type"], "enums", None)
    # A short comment is what people call the column.
    title = comment if comment and len(comment) <= 30 else None
    stated = {"description": comment, "enum": choices, "title": title} if comment or choices else {}
    return stated | (labels[name].marks if name in labels else {})


def declaration_in(schema: Mapping[str, Any]) -> Declaration:
    found = declared_fields({"properties": {"value": schema}}, {"value": 0}, {})
    return found.get("value", Declaration())


class Measuring:
    """Measures the results of one query. None stands for a value of which nothing is declared."""

    def __init__(self, labels: Mapping[str, Label]) -> None:
        self._labels = labels
        self._known: dict[int, Measure | None] = {}
        self.schemas: dict[str, dict[str, Any]] = {}
        """Of the table columns that it has met."""

    def result(self, query: Any, at: int) -> Measure | None:
        return self._alike(outputs_at(query, at))

    def _of(self, node: Any) -> Measure | None:
        if id(node) not in self._known:
            self._known[id(node)] = None  # a CTE may refer to itself
            self._known[id(node)] = self._measured(node)
        return self._known[id(node)]

    def _measured(self, node: Any) -> Measure | None:
        function = node.name.lower() if isinstance(node, exp.Anonymous) else ""
        if isinstance(node, exp.Column):
            found = behind(node)
            return self._alike(found) if isinstance(found, list) else self._declared(found)
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return None
        if function in _COUNTING:
            return Measure()
        if isinstance(node, exp.Query):
            return self.result(node, 0)
        if isinstance(node, _WRAPPERS):
            return self._of(node.this)
        if isinstance(node, exp.WithinGroup) and "percentile" in node.this.name.lower():
            return self._alike(node.expression.expressions)
        if isinstance(node, exp.Case):
            results = [each.args["true"] for each in node.args["ifs"]]
            return self._alike([*results, *filter(None, [node.args.get("default")])])
        if isinstance(node, exp.Mul | exp.Div | exp.IntDiv):
            return self._product(node.this, node.expression, divides=type(node) is not exp.Mul)
        parts = [*node.iter_expressions()]
        if function in _KEEPING or isinstance(node, exp.Add | exp.Sub | exp.If | exp.Distinct):
            return self._alike(parts)
        _refuse_scaled(*map(self._of, parts))
        return None

    def _declared(self, origin: Origin) -> Measure | None:
        name = origin[0]
        self.schemas[name] = schema_of_column(origin, self._labels)
        stated = declaration_in(self.schemas[name])
        unit_of, scale_of = name if stated.unit else "", name if stated.scale != 1 else ""
        return (
            Measure(stated.unit, unit_of, stated.scale, scale_of) if unit_of or scale_of else None
        )

    def _alike(self, values: list[Any]) -> Measure | None:
        """Of values that are added, or chosen among. An undeclared one is taken to fit the rest."""
        measures = [*filter(None, map(self._of, values))]
        if len({each.scale for each in measures}) > 1:
            _refuse_scaled(*measures)
        if not measures:
            return None
        first = replace(measures[0], is_product=any(each.is_product for each in measures))
        is_one_unit = len({each.unit for each in measures}) == 1
        return first if is_one_unit else replace(first, unit="", unit_of="")

    def _product(self, left: Any, right: Any, *, divides: bool) -> Measure | None:
        if number := _number_in(right):
            return _times(self._of(left), 1 / number if divides else number)
        if not divides and (number := _number_in(left)):
            return _times(self._of(right), number)
        one, other = self._of(left) or Measure(), self._of(right) or Measure()
        if other.scale_of and divides and one.scale == other.scale:
            return None  # a ratio
        if other.scale_of and (divides or one.scale_of):
            _refuse_scaled(other)
        # Money times a quantity is money. Of other units nothing is known: hours times a rate.
        money = [each for each in (one, other) if re.fullmatch("[A-Z]{3}", each.unit)]
        unit = money[0] if len(money) == 1 and not (divides and money[0] is other) else Measure()
        scale = other if other.scale_of else one
        if not (unit.unit_of or scale.scale_of):
            return None
        is_product = one.is_product or not divides
        return Measure(unit.unit, unit.unit_of, scale.scale, scale.scale_of, is_product)


def _times(measure: Measure | None, factor: Decimal) -> Measure | None:
    """A value times a number. Times its own scale, as in `cents / 100`, it is in its unit."""
    if measure is None or factor == 1:
        return measure
    if not measure.scale_of:  # it may have become another unit, as in `minutes / 60`
        return None
    if math.isclose(factor, measure.scale):
        if measure.is_product:
            _refuse_scaled(measure)
        return replace(measure, scale=Decimal(1), scale_of="")
    if factor.log10() % 1 == 0 and factor.log10() / measure.scale.log10() > 1:  # in thousands, say
        _refuse_scaled(measure)
    return replace(measure, is_product=True)


def _number_in(node: Any) -> Decimal | None:
    """The size of a number that the query spells out."""
    while isinstance(node, exp.Paren | exp.Neg | exp.Cast):
        node = node.this
    with suppress(ArithmeticError):
        if isinstance(node, exp.Literal) and 1e-30 < (size := abs(Decimal(node.name))) < 1e30:
            return size
    return None


def _refuse_scaled(*measures: Measure | None) -> None:
    if scaled := next((each for each in measures if each and each.scale_of), None):
        name, scale = scaled.scale_of, scaled.scale
        raise Refused(
            f"the result's scale is unclear, as {name} is stored in units of {scale}. Leave it in"
            f" those units, or convert it before any other step, as ({name} * {scale})."
            " Write a percentage as a factor of its own: (percent / 100.0)"
        )
