"""Folding text without moving it, and taking it apart pass by pass."""

import re
import string
from collections.abc import Callable, Iterable

from handrail.graph.guards.figures.readings import Span

TAKEN = "\0"

_FOLD = {
    **{code: ord(chr(code - 0xFEE0).lower()) for code in range(0xFF01, 0xFF5F)},
    **str.maketrans(string.ascii_uppercase, string.ascii_lowercase),
    **str.maketrans(
        "￥￡‐‑−’\u00a0\u202f\u2009\u3000萬億兩圓塊個筆號點", "¥£---'    万亿两元块个笔号点"
    ),
    ord("，"): ord("，"),  # it separates clauses, so 100，200 is two numbers
}
_WIDE_SEPARATOR = re.compile("(?<=[０-９])，(?=[０-９]{3})")


def fold(text: str) -> str:
    """Lower case and half width, with every character still at its offset."""
    if text.isascii():
        return text.lower()
    return _WIDE_SEPARATOR.sub(",", text).translate(_FOLD)


class Sheet:
    """A folded text. What one pass takes is blanked, so a date's 27 is never also a count."""

    def __init__(self, text: str) -> None:
        self.text = fold(text).replace("\\n", " \n")  # a reply in JSON keeps its lines
        self.spans: list[Span] = []

    def skip(self, pattern: re.Pattern[str]) -> None:
        self.text = pattern.sub(lambda match: TAKEN * len(match[0]), self.text)

    def take(
        self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], Iterable[Span] | None]
    ) -> None:
        """Keep the spans that `read` finds in each match. None leaves it for a later pass."""

        def replace(match: re.Match[str]) -> str:
            spans = read(match)
            if spans is None:
                return match[0]
            self.spans.extend(spans)
            return TAKEN * len(match[0])

        self.text = pattern.sub(replace, self.text)


def before(match: re.Match[str], reach: int = 24) -> str:
    """What leads up to a match. The short reach keeps every look back linear."""
    return match.string[max(0, match.start() - reach) : match.start()]


def has_token(text: str, token: str) -> bool:
    """Whether `token` stands whole in `text`, both folded. Chinese may touch it."""
    at = text.find(token) if token else -1
    while at >= 0:
        end = at + len(token)
        if not (_JOINED_LEFT.match(text, at) or _JOINED_RIGHT.match(text, end)):
            return True
        at = text.find(token, end)
    return False


_JOINED_LEFT = re.compile(
    r"(?:(?<=[a-z0-9])|(?<=[a-z0-9]_))[a-z0-9]|(?:(?<=[a-z0-9]-)|(?<=\d[.:]))\d"
)
_JOINED_RIGHT = re.compile(r"(?<=[a-z0-9])(?:_?[a-z0-9]|-\d)|(?<=\d)[.:]\d")
