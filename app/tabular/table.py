"""Finding the table in a file, and streaming its rows.

The caller says which column names it knows. The header is the early row that holds most of them,
which settles the separator, the sheet and the length of a preamble in one step.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from io import BytesIO
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, TextIO

from handrail.storage.errors import InputError
from handrail.tabular import delimited, workbook
from handrail.tabular.cells import HEADER_WITHIN_LINES, MAX_COLUMNS, Row, as_text, folded, quoted
from handrail.tabular.sheet_sizes import is_chosen
from handrail.tabular.units import split_unit
from handrail.tools.decoding import encoding_of

MAX_WHOLE_FILE_BYTES = 50_000_000

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_HEAD_CHARS = 2 * delimited.MAX_LINE_CHARS


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows_as_written: Iterator[Row]
    """The filled rows below the header. They can be read once."""
    preamble: list[Row]
    found_encoding: str | None = None

    @property
    def rows(self) -> Iterator[Row]:
        return map(self.fitted, self.rows_as_written)

    def fitted(self, row: Row) -> Row:
        """The row, as wide as the header. One with a value beyond the header is refused."""
        width = len(self.header)
        if any(cell != "" for cell in row.cells[width:]):
            raise InputError(
                f"Line {row.line} has {len(row.cells)} cells, but the header has {width}. "
                "Put quotes around a value that holds the separator."
            )
        return Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))


@contextmanager
def open_table(
    path: Path,
    names: Iterable[str],
    *,
    encoding: str | None = "utf-8",
    sheet: str | None = None,
    max_rows: int | None = None,
) -> Iterator[Table]:
    """Text in a named encoding is streamed. With None it is read whole, in any usual encoding.

    A file with over `max_rows` rows is refused at once, where a quick count can tell.
    """
    keys = {column_key(name) for name in names} - {""}
    with delimited.open_file(path) as file:
        if (start := file.peek(4)[:4]) == _OLD_OFFICE:
            raise InputError("The file is an old .xls, or has a password. Save it as XLSX or CSV.")
        if start == _ZIP:
            with workbook.open_sheets(file, sheet, max_rows) as sheets:
                yield _in_workbook(sheets, keys, sheet)
        elif encoding:
            with delimited.decoded(file, encoding) as text:
                yield _in_text(text, keys, max_rows)
        elif len(data := file.read(MAX_WHOLE_FILE_BYTES + 1)) > MAX_WHOLE_FILE_BYTES:
            raise InputError(f"The file is over {MAX_WHOLE_FILE_BYTES // 10**6} MB. Split it.")
        else:
            found = encoding_of(data)  # never cp1252, which nearly any bytes would pass for
            with delimited.decoded(BytesIO(data), found) as text:
                yield replace(_in_text(text, keys, max_rows), found_encoding=found)


def columns_named(header: Sequence[str], name: str) -> list[int]:
    """The places of the columns with that name: as it is spelled, or else loosely."""
    exact, key = [place for place, title in enumerate(header) if title == name], column_key(name)
    return exact or [at for at, title in enumerate(header) if key and column_key(title) == key]


@lru_cache(maxsize=2 * MAX_COLUMNS)
def column_key(title: str) -> str:
    """What a title is known by: `金额(元)` and `金额(万元)` are `金额`."""
    return folded(split_unit(title)[0])


def too_many_rows(limit: int) -> InputError:
    return InputError(f"The file has over {limit:,} rows. Split it.")


def _in_text(text: TextIO, keys: Collection[str], max_rows: int | None) -> Table:
    lines = delimited.lines_of(text)
    head: list[str] = []
    for line in lines:
        head.append(line)
        if len(head) == HEADER_WITHIN_LINES or sum(map(len, head)) > _HEAD_CHARS:
            break
    headers = {}
    for separator in delimited.SEPARATORS:
        rows: list[Row] = []
        with suppress(InputError):  # the wrong separator, or a quote that the head's end cuts
            rows.extend(delimited.rows_of(head, separator))
        headers[separator] = _header(rows, keys)
    separator = max(headers, key=lambda s: (_known(headers[s], keys), _filled(headers[s])))
    header, lines = headers[separator], chain(head, lines)
    if max_rows and text.seekable() and _filled(header) <= MAX_COLUMNS:
        if delimited.has_more_rows(text, separator, header.line, max_rows):
            raise too_many_rows(max_rows)
        lines = delimited.lines_of(text)
    return _table(header, delimited.rows_of(lines, separator))


def _in_workbook(sheets: dict[str, Any], keys: Collection[str], wanted: str | None) -> Table:
    names = [name for name, sheet in sheets.items() if is_chosen(name, sheet.sheet_state, wanted)]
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
    header = headers[best]
    preamble = islice(workbook.rows_of(sheets[best]), header.line)  # it may be wider than the table
    body = islice(workbook.rows_of(sheets[best], len(header.cells) or 1), header.line, None)
    return _table(header, chain(preamble, body))


def _header(rows: list[Row], keys: Collection[str]) -> Row:
    """If no row has a known title, the header is the fullest row, for a message to list."""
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
    preamble = list(takewhile(lambda row: row.line < header.line, rows))  # it uses up the header
    return Table(titles, filter(_filled, rows), preamble)
