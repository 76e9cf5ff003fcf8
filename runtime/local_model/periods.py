"""The days that "last month" or "第三季度" stand for. A small model can't work them out."""

import re
from calendar import month_name
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

_DAY = timedelta(days=1)
_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: index for index, word in enumerate(_WORDS, 1)} | {
    "first": 1,
    "second": 2,
    "third": 3,
    "fourth": 4,
    "两": 2,
    "上": 1,
    "下": 2,
    **{digit: index for index, digit in enumerate("一二三四五六七八九", 1)},
    **{name[:3].lower(): index for index, name in enumerate(month_name) if name},
}
_SHIFTS = {"last": -1, "previous": -1, "next": 1, "上": -1, "上上": -2, "下": 1, "去": -1, "前": -2}
_SHIFTS |= {"yesterday": -1, "tomorrow": 1, "昨": -1, "明": 1, "后": 2}
_MONTHS_IN = {"month": 1, "月": 1, "quarter": 3, "季度": 3, "半年": 6, "year": 12, "年": 12}
_DAYS_IN = {"day": 1, "天": 1, "日": 1, "week": 7, "周": 7, "星期": 7, "礼拜": 7}

_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_WORDS)}|[一二两三四五六七八九十]{{1,3}})"
_SMALL = r"(?:(?<!\d)\d{1,2}|[一二三四五六七八九十]{1,3})"
_MONTH_NUMBER = r"(?:(?<!\d)\d{1,2}|十[一二]?|[一二三四五六七八九])"  # 李四八月 is no month 48
_MONTH = (
    r"\b(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! (?:i|we)\b)|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DATE = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR_AFTER = r"(?:,? (?:of )?(?P<year>20\d\d|(?:this|last) year)\b)?"
_YEAR_BEFORE = r"(?:(?P<year>20\d\d|[今去前明]) ?年的?)?"
_ORDINAL = "first|second|third|fourth"
_OPEN_ENDED = re.compile(r"(?:since|自从?) ?\0|\0(?:以来|至今|到现在)")


@dataclass(frozen=True)
class Period:
    first: date
    last: date


Reader = Callable[[dict[str, str], date], Period]


def read_period(text: str, today: date) -> tuple[Period | None, str]:
    """From the first day that the text names to the last, and the text without those words."""
    found = []
    for pattern, reader in _PHRASES:
        for match in list(pattern.finditer(text)):
            parts = {name: part.lower() for name, part in match.groupdict("").items()}
            try:
                found.append(reader(parts, today))
            except (ValueError, OverflowError):  # 30 February
                continue
            text = text.replace(match[0], "\0", 1)
    if not found:
        return None, text
    last = today if _OPEN_ENDED.search(text.lower()) else max(period.last for period in found)
    return Period(min(period.first for period in found), last), text.replace("\0", " ")


def _number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    tens, ten, units = word.partition("十")
    if ten:
        return 10 * _NUMBERS.get(tens, 1) + _NUMBERS.get(units, 0)
    return _NUMBERS.get(word) or _NUMBERS.get(word[:3], 1)


def _months(year: int, month: int, count: int) -> Period:
    """`count` whole months; `month` may lie outside 1 to 12."""
    first = date(year, 1, 1) + relativedelta(months=month - 1)
    return Period(first, first + relativedelta(months=count) - _DAY)


def _year(parts: dict[str, str], today: date, month: int) -> int:
    """The year named, or else the latest in which that month has begun."""
    if not (word := parts.get("year")):
        return today.year - (month > today.month)
    return int(word) if word.isdecimal() else today.year + _SHIFTS.get(word.split()[0], 0)


def _named_date(parts: dict[str, str], today: date) -> Period:
    month = _number(parts["month"])
    first = date(_year(parts, today, month), month, _number(parts.get("day") or "1"))
    if not parts.get("day"):
        return _months(first.year, month, 1)
    return Period(first, first.replace(day=_number(parts.get("until") or parts["day"])))


def _part_of_year(months: int) -> Reader:
    def read(parts: dict[str, str], today: date) -> Period:
        month = (_number(parts.get("part", "1")) - 1) * months + 1
        return _months(_year(parts, today, month), month, months)

    return read


def _rolling(parts: dict[str, str], today: date) -> Period:
    """The last so many days or months, today included."""
    count, unit = _number(parts["count"] or "1"), parts["unit"]
    length = relativedelta(days=_DAYS_IN.get(unit, 0), months=_MONTHS_IN.get(unit, 0)) * count
    return Period(today - length + _DAY, today)


def _relative(parts: dict[str, str], today: date) -> Period:
    """This, last or next day, week, month, quarter or year, as the calendar has it."""
    shift, unit = _SHIFTS.get(parts["shift"], 0), parts.get("unit", "day")
    if days := _DAYS_IN.get(unit):
        first = today + (shift * days - today.weekday() % days) * _DAY
        return Period(first, first + (days - 1) * _DAY)
    months = _MONTHS_IN[unit]
    return _months(today.year, today.month - (today.month - 1) % months + shift * months, months)


_UNIT = "(?P<unit>day|week|month|quarter|year)"
_UNTIL = r"(?: ?(?:-|to) ?(?P<until>\d{1,2})(?:st|nd|rd|th)?\b)?"
_SOURCES: list[tuple[str, Reader]] = [  # the longer phrase first
    (r"\b(?P<year>20\d\d)[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?\b(?!-)", _named_date),
    (rf"\b{_DATE} (?:of )?{_MONTH}{_YEAR_AFTER}", _named_date),
    (rf"{_MONTH}(?: {_DATE}{_UNTIL})?{_YEAR_AFTER}", _named_date),
    (
        rf"(?:最近|过去|近)的? ?(?P<count>{_COUNT})? ?个?(?P<unit>天|日|周|星期|月|季度|半年|年)",
        _rolling,
    ),
    (rf"\b(?:the last|past|last(?= {_COUNT} )) (?:(?P<count>{_COUNT}) )?{_UNIT}s?\b", _rolling),
    (r"(?P<shift>上上|[本这上下])一?个?(?P<unit>周|星期|礼拜|月|季度)", _relative),
    (
        rf"{_YEAR_BEFORE} ?(?P<month>{_MONTH_NUMBER}) ?月份?"
        rf"(?: ?(?P<day>{_SMALL}) ?[日号](?:[到至](?P<until>{_SMALL})[日号])?)?",
        _named_date,
    ),
    (rf"\bq(?P<part>[1-4])\b{_YEAR_AFTER}", _part_of_year(3)),
    (rf"\b(?P<part>{_ORDINAL}) quarter{_YEAR_AFTER}", _part_of_year(3)),
    (rf"{_YEAR_BEFORE}第?(?P<part>[1-4一二三四])季度", _part_of_year(3)),
    (rf"\b(?P<part>first|second) half(?: of the year)?{_YEAR_AFTER}", _part_of_year(6)),
    (rf"{_YEAR_BEFORE}(?P<part>[上下])半年", _part_of_year(6)),
    (r"(?P<year>(?<!\d)20\d\d|[今本去前明]) ?年度?", _part_of_year(12)),
    (r"\b(?:in|during) (?P<year>20\d\d)\b", _part_of_year(12)),
    (rf"\b(?P<shift>this|current|last|previous|next) {_UNIT}\b(?:'s)?", _relative),
    (r"\b(?P<shift>today|yesterday|tomorrow)\b(?:'s)?", _relative),
    (r"(?P<shift>[今昨前明后])天", _relative),
]
# In ASCII mode, a Chinese character ends an English word.
_PHRASES = [(re.compile(source, re.IGNORECASE | re.ASCII), read) for source, read in _SOURCES]
