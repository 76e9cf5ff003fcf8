"""One text or result, with its facts indexed. Each index is built when an answer first needs it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property

from ahocorasick_rs import AhoCorasick, Implementation

from handrail.guards.figures.currencies import currencies_named
from handrail.guards.figures.numerals import WORDS
from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role, gist
from handrail.guards.figures.spoken import days_meant, times_meant
from handrail.guards.figures.text import fold, has_token, words_of
from handrail.guards.records import LONGEST_VALUE, Fact, Record
from handrail.guards.results import flatten, parse, without_envelope
from handrail.guards.values import Declared

_KEY_JOINT = re.compile(r"_|(?<=\d)(?=[A-Z])")  # so that p95 stands whole in p95Ms
_SCRIPTS_MEET = re.compile(r"(?<=[a-z\d])(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])(?=[a-z\d])")
_NO_WORDS = re.compile(r"[ -~]{0,2}|.|[\d:/.t+z-]+ ?[\d:/.t+z-]*|.*[\ud800-\udfff].*", re.DOTALL)
_PRONOUN_ONE = re.compile(r"\b(?:this|that|which|the|(?:an)?other|any|some|no) one\b")
_BOUND = re.compile(r"(?:\b(?:limit|top|offset|by) |[<>]=? ?)'?\d[\d.-]*", re.IGNORECASE)
_BOUND_KEY = re.compile(r"(?:^|_)(?:min|max|since|until|after|before|from|to|start|end|date)(_|$)")
_PAGING_KEYS = {"page", "page_size", "limit", "offset", "top", "top_k", "top_n"}


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    content: str
    arguments: str | None = None
    """Those of the call that returned it. Prose has None."""
    tool: str = ""
    place: int = 0
    """How many sources came before it."""
    today: date | None = None
    zone: tzinfo | None = None
    declared: tuple[tuple[str, Declared], ...] = ()

    @property
    def is_prose(self) -> bool:
        return self.arguments is None

    @cached_property
    def root(self) -> Record:
        """The whole result. It is also known by the ids and names that its call asked for."""
        value = self.content if self.is_prose else without_envelope(parse(self.content))
        root = flatten(value, Record(self), dict(self.declared))
        held = {fold(fact.value) for record in root.family for fact in record.facts}
        asked = (f for f in self.passed if (f.is_id or f.is_name) and fold(f.value) not in held)
        root.facts += [Fact(root, fact.path, fact.value) for fact in asked]
        return root

    @cached_property
    def facts(self) -> list[Fact]:
        return [fact for record in self.root.family for fact in record.facts]

    @cached_property
    def passed(self) -> list[Fact]:
        call = flatten(parse(self.arguments or "{}"), Record(self), {})
        return [fact for record in call.family for fact in record.facts]

    @cached_property
    def keys(self) -> set[str]:
        return {key for fact in self.facts for key in (*fact.path, fact.record.kind)}

    @cached_property
    def text(self) -> str:
        """All its values and keys, folded."""
        keys = (f"{key} {_KEY_JOINT.sub(' ', key)}" for key in self.keys)
        return fold("\n".join((*dict.fromkeys(fact.value for fact in self.facts), *keys)))

    @cached_property
    def echoed(self) -> str:
        return fold("\n".join(fact.value for fact in self.passed))

    def holding(self, token: str) -> list[Fact]:
        """The facts in which an identifier stands whole, echoed or not."""
        if not has_token(self.text, token):
            return []
        found = self.values.get(token) or [f for f in self.facts if has_token(fold(f.value), token)]
        return found or [Fact(self.root, (), token)]  # it is a key

    def values_in(self, folded: str) -> Iterator[tuple[int, int, list[Fact]]]:
        """Where a text repeats a value that is words, such as a name or an address."""
        values, finder = self._finder
        for which, start, end in finder.find_matches_as_indexes(folded, overlapping=True):
            yield start, end, self.values[values[which]]

    @cached_property
    def values(self) -> dict[str, list[Fact]]:
        """Facts by each way to write their value: "in transit" for in_transit, C 区 for C区."""
        values: dict[str, list[Fact]] = {}
        for fact in self.facts:
            for value in fact.wordings if fact.path and len(fact.value) <= LONGEST_VALUE else ():
                spaced = _SCRIPTS_MEET.sub(" ", value.replace("_", " "))
                # People leave the "(branch)" out of a name.
                short = value.partition("(")[0].strip() if "(" in value and fact.is_name else value
                for each in {value, short, value if fact.is_id else spaced}:
                    values.setdefault(each, []).append(fact)
        return values

    @cached_property
    def labelled(self) -> dict[str | None, list[Record]]:
        labelled: dict[str | None, list[Record]] = {}
        for record in self.root.family:
            labelled.setdefault(record.label, []).append(record)
        return labelled

    @cached_property
    def statuses(self) -> list[Fact]:
        return [fact for record in self.root.family for fact in record.statuses]

    @cached_property
    def numbers(self) -> list[tuple[Quantity, Fact]]:
        """Sorted by value. The length of each list is one of them."""
        lengths = (fact for record in self.root.family for fact in record.lengths)
        numbers = [(Quantity(Decimal(fact.value), Role.COUNT), fact) for fact in lengths]
        numbers += [(each, fact) for each, fact in self._readings if type(each) is Quantity]
        if self.is_prose:  # in "just one" and "for two", the scanner sees no figure
            spelt = words_of(_PRONOUN_ONE.sub("", self.text)) & WORDS.keys()
            numbers += [(Quantity(Decimal(WORDS[w]), Role.COUNT), self.facts[0]) for w in spelt]
        return sorted(numbers, key=lambda pair: pair[0].value)

    def between(self, low: Decimal, high: Decimal, most: int = 100) -> list[tuple[Quantity, Fact]]:
        first = bisect_left(self._sizes, low)
        return self.numbers[first : min(first + most, bisect_right(self._sizes, high, first))]

    @cached_property
    def _sizes(self) -> list[Decimal]:
        return [number.value for number, _ in self.numbers]

    @cached_property
    def moments(self) -> dict[Day | Clock, list[Fact]]:
        """Each time of day, each date, and each way to say less of a date."""
        stated = [(each, fact) for each, fact in self._readings if isinstance(each, Day | Clock)]
        for fact in self.facts:
            if self.is_prose:
                days = days_meant(self.text, self.today) if self.today else ()
                stated += [(each, fact) for each in (*days, *times_meant(self.text))]
            elif (local := self.local_time(fact)) and fold(fact.value) not in self.echoed:
                stated += [(Day.of(local), fact), (Clock(local.hour, local.minute), fact)]
            elif fact.key.endswith("month") and re.fullmatch("0?[1-9]|1[0-2]", fact.value):
                # A card's `exp_month` and `exp_year` give one date.
                year = fact.record.fields.get((*fact.path[:-1], f"{fact.key[:-5]}year"))
                years = (each for each in (year.readings if year else ()) if type(each) is Day)
                stated += [(each._replace(month=int(fact.value)), fact) for each in years]
        moments: dict[Day | Clock, list[Fact]] = {}
        for reading, fact in stated:
            for form in reading.shorter_forms() if isinstance(reading, Day) else (reading,):
                moments.setdefault(form, []).append(fact)
        return moments

    def local_time(self, fact: Fact) -> datetime | None:
        """The fact's value in the user's zone, if it is a time with a zone of its own."""
        moment = fact.moment if self.zone else None
        return moment.astimezone(self.zone) if moment and moment.tzinfo else None

    @cached_property
    def currencies(self) -> frozenset[str]:
        named = currencies_named(self.text) - currencies_named(self.echoed)
        return named.union(*{fact.currencies for fact in self.facts})

    @cached_property
    def filters(self) -> set[object]:
        """The gist of each figure of the call. Before January 1 is also up to December 31."""
        passed = [reading for fact in self.passed for reading in fact.readings]
        days = [each for each in passed if type(each) is Day]
        firsts = [day for each in days if each.day == 1 and each.year and (day := each.date())]
        days += [Day.of(day - timedelta(1)) for day in firsts]
        named = (Name(fold(fact.value)) for fact in self.passed)
        return {*named, *map(gist, passed), *(form for day in days for form in day.shorter_forms())}

    @cached_property
    def _finder(self) -> tuple[list[str], AhoCorasick]:
        values = [value for value in self.values if not _NO_WORDS.fullmatch(value)]
        return values, AhoCorasick(values, implementation=Implementation.NoncontiguousNFA)

    @cached_property
    def _readings(self) -> list[tuple[Reading, Fact]]:
        """Its figures, without those that only echo the call."""
        # Asking for 20 rows makes an echo of "limit": 20, but not of "total": 20.
        paging = {(fact.key, fact.value) for fact in self.passed if fact.key in _PAGING_KEYS}
        passed = [fact for fact in self.passed if (fact.key, fact.value) not in paging]
        echoes = {gist(reading) for fact in passed for reading in fact.readings}
        # A bound such as "price > 10" puts nothing into a row, which may well hold 10.
        unbound = (replace(f, value=_BOUND.sub("", f.value)) for f in passed)
        in_rows = {gist(r) for f in unbound if not _BOUND_KEY.search(f.key) for r in f.readings}
        facts = [fact for fact in self.facts if not paging or (fact.key, fact.value) not in paging]
        facts += [Fact(self.root, ("id",), key) for key in self.keys if re.search(r"\d", key)]
        return [
            (reading, fact)
            for fact in facts
            for reading in fact.readings
            if gist(reading) not in (in_rows if fact.record.parent else echoes)
        ]
