"""The numbers that a figure may be worked out from, each with the cost in bits of picking it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, groupby, pairwise
from math import inf, log2
from operator import attrgetter

from handrail.guards.derived.goals import TOTAL
from handrail.guards.derived.rows import Rows, Surroundings
from handrail.guards.derived.terms import Kind, Term, combined
from handrail.guards.evidence import Progress
from handrail.guards.fields import speaks_of
from handrail.guards.figures.readings import Clock, Day, Quantity, Reading, Role
from handrail.guards.figures.text import has_word
from handrail.guards.figures.units import UNITS
from handrail.guards.mentions import Mention
from handrail.guards.records import Fact, Record

# A cell of it, its sum, how many parts that has, and its cost if no word names it.
Column = tuple[Fact | None, Term, int, float]
Sums = dict[object, tuple[Sequence[Record], list[Column]]]  # which all figures of an answer share

_KINDS = {Role.MONEY: Kind.MONEY, Role.PERCENT: Kind.PERCENT, Role.COUNT: Kind.COUNT}
# The numbers that no result gives, by the words that call for them.
_CONSTANTS = {
    re.compile(r"(?s)^(?=.*(?:month|月)).*(?:\byear|\bannual|年|12 months)"): (12,),
    re.compile(r"\b(?:per|a|each) day\b|daily|/day|日均|每[天日]"): (30, 31),
    re.compile(r"\b(?:half|twice|double|both|two|each side|round.trip)|一半|往返"): (2,),
}
_ONE_DAY = r"day (?:before|earlier|after|later)(?! [ty][oe])|(?:previous|next) day|[前后]一天|次日"
_WHOLE_LIST = re.compile(r" ?(?:[a-z]+|[^\x00-\x7f]{1,4})(?: in total)?\*{0,2}[:.,，。]")
_PART_OF_LIST = re.compile(r"(?:其中有?|of (?:which|them|these),? |的订单有|\b(?:top|first) |前)$")
_OWN_LIST = re.compile(r"(?:\bhere are (?:the |your )?|\bthe following |以下|下列|如下)\**$")
_LISTING = re.compile(r"(?s).{0,2000}?(?:(?<![:*])\n\n(?![\s\d|*•-])|$)")
_LONGEST_SUM = 12  # parts that a working spells out
_MOST_TERMS = 100
_DAY = 86400  # seconds


class Operands:
    def __init__(self, around: Surroundings, words: str, sums: Sums) -> None:
        """`words` are those that may say how the figure was worked out."""
        self._around, self._words, self._sums = around, words, sums
        self._answer, self._figure = around.answer, around.figure
        self._said = around.figure.quantity
        moment = UNITS["minute" if Clock in map(type, around.figure.readings) else "day"]
        self._unit = self._said.unit if self._said else moment
        self._unasked = 0 if re.search(TOTAL, words) else 1  # what a sum costs
        self._is_mean = bool(re.search("averag|avg|mean|均", words))

    def within(self, budget: float) -> list[Term]:
        """The cheapest first. The more numbers of its kind are likelier, the more one costs."""
        terms, ranks = [*self._stated(), *self._earlier(), *self._counts()], Counter[Kind]()
        scopes = sorted(self._around.rows(), key=lambda rows: (not rows.is_named, rows.cost))
        # Where its passage names rows, a figure is seldom of others, and never of a third.
        aside = {False: 3.5, True: inf if self._around.named[1:] else 6.5}
        for rows in scopes:
            cost = rows.cost + (aside[rows.is_part] if scopes[0].is_named > rows.is_named else 0)
            if rows.records and cost < budget and len(terms) < _MOST_TERMS:
                terms += self._of_rows(rows, cost, budget)
        # A rate that was worked out is rounded, and may have been made of this very figure.
        rounded = {float(m.quantity.value) for m in self._around.worked if m.quantity}
        terms += [each for term in terms if term.value not in rounded for each in term.factors()]
        ranked: dict[tuple[float, Kind], Term] = {}
        for term in sorted(terms, key=attrgetter("cost")):
            if same := ranked.get(at := (abs(term.value), term.kind)):
                is_telling = term.is_worked > same.is_worked and term.cost < same.cost + 3
                working = (term if is_telling else same).working
                ranked[at] = same._replace(working=working, origins=same.origins | term.origins)
            elif term.value:
                ranks[term.kind] += 1
                cost = term.cost + 0.75 * log2(ranks[term.kind])
                ranked[at] = Term(at[0], term.unsigned, term.source, term.kind, cost, term.origins)
        return sorted((t for t in ranked.values() if t.cost <= budget), key=attrgetter("cost"))

    def _term(self, reading: Reading, source: str, fact: Fact | None = None) -> Term | None:
        """A number in the figure's unit, or a date or time as so many of that unit."""
        if isinstance(reading, Quantity) and reading.role is not Role.LABEL:
            kind = Kind.MEASURE if reading.unit else _KINDS.get(reading.role, Kind.UNKNOWN)
            is_cell = fact and fact.number is reading and not fact.is_no_amount
            if kind is Kind.MONEY and self._said and not self._said.shares_currency(reading):
                kind = Kind.FOREIGN
            elif kind is Kind.UNKNOWN and self._figure.is_money and not is_cell:
                kind = Kind.COUNT if reading.step == 1 and reading.value < 100 else kind
            return Term(float(value := reading.in_unit(self._unit)), f"{value:f}", source, kind)
        unit, today = self._unit or UNITS["day"], self._answer.evidence.today or date(2001, 1, 1)
        seconds = float(unit.size) * {"time": 1, "months": 30.44 * _DAY}.get(unit.dimension, 0)
        if isinstance(reading, Day) and seconds >= _DAY:
            # "January 5" is in its source's year, which in December is not the present one.
            years = (r.year for r in fact.readings if isinstance(r, Day)) if fact else ()
            if day := reading.date(next(filter(None, years), today.year)):
                return Term(day.toordinal() * _DAY / seconds, str(day), source, Kind.MOMENT)
        if isinstance(reading, Clock) and 0 < seconds < _DAY:
            stamp, (hour, minute) = fact.moment if fact and self._said else None, reading
            minutes = stamp.timestamp() // 60 if stamp else hour * 60 + minute
            return Term(minutes * 60 / seconds, f"{hour:02}:{minute:02}", source, Kind.MOMENT)
        return None

    def _stated(self) -> Iterator[Term]:
        """The supported figures around it, and the sums of those that stand together."""
        terms, ranks, passage = dict[Mention, Term](), Counter[Kind](), self._figure.passage
        for each in (m for m in self._around.mentions if m.readings and not m.is_subject):
            found, is_far = self._around.known.get(each), each.passage is not passage
            if found and (term := self._term(each.readings[0], found.source, found.fact)):
                ranks[term.kind] += 1
                origins = frozenset([each.passage, each.passage.leader, *each.titles[:1]]) - {None}
                cost = 0.75 * log2(ranks[term.kind]) + 1.5 * is_far
                if not (is_far and ranks[term.kind] > 2 and Clock in map(type, each.readings)):
                    terms[each] = term._replace(cost=cost, origins=origins)
        ordered = sorted(terms, key=attrgetter("start"))
        for start, end in pairwise(m for m in ordered if isinstance(m.readings[0], Clock)):
            is_overnight = (later := terms[end]).value < terms[start].value
            if self._unit and is_overnight and start.passage in (end.passage, end.passage.leader):
                terms[end] = later._replace(value=later.value + _DAY / float(self._unit.size))
        yield from terms.values()
        for kind in ranks.keys() - {Kind.MOMENT}:
            for run, cost in self._runs([m for m in ordered if terms[m].kind is kind]).items():
                cost += 1.5 * any(each.passage is not passage for each in run)
                yield from self._total_and_mean(_sum([terms[m] for m in run]), len(run), cost)

    def _runs(self, like: list[Mention]) -> dict[tuple[Mention, ...], float]:
        """The figures right before or after it, and those of one field or label."""

        def field_of(each: Mention) -> object:
            fact, lead = self._around.known[each].fact, (each.clause[0], each.start)
            field = (fact.record.kind, fact.path) if fact else self._answer.words(lead)[-12:]
            return each.titles[:1] or field

        before = [each for each in like if each.start < self._figure.start]
        after, fields = like[len(before) :], {each: field_of(each) for each in like}
        lasts = list({each.passage: each for each in before}.values())  # "old → new" ends in new
        runs = [r for n in range(2, _LONGEST_SUM) for r in (before[-n:], lasts[-n:], after[:n])]
        alike = [list(run) for _, run in groupby(like, key=fields.get)]
        alike += [[m for m in like if fields[m] == each] for each in dict.fromkeys(fields.values())]
        costs = {tuple(run): 1 + log2(len(run)) / 2 for run in runs if run[1:]}
        return costs | {tuple(run): 1.5 for run in alike if run[1:]}

    def _total_and_mean(self, total: Term, parts: int, cost: float) -> Iterator[Term]:
        value, working, source, kind, _, origins = total
        if parts == 1 or kind is not Kind.PERCENT or not origins:  # the rates of rows don't add up
            yield Term(value, working, source, kind, cost + (parts > 1) * self._unasked, origins)
        if parts > 1 and self._is_mean:
            yield Term(value / parts, f"({working}) ÷ {parts}", source, kind, cost, origins)

    def _of_rows(self, rows: Rows, cost: float, budget: float) -> Iterator[Term]:
        """Each column's sum over the rows, and how many rows there are."""
        size, first, said = len(rows.records), rows.records[0], self._said
        key = tuple(rows.records) if size < 30 else id(rows.records)
        reckoned = key, self._unit, said and (said.role, said.currencies)
        if reckoned not in self._sums:  # the rows are kept too, so that their id stays theirs
            self._sums[reckoned] = rows.records, list(self._columns(rows.records, key))
        for fact, total, parts, unnamed in self._sums[reckoned][1]:
            is_named = fact and speaks_of(self._words, fact)
            if (picked := cost + (0 if is_named else unnamed)) < budget:
                yield from self._total_and_mean(total, parts, picked)
        is_counted = rows.trait and not (self._figure.is_money or (size == 1 and self._figure.hits))
        if is_counted or (size > 1 and not self._is_mean):
            working = f"count({rows.trait})" if is_counted else str(size)
            origins = frozenset([key, "count"])
            yield Term(size, working, first.source.name, Kind.COUNT, cost + 1.5, origins)

    def _columns(self, records: Sequence[Record], key: object) -> Iterator[Column]:
        """The rows' fields, their amounts times their counts, and the members of one object."""
        size, columns = len(records), defaultdict[tuple[str, Kind], list[Term]](list)
        for record in records:
            # Another result may hold more of the same record, as a price list does.
            others = self._answer.lookup.results[:40] if record.label and 1 < size < 8 else ()
            same = (each for source in others for each in source.labelled.get(record.label, ())[:1])
            numbers = {fact.path: fact for each in (record, *same)[::-1] for fact in each.numbers}
            dated = list(record.fields.values())[:50] if size == 1 and self._unit else ()
            cells = [(f, r) for f in dated for r in f.readings if f.moment or type(r) is Day]
            cells += [(fact, fact.number) for fact in numbers.values() if fact.number]
            terms = {f: term for f, each in cells if (term := self._term(each, f.source.name, f))}
            counts = [
                f for f in terms if terms[f].kind is Kind.COUNT and size > 1 and not f.path[1:]
            ]
            for fact, term in terms.items():
                columns[fact.field, term.kind].append(term)
                if size == 1 and len(fact.path) > 1 and fact.number:
                    columns[".".join((*fact.path[:-1], "*")), term.kind].append(term)
                for times in counts if fact in record.amounts[:2] else ():
                    line = term if times.value == "1" else combined(term, "×", terms[times])
                    columns[f"{fact.field} × {times.field}", term.kind].append(line)
        kinds = Counter(kind for _, kind in columns)
        fields = {fact.field: fact for fact in records[0].facts[:50]}
        for (name, kind), parts in columns.items():
            is_odd, is_object = kind is Kind.UNKNOWN and Kind.MONEY in kinds, name.endswith("*")
            if len(parts) >= min(size + is_object, 2):
                unnamed = log2(kinds[kind]) / 2 + 2 * is_odd + 1.5 * is_object
                yield fields.get(name), _sum(parts, key, name), len(parts), unnamed

    def _earlier(self) -> Iterator[Term]:
        """The figures of earlier answers and short texts, such as a policy's fee, and constants."""
        answer, evidence = self._answer, self._answer.evidence
        said = enumerate((same[0] for same in list(answer.memory.values())[:24]), 1)
        found = [(r, figure.source or "", 1.5 + log2(rank) / 2) for rank, (r, figure, _) in said]
        found += [(Day.of(evidence.today), "", 0)] if evidence.today else []
        for source in evidence.sources[evidence.turn_start :][:1]:  # the dates of the question
            days = (r for fact in source.facts[:1] for r in fact.readings if isinstance(r, Day))
            found += [(day, source.name, 1) for day in days]
        texts = [s for s in answer.lookup.sources if not s.root.lists and 0 < len(s.numbers) <= 24]
        for age, source in enumerate(texts[:5], 1):
            loose = (number for number, fact in source.numbers if not (fact.path and fact.number))
            found += [(number, source.name, age / 2) for number in loose]
        yield from (t._replace(cost=cost) for r, name, cost in found if (t := self._term(r, name)))
        around = answer.words(self._figure.vicinity(200))
        numbers = chain(*(each for words, each in _CONSTANTS.items() if words.search(around)))
        yield from (Term(number, str(number), "", Kind.COUNT, 1) for number in numbers)
        if self._unit == UNITS["month"] and re.search(r"(?i)\ba year|一年", evidence.question):
            yield Term(12, "months in a year", kind=Kind.MEASURE)
        dialogue = (each.text[:2000].lower() for each in evidence.dialogue)
        if not self._said and any(re.search(_ONE_DAY, each) for each in (around, *dialogue)):
            yield Term(1, "1", kind=Kind.MEASURE)

    def _counts(self) -> Iterator[Term]:
        """Of the writes done, of records that were read one by one, and of what it lists."""
        answer, figure, folded = self._answer, self._figure, self._answer.folded
        if figure.hits or not (self._said and self._said.role is Role.COUNT):
            return
        counts = Counter(w.tool for w in answer.evidence.writes if w.progress is Progress.DONE)
        read = {
            s.root.label: f.wordings[0] for s in answer.reads[::-1] for f in s.root.statuses[:1]
        }
        counts.update(each for each in read.values() if has_word(self._words, each))
        lead = folded[max(0, figure.start - 20) : figure.start]
        if _OWN_LIST.search(lead):
            counts["items"] = sum(each.leader is figure.passage for each in answer.passages)
        # A bare "two orders" speaks of all there are, however many it goes on to name.
        is_part = _PART_OF_LIST.search(lead) or not _WHOLE_LIST.match(folded, figure.end)
        if is_part and (listing := _LISTING.match(folded, figure.end)):
            listed = {m.text: m for m in answer.between(*listing.span(), figure.end)}.values()
            counts.update("ids" if m.identified else "names" for m in listed if m.is_subject)
        yield from (Term(n, f"count({name})", "", Kind.COUNT, 1) for name, n in counts.items())


def _sum(parts: list[Term], *origins: object) -> Term:
    total, shown = sum(each.value for each in parts), [each.working for each in parts]
    working = " + ".join(shown if len(parts) <= _LONGEST_SUM else (*shown[:2], "…", shown[-1]))
    return Term(total, working, parts[0].source, parts[0].kind, 0, frozenset(origins))
