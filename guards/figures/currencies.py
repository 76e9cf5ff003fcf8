"""The ways to name a currency, and the ISO codes that each can stand for."""

import re

from handrail.guards.figures.text import words_of

_DOLLARS = "USD CAD AUD NZD HKD SGD TWD MXN"
_CODES = f"{_DOLLARS} CNY JPY EUR GBP CHF INR KRW RUB BRL SEK NOK DKK PLN THB MYR IDR VND AED ZAR"
_NAMES = {
    _DOLLARS: "$,dollar,dollars,bucks",
    "CNY JPY": "¥",
    "USD": "us$,us dollars,u.s. dollars,美元,美金,美刀",
    "CNY": "rmb,yuan,chinese yuan,renminbi,人民币,元,圆,块,块钱",
    "EUR": "€,euro,euros,欧元",
    "GBP": "£,pounds sterling,british pounds,英镑",
    "JPY": "yen,japanese yen,日元",
    "HKD": "hk$,hong kong dollars,港元,港币",
    "TWD": "nt$,新台币,台币",
    "KRW": "₩,韩元",
    "INR": "₹,rupees,卢比",
    "RUB": "₽,roubles,rubles,卢布",
    "AUD": "australian dollars,澳元",
    "CAD": "canadian dollars,加元",
}
CURRENCIES = {code.lower(): frozenset([code]) for code in _CODES.split()} | {
    name: frozenset(codes.split()) for codes, names in _NAMES.items() for name in names.split(",")
}
PREFIX = rf"(?:us|hk|nt)?\$|[¥€£₹₩₽]|rmb|人民币|{_CODES.lower().replace(' ', '|')}"
SUFFIX = "|".join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))

_SIGNS = [name for name in CURRENCIES if name == "$" or not (name.isascii() or name in "元圆块")]
# Away from a number, 元 and 块 are mostly parts of other words.
_YUAN = re.compile(r"[元圆块](?:(?<=[(:为是以\d二两三四五六七八九十百千万亿].)|(?<=\d .))")


def currencies_named(folded: str) -> frozenset[str]:
    names = [*words_of(folded) & CURRENCIES.keys(), *(sign for sign in _SIGNS if sign in folded)]
    return frozenset().union(*(CURRENCIES[name] for name in names + _YUAN.findall(folded)))
