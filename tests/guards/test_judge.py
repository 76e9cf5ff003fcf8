"""Signs, units, declarations, memory, and figures that assert nothing."""

import json
from decimal import Decimal

import pytest

from handrail.guards import Declared, Evidence, Fault, check
from tests.guards.test_records import ORDERS, PARCELS, returned, stopped, table

ITEM = {"price": 100, "cost": 60, "balance": -250, "available": 4000, "warranty": "6 months"}


def read(result, arguments=None, evidence=None, **fields):
    evidence = evidence or Evidence()
    evidence.add_result(json.dumps(result), "call", json.dumps(arguments or {}), "get", fields)
    return evidence


def say(answer, evidence):
    evidence.add_answer(answer, check(answer, evidence).figures)
    evidence.add_question("And then?")


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ("SO1 also costs ¥1,299.", "¥1,299"),
        ("SO1 is your latest order, at ¥1,299.", "¥1,299"),
        ("SO1 is your new order, at ¥1,299.", "¥1,299"),
        ("SO1's new price is ¥1,299.", "¥1,299"),
        ("SO1, placed yesterday, is ¥1,299.", "¥1,299"),
        ("SO1 还是 1299 元。", "1299 元"),
        ("SO1 能退 1299 元。", "1299 元"),
        ("I can see that SO1 has been delivered.", "delivered"),
        ("SO1 已经发货。", "已经发货"),
        ("SO1 is with Yodel.", "Yodel"),
        ("**SO1**\n- Carrier: Royal Mail", "Royal Mail"),
    ],
)
def test_no_small_word_and_no_new_name_gets_past_a_record(answer, wrong):
    assert stopped(answer, returned(ORDERS, PARCELS)) == [wrong]


def test_a_name_that_may_spell_out_a_code_passes():
    flight = {"flight_no": "UA12", "origin": "EWR", "owner": "zhangsan"}
    assert stopped("UA12:\n- Origin: Newark\n- Owner: Zhang San", returned(flight)) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("The price is $100. It costs $100.", "The price is $60."),
        ("$4,000 is available.", "Your balance is $4,000."),
        ("The balance is -$250.", "The balance is $250."),
        ("You owe $250.", "You have $250."),
        ("The warranty lasts 6 months, or 0.5 years.", "The warranty lasts 6 days."),
        (table("Item | Amount", "Cost | 60"), table("Item | Amount", "Price | 60")),
    ],
)
def test_exact_names_signs_and_units_count(right, wrong):
    assert stopped(right, returned(ITEM)) == []
    assert len(stopped(wrong, returned(ITEM))) == 1


def test_a_declaration_gives_a_scale_a_unit_and_labels():
    result = {"amt": 1999, "term": 14, "items": [{"amt": 5}]}
    cents = Declared(("价格",), "USD", Decimal("0.01"))
    fields = {"amt": cents, "term": Declared(("期限",), "day"), "items.amt": Declared(unit="EUR")}
    evidence = read(result, **fields)
    assert stopped("$19.99 for 2 weeks, and €5. 期限 14 天。", evidence) == []
    assert stopped("$1,999 for 14 months, and $5.", evidence) == ["$1,999", "14", "$5"]
    assert stopped("期限是 19.99。", evidence) == ["19.99"]


def test_a_declared_label_for_a_value_names_its_row():
    rows = [{"category": "travel", "amount": 820}, {"category": "meal", "amount": 160}]
    evidence = read(rows, category=Declared(value_labels=(("travel", "差旅"), ("meal", "餐饮"))))
    assert stopped(table("类别 | 金额", "差旅 | 820", "餐饮 | 160"), evidence) == []
    assert stopped(table("类别 | 金额", "差旅 | 160", "餐饮 | 820"), evidence) == ["160", "820"]


def test_a_figure_that_passed_is_remembered_and_one_that_did_not_is_not():
    evidence = read({"old_fare": 148, "new_fare": 207})
    say("From $148 to $207 is a difference of $59. The fee is $95. Shall I show 30 more?", evidence)
    [figure] = check("I will charge $59.", evidence).figures
    assert (figure.source, figure.derived) == ("call", "207 - 148")
    assert stopped("I will charge $95. There are 30 seats.", evidence) == ["$95", "30"]


def test_the_newest_read_of_a_place_outdates_the_older():
    evidence = read({"id": "AC1", "balance": 900, "status": "open"})
    say("Your balance is $900.", evidence)
    read({"id": "AC1", "balance": 650, "status": "closed"}, evidence=evidence)
    assert stopped("Your balance was $900, and is now $650. AC1 is closed.", evidence) == []
    assert stopped("AC1 is open.", evidence) == ["open"]
    [objection] = check("Your balance is $900.", evidence).objections
    assert (objection.fault, objection.truth) == (Fault.WRONG_VALUE, "AC1: balance = 650")


def test_a_read_with_other_arguments_outdates_nothing():
    evidence = read({"user_id": "U1", "used": 900}, {"year": 2025})
    read({"user_id": "U1", "used": 650}, {"year": 2026}, evidence)
    assert stopped("In 2025, used: $900.", evidence) == []


def test_a_newer_read_outdates_a_figure_that_was_worked_out():
    evidence = read({"limit": 900, "used": 250})
    say("Of $900 you used $250, so $650 is left.", evidence)
    read({"remaining": 410}, {"fresh": True}, evidence)
    assert stopped("Remaining: $650.", evidence) == ["$650"]


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ("3 orders have freight over $500 in 1997.", []),
        ("运费超过 500 元的有 3 笔。", []),
        ("3 orders came to $500.", ["$500"]),
        ("3 orders have freight over $600.", ["$600"]),
        ("```sql\nSELECT 1 FROM orders LIMIT 20;\n```\nThat found 4.", ["4"]),
        ('```json\n{"count": 4}\n```', ["4"]),
        ("Shall I look at the last 7, 30 or 90 days? I can list the top 10.", []),
        ("Shall I cancel the 4 orders, and refund $80?", ["4", "$80"]),
        ('Try "refund $20 on order 10248".', []),
    ],
)
def test_what_asserts_nothing_needs_no_source(answer, wrong):
    query = "select count(*) from orders where freight > 500 and day >= '1997-01-01'"
    assert stopped(answer, read([{"count": 3}], {"sql": query})) == wrong


def test_a_row_may_hold_the_bound_of_its_query_but_not_a_value_that_was_selected():
    assert stopped("$10", read([{"price": 10}], {"sql": "select price where stock < 10"})) == []
    assert stopped("$10", read([{"price": 10}], {"sql": "select 10 as price"})) == ["$10"]


def test_a_decimal_that_the_model_passed_as_text_is_still_an_echo():
    assert stopped("The price is 49.99.", read({"price": "49.99"}, {"price": "49.99"})) == ["49.99"]


def test_a_remembered_sum_is_outdated_with_its_parts():
    evidence = read([{"no": "B1", "amount": 259.8}, {"no": "B3", "amount": 88.5}])
    say("B1 and B3 come to ¥348.30.", evidence)
    assert stopped("That is ¥348.30.", evidence) == []
    read([{"no": "B1", "amount": 199}, {"no": "B3", "amount": 88.5}], evidence=evidence)
    assert stopped("That is ¥348.30.", evidence) == ["¥348.30"]


def test_the_end_of_a_fence_begins_no_code():
    answer = "```json\n{}\n```\nSelect an order. Your refund is ¥4,321."
    assert stopped(answer, returned(ORDERS)) == ["¥4,321"]


def test_a_word_of_another_clause_excuses_no_sign_and_no_old_value():
    evidence = read({"id": "AC1", "balance": -250, "limit": 5000})
    assert stopped("Your balance is $250 and your credit limit is $5,000.", evidence) == ["$250"]
    read({"id": "AC1", "balance": 640, "limit": 5000}, evidence=evidence)
    assert stopped("Your payment was received, and your balance is -$250.", evidence) == ["-$250"]


@pytest.mark.parametrize(
    ("answer", "wrong"),
    [
        ("SO1 has shipped by DHL.", ["shipped"]),
        ("SO1 and SO2 have shipped.", ["shipped"]),
        ("The carrier for SO1 is Yodel.", ["Yodel"]),
        ("SO1 is with Deutsche Post (DHL).", []),
        ("SO2 goes by Monday.", []),
    ],
)
def test_each_named_record_is_held_to_a_status_or_a_name(answer, wrong):
    assert stopped(answer, returned(ORDERS, PARCELS)) == wrong
