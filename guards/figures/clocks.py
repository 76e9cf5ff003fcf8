"""Times of day: 14:30, 2:30 PM, 2-4pm, 下午两点半."""

import re

from handrail.guards.figures.numerals import CHINESE_BELOW_100, numeral_of
from handrail.guards.figures.readings import Clock, Span
from handrail.guards.figures.text import after, before

_AM_PM = r" ?[ap]\.?m(?![a-z])"
ENGLISH = (  # A match without the group `sure` is a bare hour, which may be no time at all.
    rf"(?=\d)(?<![a-z\d.])(?P<hour>2[0-4]|[01]?\d)(?:(?P<sure>(?={_AM_PM})"
    r"|:(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?(?:z|[+-]\d\d:?00|\+1)?)?(?!\d))"
    rf"(?:{_AM_PM})?|(?=(?:[-–]| to | and )\d\d?(?::\d\d)?{_AM_PM}))"  # or the 9 of "9-5 pm"
)
CHINESE = (
    rf"(?<![\d.])(?P<hour>{CHINESE_BELOW_100}) ?(?:[点时]|(?=[-–~至到]\d\d?点))"
    rf"(?P<sure>[整钟]| ?零?(?P<minute>半|[一三]刻|{CHINESE_BELOW_100}(?= ?分)"
    r"|(?<=点)[0-5]\d(?![\d%个位人名件张次元块折]))(?: ?分)?)?"
)
_DAY_PART = r"(?:[上中下]午|[早晚]上|凌晨|傍晚|[今明昨][早晚]) ?"
_HOUR = rf"{_DAY_PART}{CHINESE_BELOW_100}(?:[点时]\w{{0,3}}?)?"
# What makes a bare hour a time, as the 4点 of 下午2点到4点 or the 2 of "from 2 to 4 pm".
_IN_A_RANGE = re.compile(rf"(?:{_HOUR} ?[-–~至到]|from |between )$")
_NAMED_MINUTES = {"half": 30, "quarter": 15, "半": 30, "一刻": 15, "三刻": 45}


def read(match: re.Match[str]) -> list[Span] | None:
    lead = before(match)
    part = "".join(re.findall(rf"{_DAY_PART}$", lead[-3:]))
    opens_range = match[0].isdigit() and re.match(rf"[-–][\d:]+{_AM_PM}", after(match))
    if match["sure"] is None and not (part or opens_range or _IN_A_RANGE.search(lead)):
        return None  # 一点 and 三点建议 tell no time
    times = clocks_at(count_of(match["hour"]), count_of(match["minute"] or "0"), part + match[0])
    if re.fullmatch(r"\d\d:[^m]*", match[0]):  # 09:30 is on the 24-hour clock
        times = times[:1]
    return [Span(match.start() - len(part), match.end(), times)]


def count_of(text: str) -> int:
    """A number of hours or minutes: 30, thirty, 三十, half or 半."""
    return _NAMED_MINUTES.get(text) or int(text if text.isdecimal() else numeral_of(text).value)


def clocks_at(hour: int, minutes: int, words: str) -> tuple[Clock, ...]:
    """The time in both halves of the day, unless the hour or the words around it say which."""
    early, late = hour % 12, hour % 12 + 12
    if hour > 12:
        hours = [hour]
    elif re.search(r"[\d ]a\.?m|凌晨", words) or (early <= 2 and re.search("night|晚", words)):
        hours = [early]  # 晚上12点 is midnight
    elif re.search("morning|上午|早", words):
        hours = [early] if hour < 12 else [late, early]
    else:
        is_late = hour == 12 or re.search(r"[\d ]p\.?m|afternoon|evening|night|下午|晚", words)
        hours = [late] if is_late else [early, late]
    return tuple(Clock(*divmod((each * 60 + minutes) % 1440, 60)) for each in hours)
