"""Dates and times of day, as English and Chinese write them."""

import re
from decimal import Decimal

from handrail.guards.figures.numerals import chinese, han_digits
from handrail.guards.figures.readings import Clock, Day, Quantity, Role, Span
from handrail.guards.figures.text import Sheet, before

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = tuple(name[:3] for name in _MONTH_NAMES)
_MONTH = rf"(?P<month>{'|'.join((*_MONTH_NAMES, 'sept', *_MONTHS))})(?![a-z])"
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th)"
_START = r"(?=\d)(?<![a-z\d])(?<![a-z\d][-_/.])"
_END = r"(?![a-z\d%]|[.,:]\d)"
_HAN_NUMBER = r"(?:\d{1,2}|[一二三]?十[一二三四五六七八九]?|[一二两三四五六七八九])"

_YEAR_FIRST = re.compile(
    rf"(?P<year>{_YEAR})(?<![a-z\d]....)(?<![a-z]-....)(?P<by>[-/.])(?P<month>\d\d?)(?P=by)"
    r"(?P<day>\d\d?)(?:t(?=\d\d:)|(?!\d))"
)
_YEAR_MONTH = re.compile(rf"{_START}(?P<year>{_YEAR})[-/](?P<month>0[1-9]|1[0-2])(?!-\d){_END}")
_YEAR_LAST = re.compile(
    rf"{_START}({_DAY})([-/.])({_DAY})\2({_YEAR}|(?<=/)\d\d)(?![a-z\d]|[-/.]\d)"
)
_NO_YEAR = re.compile(rf"{_START}({_DAY}(?=/)|\d\d(?=-))[-/]({_DAY})(?![-/]\d){_END}")
_MONTH_FIRST = re.compile(
    rf"\b{_MONTH}\.? ?(?:(?:the )?(?P<day>{_DAY}){_TH}?{_END}"
    rf"(?:(?: ?[-–] ?| (?:and|or|to|through) )(?P<last>{_DAY}){_TH}?{_END}(?! [a-z]+s\b| [ap]m))?"
    rf"(?:,? (?P<year>{_YEAR}){_END})?|(?:of )?(?P<only_year>{_YEAR}){_END})"
)
_DAY_FIRST = re.compile(
    rf"{_START}(?<!\d[,:])(?P<day>{_DAY}){_TH}?(?: of |[ -]){_MONTH}(?!(?<=\d may) [a-z])"
    rf"(?! {_DAY}\b)(?:,?[ -](?P<year>{_YEAR}){_END})?"
)
_DAY_ALONE = re.compile(rf"the (?P<day>{_DAY}){_TH}(?= ?[^a-z ]| (?:and|or|to|at|instead)\b|$)")
_HAN_YEAR = rf"(?P<year>{_YEAR}|[一二][〇零一二三四五六七八九]{{3}}) ?年"
_HAN_DATE = re.compile(
    rf"(?<![a-z\d])(?:{_HAN_YEAR} ?)?(?P<month>{_HAN_NUMBER}) ?月"
    rf"(?: ?(?P<day>{_HAN_NUMBER}) ?"
    rf"(?:[日号]|(?=[-–~至到，。)]|$))(?: ?[-–~至到和、] ?(?P<last>{_HAN_NUMBER}) ?[日号])?)?"
)
_HAN_YEAR_ALONE = re.compile(rf"(?<![a-z\d]){_HAN_YEAR}")
_HAN_MONTH_FROM = re.compile(r"(?<![a-z\d])(?P<month>\d\d?)(?= ?[-–~至到] ?\d\d? ?月)")
_HAN_DAY_ALONE = re.compile(rf"{_START}({_DAY}) ?[日号]")

_HALF = r"(?P<half>[ap])\.?m(?![a-z])"
_CLOCK = re.compile(
    rf"(?=\d)(?<![a-z\d.])(?P<hour>2[0-4]|[01]?\d)(?=:| ?[ap]\.?m(?![a-z]))"
    rf"(?::(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d{{1,9}})?(?:z|[+-]\d\d:?00|\+1)?)?(?!\d))?"
    rf"(?: ?{_HALF})?"
)
_HAN_CLOCK = re.compile(
    rf"(?P<part>[上中下]午|[早晚]上|凌晨|傍晚|[今明昨][早晚])? ?"
    rf"(?<![\d.])(?P<hour>{_HAN_NUMBER}) ?[点时]"
    r"(?:(?P<thirty>半)|(?P<sharp>[整钟])"
    r"| ?零?(?P<minute>\d\d?|[一二三四五六七八九十]{1,3}) ?分)?"
)

_MONTH_WORDS = frozenset((*_MONTHS, *_MONTH_NAMES, "sept"))
_ORDINAL_ENDINGS = frozenset(("st", "nd", "rd", "th"))
_HINT_OF_DATE = re.compile(r"[-/.](?<=\d.)\d(?:(?<!\.\d)|\d?\.\d)")
_HINT_OF_CLOCK = re.compile(r"\d(?::\d| ?[ap]\.?m)")


def take_dates(sheet: Sheet) -> None:
    if _HINT_OF_DATE.search(sheet.text):
        sheet.take(_YEAR_FIRST, _date)
    if _HINT_OF_CLOCK.search(sheet.text):
        sheet.take(_CLOCK, _clock)
    if sheet.has_word(_MONTH_WORDS):
        sheet.take(_DAY_FIRST, _date)
        sheet.take(_MONTH_FIRST, _date)
    if sheet.has_word(_ORDINAL_ENDINGS):
        sheet.take(_DAY_ALONE, _date)
    if _HINT_OF_DATE.search(sheet.text):
        sheet.take(_YEAR_LAST, _either_order)
        sheet.take(_YEAR_MONTH, _date)
        sheet.take(_NO_YEAR, _date_or_pair)


def take_chinese_dates(sheet: Sheet) -> None:
    sheet.take(_HAN_MONTH_FROM, _date)
    sheet.take(_HAN_DATE, _date)
    sheet.take(_HAN_YEAR_ALONE, _date)
    sheet.take(_HAN_DAY_ALONE, _day_or_label)
    sheet.take(_HAN_CLOCK, _chinese_clock)


def _number(text: str | None) -> int | None:
    if not text:
        return None
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    numeral = chinese(text)
    return int(numeral.value if numeral else han_digits(text.replace("十", "")))


def _date(match: re.Match[str]) -> list[Span]:
    parts = match.groupdict()
    year = _number(parts.get("year") or parts.get("only_year"))
    month, day = _number(parts.get("month")), _number(parts.get("day"))
    first = (Day(year, month, day),)
    if not parts.get("last"):
        return [Span(*match.span(), first)]
    return [
        Span(match.start(), match.end("day"), first),
        Span(match.start("last"), match.end(), (Day(year, month, _number(parts["last"])),)),
    ]


def _either_order(match: re.Match[str]) -> list[Span]:
    one, other, year = int(match[1]), int(match[3]), int(match[4])
    year += 2000 if year < 100 else 0
    return [Span(*match.span(), (Day(year, one, other), Day(year, other, one)))]


def _date_or_pair(match: re.Match[str]) -> list[Span] | None:
    """9/27 is a date, or nine out of twenty-seven. 10-15 is more often a range."""
    one, other = int(match[1]), int(match[2])
    if match[0] == "24/7":
        return []
    days = tuple(Day(None, m, d) for m, d in ((one, other), (other, one)) if m <= 12)
    if not days or ("-" in match[0] and match.string[match.end() :][:2].strip().isalpha()):
        return None
    return [
        Span(*match.span(group), (*days, Quantity(Decimal(match[group]), Role.LABEL)))
        for group in (1, 2)
    ]


def _day_or_label(match: re.Match[str]) -> list[Span]:
    """27号 is a day or a number on a door; 7日 is a day or seven of them."""
    role = Role.LABEL if match[0].endswith("号") else Role.MEASURE
    return [
        Span(*match.span(), (Day(None, None, int(match[1])), Quantity(Decimal(match[1]), role)))
    ]


def _clock(match: re.Match[str]) -> list[Span] | None:
    if not (match["minute"] or match["half"]):
        return None
    half = match["half"] or ("p" if before(match, 3).strip().endswith(("下午", "晚上")) else "")
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    return [Span(*match.span(), _hours(hour, minute, half, padded=len(match["hour"]) == 2))]


def _chinese_clock(match: re.Match[str]) -> list[Span] | None:
    part = match["part"] or ""
    if not (part or match["thirty"] or match["sharp"] or match["minute"]):
        return None  # 一点 and 三点建议 tell no time
    half = "p" if "下" in part or "晚" in part else ""
    minute = 30 if match["thirty"] else _number(match["minute"]) or 0
    hours = _hours(_number(match["hour"]) or 0, minute, half, padded="上" in part)
    return [Span(*match.span(), hours)]


def _hours(hour: int, minute: int, half: str, *, padded: bool) -> tuple[Clock, ...]:
    if half:
        return (Clock(hour % 12 + (12 if half == "p" else 0), minute),)
    if padded or hour >= 12:
        return (Clock(hour % 24, minute),)
    return Clock(hour, minute), Clock(hour + 12, minute)
