"""Finds the facts that state a figure, whatever record or field they belong to."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, product

from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role
from handrail.guards.figures.text import has_token
from handrail.guards.figures.units import UNITS, converted
from handrail.guards.records import Fact
from handrail.guards.sources import Source

MOST_HITS = 100  # a value that more facts share points to no record

_PREFIXED_NUMBER = re.compile(r"[a-z]{1,4}[-_]?(\d{6,})")
_PHONE = re.compile(r"(?:\+1 ?|1-)?((?:[() -]{0,2}[\d*]){10,15})")
_SHORT_HASH = re.compile(r"[a-f\d][a-f\d-]{6,18}")


def capped(hits: Sequence[Fact]) -> tuple[Fact, ...]:
    """Many hits are replaced by one that is in no field, which keeps the work linear."""
    is_few = len(hits) <= MOST_HITS
    return tuple(dict.fromkeys(hits)) if is_few else (Fact(hits[0].record, (), hits[0].value),)


class Lookup:
    """The searches for one answer, each made once. Sources and hits come newest first."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources[::-1]
        self.results = [source for source in self.sources if not source.is_prose]
        self._found: dict[tuple[Reading, ...], tuple[Fact, ...]] = {}

    def find(self, *readings: Reading) -> tuple[Fact, ...]:
        """The facts that state a figure, in any of its readings."""
        if readings not in self._found:
            self._found[readings] = capped([*chain(*map(self._stating, readings))])
        return self._found[readings]

    def named(self, name: Name) -> list[Fact]:
        """The facts that hold an identifier which the model did not pass in itself."""
        if name.tail:
            end = re.compile(rf"{name.text}(?!\d)")
            ending = (s for s in self.sources if end.search(s.text) and not end.search(s.echoed))
            return [Fact(source.root, (), name.text) for source in ending]
        hits = [f for f in self._holding(name.text) if not has_token(f.source.echoed, name.text)]
        if not hits and _SHORT_HASH.fullmatch(name.text):  # it may begin exactly one long hash
            whole = self._written(rf"(?={name.text})[a-f\d-]{{20,}}")
            return self.named(whole[0]) if len(whole) == 1 else []
        return hits

    def is_in_currency(self, said: Quantity, known: frozenset[str] = frozenset()) -> bool:
        """Whether an amount is in a `known` currency, or else in one that the evidence names."""
        known = said.currencies and (known or self._currencies)
        return not known or bool(known & said.currencies)

    def _stating(self, reading: Reading) -> list[Fact]:
        if isinstance(reading, Quantity):
            return self._numbers(reading)
        if isinstance(reading, Name):
            hits = self.named(reading) or self._phones(reading.text)
            # The user said 9502127, and the tool took it as W9502127.
            number = _PREFIXED_NUMBER.fullmatch(reading.text)
            is_known = not reading.tail and (hits or (number and self.named(Name(number[1]))))
            # An echo is no source, but it does show which record has the identifier.
            return hits + self._holding(reading.text) if is_known else hits
        hits = [fact for source in self.sources for fact in source.moments.get(reading, ())]
        # The user's "May 20" may be completed with a year that some source gives.
        is_whole = isinstance(reading, Day) and reading.year and reading.month
        if isinstance(reading, Day) and is_whole and self.find(Day(reading.year, None, None)):
            yearless = reading._replace(year=None)
            hits += [fact for fact in self.find(yearless) if yearless in fact.readings]
        return hits

    def _holding(self, token: str) -> list[Fact]:
        return [fact for source in self.sources for fact in source.holding(token)]

    def _written(self, pattern: str) -> list[Name]:
        """The identifiers of a shape that the sources hold."""
        texts = (source.text for source in self.sources)
        found = (each for text in texts for each in re.findall(rf"(?<![a-z\d]){pattern}", text))
        return list(map(Name, dict.fromkeys(found)))

    def _phones(self, said: str) -> list[Fact]:
        """The facts that hold a phone number in other groups, unmasked or with its country code."""
        if not (phone := _PHONE.fullmatch(said)):
            return []
        grouped = "[() -]{0,2}".join(re.findall(r"[\d*]", phone[1])).replace("*", r"\d")
        written = self._written(rf"(?:\+\d{{1,3}})?{grouped}(?!\d)")
        return [fact for name in written for fact in self.named(name)]

    def _numbers(self, said: Quantity) -> list[Fact]:
        """A fact that states the number exactly comes before a newer one that rounds to it."""
        low, high = said.range()
        low, high = min(low, said.value - said.step / 2), max(high, said.value + said.step / 2)
        ranges = {(low, high), *([(low / 100, high / 100)] if said.role is Role.PERCENT else [])}
        for to in set(UNITS.values()) if (unit := said.unit) else ():
            if unit and (ends := converted(low, unit, to) | converted(high, unit, to)):
                ranges.add((min(ends), max(ends)))
        found = [
            (number.value != said.value, fact)
            for source, bounds in product(self.sources, ranges)
            for number, fact in source.between(*bounds, most=10 * MOST_HITS)
            if said.states(number)
            if not said.currencies
            or self.is_in_currency(said, number.currencies or source.currencies)
        ]
        return [fact for _, fact in sorted(found, key=lambda pair: pair[0])]

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return frozenset().union(*(source.currencies for source in self.sources))
