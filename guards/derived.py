"""Figures that no source states and code can work out: totals, differences, counts and dates.

The search is narrow on purpose. Each further way to derive lets more wrong figures pass by chance.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import combinations, groupby, takewhile
from typing import NamedTuple

from handrail.guards.evidence import Evidence, Progress
from handrail.guards.figures.readings import Day, Name, Quantity, Role
from handrail.guards.layout import Form, Passage
from handrail.guards.lookup import Hit, Source
from handrail.guards.matching import can_support, states
from handrail.guards.measures import durations
from handrail.guards.mentions import Mention, Reader
from handrail.guards.rates import products
from handrail.guards.records import Fact, Record
from handrail.guards.sources import dates_in, readings_of, to_date

_TOTAL = re.compile(
    r"\b(?:total\w*|sum|together|altogether|combined|in all|overall|comes? to|both|each"
    r"|adds? up)\b|[+=×共总]|[合小累]计|加起来"
)
_DIFFERENCE = re.compile(
    r"\b(?:difference|more|less|cheaper|dearer|higher|lower|sav\w+|extra|additional|left|remain\w*"
    r"|short|over|exceeds?|refund\w*|ow(?:es?|ed|ing)|outstanding|by|after|minus)\b"
    r"|[=差多少贵省剩超欠扣减]|便宜|可用"
)
_PAIR = re.compile(r"\b(?:two|both)\b|[+两]")
_WHOLE_LIST = re.compile(r" ?(?:[a-z]+|[^\x00-\x7f]{1,4})(?: in total)?\*{0,2}[:.,，。]")
_PART_OF_LIST = re.compile(r"(?:其中有?|of (?:which|them|these),? |的订单有|\b(?:top|first) |前)$")
_OWN_LIST = re.compile(r"(?:\bhere are |\bthe following |以下|下列|如下)$")
_PIECES = re.compile(r" ?(?:(?:item|unit|piece)s\b|件)")
_PARAGRAPH_END = re.compile(r"(?<![:*])\n\n(?![\s\d|*•-])")
_PERIOD = re.compile(r"[ -]?(?:(?P<week>weeks?|周|个?星期)|days?|nights?|[天晚日])")
_ONE_DAY = re.compile(
    r"(?P<back>day (?:before|earlier)|previous day|前一天|提前一天)"
    r"|day (?:after|later)|(?:next|following) day|第二天|[后迟]一天|次日",
    re.IGNORECASE,
)
_REACH = 2000  # characters on each side of a figure in which its parts are looked for
_MOST_PARTS = 24
_MOST_ITEMS = 100
_MOST_FIELDS = 100  # of one record, searched for dates


class _Part(NamedTuple):
    value: Decimal
    place: int
    passage: Passage
    hit: Hit


class Deriver:
    def __init__(self, reader: Reader, evidence: Evidence) -> None:
        self._reader, self._evidence = reader, evidence
        self._worked_out: dict[object, tuple[str, Hit]] = {}
        self._columns: dict[Source, list[tuple[Decimal, Fact]]] = {}

    def derive(self, figure: Mention) -> bool:
        """Work the figure out, and note on it how. One that has hits is in the wrong place."""
        ways = [self._date(figure), durations(self._reader, figure)]
        if said := figure.quantity:
            ways += [
                self._count(figure, said),
                self._days(figure, said),
                self._amount(figure, said),
                products(self._reader, figure, self._evidence.question[:_REACH].lower()),
            ]
        key = said._replace(step=Decimal(1)) if said and said.role is Role.MONEY else figure
        known = None if figure.hits else self._worked_out.get(key)
        found = known or next((each for way in ways for each in way), None)
        if found:
            self._worked_out[key] = found
            figure.derived, (source, fact) = found
            figure.hits = [Hit(source, Fact(fact.record, (), figure.text))]
        return bool(found)

    def _near(self, figure: Mention) -> list[Mention]:
        """The sound mentions around a figure, in order."""
        reader, start = self._reader, figure.start
        before, after = (
            reader.between(start - _REACH, start),
            reader.between(figure.end, start + _REACH, start),
        )
        for _ in range(3):
            before = reader.between(start - _REACH, before[0].start) + before if before else []
        return [each for each in before + after if each.hits]

    def _amount(self, figure: Mention, said: Quantity) -> Iterator[tuple[str, Hit]]:
        passage = self._reader.passage_at(figure.start)
        words = self._reader.folded[max(passage.start, figure.start - 200) : figure.end + 60]
        words = words[: passage.end - max(passage.start, figure.start - 200)]
        if figure.hits:
            words = self._reader.folded[slice(*self._reader.clause_at(figure.start, figure.end))]
        # Few wrong amounts match to the cent, so those need no word such as "total".
        exact = said.step < 1 and said.role in (Role.MONEY, Role.PLAIN) and not figure.hits
        adds, subtracts = exact or _TOTAL.search(words), exact or _DIFFERENCE.search(words)
        if not (adds or subtracts) or said.role is Role.PERCENT:
            return
        near = self._near(figure)
        stated = [
            _Part(
                each.quantity.value, each.start, self._reader.passage_at(each.start), each.hits[0]
            )
            for each in near
            if each.quantity and not each.is_subject and _is_like(said, each.quantity)
        ][-_MOST_PARTS:]
        named = self._amounts_of_named(near, said)[-_MOST_PARTS:]
        for parts in (stated, named) if adds else ():
            for run in _runs(parts, figure.start):
                if len(run) > 1 and states(said, sum((part.value for part in run), Decimal(0))):
                    yield " + ".join(str(part.value) for part in run), run[0].hit
        distinct = list(
            {part.value: part for part in (*(named if exact else ()), *stated)}.values()
        )
        for one, other in combinations(sorted(distinct, key=lambda part: -part.value), 2):
            if subtracts and said.value == one.value - other.value:
                yield f"{one.value} - {other.value}", one.hit
            if (
                exact
                and said.value == one.value + other.value
                and (_PAIR.search(words) or not _TOTAL.search(words))
            ):
                yield f"{one.value} + {other.value}", one.hit
        if adds and said.role is Role.MONEY:
            counts = {
                m.quantity.value for m in near if m.quantity and m.quantity.role is not Role.MONEY
            }
            for part in (*distinct, *named):
                if part.value and (times := said.value / part.value) in counts and times > 1:
                    yield f"{times:f} × {part.value}", part.hit
        for group in self._reader.between(passage.start, passage.end, figure.start) if adds else ():
            rows = [] if group.readings else [fact.record for _, fact in group.hits]
            for total, fact in _totals(rows):  # "meals came to 160.50"
                if can_support(fact.role, said) and said.value == total:
                    yield f"sum({fact.field}) of {group.text}", Hit(group.hits[0].source, fact)
        for source in self._reader.lookup.results if adds else ():
            for total, fact in self._column_totals(source):
                number = Quantity(total, fact.role, fact.unit)
                fits = can_support(fact.role, said) and states(said, total)
                if fits and self._reader.lookup.is_in_currency(said, number, source):
                    yield f"sum({fact.field})", Hit(source, fact)

    def _amounts_of_named(self, near: list[Mention], said: Quantity) -> list[_Part]:
        """The amount of each record that the answer names, where the name leaves little doubt."""
        parts: dict[Fact, _Part] = {}
        for mention in near if said.role in (Role.MONEY, Role.PLAIN) else ():
            amounts = {
                number.value: Hit(source, fact)
                for source, held in (mention.hits[:20] if mention.is_subject else ())
                for fact in held.record.facts
                if fact.role is Role.MONEY
                and (number := _number(fact))
                and self._reader.lookup.is_in_currency(said, number, source)
            }
            for value, hit in amounts.items() if len(amounts) <= 2 else ():
                parts.setdefault(
                    hit.fact,
                    _Part(value, mention.start, self._reader.passage_at(mention.start), hit),
                )
        return list(parts.values())

    def _column_totals(self, source: Source) -> list[tuple[Decimal, Fact]]:
        if source not in self._columns:
            self._columns[source] = [
                t for rows in source.index.document.lists for t in _totals(rows)
            ]
        return self._columns[source]

    def _count(self, figure: Mention, said: Quantity) -> Iterator[tuple[str, Hit]]:
        """A count of rows that share a word, of writes or calls, or of what the answer lists."""
        if said.role not in (Role.COUNT, Role.PLAIN) or said.step != 1 or not said.value:
            return
        reader, count = self._reader, int(said.value)
        start, end = reader.clause_at(figure.start, figure.end)
        nearby = reader.folded[start:end]
        for source in reader.lookup.results:
            for word in source.index.tallies.get(count, ()):
                if word.removesuffix("s") in nearby:
                    yield f"count({word})", _whole(source)
        looked_up = {
            (fact.record.label, word): source
            for source in reader.lookup.results
            for fact in source.index.statuses[:1]
            if not fact.record.parent and (word := fact.value.lower()) in nearby
        }
        for word, times in Counter(word for _, word in looked_up).items():
            if times == count:
                yield f"count({word})", _whole(next(iter(looked_up.values())))
        if said.role is Role.PLAIN or figure.hits:
            return
        for source in reader.lookup.results if _PIECES.match(reader.folded, figure.end) else ():
            for total, fact in self._column_totals(source):
                if fact.role is Role.COUNT and total == count:
                    yield f"sum({fact.field})", Hit(source, fact)
        if reader.lookup.sources and self._items_announced(figure) == count:
            yield "count(items listed)", _whole(reader.lookup.sources[0])
        done = Counter(w.tool for w in self._evidence.writes if w.progress is Progress.DONE)
        calls = {(source.tool, source.arguments): source for source in reader.lookup.results}
        for tool, times in (*done.items(), *Counter(tool for tool, _ in calls).items()):
            if tool and times == count > 1 and reader.lookup.results:
                yield f"count({tool})", _whole(reader.lookup.results[0])
        listed = [each for each in reader.between(*self._listing(figure), figure.end) if each.hits]
        for members in (
            {m.readings: m for m in listed if m.readings and isinstance(m.readings[0], Name)},
            {m.text: m for m in listed if m.is_subject and not m.identified},
        ):
            if len(members) == count:
                yield f"count({', '.join(m.text for m in members.values())})", listed[0].hits[0]

    def _items_announced(self, figure: Mention) -> int:
        """How many items the list under "Here are three options:" has."""
        reader = self._reader
        if not _OWN_LIST.search(reader.folded, max(0, figure.start - 16), figure.start):
            return 0
        below = reader.passages_after(figure.start, _MOST_ITEMS)
        indents = [each.indent for each in takewhile(lambda each: each.form is Form.ITEM, below)]
        return indents.count(indents[0]) if indents else 0

    def _listing(self, figure: Mention) -> tuple[int, int]:
        """Where the members of "two paid orders: A and B" stand.

        A bare "two orders" speaks of all there are, however many it goes on to name.
        """
        folded = self._reader.folded
        part = _PART_OF_LIST.search(folded, max(0, figure.start - 12), figure.start)
        if _WHOLE_LIST.match(folded, figure.end) and not part:
            return 0, 0
        end = _PARAGRAPH_END.search(folded, figure.end, figure.end + _REACH)
        return figure.end, end.start() if end else figure.end + _REACH

    def _days(self, figure: Mention, said: Quantity) -> Iterator[tuple[str, Hit]]:
        """The days between two stated dates, or between today and a stated or a record's date."""
        if period := _PERIOD.match(self._reader.folded, figure.end):
            pairs = [*combinations(self._dates_near(figure), 2)]
            if today := self._evidence.today:
                pairs += [(dated, (today, dated[1])) for dated in self._dates_of_named(figure)]
            for (one, hit), (other, _) in pairs:
                if abs((one - other).days) == said.value * (7 if period["week"] else 1):
                    yield f"{max(one, other)} - {min(one, other)}", hit

    def _date(self, figure: Mention) -> Iterator[tuple[str, Hit]]:
        """So many days from a stated date or from today, or "the day after" a record's date."""
        said = [each for each in figure.readings if isinstance(each, Day) and each.day]
        if not said:
            return
        steps = {
            sign * int(each.quantity.value) * (7 if period["week"] else 1): each.hits[0]
            for each in self._near(figure)
            if each.quantity and (period := _PERIOD.match(self._reader.folded, each.end))
            for sign in (1, -1)
        }
        starts = self._dates_near(figure, next(iter(steps.values()))) if steps else []
        shifted = [(start, step, hit) for start, hit in starts for step in steps]
        for start, step, hit in shifted + self._days_beside_records:
            with suppress(OverflowError):
                end = start + timedelta(step)
                if any(to_date(each, end.year) == end for each in said):
                    yield f"{start} {step:+} days", hit

    @cached_property
    def _days_beside_records(self) -> list[tuple[date, int, Hit]]:
        """The results' dates, each with a step of one day, if the dialogue speaks of one."""
        texts = (self._reader.folded, *self._evidence.dialogue)
        steps = {-1 if m["back"] else 1 for text in texts for m in _ONE_DAY.finditer(text[:_REACH])}
        return [
            (start, step, _whole(source))
            for step in steps
            for source in self._reader.lookup.results
            for day in source.index.days
            if day.year and (start := to_date(day, day.year))
        ][:200]

    def _dates_of_named(self, figure: Mention) -> list[tuple[date, Hit]]:
        """The dates of the record last named before a figure, or else of a result's only record."""
        named = [m for m in self._near(figure) if m.is_subject and m.start < figure.start]
        hits = named[-1].hits[:4] if named else map(_whole, self._reader.lookup.results[:1])
        return [
            (day, Hit(source, fact))
            for source, held in hits
            for fact in held.record.facts[:_MOST_FIELDS]
            for day in dates_in(fact)
        ]

    def _dates_near(self, figure: Mention, of_today: Hit | None = None) -> list[tuple[date, Hit]]:
        today, dates = self._evidence.today, []
        for mention in self._near(figure):
            days = [reading for reading in mention.readings if isinstance(reading, Day)]
            # "January 5" is in its source's year, which in December is not the present one.
            sourced = dates_in(mention.hits[0].fact) if days else []
            year = sourced[0].year if sourced else today.year if today else 2001
            dates += [(day, mention.hits[0]) for each in days if (day := to_date(each, year))]
        of_today = of_today or (dates[0][1] if dates else None)
        return dates[-8:] + ([(today, of_today)] if today and of_today else [])


def _totals(rows: list[Record]) -> list[tuple[Decimal, Fact]]:
    """The sum of each numeric field of the rows, in each currency."""
    totals: dict[object, tuple[Decimal, Fact]] = {}
    for fact in (fact for row in rows for fact in row.facts) if len(rows) > 1 else ():
        if fact.role is not Role.LABEL and (number := _number(fact)):
            value = -number.value if fact.value.startswith("-") else number.value
            total, _ = totals.get((fact.path, fact.unit), (Decimal(0), fact))
            totals[fact.path, fact.unit] = total + value, fact
    return [(abs(total), fact) for total, fact in totals.values()]


def _runs(parts: list[_Part], place: int) -> Iterator[list[_Part]]:
    """The parts that a total may be of: those next to it, or all that are from one field."""
    before = [part for part in parts if part.place < place]
    after = parts[len(before) :]
    yield from (before[-length:] for length in range(2, len(before) + 1))
    yield from (after[:length] for length in range(2, len(after) + 1))
    yield list({part.passage: part for part in before}.values())  # the new ones of "old → new"
    for _, run in groupby(parts, key=lambda part: part.hit.fact.path):
        yield list(run)
    for kind in {(part.hit.fact.record.kind, part.hit.fact.path) for part in parts}:
        yield [part for part in parts if (part.hit.fact.record.kind, part.hit.fact.path) == kind]


def _is_like(said: Quantity, part: Quantity) -> bool:
    if said.currencies and part.currencies and not said.currencies & part.currencies:
        return False
    return part.role is said.role or (Role.PLAIN in (part.role, said.role) and part.step < 1)


def _number(fact: Fact) -> Quantity | None:
    readings = readings_of(fact)
    return readings[0] if readings and isinstance(readings[0], Quantity) else None


def _whole(source: Source) -> Hit:
    return Hit(source, Fact(source.index.document.records[0], (), ""))
