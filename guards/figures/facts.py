"""What one source holds. Each index is built when a figure first needs it."""

import re
from decimal import Decimal
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from handrail.guards.figures.currencies import currencies_named
from handrail.guards.figures.documents import NUMBER, Leaf, parse, read_result, role_of, take_apart
from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold, has_token

# With the caches' lengths, these bound the memory that they can hold.
_LONGEST_CACHED_SOURCE = 32_000
_LONGEST_CACHED_VALUE = 200

_ID_DIGITS = re.compile(r"(?<!\d)[1-9]\d{3,19}(?!\d)")
_DIGIT = re.compile(r"\d")
_PLAIN_ID = re.compile(r"#?[A-Za-z][A-Za-z_]*+\d++")
_PAGING_KEYS = {"page", "page_size", "limit", "offset", "top", "top_k", "top_n"}


class Facts:
    """A tool's result and the arguments of its call, or prose and None."""

    def __init__(self, text: str, arguments: str | None) -> None:
        self._document = take_apart(text) if arguments is None else read_result(text)
        self._passed = take_apart(parse(arguments or "")).leaves
        values = dict.fromkeys(value for _, value, _ in self._document.leaves)
        self.text = fold("\n".join((*values, *self._document.keys)))
        self.echoed = fold("\n".join(value for _, value, _ in self._passed))

    def names(self, token: str) -> bool:
        return has_token(self.text, token) and not has_token(self.echoed, token)

    def ends_with(self, digits: str) -> bool:
        """Whether some card, account or order number here ends in these digits."""
        if digits not in self.text:
            return False
        end = re.compile(rf"{digits}(?!\d)")
        return bool(end.search(self.text)) and not end.search(self.echoed)

    @cached_property
    def numbers(self) -> list[Quantity]:
        """Sorted by value. The length of each list is one of them."""
        lengths = {len(rows) for rows in self._document.lists}
        numbers = [Quantity(Decimal(length), Role.COUNT) for length in lengths]
        numbers += [reading for reading in self._readings if type(reading) is Quantity]
        return sorted(numbers, key=attrgetter("value"))

    @cached_property
    def moments(self) -> set[Day | Clock]:
        """Each time of day, each date, and each way to say less of a date."""
        moments: set[Day | Clock] = {each for each in self._readings if type(each) is Clock}
        for year, month, day in self.days:
            moments |= {Day(y, month, d) for y in (year, None) for d in (day, None)}
            moments |= {Day(year, None, None), Day(None, None, day)}
        return moments

    @cached_property
    def days(self) -> set[Day]:
        return {reading for reading in self._readings if type(reading) is Day}

    @cached_property
    def currencies(self) -> frozenset[str]:
        named = currencies_named(self.text) - currencies_named(self.echoed)
        return named.union(*{currencies for _, _, currencies in self._document.leaves})

    @cached_property
    def tallies(self) -> dict[int, set[str]]:
        return self._document.tallies()

    @cached_property
    def amounts(self) -> dict[tuple[str, str], list[dict[str, Any]]]:
        return self._document.amounts()

    @cached_property
    def _readings(self) -> list[Reading]:
        # Asking for 20 rows makes an echo of "limit": 20, but not of "total": 20.
        paging = {leaf[:2] for leaf in self._passed if leaf[0] in _PAGING_KEYS}
        echoes = {
            _gist(reading)
            for leaf in self._passed
            if leaf[:2] not in paging
            for reading in _readings_of(leaf)
        }
        leaves = [leaf for leaf in self._document.leaves if leaf[:2] not in paging]
        leaves += [("id", key, frozenset()) for key in self._document.keys if _DIGIT.search(key)]
        return [each for leaf in leaves for each in _readings_of(leaf) if _gist(each) not in echoes]


def facts_of(text: str, arguments: str | None) -> Facts:
    small = len(text) + len(arguments or "") <= _LONGEST_CACHED_SOURCE
    return (_remembered_facts if small else Facts)(text, arguments)


_remembered_facts = lru_cache(maxsize=256)(Facts)


def _gist(reading: Reading) -> object:
    """What an echo keeps: 500 comes back as "500.00 CNY"."""
    return reading.value if type(reading) is Quantity else reading


def _readings_of(leaf: Leaf) -> tuple[Reading, ...]:
    small = len(leaf[0]) + len(leaf[1]) <= _LONGEST_CACHED_VALUE
    return (_remembered_readings if small else _read)(*leaf)


def _read(key: str, value: str, currencies: frozenset[str]) -> tuple[Reading, ...]:
    role = role_of(key)
    if NUMBER.fullmatch(value):
        return _bare_number(key.lower(), value, role, currencies)
    if role is Role.LABEL and _PLAIN_ID.fullmatch(value):
        return _digits_of(value)
    readings: list[Reading] = []
    for reading in (reading for span in scan(value) for reading in span.readings):
        if isinstance(reading, Name):
            readings += _digits_of(reading.text)
        elif isinstance(reading, Quantity) and reading.role is Role.PLAIN:
            readings.append(Quantity(reading.value, role, currencies, reading.step))
        else:
            readings.append(reading)
    return tuple(readings)


_remembered_readings = lru_cache(maxsize=8192)(_read)


def _digits_of(identifier: str) -> tuple[Reading, ...]:
    """People call credit_card_2582853 "card 2582853"."""
    return tuple(Quantity(Decimal(part), Role.LABEL) for part in _ID_DIGITS.findall(identifier))


def _bare_number(key: str, text: str, role: Role, named: frozenset[str]) -> tuple[Reading, ...]:
    value = abs(Decimal(text))
    if key.endswith("cents"):
        return Quantity(value / 100, Role.MONEY, named), Quantity(value, Role.LABEL)
    number = Quantity(value, role, named, Decimal(1).scaleb(-len(text.partition(".")[2])))
    if key.endswith("year") and 1900 <= value < 2100:
        return number, Day(int(value), None, None)
    if key == "month" and value <= 12:
        return number._replace(role=Role.LABEL), Day(None, int(value), None)
    return (number._replace(role=Role.PLAIN) if key.endswith("year") else number,)
