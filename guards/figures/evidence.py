"""All that an answer may draw on, and the tracing of its figures to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from handrail.guards.figures.context import is_example, label_before, listing_after, words_near
from handrail.guards.figures.documents import numbers_of
from handrail.guards.figures.facts import Facts, facts_of
from handrail.guards.figures.matching import is_operand, may_be_rounded, supporters
from handrail.guards.figures.readings import Clock, Day, Hedge, Name, Quantity, Reading, Role, Span
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold, has_token

_PREFIXED_NUMBER = re.compile(r"[a-z]{1,4}[-_]?(\d{6,})")
_LONGEST_GAP = 200  # characters from an identifier to its amount
_LONGEST_LISTING = 200  # figures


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
        spans = scan(answer)
        if not spans:
            return []
        folded, lookup = fold(answer), _Lookup(self._sources)
        figures = []
        subject: Span | None = None
        for place, span in enumerate(spans):
            source = lookup.source(span.readings)
            if source is None:
                if is_example(span, folded):
                    continue
                following = spans[place + 1 : place + _LONGEST_LISTING]
                source = lookup.source_of_count(span, following, folded)
            elif subject and lookup.belongs_elsewhere(span, subject, folded):
                source = None
            if any(isinstance(reading, Name) for reading in span.readings):
                subject = span
            figures.append(Figure(answer[span.start : span.end], span.start, span.end, source))
        return figures

    def source_of(self, value: str) -> str | None:
        """The source of one number or date, exactly as given: an operand is never rounded."""
        spans = scan(value)
        if len(spans) != 1 or (value[: spans[0].start] + value[spans[0].end :]).strip(" +-"):
            return None
        lookup, said = _Lookup(self._sources), spans[0].readings[0]
        if isinstance(said, Quantity) and said.role is Role.PLAIN:
            return lookup.newest(lambda facts: is_operand(said.value, facts.numbers))
        return lookup.exact((said,))

    def mentions(self, identifier: str) -> bool:
        """Whether the identifier stands as a whole token, ignoring case, width and a leading #."""
        token = fold(identifier).strip().removeprefix("#")
        return _Lookup(self._sources).newest(lambda facts: facts.names(token)) is not None


class _Lookup:
    """The searches for one answer, each made once."""

    def __init__(self, sources: list[_Source]) -> None:
        self._sources = sources
        self._found: dict[tuple[Reading, ...], str | None] = {}

    def newest(self, holds: Callable[[Facts], bool]) -> str | None:
        return next((each.name for each in reversed(self._sources) if holds(each.facts)), None)

    def exact(self, readings: tuple[Reading, ...]) -> str | None:
        for source in reversed(self._sources):
            for reading in readings:
                if self._states(source.facts, reading):
                    return source.name
        return None

    def source(self, readings: tuple[Reading, ...]) -> str | None:
        """A source that states the figure exactly comes before a newer one that rounds to it."""
        if readings not in self._found:
            found = self.exact(readings)
            self._found[readings] = self._rounded(readings[0]) if found is None else found
        return self._found[readings]

    def source_of_count(self, span: Span, following: list[Span], folded: str) -> str | None:
        """A count of some of a list's rows, which no result states and no sum can give."""
        said = span.readings[0]
        if not isinstance(said, Quantity) or said.role not in (Role.COUNT, Role.PLAIN):
            return None
        if said.step != 1 or not said.value:
            return None
        count, nearby = int(said.value), words_near(span, folded)
        tallied = self.newest(lambda facts: any(w in nearby for w in facts.tallies.get(count, ())))
        if tallied is not None or said.role is Role.PLAIN:
            return tallied
        listing = listing_after(span, folded)
        members = {
            each.readings: self.source(each.readings)
            for each in following
            if each.start in listing and isinstance(each.readings[0], Name)
        }
        return next(iter(members.values())) if len(members) == count else None

    def belongs_elsewhere(self, span: Span, subject: Span, folded: str) -> bool:
        """Whether "HAT004, price: $121" gives a real price that is not that flight's."""
        said, gap = span.readings[0], span.start - subject.end
        if not isinstance(said, Quantity) or said.role is not Role.MONEY or gap > _LONGEST_GAP:
            return False
        label = label_before(span, folded)
        if label is None or "\n\n" in folded[subject.end : span.start]:
            return False
        name, on_record = folded[subject.start : subject.end].removeprefix("#"), False
        for source in reversed(self._sources):
            facts = source.facts
            for record in facts.amounts.get((name, label), ()) if name in facts.text else ():
                on_record = True
                if any(abs(n - said.value) <= said.step / 2 for n in numbers_of(record)):
                    return False
            # A later sum, or the user's later words, may have put a new amount to the record.
            if not on_record and not facts.amounts and self._holds(facts, said, rounded=False):
                return False
        return on_record and said.hedge is Hedge.NONE

    def _rounded(self, said: Reading) -> str | None:
        if isinstance(said, Quantity) and may_be_rounded(said):
            return self.newest(lambda facts: self._holds(facts, said, rounded=True))
        return None

    def _states(self, facts: Facts, reading: Reading) -> bool:
        match reading:
            case Quantity():
                return self._holds(facts, reading, rounded=False)
            case Clock():
                return reading in facts.moments
            case Day(year, month, day):
                if year and month and Day(None, month, day) in facts.days:
                    # The user's "May 20" may be completed with a year that some source gives.
                    return self.source((Day(year, None, None),)) is not None
                return reading in facts.moments
            case Name(text, tail):
                return facts.ends_with(text) if tail else self._names(facts, text)

    def _names(self, facts: Facts, token: str) -> bool:
        if not has_token(facts.text, token):
            return False
        if not has_token(facts.echoed, token):
            return True
        # The user said 9502127, and the tool took it as W9502127.
        number = _PREFIXED_NUMBER.fullmatch(token)
        return number is not None and self.source((Name(number[1]),)) is not None

    def _holds(self, facts: Facts, said: Quantity, *, rounded: bool) -> bool:
        for number in supporters(said, facts.numbers, rounded=rounded):
            if not said.currencies:
                return True
            known = number.currencies or facts.currencies or self._currencies
            if not known or known & said.currencies:
                return True
        return False

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return frozenset().union(*(source.facts.currencies for source in self._sources))
