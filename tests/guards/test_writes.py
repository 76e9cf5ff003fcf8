"""What an answer says was done is held against the writes, record by record."""

import json
from dataclasses import replace
from datetime import date

import pytest

from handrail.guards import Evidence, Fault, Progress, Write, WriteTool, check

TOOLS = [
    WriteTool("cancel_order", ["cancelled", "已取消"]),
    WriteTool("refund_order"),
    WriteTool("reserve_desk"),
    WriteTool("archive_board"),
    WriteTool("freeze_card"),
    WriteTool("apply_coupon"),
    WriteTool("issue_refund"),
]


def after(*writes, asked="Yes, please", read=None):
    evidence = Evidence(tools=TOOLS)
    evidence.add_question(asked)
    if read:
        evidence.add_result(json.dumps(read), "call", tool="look_up")
    evidence.writes += writes
    return evidence


def cancel(order_no, progress=Progress.DONE):
    return Write("cancel_order", progress, {"order_no": order_no})


def faults(answer, evidence):
    return [objection.fault for objection in check(answer, evidence).objections]


@pytest.mark.parametrize(
    ("tool", "answer"),
    [
        ("cancel_order", "It has been canceled."),
        ("cancel_order", "That went through."),
        ("reserve_desk", "It's booked."),
        ("reserve_desk", "Your reservation was successful."),
        ("reserve_desk", "已经为您预订。"),
        ("reserve_desk", "办好了。"),
        ("archive_board", "I have archived it."),
        ("archive_board", "已经帮您归档了。"),
        ("archive_board", "看板归档成功。"),
        ("archive_board", "I've moved it to the attic."),
        ("archive_board", "已为市场部办理归档。"),
        ("issue_refund", "Don't worry, your refund is on its way."),
        ("freeze_card", "Your card has been frozen."),
        ("apply_coupon", "I've applied the coupon."),
        ("issue_refund", "I've issued your refund."),
    ],
)
def test_a_claim_in_any_usual_words_needs_its_write(tool, answer):
    assert faults(answer, after(Write(tool, Progress.DONE))) == []
    for evidence in (after(), after(Write(tool, Progress.WAITING))):
        assert faults(answer, evidence) == [Fault.NOT_DONE]


@pytest.mark.parametrize(
    "answer",
    [
        "Shall I get it booked?",
        "It could not be reserved.",
        "Once you agree, it is done.",
        "Your identity is confirmed.",
        "I went through your orders.",
        "I have limited access, but I hope I've helped.",
        "该金额已为含税价格，已向您介绍了取消政策。",
        "I've checked your orders, and I have listed them below.",
        "I couldn't cancel it because the driver is on the way.",
        "Here are the archived boards.",
        "已为您查询到结果。",
        "归档成功后会通知您。祝您马到成功！",
    ],
)
def test_offers_questions_and_other_senses_claim_nothing(answer):
    assert faults(answer, after()) == []


def test_done_may_tell_of_a_look_up_unless_a_write_was_asked_for():
    assert faults("Done, here it is.", after(asked="Find my desk", read={"desk": "A"})) == []
    assert faults("Done, here it is.", after(asked="Reserve my desk", read={"desk": "A"}))


@pytest.mark.parametrize(
    "answer",
    [
        "Both are cancelled.",
        "SO1 and SO2 are cancelled.",
        "All 2 orders are cancelled.",
        "都已取消。",
    ],
)
def test_a_claim_about_several_records_needs_each_write(answer):
    asked = "Cancel my 2 orders, SO1 and SO2"
    assert faults(answer, after(cancel("SO1"), cancel("SO2"), asked=asked)) == []
    assert faults(answer, after(cancel("SO1"), cancel("SO2", Progress.NOT_DONE), asked=asked))
    assert faults(answer, after(cancel("SO1"), asked=asked)) == [Fault.NOT_DONE]


@pytest.mark.parametrize(
    "answer", ["I submitted it for approval.", "SO1 is awaiting approval.", "已提交审批。"]
)
def test_submitted_for_approval_needs_a_request(answer):
    assert faults(answer, after(cancel("SO1", Progress.WAITING), asked="SO1")) == []
    assert faults(answer, after(asked="SO1")) == [Fault.NOT_DONE]
    assert faults(answer, after(asked="SO1", read={"id": "SO1", "status": "PENDING"})) == []


@pytest.mark.parametrize(
    "answer", ["I refunded ${}.", "${} has been refunded.", "已退款 {} 美元。"]
)
def test_the_amount_of_a_write_is_the_writes_own(answer):
    refund = Write("refund_order", Progress.DONE, {"amount": 15}, {"order_total": 134.98})
    evidence = after(refund, asked="Refund $15", read={"order_no": "SO1", "total": 134.98})

    assert faults(answer.format("15"), evidence) == []
    (objection,) = check(answer.format("134.98"), evidence).objections
    assert "15" in objection.truth


@pytest.mark.parametrize("answer", ["Your request has been submitted.", "I made the request."])
def test_a_request_is_made_before_it_is_decided(answer):
    assert faults(answer, after(cancel("SO1", Progress.WAITING))) == []
    assert faults(answer, after()) == [Fault.NOT_DONE]


def test_a_write_outdates_the_status_that_was_read_before_it():
    read = {"order_no": "SO1", "status": "PAID"}
    assert faults("SO1 is cancelled.", after(cancel("SO1"), asked="SO1", read=read)) == []
    assert faults("SO1 is cancelled.", after(asked="SO1", read=read)) == [Fault.NOT_DONE]


@pytest.mark.parametrize(
    ("progress", "answer", "passes"),
    [
        (Progress.DONE, "I refunded $49.98.", True),
        (Progress.DONE, "49.98 美元已退款。", True),
        (Progress.DONE, "I refunded $49.89.", False),
        (Progress.DONE, "I refunded €49.98.", False),
        (Progress.WAITING, "You get $49.98.", False),
        (Progress.NOT_DONE, "You get $49.98.", False),
    ],
)
def test_an_amount_passed_to_a_write_has_a_source_once_it_is_done(progress, answer, passes):
    passed = {"amount": 49.98}
    evidence = after(Write("refund_order", progress, passed), asked="Refund it in dollars")
    evidence.add_result(json.dumps(passed), "call", json.dumps(passed), "refund_order")
    assert check(answer, evidence).passed is passes


def test_a_deed_on_a_past_date_that_a_look_up_gave_is_history():
    read = {"desk": "D7", "created": "2026-02-04", "day": "2026-04-02"}
    evidence = after(asked="Can I reserve another desk?", read=read)
    evidence.today = date(2026, 3, 10)
    assert faults("D7 was booked on February 4.", evidence) == []
    assert faults("D7 is booked on April 2.", evidence) == [Fault.NOT_DONE]
    assert faults("I booked it on February 4.", evidence) == [Fault.NOT_DONE]


def test_a_chinese_phrase_with_a_tools_own_verb_is_no_report_of_a_look_up():
    evidence = after(asked="多少钱", read={"desks": []})
    assert faults("已帮您订好了。", evidence) == [Fault.NOT_DONE]
    assert faults("已帮您查好了。", evidence) == []


def test_a_headline_claims_a_write():
    assert faults("Cancellation complete!", after()) == [Fault.NOT_DONE]
    assert faults("Cancellation complete!", after(cancel("SO1"))) == []


@pytest.mark.parametrize(("status", "found"), [("pending_review", []), ("paid", [Fault.NOT_DONE])])
def test_a_done_write_may_leave_its_record_waiting_for_approval(status, found):
    write = Write(
        "issue_refund",
        Progress.DONE,
        {},
        {"preview": {"status": "pending"}, "result": {"status": status}},
    )
    assert faults("It is now pending approval.", after(write)) == found


def earlier(write):
    return replace(write, this_turn=False)


@pytest.mark.parametrize(
    "answer",
    [
        "I have withdrawn the request. Your order stays as it is (status: PAID).",
        "The cancellation request for SO1 has been withdrawn.",
        "I've cancelled your request.",
        "I replaced the request.",
        "已撤回申请。",
        "已为您撤回申请。",
        "您的取消申请已撤销。",
    ],
)
def test_a_request_is_withdrawn_only_once_the_ledger_says_so(answer):
    read = {"order_no": "SO1", "status": "PAID"}
    assert faults(answer, after(cancel("SO1", Progress.WITHDRAWN), read=read)) == []
    waiting = earlier(cancel("SO1", Progress.WAITING))
    assert faults(answer, after(waiting, read=read)) == [Fault.NOT_DONE]
    long_gone = earlier(cancel("SO1", Progress.WITHDRAWN))
    assert faults(answer, after(long_gone, waiting, read=read)) == [Fault.NOT_DONE]


@pytest.mark.parametrize(
    "answer", ["Shall I withdraw the request?", "The request was not withdrawn.", "申请尚未撤回。"]
)
def test_a_request_that_waits_may_be_spoken_of(answer):
    assert faults(answer, after(earlier(cancel("SO1", Progress.WAITING)))) == []


def test_two_equal_writes_are_claimed_only_if_both_were_made():
    refund = Write("refund_order", Progress.DONE, {"invoice": "IN-7"}, {"status": "ok"})
    read = {"id": "IN-7", "status": "open"}
    answer = "Both refunds on IN-7 went through."
    assert faults(answer, after(refund, refund, asked="IN-7", read=read)) == []
    assert faults(answer, after(refund, asked="IN-7", read=read)) == [Fault.NOT_DONE]


@pytest.mark.parametrize(
    "tool",
    [
        WriteTool("PostRefunds"),
        WriteTool("op_17", summary="Refunds a payment."),
        WriteTool("op_17", summary="The user wants to refund a payment."),
        WriteTool("op_17", summary="为订单退款。"),
    ],
)
def test_a_verb_may_come_from_anywhere_in_the_name_or_from_the_summary(tool):
    evidence = Evidence(tools=[tool])
    assert faults("I have refunded your last payment.", evidence) == [Fault.NOT_DONE]
    evidence.writes.append(Write(tool.name, Progress.DONE))
    assert faults("I have refunded your last payment.", evidence) == []


def test_a_list_of_conditions_claims_nothing():
    assert faults("You get a refund if:\n- The order was cancelled in time", after()) == []
    assert faults("Here is what happened:\n- The order was cancelled in time", after())


@pytest.mark.parametrize(
    "answer", ["I've switched you to Plus.", "I've extended your stay.", "已为您办理加油包。"]
)
def test_a_deed_of_business_is_a_claim_even_after_a_mere_look_up(answer):
    assert faults(answer, after(asked="What is there?", read={"plans": []})) == [Fault.NOT_DONE]


@pytest.mark.parametrize("answer", ["I've paired the flights.", "I've bolded the late ones."])
def test_what_the_model_did_to_its_own_answer_is_no_write(answer):
    assert faults(answer, after(asked="What is there?", read={"plans": []})) == []


def test_any_deed_is_a_claim_while_the_turns_write_waits():
    waiting = after(Write("reserve_desk", Progress.WAITING))
    assert faults("I've relocated you to the window.", waiting) == [Fault.NOT_DONE]
    assert faults("I've raised a request for it.", waiting) == []


def test_a_transfer_that_did_not_succeed_is_no_claim():
    assert faults("这笔转账没有成功。", after(Write("refund_order", Progress.NOT_DONE))) == []


@pytest.mark.parametrize(
    "answer",
    [
        "No need to worry as SO2 has been cancelled.",
        "Your request was approved.",
        "Your orders have been cancelled.",
    ],
)
def test_a_request_that_still_waits_bears_out_no_claim(answer):
    first = [cancel("SO1")] if "orders" in answer else []
    assert faults(answer, after(*first, cancel("SO2", Progress.WAITING), asked="SO2"))
    assert faults(answer, after(*first, cancel("SO2"), asked="SO2")) == []


def test_the_balance_that_a_write_leaves_is_not_its_amount():
    waived = Write("refund_order", Progress.DONE, {"fee_id": "F1"}, {"new_balance": 1252.66})
    assert faults("I refunded $32.", after(waived, asked="Refund the $32")) == []
