"""Undo the ways of writing a character that only serve to get past a filter."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

HAN = "\u3400-\u9fff"

# Unicode calls these letters, but they are blank, or lone strokes that are used as padding.
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800"
_STROKES = "丨丶丿灬"
_DRAWN_LETTER = re.compile(r"(?:LATIN|INDICATOR) .*LETTER (?:SMALL CAPITAL )?([A-Z])(?: WITH .*)?$")
_LEET = dict(zip("013457@$", "oieastas", strict=True))
_STRAY = re.compile(
    rf"[0-9A-Za-z@$](?:(?<=[{HAN}].)(?=[{HAN}])|(?P<leet>(?<=[A-Za-z][013457@$])(?=[A-Za-z])))"
)


class Table(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = converted = self._convert(chr(code))
        return converted


class Reading:
    """A normalised text, and the way back to the original."""

    def __init__(self, original: str, table: Table) -> None:
        self.original = original
        self.text = original.translate(table)
        self._table = table

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` came from."""
        return bisect_right(self._ends, start), bisect_left(self._ends, end) + 1

    @cached_property
    def _ends(self) -> list[int]:
        pieces = map(self._table.__getitem__, map(ord, self.original))
        return list(accumulate(map(len, pieces)))


class Normaliser:
    """Two tables: `folded` keeps spaces, punctuation and emoji, and `compact` drops them."""

    def __init__(self) -> None:
        from confusable_homoglyphs import confusables  # type: ignore[import-untyped]
        from opencc import OpenCC

        self._simplify: Callable[[str], str] = OpenCC("t2s").convert
        self._confusables: dict[str, list[dict[str, str]]] = confusables.confusables_data
        self.folded = Table(self._fold)
        self.compact = Table(self._compact)

    def _compact(self, char: str) -> str:
        return "".join(c for c in self.folded[ord(char)] if c.isalnum() and c not in _STROKES)

    def _fold(self, char: str) -> str:
        if char.isspace():
            return "\n" if char in "\r\n" else " "
        if _is_invisible(char):
            return ""
        if (digit := unicodedata.digit(char, None)) is not None:
            return str(digit)
        plain = unicodedata.normalize("NFKD", char)
        if len(plain) > 1 and unicodedata.category(char) == "So":
            # ⒱ and ㈠ stand for one character, while ™ and ℃ are decoration.
            return self._fold_plain(plain[1]) if plain[0] == "(" and len(plain) == 3 else char
        visible = "".join(c for c in plain.casefold() if not _is_invisible(c))
        return "".join(map(self._fold_plain, unicodedata.normalize("NFC", visible)))

    def _fold_plain(self, char: str) -> str:
        if char.isascii():
            return char
        name = unicodedata.name(char, "")
        if name.startswith("CJK"):
            return self._simplify(char)
        if drawn := _DRAWN_LETTER.search(name):
            return drawn[1].lower()
        if name.startswith(("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "LISU", "LATIN")):
            for form in (char, char.upper()):
                for twin in self._confusables.get(form, ()):
                    if len(twin["c"]) == 1 and twin["c"].isascii() and twin["c"].isalpha():
                        return twin["c"].lower()
        return char


def without_strays(text: str) -> str:
    """A second way to read a text, of the same length: 赌x博 as 赌 博, and c4sino as casino."""
    return _STRAY.sub(lambda stray: " " if stray["leet"] is None else _LEET[stray[0]], text)


def _is_invisible(char: str) -> bool:
    return char in _BLANKS or unicodedata.category(char) in ("Cc", "Cf", "Cs", "Mn", "Me")
