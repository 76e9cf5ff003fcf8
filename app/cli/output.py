"""Printing: for people by default, and JSON alone on stdout with `--json`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from handrail.tools.visible import visible, visible_json

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone; a list as one a line.")]

# Users' and models' text is printed as it is, never read as markup.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(value: object, style: str = "") -> Text:
    """Text that can't move the cursor, reorder the line or hide a character, whoever wrote it."""
    return Text(visible("" if value is None else str(value)), style=style)


def say(text: object, style: str = "") -> None:
    """A line on stdout. It is never broken, so that an id or a path in it can be copied."""
    out.print(plain(text, style), soft_wrap=True)


def warn(text: object, style: str = "yellow") -> None:
    err.print(plain(text, style), soft_wrap=True)


def print_result(data: object, text: str, as_json: bool, style: str = "") -> None:
    """The data with --json, and the text without."""
    if as_json:
        print_json(data)
    else:
        say(text, style)


def print_json(value: object, indent: int | None = None) -> None:
    line = visible_json(json.dumps(value, ensure_ascii=False, default=str, indent=indent))
    try:
        line.encode(out.encoding)
    except UnicodeEncodeError:  # the stream's own escapes would not be JSON
        line = json.dumps(value, default=str, indent=indent)
    print(line)


def print_rows(
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str],
    *,
    as_json: bool = False,
    empty: str = "",
) -> None:
    """Whole rows as JSON lines, or the chosen columns as a table."""
    if as_json:
        for row in rows:
            print_json(row)
        return
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column.replace("_", " "), overflow="fold")
    for row in rows:
        table.add_row(*(plain(row[column]) for column in columns))
    out.print(table if table.row_count else empty)
