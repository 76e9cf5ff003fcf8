"""Dates, as English and Chinese write them. Each shape names its parts for the one reader."""

import re
from decimal import Decimal

from handrail.guards.figures.numerals import CHINESE_BELOW_100, TO_ARABIC, numeral_of
from handrail.guards.figures.readings import Day, Quantity, Role, Span
from handrail.guards.figures.text import after

_NAMES = "january february march april may june july august september october november december"
_SHORT_NAMES = [name[:3] for name in _NAMES.split()]
MONTHS = f"{_NAMES} sept {' '.join(_SHORT_NAMES)}"
MONTH = rf"(?:{MONTHS.replace(' ', '|')})(?![a-z])"
_START = r"(?=\d)(?<![a-z\d])(?<![a-z\d][-_/.])"
_END = r"(?![a-z\d%]|[.,:]\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th)"

YEAR_FIRST = (  # 2026-09-27, 2026-09-27/28 and 2026-09
    rf"{_YEAR}(?<![a-z\d]....)(?<![a-z]-....)(?P<by>[-/.])(?P<month>\d\d?)"
    r"(?:(?P=by)(?P<day>\d\d?)(?:/(?P<last>\d\d)(?![\d/:]))?(?:t(?=\d\d:)|(?!\d))"
    rf"|(?<=[-/]0[1-9]|[-/]1[0-2])(?!-\d){_END})"
)
YEAR_LAST = (  # 9/27/2026 and 27.09.2026: either number may be the month
    rf"{_START}(?P<month>{_DAY})(?P<either>[-/.])(?P<day>{_DAY})(?P=either)"
    r"(?P<year>(?:19|20)\d\d|(?<=/)\d\d)(?![a-z\d]|[-/.]\d)"
)
MONTH_AND_YEAR = (  # 09/2026 and September of 2026
    rf"\b(?P<month>{MONTH}|{_START}(?:0?[1-9]|1[0-2])(?=/))(?:/|\.? ?(?:of )?){_YEAR}{_END}"
)
YEAR_AND_MONTH = rf"{_START}{_YEAR},? (?P<month>{MONTH})(?: (?P<day>{_DAY}){_END})?"
PAIR = rf"{_START}({_DAY}(?=/)|\d\d(?=-))[-/]({_DAY})(?![-/]\d){_END}"
DAY_FIRST = (  # 27-30 September 2026, but not "2 may be late"
    rf"{_START}(?<!\d[,:])(?P<day>{_DAY}){_TH}?(?:[-–](?P<last>{_DAY}){_TH}?)?(?: of |[ -])"
    rf"(?P<month>{MONTH})(?!(?<=\d may) [a-z])(?! {_DAY}\b)(?:,?[ -]{_YEAR}{_END})?"
)
MONTH_FIRST = (  # Sept. 27th to 30th, 2026, but not "May 3 and 2 nights"
    rf"\b(?P<month>{MONTH})\.? ?(?:the )?(?P<day>{_DAY}){_TH}?{_END}(?:(?: ?[-–] ?| (?:and|or|to"
    rf"|through) )(?P<last>{_DAY}){_TH}?{_END}(?! [a-z]+s\b))?(?:,? {_YEAR}{_END})?"
)
DAY_ALONE = rf"the (?P<day>{_DAY}){_TH}(?= ?[^a-z ]| (?:and|or|to|at|instead)\b|$)"
CHINESE_YEAR = r"(?<![a-z\d])(?P<year>(?:19|20)\d\d|[一二][〇零一二三四五六七八九]{3}) ?年"
CHINESE = (  # 2026年9月27日至30日, and the 1 of 1-3月
    rf"(?<![a-z\d])(?:{CHINESE_YEAR} ?)?(?P<month>{CHINESE_BELOW_100})(?:(?= ?[-–~至到] ?\d\d? ?月)"
    rf"| ?月(?: ?(?P<day>{CHINESE_BELOW_100}) ?(?:[日号]|(?=[-–~至到，。)]|$))"
    rf"(?: ?[-–~至到和、] ?(?P<last>{CHINESE_BELOW_100}) ?[日号])?)?)"
)
CHINESE_DAY = rf"{_START}({_DAY}) ?[日号]"


def read(match: re.Match[str]) -> list[Span]:
    parts = match.groupdict()
    year, month, day, last = (_number(parts.get(part)) for part in ("year", "month", "day", "last"))
    year = year + 2000 if year is not None and year < 100 else year
    first = Day(year, month, day)
    if last is not None:
        until = Span(match.start("last"), match.end(), (Day(year, month, last),))
        return [Span(match.start(), match.end("day"), (first,)), until]
    return [Span(*match.span(), (first, Day(year, day, month)) if "either" in parts else (first,))]


def read_date_or_pair(match: re.Match[str]) -> list[Span] | None:
    """9/27 is a date, or nine out of twenty-seven. "10-15 days" is a range."""
    if match[0] == "24/7":
        return []
    one, other = map(int, match.groups())
    days = [Day(None, month, day) for month, day in ((one, other), (other, one)) if month <= 12]
    if not days or ("-" in match[0] and after(match, 2).strip().isalpha()):
        return None
    return [Span(*match.span(n), (*days, Quantity(Decimal(match[n]), Role.LABEL))) for n in (1, 2)]


def read_day_or_number(match: re.Match[str]) -> list[Span]:
    """27号 is a day or a number on a door; 7日 is a day or seven of them."""
    number = Quantity(Decimal(match[1]), Role.LABEL if "号" in match[0] else Role.MEASURE)
    return [Span(*match.span(), (Day(None, None, int(match[1])), number))]


def _number(part: str | None) -> int | None:
    if not part:
        return None
    if part[:3] in _SHORT_NAMES:
        return _SHORT_NAMES.index(part[:3]) + 1
    return int(numeral_of(part).value if "十" in part else part.translate(TO_ARABIC))
