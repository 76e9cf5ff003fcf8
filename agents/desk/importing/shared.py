"""What the desk's importers share: column titles, and their options of `handrail import`."""

from typing import Annotated, Literal

import typer

from handrail.importing import Field

CURRENCY = Field("currency", "currency_code ccy 币种 货币 币别")

AMOUNT_TITLES = "total total_amount grand_total 金额 总金额 总额 交易金额"
DATE_TITLES = "transaction_date transaction_time 交易时间 交易日期 交易创建时间"

Duplicates = Annotated[
    Literal["skip", "keep"] | None, typer.Option(help="Settles a row that is there twice.")
]
AmountOf = Annotated[
    Literal["row", "order"] | None,
    typer.Option(help="Whether an order's rows are added up, or each repeats its total."),
]
Spending = Annotated[
    Literal["positive", "negative"] | None, typer.Option(help="The sign of spending in the file.")
]


def order_options(amount_of: AmountOf = None, duplicates: Duplicates = None) -> None: ...


def expense_options(spending: Spending = None, duplicates: Duplicates = None) -> None: ...
