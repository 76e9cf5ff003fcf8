"""A number together with how it was worked out."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partialmethod, reduce
from operator import add, mul, sub

_OPERATIONS: dict[str, Callable[[Decimal, Decimal], Decimal]]
_OPERATIONS = {"+": add, "-": sub, "×": mul, "÷": lambda a, b: b and a / b}
_LONGEST_SUM = 12  # parts that a working spells out


@dataclass(slots=True)
class Term:
    """Terms take the usual operators, so one formula gives a value or its whole working."""

    value: Decimal
    source: str = ""
    how: "str | tuple[Term, str, Term]" = ""
    """A name for it, or the step that gave it."""

    @property
    def working(self) -> str:
        """As 353 is "161 + 192"."""
        if isinstance(self.how, str):
            return self.how or f"{self.value:f}"
        left, sign, right = self.how[0].working, self.how[1], self.how[2].working
        left = f"({left})" if " " in left and sign in "×÷" else left
        right = f"({right})" if " " in right and sign != "+" else right
        return f"{left} {sign} {right}"

    def combined(self, sign: str, other: "Term | int") -> "Term":
        """The result of +, -, × or ÷. Dividing by zero gives zero."""
        other = other if isinstance(other, Term) else Term(Decimal(other))
        value = _OPERATIONS[sign](self.value, other.value)
        return Term(value, self.source or other.source, (self, sign, other))

    __add__ = partialmethod(combined, "+")
    __sub__ = partialmethod(combined, "-")
    __mul__ = partialmethod(combined, "×")
    __truediv__ = partialmethod(combined, "÷")

    def __rsub__(self, whole: int) -> "Term":
        return Term(Decimal(whole)).combined("-", self)

    def uses(self, other: "Term") -> bool:
        """Whether the other is one of the last terms that it was made from."""
        return not isinstance(self.how, str) and other.value in (
            self.how[0].value,
            self.how[2].value,
        )

    def as_rate(self) -> "Term":
        """8 per cent as the factor 0.08."""
        return Term(self.value / 100, self.source, f"{self.working}%")


def total_of(terms: list[Term], name: str = "parts") -> Term:
    if len(terms) > _LONGEST_SUM:
        return Term(Decimal(sum(each.value for each in terms)), terms[0].source, f"sum({name})")
    return reduce(lambda so_far, each: so_far.combined("+", each), terms)


def count_of(times: int, name: str, source: str = "") -> Term:
    return Term(Decimal(times), source, f"count({name})")
