"""A number with how it was worked out, and the four steps of arithmetic between two."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from operator import add, mul, sub
from typing import NamedTuple

# What a number is of, which keeps a count of nights from being added to an amount. FOREIGN is an
# amount in another currency than the figure's.
Kind = IntEnum("Kind", "UNKNOWN MONEY FOREIGN PERCENT FACTOR COUNT MEASURE MOMENT")

_OPERATIONS: dict[str, Callable[[float, float], float]]
_OPERATIONS = {"+": add, "-": sub, "×": mul, "÷": lambda a, b: b and a / b}


class Term(NamedTuple):
    value: float
    working: str
    source: str = ""
    kind: Kind = Kind.UNKNOWN
    cost: float = 0
    """In bits: how far-fetched it is that the figure was made from it."""
    origins: frozenset[object] = frozenset()
    """Its rows and its column, or its passage."""

    @property
    def is_worked(self) -> bool:
        return " " in self.working or "(" in self.working

    @property
    def unsigned(self) -> str:
        """The working of its absolute value."""
        negated = f"-({self.working})" if self.is_worked else self.working[1:]
        return self.working if self.value > 0 else negated

    def overlaps(self, other: "Term") -> bool:
        """Whether both are made of some same number."""
        own, others = (re.findall(r"[\d.]+(?:-\d+)*", each.working) for each in (self, other))
        return not set(own).isdisjoint(others)

    def factors(self) -> list["Term"]:
        """A rate as what it multiplies by: 8% gives 0.08, 1.08 and 0.92."""
        if not (self.kind is Kind.PERCENT or (self.kind is Kind.UNKNOWN and 0 < self.value < 1)):
            return []
        rate, name = self.value, self.working
        if self.kind is Kind.PERCENT:
            rate, name = rate / 100, f"{name}%"
        ways = ((rate, name), (1 + rate, f"1 + {name}"), (1 - rate, f"1 - {name}"))
        return [Term(*way, self.source, Kind.FACTOR, self.cost + 3, self.origins) for way in ways]


def combined(a: Term, sign: str, b: Term, cost: float = 0) -> Term:
    """One step, which has a `cost` of its own. A second operand from one origin costs little."""
    left = f"({a.working})" if " " in a.working and sign in "×÷" else a.working
    right = f"({b.working})" if " " in b.working and sign != "+" else b.working
    shared = a.origins & b.origins
    cost += a.cost + b.cost + (-min(a.cost, b.cost) / 2 if shared else 2)
    value, kind = _OPERATIONS[sign](a.value, b.value), kind_of(a.kind, sign, b.kind) or Kind.UNKNOWN
    return Term(value, f"{left} {sign} {right}", a.source or b.source, kind, cost, shared)


@cache
def kind_of(a: Kind, sign: str, b: Kind) -> Kind | None:
    """What a step gives, or None if it makes no sense."""
    kinds = {a, b} - {Kind.UNKNOWN}
    if Kind.MOMENT in kinds:
        is_moved = sign in "+-" and Kind.MEASURE in kinds
        return Kind.MEASURE if a is b and sign == "-" else Kind.MOMENT if is_moved else None
    if sign in "+-":
        return None if len(kinds) > 1 or Kind.FACTOR in kinds else max(a, b)
    if Kind.PERCENT in kinds or (sign == "×" and a is b is Kind.MONEY):
        return None
    if sign == "÷":
        return Kind.FACTOR if kinds and a is b else a if a is Kind.MONEY else Kind.UNKNOWN
    return Kind.MONEY if Kind.MONEY in kinds else a if a is b is Kind.COUNT else Kind.UNKNOWN
