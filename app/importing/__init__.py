"""Bringing records in from a spreadsheet. These names are public, for an agent's importer."""

from handrail.importing.directory import USER_TITLES, Directory
from handrail.importing.fields import Field
from handrail.importing.importer import Importer
from handrail.importing.money import read_money
from handrail.importing.records import Batch, Record, once_each
from handrail.importing.sheet import Sheet
from handrail.importing.totals import report_totals
from handrail.tabular.cells import Cell, as_text, folded, quoted
from handrail.tabular.numbers import NUMBERS
from handrail.tabular.records import TEXT_TITLES, FileRow, RecordFile
from handrail.tabular.table import column_key

__all__ = [
    "NUMBERS",
    "TEXT_TITLES",
    "USER_TITLES",
    "Batch",
    "Cell",
    "Directory",
    "Field",
    "FileRow",
    "Importer",
    "Record",
    "RecordFile",
    "Sheet",
    "as_text",
    "column_key",
    "folded",
    "once_each",
    "quoted",
    "read_money",
    "report_totals",
]
