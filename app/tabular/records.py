"""Records from a CSV, XLSX, JSONL or plain text file, one at a time. A bad one stops no other."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from handrail.storage.errors import InputError
from handrail.tabular.cells import as_text, quoted
from handrail.tabular.delimited import MAX_LINE_CHARS, decoded, open_file
from handrail.tabular.table import columns_named, open_table
from handrail.tools.decoding import encoding_of

TEXT_TITLES = (
    *("text", "content", "comment", "review", "message", "body"),
    *("文本", "内容", "正文", "评论内容", "评价内容", "评论", "评价", "留言", "消息"),
)

_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_TABLES = (".csv", ".tsv", *_WORKBOOKS)
_JSON = (".jsonl", ".ndjson", ".json")
_UNDECODED = re.compile("[\ud800-\udfff]")  # what `surrogateescape` makes of a bad byte


class FileRow(NamedTuple):
    place: str
    """Such as "Line 7"."""
    values: dict[str, Any]
    fault: str = ""
    """A whole sentence that names the place."""


class RecordFile:
    """`fields` has each field's usual titles, the likeliest first. One field must be `text`."""

    def __init__(
        self,
        path: Path,
        fields: Mapping[str, Sequence[str]],
        column: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file.")
        self._path, self._suffix, self._sheet = path, path.suffix.lower(), sheet
        self._titles = {**fields, "text": [column]} if column else fields
        self._is_table = self._suffix in _TABLES or bool(column)
        if not encoding and self._suffix not in _WORKBOOKS:
            with open_file(path) as file:  # in a damaged file, each bad line is named later
                encoding = encoding_of(file.read(1 << 20), otherwise="utf-8")
        self.encoding = encoding or "utf-8"

    def __iter__(self) -> Iterator[FileRow]:
        if self._suffix in _JSON:
            return self._json()
        return self._table() if self._is_table else self._lines()

    def _table(self) -> Iterator[FileRow]:
        titles = [title for known in self._titles.values() for title in known]
        with open_table(self._path, titles, encoding=self.encoding, sheet=self._sheet) as table:
            places = self._places(table.header)
            if "text" not in places:
                raise InputError(
                    f"{self._path} has no column named {self._titles['text'][0]!r}. Choose one "
                    f"with --column: {', '.join(map(quoted, table.header[:20]))}. "
                    "For one text a line with no header, name the file .txt."
                )
            for row in table.rows_as_written:
                try:
                    cells = table.fitted(row).cells
                except InputError as fault:
                    yield FileRow("", {}, str(fault))
                else:
                    values = {name: as_text(cells[at]) for name, at in places.items()}
                    yield FileRow(f"Line {row.line}", {k: v for k, v in values.items() if v})

    def _json(self) -> Iterator[FileRow]:
        places_in = lru_cache(self._places)  # most lines have the same keys
        for number, (place, line, fault) in enumerate(self._lines()):
            text, given = line.get("text", ""), None
            if not number and (text == "{" or text.startswith("[")):
                raise InputError(f"{self._path} must hold one whole JSON object a line.")
            with suppress(ValueError, RecursionError):
                given = json.loads(text, parse_constant=str)
            if isinstance(given, dict):
                keys = tuple(key for key, value in given.items() if value not in (None, ""))
                yield FileRow(place, {n: given[keys[at]] for n, at in places_in(keys).items()})
            else:
                yield FileRow(place, {}, fault or f"{place} is not a JSON object.")

    def _places(self, header: Sequence[str]) -> dict[str, int]:
        """Each field's place among a table's titles, or among an object's keys."""
        places = {}
        for name, titles in self._titles.items():
            found = list(dict.fromkeys(p for title in titles for p in columns_named(header, title)))
            # Of `content` and `comment`, the wrong one would let the other through unread.
            if name == "text" and len(found) > 1 and len(columns_named(header, titles[0])) != 1:
                rivals = ", ".join(quoted(header[place]) for place in found)
                raise InputError(f"Choose the text's column with --column: {rivals}.")
            if found:
                places[name] = found[0]
        return places

    def _lines(self) -> Iterator[FileRow]:
        """Each line that holds anything, as a record's `text`."""
        with open_file(self._path) as file, decoded(file, self.encoding, "surrogateescape") as text:
            lines = iter(lambda: text.readline(MAX_LINE_CHARS), "")
            for number, line in enumerate(lines, 1):
                place, fault = f"Line {number}", ""
                if _is_cut(line):
                    fault = f"{place} has over {MAX_LINE_CHARS:,} characters."
                    next((rest for rest in lines if not _is_cut(rest)), None)  # to the line's end
                elif number == 1 and "\0" in line:
                    raise InputError(f"{self._path} is not text, or needs its --encoding named.")
                elif _UNDECODED.search(line):
                    fault = f"{place} is not {self.encoding} text. Name the file's --encoding."
                if line := line.removeprefix("\ufeff").strip():
                    yield FileRow(place, {} if fault else {"text": line}, fault)


def _is_cut(line: str) -> bool:
    return len(line) == MAX_LINE_CHARS and not line.endswith(("\n", "\r"))
