"""Orders. The rows that share a number are the lines of one order."""

from decimal import Decimal
from itertools import product

from handrail import InputError, Sql
from handrail.agents.desk.importing import order_rows
from handrail.agents.desk.importing.shared import (
    AMOUNT_TITLES,
    CURRENCY,
    DATE_TITLES,
    order_options,
)
from handrail.agents.desk.orders.store import ORDER_TABLES
from handrail.extending import Row, clock
from handrail.importing import (
    USER_TITLES,
    Batch,
    Directory,
    Field,
    Importer,
    Record,
    Sheet,
    quoted,
    read_money,
    report_totals,
)

FIELDS = (
    Field(
        "order_no",
        "order_id order_number order_num 订单号 订单编号 订单ID",
        "交易订单号 交易单号 交易号 单号 order",
        required=True,
    ),
    Field(
        "owner",
        f"owner_id {USER_TITLES} 下单人 所有者",
        "customer_id customer buyer 买家会员名 买家 客户",
        required=True,
    ),
    Field("status", "order_status 状态 订单状态", "交易状态 当前状态", required=True),
    Field(
        "amount",
        f"{AMOUNT_TITLES} {order_rows.TOTAL_TITLES} total_price",
        "sales 实付金额 销售额",
        required=True,
        holds="money",
    ),
    CURRENCY,
    Field(
        "created_at",
        "order_date order_time ordered_at created created_on created_date 下单时间 下单日期 "
        "订单日期 订单时间 订单创建时间 创建时间 创建日期",
        f"date 日期 {DATE_TITLES}",
        required=True,
        holds="date",
    ),
)

# In the order of an order's life. Shops say 交易成功 once the buyer has the goods.
STATUS_WORDS = {
    "PENDING": "unpaid awaiting_payment pending_payment 待付款 待支付 未付款 未支付 等待付款 "
    "等待买家付款",
    "PAID": "awaiting_shipment 已付款 已支付 支付成功 付款成功 待发货 等待发货 买家已付款 "
    "买家已付款，等待卖家发货",
    "SHIPPED": "dispatched in_transit 已发货 运输中 待收货 等待确认收货 卖家已发货 "
    "卖家已发货，等待买家确认",
    "DELIVERED": "completed complete received 已送达 已签收 已收货 已完成 交易成功 交易完成",
    "CANCELLED": "canceled refunded void 已取消 取消 已关闭 交易关闭 已退款 退款成功 已全额退款",
}


def _why_kept(stored: Row, changes: Row) -> str | None:
    """Why a stored order must not take the file's changes, which may be out of date."""
    if stored["status"] == "CANCELLED":
        return "A cancelled order is never changed."
    life = list(STATUS_WORDS)
    if "status" in changes and life.index(changes["status"]) < life.index(stored["status"]):
        return "An order never goes back to an earlier status."
    return None


def read(sheet: Sheet, db: Sql) -> Batch:
    orders = order_rows.grouped(sheet)
    sheet, unpriced = order_rows.filled_in(sheet, orders)
    moments, money = sheet.moments("created_at"), read_money(sheet, "amount")
    rows = sheet.by_row(
        owner=Directory(db, sheet.request.tenant).user_ids(sheet, "owner"),
        status=sheet.statuses(STATUS_WORDS),
        currency=money.currencies,
    )
    for number, (first, *rest) in orders.items():
        for line, (name, value) in product(rest, rows[first].items()):
            if (other := rows[line][name]) != value:
                raise InputError(
                    f"Order {quoted(number)} has {name} {quoted(value)} on line {first}, but "
                    f"{quoted(other)} on line {line}. Correct the file, or use --set {name}=…"
                )
    amounts = {line: amount for line, amount in money.amounts.items() if line not in unpriced}
    counted = order_rows.counted(sheet, orders, amounts, moments)
    totals = {n: Decimal(sum(counted.get(at, 0) for at in lines)) for n, lines in orders.items()}
    records = []
    for number, cents in sheet.in_cents(totals).items():
        line, created_at = orders[number][0], min(moments[at] for at in orders[number])
        if cents < 0:
            raise sheet.refusal("amount", line, f"order {quoted(number)} is below zero.")
        values = {**rows[line], "amount_cents": cents, "created_at": clock.stamp(created_at)}
        records.append(Record(line, number, values))
    order_rows.note_several_rows(sheet, orders, counted)
    report_totals(sheet, money.on(counted), records, "order")
    return Batch("orders", "order_no", "order", records, money.assumed, _why_kept)


IMPORTER = Importer("orders", FIELDS, read, [ORDER_TABLES], order_options)
