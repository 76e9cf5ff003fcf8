"""The numbers that Word puts before list items and headings, such as "3.2" or 第五条.

A file holds only their patterns. No library for the format fills those in as Word does.
"""

import re
from collections import defaultdict

from handrail.tools.documents.word_xml import Element, W, value

_HAN = "零一二三四五六七八九"
_ROMAN = {100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


class Numbering:
    """Counts a document's numbered paragraphs, which it must be given in order."""

    def __init__(self, definitions: Element, styles: dict[str, Element]) -> None:
        self._styles = styles
        self._lists = {each.get(f"{W}numId"): each for each in definitions.findall(f"{W}num")}
        self._patterns = {
            each.get(f"{W}abstractNumId"): each for each in definitions.findall(f"{W}abstractNum")
        }
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)  # by pattern, then by level
        self._begun: set[tuple[str, int]] = set()

    def next_for(self, paragraph: Element, styles: list[Element]) -> str:
        """The number before a paragraph, or nothing. `styles` are its own and those above it."""

        def stated(name: str) -> str:
            found = (value(each, f"pPr/numPr/{name}") for each in (paragraph, *styles))
            return next(filter(None, found), "")

        if (listed := self._lists.get(list_id := stated("numId"))) is None:
            return ""
        pattern = self._pattern_of(listed)
        levels = {
            int(each.get(f"{W}ilvl")): each
            for holder in (pattern, listed)
            for each in holder.iter(f"{W}lvl")
        }
        names = [style.get(f"{W}styleId") for style in styles]
        by_style = (at for at, each in levels.items() if value(each, "pStyle") in names)
        if (at := int(stated("ilvl") or next(by_style, 0))) not in levels:
            return ""
        counts = self._counts[pattern]  # lists with one pattern count on from each other
        overrides = {each.get(f"{W}ilvl"): each for each in listed.findall(f"{W}lvlOverride")}
        restart = value(overrides.get(str(at), listed), "startOverride")
        for above in levels.keys() & range(at):
            counts.setdefault(above, _start(levels[above]))
        counts[at] = counts.get(at, int(restart or _start(levels[at])) - 1) + 1
        if restart and (list_id, at) not in self._begun:
            counts[at] = int(restart)
        self._begun.add((list_id, at))
        for below, level in levels.items():
            if at < min(below, int(value(level, "lvlRestart") or below)):
                counts.pop(below, None)
        return _filled_in(levels, counts, at)

    def _pattern_of(self, listed: Element) -> Element:
        pattern = self._patterns.get(value(listed, "abstractNumId"), listed)
        if (style := self._styles.get(value(pattern, "numStyleLink") or "")) is not None:
            linked = self._lists.get(value(style, "pPr/numPr/numId"), listed)
            return self._patterns.get(value(linked, "abstractNumId"), pattern)
        return pattern


def _start(level: Element) -> int:
    return int(value(level, "start") or 0)


def _filled_in(levels: dict[int, Element], counts: dict[int, int], at: int) -> str:
    if value(levels[at], "numFmt") == "bullet":
        return ""
    is_legal = value(levels[at], "isLgl") in ("", "1", "true")  # 1.2 under Article I

    def number(place: re.Match[str]) -> str:
        if (level := int(place[1]) - 1) not in levels:
            return ""
        style = "decimal" if is_legal else value(levels[level], "numFmt") or "decimal"
        return _written(counts.get(level, _start(levels[level])), style)

    return re.sub(r"%(\d)", number, value(levels[at], "lvlText") or "").strip()


def _written(count: int, style: str) -> str:
    """A count in one of Word's styles: 4 as D, iv or 四. A rare style gets digits."""
    if style == "none":
        return ""
    if not 0 < count < 400:
        return str(count)
    if style.endswith(("Letter", "Roman")):
        letters = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
        text = _roman(count) if style.endswith("Roman") else letters
        return text.upper() if style.startswith("upper") else text
    if "Counting" in style:
        digits = zip(f"{count:03}", ("百", "十", ""), strict=True)
        text = "".join(_HAN[int(digit)] + unit * (digit != "0") for digit, unit in digits)
        return re.sub("^一十", "十", text.strip("零"))
    if style.startswith("decimalEnclosedCircle") and count <= 20:
        return chr(ord("①") + count - 1)
    return f"{count:02}" if style == "decimalZero" else str(count)


def _roman(count: int) -> str:
    size = next((size for size in _ROMAN if size <= count), 0)
    return _ROMAN[size] + _roman(count - size) if size else ""
