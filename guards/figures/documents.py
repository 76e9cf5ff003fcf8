"""A tool's result taken apart: its values under their keys, its lists and its records."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from handrail.guards.figures.currencies import CURRENCIES
from handrail.guards.figures.readings import Role
from handrail.guards.figures.text import fold

NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,19})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")
# How an answer may label an amount, and the field that it then speaks of.
LABELS = {
    **dict.fromkeys(("price", "价格", "单价", "票价"), "price"),
    **dict.fromkeys(("amount", "金额"), "amount"),
    **dict.fromkeys(("balance", "余额"), "balance"),
}

SOME_STATUS = "<status>"  # in a tally, for an answer that translates PENDING as 待审批

_LONGEST_KEY = 80
_KEY_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\x00-\x7f]+")
_KEY_ROLES = {
    Role.LABEL: r"(?:\b(?:ids?|no|number|code|zip|postcode|phone|sku|four|version|year)|号)$",
    Role.PERCENT: r"\b(?:percent|percentage|pct)\b",
    Role.MONEY: r"(?:\b(?:amount|prices?|balance|cost|fee|cents)|金额|价格|余额)$",
    Role.COUNT: r"\b(?:count|quantity|qty|rows|shown|omitted|seats)$|^num\b|[笔条个件次人]数|数量",
}
_STATUS_KEYS = {"code", "errcode", "status", "status_code", "error_code"}

Leaf = tuple[str, str, frozenset[str]]  # a key, its value as written, and the currency in force


class _Number(str):
    """A JSON number, kept as it was written."""


@dataclass
class Document:
    leaves: dict[Leaf, None] = field(default_factory=dict)  # an ordered set
    keys: set[str] = field(default_factory=set)
    lists: list[list[Any]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)

    def tallies(self) -> dict[int, set[str]]:
        """How many rows of a list share a word, as {2: {"pending"}}."""
        tallies: dict[int, set[str]] = {}
        for rows in self.lists:
            shared = Counter(
                (key, key if value is True else value)
                for row in rows
                if isinstance(row, dict)
                for key, value in row.items()
                if value is True or (type(value) is str and _is_word(value))
            )
            for (key, word), count in shared.items():
                tallies.setdefault(count, set()).add(fold(word))
                if key in ("status", "state") and word.isascii():
                    tallies[count].add(SOME_STATUS)
        return tallies

    def amounts(self) -> dict[tuple[str, str], list[dict[str, Any]]]:
        """The records that have a price, amount or balance, by (an id of theirs, that field)."""
        found: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for record in self.records:
            labels = {LABELS.get(key.removesuffix("s")) for key in record} - {None}
            for key, value in record.items() if labels else ():
                if isinstance(value, str) and role_of(key) is Role.LABEL:
                    for label in labels:
                        name = fold(value).removeprefix("#")
                        found.setdefault((name, str(label)), []).append(record)
        return found


def parse(text: str) -> Any:
    """JSON with its numbers as they were written. Anything else is one piece of prose."""
    try:
        return json.loads(text, parse_int=_Number, parse_float=_Number, strict=False)
    except (ValueError, RecursionError):
        return text


def read_result(text: str) -> Document:
    """Without the envelope's status code, which says nothing about the business."""
    root = parse(text)
    if isinstance(root, dict):
        root = {k: v for k, v in root.items() if not (k in _STATUS_KEYS and isinstance(v, _Number))}
    return take_apart(root)


def take_apart(root: Any) -> Document:
    """A `currency` field covers all that stands beside and below it."""
    document = Document()
    stack: list[tuple[str, Any, frozenset[str]]] = [("", root, frozenset())]
    while stack:
        key, node, currencies = stack.pop()
        if isinstance(node, str):
            document.leaves[key, node, currencies] = None
        elif isinstance(node, list):
            document.lists.append(node)
            stack += [(key, item, currencies) for item in node]
        elif isinstance(node, dict):
            stated = node.get("currency") or node.get("currency_code") or node.get("币种")
            if isinstance(stated, str):
                currencies = CURRENCIES.get(fold(stated), frozenset([stated.upper()]))
            document.records.append(node)
            document.keys.update(node)
            kinds = set(map(type, node.values()))
            if key and kinds == {dict}:
                document.lists.append(list(node.values()))  # records by id are a list too
            # In "prices": {"economy": 105}, it is the outer key that says what the number is.
            outer = kinds == {_Number} and role_of(key) in (Role.MONEY, Role.COUNT)
            stack += [
                (key if outer and role_of(name) is Role.PLAIN else name, item, currencies)
                for name, item in node.items()
            ]
    return document


def numbers_of(record: dict[str, Any]) -> list[Decimal]:
    values = (value for _, value, _ in take_apart(record).leaves)
    return [abs(Decimal(value)) for value in values if NUMBER.fullmatch(value)]


def role_of(key: str) -> Role:
    """What a field's name says of its number."""
    return _role_of(key[-_LONGEST_KEY:])


@lru_cache(maxsize=1024)
def _role_of(key: str) -> Role:
    words = " ".join(_KEY_WORDS.findall(key)).lower()
    return next((role for role, sign in _KEY_ROLES.items() if re.search(sign, words)), Role.PLAIN)


def _is_word(value: str) -> bool:
    return 1 < len(value) <= 30 and value.replace(" ", "").replace("_", "").isalpha()
