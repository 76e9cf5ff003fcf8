"""All that an answer may draw on, and the tracing of its figures to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from handrail.graph.guards.figures.facts import Facts, facts_of
from handrail.graph.guards.figures.matching import may_be_rounded, supporters
from handrail.graph.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role, Span
from handrail.graph.guards.figures.scan import scan
from handrail.graph.guards.figures.text import fold, has_token


@dataclass(frozen=True)
class Figure:
    """`text` is `answer[start:end]`. A figure whose `source` is None is unsupported."""

    text: str
    start: int
    end: int
    source: str | None


@dataclass
class _Source:
    name: str
    text: str
    arguments: str | None

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.text, self.arguments)


class Evidence:
    """Adding is free: a source is read only when a figure has to be looked for in it."""

    def __init__(self) -> None:
        self._sources: list[_Source] = []

    def add_text(self, text: str, source: str) -> None:
        """Add the prompt, the user's words or a receipt."""
        self._sources.append(_Source(source, text, None))

    def add_result(self, result: str, source: str, arguments: str = "{}") -> None:
        """Add a tool's result. What it merely echoes of the call's JSON `arguments` is left out."""
        self._sources.append(_Source(source, result, arguments))

    def trace(self, answer: str) -> list[Figure]:
        """Every figure in the answer, in order, each with the newest source that states it."""
        figures = []
        found: dict[tuple[Reading, ...], str | None] = {}
        for span in scan(answer):
            if span.readings not in found:
                found[span.readings] = self._find(span.readings)
            source = found[span.readings]
            if source is None:
                source = self._find_tally(span, answer)
            figures.append(Figure(answer[span.start : span.end], span.start, span.end, source))
        return figures

    def source_of(self, value: str) -> str | None:
        """The source of one number or date, exactly as given: an operand is never rounded."""
        spans = scan(value)
        if len(spans) != 1 or (value[: spans[0].start] + value[spans[0].end :]).strip(" +-"):
            return None
        reading = spans[0].readings[0]
        if isinstance(reading, Quantity) and reading.role is Role.PLAIN:
            # Any kind of number can be an operand, except an id; 0.4 may have been given as 40%.
            roles = (Role.MONEY, Role.PERCENT, Role.MEASURE)
            percent = Quantity(reading.value * 100, Role.PERCENT)
            for source in reversed(self._sources):
                for said in (reading._replace(role=role) for role in roles):
                    found = supporters(said, source.facts.numbers, rounded=False)
                    if any(number.value == said.value for number in found):
                        return source.name
                found = supporters(percent, source.facts.numbers, rounded=False)
                if any(number.role is Role.PERCENT for number in found):
                    return source.name
            return None
        return self._find((reading,))

    def mentions(self, identifier: str) -> bool:
        """Whether the identifier stands as a whole token, ignoring case, width and a leading #."""
        return self._find((Name(fold(identifier).strip().removeprefix("#")),)) is not None

    def _newest_first(self) -> Iterator[tuple[str, Facts]]:
        return ((source.name, source.facts) for source in reversed(self._sources))

    def _find(self, readings: tuple[Reading, ...]) -> str | None:
        for name, facts in self._newest_first():
            for reading in readings:
                if self._states(facts, reading):
                    return name
        for reading in readings:
            if isinstance(reading, Quantity) and may_be_rounded(reading):
                for name, facts in self._newest_first():
                    if self._holds(facts, reading, rounded=True):
                        return name
        return None

    def _states(self, facts: Facts, reading: Reading) -> bool:
        match reading:
            case Quantity():
                return self._holds(facts, reading, rounded=False)
            case Clock():
                return reading in facts.clocks
            case Day(year, month, day):
                # The user's "May 20" may be completed with a year that some source gives.
                return reading in facts.days or (
                    Day(None, month, day) in facts.yearless
                    and self._find((Day(year, None, None),)) is not None
                    if month
                    else reading in facts.days
                )
            case Name(text, tail):
                if tail:
                    return _ends_a_number(facts.text, text) and text not in facts.echoed
                return has_token(facts.text, text) and not has_token(facts.echoed, text)

    def _holds(self, facts: Facts, said: Quantity, *, rounded: bool) -> bool:
        for number in supporters(said, facts.numbers, rounded=rounded):
            if not said.currencies:
                return True
            known = number.currencies or facts.currencies or self._currencies()
            if not known or known & said.currencies:
                return True
        return False

    def _currencies(self) -> frozenset[str]:
        return frozenset().union(*(facts.currencies for _, facts in self._newest_first()))

    def _find_tally(self, span: Span, answer: str) -> str | None:
        """ "2 pending orders" is sourced by a list in which two rows say "pending"."""
        said = span.readings[0]
        if not isinstance(said, Quantity) or said.role not in (Role.COUNT, Role.PLAIN):
            return None
        nearby = fold(answer[max(0, span.start - 40) : span.end + 60])
        for name, facts in self._newest_first():
            words = facts.tallies.get(int(said.value), ()) if said.step == 1 else ()
            if any(word in nearby for word in words):
                return name
        return None


def _ends_a_number(text: str, digits: str) -> bool:
    return digits in text and re.search(rf"{digits}(?!\d)", text) is not None
