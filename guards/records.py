"""A tool's result flattened into records, and the facts that each holds."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from handrail.guards.figures.currencies import CURRENCIES
from handrail.guards.figures.readings import Role
from handrail.guards.figures.text import fold
from handrail.guards.vocabulary import MONEY_WORDS, key_words

NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,19})(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?")

_KEY_ROLES = {
    Role.LABEL: r"(?:\b(?:ids?|no|number|code|zip|postcode|phone|sku|four|version|year)|号)$",
    Role.PERCENT: r"\b(?:percent|percentage|pct)\b",
    Role.COUNT: r"\b(?:count|quantity|qty|rows|shown|omitted|seats)$|^num(?:ber)?\b"
    r"|[笔条个件次人]数|数量",
    Role.MONEY: rf"(?:{MONEY_WORDS})(?: per \w+)?$",
}
_IDENTIFYING = re.compile(
    r"(?!.*\b(?:phone|zip|post|postal|currency|country|status|error)\b)"
    r".*(?:\b(?:id|no|number|code|sku|ref|key|sha|hash)|[编单工]号)$"
)
_NAMING = re.compile(r"(?:\b(?:name|title)|名称?|标题)$")
# The values of these are everyday words, which an answer also uses of other rows.
_NAMES_NOTHING = re.compile("type|kind|day|date|month|类型|日期|星期|月份", re.IGNORECASE)
_ENVELOPE_KEYS = {"code", "errcode", "status", "status_code", "error_code"}
_DEEPEST_PATH = 4  # keys kept of a path, so that deep nesting stays linear


class _Number(str):
    """A JSON number, kept as it was written."""


class Fact(NamedTuple):
    record: "Record"
    path: tuple[str, ...]
    """The keys from the record down to the value."""
    value: str
    unit: frozenset[str] = frozenset()
    """The currencies that the value may be in."""

    @property
    def key(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def field(self) -> str:
        return ".".join(self.path)

    @property
    def is_name(self) -> bool:
        return names(self.key) or (bool(self.path) and self.path == self.record.known_by)

    @property
    def role(self) -> Role:
        return _role_at(self.path) if type(self.value) is _Number else role_of(self.key)

    def __str__(self) -> str:
        stated = f"{self.field} = {self.value[:100]}"
        return f"{self.record.label}: {stated}" if self.record.label else stated


@dataclass(eq=False)
class Record:
    """A result, or an object in one of its lists. Any other object is part of its parent."""

    parent: "Record | None" = None
    kind: str = ""
    """The key of the list that it is a row of."""
    facts: list[Fact] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """The keys whose value is true."""
    known_by: tuple[str, ...] = ()
    """The field that serves as its name, where no key says "name" or "title"."""

    @cached_property
    def label(self) -> str | None:
        """What a person would call it: an identifier that is its own, or else its name."""
        own = [fact for fact in self.facts if len(fact.path) == 1]
        ids = [fact for fact in own if identifies(fact.key)]
        ids.sort(key=lambda fact: (key_words(fact.key) or [""])[0] not in self.kind)
        return next((f.value[:80] for f in ids or own if ids or f.is_name), None)

    @cached_property
    def fields(self) -> dict[tuple[str, ...], Fact]:
        return {fact.path: fact for fact in self.facts}

    @cached_property
    def family(self) -> frozenset["Record"]:
        """The record and all the records inside it."""
        found = [self]
        for record in found:
            found += record.children
        return frozenset(found)

    def ancestors(self) -> Iterator["Record"]:
        record = self.parent
        while record:
            yield record
            record = record.parent


@dataclass
class Document:
    records: list[Record]
    """The whole result comes first."""
    keys: set[str] = field(default_factory=set)
    lengths: list[Fact] = field(default_factory=list)
    """How many members each list has."""
    lists: list[list[Record]] = field(default_factory=list)

    @cached_property
    def facts(self) -> list[Fact]:
        return [fact for record in self.records for fact in record.facts]


def parse(text: str) -> Any:
    """JSON with its numbers as they were written. Anything else is one piece of prose."""
    try:
        return json.loads(text, parse_int=_Number, parse_float=_Number, strict=False)
    except (ValueError, RecursionError):
        return text


def read_result(text: str) -> Document:
    """Reads a result without its envelope's status code, which says nothing of the business."""
    root = parse(text)
    if isinstance(root, dict):
        root = {k: v for k, v in root.items() if k not in _ENVELOPE_KEYS or type(v) is not _Number}
        if isinstance(root.get("data"), dict):
            root = {k: v for k, v in root.items() if k not in ("data", "status")} | root["data"]
    return flatten(root)


def flatten(root: Any) -> Document:
    """A `currency` field covers all that stands beside and below it."""
    document = Document([Record()])
    stack: list[tuple[Record, tuple[str, ...], Any, frozenset[str]]]
    stack = [(document.records[0], (), root, frozenset())]
    while stack:
        record, path, node, unit = stack.pop()
        if isinstance(node, str):
            record.facts.append(Fact(record, path, node, unit))
        elif node is True and path:
            record.flags.append(path[-1])
        elif isinstance(node, list) or (isinstance(node, dict) and _is_keyed_list(node)):
            document.lengths.append(Fact(record, path, str(len(node))))
            members = node.items() if isinstance(node, dict) else (("", item) for item in node)
            rows, inside = [], []
            for key, item in members:
                if isinstance(item, dict):
                    rows.append(row := Record(record, path[-1] if path else ""))
                    if key and key not in item.values():
                        row.facts.append(Fact(row, ("id" if _has_digit(key) else "name",), key))
                    inside.append((row, path[:0], item, unit))
                else:
                    inside.append((record, path, item, unit))
            record.children += rows
            document.records += rows
            document.lists.append(rows)
            stack += reversed(inside)
        elif isinstance(node, dict):
            stated = node.get("currency") or node.get("currency_code") or node.get("币种")
            if isinstance(stated, str):
                unit = CURRENCIES.get(fold(stated), frozenset([stated.upper()]))
            document.keys.update(node)
            outer = path[1 - _DEEPEST_PATH :]
            stack += [
                (record, (*outer, k), node[k], currency_of(k) or unit) for k in reversed(node)
            ]
    for rows in document.lists:
        path = _telling_field(rows)
        for row in rows:
            row.known_by = path
    return document


def _telling_field(rows: list[Record]) -> tuple[str, ...]:
    """For rows with no identifier or name: their first field, if its words tell them apart."""
    facts = rows[0].facts if len(rows) > 1 else []
    if not facts or any(identifies(fact.key) or names(fact.key) for fact in facts):
        return ()
    first = facts[0]
    if is_status(first) or _NAMES_NOTHING.search(first.key):
        return ()
    values = {fact.value for row in rows if (fact := row.fields.get(first.path))}
    return first.path if len(values) == len(rows) and all(v[:1].isalpha() for v in values) else ()


def _is_keyed_list(node: dict[str, Any]) -> bool:
    """Whether an object holds records by their ids or names, as {"SO1": {…}, "SO2": {…}} does."""
    if not node or not all(type(value) is dict for value in node.values()):
        return False
    shapes = {frozenset(value) for value in node.values()}
    return all(map(_has_digit, node)) or len(shapes) == 1 < len(node)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_status(fact: Fact) -> bool:
    """A `state` of two letters is part of an address."""
    key = fact.key.lower()
    return key.endswith(("status", "状态")) or (fact.path == ("state",) and len(fact.value) > 2)


@lru_cache(maxsize=1024)
def _role_at(path: tuple[str, ...]) -> Role:
    """In "prices": {"economy": 105}, it is the outer key that says what the number is."""
    outer, inner = map(role_of, ("", "", *path)[-2:])
    return outer if inner is Role.PLAIN and outer in (Role.MONEY, Role.COUNT) else inner


@lru_cache(maxsize=1024)
def role_of(key: str) -> Role:
    """What a field's name says of its number."""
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


@lru_cache(maxsize=1024)
def identifies(key: str) -> bool:
    return bool(_IDENTIFYING.match(" ".join(key_words(key))))


@lru_cache(maxsize=1024)
def names(key: str) -> bool:
    return bool(_NAMING.search(" ".join(key_words(key))))
