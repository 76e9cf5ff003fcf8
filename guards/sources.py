"""The facts of one source, indexed. Each index is built when an answer first needs it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import cached_property, lru_cache

from ahocorasick_rs import AhoCorasick, Implementation

from handrail.guards.figures.currencies import currencies_named
from handrail.guards.figures.numerals import WORDS
from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.spoken import days_meant, times_meant
from handrail.guards.figures.text import fold, has_token, words_of
from handrail.guards.records import (
    NUMBER,
    Fact,
    flatten,
    identifies,
    is_status,
    names,
    parse,
    read_result,
)
from handrail.guards.vocabulary import STATUS_OF, name_meant

# With the caches' lengths, these bound the memory that they can hold.
_LONGEST_CACHED_SOURCE = 32_000
_LONGEST_VALUE = 200

_ID_DIGITS = re.compile(r"(?<!\d)[1-9]\d{3,19}(?!\d)")
_DIGIT = re.compile(r"\d")
_PLAIN_ID = re.compile(r"#?[A-Za-z][A-Za-z_]*+\d++")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d| UTC)")
_MOMENT = re.compile(r"[\d:/. t+z-]+")
_LONG_ID = re.compile(r"(?<![a-z\d])[a-f\d][a-f\d-]{19,}(?![a-z\d])")
_PRONOUN_ONE = re.compile(r"\b(?:this|that|which|the|(?:an)?other|any|some|no) one\b")
_PAGING_KEYS = {"page", "page_size", "limit", "offset", "top", "top_k", "top_n"}


class Index:
    """A tool's result with the arguments of its call, or prose with None."""

    def __init__(
        self, text: str, arguments: str | None, today: date | None, zone: tzinfo | None
    ) -> None:
        self.is_prose = arguments is None
        self.document = flatten(text) if self.is_prose else read_result(text)
        self._passed = flatten(parse(arguments or "")).facts
        self._today, self._zone = today, zone
        values = dict.fromkeys(fact.value for fact in self.document.facts)
        self.text = fold("\n".join((*values, *self.document.keys)))
        self.echoed = fold("\n".join(fact.value for fact in self._passed))

    def holding(self, token: str) -> list[Fact]:
        """The facts in which an identifier stands whole, echoed or not."""
        if not has_token(self.text, token):
            return []
        found = self.values.get(token) or [
            fact for fact in self.document.facts if has_token(fold(fact.value), token)
        ]
        return found or [Fact(self.document.records[0], (), token)]  # it is a key

    def ends_with(self, digits: str) -> bool:
        """Whether some card, account or order number here ends in these digits."""
        if digits not in self.text:
            return False
        end = re.compile(rf"{digits}(?!\d)")
        return bool(end.search(self.text)) and not end.search(self.echoed)

    def values_in(self, folded: str) -> Iterator[tuple[int, int, list[Fact]]]:
        """Where a text repeats a value that is words, such as a name or an address."""
        values, finder = self._finder
        for which, start, end in finder.find_matches_as_indexes(folded, overlapping=True):
            yield start, end, self.values[values[which]]

    @cached_property
    def values(self) -> dict[str, list[Fact]]:
        """Facts by their folded value. A result is also known by the ids that it was asked for."""
        root = self.document.records[0]
        asked = [f._replace(record=root) for f in self._passed if identifies(f.key) or names(f.key)]
        values: dict[str, list[Fact]] = {}
        for fact in self.document.facts:
            if fact.path and len(fact.value) <= _LONGEST_VALUE:
                value = fold(fact.value).strip().removeprefix("#")
                values.setdefault(value, []).append(fact)
                if "_" in value and not _DIGIT.search(value):
                    values.setdefault(value.replace("_", " "), []).append(fact)
                if value.endswith(")") and names(fact.key):  # people leave out the "(branch)"
                    values.setdefault(value.partition("(")[0].strip(), []).append(fact)
        for fact in asked:
            values.setdefault(fold(fact.value).strip().removeprefix("#"), [fact])
        return values

    @cached_property
    def statuses(self) -> list[Fact]:
        return [fact for fact in self.document.facts if is_status(fact) and len(fact.value) <= 40]

    @cached_property
    def numeric_fields(self) -> dict[str, Fact]:
        """One fact of each field that holds a number, by the meaning of the field's name."""
        by_key = {fact.key: fact for fact in self.document.facts if NUMBER.fullmatch(fact.value)}
        return {name_meant(key): fact for key, fact in by_key.items() if key}

    @cached_property
    def long_ids(self) -> set[str]:
        return {each for each in _LONG_ID.findall(self.text) if each not in self.echoed}

    @cached_property
    def numbers(self) -> list[tuple[Quantity, Fact]]:
        """Sorted by value. The length of each list is one of them."""
        numbers = [(Quantity(Decimal(f.value), Role.COUNT), f) for f in self.document.lengths]
        numbers += [(each, fact) for each, fact in self._readings if type(each) is Quantity]
        if self.is_prose:  # in "just one" and "for two", the scanner sees no figure
            spelt = words_of(_PRONOUN_ONE.sub("", self.text)) & WORDS.keys()
            fact = self.document.facts[0]
            numbers += [(Quantity(Decimal(WORDS[word]), Role.COUNT), fact) for word in spelt]
        return sorted(numbers, key=lambda pair: pair[0].value)

    @cached_property
    def moments(self) -> dict[Day | Clock, list[Fact]]:
        """Each time of day, each date, and each way to say less of a date."""
        stated = [(each, fact) for each, fact in self._readings if isinstance(each, Day | Clock)]
        stated += _months_with_years(self._readings)
        for fact in self.document.facts:
            if self.is_prose:
                days = days_meant(self.text, self._today) if self._today else ()
                stated += [(each, fact) for each in (*days, *times_meant(self.text))]
            elif self._zone and (moment := instant(fact)) and fold(fact.value) not in self.echoed:
                with suppress(OverflowError):  # the year 1 or 9999 stands for "never"
                    stated += [(each, fact) for each in day_and_time(moment.astimezone(self._zone))]
        moments: dict[Day | Clock, list[Fact]] = {}
        for reading, fact in stated:
            for form in _shorter_forms(reading) if isinstance(reading, Day) else (reading,):
                moments.setdefault(form, []).append(fact)
        return moments

    @cached_property
    def days(self) -> set[Day]:
        return {reading for reading, _ in self._readings if type(reading) is Day}

    @cached_property
    def currencies(self) -> frozenset[str]:
        named = currencies_named(self.text) - currencies_named(self.echoed)
        return named.union(*{fact.unit for fact in self.document.facts})

    @cached_property
    def tallies(self) -> dict[int, set[str]]:
        """How many rows of a list share a word, as {2: {"pending", "待支付"}}."""
        tallies: dict[int, set[str]] = {}
        for rows in self.document.lists:
            shared = Counter((fact.path, fact.value) for row in rows for fact in row.facts)
            shared.update(((), flag) for row in rows for flag in row.flags)
            for (_, value), count in shared.items():
                word = fold(value).replace("_", " ")
                if 1 < len(word) <= 30 and word.replace(" ", "").isalpha():
                    same = [w for w, status in STATUS_OF.items() if status == STATUS_OF.get(word)]
                    tallies.setdefault(count, set()).update([word, *same])
        return tallies

    @cached_property
    def _finder(self) -> tuple[list[str], AhoCorasick]:
        values = [
            value
            for value in self.values
            if len(value) > (2 if value.isascii() else 1)
            and (value.count(" ") > 1 or not _MOMENT.fullmatch(value))
            and not re.search("[\ud800-\udfff]", value)
        ]
        return values, AhoCorasick(values, implementation=Implementation.NoncontiguousNFA)

    @cached_property
    def _readings(self) -> list[tuple[Reading, Fact]]:
        # Asking for 20 rows makes an echo of "limit": 20, but not of "total": 20.
        paging = {(fact.key, fact.value) for fact in self._passed if fact.key in _PAGING_KEYS}
        echoes = {
            _gist(reading)
            for fact in self._passed
            if (fact.key, fact.value) not in paging
            for reading in readings_of(fact)
        }
        root = self.document.records[0]
        facts = [f for f in self.document.facts if not paging or (f.key, f.value) not in paging]
        facts += [Fact(root, ("id",), key) for key in self.document.keys if _DIGIT.search(key)]
        return [(r, fact) for fact in facts for r in readings_of(fact) if _gist(r) not in echoes]


def index_of(text: str, arguments: str | None, today: date | None, zone: tzinfo | None) -> Index:
    small = len(text) + len(arguments or "") <= _LONGEST_CACHED_SOURCE
    return (_remembered_index if small else Index)(text, arguments, today, zone)


_remembered_index = lru_cache(maxsize=256)(Index)


def instant(fact: Fact) -> datetime | None:
    """The fact's value, if that is a time with a zone."""
    if _INSTANT.fullmatch(fact.value):
        with suppress(ValueError):
            return datetime.fromisoformat(fact.value.replace(" UTC", "Z"))
    return None


def day_and_time(moment: datetime) -> tuple[Day, Clock]:
    return Day(moment.year, moment.month, moment.day), Clock(moment.hour, moment.minute)


def readings_of(fact: Fact) -> tuple[Reading, ...]:
    read = _remembered_readings if len(fact.value) <= _LONGEST_VALUE else _read
    return read(fact.key[-_LONGEST_VALUE:], fact.value, fact.role, fact.unit)


def dates_in(fact: Fact) -> list[date]:
    days = (each for each in readings_of(fact) if isinstance(each, Day) and fact.path)
    return [whole for day in days if day.year and (whole := to_date(day, day.year))]


def to_date(day: Day, year: int) -> date | None:
    with suppress(ValueError, OverflowError):
        return date(day.year or year, day.month or 0, day.day or 0)
    return None


def _months_with_years(readings: list[tuple[Reading, Fact]]) -> Iterator[tuple[Day, Fact]]:
    """The dates that two fields give together, as a card's `exp_month` and `exp_year` do."""
    for reading, fact in readings:
        if type(reading) is Day and reading.year and fact.key.endswith("year"):
            path = (*fact.path[:-1], fact.key.removesuffix("year") + "month")
            month = fact.record.fields.get(path)
            if month and re.fullmatch("0?[1-9]|1[0-2]", month.value):
                yield Day(reading.year, int(month.value), None), fact


def _shorter_forms(whole: Day) -> set[Day]:
    year, month, day = whole
    forms = {Day(y, month, d) for y in (year, None) for d in (day, None)}
    return forms | {Day(year, None, None), Day(None, None, day)}


def _gist(reading: Reading) -> object:
    """What an echo keeps: 500 comes back as "500.00 CNY"."""
    return reading.value if type(reading) is Quantity else reading


def _read(key: str, value: str, role: Role, currencies: frozenset[str]) -> tuple[Reading, ...]:
    if NUMBER.fullmatch(value):
        return _bare_number(key.lower(), value, role, currencies)
    if role is Role.LABEL and _PLAIN_ID.fullmatch(value):
        return _digits_of(value)
    if value.isascii() and not _DIGIT.search(value) and words_of(value.lower()).isdisjoint(WORDS):
        return ()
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
