"""The shop's policy as code. What is checked here needs no room in the prompt."""

from collections.abc import Sequence
from decimal import Decimal

from handrail import BusinessError, ToolContext

from .shop import Customer, Item, Order, Payment, PaymentMethod, Product, find, own_order


def order_that_is(context: ToolContext, order_id: str, status: str) -> Order:
    order = own_order(context, order_id)
    if order.status != status:
        raise BusinessError(
            f"Order {order_id} is {order.status}, and this is only for one that is {status}.",
            "Tell the customer.",
        )
    return order


def items_of(order: Order, item_ids: Sequence[str]) -> list[Item]:
    """An id given twice must be in the order twice."""
    left, chosen = list(order.items), []
    for item_id in item_ids:
        place = next((n for n, item in enumerate(left) if item.item_id == item_id), None)
        if place is None:
            raise BusinessError(f"Order {order.order_id} has no item {item_id}, or not that many.")
        chosen.append(left.pop(place))
    return chosen


def replacements(context: ToolContext, old: Sequence[Item], new_ids: Sequence[str]) -> list[Item]:
    if len(old) != len(new_ids):
        raise BusinessError("Each item needs exactly one replacement.")
    new = []
    for item, new_id in zip(old, new_ids, strict=True):
        variant = find(context, Product, item.product_id).variants.get(new_id)
        if variant is None or not variant.available or new_id == item.item_id:
            raise BusinessError(
                f"{new_id} is not another available variant of the {item.name}.",
                "Call get_product_details to see which are.",
            )
        new.append(item.model_copy(update=variant.model_dump(exclude={"available"})))
    return new


def total(items: Sequence[Item]) -> Decimal:
    return sum((item.price for item in items), Decimal(0))


def method_for(customer: Customer, method_id: str, charge: Decimal = Decimal(0)) -> PaymentMethod:
    method = customer.payment_methods.get(method_id)
    if method is None:
        raise BusinessError(f"{method_id} is not one of the customer's payment methods.")
    if method.balance is not None and method.balance < charge:
        raise BusinessError(
            f"{method_id} holds {dollars(method.balance)}, which is less than {dollars(charge)}.",
            "Ask for another payment method.",
        )
    return method


def settle(customer: Customer, order: Order, method_id: str, charge: Decimal) -> None:
    """A negative charge is a refund."""
    method = method_for(customer, method_id, charge)
    if method.balance is not None:
        method.balance -= charge
    order.payment_history.append(
        Payment(
            transaction_type="payment" if charge > 0 else "refund",
            amount=abs(charge),
            payment_method_id=method_id,
        )
    )


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}"
