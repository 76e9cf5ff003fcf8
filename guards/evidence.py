"""All that an answer may draw on: texts, results, the conversation and the state of its writes."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from handrail.guards.figures.readings import Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold
from handrail.guards.lookup import Lookup
from handrail.guards.records import Fact
from handrail.guards.sources import Source
from handrail.guards.values import Declared
from handrail.guards.verdict import Figure

# Numbers that arithmetic needs and no result gives: halves, per cent, and units of time.
CONSTANTS = frozenset((1, 2, 7, 10, 12, 24, 60, 100, 365, 1000))

_LONGEST_CACHED = 32_000  # characters of a source; with the cache's length, this bounds its memory
_cached_source = lru_cache(maxsize=256)(Source)
_cached_scan = lru_cache(maxsize=128)(scan)


@dataclass(frozen=True)
class WriteTool:
    """A tool that changes something. With no `done_words`, its name and summary give them."""

    name: str
    done_words: Sequence[str] = ()
    summary: str = ""
    """What it does or when to use it, such as "Refund a payment"."""


class Progress(StrEnum):
    WAITING = "waiting"
    """Submitted, and not yet known to have happened."""
    DONE = "done"
    NOT_DONE = "not done"
    WITHDRAWN = "withdrawn"
    """Taken back, or replaced, by its requester before anyone had decided."""


@dataclass(frozen=True)
class Write:
    """One request to change something, as it stands now."""

    tool: str
    progress: Progress
    arguments: Any = None
    details: Any = None
    """What else is known of it, such as its preview and its result. Any JSON value."""
    this_turn: bool = True
    """Whether it was made, revised or withdrawn in the present turn."""

    def __str__(self) -> str:
        return f"{self.tool} {str(self.arguments or '')[:200]}: {self.progress}"

    @cached_property
    def source(self) -> Source:
        return _as_source(self.tool, {"arguments": self.arguments, "details": self.details})


class Recalled(NamedTuple):
    reading: Reading
    figure: Figure
    place: int


class Said(NamedTuple):
    """A text of the dialogue, with its figures that were checked and passed."""

    text: str
    place: int
    """How many sources came before it."""
    figures: tuple[Figure, ...] = ()

    def passed(self) -> list[Recalled]:
        figures = {figure.text: figure for figure in self.figures}
        spans = _cached_scan(self.text) if figures else ()
        read = ((span.readings[0], self.text[span.start : span.end]) for span in spans)
        return [Recalled(each, figures[text], self.place) for each, text in read if text in figures]


class Evidence:
    """Add things in the order in which they happened. Nothing is read until an answer needs it."""

    def __init__(
        self,
        *,
        today: date | None = None,
        zone: tzinfo | None = None,
        tools: Iterable[WriteTool] = (),
        statuses: Iterable[str] = (),
    ) -> None:
        """`zone` is the user's. `statuses` are those that the tools' declarations list."""
        self.today, self.zone = today, zone
        self.tools, self.statuses = {tool.name: tool for tool in tools}, tuple(statuses)
        self.writes: list[Write] = []
        self.sources: list[Source] = []
        self.dialogue: list[Said] = []
        self.question = ""
        self.turn_start = 0  # the place in `sources` where the present turn begins

    def add_text(self, text: str, source: str) -> None:
        """Add the prompt or a receipt."""
        self._add(source, text, None)

    def add_question(self, text: str, source: str = "user") -> None:
        """Add the user's words, which begin a turn."""
        self.question, self.turn_start = text, len(self.sources)
        self.dialogue.append(Said(text, len(self.sources)))
        self._add(source, text, None)

    def add_answer(self, text: str, figures: Iterable[Figure] = ()) -> None:
        """Add an earlier answer with its verdict's figures. Only those that passed are sources."""
        passed = tuple(figure for figure in figures if figure.source is not None)
        self.dialogue.append(Said(text, len(self.sources), passed))

    def add_result(
        self,
        result: str,
        source: str,
        arguments: str = "{}",
        tool: str = "",
        fields: Mapping[str, Declared] | None = None,
    ) -> None:
        """Add a tool's result. What it merely echoes of the call's JSON `arguments` is left out.

        `fields` is keyed by a field's name, or by its dotted path without list indexes, such as
        "items.price". The longer match wins.
        """
        self._add(source, result, arguments, tool, *(fields or {}).items())

    def written(self) -> list[Source]:
        """The arguments of the writes that are done. Having happened, they are no mere echo."""
        calls = {source.tool: source.name for source in self.sources}
        done = (write for write in self.writes if write.progress is Progress.DONE)
        return [_as_source(calls.get(write.tool, "receipt"), write.arguments) for write in done]

    def newer(self, fact: Fact) -> list[Fact]:
        """What the newest read holds in a fact's place, if that place was read again.

        It was if the same call was repeated, or another call returned all of the same record.
        """
        record, source = fact.record, fact.source
        is_known = fact.is_field and (record.label or not record.parent)
        for later in self.sources[: source.place : -1] if is_known else ():
            rows = [r for r in later.labelled.get(record.label, ())[:20] if fact.path in r.fields]
            if later.tool == source.tool != "" and later.tool not in self.tools:
                is_repeat = later.arguments == source.arguments
                rows = [row for row in rows if is_repeat and row.kind == record.kind]
            else:
                rows = [row for row in rows if row.label and not (row.parent and record.parent)]
                rows = [row for row in rows if row.fields.keys() >= record.fields.keys()]
            if rows:
                return [row.fields[fact.path] for row in rows]
        return []

    def source_of(self, value: str) -> str | None:
        """The source of one operand, a number or a date, exactly as given and never rounded."""
        spans = scan(value)
        if len(spans) != 1 or (value[: spans[0].start] + value[spans[0].end :]).strip(" +-"):
            return None
        said = spans[0].readings[0]
        if not (isinstance(said, Quantity) and said.role is Role.PLAIN):
            return next((fact.source.name for fact in Lookup(self.sources).find(said)), None)
        # Any number but an id can be reckoned with: 40% also as 0.4, and cents as given.
        for source in reversed(self.sources):
            same, rates = (source.between(n, n) for n in (said.value, said.value * 100))
            is_number = any(each.role is not Role.LABEL or fact.number for each, fact in same)
            if is_number or any(each.role is Role.PERCENT for each, _ in rates):
                return source.name
        return "constant" if said.value in CONSTANTS else None

    def mentions(self, identifier: str) -> bool:
        """Whether the identifier stands as a whole token, ignoring case, width and a leading #."""
        return bool(Lookup(self.sources).named(Name(fold(identifier).strip().removeprefix("#"))))

    def _add(self, name: str, text: str, call: str | None, tool: str = "", *fields: Any) -> None:
        make = _cached_source if len(text) + len(call or "") <= _LONGEST_CACHED else Source
        place = len(self.sources)
        self.sources.append(make(name, text, call, tool, place, self.today, self.zone, fields))


def _as_source(name: str, value: Any) -> Source:
    """It has the last place, so that no read outdates it."""
    return Source(name, json.dumps(value, ensure_ascii=False, default=str), "{}", place=10**9)
