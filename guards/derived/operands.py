"""The numbers that a figure may be worked out from: those stated near it, and its scopes'."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby

from handrail.guards.derived.scene import Column, Scene
from handrail.guards.derived.scopes import Scope
from handrail.guards.derived.terms import Term, total_of
from handrail.guards.figures.readings import Quantity, Role
from handrail.guards.mentions import Mention
from handrail.guards.records import Fact

_DAILY = r"(?:\b(?:per|a|each) day\b|daily|/day|日均|每[天日])"
# The factors that no result gives, by the words that call for them.
_PERIODS = {
    re.compile(r"(?s)(?=.*(?:month|月)).*(?:\byear|\bannual|年|12 months)"): (12,),
    re.compile(rf"(?s).*{_DAILY}"): (30, 31),
    re.compile(rf"(?s)(?=.*(?:week|周)).*{_DAILY}"): (7,),
}
_MOST_STATED, _LONGEST_RUN, _MOST_JOINED = 24, 12, 24


@dataclass(slots=True)
class Operand:
    term: Term
    doubt: int
    """How far-fetched it is that the figure was made from it."""
    role: Role
    is_like: bool
    """Whether it is of the figure's kind, so that it can be added to give the figure."""
    column: object = None
    parts: int = 1
    """How many numbers it is the sum of."""
    scope: Scope | None = None
    """The rows that it is of. A number that a text states has none."""
    size: float = field(init=False)
    is_count: bool = field(init=False)

    def __post_init__(self) -> None:
        if self.term.value < 0:
            self.term = Term(
                -self.term.value, self.term.source, self.term.how and f"-({self.term.working})"
            )
        self.size = float(self.term.value)
        self.is_count = self.role is Role.COUNT and not (self.is_like or self.column)


def stated(scene: Scene, said: Quantity) -> Iterator[Operand]:
    """The supported figures around it, their sums, those of earlier texts, and constants."""
    figure, lookup = scene.figure, scene.answer.lookup
    like: dict[Mention, Term] = {}
    numbers = [(m, m.quantity) for m in scene.nearest if m.quantity and not m.is_subject]
    for each, number in numbers[: 2 * _MOST_STATED]:
        found = scene.supported[each]
        if f"{said.value:f}" in re.findall(r"[\d.]+", found.working or "") and not figure.hits:
            continue  # it was worked out from this very figure
        term = Term(number.in_unit_of(said), found.source)
        is_like = _is_like(said, number, found.fact)
        # The last two figures are as good as its own, and one that was worked out stays of use.
        is_last = len(like) < 2 and is_like and each.start < figure.start
        further = len({m.text for m in like}) // (8 if found.working else 4)
        doubt = 0 if each.passage is figure.passage or is_last else 1 + further
        column = ((found.fact and found.fact.key) or each.titles[:1] or None) if is_like else None
        if len(like) < _MOST_STATED and (is_like or doubt < 3):
            yield Operand(term, doubt, number.role, is_like, column)
        if is_like:
            like[each] = term
    for run in _runs(scene, sorted(like, key=lambda m: m.start)):
        doubt = 0 if all(each.passage is figure.passage for each in run) else 1
        yield Operand(total_of([like[m] for m in run]), doubt, said.role, True, parts=len(run))
    earlier = [each for each in lookup.remembered[:40] if each[0].role is said.role][:12]
    texts = [(number, source, 2 + at // 6) for at, (number, source) in enumerate(earlier)]
    for number, source, doubt in (*texts, *lookup.in_prose):
        yield Operand(Term(number.value, source), doubt, number.role, _is_like(said, number, None))
    for words, factors in _PERIODS.items():
        for factor in factors if words.match(scene.answer.words(figure.vicinity(200))) else ():
            yield Operand(Term(Decimal(factor)), 0, Role.COUNT, False)


def of_scope(scene: Scene, scope: Scope, said: Quantity) -> Iterator[Operand]:
    """Each column's sum over the scope, and how many rows it has."""
    if (key := (scope.key, said.unit)) not in scene.sums:
        scene.sums[key] = _columns(scene, scope, said)
    named = {column.fact for column in scene.sums[key] if scene.label.weight(column.fact)}
    for fact, total, parts, is_object in scene.sums[key]:
        is_odd = said.role is Role.MONEY and fact.record.amounts and fact not in fact.record.amounts
        doubt = scope.doubt + (fact not in named and bool(named or is_odd)) + is_object
        is_like = fact.fits(said)
        if fact.number and (is_like or len(fact.path) == 1 or said.role is Role.PERCENT):
            yield Operand(total, doubt, fact.number.role, is_like, fact.key, parts, scope)
    if len(scope.rows) > 1:
        yield Operand(Term(Decimal(len(scope.rows))), scope.doubt, Role.COUNT, False, scope=scope)


def _columns(scene: Scene, scope: Scope, said: Quantity) -> list[Column]:
    """The rows' fields, and their amounts times their counts."""
    size = len(scope.rows)
    results = scene.answer.lookup.results[:40] if 1 < size <= _MOST_JOINED else []
    columns = defaultdict[tuple[str, bool, frozenset[str]], list[tuple[Fact, Term]]](list)
    for source, record in scope.rows:
        cells = dict.fromkeys(record.numbers, source)
        paths = set(record.fields)
        # Another result may hold more of the same record, as a price list does.
        for other in results if record.label else ():
            for same in other.index.labelled.get(record.label, ())[:1]:
                cells |= {fact: other for fact in same.numbers if fact.path not in paths}
                paths.update(same.fields)
        terms = {f: Term(f.number.in_unit_of(said), s.name) for f, s in cells.items() if f.number}
        counts = [f for f in record.numbers if len(f.path) == 1 and _is_count(f)][:3]
        for fact, term in terms.items():
            money = fact.number.currencies if fact.number else frozenset()  # each is summed apart
            columns[fact.field, False, money].append((fact, term))
            if len(fact.path) > 1 and size == 1:
                columns[".".join(fact.path[:-1]), True, money].append((fact, term))
            for count in counts if fact in record.amounts and size > 1 else ():
                line = term if count.value == "1" else term * terms[count]
                columns[f"{fact.field}×{count.field}", False, money].append((fact, line))
    return [
        Column(column[0][0], total_of([term for _, term in column], name), len(column), is_object)
        for (name, is_object, _), column in columns.items()
        if len(column) >= min(2, size)
    ]


def _is_count(fact: Fact) -> bool:
    """Whether it is a quantity, or a number of things such as `nights`. A rating is neither."""
    return bool(fact.number and fact.number.role is Role.COUNT) or fact.is_no_amount


def _runs(scene: Scene, like: list[Mention]) -> list[tuple[Mention, ...]]:
    """The figures right before or after it, and those of one field or label."""

    def field_of(mention: Mention) -> object:
        fact = scene.supported[mention].fact
        lead = scene.answer.folded[mention.clause[0] : mention.start]
        return mention.titles[:1] or ((fact.record.kind, fact.path) if fact else lead[-12:])

    before = [each for each in like if each.start < scene.figure.start]
    after = like[len(before) :]
    lasts = list({each.passage: each for each in before}.values())  # the new ones of "old → new"
    fields = {each: field_of(each) for each in like}
    sizes = range(2, _LONGEST_RUN + 1)
    runs = [side[-size:] for side in (before, lasts) for size in sizes]
    runs += [after[:size] for size in sizes]
    runs += [list(run) for _, run in groupby(like, key=fields.get)]
    runs += [[m for m in like if fields[m] == each] for each in dict.fromkeys(fields.values())]
    return list(dict.fromkeys(tuple(run) for run in runs if len(run) > 1))


def _is_like(said: Quantity, part: Quantity, fact: Fact | None) -> bool:
    """A bare number is an amount if it has three digits, or if a field for an amount holds it."""
    if Role.PERCENT in (part.role, said.role):  # a gap between two is "0.3 points"
        return part.role is Role.PERCENT and said.role is not Role.MONEY
    if said.role is not Role.MONEY:
        has_its_unit = part.role is Role.PLAIN or bool(part.unit) == bool(said.unit)
        return said.role is Role.PLAIN or (has_its_unit and said.is_like(part))
    if part.role is Role.PLAIN:
        return part.value >= min(100 * part.step, Decimal(100)) or bool(
            fact and fact in fact.record.amounts
        )
    return part.role is Role.MONEY and said.shares_currency(part)
