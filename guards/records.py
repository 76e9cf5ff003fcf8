"""A tool's result flattened into records, and the facts that each holds."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from handrail.guards.declared import Declared
from handrail.guards.figures.currencies import CURRENCIES
from handrail.guards.figures.readings import Quantity, Reading, Role
from handrail.guards.figures.text import fold
from handrail.guards.tables import as_json, as_row, with_named_rows
from handrail.guards.values import currency_of, identifies, names, read_value
from handrail.guards.vocabulary import FieldWords, field_words, key_words

Path = tuple[str, ...]

# The values of these are everyday words, which an answer also uses of other rows.
_NAMES_NOTHING = re.compile("type|kind|day|date|month|类型|日期|星期|月份", re.IGNORECASE)
_ENVELOPE_KEYS = {"code", "errcode", "status", "status_code", "error_code"}
_NOT_RUN = "412"
_WIDEST_ROW = 50
_DEEPEST_PATH = 6  # keys kept of a path, so that deep nesting stays linear


class _Number(str):
    """A JSON number, kept as it was written."""


@dataclass(frozen=True, eq=False)
class Fact:
    record: "Record"
    path: Path
    """The keys from the record down to the value. Prose has none."""
    value: str
    currencies: frozenset[str] = frozenset()
    declared: Declared | None = None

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
    def is_status(self) -> bool:
        """A `state` of two letters is part of an address."""
        if self.key.lower().endswith(("status", "状态")) or (
            self.declared and self.declared.statuses
        ):
            return True
        return self.path == ("state",) and len(self.value) > 2

    @property
    def is_field(self) -> bool:
        """Whether a record's field holds the value, as against prose or the length of a list."""
        return bool(self.path) and self in self.record.members

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        return read_value(self.path, self.value, self.currencies, self.declared)

    @cached_property
    def number(self) -> Quantity | None:
        """The value, if it is one number that measures something: 5, "5 days" or "about $5"."""
        found = [r for r in self.readings if type(r) is Quantity and r.role is not Role.LABEL]
        return found[0] if len(found) == 1 and len(self.value.split()) <= 3 else None

    def fits(self, said: Quantity) -> bool:
        """Whether its number is of a figure's kind."""
        if not (self.number and said.is_like(self.number) and said.shares_currency(self.number)):
            return False
        return not (said.role is Role.MONEY and self.is_no_amount)

    @property
    def is_no_amount(self) -> bool:
        """Whether it is a measure, a whole number of things, such as `stops`, or part of a name."""
        if any(isinstance(each, Quantity) and each.role is Role.MONEY for each in self.readings):
            return False
        if self.number and self.number.unit:
            return True
        if self.value.isdigit():
            amounts = ("ings", "sales", "taxes", "expenses", "charges", "funds", "dues", "wages")
            return self.key.endswith("s") and not self.key.endswith(amounts)
        return bool(re.search("name|title|address|名称|地址", self.key.lower()))

    @cached_property
    def wordings(self) -> list[str]:
        """The value as an answer may give it, folded: as it is, or by a declared label."""
        labels = self.declared.value_labels if self.declared else ()
        given = (self.value, *(word for value, word in labels if value == self.value))
        return [fold(each).strip().removeprefix("#") for each in given]

    @property
    def words(self) -> FieldWords:
        return field_words(self.path[-2:], self.declared.labels if self.declared else ())

    def __str__(self) -> str:
        stated = f"{self.field} = {self.value[:100]}"
        if self.number and self.declared and self.declared.scale != 1:
            stated += f", which is {self.number.signed:f} {self.declared.unit}".rstrip()
        return f"{self.record.label}: {stated}" if self.record.label else stated


@dataclass(eq=False)
class Record:
    """A result, or an object in one of its lists. Any other object is part of its parent."""

    parent: "Record | None" = None
    kind: str = ""
    """The key of the list that it is a row of."""
    facts: list[Fact] = field(default_factory=list)
    lists: list[list["Record"]] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """The keys whose value is true."""
    known_by: Path = ()
    """The field that serves as its name, where no key says "name" or "title"."""

    @cached_property
    def label(self) -> str | None:
        """What a person would call it: an identifier that is its own, or else its name."""
        own = [fact for fact in self.facts if len(fact.path) == 1]
        ids = [fact for fact in own if identifies(fact.key)]
        ids.sort(key=lambda fact: (key_words(fact.key) or [""])[0] not in self.kind)
        return next((f.value[:80] for f in ids or own if ids or f.is_name), None)

    @cached_property
    def keys(self) -> set[Path]:
        return {path[:1] for path in self.fields}

    @cached_property
    def numbers(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.number][:_WIDEST_ROW]

    @cached_property
    def amounts(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.number and fact.number.role is Role.MONEY]

    @cached_property
    def members(self) -> frozenset[Fact]:
        return frozenset(self.facts)

    @cached_property
    def fields(self) -> dict[Path, Fact]:
        return {fact.path: fact for fact in self.facts}

    @cached_property
    def by_meaning(self) -> dict[str, list[Fact]]:
        by_meaning: dict[str, list[Fact]] = {}
        for fact in self.fields.values():
            for meant in fact.words.terms:
                by_meaning.setdefault(meant, []).append(fact)
        return by_meaning

    @cached_property
    def family(self) -> dict[Path, list["Record"]]:
        """The record and all the records inside it, by each field that they have."""
        found, family = [self], dict[Path, list[Record]]()
        for record in found:
            found += (row for rows in record.lists for row in rows)
            for path in record.fields:
                family.setdefault(path, []).append(record)
        return family

    def lineage(self) -> Iterator["Record"]:
        """The record and those that it is inside."""
        record: Record | None = self
        while record:
            yield record
            record = record.parent

    def is_like(self, other: "Record") -> bool:
        """Whether two records are the same sort of thing, going by the fields that they share."""
        few, many = sorted((self.keys, other.keys), key=len)
        is_sibling = self.parent is other.parent is not None and self.kind == other.kind
        return is_sibling or 2 * len(few & many) > len(few)


@dataclass
class Document:
    records: list[Record]
    """The whole result comes first."""
    keys: set[str] = field(default_factory=set)
    lengths: list[Fact] = field(default_factory=list)
    """How many members each list has."""

    @cached_property
    def facts(self) -> list[Fact]:
        return [fact for record in self.records for fact in record.facts]

    @cached_property
    def lists(self) -> list[list[Record]]:
        return [rows for record in self.records for rows in record.lists]


def parse(text: str) -> Any:
    """JSON with its numbers as they were written. Anything else is one piece of prose."""
    try:
        return json.loads(text, parse_int=_Number, parse_float=_Number, strict=False)
    except (ValueError, RecursionError):
        return text


def read_result(text: str, declared: Mapping[str, Declared]) -> Document:
    """Reads a result without its envelope's status code, which says nothing of the business."""
    root = parse(text)
    if isinstance(root, str):
        root = parse(as_json(root))
    if isinstance(root, dict):
        if root.get("code") == _NOT_RUN:
            root = {"msg": root.get("msg")}  # its data is of a request, and of no business record
        root = {k: v for k, v in root.items() if k not in _ENVELOPE_KEYS or type(v) is not _Number}
        if isinstance(root.get("data"), dict):
            root = {k: v for k, v in root.items() if k not in ("data", "status")} | root["data"]
        elif isinstance(root.get("data"), str):
            root["data"] = parse(as_json(root["data"]))
    return flatten(root, declared)


def flatten(root: Any, declared: Mapping[str, Declared] | None = None) -> Document:
    """A `currency` field covers all that stands beside and below it."""
    document = Document([Record()])
    # Each entry has a path within its record, and a trail of keys from the top.
    stack: list[tuple[Record, Path, Path, Any, frozenset[str]]]
    stack = [(document.records[0], (), (), root, frozenset())]
    while stack:
        record, path, trail, node, money = stack.pop()
        if isinstance(node, str):
            own = _declared_at(trail, len(path), declared) if declared else None
            record.facts.append(Fact(record, path, node, money, own))
        elif node is True and path:
            record.flags.append(path[-1])
        elif isinstance(node, list) or (isinstance(node, dict) and _is_keyed_list(node)):
            document.lengths.append(Fact(record, path, str(len(node))))
            members = node.items() if isinstance(node, dict) else (("", item) for item in node)
            rows, inside = [], []
            for key, member in members:
                is_row = isinstance(member, list) and 1 < len(member) <= _WIDEST_ROW
                item = as_row(member) if is_row and isinstance(member[0], str) else member
                if isinstance(item, dict):
                    rows.append(row := Record(record, path[-1] if path else ""))
                    if key and key not in item.values():
                        row.facts.append(Fact(row, ("id" if _has_digit(key) else "name",), key))
                    inside.append((row, path[:0], trail, item, money))
                else:
                    inside.append((record, path, trail, item, money))
            record.lists.append(rows)
            document.records += rows
            stack += reversed(inside)
        elif isinstance(node, dict):
            stated = node.get("currency") or node.get("currency_code") or node.get("币种")
            if isinstance(stated, str):
                money = CURRENCIES.get(fold(stated), frozenset([stated.upper()]))
            node = with_named_rows(node)
            document.keys.update(node)
            path, trail = path[1 - _DEEPEST_PATH :], trail[1 - _DEEPEST_PATH :]
            stack += [
                (record, (*path, key), (*trail, key), node[key], currency_of(key) or money)
                for key in reversed(node)
            ]
    for rows in document.lists:
        path = _telling_field(rows)
        for row in rows:
            row.known_by = path
    return document


def _declared_at(trail: Path, depth: int, declared: Mapping[str, Declared]) -> Declared | None:
    """The longest match. In a map of amounts by category, each amount has the map's unit."""
    own = next(filter(None, (declared.get(".".join(trail[n:])) for n in range(len(trail)))), None)
    outer = None if own or depth < 2 else _declared_at(trail[:-1], 0, declared)
    return own or (outer and replace(outer, labels=()))


def _telling_field(rows: list[Record]) -> Path:
    """For rows with no identifier or name: their first field, if its words tell them apart."""
    facts = rows[0].facts if len(rows) > 1 else []
    if not facts or any(identifies(fact.key) or names(fact.key) for fact in facts):
        return ()
    first = facts[0]
    if first.is_status or _NAMES_NOTHING.search(first.key):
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
