"""The shop's records. They live in Handrail's database, so each write happens exactly once."""

from collections import defaultdict
from decimal import Decimal
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel

from handrail import BusinessError, Denied, Param, Sql, Tables, ToolContext

SHOP_TABLES = Tables(
    "retail",
    {
        "001_records": """
CREATE TABLE retail_records (
    tenant TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, version BIGINT NOT NULL,
    body TEXT NOT NULL, PRIMARY KEY (tenant, kind, id)
)"""
    },
)

UserId = Annotated[str, Param("A customer's id, such as ann_lee_1234.", identifier=True)]
OrderId = Annotated[str, Param("An order's id with its #, such as #W0000000.", identifier=True)]
Zip = Annotated[str, Param("A postal code.", identifier=True, sensitive=True)]


class Address(BaseModel):
    address1: str
    address2: str
    city: str
    state: str
    zip: str
    country: str

    def __str__(self) -> str:
        return ", ".join(part for _, part in self if part)


class PaymentMethod(BaseModel, extra="allow"):
    id: str
    source: Literal["gift_card", "credit_card", "paypal"]
    balance: Decimal | None = None
    """Only a gift card has one."""


class Customer(BaseModel):
    user_id: str
    name: dict[str, str]
    address: Address
    email: str
    payment_methods: dict[str, PaymentMethod]
    orders: list[str]


class Variant(BaseModel):
    item_id: str
    options: dict[str, str]
    available: bool
    price: Decimal


class Product(BaseModel):
    product_id: str
    name: str
    variants: dict[str, Variant]


class Item(BaseModel):
    name: str
    product_id: str
    item_id: str
    price: Decimal
    options: dict[str, str]


class Payment(BaseModel):
    transaction_type: Literal["payment", "refund"]
    amount: Decimal
    payment_method_id: str


class Order(BaseModel):
    order_id: str
    user_id: str
    address: Address
    items: list[Item]
    status: str
    fulfillments: list[dict[str, list[str]]]
    payment_history: list[Payment]
    cancel_reason: str | None = None
    return_items: list[str] | None = None
    return_payment_method_id: str | None = None
    exchange_items: list[str] | None = None
    exchange_new_items: list[str] | None = None
    exchange_payment_method_id: str | None = None
    exchange_price_difference: Decimal | None = None

    def paid(self) -> dict[str, Decimal]:
        """By payment method, less refunds."""
        net: dict[str, Decimal] = defaultdict(Decimal)
        for entry in self.payment_history:
            sign = 1 if entry.transaction_type == "payment" else -1
            net[entry.payment_method_id] += sign * entry.amount
        return {method: amount for method, amount in net.items() if amount}


Record = Customer | Product | Order
R = TypeVar("R", Customer, Product, Order)

_KEYS = {Customer: "user_id", Product: "product_id", Order: "order_id"}


def save(db: Sql, tenant: str, record: Record) -> None:
    db.execute(
        "INSERT INTO retail_records VALUES (?, ?, ?, 1, ?) ON CONFLICT (tenant, kind, id)"
        " DO UPDATE SET body = excluded.body, version = retail_records.version + 1",
        tenant,
        type(record).__name__,
        getattr(record, _KEYS[type(record)]),
        record.model_dump_json(),
    )


def find(context: ToolContext, kind: type[R], key: str) -> R:
    query = "SELECT body FROM retail_records WHERE tenant = ? AND kind = ? AND id = ?"
    if body := context.db.value(query, context.tenant, kind.__name__, key):
        return kind.model_validate_json(body)
    raise BusinessError(f"There is no {kind.__name__.lower()} {key}.", "Check the id.")


def catalogue(context: ToolContext) -> list[Product]:
    query = "SELECT body FROM retail_records WHERE tenant = ? AND kind = 'Product' ORDER BY id"
    rows = context.db.rows(query, context.tenant)
    return [Product.model_validate_json(row["body"]) for row in rows]


def own_profile(context: ToolContext, user_id: str | None = None) -> Customer:
    if user_id not in (None, context.user_id):
        raise Denied("That is not the signed-in customer's account.")
    return find(context, Customer, context.user_id)


def own_order(context: ToolContext, order_id: str) -> Order:
    order = find(context, Order, order_id)
    if order.user_id != context.user_id:
        raise Denied("That order is another customer's.")
    return order
