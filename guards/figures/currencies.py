"""The ways to name a currency, and the ISO codes that each can stand for."""

import re
from collections.abc import Iterable

from handrail.guards.figures.text import words_of

_DOLLARS = "USD CAD AUD NZD HKD SGD TWD MXN"
_CODES = f"{_DOLLARS} CNY JPY EUR GBP CHF INR KRW RUB BRL SEK NOK DKK PLN THB MYR IDR VND AED ZAR"
_SIGNS = {
    "$": _DOLLARS,
    "us$": "USD",
    "hk$": "HKD",
    "nt$": "TWD",
    "¥": "CNY JPY",
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "₽": "RUB",
    "rmb": "CNY",
    "人民币": "CNY",
} | {code.lower(): code for code in _CODES.split()}
_WORDS = {
    _DOLLARS: "dollar,dollars,bucks",
    "USD": "us dollars,u.s. dollars,美元,美金,美刀",
    "CNY": "yuan,chinese yuan,renminbi,元,圆,块,块钱",
    "EUR": "euro,euros,欧元",
    "GBP": "pounds sterling,british pounds,英镑",
    "JPY": "yen,japanese yen,日元",
    "HKD": "hong kong dollars,港元,港币",
    "TWD": "新台币,台币",
    "KRW": "韩元",
    "INR": "rupees,卢比",
    "RUB": "roubles,rubles,卢布",
    "AUD": "australian dollars,澳元",
    "CAD": "canadian dollars,加元",
}
CURRENCIES = {sign: frozenset(codes.split()) for sign, codes in _SIGNS.items()} | {
    word: frozenset(codes.split()) for codes, words in _WORDS.items() for word in words.split(",")
}


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


PREFIX = _any_of(_SIGNS)
SUFFIX = _any_of(CURRENCIES)

# Away from a number, 元 and 块 are mostly parts of other words.
_NAMED_IN_LETTERS = frozenset(name for name in CURRENCIES if name.isascii() and name.isalpha())
_NAMED_OTHERWISE = re.compile(
    rf"{_any_of(name for name in CURRENCIES if not name.isascii() and name not in '元圆块')}"
    r"|[元圆块](?<=[(:为是以\d二两三四五六七八九十百千万亿].)|[元圆块](?<=\d .)"
)


def currencies_named(folded: str) -> frozenset[str]:
    names = words_of(folded) & _NAMED_IN_LETTERS
    if "$" in folded:
        names.add("$")
    if not folded.isascii():
        names.update(_NAMED_OTHERWISE.findall(folded))
    return frozenset().union(*(CURRENCIES[name] for name in names))
