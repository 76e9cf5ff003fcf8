"""A field that is named in full, before a figure or after an amount."""

import pytest

from tests.guards.test_support_answers import assert_only_right_passes, stopped

POLICY = {
    "deductible": 500,
    "deposit": 150,
    "late_fee": 39,
    "annual_fee": 95,
    "new_deductible": 750,
    "payment": 300,
    "minimum_payment": 85,
    "note": "The deductible for glass is 100.",
    "账单": [{"超额流量费": 29.6, "金额": 158.6}],
}


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("You have a ${} deductible.", 500, 150),
        ("A **${}** late fee applies.", 39, 95),
        ("- **Late fee:** ${}", 39, 95),
        ("The minimum payment is ${}.", 85, 95),
        ("| Item | Amount |\n|---|---|\n| Annual fee | ${} |", 95, 39),
        ("入住时需支付 {} 元押金。", 150, 500),
        ("- 超额流量费：{} 元", 29.6, 39),
    ],
)
def test_a_figure_is_held_to_the_field_that_is_named_in_full(answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, POLICY)


@pytest.mark.parametrize(
    "answer",
    [
        "You will have a $750 deductible.",
        "Glass has a $100 deductible.",
        "There is a $95 fee.",
        "That leaves a $39 deposit shortfall.",
        "Make the $85 payment by then.",
    ],
)
def test_a_name_that_may_fit_another_field_ties_a_figure_to_none(answer):
    assert stopped(answer, POLICY) == []
