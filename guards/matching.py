"""When a number in a source supports a number in an answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter

from handrail.guards.figures.readings import Hedge, Quantity, Role
from handrail.guards.records import Fact

Numbers = list[tuple[Quantity, Fact]]  # sorted by value

_SUPPORTED_BY = {
    Role.MONEY: (Role.MONEY, Role.PLAIN),
    Role.PERCENT: (Role.PERCENT, Role.PLAIN),
    Role.COUNT: (Role.COUNT, Role.PLAIN),
    Role.MEASURE: (Role.MEASURE, Role.COUNT, Role.PLAIN),
    Role.PLAIN: tuple(Role),
    Role.LABEL: tuple(Role),
}
_VALUE = itemgetter(0)
_CENT = Decimal("0.01")


def supporters(said: Quantity, numbers: Numbers) -> Iterator[tuple[Quantity, Fact]]:
    """The numbers that `said` states or rounds."""
    low, high = _rounds(said)
    for number, fact in _between(numbers, low, high):
        if number.role not in _SUPPORTED_BY[said.role] or (
            number.role is Role.LABEL and number.value != said.value
        ):
            continue
        if said.role is Role.COUNT and number.step == _CENT:
            continue  # "3.00" is an amount, whatever its field is called
        yield number, fact
    if said.role is Role.PERCENT:
        for number, fact in _between(numbers, low / 100, high / 100):
            if number.role in (Role.PLAIN, Role.PERCENT) and (number.step < 1 or number.value <= 1):
                yield number, fact


def can_support(role: Role, said: Quantity) -> bool:
    return role in _SUPPORTED_BY[said.role]


def states(said: Quantity, value: Decimal) -> bool:
    """Whether a person could write `value` as `said`."""
    low, high = _rounds(said)
    return low <= value <= high


def is_operand(value: Decimal, numbers: Numbers) -> bool:
    """Any number but an id can be reckoned with: 40% also as 0.4, and cents as they were given."""
    return any(
        each.role is not Role.LABEL or fact.role is Role.MONEY
        for each, fact in _between(numbers, value, value)
    ) or any(each.role is Role.PERCENT for each, _ in _between(numbers, value * 100, value * 100))


def _between(numbers: Numbers, low: Decimal, high: Decimal) -> Numbers:
    first = bisect_left(numbers, (low,), key=_VALUE)
    if first == len(numbers) or numbers[first][0].value > high:
        return []
    return numbers[first : bisect_right(numbers, high, first, key=lambda pair: pair[0].value)]


@lru_cache(maxsize=256)
def _rounds(said: Quantity) -> tuple[Decimal, Decimal]:
    """The true values that a person would write as `said`."""
    value, step = said.value, said.step
    if said.hedge is Hedge.NONE:
        # Unannounced rounding must keep three digits, or two in 1.9万 and 94%, or the cents.
        digits = 2 if step > 1 or said.role is Role.PERCENT else 3
        if value / step < 10 ** (digits - 1) and step > _CENT:
            return value, value
        return value - step / 2, value + step / 2

    # After "about", trailing zeros are places left unsaid.
    while value and value % (step * 10) == 0 and step >= 1:
        step *= 10
    if said.hedge is Hedge.OVER:
        return value, (value + min(step, value / 2)).next_minus()
    slack = min(step / 2, value / 10)
    return value - slack, value if said.hedge is Hedge.UNDER else value + slack
