"""Folds text without moving it, and finds whole words in it."""

import re

_WIDE = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_SIGNS = dict(zip("￥￡‐‑−’\u00a0\u202f\u2009\u3000İ", "¥£---'    i", strict=True))
_TRADITIONAL = dict(zip("萬億兩圓塊個筆號點", "万亿两元块个笔号点", strict=True))
_PLAIN = _WIDE | _SIGNS | _TRADITIONAL
_UNUSUAL = re.compile(f"[{''.join(_PLAIN)}]")
# Elsewhere ， separates clauses, so that 100，200 is two numbers.
_WIDE_SEPARATOR = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")
# A token that begins or ends here is part of a longer one: of li_si, ORD-77, 555.25 or 14:30.
_JOINED_LEFT = re.compile(r"(?:(?<=[a-z0-9])|(?<=[a-z0-9]_))[a-z0-9]|(?<=[a-z0-9]-)\d")
_JOINED_RIGHT = re.compile(r"(?<=[a-z0-9])(?:_?[a-z0-9]|-\d)")
_IN_A_NUMBER = re.compile(r"(?<=\d\.)\d|\d++\.\d|(?<=\d:)\d\d?(?!\d)|\d\d?:\d")
_LETTERS_ONLY = bytes(code if "a" <= chr(code) <= "z" else 32 for code in range(256))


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


def before(match: re.Match[str], reach: int = 24) -> str:
    """What leads up to a match. The short reach keeps every look back linear."""
    return match.string[max(0, match.start() - reach) : match.start()]


def after(match: re.Match[str], reach: int = 24) -> str:
    return match.string[match.end() : match.end() + reach]


def has_token(text: str, token: str) -> bool:
    """Whether `token` stands whole in `text`, both folded. Chinese may touch it."""
    at = text.find(token) if token else -1
    while at >= 0:
        end = at + len(token)
        joined = _JOINED_LEFT.match(text, at) or _JOINED_RIGHT.match(text, end)
        if not (joined or (token.isdigit() and _IN_A_NUMBER.match(text, at))):
            return True
        at = text.find(token, end)
    return False


def has_word(text: str, word: str) -> bool:
    """Whether a word stands in the text, maybe in the plural. "Unpaid" does not hold "paid"."""
    bare = word.removesuffix("s")
    return bare in text and any(has_token(text, bare + ending) for ending in ("", "s", "es"))
