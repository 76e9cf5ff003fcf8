"""Changing orders. Each function plans a change: its preview shows it, and its write saves it."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import wraps
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from handrail import BusinessError, Param, Preview, Tool, ToolContext, tool

from .reads import shown
from .rules import dollars, items_of, method_for, order_that_is, replacements, settle, total
from .shop import Address, Item, OrderId, Record, UserId, Zip, own_profile, save

ItemIds = Annotated[
    list[str],
    Field(min_length=1),
    Param("Item ids from the order, once for each unit; not product ids.", identifier=True),
]
NewItemIds = Annotated[
    list[str], Param("For each of item_ids in turn, the variant to get instead.", identifier=True)
]
MethodId = Annotated[str, Param("A payment method's id from their profile.", identifier=True)]
Street = Annotated[str, Field(min_length=1), "The number and street."]
Unit = Annotated[str, "The suite or apartment, or an empty text."]
City = Annotated[str, Field(min_length=1), "The city."]
State = Annotated[str, "The state, such as CA."]
Country = Annotated[str, "The country, such as USA."]

# Any write makes these true: a return updates an order, and a refund a gift card.
CHANGED = ("updated", "changed", "modified")


class Plan(NamedTuple):
    preview: Preview
    records: Sequence[Record]
    """As they will be. The first is the tool's result."""


def planned(
    identity: str = "order_id", done_words: Sequence[str] = (), **options: Any
) -> Callable[[Callable[..., Plan]], Tool]:
    """One function makes both halves of a write, so that they can't disagree."""

    def define(plan: Callable[..., Plan]) -> Tool:
        def preview(context: ToolContext, **arguments: Any) -> Preview:
            return plan(context, **arguments).preview

        @wraps(plan)
        def write(context: ToolContext, **arguments: Any) -> dict[str, Any]:
            records = plan(context, **arguments).records
            for record in records:
                save(context.db, context.tenant, record)
            return shown(records[0])

        return tool(
            returns="The record as it then stands, once the customer has confirmed.",
            preview=preview,
            identity=[identity],
            done_words=[*done_words, *CHANGED],
            transactional=True,
            **options,
        )(write)

    return define


@planned(
    use_when="The customer wants a whole pending order cancelled.",
    not_when="It has been delivered: use return_delivered_order_items.",
    requires="Their reason.",
    examples={
        "Cancel #W0000000, I no longer need it": {
            "order_id": "#W0000000",
            "reason": "no longer needed",
        }
    },
    done_words=["cancelled", "canceled"],
)
def cancel_pending_order(
    context: ToolContext,
    order_id: OrderId,
    reason: Annotated[Literal["no longer needed", "ordered by mistake"], "No other is accepted."],
) -> Plan:
    customer, order = own_profile(context), order_that_is(context, order_id, "pending")
    refunds = order.paid()
    for method_id, amount in refunds.items():
        settle(customer, order, method_id, -amount)
    order.status, order.cancel_reason = "cancelled", reason
    money = " and ".join(_money(-amount, method_id) for method_id, amount in refunds.items())
    preview = Preview(
        f"Cancel order {order_id} ({reason}), and {money}",
        facts={"refunds": refunds},
        changes={"status": ("pending", order.status)},
    )
    return Plan(preview, [order, customer])


@planned(
    use_when="A pending order should ship to another address.",
    not_when="They mean their default address: use modify_user_address.",
    requires="The whole new address.",
)
def modify_pending_order_address(
    context: ToolContext,
    order_id: OrderId,
    address1: Street,
    address2: Unit,
    city: City,
    state: State,
    country: Country,
    zip: Zip,
) -> Plan:
    order = order_that_is(context, order_id, "pending")
    old = order.address
    order.address = new = Address(
        address1=address1, address2=address2, city=city, state=state, country=country, zip=zip
    )
    changes = {"address": (str(old), str(new))}
    return Plan(Preview(f"Ship order {order_id} to {new}", changes=changes), [order])


@planned(
    identity="user_id",
    use_when="The customer's default address should change.",
    not_when="They mean one order: use modify_pending_order_address.",
    requires="The whole new address.",
)
def modify_user_address(
    context: ToolContext,
    user_id: UserId,
    address1: Street,
    address2: Unit,
    city: City,
    state: State,
    country: Country,
    zip: Zip,
) -> Plan:
    customer = own_profile(context, user_id)
    old = customer.address
    customer.address = new = Address(
        address1=address1, address2=address2, city=city, state=state, country=country, zip=zip
    )
    changes = {"address": (str(old), str(new))}
    return Plan(Preview(f"Make {new} the default address", changes=changes), [customer])


@planned(
    use_when="A pending order should be paid with another method.",
    not_when="Its items should change: use modify_pending_order_items.",
    requires="One other method. A gift card must cover the whole order.",
)
def modify_pending_order_payment(
    context: ToolContext, order_id: OrderId, payment_method_id: MethodId
) -> Plan:
    customer, order = own_profile(context), order_that_is(context, order_id, "pending")
    ((old_method, amount),) = order.paid().items()
    if payment_method_id == old_method:
        raise BusinessError(f"Order {order_id} is already paid with {old_method}.")
    settle(customer, order, payment_method_id, amount)
    settle(customer, order, old_method, -amount)
    preview = Preview(
        f"For order {order_id}, {_money(amount, payment_method_id)} "
        f"and {_money(-amount, old_method)}",
        facts={"amount": amount},
        changes={"payment_method_id": (old_method, payment_method_id)},
    )
    return Plan(preview, [order, customer])


@planned(
    use_when="Items of a pending order should be other variants of the same products.",
    not_when="It has been delivered: use exchange_delivered_order_items.",
    requires="Every item at once, and other changes first: afterwards the order is locked.",
    done_words=["exchanged"],
)
def modify_pending_order_items(
    context: ToolContext,
    order_id: OrderId,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
) -> Plan:
    customer, order = own_profile(context), order_that_is(context, order_id, "pending")
    old = items_of(order, item_ids)
    new = replacements(context, old, new_item_ids)
    difference = total(new) - total(old)
    settle(customer, order, payment_method_id, difference)
    for before, after in zip(old, new, strict=True):
        order.items[order.items.index(before)] = after
    order.status = "pending (item modified)"
    preview = Preview(
        f"In order {order_id}, swap {_swaps(old, new)}, and "
        f"{_money(difference, payment_method_id)}. The order can't be changed again",
        facts={"difference": difference},
        changes={"status": ("pending", order.status)},
    )
    return Plan(preview, [order, customer])


@planned(
    use_when="The customer wants to send items of a delivered order back for a refund.",
    not_when="They want other variants instead: use exchange_delivered_order_items.",
    requires="Every item at once. The refund goes to the original method or a gift card.",
    done_words=["return requested"],
)
def return_delivered_order_items(
    context: ToolContext, order_id: OrderId, item_ids: ItemIds, payment_method_id: MethodId
) -> Plan:
    order = order_that_is(context, order_id, "delivered")
    method = method_for(own_profile(context), payment_method_id)
    if method.source != "gift_card" and method.id not in order.paid():
        raise BusinessError("A refund goes to the original payment method or to a gift card.")
    items = items_of(order, item_ids)
    order.status = "return requested"
    order.return_items, order.return_payment_method_id = sorted(item_ids), method.id
    preview = Preview(
        f"Return {', '.join(map(_named, items))} from order {order_id}, and "
        f"{_money(-total(items), method.id)}",
        facts={"refund": total(items)},
        changes={"status": ("delivered", order.status)},
    )
    return Plan(preview, [order])


@planned(
    use_when="Items of a delivered order should be exchanged for variants of the same products.",
    not_when="It is still pending: use modify_pending_order_items.",
    requires="Every item at once: an order has one exchange or return.",
    done_words=["exchanged", "exchange requested"],
)
def exchange_delivered_order_items(
    context: ToolContext,
    order_id: OrderId,
    item_ids: ItemIds,
    new_item_ids: NewItemIds,
    payment_method_id: MethodId,
) -> Plan:
    order = order_that_is(context, order_id, "delivered")
    old = items_of(order, item_ids)
    new = replacements(context, old, new_item_ids)
    difference = total(new) - total(old)
    method = method_for(own_profile(context), payment_method_id, difference)
    order.status = "exchange requested"
    order.exchange_items, order.exchange_new_items = sorted(item_ids), sorted(new_item_ids)
    order.exchange_payment_method_id, order.exchange_price_difference = method.id, difference
    preview = Preview(
        f"From order {order_id}, exchange {_swaps(old, new)}, and {_money(difference, method.id)}",
        facts={"difference": difference},
        changes={"status": ("delivered", order.status)},
    )
    return Plan(preview, [order])


def _money(charge: Decimal, method_id: str) -> str:
    return f"{'charge' if charge > 0 else 'refund'} {dollars(abs(charge))} to {method_id}"


def _named(item: Item) -> str:
    return f"{item.name} ({', '.join(item.options.values())})"


def _swaps(old: Sequence[Item], new: Sequence[Item]) -> str:
    return "; ".join(f"{_named(a)} for {_named(b)}" for a, b in zip(old, new, strict=True))


WRITES = [
    cancel_pending_order,
    modify_pending_order_address,
    modify_user_address,
    modify_pending_order_payment,
    modify_pending_order_items,
    return_delivered_order_items,
    exchange_delivered_order_items,
]
