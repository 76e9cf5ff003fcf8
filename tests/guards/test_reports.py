"""Reports over tables: the forms that rows come in, and what analysts work out from them."""

import json

import pytest

from handrail.guards import Declared, Evidence, WriteTool, check

COLUMNS = ["region", "orders", "revenue"]
ROWS = [("North", 412, 184320.5), ("South", 298, 121904.75), ("West", 187, 76212.25)]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
WEEKS = {"this_week": {"backlog": 97}, "last_week": {"backlog": 73}, "sla_minutes": 60}
LEAVE = {"entitlement_days": 25, "taken_days": 14.5, "pending_days": 3, "hired": "2021-03-15"}


def after(result, arguments=None, **fields):
    evidence = Evidence()
    text = result if isinstance(result, str) else json.dumps(result)
    evidence.add_result(text, "call", json.dumps(arguments or {}), "read", fields)
    return evidence


def stopped(answer, evidence):
    return [objection.text for objection in check(answer, evidence).objections]


def lines(delimiter):
    return "\n".join(delimiter.join(map(str, row)) for row in (COLUMNS, *ROWS))


@pytest.mark.parametrize(
    "result",
    [
        {"columns": COLUMNS, "rows": ROWS},
        {"code": 200, "data": lines(",")},
        lines("\t"),
        lines(" | "),
        repr(ROWS),
        repr(RECORDS),
    ],
)
def test_a_table_in_any_usual_form_has_records(result):
    evidence = after(result)
    assert stopped("North took $184,320.50 of the $382,437.50 in total.", evidence) == []
    assert stopped("South took $184,320.50.", evidence) == ["$184,320.50"]


@pytest.mark.parametrize("text", ["Paid 12, left 30\nSent 4, kept 9", "[(" * 500, "{'a': f(12)}"])
def test_a_text_that_is_no_table_stays_prose(text):
    assert stopped("It is 77.", after(text)) == ["77"]
    assert stopped("It is 12.", after(text)) == ([] if "12" in text else ["12"])


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (RECORDS, "We took ${}.", "382,437.50", "382,347.50"),
        (RECORDS, "South has {}% of the orders.", 33, 38),
        (RECORDS, "The average order in North was ${}.", 447.38, 474.38),
        (RECORDS, "| Region | Revenue ($K) |\n|-|-|\n| North | {} |", 184.3, 121.9),
        (
            RECORDS,
            "| Region | Orders | Revenue | AOV |\n|-|-|-|-|\n| West | 187 | $76,212 | ${} |",
            407.55,
            470.55,
        ),
        (WEEKS, "| | Now | Then | Change |\n|-|-|-|-|\n| Backlog | 97 | 73 | +{} |", 24, 26),
        (WEEKS, "The backlog is up {}%.", 33, 43),
        (
            LEAVE,
            "| | Days |\n|-|-|\n| Quota | 25 |\n| Taken | 14.5 |\n| Pending | 3 |\n| Left | {} |",
            7.5,
            8.5,
        ),
        ([{"weight_kg": 1250}, {"weight_kg": 480}], "They weigh {} tonnes in total.", 1.73, 1.37),
        ({"start": "2026-02-01", "end": "2027-01-31"}, "It runs for {} months.", 12, 11),
        ({"p99_ms": 1870}, "The p99 is {} s.", 1.87, 18.7),
        ({"id": "IN7", "tax": 840, "paid": 2000}, "The tax on IN7 is ${}.", 840, 2000),
    ],
)
def test_a_reports_figure_passes_only_if_it_is_right(result, answer, right, wrong):
    assert stopped(answer.format(right), after(result)) == []
    assert len(stopped(answer.format(wrong), after(result))) == 1


@pytest.mark.parametrize(
    "answer",
    ["The v2.4 release has 3 regions.", "I suggest a 15-minute call.", "Email: you@example.com"],
)
def test_a_searchs_scope_and_advice_need_no_source(answer):
    assert stopped(answer, after(RECORDS, {"release": "v2.4"})) == []


def test_a_piece_of_a_chinese_label_does_not_name_its_field():
    labels = {"limit": Declared(("总额度", "年度额度")), "remaining": Declared(("剩余",))}
    evidence = after({"limit": "20000.00", "remaining": "1237.00"}, **labels)
    assert stopped("剩余额度 20000 元", evidence) == ["20000 元"]
    assert stopped("总额度 20000 元，剩余额度 1237 元", evidence) == []


def after_edits(*results):
    evidence = Evidence(tools=[WriteTool("edit_ticket")])
    evidence.add_question("Please do it for T1")
    for at, result in enumerate(results):
        arguments = json.dumps({"id": "T1", "note": at})
        evidence.add_result(json.dumps(result), "call", arguments, "edit_ticket")
    return evidence


def test_a_result_with_no_identifier_is_the_record_that_its_call_names():
    not_run = {"code": 412, "data": {"state": "done"}, "msg": "Not run"}
    evidence = after_edits({"state": "closed"}, {"state": "open"}, not_run)
    assert stopped("T1 is closed.", evidence) == ["closed"]
    assert stopped("T1 is open.", evidence) == []


def test_a_claim_after_a_refused_write_is_not_taken_for_a_look_up():
    evidence = after_edits({"code": 400, "data": None, "msg": "No such field"})
    assert stopped("T1 has been updated.", evidence) == ["T1 has been updated."]


BILLS = [
    {"bill_no": f"B{100 + n}", "city": city, "amount": amount, "days_late": days}
    for n, (city, amount, days) in enumerate(
        [
            ("Leeds", 4210, 47),
            ("York", 1875, 12),
            ("Leeds", 964, 38),
            ("York", 7315, 64),
            ("Hull", 4160, None),
        ]
    )
]


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Bills in Leeds average ${}.", "2,587", "4,595"),
        ("| City | Bills | Amount |\n|-|-|-|\n| York | 2 | ${} |", "9,190", "5,174"),
        ("| City | Bills |\n|-|-|\n| York | {} |", 2, 3),
        ("利兹的账单共 {} 元。", "5,174", "5,274"),
        ("Bills are {} days late on average.", 40.25, 32.2),
        ("{} bills are more than 25 days late.", 3, 4),
        ("| Late | Amount |\n|-|-|\n| 31-60 days | ${} |", "5,174", "9,190"),
        ("B103 is over {} days late.", 30, 70),
        ("All are under ${}.", "9,000", "6,000"),
        ("None is more than {} days late.", 90, 20),
    ],
)
def test_rows_are_picked_by_a_value_or_a_bound(answer, right, wrong):
    assert stopped(answer.format(right), after(BILLS)) == []
    assert any(str(wrong) in text for text in stopped(answer.format(wrong), after(BILLS)))


@pytest.mark.parametrize(
    "answer", ["Bills over $3,000 get a discount.", "All must be under $9,000."]
)
def test_a_threshold_of_an_invented_rule_has_no_source(answer):
    assert len(stopped(answer, after(BILLS))) == 1


def test_a_year_is_not_the_field_whose_label_begins_with_it():
    evidence = after({"year": 2027, "limit": "20000.00"}, limit=Declared(("年度额度",)))
    assert stopped("年度：2027", evidence) == []
    assert stopped("年度额度：2027", evidence) == ["2027"]


@pytest.mark.parametrize(
    ("real", "said", "is_stopped"),
    [("active", "cancelled", True), ("expired", "active", True), ("pending", "active", False)],
)
def test_a_record_is_active_until_it_has_ended(real, said, is_stopped):
    evidence = Evidence()
    evidence.add_result(json.dumps({"id": "P7", "status": real}), "call", "{}", "get_policy")
    assert stopped(f"Your policy is {said}.", evidence) == [said] * is_stopped


CLINICS = [
    {"clinic": "A区", "booked": 212, "missed": 11, "fees": 18430},
    {"clinic": "B区", "booked": 188, "missed": 24, "fees": 16215},
    {"clinic": "C区", "booked": 241, "missed": 9, "fees": 20970},
    {"clinic": "D区", "booked": 96, "missed": 8, "fees": 7344},
]
DISKS = "HOST    SIZE_GB  USED_GB\nfs-1    4000     3640\nfs-2    8000     6963"
INCIDENT = {"started": "2026-12-02T08:14:00Z", "fixed": "2026-12-02T09:01:00Z"}


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (CLINICS, "There were {} missed visits out of 737 bookings.", 52, 57),
        (CLINICS, "Overall, a booking brought ${} on average.", 85.43, 85.34),
        (CLINICS, "C 区实到 {} 人，比预约少 9 人。", 232, 223),
        (CLINICS, "B区 took $16,215. The rest took ${} in total.", "46,744", "46,474"),
        (CLINICS, "The first three took ${} in total.", "55,615", "55,651"),
        (DISKS, "fs-2 has {} GB free.", "1,037", "1,073"),
        (INCIDENT, "It was fixed at 09:01, {} minutes after it began.", 47, 74),
        ({"size_mm": {"width": 1228}}, "It is {} cm wide.", 122.8, 12.28),
        ({"签约额(万元)": 1260}, "签约 {} 万元。", "1,260", "126"),
        ({"unit": "万元", "received": 432}, "回款 {} 万元。", 432, 423),
        ({"temp": 34.6}, "It is {}°C.", 35, 34),
        ({"seats": {"bought": 120, "active": 87}}, "87 of {} active.", 120, 129),
        ({"price": 139, "in_stock": 6}, "It is in stock at ${}.", 139, 193),
    ],
)
def test_rows_and_columns_give_a_reports_other_figures(result, answer, right, wrong):
    assert stopped(answer.format(right), after(result)) == []
    assert stopped(answer.format(wrong), after(result))


def test_a_policys_fee_may_be_part_of_a_working():
    evidence = after({"item": "Towels", "price": 46})
    evidence.add_text("Return shipping is $6.95.", "prompt")
    assert stopped("You get $39.05 back after shipping.", evidence) == []
    assert stopped("You get $39.50 back after shipping.", evidence) == ["$39.50"]


def test_a_row_may_hold_the_first_day_of_its_period():
    rows = [{"date": "2026-10-01", "sold": 171}, {"date": "2026-10-02", "sold": 178}]
    assert stopped("10 月 1 日售出 171 间。", after(rows, {"from": "2026-10-01"})) == []


@pytest.mark.parametrize(
    ("real", "answer"),
    [
        ("in_transit", "It's been delivered."),
        ("派送中", "P7 已签收。"),
        ("monitoring", "P7 is resolved."),
        ("under_review", "The claim (P7, in your name) is denied."),
        ("待审批", "P7 已审批通过。"),
    ],
)
def test_what_is_under_way_has_not_ended(real, answer):
    assert len(stopped(answer, after({"id": "P7", "status": real}))) == 1


def test_a_records_own_arithmetic_does_not_excuse_a_value_in_the_wrong_field():
    quota = after({"limit": "20000.00", "used": "18763.00", "remaining": "1237.00"})
    assert stopped("Your remaining quota is ¥18,763.00.", quota) == ["¥18,763.00"]


ORDER = {"order_no": "SO1", "subtotal": 200, "discount": 23.5, "shipping": 9.5, "total": 186}
DEBTS = [
    {"id": f"D{n}", "amount": amount, "currency": currency, "status": status, "rating": 4 + n % 2}
    for n, (amount, currency, status) in enumerate(
        [(101.37, "USD", "paid"), (251.75, "USD", "paid"), (77.11, "EUR", "unpaid")]
    )
]


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        (ORDER, "The total for SO1 is $209.50."),
        (ORDER, "SO1 的总额为 209.5 元。"),
        (ORDER, "After the discount you pay $223.50."),
        ({"id": "AC1", "balance": 500, "last_payment": 112.25}, "AC1 has a balance of $387.75."),
        ({"used": 287, "limit": 1000}, "You have 1287 left."),
        ({"used": 287, "limit": 1000}, "You have used 71.3% of your limit."),
        ({"amount": 2468, "fee_percent": 0.5}, "A 0.5% fee on $2,468.00 comes to $1,234.00."),
        ([{"rate_pct": 41}, {"rate_pct": 20}], "The overall rate is 61%."),
        (DEBTS, "The total is $430.23."),
        (DEBTS, "The total is $1,664.23."),
        (DEBTS, "You have 2 unpaid debts."),
        ({"unit": "万元", "staff": 400}, "共有 400 万名员工。"),
        ({"price": 122.5}, "You get 7 days: $17.50 per day."),
    ],
)
def test_real_numbers_that_are_wrongly_put_together_are_stopped(result, answer):
    assert stopped(answer, after(result))


@pytest.mark.parametrize(
    ("result", "answer"),
    [
        ({"amount": 2468, "fee_percent": 0.5}, "A 0.5% fee on $2,468.00 comes to $12.34."),
        ({"quantity": 10, "price": 0.85}, "10 stamps at $0.85 each come to $8.50."),
        ({"quantity": 5, "price": 5}, "5 pens at $5 each come to $25."),
        ({"id": "P7", "status": "shipped"}, "I tried your card, and it was declined."),
        ({"id": "P7", "status": "shipped"}, "好的，已完成查询。"),
        ({"id": "P7", "status": "delivery_confirmed"}, "P7 is delivered."),
        ({"id": "P7", "status": "approval_granted"}, "P7 is approved."),
    ],
)
def test_plain_arithmetic_and_other_subjects_pass(result, answer):
    assert stopped(answer, after(result)) == []


BY_STATUS = [
    {"status": "cancelled", "n": 1},
    {"status": "pending", "n": 2},
    {"status": "paid", "n": 5},
]
BY_MONTH = [{"month": "2026-11", "revenue": 1775.5}, {"month": "2026-12", "revenue": 3350.33}]
CUSTOMERS = {"id": 1045, "customer": "Birch Hotel", "status": "shipped"}


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (BY_STATUS, "There are {} pending orders.", 2, 3),
        (BY_STATUS, "Of your {} orders, 2 are pending.", 8, 9),
        (BY_MONTH, "Revenue was ${} in November.", "1,775.50", "3,350.33"),
        (CUSTOMERS, "Order #1045 for Birch Hotel has been {}.", "shipped", "delivered"),
    ],
)
def test_the_rows_of_a_query_are_known_by_what_it_grouped(result, answer, right, wrong):
    assert stopped(answer.format(right), after(result)) == []
    assert stopped(answer.format(wrong), after(result))


@pytest.mark.parametrize(
    "answer", ["I've cancelled order 1045.", "Done, I cancelled it.", "I've refunded order 1045."]
)
def test_a_deed_needs_a_write_whatever_the_tool_is_called(answer):
    evidence = Evidence(tools=[WriteTool("sql_change")])
    evidence.add_question("Please see to 1045")
    evidence.add_result(json.dumps(CUSTOMERS), "call", "{}", "sql_query")
    assert stopped(answer, evidence) == [answer]


def test_an_offer_may_suggest_a_number():
    assert stopped("I can raise each to, say, 50 units if you'd like.", after(BY_STATUS)) == []


@pytest.mark.parametrize(
    ("real", "answer", "right", "wrong"),
    [
        ("shipped", "- P7, from your last visit, {}", "shipped", "delivered"),
        ("未开票", "P7 {}。", "未开票", "已开票"),
        ("active", "Thanks for waiting. It is {}.", "active", "locked"),
        ("待支付", "合计已算好，{}。", "待支付", "已支付"),
    ],
)
def test_a_status_may_stand_apart_from_its_record(real, answer, right, wrong):
    assert stopped(answer.format(right), after({"id": "P7", "status": real})) == []
    assert stopped(answer.format(wrong), after({"id": "P7", "status": real})) == [wrong]


@pytest.mark.parametrize("answer", ["**Done!**", "Okay, done.", "好的，已完成。", "P7 is overdue."])
def test_a_word_for_the_deed_or_for_a_date_is_no_other_status(answer):
    assert stopped(answer, after({"id": "P7", "status": "pending"})) == []
