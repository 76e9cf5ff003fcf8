"""Folding text without moving it, and taking it apart pass by pass."""

import re
import string
from collections.abc import Callable, Iterable

from handrail.guards.figures.readings import Span

_TAKEN = "\0"

_WIDE = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_SIGNS = dict(zip("￥￡‐‑−’\u00a0\u202f\u2009\u3000İ", "¥£---'    i", strict=True))
_TRADITIONAL = dict(zip("萬億兩圓塊個筆號點", "万亿两元块个笔号点", strict=True))
_PLAIN = _WIDE | _SIGNS | _TRADITIONAL
_UNUSUAL = re.compile(f"[{''.join(_PLAIN)}]")
# Elsewhere ， separates clauses, so that 100，200 is two numbers.
_WIDE_SEPARATOR = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")
_JOINED_LEFT = re.compile(r"(?:(?<=[a-z0-9])|(?<=[a-z0-9]_))[a-z0-9]|(?<=[a-z0-9]-)\d")
_JOINED_RIGHT = re.compile(r"(?<=[a-z0-9])(?:_?[a-z0-9]|-\d)")
_LETTERS_ONLY = bytes(code if chr(code) in string.ascii_lowercase else 32 for code in range(256))


def fold(text: str) -> str:
    """Lower case and half width, with every character still at its offset."""
    if not text.isascii():
        text = _UNUSUAL.sub(lambda match: _PLAIN[match[0]], _WIDE_SEPARATOR.sub(",", text))
    return text.lower()


def fold_lines(text: str) -> str:
    """As `fold`, and a line break that JSON has escaped is a line break again."""
    return fold(text).replace("\\n", " \n")


def words_of(folded: str) -> set[str]:
    """The runs of Latin letters, several times as fast as a regular expression finds them."""
    return set(folded.encode("ascii", "replace").translate(_LETTERS_ONLY).decode().split())


class Sheet:
    """A folded text. What one pass takes is blanked, so a date's 27 is never also a count."""

    def __init__(self, text: str) -> None:
        self.text = fold_lines(text)
        self.spans: list[Span] = []
        self._words = words_of(self.text)

    def has_word(self, words: frozenset[str]) -> bool:
        """A quick test that spares most texts most passes."""
        return not self._words.isdisjoint(words)

    def skip(self, pattern: re.Pattern[str]) -> None:
        self.text = pattern.sub(lambda match: _TAKEN * len(match[0]), self.text)

    def take(
        self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], Iterable[Span] | None]
    ) -> None:
        """Keep the spans that `read` finds in each match. None leaves it for a later pass."""

        def replace(match: re.Match[str]) -> str:
            spans = read(match)
            if spans is None:
                return match[0]
            self.spans.extend(spans)
            return _TAKEN * len(match[0])

        self.text = pattern.sub(replace, self.text)


def before(match: re.Match[str], reach: int = 24) -> str:
    """What leads up to a match. The short reach keeps every look back linear."""
    return match.string[max(0, match.start() - reach) : match.start()]


def has_token(text: str, token: str) -> bool:
    """Whether `token` stands whole in `text`, both folded. Chinese may touch it."""
    at = text.find(token) if token else -1
    number = token.isdigit()
    while at >= 0:
        end = at + len(token)
        joined = _JOINED_LEFT.match(text, at) or _JOINED_RIGHT.match(text, end)
        if not (joined or (number and _is_part_of_number(text, at, end))):
            return True
        at = text.find(token, end)
    return False


def has_word(text: str, word: str) -> bool:
    """Whether a word stands in the text, maybe in the plural. "Unpaid" does not hold "paid"."""
    bare = word.removesuffix("s")
    return bare in text and any(has_token(text, bare + ending) for ending in ("", "s", "es"))


def _is_part_of_number(text: str, start: int, end: int) -> bool:
    """The 25 of 555.25, or the 30 of 14:30."""
    marks = ".:" if end - start <= 2 else "."
    return any(
        len(pair) == 2 and pair[0] in marks and pair[1].isdigit()
        for pair in (text[max(0, start - 2) : start][::-1], text[end : end + 2])
    )
