"""The sets of rows that a figure may be about: a record, a list, or the rows that words pick."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import groupby, pairwise
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from handrail.guards.derived.scene import Row, Scene
from handrail.guards.fields import speaks_of
from handrail.guards.figures.readings import Quantity
from handrail.guards.figures.text import has_word
from handrail.guards.lookup import Hit
from handrail.guards.mentions import Mention
from handrail.guards.vocabulary import STATUS_OF, statuses_in

NONE = re.compile(r"\b(?:out of|no(?:ne|t)?|zero|without)\b|[没无缺]|不超")
_BOUNDS = {  # a null character stands for the figure
    gt: r"(?:\bover|above|exceed\w*|(?:more|longer|higher) than|超过了?|[高多大]于|>)\0",
    ge: r"(?:at least|至少|≥)\0|\0\w? ?(?:\+(?! ?\W?\d)|及?以上|or more)|^\W*\0 ?[-–~] ?\W?\d",
    lt: r"(?:under|below|(?:less|fewer) than|不[到足]|[低少小]于|<)\0|\0\w?以下",
    le: r"(?:within|at most|≤)\0|\0\w? ?(?:以内|or less)|^\W*\d[\d,]* ?[-–~]\0",
}
_THE_REST = re.compile(
    r"\b(?:rest|others?|remaining|else|exclud\w+|without)\b|其[余他它]|[剩除]|不[含算]"
)
_ONE_END = re.compile(r"\b(?:top|first|last|bottom|[qh]\d|\w+est)\b|[前后最]|季度|半年")
_FEW_ROWS, _MOST_ROWS = 100, 500


class Scope(NamedTuple):
    rows: tuple[Row, ...]
    doubt: int
    """How far-fetched it is that the figure is about these rows. It is 0 if its words say so."""
    name: str = ""
    """What the rows have in common, if words picked them."""

    @property
    def key(self) -> object:
        """Tells scopes apart. A long one is known by its ends, which keeps the work linear."""
        rows = self.rows
        return (
            frozenset(rows) if len(rows) <= _FEW_ROWS else (rows[0], rows[-1], len(rows), self.name)
        )


def scopes(scene: Scene) -> list[Scope]:
    """The likeliest first."""
    named = [*_picked(scene), *_named_together(scene)]
    found = [
        *named,
        *(Scope((row,), far) for row, far in scene.records.items() if row[1].numbers),
    ]
    for (source, record), far in scene.records.items():
        for rows in (
            source.rows(each)
            for each in record.lists[:_FEW_ROWS]
            if each[1:] or (each and each[0].numbers)
        ):
            found += [Scope(rows, far), *_parts(scene, rows, far, named)]
    unique: dict[object, Scope] = {}
    for each in sorted(found, key=lambda scope: scope.doubt):
        unique.setdefault(each.key, each)
    return [each for each in unique.values() if each.rows]


def _picked(scene: Scene) -> Iterator[Scope]:
    """The rows that share a word of the figure's passage, or that pass its bounds."""
    figure, answer = scene.figure, scene.answer
    clause = answer.words(*figure.titles, figure.clause)
    meant = statuses_in(clause)
    around = answer.words(figure.vicinity(120))
    for age, source in enumerate(answer.lookup.results[:8]):
        for word, records in source.index.groups:
            is_close = STATUS_OF.get(word) in meant or has_word(clause, word)
            if (is_close or has_word(around, word)) and (records[1:] or not age):
                yield Scope(source.rows(records), 0 if is_close else 1, word)
    others = (m for m in answer.between(*(figure.clause, *figure.titles)[-1]) if m is not figure)
    bounds = [(m.quantity, sign) for m in others if m.quantity for sign in signs_of(scene, m)]
    if not bounds and NONE.search(answer.folded, figure.end, figure.clause[1]):
        bounds = [(Quantity(Decimal(0)), eq)]
    for name, cells in columns_like(scene, bounds[-1][0]).items() if bounds else ():
        rows = (row for row, value in cells if all(sign(value, b.signed) for b, sign in bounds))
        yield Scope(tuple(rows), 0, name)


def signs_of(scene: Scene, mention: Mention) -> list[Callable[[Decimal, Decimal], bool]]:
    """The comparisons that the words around a bound ask for, as "over 30" asks for >."""
    folded, (start, end) = scene.answer.folded, mention.vicinity(20)
    masked = f"{folded[start : mention.start].rstrip(' *')}\0{folded[mention.end : end]}"
    return [sign for sign, wording in _BOUNDS.items() if re.search(wording, masked)]


def columns_like(scene: Scene, bound: Quantity) -> dict[str, list[tuple[Row, Decimal]]]:
    """The newest columns of a bound's kind. If the clause names some, only those."""
    clause = scene.answer.words(scene.figure.clause)
    for source in scene.answer.lookup.results[:4]:
        columns: dict[str, list[tuple[Row, Decimal]]] = {}
        for row in rows if len(rows := source.index.document.records[1:]) <= _MOST_ROWS else ():
            for fact in row.numbers:
                if fact.number and fact.fits(bound):
                    cell = (source, row), fact.number.in_unit_of(bound)
                    columns.setdefault(fact.field, []).append(cell)
        named = {fact.field for fact in source.index.numeric_fields if speaks_of(clause, fact)}
        if columns:
            return {name: columns[name] for name in columns if name in named} or columns
    return {}


def _named_together(scene: Scene) -> Iterator[Scope]:
    """The records that one passage names, or that the items right above the figure name."""
    subjects = scene.subjects
    above = [each for each in subjects if each.start < scene.figure.start]
    groups = [list(group) for _, group in groupby(subjects, key=lambda m: m.passage)][:3]
    groups += [list(group) for _, group in groupby(above, key=lambda m: m.passage.leader)][:2]
    groups += [[each for each in above if each.passage in scene.block], above[:2], subjects]
    for group in groups:
        rows = dict.fromkeys({each.text: _row_named(scene, each) for each in group}.values())
        if len(rows) > 1:
            yield Scope(tuple(rows), max(map(scene.distance, group)))


def _row_named(scene: Scene, subject: Mention) -> Row:
    """Of the records with one name, such as a flight's, the one whose date its passage gives."""
    beside = scene.answer.between(subject.passage.start, subject.passage.end, subject.start, 4)
    days = [each for each in beside if each.readings and not each.quantity and not each.is_subject]

    def fitness(hit: Hit) -> tuple[bool, bool]:
        facts = hit.fact.record.facts[:40]
        return bool(hit.fact.record.numbers), any(day.states(f) for day in days for f in facts)

    source, fact = max(subject.hits[:12], key=fitness)
    return source, fact.record


def _parts(scene: Scene, rows: tuple[Row, ...], far: int, named: list[Scope]) -> Iterator[Scope]:
    """The parts of a list that no value names: "the rest", "the top three", or a translation."""
    if not 2 < len(rows) <= _FEW_ROWS:
        return
    is_open = all(each.doubt for each in named)  # its words pick no rows
    for before, row in pairwise(rows) if is_open else ():
        if scene.records.get(row) == 0:
            yield Scope((before,), 1)  # a change is from the row before
    if _THE_REST.search(scene.words):
        alone = [Scope((_row_named(scene, each),), 0) for each in scene.subjects[:2]]
        for scope in (*named, *alone):
            yield Scope(tuple(row for row in rows if row not in scope.rows), 0, "the rest")
    for size in range(2, min(len(rows), 7)) if _ONE_END.search(scene.words) else ():
        yield from (Scope(rows[:size], far), Scope(rows[-size:], far + 1))
    source = rows[0][0]
    for word, records in source.index.groups[:12] if far < 2 and is_open else ():
        if len(records) > 1:
            yield Scope(source.rows(records), far + 1, word)
