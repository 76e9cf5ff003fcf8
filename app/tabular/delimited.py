"""Rows from CSV text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from handrail.storage.errors import InputError
from handrail.tabular.cells import Row

SEPARATORS = ",;\t|"
MAX_LINE_CHARS = 1_000_000

_PADDED_QUOTE = re.compile(r'" +')


def open_file(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None


@contextmanager
def decoded(file: BinaryIO, encoding: str, errors: str = "strict") -> Iterator[TextIO]:
    try:
        text = io.TextIOWrapper(file, encoding, errors, newline="")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8, gbk or cp1252.") from None
    try:
        with text:
            yield text
    except UnicodeError:
        raise InputError(
            f"The file is not XLSX, or text in {encoding}. "
            "Name its encoding, as in --encoding gbk or --encoding cp1252."
        ) from None


def lines_of(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_LINE_CHARS):
        if len(line) == MAX_LINE_CHARS:
            raise InputError(f"The file has a line of over {MAX_LINE_CHARS:,} characters.")
        yield line.removeprefix("\ufeff")


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    source: list[str] = []  # the lines of the row being read

    def remembered() -> Iterator[str]:
        size = 0
        for line in lines:
            size = len(line) + (size if source else 0)
            if size > MAX_LINE_CHARS:
                raise csv.Error
            source.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(source) > 1:  # a loose quote is harmless in one line, but swallows further rows
                tight = (_PADDED_QUOTE.sub('"', line) for line in source)
                next(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
            yield Row(number, [cell.strip() for cell in cells])
            number += len(source)
            source.clear()
    except csv.Error:
        raise InputError(
            f"Line {number} opens a quote that is not closed, or has a cell of over "
            f"{csv.field_size_limit():,} characters."
        ) from None


def has_more_rows(text: TextIO, separator: str, below_line: int, limit: int) -> bool:
    """A quick count of the rows that hold anything. It leaves the text at its start."""
    text.seek(0)
    lines = islice(lines_of(text), below_line, None)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        filled = filter(str.strip, map("".join, rows))
        return next(islice(filled, limit, None), None) is not None
    except csv.Error:
        return False  # `rows_of` names the line
    finally:
        text.seek(0)
