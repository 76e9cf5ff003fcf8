"""Flattens a tool's result into records: JSON, printed Python, CSV, or a table of text."""

import ast
import csv
import json
import re
from contextlib import suppress
from typing import Any

from handrail.guards.figures.currencies import CURRENCIES
from handrail.guards.figures.text import fold
from handrail.guards.records import UNDECLARED, WIDEST_ROW, Fact, Path, Record
from handrail.guards.values import Declared

# The values of these are everyday words, which an answer also uses of other rows.
_NAMES_NOTHING = re.compile("type|kind|day|date|month|类型|日期|星期|月份", re.IGNORECASE)
_ENVELOPE_KEYS = {"code", "errcode", "status", "status_code", "error_code"}
_NOT_RUN = "412"
_DELIMITERS = "|\t,;"
_LONGEST_PRINTED = 200_000
_DEEPEST = 60  # levels of nesting that are read


class _Number(str):
    """A JSON number, kept as it was written."""


def parse(text: str) -> Any:
    """The value that a text spells, with its numbers as they were written. Prose stays as it is."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=_Number, parse_float=_Number, strict=False)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError, csv.Error):
        is_printed = text.startswith(("[(", "[{'", "{'", "[['")) and len(text) < _LONGEST_PRINTED
        return parse(json.dumps(ast.literal_eval(text))) if is_printed else _table(text) or text
    return text


def without_envelope(root: Any) -> Any:
    """A result without its status code, which says nothing of the business."""
    if not isinstance(root, dict):
        return parse(root) if isinstance(root, str) else root
    if root.get("code") == _NOT_RUN:
        return {"msg": root.get("msg")}  # its data is of a request, and of no business record
    root = {k: v for k, v in root.items() if k not in _ENVELOPE_KEYS or type(v) is not _Number}
    data = parse(data) if isinstance(data := root.get("data"), str) else data
    if isinstance(data, dict):
        return {k: v for k, v in root.items() if k not in ("data", "status")} | data
    return root | {"data": data}


def flatten(value: Any, root: Record, declared: dict[str, Declared]) -> Record:
    """Fills the root. A `currency` field covers all that stands beside and below it."""

    def add(node: Any, record: Record, path: Path, trail: Path, money: frozenset[str]) -> None:
        """`path` is the keys within the record, and `trail` all of them, with "" for each list."""
        if isinstance(node, str):
            own = _declared_at(trail, len(path), declared) if declared else UNDECLARED
            record.facts.append(Fact(record, path, node, bool(path), money, own))
        elif node is True and path:
            record.flags.append(path[-1])
        elif not isinstance(node, list | dict) or len(trail) > _DEEPEST:
            return
        elif (members := _members(node)) is not None:
            record.lengths.append(Fact(record, path, str(len(members))))
            record.lists.append(rows := [])
            for item in members:
                if isinstance(item, dict):
                    rows.append(Record(root.source, record, "".join(path[-1:])))
                    add(item, rows[-1], (), (*trail, ""), money)
                else:
                    add(item, record, path, (*trail, ""), money)
            _name(rows)
        elif isinstance(node, dict):
            stated = node.get("currency") or node.get("currency_code") or node.get("币种")
            if isinstance(stated, str):
                money = CURRENCIES.get(fold(stated), frozenset([stated.upper()]))
            header = node.get("columns") or node.get("headers") or node.get("fields")
            for key, member in node.items():
                add(_named(header, member) or member, record, (*path, key), (*trail, key), money)

    add(value, root, (), (), frozenset())
    return root


def _members(node: list[Any] | dict[str, Any]) -> list[Any] | None:
    """The members of a list, or of an object that holds records by id or name. Else None."""
    if isinstance(node, list):  # the cells of a bare row get keys that no answer's words can name
        return [
            {"_" * at: cell for at, cell in enumerate(each, 1)}
            if isinstance(each, list) and 1 < len(each) <= WIDEST_ROW and isinstance(each[0], str)
            else each
            for each in node
        ]
    if not node or not all(type(value) is dict for value in node.values()):
        return None
    by_id = all(re.search(r"\d", key) for key in node)
    if not (by_id or len({frozenset(value) for value in node.values()}) == 1 < len(node)):
        return None
    named = "id" if by_id else "name"
    return [row if key in row.values() else {f"_{named}": key, **row} for key, row in node.items()]


def _declared_at(trail: Path, depth: int, declared: dict[str, Declared]) -> Declared:
    """The longest match. In a map of amounts by category, each amount has the map's unit."""
    keys = tuple(filter(None, trail))
    own = next(filter(None, (declared.get(".".join(keys[n:])) for n in range(len(keys)))), None)
    outer = _declared_at(keys[:-1], 0, declared) if depth > 1 else UNDECLARED
    return own or outer._replace(labels=())


def _name(rows: list[Record]) -> None:
    """Rows with no identifier or name go by their first field, if its words tell them apart."""
    facts = rows[0].facts if len(rows) > 1 else []
    if not facts or any(fact.is_id or fact.is_name for fact in facts):
        return
    values = {fact.value for row in rows if (fact := row.fields.get(facts[0].path))}
    is_telling = len(values) == len(rows) and all(value[:1].isalpha() for value in values)
    if is_telling and not _NAMES_NOTHING.search(facts[0].key):
        for row in rows:
            row.known_by = facts[0].path


def _table(text: str) -> list[dict[str, str]] | None:
    """The rows of a text that is wholly CSV, TSV, a Markdown or an aligned table, with a header."""
    lines = [line for line in text.splitlines() if line.strip("|-:+ ")]
    if lines and not set(lines[0]) & set(_DELIMITERS):
        lines = [re.sub(" {2,}", "\t", line.strip()) for line in lines]  # as a terminal aligns it
    delimiter = next((each for each in _DELIMITERS if len(lines) > 1 and each in lines[0]), None)
    if not delimiter or (delimiter in ",;" and f"{delimiter} " in lines[0]):
        return None  # that is how prose is punctuated
    cells = csv.reader((line.strip("| ") for line in lines), delimiter=delimiter)
    header, *rows = ([cell.strip() for cell in row] for row in cells)
    return None if any(name[:1].isdigit() for name in header) else _named(header, rows)


def _named(header: Any, rows: Any) -> list[dict[str, Any]] | None:
    """["a"] and [[1]] give [{"a": 1}], if they are a table's header and rows."""
    if not (isinstance(header, list) and isinstance(rows, list)):
        return None
    names = [str(each.get("name") if isinstance(each, dict) else each) for each in header]
    is_table = all(isinstance(row, list) and len(row) == len(set(names)) for row in rows)
    is_table = is_table and len(set(names)) == len(names)
    return [dict(zip(names, row, strict=True)) for row in rows] if is_table else None
