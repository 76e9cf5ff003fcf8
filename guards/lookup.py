"""Finds the facts that state a figure, whatever record or field they belong to."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import has_token
from handrail.guards.figures.units import UNITS, converted
from handrail.guards.records import Fact
from handrail.guards.sources import Source, gist
from handrail.guards.verdict import Figure

MOST_HITS = 100  # a value that more facts share points to no record

_PREFIXED_NUMBER = re.compile(r"[a-z]{1,4}[-_]?(\d{6,})")
_PHONE = re.compile(r"(?:\+1 ?|1-)?([(\d][\d*() -]{8,16}\d)")
_SHORT_HASH = re.compile(r"[a-f\d][a-f\d-]{6,}")


class Hit(NamedTuple):
    source: Source
    fact: Fact


class Said(NamedTuple):
    """A text of the dialogue, with its figures that were checked and passed."""

    text: str
    place: int
    """How many sources came before it."""
    figures: tuple[Figure, ...] = ()


class Recalled(NamedTuple):
    reading: Reading
    figure: Figure
    place: int


def capped(hits: Sequence[Hit]) -> tuple[Hit, ...]:
    """Many hits are replaced by one that is in no record, which keeps the work linear."""
    if len(hits) <= MOST_HITS:
        return tuple(dict.fromkeys(hits))
    source, fact = hits[0]
    return (Hit(source, Fact(fact.record, (), fact.value)),)


class Lookup:
    """The searches for one answer, each made once. Hits come newest first."""

    def __init__(self, sources: Sequence[Source], dialogue: Sequence[Said] = ()) -> None:
        self.sources, self._dialogue = sources[::-1], dialogue
        self.results = [source for source in self.sources if not source.is_prose]
        self.reads = [source for source in self.results if not source.is_write]
        self._found: dict[tuple[Reading, ...], tuple[Hit, ...]] = {}

    def find(self, readings: tuple[Reading, ...]) -> tuple[Hit, ...]:
        """The facts that state a figure, in any of its readings."""
        if readings not in self._found:
            self._found[readings] = capped([hit for each in readings for hit in self.stating(each)])
        return self._found[readings]

    def stating(self, reading: Reading) -> list[Hit]:
        match reading:
            case Quantity():
                return self._numbers(reading)
            case Name(text):
                # The user said 9502127, and the tool took it as W9502127.
                number = _PREFIXED_NUMBER.fullmatch(text)
                hits = self.named(reading) or self._phones(text)
                if hits or (number and self.named(Name(number[1]))):
                    # An echo is no source, but it does show which record has the identifier.
                    return hits if reading.tail else hits + self._holding(text)
                return []
            case Day() | Clock():
                return self._moments(reading)

    def named(self, name: Name) -> list[Hit]:
        """The facts that hold an identifier which the model did not pass in itself."""
        if name.tail:
            ending = (source for source in self.sources if source.index.ends_with(name.text))
            return [Hit(source, Fact(source.index.root, (), name.text)) for source in ending]
        hits = self._holding(name.text)
        hits = [hit for hit in hits if not has_token(hit.source.index.echoed, name.text)]
        if not hits and _SHORT_HASH.fullmatch(name.text):
            whole = {i for s in self.sources for i in s.index.long_ids if i.startswith(name.text)}
            return self._holding(whole.pop()) if len(whole) == 1 else []
        return hits

    def recall(self, readings: tuple[Reading, ...]) -> Recalled | None:
        """The same figure, if it passed in an earlier answer."""
        for said, each in ((r, each) for r in readings for each in self._memory.get(gist(r), ())):
            if not (isinstance(said, Quantity) and isinstance(was := each.reading, Quantity)):
                return each
            if said.states(was) and said.shares_currency(was):
                return each
        return None

    @cached_property
    def remembered(self) -> list[tuple[Quantity, str]]:
        """The numbers of earlier answers, each with its source. The last worked out come first."""
        firsts = (same[0] for same in self._memory.values())
        recent = sorted(firsts, key=lambda each: (-each.place, not each.figure.derived))
        return [(was, figure.source or "") for was, figure, _ in recent if type(was) is Quantity]

    @cached_property
    def in_prose(self) -> list[tuple[Quantity, str, int]]:
        """The numbers of the texts, such as a fee in a policy, each with its source and doubt."""
        texts = [s for s in self.sources if not s.index.document.keys and s.index.numbers][:4]
        few = enumerate(each for each in texts if len(each.index.numbers) <= 16)
        return [(n, s.name, 2 if age else 1) for age, s in few for n, _ in s.index.numbers]

    def newer(self, hit: Hit) -> list[Fact]:
        """What the newest read holds in a fact's place, if that place was read again.

        It was if the same call was repeated, or another call returned all of the same record.
        """
        (source, fact), record = hit, hit.fact.record
        label = record.label if record.parent else source.index.label
        if not fact.is_field or (record.parent and not label):
            return []
        for later in self.results[: self.results.index(source) if source in self.results else 0]:
            rows = later.index.labelled.get(label, [])[:MOST_HITS]
            has_write = later.is_write or source.is_write
            if later.tool == source.tool != "" and not has_write:
                is_repeat = later.content.arguments == source.content.arguments
                rows = [row for row in rows if is_repeat and row.kind == record.kind]
            else:
                # Two reads for one id, such as its balance and its limit, may share a field's name.
                rows = [r for r in rows if label and (has_write or (record.label and r.label))]
                rows = [row for row in rows if not (row.parent and record.parent)]
                rows = [row for row in rows if row.fields.keys() >= record.fields.keys()]
            if same := [row.fields[fact.path] for row in rows if fact.path in row.fields]:
                return same
        return []

    def is_in_currency(self, said: Quantity, known: frozenset[str] = frozenset()) -> bool:
        """Whether an amount is in a `known` currency, or else in one that the evidence names."""
        known = said.currencies and (known or self._currencies)
        return not known or bool(known & said.currencies)

    def _holding(self, token: str) -> list[Hit]:
        return [Hit(s, fact) for s in self.sources for fact in s.index.holding(token)]

    def _phones(self, said: str) -> list[Hit]:
        """The facts that hold a phone number in other groups, unmasked or with its country code."""
        phone = _PHONE.fullmatch(said)
        digits = re.findall(r"[\d*]", phone[1]) if phone else []
        if len(digits) < 10:
            return []
        grouped = "[() -]{0,2}".join(digits).replace("*", r"\d")
        pattern = re.compile(rf"(?<![a-z\d])(?:\+\d{{1,3}})?{grouped}(?!\d)")
        written = (Name(m[0]) for s in self.sources for m in pattern.finditer(s.index.text))
        return [hit for name in dict.fromkeys(written) for hit in self.named(name)]

    def _moments(self, said: Day | Clock) -> list[Hit]:
        hits = [Hit(s, fact) for s in self.sources for fact in s.index.moments.get(said, ())]
        if isinstance(said, Day) and said.year and said.month:
            # The user's "May 20" may be completed with a year that some source gives.
            yearless = said._replace(year=None)
            sources = [source for source in self.sources if yearless in source.index.days]
            if sources and self._moments(Day(said.year, None, None)):
                hits += [Hit(s, fact) for s in sources for fact in s.index.moments[yearless]]
        return hits

    def _numbers(self, said: Quantity) -> list[Hit]:
        """A fact that states the number exactly comes before a newer one that rounds to it."""
        low, high = said.range()
        low, high = min(low, said.value - said.step / 2), max(high, said.value + said.step / 2)
        ranges = {(low, high), *([(low / 100, high / 100)] if said.role is Role.PERCENT else [])}
        for to in UNITS.values() if (unit := said.unit) else ():
            if unit and to.dimension == unit.dimension:
                ends = converted(low, unit, to) | converted(high, unit, to)
                ranges.add((min(ends), max(ends)))
        found = [
            (number.value != said.value, Hit(source, fact))
            for source in self.sources
            for bounds in ranges
            for number, fact in _between(source, *bounds, said)
            if not said.currencies
            or self.is_in_currency(said, number.currencies or source.index.currencies)
        ]
        return [hit for _, hit in sorted(found, key=lambda pair: pair[0])]

    def is_operand(self, value: Decimal, source: Source) -> bool:
        """Any number but an id can be reckoned with: 40% also as 0.4, and cents as given."""
        same, in_per_cent = (_between(source, each, each) for each in (value, value * 100))
        is_number = any(each.role is not Role.LABEL or fact.number for each, fact in same)
        return is_number or any(each.role is Role.PERCENT for each, _ in in_per_cent)

    @cached_property
    def _memory(self) -> dict[object, list[Recalled]]:
        memory: dict[object, list[Recalled]] = {}
        for said in reversed(self._dialogue):
            passed = {figure.text: figure for figure in said.figures}
            for text, reading in reversed(_figures_in(said.text)) if passed else ():
                if text in passed:
                    recalled = Recalled(reading, passed[text], said.place)
                    memory.setdefault(gist(reading), []).append(recalled)
        return memory

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return frozenset().union(*(source.index.currencies for source in self.sources))


@lru_cache(maxsize=128)
def _figures_in(text: str) -> list[tuple[str, Reading]]:
    return [(text[span.start : span.end], span.readings[0]) for span in scan(text)]


def _between(
    source: Source, low: Decimal, high: Decimal, said: Quantity | None = None
) -> Iterator[tuple[Quantity, Fact]]:
    numbers = source.index.numbers
    first = bisect_left(numbers, low, key=lambda pair: pair[0].value)
    if first == len(numbers) or numbers[first][0].value > high:
        return iter(())
    last = bisect_right(numbers, high, first, key=lambda pair: pair[0].value)
    found = (numbers[at] for at in range(first, last) if not said or said.states(numbers[at][0]))
    return islice(found, MOST_HITS + 1)
