"""Figures that no result states: code works them out, and shows how."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.guards import check
from tests.guards.test_records import returned
from tests.guards.test_support_answers import assert_only_right_passes, stopped

PLAN = {"monthly_price": 65, "meal_allowance": 75}
BOOKING = {
    "booking_id": "BK7",
    "legs": [{"leg_id": "LG1", "price": 161}, {"leg_id": "LG2", "price": 192}],
    "guests": [{"name": "Ann"}, {"name": "Bo"}, {"name": "Cy"}],
}
INVOICE = {
    "invoice_no": "IN88",
    "lines": [
        {"name": "Widget", "quantity": 3, "price": 19.99},
        {"name": "Gadget", "quantity": 2, "price": 45},
    ],
    "tax_rate": 0.08,
}
SALES = [
    {"shop": "Harbour", "revenue": 61109.92, "orders": 14, "returns": 0},
    {"shop": "Market", "revenue": 57713.57, "orders": 17, "returns": 0},
    {"shop": "Station", "revenue": 48096.26, "orders": 25, "returns": 4},
]


@pytest.mark.parametrize(
    ("asked", "answer", "right", "wrong"),
    [
        ("I am away 4 days", "At $75 per day, you can claim ${} for 4 days.", 300, 320),
        ("", "It is $65/month, or ${} a year.", 780, 790),
        ("And for a year?", "It is $65 a month, so ${} over 12 months.", 780, 715),
        ("一年多少钱", "月费 65 元，12 个月是 {} 元。", 780, 870),
        ("", "It is $75 a day, or ${} a year.", 75, 900),
    ],
)
def test_a_rate_is_multiplied_by_a_count(asked, answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, PLAN, asked)


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (BOOKING, "BK7 costs ${} for each guest.", 353, 363),
        (BOOKING, "BK7 comes to ${}.", "1,059", "1,049"),
        (BOOKING, "**LG1 + LG2**\n- Price: ${}", 353, 343),
        (INVOICE, "The subtotal is ${}.", "149.97", "159.97"),
        (INVOICE, "Subtotal: $149.97\nTax (8%): ${}", "12.00", "12.50"),
        (SALES, "They took {} orders in total.", 56, 58),
        (SALES, "The average revenue is ${}.", "55,639.92", "55,639.29"),
        (SALES, "Harbour ($61,109.92) has {}% of the revenue.", 36.6, 42.6),
        (SALES, "Station had 25 orders, up from 17 (+{}%).", 47, 32),
        (SALES, "Market had 17 orders, down {}% from 25.", 32, 47),
        (SALES, "Harbour's revenue is {} times that of Station.", 1.27, 1.72),
        (SALES, "Harbour had 14 orders, {} fewer than Market.", 3, 5),
        (SALES, "{} shops had no returns.", 2, 5),
        (
            {"on_hand": 1200, "reserved": 350},
            "库存 1,200 件，已预留 350 件，可用 {} 件。",
            850,
            950,
        ),
    ],
)
def test_sums_differences_multiples_and_shares(result, answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, result)


def test_the_working_is_shown():
    figure = check("BK7 comes to $1,059.", returned(BOOKING)).figures[-1]
    assert (figure.derived, figure.source) == ("(161 + 192) × 3", "call")


def test_a_wrong_result_of_a_shown_working_is_stopped_though_a_record_holds_it():
    [objection] = check("3 × $19.99 = $45", returned(INVOICE)).objections
    assert (objection.text, objection.truth) == ("$45", "3 × 19.99 = 59.97")


def test_few_wrong_amounts_pass_by_chance_however_many_figures_stand_near():
    prices = [101 + 37 * n * n % 800 for n in range(20)]
    listing = "".join(f"- ${price}\n" for price in prices)
    wrong = [each for each in range(303, 1500, 12) if each not in prices]
    passed = [n for n in wrong if not stopped(f"{listing}\nThat is ${n} more.", prices)]
    assert len(passed) <= len(wrong) / 10


def joined(left, sign, right):
    value = {"+": left[0] + right[0], "-": left[0] - right[0], "×": left[0] * right[0]}[sign]
    return value, f"({left[1]} {sign} {right[1]})"


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.integers(2, 999), min_size=2, max_size=6), st.data())
def test_an_expression_shown_with_its_parts_passes_until_it_is_off_by_one(numbers, data):
    leaves = st.sampled_from(numbers).map(lambda number: (number, str(number)))

    def grown(parts):
        return st.builds(joined, parts, st.sampled_from("+-×"), parts)

    value, working = data.draw(grown(st.recursive(leaves, grown, max_leaves=2)))
    result = [{"reading": number} for number in numbers]
    assert stopped(f"That is: {working[1:-1]} = {value:,}", result) == []
    wrong = f"{value + data.draw(st.sampled_from([1, -1])):,}"
    assert stopped(f"That is: {working[1:-1]} = {wrong}", result) == [wrong]


@pytest.mark.parametrize(
    ("asked", "result", "answer", "right", "wrong"),
    [
        ("", INVOICE, "3 widgets at $19.99 and a $45 gadget come to ${}.", "104.97", "140.97"),
        (
            "",
            {"fee": 74000, "rise_pct": 4},
            "The fee of $74,000 rises 4% to ${}.",
            "76,960",
            "76,690",
        ),
        (
            "Bought on March 2",
            "Returns within 30 days.",
            "You have until {}.",
            "April 1",
            "April 2",
        ),
        ("Move 1200 from savings", {}, "Shall I move ${}?", "1,200", "1,300"),
        ("", {"实际_万元": 3456}, "实际 {} 万元。", "3,456", "3,465"),
    ],
)
def test_two_steps_and_the_users_own_figures(asked, result, answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, result, asked)


def test_records_that_were_read_one_by_one_are_counted():
    statuses = ["pending", "shipped", "pending", "pending"]
    orders = [{"order_no": f"SO{n}", "status": each} for n, each in enumerate(statuses, 70)]
    assert check("You have 3 pending orders.", returned(*orders)).passed
    assert not check("You have 4 pending orders.", returned(*orders)).passed


BILLS = [{"no": "B1", "amount": 259.8}, {"no": "B2", "amount": 1299}, {"no": "B3", "amount": 88.5}]


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("B2 costs ¥{} more than B1.", "1,039.20", "1,210.50"),
        ("B1 and B3 differ by ¥{}.", "171.30", "1,039.20"),
        ("B1 and B3 come to ¥{}.", "348.30", "1,558.80"),
        ("(1,299 - 259.80) / 259.80 × 100 = {}%", 400, 4),
        ("¥88.50 / ¥259.80 = {}%", 34, 0.34),
    ],
)
def test_a_working_is_of_the_records_that_are_named(answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, BILLS)
