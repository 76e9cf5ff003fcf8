"""What one source holds, indexed for look-up."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from handrail.graph.guards.figures.currencies import CURRENCIES, currencies_named
from handrail.graph.guards.figures.readings import Clock, Day, Name, Quantity, Reading, Role
from handrail.graph.guards.figures.scan import scan
from handrail.graph.guards.figures.text import fold

# With the caches' lengths, these bound the memory that they can hold.
_LONGEST_CACHED_SOURCE = 32_000
_LONGEST_CACHED_VALUE = 200

_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,19})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")
_ID_DIGITS = re.compile(r"(?<!\d)[1-9]\d{3,19}(?!\d)")
_KEY_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\x00-\x7f]+")
_KEY_ROLES = {
    Role.LABEL: r"(?:\b(?:ids?|no|number|code|zip|postcode|phone|sku|four|version|year|month)|号)$",
    Role.PERCENT: r"\b(?:percent|percentage|pct)\b",
    Role.COUNT: r"\b(?:count|quantity|qty|num|rows|shown|omitted|seats)\b|[数条笔]$|数量",
    Role.MONEY: r"(?:\b(?:amount|price|balance|cost|fee|cents)|金额|价格|余额)$",
}
_ENVELOPE_KEYS = {"code", "errcode", "status", "status_code", "error_code"}
_PAGING_KEYS = {"page", "page_size", "limit", "offset", "top", "top_k", "top_n"}
_NONE = frozenset[str]()


@dataclass
class Facts:
    numbers: list[Quantity] = field(default_factory=list)  # sorted by value
    days: set[Day] = field(default_factory=set)  # each date, and each way to shorten it
    yearless: set[Day] = field(default_factory=set)
    clocks: set[Clock] = field(default_factory=set)
    tallies: dict[int, set[str]] = field(default_factory=dict)  # 2: {"pending"}
    currencies: frozenset[str] = _NONE
    text: str = ""  # folded, for identifiers
    echoed: str = ""  # the call's arguments, folded


class _Number(str):
    """A JSON number, kept as it was written."""


class _Leaf(NamedTuple):
    key: str
    value: str
    currencies: frozenset[str] = _NONE


def facts_of(text: str, arguments: str | None) -> Facts:
    """`arguments` is None for prose that no call produced."""
    small = len(text) + len(arguments or "") <= _LONGEST_CACHED_SOURCE
    return (_remembered if small else _index)(text, arguments)


def _index(text: str, arguments: str | None) -> Facts:
    facts, numbers = Facts(), set[Quantity]()
    passed = [leaf for leaf in _walk(_load(arguments or "{}")) if isinstance(leaf, _Leaf)]
    echoes = {
        _gist(reading)
        for leaf in passed
        if leaf.key not in _PAGING_KEYS  # asking for 20 rows doesn't unsay "total: 20"
        for reading in _readings(leaf)
    }
    paging = {(leaf.key, leaf.value) for leaf in passed if leaf.key in _PAGING_KEYS}
    facts.echoed = fold("\n".join(leaf.value for leaf in passed))

    document = text if arguments is None else _unwrapped(_load(text))
    pieces = []
    for node in _walk(document):
        if not isinstance(node, _Leaf):
            numbers.add(Quantity(Decimal(len(node)), Role.COUNT))
            _tally(node, facts.tallies)
            continue
        pieces.append(node.value)
        facts.currencies |= node.currencies
        if (node.key, node.value) in paging:
            continue
        for reading in _readings(node):
            if echoes and _gist(reading) in echoes:
                continue
            if isinstance(reading, Quantity):
                numbers.add(reading)
                facts.currencies |= reading.currencies
            elif isinstance(reading, Day):
                _add_day(reading, facts)
            elif isinstance(reading, Clock):
                facts.clocks.add(reading)
    facts.text = fold("\n".join(dict.fromkeys(pieces)))
    facts.currencies |= currencies_named(facts.text) - currencies_named(facts.echoed)
    facts.numbers = sorted(numbers, key=lambda quantity: quantity.value)
    return facts


_remembered = lru_cache(maxsize=512)(_index)


def _load(text: str) -> Any:
    try:
        return json.loads(text, parse_int=_Number, parse_float=_Number, strict=False)
    except (ValueError, RecursionError):
        return text


def _unwrapped(document: Any) -> Any:
    """Without the envelope's status code, which says nothing about the business."""
    if not isinstance(document, dict):
        return document
    return {
        key: value
        for key, value in document.items()
        if not (key in _ENVELOPE_KEYS and isinstance(value, _Number))
    }


def _walk(document: Any) -> Iterator[_Leaf | list[Any]]:
    """Each key, value and collection. A `currency` field covers all beside and below it."""
    stack: list[tuple[str, Any, frozenset[str]]] = [("", document, _NONE)]
    while stack:
        key, node, currencies = stack.pop()
        if isinstance(node, str):
            yield _Leaf(key, node, currencies)
        elif isinstance(node, list):
            yield node
            stack.extend((key, item, currencies) for item in node)
        elif isinstance(node, dict):
            stated = node.get("currency") or node.get("currency_code") or node.get("币种")
            if isinstance(stated, str):
                currencies = CURRENCIES.get(fold(stated), frozenset([stated.upper()]))
            if node and key and all(isinstance(item, dict) for item in node.values()):
                yield list(node.values())  # records by id are a list too
            for name, item in node.items():
                yield _Leaf("id", name)
                stack.append((name, item, currencies))


def _tally(rows: list[Any], tallies: dict[int, set[str]]) -> None:
    """How many rows share a short value, so that "2 pending orders" has a source."""
    shared = Counter(
        (key, key if value is True else value)
        for row in rows
        if isinstance(row, dict)
        for key, value in row.items()
        if value is True or (type(value) is str and len(value) <= 30 and value[:1].isalpha())
    )
    for (_, word), count in shared.items():
        tallies.setdefault(count, set()).add(fold(word))


def _add_day(date: Day, facts: Facts) -> None:
    year, month, day = date
    facts.days |= {
        date,
        Day(None, month, day),
        Day(year, month, None),
        Day(year, None, None),
        Day(None, month, None),
        Day(None, None, day),
    }
    if year is None:
        facts.yearless |= {date, Day(None, month, None)}


def _gist(reading: Reading) -> object:
    """What an echo keeps: 500 comes back as "500.00 CNY"."""
    return reading.value if isinstance(reading, Quantity) else reading


def _readings(leaf: _Leaf) -> tuple[Reading, ...]:
    small = len(leaf.key) + len(leaf.value) <= _LONGEST_CACHED_VALUE
    return (_remembered_readings if small else _read)(leaf)


def _read(leaf: _Leaf) -> tuple[Reading, ...]:
    if _NUMBER.fullmatch(leaf.value):
        return _bare_number(leaf)
    readings: list[Reading] = []
    for span in scan(leaf.value):
        for reading in span.readings:
            if isinstance(reading, Name):
                digits = _ID_DIGITS.findall(reading.text)
                readings.extend(Quantity(Decimal(part), Role.LABEL) for part in digits)
            elif isinstance(reading, Quantity) and reading.role is Role.PLAIN:
                label = _role_of(leaf.key) is Role.LABEL
                role = Role.LABEL if label else Role.PLAIN
                readings.append(Quantity(reading.value, role, leaf.currencies, reading.step))
            else:
                readings.append(reading)
    return tuple(readings)


_remembered_readings = lru_cache(maxsize=8192)(_read)


def _bare_number(leaf: _Leaf) -> tuple[Reading, ...]:
    value, role = abs(Decimal(leaf.value)), _role_of(leaf.key)
    step = Decimal(1).scaleb(-len(leaf.value.partition(".")[2]))
    key = leaf.key.lower()
    if key.endswith("cents"):
        return Quantity(value / 100, Role.MONEY, leaf.currencies), Quantity(value, Role.LABEL)
    number = Quantity(value, role, leaf.currencies, step)
    if key.endswith("year"):
        return number, Day(int(value), None, None)
    if key.endswith("month"):
        return number._replace(role=Role.PLAIN), Day(None, int(value), None)
    return (number,)


def _role_of(key: str) -> Role:
    return _role_of_short(key[-_LONGEST_CACHED_VALUE:])


@lru_cache(maxsize=1024)
def _role_of_short(key: str) -> Role:
    words = " ".join(_KEY_WORDS.findall(key)).lower()
    return next((role for role, sign in _KEY_ROLES.items() if re.search(sign, words)), Role.PLAIN)
