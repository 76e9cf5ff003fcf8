"""Amounts as the file means them: in its unit and currency, with or without what was refunded."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from handrail.importing.scales import currency_of_column, scale_of
from handrail.importing.sheet import Sheet
from handrail.storage.errors import InputError
from handrail.tabular.cells import Cell, quoted
from handrail.tabular.currencies import currencies_of
from handrail.tabular.numbers import NUMBERS, currency_mark

DEFAULT_CURRENCY = "CNY"
MAX_AMOUNT = Decimal(10) ** 12

_REFUNDED = re.compile(
    r"(.{1,40}?) ?[(（]已(?:全额退款|(?:部分)?退款[:： ]*([^()（）]{1,40}))[)）]"
)


class Money(NamedTuple):
    """What a field of amounts holds, by line."""

    field: str
    amounts: dict[int, Decimal]
    """The blanks of an optional field are left out."""
    currencies: dict[int, str]
    assumed: list[str]
    """For `Batch.assumed`: it has `currency` if the file states none."""

    def on(self, lines: Iterable[int]) -> "Money":
        """Only the amounts on these lines."""
        return self._replace(amounts={line: self.amounts[line] for line in lines})


def read_money(sheet: Sheet, name: str) -> Money:
    """A row's currency is in its own field, beside its amount or in the title; or else is CNY."""
    paid, refunds = {line: cell for line, cell in sheet.cells(name).items() if cell != ""}, {}
    for line, cell in paid.items():
        if isinstance(cell, str) and (match := _REFUNDED.fullmatch(cell)):
            if sheet.request.refunded is None:
                fault = f"{quoted(cell)} has a refund in it. Take what is left with --refunded"
                fix = "subtract, or what was first paid with --refunded ignore."
                raise sheet.refusal(name, line, f"{fault} {fix}")
            paid[line], refunds[line] = match[1], match[2] or match[1]
    amounts, unit = _amounts(sheet, name, paid, refunds), currency_of_column(sheet, name)
    marks = {line: currency_mark(paid.get(line, "")) or unit for line in sheet.data.rows}
    signs, given = set(marks.values()) - {""}, sheet.gives("currency")
    foreign = any(DEFAULT_CURRENCY not in currencies_of(sign) for sign in signs)
    codes = {}
    for line, named in sheet.texts("currency").items():
        if line in paid and not (named or marks[line]) and (given or foreign):
            fix = "Fill it in." if given else "Write it beside the amount, or use --set currency=…"
            raise InputError(f"Line {line} has no currency, though the file names some. {fix}")
        codes[line] = _code(sheet, name, line, named, marks[line])
    if codes and not given:
        origin = "from the file" if signs else "the default"
        sheet.report.sources["currency"] = f"{', '.join(sorted(set(codes.values())))} ({origin})"
    return Money(name, amounts, codes, [] if given or signs else ["currency"])


def _amounts(
    sheet: Sheet, name: str, paid: Mapping[int, Cell], refunds: Mapping[int, Cell]
) -> dict[int, Decimal]:
    # Together, so that the column as a whole settles its decimal mark.
    cells = [*paid.items(), *refunds.items()]
    numbers = NUMBERS.read(cells, lambda line: sheet.where(name, line), sheet.request.decimal)
    amounts = dict(zip(paid, numbers, strict=False))
    if sheet.request.refunded == "subtract":
        for line, refund in zip(refunds, numbers[len(paid) :], strict=True):
            amounts[line] -= abs(refund).copy_sign(amounts[line])
    if (scale := scale_of(sheet, name) if amounts else 1) != 1:
        sheet.report.sources[name] += f", times {scale:,f}"
    for line, cell in paid.items():
        amounts[line] *= scale
        if abs(amounts[line]) >= MAX_AMOUNT:
            raise sheet.refusal(name, line, f"{quoted(cell)} is too large for an amount.")
    return amounts


def _code(sheet: Sheet, name: str, line: int, named: str, mark: str) -> str:
    """A row's currency, from its currency field (`named`) and the sign on its amount (`mark`)."""
    codes = currencies_of(named or mark or DEFAULT_CURRENCY)
    if not codes:
        if not re.fullmatch("[A-Za-z]{3}", named):
            raise sheet.refusal("currency", line, f"{quoted(named)} is not a code such as USD.")
        return named.upper()
    if mark and not (codes := tuple(code for code in codes if code in currencies_of(mark))):
        raise sheet.refusal(name, line, f"the amount is in {mark}, but its currency is {named}.")
    if len(codes) > 1 and DEFAULT_CURRENCY not in codes:
        fault = f"{quoted(named or mark)} is ambiguous: it may be {', '.join(codes[:3])} or another"
        fix = f"Choose with --set currency={codes[0]}."
        raise sheet.refusal("currency" if named else name, line, f"{fault}. {fix}")
    return codes[0]
