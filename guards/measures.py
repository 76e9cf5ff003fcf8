"""Measures in other units than their source's: 90 minutes as 1.5 hours, or 8:15 to 9:45."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

from handrail.guards.figures.readings import Clock, Quantity, Role
from handrail.guards.lookup import Hit
from handrail.guards.matching import supporters
from handrail.guards.mentions import Mention, Reader
from handrail.guards.records import NUMBER
from handrail.guards.vocabulary import key_words

# Each scale gives the names of its units by their size, largest first.
_TIME = {
    604_800: "weeks?|周",
    86_400: "days?|天",
    3600: "hours?|hrs?|h|个?半?小时",
    60: "minutes?|mins?|m|分钟?",
    1: "seconds?|secs?|s|秒",
}
_SCALES = (
    _TIME,
    {12: "years?|年", 1: "months?|个月|月数"},
    {1000: "km|kilomet(?:er|re)s?|公里|千米", 1: "m|met(?:er|re)s?|米"},
    {1000: "kg|kilograms?|公斤|千克", 1: "g|grams?|克"},
    {1000: "gb", 1: "mb"},
    {1024: "gb", 1: "mb"},
)
_AMOUNT = r"\d{1,9}(?:\.\d{1,3})?"
_AMBIGUOUS = re.compile(rf"{_AMOUNT} ?[m分] ?")  # alone, these may be metres or a score
_UNITS = "|".join(unit for scale in _SCALES for unit in scale.values())
_UNIT_FOLLOWS = re.compile(rf"{_AMOUNT}[ -]?(?:{_UNITS})(?![a-z])")
_REACH = 40  # characters on each side of a figure that its measure may take up
_LOOK_BACK = 300  # characters before a duration in which its two times may stand
_PART = rf"(?:({_AMOUNT})[ -]?(?:%s)(?![a-z])(?: and | )?)?"
# Each matches a measure such as "2 hours and 30 minutes", with a group for each unit's number.
_PATTERNS = [
    re.compile(r"(?<![\d.,:])(?=\d)" + "".join(_PART % unit for unit in scale.values()))
    for scale in _SCALES
]


def converted(reader: Reader, figure: Mention) -> list[Hit]:
    """The facts that hold exactly this measure, in the unit that their field's name ends in."""
    return [
        Hit(source, fact)
        for scale, size in _measures_at(reader, figure)
        for factor, unit in scale.items()
        for source in reader.lookup.results
        for number, fact in supporters(Quantity(size / factor, Role.MEASURE), source.index.numbers)
        if number.value * factor == size
        and NUMBER.fullmatch(fact.value)
        and re.search(rf"(?<![a-z])(?:{unit})数?$", name := " ".join(key_words(fact.key)))
        and not (scale is _TIME and name.endswith((" m", "分")))
    ]


def durations(reader: Reader, figure: Mention) -> Iterator[tuple[str, Hit]]:
    """The time between two times in the passage, or else between the last two before it."""
    for scale, size in _measures_at(reader, figure):
        passage = reader.passage_at(figure.start)
        near = reader.between(figure.start - _LOOK_BACK, passage.end, figure.start)
        times = [m for m in near if m.hits and m.readings and isinstance(m.readings[0], Clock)]
        own = [each for each in times if passage.start <= each.start < passage.end]
        earlier = [each for each in times if each.start < figure.start][-2:]
        for start, end in pairwise(own if len(own) > 1 else earlier) if scale is _TIME else ():
            if size and size in _seconds_between(start, end):
                yield f"{end.text} - {start.text}", end.hits[0]


def _seconds_between(start: Mention, end: Mention) -> set[float]:
    """Timestamps bring their own dates and zones. Bare times are less than a day apart."""
    with suppress(ValueError, TypeError):
        first, last = (
            [datetime.fromisoformat(fact.value) for _, fact in each.hits[:4]]
            for each in (start, end)
        )
        return {abs(other - one).total_seconds() // 60 * 60 for one in first for other in last}
    clocks = (start.readings[0], end.readings[0])
    begins, ends = (each.hour * 60 + each.minute for each in clocks if isinstance(each, Clock))
    return {(ends - begins) % 1440 * 60}


def _measures_at(reader: Reader, figure: Mention) -> Iterator[tuple[dict[int, str], Decimal]]:
    """The whole measure that a figure is part of, in the smallest unit of each scale it fits."""
    if not _UNIT_FOLLOWS.match(reader.folded, figure.start):
        return
    around = max(0, figure.start - _REACH), figure.start + _REACH
    for scale, pattern in zip(_SCALES, _PATTERNS, strict=True):
        for found in pattern.finditer(reader.folded, *around):
            is_unsure = scale is _TIME and _AMBIGUOUS.fullmatch(found[0])
            if found.start() <= figure.start < found.end() and not is_unsure:
                parts = zip(found.groups(), scale, strict=True)
                half = Decimal(1800 if "半" in found[0] else 0)  # 2个半小时
                yield scale, sum((Decimal(n) * size for n, size in parts if n), half)
