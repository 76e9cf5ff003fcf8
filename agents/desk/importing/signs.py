"""Telling spending from money that came back, which card and bank exports mark in many ways."""

import re
from decimal import Decimal

from handrail import InputError
from handrail.importing import NUMBERS, Cell, Field, Sheet, as_text, folded, quoted

FIELDS = (
    Field(
        "direction",
        "debit_credit credit_debit debit_or_credit credit_or_debit credit_debit_indicator "
        "debit_credit_indicator dr_cr cr_dr 借贷 借贷标志 借贷标识 借贷方向 收支",
    ),
    Field(
        "credit",
        loose_titles="credit_amount credits money_in paid_in 贷方金额 收入金额 存入金额",
        holds="money",
    ),
)
DEBIT_TITLES = "debit debit_amount debits money_out paid_out 借方金额 支出金额"

_DEBIT_WORDS = "debit dr db dbit sale purchase charge fee 借 借方 借记 消费"
_CREDIT_WORDS = "credit cr crdt refund return 贷 贷方 贷记 退款 退货"
_IS_CREDIT = dict.fromkeys(_DEBIT_WORDS.split(), False) | dict.fromkeys(_CREDIT_WORDS.split(), True)
# These tell the direction only in a column that is known to hold it.
_IS_CREDIT_IF_MAPPED = {
    **_IS_CREDIT,
    **dict.fromkeys(["", "d", "支出", "不计收支", "其他"], False),
    **dict.fromkeys(["c", "收入"], True),
}
_MARKED = re.compile(r"(.{0,40}[^a-z ]) ?(cr|dr)\.?", re.IGNORECASE)


def with_one_amount_column(sheet: Sheet) -> tuple[Sheet, set[int]]:
    """The sheet with each row's bare amount in the amount's column, and the lines of credits."""
    credits, amounts = _marked_as_credits(sheet), {}
    if "amount" not in sheet.places:
        return sheet, credits
    credit_column = sheet.cells("credit")
    for line, amount in sheet.cells("amount", required=False).items():
        credit = credit_column[line]
        if any(_sizes(credit)):
            if any(_sizes(amount)) and _sizes(amount) != _sizes(credit):
                fault = f"the row has both {quoted(amount)} and a credit. If that is no refund"
                raise sheet.refusal("credit", line, f"{fault}, use --set credit=0.")
            amounts[line] = credit
            credits.add(line)
        elif credit != "" and not _sizes(credit) and _sizes(amount) == {0}:  # or it counts as 0
            raise sheet.refusal("credit", line, f"{quoted(credit)} is not a number.")
        elif isinstance(amount, str) and (marked := _MARKED.fullmatch(amount)):
            amounts[line] = marked[1]
            credits.update([line] if _IS_CREDIT[marked[2].lower()] else [])
    return sheet.with_cells("amount", amounts), credits


def as_spending(sheet: Sheet, amounts: dict[int, Decimal], credits: set[int]) -> dict[int, Decimal]:
    """Spending above zero, and what came back below."""
    if sheet.request.options.get("spending") is None:
        _check_spending_is_positive(sheet, [a for at, a in amounts.items() if at not in credits])
        if not sheet.gives("direction"):
            _check_no_column_marks_credits(sheet, amounts, credits)
    sign = -1 if sheet.request.options.get("spending") == "negative" else 1
    signed = {
        at: -abs(amount) if at in credits else sign * amount for at, amount in amounts.items()
    }
    if refunds := [line for line, amount in signed.items() if amount < 0]:
        sheet.report.note(
            f"Refunds and other credits, such as line {refunds[0]}, count against spending: "
            f"{len(refunds):,} of them. Leave out any that are income, or payments to the card."
        )
    return signed


def _marked_as_credits(sheet: Sheet) -> set[int]:
    """The lines whose `direction` says that the money came back."""
    if not sheet.gives("direction"):
        return set()
    words, title = sheet.texts("direction"), sheet.title("direction")
    for line, word in words.items():
        if folded(word) not in _IS_CREDIT_IF_MAPPED:
            fault = f"{quoted(word)} is not debit or credit. To go by the amounts' signs alone"
            raise sheet.refusal("direction", line, f"{fault}, use --set direction=debit.")
    # Alipay and WeChat Pay bills also list income, and moves between one's own accounts.
    if folded(title) == "收支" and (others := sum(word != "支出" for word in words.values())):
        sheet.report.note(
            f"Rows that column {quoted(title)} does not mark as spending are taken as "
            f"claims too: {others:,} of them. --only {title}=支出 leaves them out."
        )
    return {line for line, word in words.items() if _IS_CREDIT_IF_MAPPED[folded(word)]}


def _check_spending_is_positive(sheet: Sheet, amounts: list[Decimal]) -> None:
    below, above = sum(amount < 0 for amount in amounts), sum(amount > 0 for amount in amounts)
    if below > above or sum(amounts) < 0:
        raise InputError(
            f"In {sheet.where('amount')}, {below:,} of {len(amounts):,} amounts are negative. "
            "If those are spending, use --spending negative. If they are refunds, use "
            "--spending positive."
        )


def _check_no_column_marks_credits(
    sheet: Sheet, amounts: dict[int, Decimal], credits: set[int]
) -> None:
    """Refuse an unmapped column that says `Credit`: it may mark refunds, or name a kind of card."""
    others = set(sheet.places.values()) - {sheet.places.get("category")}
    for place in sorted(set(range(len(sheet.header))) - others):
        written = {line: as_text(cells[place]) for line, cells in sheet.data.rows.items()}
        words = set(map(str.casefold, written.values()))
        if not any(map(_IS_CREDIT.get, words)):
            continue
        if not words <= _IS_CREDIT_IF_MAPPED.keys() and False not in map(_IS_CREDIT.get, words):
            continue  # a category called Refund, among others
        for line, word in written.items():
            if _IS_CREDIT.get(word.casefold()) and amounts[line] > 0 and line not in credits:
                mapping = f"direction={sheet.header[place] or f'#{place + 1}'}"
                raise InputError(
                    f"Line {line} says {quoted(word)}, but its amount is positive. "
                    f"If such rows are refunds, use --map {quoted(mapping)}. If they are spending, "
                    "use --spending positive."
                )


def _sizes(cell: Cell) -> set[Decimal]:
    """What the cell may be as a number, without its sign."""
    return set(map(abs, NUMBERS.readings(cell).values())) if cell != "" else set()
