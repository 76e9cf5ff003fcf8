"""Finds the figures in a text. Answers and sources are read by the same rules."""

import re
from collections.abc import Callable
from functools import partial

from handrail.guards.figures import clocks, dates, identifiers, noise, numerals, quantities
from handrail.guards.figures.readings import Span
from handrail.guards.figures.text import fold_lines, words_of

# A reader gives a match's figures, an empty list for noise, or None to leave it to a later rule.
Reader = Callable[[re.Match[str]], list[Span] | None]

_JOINT = re.compile(r"[-/.:](?<=\d.)(?=\d)(?:(?<!\.)|(?=\d\d?\.\d))")  # but not a decimal point
_HAN_NUMERALS = " ".join(numerals.HAN_DIGITS + numerals.HAN_PLACES)

# The most particular shape comes first, and what a rule takes is blanked, so that a date's 27 is
# never also a count. A rule is tried only if the text has one of the marks in its last column.
_TABLE: tuple[tuple[str, Reader, str], ...] = (
    (identifiers.LINK, identifiers.read, "http https"),
    (identifiers.EMAIL, identifiers.read, "@"),
    (identifiers.USER, identifiers.read, "user userid username 户 号"),
    (identifiers.PHONE, identifiers.read, "0-0 ***"),
    (identifiers.TAIL, identifiers.read, "ending ends last 尾 位 *** ... … • xxx"),
    (noise.CHINESE_IDIOMS, noise.read, f"{_HAN_NUMERALS} 第 方 项 步 季 双 位 时 个 种 点 条"),
    (noise.OWN_POINTS, noise.read, f"{noise.POINTS} digit"),
    (dates.CHINESE, dates.read, "月"),
    (dates.CHINESE_YEAR, dates.read, "年"),
    (dates.CHINESE_DAY, dates.read_day_or_number, "日 号"),
    (dates.YEAR_FIRST, dates.read, "0-0 0/0 0.0"),
    (clocks.CHINESE, clocks.read, "点 时"),
    (clocks.ENGLISH, clocks.read, "0:0 am pm m"),
    (dates.DAY_FIRST, dates.read, dates.MONTHS),
    (dates.MONTH_FIRST, dates.read, dates.MONTHS),
    (dates.DAY_ALONE, dates.read, "st nd rd th"),
    (dates.YEAR_LAST, dates.read, "0-0 0/0 0.0"),
    (dates.MONTH_AND_YEAR, dates.read, f"0/0 {dates.MONTHS}"),
    (dates.YEAR_AND_MONTH, dates.read, dates.MONTHS),
    (dates.PAIR, dates.read_date_or_pair, "0-0 0/0"),
    (quantities.FRACTION, quantities.read_fraction, "之"),
    (quantities.TENTHS, quantities.read_tenths, "成 折"),
    (noise.NUMBERING, noise.read, "0"),
    (noise.ORDINALS, noise.read, "0"),
    (noise.PLACE, noise.read, noise.PLACES),
    (quantities.DURATION, quantities.read_duration, "m min mins minute minutes 时 分"),
    (identifiers.TOKEN, identifiers.read_token, "0"),
    (numerals.ARABIC, quantities.read_digits, "0"),
    (numerals.CHINESE, quantities.read_words, _HAN_NUMERALS),
    (numerals.ENGLISH, quantities.read_words, " ".join(numerals.WORDS | numerals.SCALES)),
)
_RULES = [(re.compile(shape), read, set(marks.split())) for shape, read, marks in _TABLE]
_ANY_MARK = set[str]().union(*(marks for _, _, marks in _RULES))


def scan(text: str) -> list[Span]:
    """The figures in the order of the text, none overlapping another."""
    rest = noise.without_row_numbers(fold_lines(text))
    marks, found = _marks(rest), list[Span]()
    for pattern, read, needed in _RULES if marks & _ANY_MARK else ():
        if not marks.isdisjoint(needed):
            rest = pattern.sub(partial(_take, read, found), rest)
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: span.start):
        if not spans or span.start >= spans[-1].end:  # the 8 of 259元8角 is already read
            spans.append(span)
    return spans


def _take(read: Reader, found: list[Span], match: re.Match[str]) -> str:
    found += (spans := read(match)) or ()
    return match[0] if spans is None else "\0" * len(match[0])


def _marks(folded: str) -> set[str]:
    """The text's words and signs, with 0 for any digit, and 0/0 for digits joined as in 9/27."""
    marks = words_of(folded).union("" if folded.isascii() else folded)
    if re.search(r"\d", folded):
        marks.update("0", (f"0{joint}0" for joint in _JOINT.findall(folded)))
    return marks.union(sign for sign in ("@", "***", "xxx", "...") if sign in folded)
