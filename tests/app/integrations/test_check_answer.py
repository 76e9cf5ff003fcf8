import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest
from openai.types.chat import ChatCompletionMessage

from handrail import InputError, check_answer

ORDERS = [{"order_no": "SO1001", "amount": "259.80"}, {"order_no": "SO1002", "amount": "1299.00"}]
CANCEL = {"name": "cancel_order", "arguments": '{"order_no": "SO1001"}'}


def faults(verdict):
    return [(objection.fault, objection.text) for objection in verdict.objections]


@pytest.mark.parametrize(
    "result",
    [
        ORDERS,
        {"order_no": "SO1001", "amount": Decimal("259.80"), "day": date(2026, 1, 2)},
        '{"order_no": "SO1001", "amount": 259.80}',
        b'{"order_no": "SO1001", "amount": 259.80}',
    ],
)
def test_a_figure_is_traced_to_its_result(result):
    verdict = check_answer("SO1001 cost 259.80.", {"other": 1}, result)
    amount = verdict.figures[-1]

    assert verdict.passed
    assert (amount.source, amount.record, amount.field) == ("result 1", "SO1001", "amount")
    assert faults(check_answer("SO1001 cost 295.80.", result)) == [("no_source", "295.80")]


def test_a_figure_of_another_record_is_refused():
    assert faults(check_answer("SO1001 cost 1299.00.", ORDERS)) == [("wrong_record", "1299.00")]


def test_the_users_words_are_a_source_and_the_assistants_are_not():
    assert check_answer("You asked for 730.", question="Pay 730").figures[0].source == "question"
    said = [{"role": "assistant", "content": "It is 730."}]
    assert not check_answer("It is 730.", messages=said).passed


def test_a_figure_that_passed_in_an_earlier_answer_is_remembered():
    messages = [
        {"role": "tool", "content": '{"old_fare": 148}'},
        {"role": "tool", "content": '{"new_fare": 207}'},
        {"role": "assistant", "content": "From $148 to $207 is $59 more."},
        {"role": "user", "content": "Use my gift card"},
    ]
    assert check_answer("I will charge $59.", messages=messages).passed
    assert not check_answer("I will charge $59.", messages=[*messages[:2], messages[3]]).passed


@pytest.mark.parametrize(
    ("result", "passed"),
    [
        ('{"ok": true}', True),
        ('{"status": "cancelled"}', True),
        ("Error: too late", False),
        ("Rejected by bob, and not carried out: Cancel SO1001.", False),
        ("Waiting for approval: Cancel SO1001.", False),
        ("已被 bob 驳回，未执行：取消 SO1001。", False),
        ('{"state": "rejected"}', False),
        ('{"code": 202, "data": null}', False),
    ],
)
def test_a_claim_needs_its_write_in_the_messages(result, passed):
    calls = [{"id": "1", "type": "function", "function": CANCEL}]
    messages = [
        {"role": "user", "content": "Cancel SO1001"},
        ChatCompletionMessage(role="assistant", tool_calls=calls),
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]
    verdict = check_answer("I have cancelled SO1001.", messages=messages, writes=["cancel_order"])
    assert verdict.passed == passed


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([None], {}, "as text"),
        (["Hi", object()], {}, "result 0"),
        (["Hi"], {"messages": "Hello"}, "as a list"),
        (["Hi"], {"messages": [{"content": "Hello"}]}, "messages.0.role"),
        (["Hi"], {"writes": "cancel_order"}, "writes"),
    ],
)
def test_bad_input_is_named(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        check_answer(*arguments, **options)


def test_it_loads_no_loop_and_makes_no_data_folder(tmp_path):
    script = (
        "import sys, handrail; assert handrail.check_answer('7', 7).passed; print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())

    assert loaded & {"langgraph", "langchain_core", "openai", "handrail.graph"} == set()
    assert list(tmp_path.iterdir()) == []


def test_a_mean_may_be_rounded_to_one_decimal_but_only_rightly():
    result = {"average_days": 2.8431}
    said = [f"The average is {days} days." for days in ("2.8", "2.9", "3")]
    assert [check_answer(text, result).passed for text in said] == [True, False, False]
