"""The facts of one source, indexed. Each index is built when an answer first needs it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property, lru_cache
from heapq import nlargest
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from handrail.guards.declared import Declared
from handrail.guards.figures.currencies import currencies_named
from handrail.guards.figures.numerals import WORDS
from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role
from handrail.guards.figures.spoken import days_meant, times_meant
from handrail.guards.figures.text import fold, has_token, words_of
from handrail.guards.records import Fact, Path, Record, flatten, parse, read_result
from handrail.guards.values import LONGEST_VALUE, identifies, names

_LONGEST_CACHED_SOURCE = 32_000  # with the cache's length, this bounds its memory
_MOST_GROUPS = 100
_DIGIT = re.compile(r"\d")
_KEY_JOINT = re.compile(r"_|(?<=\d)(?=[A-Z])")
_SCRIPTS_MEET = re.compile(r"(?<=[a-z\d])(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])(?=[a-z\d])")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d| UTC)")
_MOMENT = re.compile(r"[\d:/. t+z-]+")
_LONG_ID = re.compile(r"(?<![a-z\d])[a-f\d][a-f\d-]{19,}(?![a-z\d])")
_PRONOUN_ONE = re.compile(r"\b(?:this|that|which|the|(?:an)?other|any|some|no) one\b")
_BOUND = re.compile(r"(?:\b(?:limit|top|offset|by) |[<>]=? ?)'?\d[\d.-]*", re.IGNORECASE)
_BOUND_KEY = re.compile(
    r"(?:^|_)(?:min|max|since|until|after|before|from|to|start|end|date)(?:$|_)"
)
_PAGING_KEYS = {"page", "page_size", "limit", "offset", "top", "top_k", "top_n"}


class Content(NamedTuple):
    """A tool's result with the arguments of its call, or prose with None."""

    text: str
    arguments: str | None = None
    today: date | None = None
    zone: tzinfo | None = None
    declared: tuple[tuple[str, Declared], ...] = ()


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    content: Content
    tool: str = ""
    place: int = 0
    """How many sources came before it."""
    is_write: bool = False
    _rows: dict[int, tuple[tuple["Source", Record], ...]] = field(default_factory=dict, repr=False)

    @property
    def is_prose(self) -> bool:
        return self.content.arguments is None

    @cached_property
    def index(self) -> "Index":
        size = len(self.content.text) + len(self.content.arguments or "")
        return (_remembered if size <= _LONGEST_CACHED_SOURCE else Index)(self.content)

    def rows(self, records: list[Record]) -> tuple[tuple["Source", Record], ...]:
        """One of its lists or groups, with the source beside each record. Each is made once."""
        if id(records) not in self._rows:
            self._rows[id(records)] = tuple((self, record) for record in records)
        return self._rows[id(records)]


class Index:
    def __init__(self, content: Content) -> None:
        text, arguments, self._today, self._zone, declared = content
        self._is_prose = arguments is None
        self.document = flatten(text) if self._is_prose else read_result(text, dict(declared))
        self.root = self.document.records[0]
        self._passed = flatten(parse(arguments or "")).facts
        self.asked = [
            Fact(self.root, fact.path, fact.value)
            for fact in self._passed
            if identifies(fact.key) or names(fact.key)
        ]
        ids = [fact.value for fact in self.asked if identifies(fact.key)]
        self.label = self.root.label or (ids[0] if len(ids) == 1 else None)
        """A result with no identifier of its own is the record that its call names."""
        values = dict.fromkeys(fact.value for fact in self.document.facts)
        keys = (f"{key} {_KEY_JOINT.sub(' ', key)}" for key in self.document.keys)  # p95 of p95Ms
        self.text = fold("\n".join((*values, *keys)))
        self.echoed = fold("\n".join(fact.value for fact in self._passed))

    def holding(self, token: str) -> list[Fact]:
        """The facts in which an identifier stands whole, echoed or not."""
        if not has_token(self.text, token):
            return self.values.get(token, []) if token else []
        found = self.values.get(token) or [
            fact for fact in self.document.facts if has_token(fold(fact.value), token)
        ]
        return found or [Fact(self.root, (), token)]  # it is a key

    def ends_with(self, digits: str) -> bool:
        """Whether some card, account or order number here ends in these digits."""
        end = re.compile(rf"{digits}(?!\d)")
        return digits in self.text and bool(end.search(self.text)) and not end.search(self.echoed)

    def values_in(self, folded: str) -> Iterator[tuple[int, int, list[Fact]]]:
        """Where a text repeats a value that is words, such as a name or an address."""
        values, finder = self._finder
        for which, start, end in finder.find_matches_as_indexes(folded, overlapping=True):
            yield start, end, self.values[values[which]]

    @cached_property
    def values(self) -> dict[str, list[Fact]]:
        """Facts by their folded value. A result is also known by the ids that it was asked for."""
        values: dict[str, list[Fact]] = {}
        for fact in self.document.facts:
            for value in fact.wordings if fact.path and len(fact.value) <= LONGEST_VALUE else ():
                values.setdefault(value, []).append(fact)
                if "_" in value and not _DIGIT.search(value):
                    values.setdefault(value.replace("_", " "), []).append(fact)
                if not value.isascii() and (spaced := _SCRIPTS_MEET.sub(" ", value)) != value:
                    values.setdefault(spaced, []).append(fact)  # C区 is also written C 区
                if value.endswith(")") and names(fact.key):  # people leave out the "(branch)"
                    values.setdefault(value.partition("(")[0].strip(), []).append(fact)
        for fact in self.asked:
            values.setdefault(fact.wordings[0], [fact])
        return values

    @cached_property
    def labelled(self) -> dict[str | None, list[Record]]:
        labelled: dict[str | None, list[Record]] = {}
        for record in self.document.records:
            labelled.setdefault(record.label if record.parent else self.label, []).append(record)
        return labelled

    @cached_property
    def statuses(self) -> list[Fact]:
        return [fact for fact in self.document.facts if fact.is_status and len(fact.value) <= 40]

    @cached_property
    def numeric_fields(self) -> list[Fact]:
        """One fact of each field that holds a number."""
        return list({fact.path: fact for fact in self.document.facts if fact.number}.values())[:200]

    @cached_property
    def groups(self) -> list[tuple[str, list[Record]]]:
        """The rows of each list that share a word, such as "pending", the largest groups first."""
        groups: dict[tuple[str, int, Path], list[Record]] = {}
        for at, rows in enumerate(self.document.lists):
            for row in rows:
                words = [(word, f.path) for f in row.facts if not f.number for word in f.wordings]
                words += [(f"{f.key} < 0", f.path) for f in row.numbers if f.value[0] == "-"]
                for word, path in (*words, *((fold(flag), ()) for flag in row.flags)):
                    if 1 < len(word) <= 30 and not word.isdigit():
                        groups.setdefault((word.replace("_", " "), at, path), []).append(row)
        found = ((word, rows) for (word, _, _), rows in groups.items())
        shared = (each for each in found if each[1][1:] or each[0] != fold(each[1][0].label or ""))
        return nlargest(_MOST_GROUPS, shared, lambda group: len(group[1]))

    @cached_property
    def long_ids(self) -> set[str]:
        return {each for each in _LONG_ID.findall(self.text) if each not in self.echoed}

    @cached_property
    def numbers(self) -> list[tuple[Quantity, Fact]]:
        """Sorted by value. The length of each list is one of them."""
        numbers = [(Quantity(Decimal(f.value), Role.COUNT), f) for f in self.document.lengths]
        numbers += [(each, fact) for each, fact in self._readings if type(each) is Quantity]
        if self._is_prose:  # in "just one" and "for two", the scanner sees no figure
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
            if self._is_prose:
                days = days_meant(self.text, self._today) if self._today else ()
                stated += [(each, fact) for each in (*days, *times_meant(self.text))]
            elif self._zone and (moment := instant(fact)) and fold(fact.value) not in self.echoed:
                with suppress(OverflowError):  # the year 1 or 9999 stands for "never"
                    stated += [(each, fact) for each in day_and_time(moment.astimezone(self._zone))]
        moments: dict[Day | Clock, list[Fact]] = {}
        for reading, fact in stated:
            for form in reading.shorter_forms() if isinstance(reading, Day) else (reading,):
                moments.setdefault(form, []).append(fact)
        return moments

    @cached_property
    def days(self) -> set[Day]:
        return {reading for reading, _ in self._readings if type(reading) is Day}

    @cached_property
    def currencies(self) -> frozenset[str]:
        named = currencies_named(self.text) - currencies_named(self.echoed)
        return named.union(*{fact.currencies for fact in self.document.facts})

    @cached_property
    def filters(self) -> set[object]:
        """The gist of each figure of the call. Before January 1 is also up to December 31."""
        passed = [reading for fact in self._passed for reading in fact.readings]
        days = [each for each in passed if type(each) is Day]
        firsts = [day for each in days if each.day == 1 and each.year and (day := each.date())]
        days += [Day.of(day - timedelta(1)) for day in firsts]
        named = (Name(fold(fact.value)) for fact in self._passed)
        return {*named, *map(gist, passed), *(form for day in days for form in day.shorter_forms())}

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
        passed = [fact for fact in self._passed if (fact.key, fact.value) not in paging]
        echoes = {gist(reading) for fact in passed for reading in fact.readings}
        # A bound such as "price > 10" puts nothing into a row, which may well hold 10.
        unbound = (
            replace(f, value=_BOUND.sub("", f.value))
            for f in passed
            if not _BOUND_KEY.search(f.key)
        )
        in_rows = {gist(reading) for fact in unbound for reading in fact.readings}
        facts = [f for f in self.document.facts if not paging or (f.key, f.value) not in paging]
        facts += [Fact(self.root, ("id",), key) for key in self.document.keys if _DIGIT.search(key)]
        return [
            (reading, fact)
            for fact in facts
            for reading in fact.readings
            if gist(reading) not in (in_rows if fact.record.parent else echoes)
        ]


_remembered = lru_cache(maxsize=256)(Index)


def gist(reading: Reading) -> object:
    """What stays the same when a figure is repeated: 500 comes back as "500.00 CNY"."""
    return reading.value if type(reading) is Quantity else reading


def instant(fact: Fact) -> datetime | None:
    """The fact's value, if that is a time with a zone."""
    if _INSTANT.fullmatch(fact.value):
        with suppress(ValueError):
            return datetime.fromisoformat(fact.value.replace(" UTC", "Z"))
    return None


def day_and_time(moment: datetime) -> tuple[Day, Clock]:
    return Day.of(moment), Clock(moment.hour, moment.minute)


def dates_in(fact: Fact) -> list[date]:
    days = (each for each in fact.readings if isinstance(each, Day) and each.year and fact.path)
    return [whole for day in days if (whole := day.date())]


def _months_with_years(readings: list[tuple[Reading, Fact]]) -> Iterator[tuple[Day, Fact]]:
    """The dates that two fields give together, as a card's `exp_month` and `exp_year` do."""
    for reading, fact in readings:
        if type(reading) is Day and reading.year and fact.key.endswith("year"):
            path = (*fact.path[:-1], fact.key.removesuffix("year") + "month")
            month = fact.record.fields.get(path)
            if month and re.fullmatch("0?[1-9]|1[0-2]", month.value):
                yield Day(reading.year, int(month.value), None), fact
