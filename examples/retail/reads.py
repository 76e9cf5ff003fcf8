"""Looking things up. The customer is signed in, so nothing they say makes them someone else."""

from typing import Annotated, Any

from handrail import BusinessError, Param, ToolContext, tool

from .shop import (
    OrderId,
    Product,
    Record,
    UserId,
    Variant,
    Zip,
    catalogue,
    find,
    own_order,
    own_profile,
)

NOT_THEM = "That does not match the signed-in customer."


@tool(
    use_when="The customer gives an e-mail address to identify themselves.",
    not_when="They give a name and postal code: use find_user_id_by_name_zip.",
    returns="Their id, if the address is the signed-in customer's.",
    requires="An address that they wrote.",
)
def find_user_id_by_email(
    context: ToolContext,
    email: Annotated[str, Param("Their e-mail address.", identifier=True, sensitive=True)],
) -> str:
    if own_profile(context).email.casefold() != email.casefold():
        raise BusinessError(NOT_THEM, "Ask for their name and postal code.")
    return context.user_id


@tool(
    use_when="The customer gives their name and postal code to identify themselves.",
    not_when="They give an e-mail address: use find_user_id_by_email.",
    returns="Their id, if these are the signed-in customer's.",
    requires="A name and code that they wrote.",
)
def find_user_id_by_name_zip(
    context: ToolContext,
    first_name: Annotated[str, "Their first name."],
    last_name: Annotated[str, "Their last name."],
    zip: Zip,
) -> str:
    customer = own_profile(context)
    known = (customer.name["first_name"], customer.name["last_name"], customer.address.zip)
    if [*map(str.casefold, known)] != [*map(str.casefold, (first_name, last_name, zip))]:
        raise BusinessError(NOT_THEM, "Ask them to check, or for their e-mail address.")
    return context.user_id


@tool(
    use_when="You need the customer's orders, address, payment methods or gift card balance.",
    not_when="You need what is in one order: use get_order_details.",
    returns="Their profile, with order ids. Balances are in dollars.",
    requires="The signed-in customer's id.",
)
def get_user_details(context: ToolContext, user_id: UserId) -> dict[str, Any]:
    return shown(own_profile(context, user_id))


@tool(
    use_when="You need an order's status, items, address, tracking or payments.",
    not_when="You have no order id: use get_user_details.",
    returns="The order. Amounts are in dollars.",
    requires="The id of the customer's own order.",
    examples={"Where is my order #W0000000?": {"order_id": "#W0000000"}},
)
def get_order_details(context: ToolContext, order_id: OrderId) -> dict[str, Any]:
    return shown(own_order(context, order_id))


@tool(
    use_when="The customer wants another variant of a product, or asks which there are.",
    not_when="You have an item id: use get_item_details.",
    returns="Each variant's item id, options, availability and price in dollars.",
    requires="A product id from an order, or from list_all_product_types.",
)
def get_product_details(
    context: ToolContext,
    product_id: Annotated[str, Param("A product's id; not an item id.", identifier=True)],
) -> Product:
    return find(context, Product, product_id)


@tool(
    use_when="You need one variant, and have its item id.",
    not_when="You need all of a product's variants: use get_product_details.",
    returns="Its options, availability and price in dollars.",
    requires="An item id.",
)
def get_item_details(
    context: ToolContext,
    item_id: Annotated[str, Param("A variant's id; not a product id.", identifier=True)],
) -> Variant:
    for product in catalogue(context):
        if item_id in product.variants:
            return product.variants[item_id]
    raise BusinessError(f"There is no item {item_id}.", "Check the id.")


@tool(
    use_when="You need the id of a product that is in none of the customer's orders.",
    not_when="An order shows the product id.",
    returns="Every product's name and id.",
    requires="Nothing.",
)
def list_all_product_types(context: ToolContext) -> dict[str, str]:
    return dict(sorted((product.name, product.product_id) for product in catalogue(context)))


def shown(record: Record) -> dict[str, Any]:
    return record.model_dump(exclude_none=True)


READS = [
    find_user_id_by_email,
    find_user_id_by_name_zip,
    get_user_details,
    get_order_details,
    get_product_details,
    get_item_details,
    list_all_product_types,
]
