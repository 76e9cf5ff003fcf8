"""An answer read against the evidence: each place where it repeats a figure or a record's value."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from handrail.guards.figures.readings import Name, Quantity, Reading, Span
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold_lines
from handrail.guards.layout import Passage, clause_around, passages_in
from handrail.guards.lookup import Hit, Lookup
from handrail.guards.records import Record, identifies

_WHOLE_WORD = re.compile(r"(?<![a-z\d_])|(?![a-z\d])")
_WORD_END = re.compile(r"(?:e?s)?(?![a-z\d_])|(?<![a-z\d])")
_PROPOSAL = re.compile(
    r"\b(?:confirm(?:ing|ation)?|(?:book|reserv|buy|request)(?:e|ing)?|you(?:'d| would)? "
    r"(?:want|like|need|ask|said)\w*)\b|确认|预[订定约]|[您你](?:要|想|需要|说)(?!求)"
)
_MOST_HITS = 200
_NEIGHBOURS = 16  # mentions read on each side of one, which keeps a long passage linear


@dataclass(eq=False)
class Mention:
    start: int
    end: int
    text: str
    """Folded."""
    hits: list[Hit]
    """The facts that it may be repeating. Each check narrows them."""
    readings: tuple[Reading, ...] = ()
    """Empty if it is words, such as a name, and no figure."""
    inner: list["Mention"] = field(default_factory=list)
    """The figures inside it, such as the number of an address."""
    label: str = ""
    """The words that say which field it is given as, such as "rating" in "a rating of 4"."""
    labelled: bool = False
    """Whether its hits are in a field that the words beside it name."""
    derived: str | None = None

    def __post_init__(self) -> None:
        if len(self.hits) > _MOST_HITS:  # a value that so many facts share points to no record
            source, fact = self.hits[0]
            self.hits = [Hit(source, fact._replace(path=()))]

    @property
    def quantity(self) -> Quantity | None:
        first = self.readings[0] if self.readings else None
        return first if isinstance(first, Quantity) else None

    @property
    def key(self) -> str:
        """The field that it is taken to be of. Empty if no record holds it."""
        return next((fact.path[-1] for _, fact in self.hits if fact.path), "")

    @property
    def records(self) -> frozenset[Record]:
        """The records that hold it, with those inside them."""
        return frozenset[Record]().union(*{f.record.family for _, f in self.hits if f.path})

    @property
    def is_identifier(self) -> bool:
        return any(isinstance(reading, Name) and not reading.tail for reading in self.readings)

    @cached_property
    def identified(self) -> list[Record]:
        """The records whose identifier it is. A small number may be an id only by chance."""
        if self.quantity and not self.is_identifier:
            return []
        return [fact.record for _, fact in self.hits if identifies(fact.key)]

    @cached_property
    def is_subject(self) -> bool:
        """Whether it is some record's identifier or name."""
        named = not self.quantity and any(fact.is_name for _, fact in self.hits)
        return named or bool(self.identified)


class Reader:
    """One text with its passages and mentions."""

    def __init__(self, text: str, lookup: Lookup) -> None:
        self.text, self.lookup = text, lookup
        self.folded = fold_lines(text)
        self.passages = passages_in(self.folded)
        self._passage_starts = [passage.start for passage in self.passages]
        self.figures = [self._figure(span) for span in scan(text)]
        self.mentions = self._merged(self._values())
        self._starts = [mention.start for mention in self.mentions]
        self._proposal = _PROPOSAL.search(self.folded)

    def is_proposal(self, place: int) -> bool:
        """Whether the text has turned from what the records hold to what the user asks for."""
        return self._proposal is not None and self._proposal.start() < place

    def is_capitalised(self, mention: Mention) -> bool:
        """Chinese has no lower case, so all of it counts."""
        return not self.text[mention.start : mention.end].islower()

    def passage_at(self, place: int) -> Passage:
        return self.passages[max(0, bisect_right(self._passage_starts, place) - 1)]

    def passages_after(self, place: int, most: int) -> list[Passage]:
        first = bisect_right(self._passage_starts, place)
        return self.passages[first : first + most]

    def clause_at(self, start: int, end: int) -> tuple[int, int]:
        return clause_around(self.folded, self.passage_at(start), start, end)

    def between(self, start: int, end: int, near: int | None = None) -> list[Mention]:
        """The mentions that begin in a range: those closest to `near`, or else to its end."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        middle = last if near is None else bisect_left(self._starts, near)
        return self.mentions[max(first, middle - _NEIGHBOURS) : min(last, middle + _NEIGHBOURS)]

    def _figure(self, span: Span) -> Mention:
        text, hits = self.folded[span.start : span.end], self.lookup.find(span.readings)
        return Mention(span.start, span.end, text, hits, span.readings)

    def _values(self) -> list[Mention]:
        places: dict[tuple[int, int], list[Hit]] = {}
        searched = self.folded.encode(errors="replace").decode()
        for source in self.lookup.results:
            for start, end, facts in source.index.values_in(searched):
                if _WHOLE_WORD.match(searched, start) and _WORD_END.match(searched, end):
                    hits = (Hit(source, fact) for fact in facts[: _MOST_HITS + 1])
                    places.setdefault((start, end), []).extend(hits)
        return [Mention(*place, self.folded[slice(*place)], hits) for place, hits in places.items()]

    def _merged(self, values: list[Mention]) -> list[Mention]:
        """Where mentions overlap, the longest stands for them all."""
        merged: list[Mention] = []
        figures = [self._with_echoes(figure) for figure in self.figures]
        for each in sorted(figures + values, key=lambda mention: (mention.start, -mention.end)):
            if not merged or each.start >= merged[-1].end:
                merged.append(each)
            elif each.readings and each.end <= merged[-1].end:
                merged[-1].inner.append(each)
            elif each.readings:
                merged[-1] = each
        return merged

    def _with_echoes(self, figure: Mention) -> Mention:
        """An echo is no source for an identifier, but it does show which record has it."""
        for reading in figure.readings:
            if figure.hits and isinstance(reading, Name) and not reading.tail:
                echoes = [
                    Hit(source, fact)
                    for source in self.lookup.results
                    for fact in source.index.values.get(reading.text, ())
                ]
                figure.hits = list(dict.fromkeys(figure.hits + echoes))
        return figure
