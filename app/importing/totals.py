"""Adds up the imported amounts, and compares them with the file's own totals rows."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from handrail.importing.money import Money
from handrail.importing.records import Record, from_cents
from handrail.importing.scales import scale_of
from handrail.importing.sheet import Sheet
from handrail.tabular.cells import quoted
from handrail.tabular.numbers import NUMBERS

Sums = defaultdict[tuple[str, str], Decimal]
"""By currency, and by which amounts count: all, those above zero or those below."""


def report_totals(
    sheet: Sheet, counted: Money, records: Iterable[Record], noun: str, column: str = "amount_cents"
) -> None:
    """`counted` has the amounts of the rows that the records were made from, without repeats."""
    if counted.field in sheet.places and sheet.data.totals and not sheet.request.only:
        _check_totals_rows(sheet, counted)
    sheet.report.noun, cents = noun, defaultdict(list)
    for record in records:
        cents[record.values["currency"]].append(record.values[column])
    for currency, amounts in sorted(cents.items()):
        sheet.report.totals[currency] = (len(amounts), from_cents(sum(amounts)))


def _check_totals_rows(sheet: Sheet, counted: Money) -> None:
    """A totals row may be for the whole file, or for the rows up to its neighbour on one side."""
    borders = list(sheet.data.totals)
    whole: Sums = defaultdict(Decimal)
    parts: list[Sums] = [defaultdict(Decimal) for _ in range(len(borders) + 1)]
    for line, amount in counted.amounts.items():
        for sums in (whole, parts[bisect(borders, line)]) if amount else ():
            sums[counted.currencies[line], "all"] += amount
            sums[counted.currencies[line], "above" if amount > 0 else "below"] += amount
    added = [f"{total:,.2f} {code}" for (code, which), total in whole.items() if which == "all"]
    scale = scale_of(sheet, counted.field)
    for at, (line, cells) in enumerate(sheet.data.totals.items()):
        cell = cells[sheet.places[counted.field]]
        stated = {abs(value) * scale for value in NUMBERS.readings(cell).values()}
        ours = [abs(total) for sums in (whole, *parts[at : at + 2]) for total in sums.values()]
        if stated and not any(abs(a - b) <= scale / 200 for a in stated for b in ours):
            sheet.report.note(
                f"The total on line {line}, {quoted(cell)}, disagrees with the rows, which "
                f"add up to {' and '.join(added) or 0}. Check the file for missing or extra rows.",
                "totals that disagree",
            )
