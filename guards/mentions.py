"""An answer read against the evidence: each place where it gives a figure or a record's value."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role, Span
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold_lines
from handrail.guards.figures.units import unit_named
from handrail.guards.layout import Form, Passage, Range, clause_around, passages_in, titles_over
from handrail.guards.lookup import MOST_HITS, Hit, Lookup, capped
from handrail.guards.records import Fact, Path, Record
from handrail.guards.sources import Source
from handrail.guards.stance import Stance, code_in, stance_of
from handrail.guards.values import SCALE, SCALES, identifies

_WHOLE_WORD = re.compile(r"(?<![a-z\d_])|(?![a-z\d])")
_WORD_END = re.compile(r"(?:e?s)?(?![a-z\d_])|(?<![a-z\d])")
_PROPOSAL = re.compile(
    r"\b(?:confirm(?:ing|ation)?|(?:book|reserv|buy|request)(?:e|ing)?|you(?:'d| would)? "
    r"(?:want|like|need|ask|said)\w*)\b|确认|预[订定约]|[您你](?:要|想|需要|说)(?!求)"
)
_CONDITIONS = re.compile(
    r"(?:\b(?:if|when|unless|whether|conditions?|criteria)\b|如果|条件)[^,，]*:\W*$"
)
_ADDRESS = re.compile("address|street|location|phone|地址|电话", re.IGNORECASE)
_TIME = re.compile(r"\b(?:days|hours|minutes)\b|天(?=数|\))")
_NEIGHBOURS = 16  # mentions read on each side of one, which keeps a long passage linear


@dataclass(frozen=True, eq=False)
class Mention:
    start: int
    end: int
    text: str
    """Folded."""
    passage: Passage
    clause: Range
    titles: tuple[Range, ...]
    """In a table: its column's header, and then its row's label."""
    is_proper: bool
    """Whether it has a capital. Chinese has no lower case, so all of it counts."""
    hits: tuple[Hit, ...] = ()
    """Every fact that it may be repeating, in whatever record or field."""
    readings: tuple[Reading, ...] = ()
    """Empty if it is words, such as a name, and no figure."""
    stance: Stance = Stance.STATED

    @cached_property
    def quantity(self) -> Quantity | None:
        first = self.readings[0] if self.readings else None
        return first if isinstance(first, Quantity) else None

    @cached_property
    def paths(self) -> frozenset[Path]:
        """The fields that hold it."""
        return frozenset(fact.path for _, fact in self.hits if fact.is_field)

    def vicinity(self, reach: int) -> Range:
        """The part of its passage that is within so many characters."""
        return max(self.passage.start, self.start - reach), min(self.passage.end, self.end + reach)

    def states(self, fact: Fact) -> bool:
        """Whether it gives the fact's value, even one that only echoes a call."""
        if not self.readings:
            said, *real = (re.sub(r"[\W_]", "", each) for each in (self.text, *fact.wordings))
            return any(said in each or each in said for each in real)
        return any(
            said.states(real)
            if isinstance(said, Quantity) and isinstance(real, Quantity)
            else said in (real.shorter_forms() if isinstance(real, Day) else (real,))
            for said in self.readings
            for real in fact.readings
        )

    @property
    def is_address(self) -> bool:
        has_number = len(self.text) >= 10 and any(map(str.isdigit, self.text))
        return (
            has_number and not self.is_subject and any(_ADDRESS.search(p[-1]) for p in self.paths)
        )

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


class Answer:
    """One text with its passages and mentions. Nothing in it changes once it is read."""

    def __init__(self, text: str, lookup: Lookup, written: Sequence[Source] = ()) -> None:
        """`written` are the arguments of the writes that are done."""
        self.text, self.lookup = text, lookup
        self.folded = fold_lines(text)
        self.passages = passages_in(self.folded)
        self._passage_starts = [passage.start for passage in self.passages]
        self._code = code_in(self.folded)
        of_writes = Lookup([*lookup.sources[::-1], *written]) if written else lookup
        self.figures = [self._figure(span, of_writes) for span in scan(text)]
        self.mentions = _longest([*self.figures, *self._values()])
        """The figures and the values. A figure inside a value, as in an address, is not one."""
        self._starts = [mention.start for mention in self.mentions]
        self._proposal = _PROPOSAL.search(self.folded)

    def mention(self, start: int, end: int, hits: tuple[Hit, ...] = ()) -> Mention:
        passage = self.passage_at(start)
        clause = clause_around(self.folded, passage, start, end)
        titles = titles_over(self.folded, passage, start)
        is_proper = not self.text[start:end].islower()
        stance = Stance.SILENT if self.is_code(start) else Stance.STATED
        text = self.folded[start:end]
        return Mention(start, end, text, passage, clause, titles, is_proper, hits, (), stance)

    def words(self, *spans: Range) -> str:
        return " ".join(self.folded[start:end] for start, end in spans)

    def overlaps(self, start: int, end: int) -> bool:
        """Whether a figure or a record's value stands in the range."""
        return any(each.end > start for each in self.between(0, end, most=1))

    def is_code(self, place: int) -> bool:
        after = bisect_right(self._code, place, key=lambda span: span[0])
        return after > 0 and place < self._code[after - 1][1]

    def is_condition(self, place: int) -> bool:
        """Whether it stands in a list under a line such as "It can be cancelled if:"."""
        passage = self.passage_at(place)
        lead = passage.leader if passage.form is Form.ITEM else None
        return bool(
            lead and _CONDITIONS.search(self.folded, max(lead.start, lead.end - 120), lead.end)
        )

    def is_proposal(self, place: int) -> bool:
        """Whether the text has turned from what the records hold to what the user asks for."""
        return self._proposal is not None and self._proposal.start() < place

    def passage_at(self, place: int) -> Passage:
        return self.passages[max(0, bisect_right(self._passage_starts, place) - 1)]

    def passages_after(self, place: int, most: int) -> list[Passage]:
        first = bisect_right(self._passage_starts, place)
        return self.passages[first : first + most]

    def between(
        self, start: int, end: int, near: int | None = None, most: int = _NEIGHBOURS
    ) -> list[Mention]:
        """The mentions that begin in a range: those closest to `near`, or else to its end."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        middle = last if near is None else bisect_left(self._starts, near)
        return self.mentions[max(first, middle - most) : min(last, middle + most)]

    def _figure(self, span: Span, of_writes: Lookup) -> Mention:
        span = self._with_header(span)
        hits = self.lookup.find(span.readings)
        if not hits and not isinstance(span.readings[0], Name):
            hits = of_writes.find(span.readings)
        words = self.mention(span.start, span.end, hits)
        is_code, reads = words.stance is Stance.SILENT, self.lookup.reads
        stance = words.stance if is_code else stance_of(span, self.folded, words.passage, reads)
        return replace(words, readings=span.readings, stance=stance)

    def _with_header(self, span: Span) -> Span:
        """A table's cell takes the scale or the unit of its header: 157.2 under 销售额（万元）."""
        said = span.readings[0]
        in_wan = (source for source in self.lookup.results if "万元" in source.index.values)
        is_amount = isinstance(said, Quantity) and said.role in (Role.MONEY, Role.PLAIN)
        if (
            isinstance(said, Quantity)
            and is_amount
            and "万" in self.words(span[:2])
            and any(in_wan)
        ):
            # The result says {"unit": "万元"}, so its 432 is the answer's 432万.
            return span._replace(readings=(said.scaled(Decimal("0.0001")), *span.readings))
        titles = titles_over(self.folded, self.passage_at(span.start), span.start)
        if not (titles and isinstance(said, Quantity)) or said.unit or said.role is Role.PERCENT:
            return span
        header = self.folded[slice(*titles[0])]
        if found := SCALE.search(header):
            said = said.scaled(Decimal(SCALES[found[1]]))
        elif said.role is Role.PLAIN and "%" in header:
            said = said._replace(role=Role.PERCENT)
        elif said.role is Role.PLAIN and (found := _TIME.search(header)):
            said = said._replace(role=Role.MEASURE, unit=unit_named(found[0]))
        return span._replace(readings=tuple(dict.fromkeys((said, *span.readings))))

    def _values(self) -> list[Mention]:
        places: dict[Range, list[Hit]] = {}
        searched = self.folded.encode(errors="replace").decode()
        for source in self.lookup.results:
            for start, end, facts in source.index.values_in(searched):
                if _WHOLE_WORD.match(searched, start) and _WORD_END.match(searched, end):
                    hits = (Hit(source, fact) for fact in facts[: MOST_HITS + 1])
                    places.setdefault((start, end), []).extend(hits)
        taken = {(figure.start, figure.end) for figure in self.figures}
        return [self.mention(*at, capped(hits)) for at, hits in places.items() if at not in taken]


def _longest(mentions: list[Mention]) -> list[Mention]:
    """Where mentions overlap, the longest stands for them all, unless a figure outruns it."""
    kept: list[Mention] = []
    for each in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
        elif each.readings and each.end > kept[-1].end:
            kept[-1] = each
    return kept
