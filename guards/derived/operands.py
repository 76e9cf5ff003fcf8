"""The numbers that a figure may be worked out from: those stated near it, and its scopes'."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby

from handrail.guards.derived.scopes import Scope
from handrail.guards.derived.setting import Column, Row, Setting
from handrail.guards.derived.terms import Term, total_of
from handrail.guards.figures.readings import Quantity, Role
from handrail.guards.mentions import Mention
from handrail.guards.records import Fact
from handrail.guards.sources import Source

# The factors that no result gives, by the words that call for them.
_PERIODS = {
    re.compile(r"(?s)(?=.*(?:month|月)).*(?:\byear|\bannual|年|12 months)"): (12,),
    re.compile(r"(?s).*(?:\b(?:per|a|each) day\b|daily|/day|日均|每[天日])"): (30, 31, 7),
}
_MOST_STATED, _LONGEST_RUN, _MOST_JOINED, _MOST_ROWS = 24, 12, 24, 500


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
            self.term = Term(-self.term.value, self.term.source, self.term.how)
        self.size = float(self.term.value)
        self.is_count = self.role is Role.COUNT and not (self.is_like or self.column)


def stated(setting: Setting, said: Quantity) -> Iterator[Operand]:
    """The supported figures around it, their sums, those of earlier texts, and constants."""
    figure, lookup = setting.figure, setting.answer.lookup
    like: dict[Mention, Term] = {}
    numbers = [(m, m.quantity) for m in setting.nearest if m.quantity and not m.is_subject]
    for each, number in numbers[: 2 * _MOST_STATED]:
        found = setting.supported[each]
        term, is_like = (
            Term(number.in_unit_of(said), found.source),
            _is_like(said, number, found.fact),
        )
        # The last two figures are as good as its own, and one that was worked out stays of use.
        is_last = len(like) < 2 and is_like and each.start < figure.start
        further = len({m.text for m in like}) // (8 if found.working else 4)
        doubt = 0 if each.passage is figure.passage or is_last else 1 + further
        column = ((found.fact and found.fact.key) or each.titles[:1] or None) if is_like else None
        if len(like) < _MOST_STATED and (is_like or doubt < 3):
            yield Operand(term, doubt, number.role, is_like, column)
        like |= {each: term} if is_like else {}
    for run in _runs(setting, sorted(like, key=lambda m: m.start)):
        doubt = any(each.passage is not figure.passage for each in run)
        yield Operand(
            total_of([like[each] for each in run]), doubt, said.role, True, None, len(run)
        )
    earlier = [each for each in lookup.remembered[:40] if each[0].role is said.role][:12]
    for number, source, doubt in (
        *((*each, 2 + at // 6) for at, each in enumerate(earlier)),
        *lookup.in_prose,
    ):
        yield Operand(Term(number.value, source), doubt, number.role, _is_like(said, number, None))
    for words, factors in _PERIODS.items():
        for factor in factors if words.match(setting.answer.words(figure.vicinity(200))) else ():
            yield Operand(Term(Decimal(factor)), 0, Role.COUNT, False)


def of_scope(setting: Setting, scope: Scope, said: Quantity) -> Iterator[Operand]:
    """Each column's sum over the scope, and how many rows it has."""
    if (key := (scope.rows, said.unit)) not in setting.sums:
        joined = setting.answer.lookup.results[:40] if 1 < len(scope.rows) <= _MOST_JOINED else []
        setting.sums[key] = _columns(scope.rows, joined, said)
    named = {fact for fact, _, _, _ in setting.sums[key] if setting.label.weight(fact)}
    for fact, total, parts, is_guess in setting.sums[key]:
        is_odd = said.role is Role.MONEY and fact.record.amounts and fact not in fact.record.amounts
        doubt = scope.doubt + (fact not in named and bool(named or is_odd)) + is_guess
        if fact.number and (
            (is_like := fact.fits(said)) or len(fact.path) == 1 or said.role is Role.PERCENT
        ):
            yield Operand(total, doubt, fact.number.role, is_like, fact.key, parts, scope)
    if len(scope.rows) > 1:
        yield Operand(Term(Decimal(len(scope.rows))), scope.doubt, Role.COUNT, False, scope=scope)


def _columns(rows: tuple[Row, ...], joined: list[Source], measure: Quantity) -> list[Column]:
    """The rows' fields, and their amounts times their counts."""
    columns: dict[tuple[str, bool], list[tuple[Fact, Term]]] = {}
    for source, record in rows if len(rows) <= _MOST_ROWS else ():
        # Another result may hold more of the same record, as a price list does.
        same = [
            (s, r)
            for s in joined
            if record.label
            for r in s.index.labelled.get(record.label, ())[:1]
        ]
        more = {
            f.path: (f, s) for s, r in same[::-1] for f in r.numbers if f.path not in record.fields
        }
        cells = (*((fact, source) for fact in record.numbers), *more.values())
        terms = {f: Term(f.number.in_unit_of(measure), s.name) for f, s in cells if f.number}
        counts = [f for f in record.numbers if len(f.path) == 1 and f not in record.amounts][:3]
        for fact, term in terms.items():
            columns.setdefault((fact.field, False), []).append((fact, term))
            if len(fact.path) > 1 and len(rows) == 1:  # the members of an object are a column too
                columns.setdefault((".".join(fact.path[:-1]), True), []).append((fact, term))
            for count in counts if fact in record.amounts and len(rows) > 1 else ():
                is_guess = not count.number or count.number.role is not Role.COUNT
                line = term if count.value == "1" else term * terms[count]
                columns.setdefault((f"{fact.field}×{count.field}", is_guess), []).append(
                    (fact, line)
                )
    return [
        (cells[0][0], total_of([term for _, term in cells], name), len(cells), is_guess)
        for (name, is_guess), cells in columns.items()
        if len(cells) >= min(2, len(rows))
    ]


def _runs(setting: Setting, like: list[Mention]) -> list[tuple[Mention, ...]]:
    """The figures right before or after it, and those of one field or label."""

    def field_of(mention: Mention) -> object:
        fact = setting.supported[mention].fact
        lead = setting.answer.folded[mention.clause[0] : mention.start]
        return mention.titles[:1] or ((fact.record.kind, fact.path) if fact else lead[-12:])

    before = [each for each in like if each.start < setting.figure.start]
    after = like[len(before) :]
    lasts = list({each.passage: each for each in before}.values())  # the new ones of "old → new"
    fields = {each: field_of(each) for each in like}
    runs = [
        side[-size:]
        for side in (before, lasts)
        for size in range(2, min(len(side), _LONGEST_RUN) + 1)
    ]
    runs += [after[:size] for size in range(2, min(len(after), _LONGEST_RUN) + 1)]
    runs += [list(run) for _, run in groupby(like, key=fields.get)]
    runs += [[m for m in like if fields[m] == each] for each in dict.fromkeys(fields.values())]
    return list(dict.fromkeys(tuple(run) for run in runs if len(run) > 1))


def _is_like(said: Quantity, part: Quantity, fact: Fact | None) -> bool:
    """A bare number is an amount if it has three digits, or if a field for an amount holds it."""
    if Role.PERCENT in (part.role, said.role):  # a gap between two is "0.3 points"
        return part.role is Role.PERCENT and said.role is not Role.MONEY
    if said.role is not Role.MONEY:
        is_alike = (
            part.role not in (Role.MONEY, Role.LABEL)
            and (part.role is Role.PLAIN or bool(part.unit) == bool(said.unit))
            and said.is_like(part)
        )
        return is_alike or said.role is Role.PLAIN
    if part.role is Role.PLAIN:
        return part.value >= 100 * part.step or bool(fact and fact in fact.record.amounts)
    return part.role is Role.MONEY and said.shares_currency(part)
