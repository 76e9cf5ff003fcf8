"""When a number in a source supports a number in an answer."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from decimal import Decimal
from operator import attrgetter

from handrail.guards.figures.readings import Hedge, Quantity, Role

_SUPPORTED_BY = {
    Role.MONEY: (Role.MONEY, Role.PLAIN),
    Role.PERCENT: (Role.PERCENT, Role.PLAIN),
    Role.COUNT: (Role.COUNT, Role.PLAIN),
    Role.MEASURE: (Role.MEASURE, Role.COUNT, Role.PLAIN),
    Role.PLAIN: tuple(Role),
    Role.LABEL: tuple(Role),
}
_CENT = Decimal("0.01")
_VALUE = attrgetter("value")


def supporters(said: Quantity, numbers: list[Quantity], *, rounded: bool) -> Iterator[Quantity]:
    """The numbers, of a sorted list, that `said` states or, if `rounded`, rounds."""
    low, high = _rounds(said) if rounded else (said.value, said.value)
    for number in _between(numbers, low, high):
        if number.role not in _SUPPORTED_BY[said.role] or (rounded and number.role is Role.LABEL):
            continue
        if said.role is Role.COUNT and number.step == _CENT:
            continue  # "3.00" is an amount, whatever its field is called
        yield number
    if said.role is Role.PERCENT:
        for number in _between(numbers, low / 100, high / 100):
            if number.role in (Role.PLAIN, Role.PERCENT) and (number.step < 1 or number.value <= 1):
                yield number


def is_operand(value: Decimal, numbers: list[Quantity]) -> bool:
    """Any number but an id can be reckoned with, and 40% also as 0.4."""
    return any(each.role is not Role.LABEL for each in _between(numbers, value, value)) or any(
        each.role is Role.PERCENT for each in _between(numbers, value * 100, value * 100)
    )


def may_be_rounded(said: Quantity) -> bool:
    low, high = _rounds(said)
    return low < high


def _between(numbers: list[Quantity], low: Decimal, high: Decimal) -> list[Quantity]:
    return numbers[bisect_left(numbers, low, key=_VALUE) : bisect_right(numbers, high, key=_VALUE)]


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
