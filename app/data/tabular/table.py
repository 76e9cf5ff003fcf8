"""Finding the table in a file, and streaming its rows.

The caller says which column names it knows. The header is the early row that holds most of them,
which settles the separator, the sheet and the length of a preamble in one step.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from handrail.checkpoints.errors import InputError
from handrail.data.tabular import delimited, workbook
from handrail.data.tabular.cells import Row, as_text, folded, quoted
from handrail.data.tabular.currencies import currencies_of

HEADER_WITHIN_LINES = 200
MAX_COLUMNS = 1_000

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNIT = re.compile(r"[(（\[]([^(（\[]{1,12})[)）\]]$")


class RaggedRow(InputError):
    """One row is too wide. The rows after it can still be read."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Iterator[Row]
    """Those below the header that hold anything, each as wide as the header. Read once."""
    found_encoding: str | None = None

    def columns(self, name: str) -> list[int]:
        """The places of the columns with that name: as it is spelled, or else loosely."""
        exact = [place for place, title in enumerate(self.header) if title == name]
        key = column_key(name)
        return exact or [
            place for place, title in enumerate(self.header) if key and column_key(title) == key
        ]


@contextmanager
def open_table(
    path: Path, names: Iterable[str], *, encoding: str | None = "utf-8", sheet: str | None = None
) -> Iterator[Table]:
    """Text in a named encoding is streamed. With None it is read whole, in any usual encoding."""
    keys = {column_key(name) for name in names} - {""}
    with ExitStack() as stack:
        try:
            file: BufferedReader = stack.enter_context(path.open("rb"))
            start = file.peek(4)[:4]
        except OSError as error:
            raise InputError(f"Can't read {path}: {error.strerror}.") from None
        if start == _OLD_OFFICE:
            raise InputError("The file is an old .xls, or has a password. Save it as XLSX or CSV.")
        if start == _ZIP:
            yield _in_workbook(stack.enter_context(workbook.open_sheets(file)), keys, sheet)
        elif encoding:
            yield _in_text(stack.enter_context(delimited.stream_text(file, encoding)), keys)
        else:
            text, found = delimited.whole_text(file)
            yield replace(_in_text(text, keys), found_encoding=found)


def column_key(title: str) -> str:
    """What a title is known by. `金额(元)` is `金额`, but `金额(万元)` is not."""
    return folded(_UNIT.sub("", title) if unit_of(title) else title)


def unit_of(title: str) -> str:
    """The currency in brackets that ends a title, if any."""
    match = _UNIT.search(title)
    return match[1] if match and currencies_of(match[1]) else ""


def _in_text(text: TextIO, keys: Collection[str]) -> Table:
    lines = delimited.lines_of(text)
    head = list(islice(lines, HEADER_WITHIN_LINES))
    headers = {}
    for separator in delimited.SEPARATORS:
        rows: list[Row] = []
        with suppress(InputError):  # the wrong separator, or a quote that the head's end cuts
            rows.extend(delimited.rows_of(head, separator))
        headers[separator] = _header(rows, keys)
    separator = max(headers, key=lambda s: (_known(headers[s], keys), _filled(headers[s])))
    return _table(headers[separator], delimited.rows_of(chain(head, lines), separator))


def _in_workbook(sheets: dict[str, Any], keys: Collection[str], wanted: str | None) -> Table:
    if wanted is None:
        names = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    else:
        names = [name for name in sheets if name.strip().casefold() == wanted.strip().casefold()]
    if not names:
        raise InputError(f"Choose a sheet with --sheet: {', '.join(map(quoted, sheets))}.")
    headers = {
        name: _header(list(islice(workbook.rows_of(sheets[name]), HEADER_WITHIN_LINES)), keys)
        for name in names
    }
    known = {name: _known(header, keys) for name, header in headers.items()}
    best = max(names, key=lambda name: (known[name], _filled(headers[name])))
    # A cover sheet may share a name or so with the table. A sheet with most of them is a rival.
    rivals = [name for name in names if known[name] > known[best] / 2]
    if len(rivals) > 1:
        raise InputError(
            f"Several sheets hold such a table. Choose with --sheet: "
            f"{', '.join(map(quoted, rivals))}."
        )
    return _table(headers[best], workbook.rows_of(sheets[best], len(headers[best].cells) or 1))


def _header(rows: list[Row], keys: Collection[str]) -> Row:
    """With no known name anywhere it is the fullest row, so that a message can list its names."""
    best = max(rows, key=lambda row: _known(row, keys), default=Row(0, []))
    return best if _known(best, keys) else max(rows, key=_filled, default=best)


def _known(row: Row, keys: Collection[str]) -> int:
    titles = (cell for cell in row.cells[:MAX_COLUMNS] if isinstance(cell, str) and len(cell) < 200)
    return len({key for title in titles if (key := column_key(title)) in keys})


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _table(header: Row, rows: Iterator[Row]) -> Table:
    if not _filled(header):
        next((row for row in rows if row.line > HEADER_WITHIN_LINES), None)  # it may name a fault
        raise InputError(f"The file is empty, or its first {HEADER_WITHIN_LINES} lines are.")
    if any(cell != "" for cell in header.cells[MAX_COLUMNS:]):
        raise InputError(f"The table has over {MAX_COLUMNS:,} columns.")
    titles = [as_text(cell) for cell in header.cells[:MAX_COLUMNS]]
    return Table(titles, _body((row for row in rows if row.line > header.line), len(titles)))


def _body(rows: Iterator[Row], width: int) -> Iterator[Row]:
    def fitted(row: Row) -> Row:
        if any(cell != "" for cell in row.cells[width:]):
            raise RaggedRow(
                f"Line {row.line} has {len(row.cells)} cells, but the header has {width}. "
                "Put quotes around a value that holds the separator."
            )
        return Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))

    return map(fitted, filter(_filled, rows))  # not a generator, which an error would end
