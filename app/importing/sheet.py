"""A file's rows of data, read one field at a time. Every refusal names its line and column."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, Self, TypeVar

from handrail.importing.fields import Field
from handrail.importing.request import ImportReport, ImportRequest
from handrail.importing.rows import DataRows
from handrail.storage.errors import InputError
from handrail.storage.sql import Row
from handrail.tabular.cells import Cell, as_text, folded, quoted
from handrail.tabular.dates import DATES

K = TypeVar("K")

_NOTHING = {"NULL", "null", "\\N", "N/A", "n/a", "#N/A", "NaN", "/", "-", "--"}
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_KEPT_AS_TEXT = re.compile(r'="(.*)"|[\'`](.*)')  # how exports stop Excel from reading a number
_SHORTENED = re.compile(r"\d[.,]\d+E\+\d+|\dE\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """The methods that read a field give its values by line, in the file's order."""

    fields: Mapping[str, Field]
    header: list[str]
    places: Mapping[str, int]
    data: DataRows
    request: ImportRequest
    time_zone: tzinfo
    report: ImportReport
    _changed: Mapping[str, dict[int, Cell]] = field(default_factory=dict)

    def gives(self, name: str) -> bool:
        """Whether the file or the user gave this field. A default never replaces what is stored."""
        return name in self.places or name in self.request.constants

    def title(self, name: str) -> str:
        """The title of the field's column, if it has one."""
        return self.header[self.places[name]] if name in self.places else ""

    def where(self, name: str, line: int = 0) -> str:
        if name not in self.places:
            return f"--set {name}"
        return f"Line {line}, " * bool(line) + f"column {quoted(self.title(name))}"

    def refusal(self, name: str, line: int, fault: str) -> InputError:
        return InputError(f"{self.where(name, line)}: {fault}")

    def with_cells(self, name: str, cells: dict[int, Cell]) -> Self:
        """A sheet in which a field has these cells, on their lines, instead of the file's."""
        return replace(self, _changed={**self._changed, name: cells})

    def by_row(self, **columns: Mapping[int, Any]) -> dict[int, Row]:
        """The values of several fields, joined into one row for each line."""
        return {at: {name: of[at] for name, of in columns.items()} for at in self.data.rows}

    def cells(self, name: str, *, required: bool | None = None) -> dict[int, Cell]:
        """A blank is refused if `required`, which is by default what the field says."""
        if (place := self.places.get(name)) is None:
            constant = self.request.constants.get(name, self.fields[name].default)
            cells = dict.fromkeys(self.data.rows, _tidy(constant))
        else:
            cells = {line: _tidy(row[place]) for line, row in self.data.rows.items()}
        cells |= self._changed.get(name, {})
        if self.fields[name].required if required is None else required:
            for line, cell in cells.items():
                if cell == "":
                    raise self.refusal(name, line, f"there is no {name}.")
        return cells

    def texts(self, name: str, longest: int = 200) -> dict[int, str]:
        texts = {line: as_text(cell) for line, cell in self.cells(name).items()}
        for line, text in texts.items():
            if len(text) > longest:
                raise self.refusal(name, line, f"{quoted(text)} is over {longest} characters.")
        return texts

    def identifiers(self, name: str, longest: int = 200) -> dict[int, str]:
        """A field's ids, less what a spreadsheet did to them: `10248.0` is read as `10248`."""
        texts, identifiers = self.texts(name, longest), {}
        for line, cell in self.cells(name).items():
            text = texts[line]
            if _SHORTENED.fullmatch(text) or (isinstance(cell, Decimal) and cell.adjusted() >= 15):
                fault = f"{quoted(text)} was saved as a number and may have lost digits."
                raise self.refusal(name, line, f"{fault} Export the column again as text.")
            if (kept := _KEPT_AS_TEXT.fullmatch(text)) and (kept[1] or kept[2]):
                text = kept[1] or kept[2]
            whole = re.fullmatch(r"(\d+)[.,]0", text)
            identifiers[line] = whole[1] if whole else unicodedata.normalize("NFKC", text)
        return identifiers

    def in_cents(self, amounts: Mapping[K, Decimal]) -> dict[K, int]:
        cents = {at: int((a * 100).to_integral_value(ROUND_HALF_UP)) for at, a in amounts.items()}
        if rounded := [amount for at, amount in amounts.items() if amount * 100 != cents[at]]:
            self.report.note(
                f"Amounts with fractions of a cent, such as {rounded[0]:f}, were rounded half up: "
                f"{len(rounded):,} of them."
            )
        return cents

    def moments(self, name: str) -> dict[int, datetime]:
        """A field's dates and times, in the time zone of the settings."""
        cells, zone = self.cells(name), self.time_zone
        found = DATES.read(cells.items(), lambda at: self.where(name, at), self.request.date_order)
        return {
            line: moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
            for line, moment in zip(cells, found, strict=True)
        }

    def statuses(self, words_by_status: Mapping[str, str]) -> dict[int, str]:
        choices, meanings = ", ".join(words_by_status), meanings_of(words_by_status)
        for word, status in self.request.status_words.items():
            if status.upper() not in words_by_status:
                raise InputError(f"--status-word: {quoted(status)} is not one of {choices}.")
            meanings[folded(word)] = status.upper()
        statuses = {}
        for line, cell in self.cells("status", required=True).items():
            if (word := folded(as_text(cell))) not in meanings:
                fault = f"{quoted(cell)} is not one of {choices}."
                advice = " Say which it means with --status-word WORD=STATUS, or use --set status=…"
                raise self.refusal("status", line, fault + advice * ("status" in self.places))
            statuses[line] = meanings[word]
        return statuses


def meanings_of(words_by_name: Mapping[str, str]) -> dict[str, str]:
    """The name that each folded word stands for, from a table such as {"PAID": "已付款 已支付"}."""
    return {
        folded(w): name for name, words in words_by_name.items() for w in (name, *words.split())
    }


def _tidy(cell: Cell) -> Cell:
    """The cell without invisible characters. A placeholder such as N/A becomes empty."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    return "" if text in _NOTHING else text
