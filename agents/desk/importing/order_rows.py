"""Orders on several rows: each row has its item's amount, or the order's total, or none."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from handrail import InputError
from handrail.importing import Cell, Sheet, column_key, folded, quoted

TOTAL_TITLES = "order_amount order_total grand_total 订单金额 订单总额"

Orders = dict[str, list[int]]
"""The lines of each order, by its number."""


def grouped(sheet: Sheet) -> Orders:
    orders = defaultdict(list)
    for line, number in sheet.identifiers("order_no", longest=64).items():
        orders[number.upper()].append(line)
    return orders


def filled_in(sheet: Sheet, orders: Orders) -> tuple[Sheet, set[int]]:
    """The sheet with each order's blanks filled from its other rows, and the lines with no amount.

    Among amounts for each item, though, a blank is a missing one, and stays to be refused.
    """
    if not (several := [lines for lines in orders.values() if len(lines) > 1]):
        return sheet, set()
    columns = {name: sheet.cells(name, required=False) for name in sheet.places}
    amounts, amount_of = columns.get("amount", {}), sheet.request.options.get("amount_of")
    unpriced = {line for line, amount in amounts.items() if amount == ""}
    if unpriced and amount_of != "order":
        priced = ({sheet.data.rows[at] for at in lines if at not in unpriced} for lines in several)
        if amount_of == "row" or any(len(rows) > 1 for rows in priced):
            del columns["amount"]
        else:
            _check_blanks_are_meant(sheet, several, columns)
    for name, cells in columns.items():
        filled: dict[int, Cell] = {}
        for lines in several:
            given = next((cells[line] for line in lines if cells[line] != ""), "")
            filled |= {line: given for line in lines if cells[line] == ""}
        sheet = sheet.with_cells(name, filled)
    return sheet, unpriced


def _check_blanks_are_meant(
    sheet: Sheet, several: list[list[int]], columns: Mapping[str, Mapping[int, Cell]]
) -> None:
    """Refuse a blank amount, unless it follows a total or its row has other blanks too."""
    is_total = re.search("(?i)total|总|合计|订单金额", sheet.title("amount"))
    for lines in several:
        for line in (line for line in lines if columns["amount"][line] == ""):
            blanks = sum(cells[line] == "" for cells in columns.values())
            if line == lines[0] or not (is_total or blanks > 1):
                fix = "If another row has the total of the whole order, use --amount-of order."
                raise sheet.refusal("amount", line, f"there is no amount. {fix}")


def counted(
    sheet: Sheet, orders: Orders, amounts: Mapping[int, Decimal], dates: Mapping[int, object]
) -> dict[int, Decimal]:
    """The amounts that make up the orders, by line. `amounts` lacks the rows that had none."""
    amount_of, several = sheet.request.options.get("amount_of"), _with_several(orders, amounts)
    if amount_of == "order":
        left_out = _after_the_first(several, amounts)
    else:
        left_out = _pasted_twice(sheet, several)
    amounts = {line: amount for line, amount in amounts.items() if line not in left_out}
    if amount_of is None:
        _check_is_no_repeated_total(sheet, _with_several(several, amounts), amounts, dates)
    return amounts


def note_several_rows(sheet: Sheet, orders: Orders, amounts: Mapping[int, Decimal]) -> None:
    summed, ways = _with_several(orders, amounts), defaultdict(list)
    for number in (number for number, lines in orders.items() if len(lines) > 1):
        ways["the sum of their amounts" if number in summed else "their amount once"].append(number)
    for way, numbers in ways.items():
        sheet.report.note(
            f"Orders on several rows, such as {quoted(numbers[0])}, got {way} and their earliest "
            f"date: {len(numbers):,} of them."
        )


def _with_several(orders: Orders, amounts: Mapping[int, Decimal]) -> Orders:
    """The orders that have several of these amounts, with only the lines that hold them."""
    priced = ((number, [at for at in lines if at in amounts]) for number, lines in orders.items())
    return {number: lines for number, lines in priced if len(lines) > 1}


def _after_the_first(orders: Orders, amounts: Mapping[int, Decimal]) -> set[int]:
    for number, (first, *rest) in orders.items():
        for line in rest:
            if amounts[line] != amounts[first]:
                raise InputError(
                    f"Order {quoted(number)} has the total {amounts[first]} on line {first}, but "
                    f"{amounts[line]} on line {line}. Correct the file, or add up its rows with "
                    "--amount-of row."
                )
    return {line for lines in orders.values() for line in lines[1:]}


def _pasted_twice(sheet: Sheet, orders: Orders) -> set[int]:
    """The lines that repeat an earlier row. Where they may be items, --duplicates must decide."""
    if (duplicates := sheet.request.options.get("duplicates")) == "keep":
        return set()
    firsts: dict[object, int] = {}
    repeats = {}
    for line in (line for lines in orders.values() for line in lines):
        if (first := firsts.setdefault(sheet.data.rows[line], line)) != line:
            repeats[line] = first
    rows_are_items = len(firsts) > len(orders) or sheet.request.options.get("amount_of") == "row"
    for line, first in repeats.items():
        if rows_are_items and duplicates is None:
            raise InputError(
                f"Line {line} is the same as line {first}. Count it once with --duplicates skip, "
                "or as a second item with --duplicates keep."
            )
        sheet.report.skip_repeat(line, first)
    return set(repeats)


def _check_is_no_repeated_total(
    sheet: Sheet, orders: Orders, amounts: Mapping[int, Decimal], dates: Mapping[int, object]
) -> None:
    """Refuse amounts that look like an order's total, repeated on each of its rows."""
    is_total = "amount" not in sheet.places
    is_total |= column_key(sheet.title("amount")) in map(folded, TOTAL_TITLES.split())
    repeating = [
        (number, lines)
        for number, lines in orders.items()
        if len({amounts[line] for line in lines}) == 1
        and (is_total or len({dates[line] for line in lines}) == 1)
        and amounts[lines[0]]
    ]
    if repeating and (is_total or 2 * len(repeating) >= len(orders)):
        number, lines = repeating[0]
        raise InputError(
            f"Order {quoted(number)} has {amounts[lines[0]]} on each of its {len(lines)} rows, "
            f"from line {lines[0]}. If {sheet.where('amount')} is the order's total, use "
            "--amount-of order. If it is each item's, add them up with --amount-of row."
        )
