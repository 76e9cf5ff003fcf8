"""An import: read and check the whole file, then store it in one transaction."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import tzinfo
from inspect import signature

from handrail.importing.fields import Field, by_field, find_columns
from handrail.importing.records import Batch, store
from handrail.importing.request import ImportReport, ImportRequest
from handrail.importing.rows import MAX_ROWS, data_rows
from handrail.importing.sheet import Sheet
from handrail.storage.errors import InputError
from handrail.storage.sql import Database, Sql, Tables
from handrail.tabular.table import open_table


@dataclass(frozen=True)
class Importer:
    """Reads one kind of file for `handrail import KIND FILE`.

    A second importer of a kind adds columns to it, and reads a file that has its first field.
    """

    kind: str
    fields: Sequence[Field]
    read: Callable[[Sheet, Sql], Batch]
    tables: Sequence[Tables] = ()
    options: Callable[..., None] | None = None
    """A function whose parameters are Typer options. `sheet.request.options` has their values."""

    def takes(self, option: str) -> bool:
        return self.options is not None and option in signature(self.options).parameters


def read_sheet(importers: Sequence[Importer], request: ImportRequest, time_zone: tzinfo) -> Sheet:
    """Read the file's table. A bad file is refused here, before any database is opened."""
    chosen = [importer for importer in importers if importer.kind == request.kind]
    if not chosen:
        kinds = ", ".join(dict.fromkeys(importer.kind for importer in importers))
        raise InputError(f"Can't import {request.kind!r}. Choose from {kinds}.")
    if not request.tenant or request.tenant != request.tenant.strip() or "/" in request.tenant:
        raise InputError(f"--tenant: {request.tenant!r} is blank, padded or holds a slash.")
    for flag, value in request.options.items():
        takers = [importer.kind for importer in importers if importer.takes(flag)]
        if value and request.kind not in takers:
            raise InputError(f"--{flag.replace('_', '-')} is for {' and '.join(takers)} only.")
    return _load([field for importer in chosen for field in importer.fields], request, time_zone)


def import_sheet(importers: Sequence[Importer], db: Database, sheet: Sheet) -> ImportReport:
    request = sheet.request
    first, *others = (importer for importer in importers if importer.kind == request.kind)
    batches = []
    for importer in (first, *(each for each in others if sheet.gives(each.fields[0].name))):
        for tables in importer.tables:
            db.migrate(tables)
        batches.append(importer.read(sheet, db))
    # Only now is the write lock taken, so a slow or bad file never holds up an approval.
    with nullcontext(db) if request.dry_run else db.transaction() as transaction:
        store(transaction, batches, sheet)
    return sheet.report


def _load(fields: Sequence[Field], request: ImportRequest, time_zone: tzinfo) -> Sheet:
    request = replace(
        request,
        columns=by_field(fields, request.columns, "--map"),
        constants=by_field(fields, request.constants, "--set"),
    )
    titles = [*request.columns.values(), *(name for field in fields for name in field.names)]
    report = ImportReport()
    with open_table(
        request.path, titles, encoding=request.encoding, sheet=request.sheet, max_rows=MAX_ROWS
    ) as table:
        places = find_columns(fields, table.header, request)
        by_fields = {field: places[field.name] for field in fields if field.name in places}
        data = data_rows(table, by_fields, request, report)
    report.rows = len(data.rows)
    if table.found_encoding == "gb18030":
        report.note("The file was read as GBK. If it is not Chinese, use --encoding.")
    if not data.rows and not report.skipped:
        report.note("The file has a header, but no rows.")
    sheet = Sheet(
        {f.name: f for f in fields}, table.header, places, data, request, time_zone, report
    )
    for field in fields:
        if field.name in places:
            report.sources[field.name] = sheet.where(field.name)
        elif field.name in request.constants:
            report.sources[field.name] = f"{request.constants[field.name]} (--set)"
        elif field.default:
            report.sources[field.name] = f"{field.default} (the default)"
    return sheet
