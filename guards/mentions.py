"""An answer read against the evidence: each place where it gives a figure or a record's value."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from handrail.guards.evidence import Evidence, Recalled
from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role, Span, gist
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import fold_lines
from handrail.guards.figures.units import unit_named
from handrail.guards.layout import Passage, Range, clause_around, passages_in, titles_over
from handrail.guards.lookup import MOST_HITS, Lookup, capped
from handrail.guards.records import Fact, Path, Record
from handrail.guards.values import scale_in

_WORD_START = re.compile(r"(?<![a-z\d_])|(?![a-z\d])")
_WORD_END = re.compile(r"(?:e?s)?(?![a-z\d_])|(?<![a-z\d])")
_PROPOSAL = re.compile(
    r"\b(?:confirm(?:ing|ation)?|(?:book|reserv|buy|request)(?:e|ing)?|you(?:'d| would)? "
    r"(?:want|like|need|ask|said)\w*)\b|确认|预[订定约]|[您你](?:要|想|需要|说)(?!求)|\Z"
)
_FENCED = re.compile(r"^ *```(?s:.*?)(?:^ *```|\Z)|`[^`\n]+`", re.MULTILINE)
# A fence around data, such as a table or JSON, shows results and is checked as prose is.
_CODE = re.compile(
    r" *```(?:(?!(?:te?xt|plain\w*|json\w*|[ct]sv|ya?ml|xml|markdown|md|output)\b)\w|\s*select )"
    r"|`(?:(?:select|where|limit|update|insert|delete|order by) |[a-z].{0,99} --?[a-z])"
)
_NEIGHBOURS = 16  # mentions read on each side of one, which keeps a long passage linear


@dataclass(frozen=True, eq=False)
class Mention:
    start: int
    end: int
    text: str
    """As it is written."""
    passage: Passage
    clause: Range
    titles: tuple[Range, ...]
    """In a table: its column's header, and then its row's label."""
    hits: tuple[Fact, ...] = ()
    """Every fact that it may be repeating, in whatever record or field."""
    readings: tuple[Reading, ...] = ()
    """Empty if it is words, such as a name, and no figure."""

    @cached_property
    def quantity(self) -> Quantity | None:
        return next((each for each in self.readings[:1] if isinstance(each, Quantity)), None)

    @property
    def is_money(self) -> bool:
        return bool(self.quantity and self.quantity.role is Role.MONEY)

    @property
    def is_proper(self) -> bool:
        """Whether it has a capital. Chinese has no lower case, so all of it counts."""
        return not self.text.islower()

    @cached_property
    def is_identifier(self) -> bool:
        is_year = any(isinstance(each, Day) for each in self.readings)
        return not is_year and any(isinstance(r, Name) and not r.tail for r in self.readings)

    @cached_property
    def paths(self) -> frozenset[Path]:
        """The fields that hold it."""
        return frozenset(fact.path for fact in self.hits if fact.is_field)

    @cached_property
    def identified(self) -> list[Record]:
        """The records whose identifier it is. A small number may be an id only by chance."""
        is_small = self.quantity and len(self.readings) == 1
        return [] if is_small else [fact.record for fact in self.hits if fact.is_id]

    @cached_property
    def is_subject(self) -> bool:
        """Whether it is some record's identifier or name."""
        return any(self.identified) or (not self.quantity and any(f.is_name for f in self.hits))

    def vicinity(self, reach: int) -> Range:
        """The part of its passage that is within so many characters."""
        return max(self.passage.start, self.start - reach), min(self.passage.end, self.end + reach)

    def states(self, fact: Fact) -> bool:
        """Whether it gives the fact's value, even one that only echoes a call."""
        if not self.readings:
            said, *real = (re.sub(r"[\W_]", "", w) for w in (self.text.lower(), *fact.wordings))
            return any(said in each or each in said for each in real)
        return any(
            said.states(real)
            if isinstance(said, Quantity) and isinstance(real, Quantity)
            else said in (real.shorter_forms() if isinstance(real, Day) else (real,))
            for said in self.readings
            for real in fact.readings
        )


class Answer:
    """One text with its passages and mentions. Nothing in it changes once it is read."""

    def __init__(self, text: str, evidence: Evidence, lookup: Lookup | None = None) -> None:
        self.text, self.evidence = text, evidence
        self.lookup = lookup or Lookup(evidence.sources)
        self.reads = [each for each in self.lookup.results if each.tool not in evidence.tools]
        self.folded = _FENCED.sub(_without_code, fold_lines(text))
        self.passages = passages_in(self.folded)
        self._passage_starts = [passage.start for passage in self.passages]
        self.proposal = next(_PROPOSAL.finditer(self.folded)).start()
        """Where the text turns from what the records hold to what the user asks for."""
        self.figures = [self._figure(span) for span in scan(text) if self.folded[span.start] != "`"]
        self.mentions = _longest([*self.figures, *self._values()])
        """The figures and the values. A figure inside a value, as in an address, is not one."""
        self._starts = [mention.start for mention in self.mentions]

    def mention(self, start: int, end: int, hits: tuple[Fact, ...] = ()) -> Mention:
        passage = self.passages[max(0, bisect_right(self._passage_starts, start) - 1)]
        clause = clause_around(self.folded, passage, start, end)
        titles = titles_over(self.folded, passage, start)
        return Mention(start, end, self.text[start:end], passage, clause, titles, hits)

    def words(self, *spans: Range) -> str:
        return " ".join(self.folded[start:end] for start, end in spans)

    def between(
        self, start: int, end: int, near: int | None = None, most: int = _NEIGHBOURS
    ) -> list[Mention]:
        """The mentions that begin in a range: those closest to `near`, or else to its end."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        middle = last if near is None else bisect_left(self._starts, near)
        return self.mentions[max(first, middle - most) : min(last, middle + most)]

    @cached_property
    def memory(self) -> dict[object, list[Recalled]]:
        """The figures that passed in earlier answers, by their gist. The latest come first."""
        memory: dict[object, list[Recalled]] = {}
        for each in (each for said in self.evidence.dialogue[::-1] for each in said.passed()[::-1]):
            memory.setdefault(gist(each.reading), []).append(each)
        return memory

    def recall(self, mention: Mention) -> list[Recalled]:
        """The same figure, wherever it passed in an earlier answer."""
        return [
            each
            for said in mention.readings
            for each in self.memory.get(gist(said), ())
            if not (isinstance(said, Quantity) and isinstance(was := each.reading, Quantity))
            or (said.states(was) and said.shares_currency(was))
        ]

    def _figure(self, span: Span) -> Mention:
        bare, readings = self.mention(span.start, span.end), span.readings
        if isinstance(said := readings[0], Quantity) and not said.unit:
            readings = tuple(dict.fromkeys((*self._as_titled(said, bare), *readings)))
        hits = self.lookup.find(*readings)
        if not hits and not isinstance(said, Name):
            hits = self._with_writes.find(*readings)
        return Mention(*span[:2], bare.text, bare.passage, bare.clause, bare.titles, hits, readings)

    def _as_titled(self, said: Quantity, cell: Mention) -> tuple[Quantity, ...]:
        """A table's cell takes the scale or the unit of its header: 157.2 under 销售额（万元）."""
        header = self.words(*cell.titles[:1]).strip(" *)")
        if said.role not in (Role.PLAIN, Role.MONEY) or not (header or "万" in cell.text):
            return ()
        if "万" in cell.text and any("万元" in source.values for source in self.reads):
            return (said.scaled(1 / scale_in("(万")),)  # with {"unit": "万元"}, 432 is 432万
        if said.role is Role.PLAIN and "%" in header:
            return (said._replace(role=Role.PERCENT),)
        unit = (
            unit_named(header) if header.endswith(("s", "数", "天")) else None
        )  # "Days", not "Day"
        if said.role is Role.PLAIN and unit:
            return (said._replace(role=Role.MEASURE, unit=unit),)
        return (said.scaled(scale_in(header)),)

    @cached_property
    def _with_writes(self) -> Lookup:
        written = self.evidence.written()
        return Lookup([*self.evidence.sources, *written]) if written else self.lookup

    def _values(self) -> list[Mention]:
        places: dict[Range, list[Fact]] = {}
        searched = self.folded.encode(errors="replace").decode()
        for source in self.lookup.results:
            for start, end, facts in source.values_in(searched):
                if _WORD_START.match(searched, start) and _WORD_END.match(searched, end):
                    places.setdefault((start, end), []).extend(facts[: MOST_HITS + 1])
        taken = {(figure.start, figure.end) for figure in self.figures}
        return [self.mention(*at, capped(hits)) for at, hits in places.items() if at not in taken]


def _without_code(fenced: re.Match[str]) -> str:
    """Code asserts nothing, so it is blanked."""
    return re.sub(".", "`", fenced[0]) if _CODE.match(fenced[0]) else fenced[0]


def _longest(mentions: list[Mention]) -> list[Mention]:
    """Where mentions overlap, the longest stands for them all, unless a figure outruns it."""
    kept: list[Mention] = []
    for each in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
        elif each.readings and each.end > kept[-1].end:
            kept[-1] = each
    return kept
