"""Dates and times as people say them: "next Thursday", 下周三, "quarter to 8".

These are read in sources only. A phrase gives every date or time that people mean by it.
"""

import re
from collections.abc import Iterator
from datetime import date

from dateutil.relativedelta import relativedelta, weekday

from handrail.guards.figures.clocks import clocks_at, count_of
from handrail.guards.figures.dates import MONTH
from handrail.guards.figures.numerals import BELOW_100, CHINESE_BELOW_100
from handrail.guards.figures.readings import Clock, Day
from handrail.guards.figures.text import after, before

_COUNT = rf"(?:\d{{1,3}}|\b{BELOW_100}|{CHINESE_BELOW_100})"
_NEAR_DAYS = {
    -2: "day before yesterday|前天",
    -1: "(?<!day before )yesterday|last night|昨[天日晚]",
    0: "today|tonight|this (?:morning|afternoon|evening)|今[天日晚早]",
    1: "(?<!day after )tomorrow|明[天日晚早]",
    2: "day after tomorrow|(?<!大)后天",
    3: "大后天",
}
_WHICH = "last|this|next|上上?|本|这|下下?"
_STEPS = {"上上": -2, "last": -1, "上": -1, "next": 1, "下": 1, "下下": 2}
_DAY, _MONTH = relativedelta(days=1), relativedelta(months=1)
_LENGTHS = {"day": _DAY, "天": _DAY, "month": _MONTH, "月": _MONTH}  # or else a week
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_WEEKDAY = re.compile(
    rf"(?:({_WHICH})个? ?)?(?:\b({'|'.join(_WEEKDAYS)})day|(?:周|星期|礼拜)([一二三四五六日天]))"
    rf"(?:,? (?:of )?({_WHICH}) week)?"
)
_PERIOD = re.compile(rf"({_WHICH})个? ?(weekend|周末|week|周|星期|month|月)(?![一二三四五六日天])")
_AWAY = re.compile(
    rf"(\b(?:in|last|past|next) |最近|过去|未来)?(?<!\d)({_COUNT}|\ban?) ?个?"
    r"(day|week|month|天|周|星期|月)s?( ago| from | later|[之以]?[前后内])?"
)
_DAY_OF_MONTH = re.compile(rf"(\b{MONTH}\.? (?:the )?)?(?<!\d)(\d\d?)(?:st|nd|rd|th| ?[日号])")
_DAY_PART = r"(?:morning|afternoon|evening|night)"
_TIME = re.compile(
    rf"\b(?P<lead>(?P<offset>half|quarter|{_COUNT})(?: minutes)? (?:past|after|(?P<back>to|till"
    rf"|before)) |(?:{_DAY_PART}(?: at)?|at|around|by) )?(?P<hour>\d\d?\b|{BELOW_100})"
    rf"(?:[: ](?P<minute>[0-5]\d\b|(?=[tf]){BELOW_100}))?"
    rf"(?P<tail> ?o\W{{0,2}}clock| ?[ap]\.?m\b| (?:in the|this|at) {_DAY_PART}| tonight)?"
)
_CHINESE_TIME = re.compile(
    rf"(?:差(?P<offset>一刻|{_COUNT})分?)?(?P<hour>{_COUNT})(?P<tail>点差?)"
    rf"(?P<minute>半|[一三]刻|{_COUNT})?"
)
_NAMED_TIMES = {r"\bnoon|midday|中午": Clock(12, 0), "midnight|午夜": Clock(0, 0)}


def days_meant(folded: str, today: date) -> set[Day]:
    return {Day.of(today + move) for move in _moves(folded, today)}


def times_meant(folded: str) -> set[Clock]:
    times = {time for words, time in _NAMED_TIMES.items() if re.search(words, folded)}
    for match in (*_TIME.finditer(folded), *_CHINESE_TIME.finditer(folded)):
        parts = match.groupdict()
        if (parts.get("lead") or parts["tail"]) and (hour := count_of(parts["hour"])) <= 24:
            sign = -1 if parts.get("back") or "差" in match[0] else 1
            minutes = sign * count_of(parts["offset"] or parts["minute"] or "0")
            times.update(clocks_at(hour, minutes, before(match, 3) + match[0]))
    return times


def _moves(folded: str, today: date) -> Iterator[relativedelta]:
    """The way from today to each date that the words can mean."""
    yield from (_DAY * days for days, words in _NEAR_DAYS.items() if re.search(words, folded))
    for which, name, chinese, week in _WEEKDAY.findall(folded):
        day = _WEEKDAYS.index(name) if name else min("一二三四五六日天".index(chinese), 6)
        weeks = _STEPS.get(which or week, 0)
        yield relativedelta(weeks=weeks, days=day - today.weekday())
        if not weeks or (name and not week):  # "next Friday" may be the first Friday to come
            way = -1 if weeks < 0 else 1
            yield relativedelta(days=way, weekday=weekday(day, way))
    for which, period in _PERIOD.findall(folded):  # its first and its last day
        steps = _STEPS.get(which, 0)
        if period in ("month", "月"):
            yield from (relativedelta(months=steps, day=day) for day in (1, 31))
        else:
            ends = (5, 6) if period in ("weekend", "周末") else (0, 6)
            yield from (relativedelta(weeks=steps, days=day - today.weekday()) for day in ends)
    for lead, count, unit, tail in _AWAY.findall(folded):
        if lead or tail:
            is_past = re.search("last|past|ago|前|最近|过去", lead + tail)
            steps = (1 if count in ("a", "an") else count_of(count)) * (-1 if is_past else 1)
            yield _LENGTHS.get(unit, _DAY * 7) * steps
    for match in _DAY_OF_MONTH.finditer(folded):
        around, month, day = before(match, 4) + after(match, 30), match[1], int(match[2])
        if not month and (period := _PERIOD.search(around)):
            yield relativedelta(months=_STEPS.get(period[1], 0), day=day)
        elif not (month or re.search(r"月|of (?!the)", around)):  # "the 3rd" is the next to come
            yield relativedelta(months=int(day < today.day), day=day)
