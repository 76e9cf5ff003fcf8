"""Products and remainders, each beside a near miss."""

import pytest

from tests.guards.test_support_answers import assert_only_right_passes, stopped

PLAN = {"monthly_price": 65, "meal_allowance": 75, "users": 3}


@pytest.mark.parametrize(
    ("asked", "answer", "right", "wrong"),
    [
        ("I am away 4 days", "At $75 per day, you can claim ${} for 4 days.", 300, 320),
        ("I am away 4 days", "At $75 per day, 3 users can claim ${} for 4 days.", 300, 225),
        ("", "It is $65/month, or ${} a year.", 780, 790),
        ("And for a year?", "It is $65 a month, so ${} over 12 months.", 780, 715),
        ("一年多少钱", "月费 65 元，12 个月是 {} 元。", 780, 870),
    ],
)
def test_a_rate_is_multiplied_by_a_count_of_its_period(asked, answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, PLAN, asked)


def test_twelve_months_need_a_source_unless_a_year_was_asked_about():
    assert stopped("It is $65 a month for 12 months, $780 in all.", PLAN, "How long is it?")


def test_only_a_monthly_rate_is_taken_twelve_times():
    assert stopped("It is $75 a day, or $900 a year.", PLAN) == ["$900"]


def test_what_is_available_may_be_a_difference():
    answer = "库存 1,200 件，已预留 350 件，可用 {} 件。"
    assert_only_right_passes(answer, 850, 950, {"on_hand": 1200, "reserved": 350})
