"""Reads a field's value in the light of the field's name and of what its author declared."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from handrail.guards.figures.currencies import CURRENCIES, SUFFIX
from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role
from handrail.guards.figures.scan import scan
from handrail.guards.figures.units import unit_named
from handrail.guards.vocabulary import key_words

_SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "million": 10**6, "亿": 10**8}
_SCALE = re.compile(rf"[(（_](?:in |[$€£¥] ?)?({'|'.join(_SCALES)})s?(?![a-z])")
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,19})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")
_ID_DIGITS = re.compile(r"(?<!\d)[1-9]\d{3,19}(?!\d)")
_CENT = Decimal("0.01")
_MONEY = r"\b(?:amount|prices?|balance|costs?|fees?|fare|rent|salary|subtotal|cents)"
_ROLES = {
    Role.LABEL: r"(?:\b(?:ids?|no|number|code|zip|postcode|phone|sku|four|version)|号|电话)$",
    Role.PERCENT: r"\b(?:percent|percentage|pct)\b",
    Role.COUNT: r"\b(count|quantity|qty|shown|omitted|seats)$|^num(ber)?\b|[笔条个件次人]数|数量",
    Role.MONEY: rf"(?:{_MONEY}|[金余]额|价格?|费用?)(?: per \w+| (?:{SUFFIX}))?$",
}


class Declared(NamedTuple):
    """What a tool's author states about a field of its results, so that the guards need not guess.

    A price in cents is `Declared(labels=("price",), unit="USD", scale=Decimal("0.01"))`.
    """

    labels: tuple[str, ...] = ()
    """What people call the field, in any language."""
    unit: str = ""
    """An ISO currency code, or an everyday unit such as "day"."""
    scale: Decimal = Decimal(1)
    """The field's value times the scale is in `unit`."""
    statuses: tuple[str, ...] = ()
    """The values that the field can take, if it holds a status."""
    value_labels: tuple[tuple[str, str], ...] = ()
    """Pairs of a value and what people also call it, such as ("travel", "差旅")."""


def scale_in(title: str) -> Decimal:
    """The scale that a key or a header gives in brackets: 10,000 for 签约额(万元)."""
    return Decimal(_SCALES[found[1]] if (found := _SCALE.search(title)) else 1)


def read_value(
    keys: tuple[str, ...], value: str, currencies: frozenset[str], declared: Declared
) -> tuple[Reading, ...]:
    """The figures that a value states. `keys` are the field's own and the one above it."""
    if _NUMBER.fullmatch(value):
        return _number(value, keys, currencies, declared)
    role, readings = _implied_by(keys[-1:])[0], list[Reading]()
    for reading in (reading for span in scan(value) for reading in span.readings):
        if isinstance(reading, Name):  # people call credit_card_2582853 "card 2582853"
            readings += (Quantity(Decimal(n), Role.LABEL) for n in _ID_DIGITS.findall(reading.text))
        elif isinstance(reading, Quantity) and reading.role is Role.PLAIN:
            readings.append(reading._replace(role=role, currencies=currencies))
        else:
            readings.append(reading)
    return tuple(readings)


def _number(
    value: str, keys: tuple[str, ...], currencies: frozenset[str], declared: Declared
) -> tuple[Reading, ...]:
    """1999 at a scale of 0.01 is 19.99. The stored 1999 is then only a label for it."""
    stored, (role, unit, scale) = Decimal(value), _implied_by(keys)
    label, key = Quantity(abs(stored), Role.LABEL), "".join(keys[-1:]).lower()
    if key.endswith("year") and 1900 <= stored < 2100:
        return label, Day(int(stored), None, None)
    if key == "month" and 0 < stored <= 12:
        return label, Day(None, int(stored), None)
    if declared.unit or declared.scale != 1:
        unit, scale = declared.unit, declared.scale
    if measure := unit_named(unit.lower()):
        role = Role.MEASURE if declared.unit else role
    elif unit in ("%", "percent"):
        role = Role.PERCENT
    elif re.fullmatch("[A-Z]{3}", unit):
        role, currencies = Role.MONEY, frozenset([unit])
    elif scale == _CENT and role is not Role.PERCENT:
        role = Role.MONEY
    step = Decimal(1).scaleb(-len(value.partition(".")[2])) * scale
    read = Quantity(abs(stored) * scale, role, currencies, step, unit=measure, negative=stored < 0)
    return (read,) if scale == 1 else (read, label)


@lru_cache(maxsize=1024)
def _implied_by(keys: tuple[str, ...]) -> tuple[Role, str, Decimal]:
    """The role, unit and scale that names such as `cost_usd` and `size_mm.width` give a number."""
    outer, words = (" ".join(key_words(key)) for key in ("", "", *keys)[-2:])
    above, role = (
        next((role for role, sign in _ROLES.items() if re.search(sign, each)), Role.PLAIN)
        for each in (outer, words)
    )
    if role is Role.PLAIN and above in (Role.MONEY, Role.COUNT):  # "prices": {"economy": 105}
        role = above
    last, scale = words.rpartition(" ")[2], scale_in("".join(keys[-1:]))
    if role is Role.MONEY:
        return role, last.upper() * (last in CURRENCIES), _CENT if last == "cents" else scale
    # In `sales_per_day`, `last_year` and `temp_min`, the last word is not the number's unit.
    has_unit = not re.search(r"\b(?:per|last|this)\b|min$|year$", words)
    return role, (words if unit_named(words) else outer.partition(" ")[2]) * has_unit, scale
