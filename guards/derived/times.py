"""Proposes the time between two moments, and the moment that is so long after another."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import combinations, pairwise, product

from handrail.guards.derived.scene import Scene
from handrail.guards.derived.terms import Term
from handrail.guards.fields import speaks_of
from handrail.guards.figures.readings import Clock, Day
from handrail.guards.figures.units import UNITS, Unit, converted
from handrail.guards.mentions import Mention
from handrail.guards.records import Fact
from handrail.guards.sources import dates_in

_ONE_DAY = re.compile(
    r"(?P<back>day (?:before|earlier)|previous day|前一天|提前一天)"
    r"|day (?:after|later)|(?:next|following) day|第二天|[后迟]一天|次日",
    re.IGNORECASE,
)
_OVERNIGHT = re.compile(r"\b(?:arriv|overnight)|到达|抵达")
_DAY, _SECOND, _MONTH = UNITS["day"], UNITS["second"], UNITS["month"]
_MONTH_DAYS = Decimal("30.44")
_LONGEST_TEXT = 2000
_MOST_DATES = 8


def spans(scene: Scene, unit: Unit) -> Iterator[Term]:
    """Between the passage's times or else the last two, between dates, or from today."""
    if unit.dimension not in ("time", "months"):
        return
    if unit.dimension == "time" and unit.size < _DAY.size:
        for start, end in _times(scene):
            with suppress(TypeError):  # only one of them has a zone
                is_bare = start.year == 1  # bare times are less than a day apart
                seconds = (end - start).seconds if is_bare else abs(end - start).total_seconds()
                for value in converted(Decimal(seconds // 60 * 60), _SECOND, unit):
                    told = (f"{t:%H:%M}" if is_bare else t.isoformat() for t in (end, start))
                    yield Term(value, "", " - ".join(told))
        return
    if unit == _MONTH and re.search(r"(?i)\ba year|一年", scene.evidence.question):
        yield Term(Decimal(12), "", "months in a year")
    dates, today = _dates(scene), scene.evidence.today
    held = [(day, name) for fact, name in _fields(scene) for day in dates_in(fact)]
    from_today = (((today, ""), dated) for dated in dates + held if today)
    for (one, _), (other, source) in (*combinations(dates or held[:2], 2), *from_today):
        first, last = sorted((one, other))
        days = Decimal((last - first).days)
        months = round(days / _MONTH_DAYS, 1)
        for value in converted(days, _DAY, unit) | converted(months, _MONTH, unit):
            yield Term(value, source, f"{last} - {first}")


def moments(scene: Scene) -> Iterator[tuple[Day | Clock, str, str]]:
    """A stated date or time, or today, moved by a stated or a record's length of time."""
    stated = [(m.quantity, scene.supported[m].source) for m in scene.nearest]
    ruled = [(number, name) for number, name, _ in scene.answer.lookup.in_prose]
    lengths = [
        (int(seconds) * sign, source)
        for number, source in (
            *stated,
            *((fact.number, name) for fact, name in _fields(scene)),
            *ruled,
        )
        if number and number.unit
        for seconds in converted(number.value, number.unit, _SECOND)
        for sign in (1, -1)
    ][:_MOST_DATES]
    for start in (m for m in scene.nearest if m.passage is scene.figure.passage):
        clocks = (each for each in start.readings if isinstance(each, Clock))
        for (hour, minute), (seconds, source) in product(clocks, lengths):
            end = Clock(*divmod((hour * 60 + minute + seconds // 60) % 1440, 60))
            yield end, f"{start.text} {seconds // 60:+} minutes", source
    steps = [(seconds // 86400, source) for seconds, source in lengths if not seconds % 86400]
    texts = (scene.words, *(each.text[:_LONGEST_TEXT] for each in scene.evidence.dialogue))
    shifts = {-1 if found["back"] else 1 for text in texts for found in _ONE_DAY.finditer(text)}
    steps += [(1, "")] * bool(_OVERNIGHT.search(scene.words))
    starts = [day for day, _ in _dates(scene)] + [*filter(None, [scene.evidence.today])]
    starts += [day for fact, _ in _fields(scene) for day in dates_in(fact)][:2]
    ways = [(start, *step) for start in starts for step in steps]
    for step, result in product(shifts, scene.answer.lookup.results):
        ways += [(day, step, result.name) for each in result.index.days if (day := each.date())]
    for day, step, source in ways[:400]:
        with suppress(OverflowError):
            yield Day.of(day + timedelta(step)), f"{day} {step:+} days", source


def _times(scene: Scene) -> Iterator[tuple[datetime, datetime]]:
    """Pairs of times. With fewer than two stated, those of the nearest record are meant."""
    clocks = [m for m in scene.nearest if m.readings and isinstance(m.readings[0], Clock)]
    clocks.sort(key=lambda each: each.start)
    own = [each for each in clocks if each.passage is scene.figure.passage]
    earlier = [each for each in clocks if each.start < scene.figure.start][-2:]
    for start, end in pairwise(own if len(own) > 1 else earlier):
        stamps = [_stamps([fact for _, fact in each.hits]) for each in (start, end)]
        yield from product(*stamps) if all(stamps) else [(_bare(start), _bare(end))]
    if len(own) < 2:
        yield from combinations(_stamps([fact for fact, _ in _fields(scene)]), 2)


def _stamps(facts: list[Fact]) -> list[datetime]:
    """Timestamps bring their own dates and zones."""
    stamps = []
    for fact in (each for each in facts if ":" in each.value):
        with suppress(ValueError):
            stamps.append(datetime.fromisoformat(fact.value))
    return stamps[:4]


def _bare(clock: Mention) -> datetime:
    return datetime.combine(
        date.min, next(time(r.hour, r.minute % 60) for r in clock.readings if type(r) is Clock)
    )


def _dates(scene: Scene) -> list[tuple[date, str]]:
    today, dates = scene.evidence.today, []
    for mention in scene.nearest:
        for day in (reading for reading in mention.readings if isinstance(reading, Day)):
            # "January 5" is in its source's year, which in December is not the present one.
            sourced = [each for _, fact in mention.hits[:1] for each in dates_in(fact)]
            if whole := day.date(sourced[0].year if sourced else today.year if today else 2001):
                dates.append((whole, scene.supported[mention].source))
    return dates[:_MOST_DATES]


def _fields(scene: Scene) -> list[tuple[Fact, str]]:
    """The fields of the nearest record and its few rows, and others that the words speak of."""
    records = list(scene.records)[:8]
    rows = [
        (s, row)
        for s, record in records[:1]
        for rows in record.lists
        if len(rows) < 4
        for row in rows
    ]
    nearest = {record for _, record in (*records[:1], *rows)}
    facts = [(f, s.name) for s, record in (*records, *rows) for f in record.facts[:100]]
    return [(f, name) for f, name in facts if f.record in nearest or speaks_of(scene.words, f)]
