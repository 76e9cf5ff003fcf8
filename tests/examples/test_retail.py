import ast
import json
from pathlib import Path

import pytest

import handrail
import retail
from handrail import Conflict, NotAllowed
from retail.agent import agent
from retail.load import load
from support.model import call

ANN, CARD, GIFT, PAYPAL = "ann_1", "credit_card_1", "gift_card_1", "paypal_1"
PENDING, DELIVERED, BOBS = "#W0000001", "#W0000002", "#W0000003"
RED, BLUE, GOLD, SOLD_OUT, KETTLE = "1001", "1002", "1003", "1004", "2001"
HOME = {
    "address1": "1 Elm Road",
    "address2": "",
    "city": "Salem",
    "state": "OR",
    "country": "USA",
    "zip": "97301",
}
AWAY = {**HOME, "address1": "9 Oak Lane"}


def variant(item_id, colour, price):
    options = {"colour": colour}
    return {"item_id": item_id, "options": options, "price": price, "available": colour != "grey"}


def order(order_id, user_id, status):
    mug = {"name": "Mug", "product_id": "10", **variant(RED, "red", 10.1)}
    paid = {"transaction_type": "payment", "amount": 20.2, "payment_method_id": CARD}
    named = {"order_id": order_id, "user_id": user_id, "status": status, "address": HOME}
    return {**named, "items": [mug, mug], "fulfillments": [], "payment_history": [paid]}


def customer(user_id, *orders):
    methods = [{"id": CARD, "source": "credit_card"}, {"id": PAYPAL, "source": "paypal"}]
    methods.append({"id": GIFT, "source": "gift_card", "balance": 5.0})
    return {
        "user_id": user_id,
        "name": {"first_name": user_id[:3].title(), "last_name": "Lee"},
        "email": f"{user_id}@example.com",
        "address": HOME,
        "payment_methods": {method["id"]: method for method in methods},
        "orders": orders,
    }


def by(key, *records):
    return {record[key]: record for record in records}


MUGS = [(RED, "red", 10.1), (BLUE, "blue B52", 10.3), (GOLD, "gold", 99), (SOLD_OUT, "grey", 9)]
SHOP = {
    "users": by("user_id", customer(ANN, PENDING, DELIVERED), customer("bob_2", BOBS)),
    "orders": by(
        "order_id",
        order(PENDING, ANN, "pending"),
        order(DELIVERED, ANN, "delivered"),
        order(BOBS, "bob_2", "pending"),
    ),
    "products": by(
        "product_id",
        {"product_id": "10", "name": "Mug", "variants": {m[0]: variant(*m) for m in MUGS}},
        {"product_id": "20", "name": "Kettle", "variants": {KETTLE: variant(KETTLE, "red", 30)}},
    ),
}


@pytest.fixture
async def shop(open_office, tmp_path):
    (tmp_path / "db.json").write_text(json.dumps(SHOP))
    (tmp_path / "policy.md").write_text("# Returns\n\nA return label comes by e-mail.")
    office = await open_office(agent)
    await load(office.app, tmp_path)
    return office


async def ask_for(shop, write):
    shop.model.will(write, "Noted.")
    return await shop.ask(f"Please: {write['arguments']}", user=ANN)


def saves(shop):
    return shop.db.value("SELECT MAX(version) FROM retail_records") - 1


def cancel(order_id=PENDING, reason="no longer needed"):
    return call("cancel_pending_order", order_id=order_id, reason=reason)


def pay_with(method):
    return call("modify_pending_order_payment", order_id=PENDING, payment_method_id=method)


def send_back(*items, to=CARD, order_id=DELIVERED):
    arguments = {"order_id": order_id, "item_ids": items, "payment_method_id": to}
    return call("return_delivered_order_items", **arguments)


def swap(*new, order_id=PENDING):
    name = "modify_pending_order_items" if order_id == PENDING else "exchange_delivered_order_items"
    return call(name, order_id=order_id, item_ids=[RED], new_item_ids=new, payment_method_id=GIFT)


@pytest.mark.parametrize(
    ("write", "shown", "field", "value"),
    [
        (cancel(), f"refund $20.20 to {CARD}", "status", "cancelled"),
        (pay_with(PAYPAL), f"charge $20.20 to {PAYPAL} and refund $20.20", "status", "pending"),
        (swap(BLUE), "Mug (red) for Mug (blue B52)", "status", "pending (item modified)"),
        (swap(BLUE, order_id=DELIVERED), "charge $0.20", "exchange_price_difference", "0.2"),
        (send_back(RED, RED, to=GIFT), "refund $20.20", "return_items", [RED, RED]),
        (call("modify_pending_order_address", order_id=PENDING, **AWAY), "Oak", "address", AWAY),
        (call("modify_user_address", user_id=ANN, **AWAY), "9 Oak Lane, Salem", "address", AWAY),
    ],
)
async def test_each_write_waits_for_the_customer_and_happens_once(shop, write, shown, field, value):
    (request,) = (await ask_for(shop, write)).approvals
    assert shown in request["preview"] and saves(shop) == 0
    with pytest.raises(NotAllowed):
        await shop.approve(request["id"], "bob_2")

    await shop.approve(request["id"], ANN)
    with pytest.raises(Conflict):
        await shop.approve(request["id"], ANN)
    assert (shop.actions()[0].result[field], saves(shop)) == (value, 1)


@pytest.mark.parametrize(
    "refused",
    [
        {
            "another customer's": cancel(BOBS),
            "not the signed-in customer's": call("modify_user_address", user_id="bob_2", **AWAY),
            "is delivered": cancel(DELIVERED),
            "'no longer needed' or": cancel(reason="too dear"),
            "already paid with": pay_with(CARD),
            "holds $5.00, which is less than $20.20": pay_with(GIFT),
            "not one of the customer's": pay_with("paypal_9"),
        },
        {
            "less than $88.90": swap(GOLD),
            f"{SOLD_OUT} is not another available": swap(SOLD_OUT),
            f"{KETTLE} is not another available": swap(KETTLE),
            "exactly one replacement": swap(BLUE, BLUE),
            "not that many": send_back(RED, RED, RED),
            "original payment method": send_back(RED, to=PAYPAL),
            "is pending": send_back(RED, order_id=PENDING),
        },
    ],
)
async def test_what_the_policy_forbids_is_refused_before_anyone_is_asked(shop, refused):
    for why, write in refused.items():
        assert (await ask_for(shop, write)).approvals == []
        assert why in shop.model.results[-1]["msg"]
    assert saves(shop) == 0


async def test_a_refund_goes_to_the_method_that_now_holds_the_money(shop):
    for write in (pay_with(PAYPAL), cancel()):
        (request,) = (await ask_for(shop, write)).approvals
        await shop.approve(request["id"], ANN)
    assert request["facts"] == {"refunds": {PAYPAL: "20.2"}}


async def test_a_swap_charges_the_gift_card_and_makes_an_earlier_request_stale(shop):
    cancelling = (await ask_for(shop, cancel())).approvals[-1]
    swapping = (await ask_for(shop, swap(BLUE))).approvals[-1]
    await shop.approve(swapping["id"], ANN)
    await shop.approve(cancelling["id"], ANN)
    assert shop.states() == ["stale", "done"]
    profile = await shop.app.call("get_user_details", user=ANN, args={"user_id": ANN})
    assert profile["data"]["payment_methods"][GIFT]["balance"] == "4.8"


@pytest.mark.parametrize(
    ("answer", "is_shown"),
    [
        (f"The mug in {DELIVERED} was exchanged for the B52.", True),
        (f"{DELIVERED} has been updated.", True),
        (f"The mug in {PENDING} was exchanged for the B52.", False),
        (f"In {PENDING}, your mug was exchanged for the B52.", False),
    ],
)
async def test_an_exchange_may_be_told_in_other_words_but_not_of_another_order(
    shop, answer, is_shown
):
    write = swap(BLUE, order_id=DELIVERED)
    shop.model.will(write, answer)
    turn = await shop.ask(f"Not {PENDING}, but {write['arguments']}, the B52", user=ANN)
    await shop.approve(turn.approvals[0]["id"], ANN)

    stop_reason = shop.db.value("SELECT stop_reason FROM turns")
    assert stop_reason == ("answered" if is_shown else "unsupported_claim")


async def test_reads_show_the_customer_their_own_and_the_shops(shop):
    async def read(tool, **args):
        return (await shop.app.call(tool, user=ANN, args=args))["data"]

    assert await read("find_user_id_by_email", email="ANN_1@example.com") == ANN
    assert await read("find_user_id_by_email", email="bob_2@example.com") is None
    for first_name, found in (("Ann", ANN), ("Bob", None)):
        known = {"first_name": first_name, "last_name": "Lee", "zip": "97301"}
        assert await read("find_user_id_by_name_zip", **known) == found
    assert await read("get_order_details", order_id=BOBS) is None
    assert await read("list_all_product_types") == {"Kettle": "20", "Mug": "10"}
    assert (await read("get_item_details", item_id=GOLD))["price"] == "99"
    assert "by e-mail" in str(await read("search_policy", query="return label"))


def test_the_examples_use_the_public_names_alone():
    files = Path(retail.__file__).parents[1].rglob("*.py")
    used = {
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    ours = {name.removeprefix("handrail.") for name in used if name.startswith("handrail")}
    assert "Agent" in ours and ours <= set(handrail.__all__)
    assert all(getattr(handrail, name) for name in handrail.__all__)
