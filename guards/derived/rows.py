"""The rows that a figure may be about: a record, a list, or the rows that its words pick."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from math import log2
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from handrail.guards.fields import is_same_kind, speaks_of
from handrail.guards.figures.text import has_word
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Record
from handrail.guards.verdict import Supported
from handrail.guards.vocabulary import STATUS_OF

_NONE = re.compile(r"\b(?:out of|no(?:ne|t)?|zero|without)\b|[没无缺]|不超")
_BOUNDS = {  # a null character stands for the figure
    gt: r"(?:\bover|above|exceed\w*|(?:more|longer|higher) than|超过了?|[高多大]于|>)\0",
    ge: r"(?:at least|至少|≥)\0|\0\w? ?(?:\+(?! ?\W?\d)|及?以上|or more)|^\W*\0 ?[-–~] ?\W?\d",
    lt: r"(?:under|below|(?:less|fewer) than|不[到足]|[低少小]于|<)\0|\0\w?以下",
    le: r"(?:within|at most|≤)\0|\0\w? ?(?:以内|or less)|^\W*\d[\d,]* ?[-–~]\0",
}
_ALL = re.compile(r"\b(?:all|both|every|each)\b(?! (?:the )?other)|[都均]")
_SOME = re.compile(r"\b(?:only|others?|one|two|three|four|five)\b|[有中]|^\W*(?:[|-]|\d)")
_RULE = re.compile(r"\b(?:will|can|must|may|should|if)\b|[将会可须需]|如果")
_THE_REST = re.compile(r"\b(?:rest|others?|remaining|else|exclud\w+|without)\b|其[余他它]|[剩除]")
_ONE_END = re.compile(r"\b(?:top|first|last|bottom|[qh]\d|\w+est)\b|[前后最]|季度|半年")
_REACH = 2000  # characters on each side of a figure in which its parts are looked for
_FEW_ROWS, _MOST_ROWS = 30, 500


class Rows(NamedTuple):
    records: Sequence[Record]
    cost: float
    """In bits: how far-fetched it is that the figure is about them."""
    is_named: bool = False
    """Whether the figure's own passage names them."""
    trait: str = ""
    """What they have in common, if its words pick them by that."""
    is_part: bool = False
    """Whether they are some of a list."""


class Surroundings:
    def __init__(self, answer: Answer, figure: Mention, known: Mapping[Mention, Supported]) -> None:
        self.answer, self.figure, self.known, at = answer, figure, known, figure.start
        self._clause = answer.words(*figure.titles, figure.clause)
        self._around = answer.words(figure.vicinity(120))
        near = (m for m in answer.between(at - _REACH, at + _REACH, at, 60) if m.start != at)
        self.mentions = sorted(near, key=lambda m: max(at - m.start, 3 * (m.start - at)))
        """Those around the figure: its own passage's first, and earlier before later."""
        self.mentions.sort(key=lambda each: each.passage is not figure.passage)
        self.named = [m for m in self.mentions if m.is_subject and m.passage is figure.passage]
        self.worked = [m for m in self.mentions if m in known and known[m].working]

    def rows(self) -> Iterator[Rows]:
        answer, figure, near = self.answer, self.figure, dict[Record, Rows]()
        subjects = sorted((m for m in self.mentions if m.is_subject), key=self._distance)[:12]
        figures = [m for m in self.mentions if m.readings and m.paths and not m.is_subject]
        for rank, each in enumerate(sorted((*subjects[:6], *figures[:3]), key=self._distance), 1):
            for fact in each.hits[: 3 if each.is_subject else 1]:
                for up, record in enumerate(fact.record.lineage()):
                    cost = 1.5 * (1 + up) + (far := self._distance(each)) + log2(rank) / 2
                    near.setdefault(
                        record, Rows([record], cost, each.is_subject and far == up == 0)
                    )
        for age, source in enumerate(answer.lookup.results[:8], 1):
            cost = 4.5 + 2 * log2(age) + 2.5 * (source.place < answer.evidence.turn_start)
            if source.root not in near or cost < near[source.root].cost:
                near[source.root] = Rows([source.root], cost)
        for record, own in near.items():
            yield from (own, *(own._replace(records=rows) for rows in record.lists[:_FEW_ROWS]))
            yield from (rows._replace(is_part=True) for rows in self._parts(record, own.cost))
        # The records that one passage names, or that the items right above the figure name.
        above = [each for each in subjects if each.start < figure.start]
        groups = [list(group) for _, group in groupby(subjects, key=lambda m: m.passage)][:3]
        groups += [list(group) for _, group in groupby(above, key=lambda m: m.passage.leader)][:2]
        for group in (*groups, above[:2], subjects):
            if len(named := list({m.text: self._row_named(m) for m in group}.values())) > 1:
                yield Rows(named, 2 + (far := max(map(self._distance, group))), not far)
        others = [m for m in answer.between(*(figure.clause, *figure.titles)[-1]) if m != figure]
        bounds = {m: (s, m.quantity.signed) for m in others if m.quantity and (s := self._sign(m))}
        if not bounds and _NONE.search(answer.folded, figure.end, figure.clause[1]):
            bounds = {figure: (eq, Decimal(0))}
        for cells in self._columns_like(next(iter(bounds))) if bounds else ():
            within = [row for row in cells if all(s(cells[row], n) for s, n in bounds.values())]
            yield Rows(within, 0, True, "within bounds")

    def bearing_out(self) -> Record | None:
        """A row that bears out a round threshold of the model's own: "three are over 30 days"."""
        said, sign, clause = self.figure.quantity, self._sign(self.figure), self._clause
        if not (said and sign) or len(f"{said.value:f}".strip("0.")) > 2 or _RULE.search(clause):
            return None
        words = (m for m in self.answer.between(*self.figure.clause) if m.is_subject)
        named = {fact.record for word in words for fact in word.hits if fact.record.parent}
        is_all = named or _NONE.search(clause) or _ALL.search(clause)
        # "Orders over $50 ship free" tells of a rule, and of no rows.
        is_of_rows = is_all or _SOME.search(self._around)
        for cells in self._columns_like(self.figure) if is_of_rows else ():
            values = [cells[row] for row in cells if not named or row in named]
            holds = [sign(value, said.value) != bool(_NONE.search(clause)) for value in values]
            is_near = any(value / 3 <= said.value <= value * 3 for value in values)
            if is_near and (all(holds) if is_all else any(holds)):
                return next(iter(cells))
        return None

    def _distance(self, mention: Mention) -> int:
        passage = self.figure.passage
        return 0 if mention.passage is passage else 2 - (mention.passage in passage.leaders(8))

    def _parts(self, record: Record, cost: float) -> Iterator[Rows]:
        """Of its lists: the rows that share a word, each single row, the rest, and the ends."""
        meant = {STATUS_OF[w] for w in STATUS_OF if w in self._clause and has_word(self._clause, w)}
        for word, group in record.groups:
            if STATUS_OF.get(word) in meant or has_word(self._clause, word):
                yield Rows(group, 0, True, word)
            elif len(group) > 1:  # the answer may translate the word
                yield Rows(group, cost + (0.5 if has_word(self._around, word) else 3.5))
        for rows in (each for each in record.lists[:_FEW_ROWS] if 1 < len(each) <= _FEW_ROWS):
            yield from (Rows([row], cost + 1.5 * log2(2 * len(rows))) for row in rows)
            if _THE_REST.search(self._around):
                named = {fact.record for m in self.mentions if m.is_subject for fact in m.hits}
                yield Rows([row for row in rows if row not in named], 1.5, True, "others")
            for size in range(2, min(len(rows), 7)) if _ONE_END.search(self._around) else ():
                yield from (Rows(rows[:size], cost + 2), Rows(rows[-size:], cost + 3))

    def _row_named(self, subject: Mention) -> Record:
        """Of the records with one name, such as a flight's, the one with the date beside it."""
        beside = self.answer.between(subject.passage.start, subject.passage.end, subject.start, 4)
        dated = {f.record for m in beside if not (m.quantity or m.is_subject) for f in m.hits}
        records = (fact.record for fact in subject.hits[:12])
        return max(records, key=lambda record: (any(record.numbers), record in dated))

    def _sign(self, bound: Mention) -> Callable[[Decimal, Decimal], bool] | None:
        """The comparison that the words around a number ask for, as "over 30" asks for >."""
        folded, (start, end) = self.answer.folded, bound.vicinity(20)
        masked = f"{folded[start : bound.start].rstrip(' *')}\0{folded[bound.end : end]}"
        return next((sign for sign, words in _BOUNDS.items() if re.search(words, masked)), None)

    def _columns_like(self, bound: Mention) -> list[dict[Record, Decimal]]:
        """The newest list's columns of a bound's kind. If the clause names some, only those."""
        lists = (s.root.family[1:] for s in self.answer.lookup.results if s.root.family[1:])
        rows, columns = next(lists, []), dict[str, dict[Record, Decimal]]()
        cells = [fact for row in rows if len(rows) < _MOST_ROWS for fact in row.numbers]
        cells = [fact for fact in cells if is_same_kind(bound, fact)]
        for fact in [each for each in cells if speaks_of(self._clause, each)] or cells:
            if fact.number and (said := bound.quantity):
                columns.setdefault(fact.field, {})[fact.record] = fact.number.in_unit(said.unit)
        return list(columns.values())
