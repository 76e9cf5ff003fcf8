"""What a written figure can mean. Text is ambiguous, so one span may have several readings."""

import datetime
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum, auto
from typing import NamedTuple

from handrail.guards.figures.units import Unit, converted

_CENT = Decimal("0.01")


class Role(Enum):
    """What a number measures. It keeps "5 days" in a policy from sourcing "5 orders"."""

    PLAIN = auto()
    MONEY = auto()
    PERCENT = auto()
    COUNT = auto()
    MEASURE = auto()
    LABEL = auto()  # a numeric id, a postcode, the digits of a longer id


_SUPPORTED_BY = {
    Role.MONEY: (Role.MONEY, Role.PLAIN),
    Role.PERCENT: (Role.PERCENT, Role.PLAIN),
    Role.COUNT: (Role.COUNT, Role.PLAIN),
    Role.MEASURE: (Role.MEASURE, Role.COUNT, Role.PLAIN),
}


class Hedge(Enum):
    NONE = auto()
    ABOUT = auto()
    OVER = auto()
    UNDER = auto()


class Quantity(NamedTuple):
    value: Decimal  # without its sign
    role: Role = Role.PLAIN
    currencies: frozenset[str] = frozenset()  # several, since $ and ¥ each stand for several
    step: Decimal = Decimal(1)  # the last place that is written out: 1000 in 1.9万
    hedge: Hedge = Hedge.NONE
    unit: Unit | None = None
    negative: bool = False

    @property
    def signed(self) -> Decimal:
        return -self.value if self.negative else self.value

    def scaled(self, factor: Decimal) -> "Quantity":
        return self._replace(value=self.value * factor, step=self.step * factor)

    def in_unit(self, unit: Unit | None) -> Decimal:
        """Its signed value, converted if it measures what the unit does."""
        same = (
            converted(self.signed, self.unit, unit)
            if self.unit and unit and self.unit != unit
            else ()
        )
        return min(same, default=self.signed)

    def shares_currency(self, other: "Quantity") -> bool:
        both = self.currencies and other.currencies
        return not (both and self.currencies.isdisjoint(other.currencies))

    def is_like(self, number: "Quantity") -> bool:
        """Whether a source's number is of the kind that this one is, whatever its value."""
        if self.unit and number.unit:
            return self.unit.dimension == number.unit.dimension
        if self.role is Role.COUNT and number.step == _CENT:
            return False  # "3.00" is an amount, whatever its field is called
        if number.role is Role.MEASURE and not number.unit and self.role is Role.COUNT:
            return True  # 30fps is 30 frames
        return number.role in _SUPPORTED_BY.get(self.role, (number.role,))

    def states(self, number: "Quantity") -> bool:
        """Whether a person could write a source's number so. Signs are judged apart."""
        low, high = (self.value, self.value) if number.role is Role.LABEL else self.range()
        values = {number.value}
        if number.step < 1 <= self.step and self.value >= 20 and self.role is not Role.MONEY:
            values.add(number.value.to_integral_value(ROUND_HALF_UP))  # 34.6°C is 35°C
        if self.unit and number.unit:
            values = converted(number.value, number.unit, self.unit)
        elif self.role is Role.PERCENT and (number.step < 1 or number.value <= 1):
            values.add(number.value * 100)
        return self.is_like(number) and any(low <= value <= high for value in values)

    def rounded_from(self) -> tuple[float, float]:
        """As `range`, for a figure that was worked out. Only a whole number below ten is exact."""
        is_exact = self.step >= 1 and self.value < 10 * self.step and self.role is not Role.PERCENT
        slack = self.step / (20 if self.unit and self.unit.dimension == "months" else 10**6)
        (low, high), slack = self.range(), slack + (0 if is_exact else self.step / 2)
        return float(min(low, self.value - slack)), float(max(high, self.value + slack))

    def range(self) -> tuple[Decimal, Decimal]:
        """The true values that a person would write so."""
        value, step = self.value, self.step
        if self.hedge is Hedge.NONE:
            # Unannounced rounding keeps three digits, or two in 1.9万, 2.8 and 94%, or the cents.
            digits = 2 if step != 1 or self.role is Role.PERCENT else 3
            is_exact = value / step < 10 ** (digits - 1) and step > _CENT
            return (value, value) if is_exact else (value - step / 2, value + step / 2)
        while value and value % (step * 10) == 0 and step >= 1:
            step *= 10  # after "about", trailing zeros are places left unsaid
        if self.hedge is Hedge.OVER:
            return value, (value + min(step, value / 2)).next_minus()
        slack = min(step / 2, value / 10)
        return value - slack, value if self.hedge is Hedge.UNDER else value + slack


class Day(NamedTuple):
    """A date, of which any part may be left unsaid."""

    year: int | None
    month: int | None
    day: int | None

    @staticmethod
    def of(whole: datetime.date) -> "Day":
        return Day(whole.year, whole.month, whole.day)

    def date(self, year: int = 0) -> datetime.date | None:
        """The whole date, if there is one. `year` stands in for a year that is left unsaid."""
        with suppress(ValueError, OverflowError):
            return datetime.date(self.year or year, self.month or 0, self.day or 0)
        return None

    def shorter_forms(self) -> set["Day"]:
        forms = {Day(y, self.month, d) for y in (self.year, None) for d in (self.day, None)}
        return forms | {Day(self.year, None, None), Day(None, None, self.day)}


class Clock(NamedTuple):
    hour: int
    minute: int


class Name(NamedTuple):
    """An identifier, or with `tail` only its end: "the card ending in 7285"."""

    text: str
    tail: bool = False


Reading = Quantity | Day | Clock | Name


def gist(reading: Reading) -> object:
    """What stays the same when a figure is repeated: 500 comes back as "500.00 CNY"."""
    return reading.value if type(reading) is Quantity else reading


class Span(NamedTuple):
    start: int
    end: int
    readings: tuple[Reading, ...]
