"""Telling the rows of data from the totals, units and remarks among them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from handrail.importing.fields import Field, named_column
from handrail.importing.request import ImportReport, ImportRequest
from handrail.tabular.cells import Cell, Row, as_text, folded, quoted
from handrail.tabular.currencies import currencies_of
from handrail.tabular.dates import DATES
from handrail.tabular.numbers import NUMBERS
from handrail.tabular.table import Table, too_many_rows
from handrail.tabular.units import Unit, as_unit

MAX_ROWS = 200_000

_TOTAL = re.compile(
    r"\W{0,3}(?:(?:(?:grand|sub)[ -]?)?totals?|sum|summe|gesamt|[合总小共] *计|汇总)"
    r"(?:$|[\s:：(（])",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"[^\d:：][^:：]{0,30}[:：]")
_IDENTIFIER = re.compile(r"[\w.@/+-]+", re.ASCII)


@dataclass
class DataRows:
    rows: dict[int, tuple[Cell, ...]] = field(default_factory=dict)
    """The cells of each row of data, by line."""
    units: dict[int, Unit] = field(default_factory=dict)
    """What a row of units below the header gave, by column."""
    totals: dict[int, list[Cell]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """The texts above, among and below the rows."""


def data_rows(
    table: Table, places: Mapping[Field, int], request: ImportRequest, report: ImportReport
) -> DataRows:
    wanted = {named_column(table.header, name): _plain(cell) for name, cell in request.only.items()}
    data = DataRows(remarks=[_joined(row) for row in table.preamble])
    for count, row in enumerate(table.rows, 1):
        if count > MAX_ROWS:
            raise too_many_rows(MAX_ROWS)
        texts = [as_text(cell) for cell in row.cells if cell != ""]
        if count == 1 and all(_is_unit(text) for text in texts):
            units = (as_unit(as_text(cell)) for cell in row.cells)
            data.units = {place: unit for place, unit in enumerate(units) if unit}
            data.remarks += texts if len(texts) == 1 and row.cells[0] != "" else []
        elif row.cells == table.header or _is_remark(row, texts, places):
            left_out = f"Line {row.line} is not data, and was left out: {quoted(' '.join(texts))}."
            report.note(left_out, "lines that are not data")
            data.remarks.append(_joined(row))
            data.totals |= {row.line: row.cells} if _TOTAL.match(texts[0]) else {}
        elif all(_plain(as_text(row.cells[place])) == value for place, value in wanted.items()):
            data.rows[row.line] = tuple(row.cells)
        else:
            report.skipped += 1
    if report.skipped:
        report.note(f"Rows left out by --only: {report.skipped:,}.")
    return data


def _is_remark(row: Row, texts: list[str], places: Mapping[Field, int]) -> bool:
    """Whether the row is a total, a rule or a note. A broken row of data is none of these."""
    dates = [row.cells[place] for each, place in places.items() if each.holds == "date"]
    amounts = [row.cells[place] for each, place in places.items() if each.holds == "money"]
    if _TOTAL.match(texts[0]):
        words = [text for text in texts[1:] if not (_is_unit(text) or re.search(r"\d", text))]
        return not words and not any(map(DATES.readings, dates))
    if not any(map(folded, texts)):  # a rule of dashes
        return True
    if len(row.cells) == 1 or len(texts) > 2:
        return False
    if any(map(DATES.readings, dates)) or any(map(NUMBERS.readings, amounts)):
        return False
    if len(texts) == 1:
        return not _IDENTIFIER.fullmatch(texts[0])
    return bool(dates or amounts) and bool(_LABELLED.match(texts[0]))


def _is_unit(text: str) -> bool:
    if re.fullmatch(r"\w{1,3}", text, re.ASCII):  # a bare `k` or `000` may be somebody's id
        return bool(currencies_of(text))
    return not folded(text) or bool(as_unit(text))


def _joined(row: Row) -> str:
    return " ".join(as_text(cell) for cell in row.cells if cell != "")[:1_000]


def _plain(text: str) -> str:
    return text.strip().casefold()
