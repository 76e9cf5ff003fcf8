"""What a written figure can mean. Text is ambiguous, so one span may have several readings."""

from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    """What a number measures. It keeps "5 days" in a policy from sourcing "5 orders"."""

    PLAIN = auto()
    MONEY = auto()
    PERCENT = auto()
    COUNT = auto()
    MEASURE = auto()
    LABEL = auto()  # a numeric id, a postcode, the digits of a longer id


class Hedge(Enum):
    NONE = auto()
    ABOUT = auto()
    OVER = auto()
    UNDER = auto()


class Quantity(NamedTuple):
    value: Decimal
    role: Role = Role.PLAIN
    currencies: frozenset[str] = frozenset()  # several, since $ and ¥ each stand for several
    step: Decimal = Decimal(1)  # the last place that is written out: 1000 in 1.9万
    hedge: Hedge = Hedge.NONE


class Day(NamedTuple):
    """A date, of which any part may be left unsaid."""

    year: int | None
    month: int | None
    day: int | None


class Clock(NamedTuple):
    hour: int
    minute: int


class Name(NamedTuple):
    """An identifier, or with `tail` only its end: "the card ending in 7285"."""

    text: str
    tail: bool = False


Reading = Quantity | Day | Clock | Name


class Span(NamedTuple):
    start: int
    end: int
    readings: tuple[Reading, ...]
