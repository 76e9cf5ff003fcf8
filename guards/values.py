"""Reads a field's value in the light of the field's name and of what its author declared."""

import re
from decimal import Decimal
from functools import lru_cache

from handrail.guards.declared import Declared
from handrail.guards.figures.currencies import CURRENCIES
from handrail.guards.figures.numerals import WORDS
from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.text import words_of
from handrail.guards.figures.units import unit_named
from handrail.guards.vocabulary import MONEY_WORDS, key_words

NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,19})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")
SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "million": 10**6, "亿": 10**8}
SCALE = re.compile(rf"[(（](?:in |[$€£¥] ?)?({'|'.join(SCALES)})s?(?![a-z])")
LONGEST_VALUE = 200  # of those that are cached, or looked for in an answer

_KEY_ROLES = {
    Role.LABEL: r"(?:\b(?:ids?|no|number|code|zip|postcode|phone|sku|four|version|year)|号|电话)$",
    Role.PERCENT: r"\b(?:percent|percentage|pct)\b",
    Role.COUNT: r"\b(?:count|quantity|qty|shown|omitted|seats)$|^num(?:ber)?\b"
    r"|[笔条个件次人]数|数量",
    Role.MONEY: rf"(?:{MONEY_WORDS})(?: per \w+)?$",
}
_IDENTIFYING = re.compile(
    r"(?!.*\b(?:phone|zip|post|postal|currency|country|status|error)\b)"
    r".*(?:\b(?:id|no|number|code|sku|ref|key|sha|hash)|[编单工]号)$"
)
_NAMING = re.compile(r"(?:\b(?:name|title)|名称?|标题)$")
_ID_DIGITS = re.compile(r"(?<!\d)[1-9]\d{3,19}(?!\d)")
_PLAIN_ID = re.compile(r"#?[A-Za-z][A-Za-z_]*+\d++")
_CENTS = Declared(scale=Decimal("0.01"))


@lru_cache(maxsize=1024)
def identifies(key: str) -> bool:
    return bool(_IDENTIFYING.match(" ".join(key_words(key))))


@lru_cache(maxsize=1024)
def names(key: str) -> bool:
    return bool(_NAMING.search(" ".join(key_words(key))))


@lru_cache(maxsize=1024)
def role_at(path: tuple[str, ...]) -> Role:
    """What a field's name says of its number. In "prices": {"economy": 105}, the outer key does."""
    outer, inner = map(_role_of, ("", "", *path)[-2:])
    return outer if inner is Role.PLAIN and outer in (Role.MONEY, Role.COUNT) else inner


def _role_of(key: str) -> Role:
    if currency_of(key):
        return Role.MONEY
    words = " ".join(key_words(key))
    return next((role for role, sign in _KEY_ROLES.items() if re.search(sign, words)), Role.PLAIN)


@lru_cache(maxsize=1024)
def currency_of(key: str) -> frozenset[str]:
    """The currency that ends a field's name, as in `monthly_cost_usd`."""
    words = key_words(key)
    is_amount = len(words) > 1 and re.search(MONEY_WORDS, " ".join(words))
    return CURRENCIES.get(words[-1], frozenset()) if is_amount else frozenset()


def read_value(
    path: tuple[str, ...], value: str, currencies: frozenset[str], declared: Declared | None
) -> tuple[Reading, ...]:
    """The figures that a value states."""
    read = _remembered if len(value) + sum(map(len, path)) <= LONGEST_VALUE else _read
    return read(path, value, currencies, declared)


def _read(
    path: tuple[str, ...], value: str, currencies: frozenset[str], declared: Declared | None
) -> tuple[Reading, ...]:
    if NUMBER.fullmatch(value):
        step = Decimal(1).scaleb(-len(value.partition(".")[2]))
        number = Quantity(abs(Decimal(value)), role_at(path), currencies, step)
        return _number(number._replace(negative=Decimal(value) < 0), path[-2:], declared)
    role = role_at(path[-1:])
    if role is Role.LABEL and _PLAIN_ID.fullmatch(value):
        return _digits_of(value)
    has_digit = any(map(str.isdigit, value))
    if value.isascii() and not has_digit and words_of(value.lower()).isdisjoint(WORDS):
        return ()
    readings: list[Reading] = []
    for reading in (reading for span in scan(value) for reading in span.readings):
        if isinstance(reading, Name):
            readings += _digits_of(reading.text)
        elif isinstance(reading, Quantity) and reading.role is Role.PLAIN:
            readings.append(reading._replace(role=role, currencies=currencies))
        else:
            readings.append(reading)
    return tuple(readings)


_remembered = lru_cache(maxsize=8192)(_read)


def _digits_of(identifier: str) -> tuple[Reading, ...]:
    """People call credit_card_2582853 "card 2582853"."""
    return tuple(Quantity(Decimal(part), Role.LABEL) for part in _ID_DIGITS.findall(identifier))


def _number(
    number: Quantity, keys: tuple[str, ...], declared: Declared | None
) -> tuple[Reading, ...]:
    if declared and (declared.unit or declared.scale != 1):
        return _as_declared(number, declared)
    outer, words = (" ".join(key_words(key)) for key in ("", "", *keys)[-2:])
    if scale := SCALE.search(keys[-1] if keys else ""):  # as in 签约额(万元)
        return _as_declared(number, Declared(scale=Decimal(SCALES[scale[1]])))
    if words.endswith("cents"):
        return _as_declared(number, _CENTS)
    if words.endswith("year") and 1900 <= number.value < 2100:
        return number, Day(int(number.value), None, None)
    if words == "month" and number.value <= 12:
        return number._replace(role=Role.LABEL), Day(None, int(number.value), None)
    if words.endswith("year"):
        return (number._replace(role=Role.PLAIN),)
    # In `sales_per_day` and `price_min`, the last word is not the number's unit.
    has_unit = number.role is not Role.MONEY and not re.search(r"\b(?:per|last|this)\b|min$", words)
    unit = unit_named(words) or unit_named(outer.partition(" ")[2])  # as in size_mm.width
    return (number._replace(unit=unit if has_unit else None),)


def _as_declared(number: Quantity, declared: Declared) -> tuple[Reading, ...]:
    """1999 at a scale of 0.01 is 19.99. The stored 1999 is then only a label for it."""
    scaled = number.scaled(declared.scale)
    if unit := unit_named(declared.unit.lower()):
        scaled = scaled._replace(role=Role.MEASURE, unit=unit)
    elif declared.unit in ("%", "percent"):
        scaled = scaled._replace(role=Role.PERCENT)
    elif re.fullmatch("[A-Z]{3}", declared.unit):
        scaled = scaled._replace(role=Role.MONEY, currencies=frozenset([declared.unit]))
    elif declared.scale == _CENTS.scale and number.role is not Role.PERCENT:
        scaled = scaled._replace(role=Role.MONEY)
    return (scaled,) if declared.scale == 1 else (scaled, Quantity(number.value, Role.LABEL))
