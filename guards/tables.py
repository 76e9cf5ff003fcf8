"""Gives the rows of a table their columns' names, in whatever form a tool returned it."""

import ast
import csv
import json
import re
from typing import Any

_DELIMITERS = "|\t,;"
_LONGEST_PRINTED = 200_000


def as_json(text: str) -> str:
    """A printed Python value, or a table of text, as JSON. Any other text stays as it is."""
    try:
        is_printed = text.startswith(("[(", "[{'", "{'", "[['")) and len(text) < _LONGEST_PRINTED
        value = ast.literal_eval(text) if is_printed else _rows_in_text(text)
        return json.dumps(value, ensure_ascii=False) if value else text
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, csv.Error):
        return text


def as_row(cells: list[Any]) -> dict[str, Any]:
    """A row whose columns have no names. They get keys that no answer's words can name."""
    return {"_" * at: cell for at, cell in enumerate(cells, 1)}


def _rows_in_text(text: str) -> list[dict[str, str]] | None:
    """The rows of a text that is wholly CSV, TSV, a Markdown or an aligned table, with a header."""
    lines = [line for line in text.splitlines() if line.strip("|-:+ ")]
    if lines and not set(lines[0]) & set(_DELIMITERS):
        lines = [re.sub(" {2,}", "\t", line.strip()) for line in lines]  # as a terminal aligns it
    delimiter = next((each for each in _DELIMITERS if len(lines) > 1 and each in lines[0]), None)
    if not delimiter or (delimiter in ",;" and f"{delimiter} " in lines[0]):
        return None  # that is how prose is punctuated
    cells = csv.reader((line.strip("| ") for line in lines), delimiter=delimiter)
    header, *rows = ([cell.strip() for cell in row] for row in cells)
    return _named(header, rows) if not any(name[:1].isdigit() for name in header) else None


def with_named_rows(node: dict[str, Any]) -> dict[str, Any]:
    """{"columns": ["a"], "rows": [[1]]} becomes {"columns": ["a"], "rows": [{"a": 1}]}."""
    columns = node.get("columns") or node.get("headers") or node.get("fields")
    if not isinstance(columns, list):
        return node
    header = [each.get("name") if isinstance(each, dict) else each for each in columns]
    return {key: _named(header, value) or value for key, value in node.items()}


def _named(header: list[Any], rows: Any) -> list[dict[str, Any]] | None:
    has_names = all(isinstance(name, str) for name in header) and len(set(header)) == len(header)
    if not (has_names and isinstance(rows, list)):
        return None
    is_table = all(isinstance(row, list) and len(row) == len(header) for row in rows)
    return [dict(zip(header, row, strict=True)) for row in rows] if is_table else None
