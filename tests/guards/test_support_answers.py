"""Answers as a support agent words them, each beside a near miss."""

import json
from datetime import date

import pytest

from handrail.guards import Evidence, check


def stopped(answer, result=None, asked=""):
    evidence = Evidence(today=date(2026, 3, 10))
    evidence.add_question(asked)
    evidence.add_result(json.dumps(result), "call")
    return [objection.text for objection in check(answer, evidence).objections]


def assert_only_right_passes(answer, right, wrong, result=None, asked=""):
    assert stopped(answer.format(right), result, asked) == []
    assert stopped(answer.format(wrong), result, asked)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("It comes {} March.", "12\N{EN DASH}14", "11\N{EN DASH}14"),
        ("It comes {}-4pm.", "2", "1"),
        ("It comes between {} and 4 PM.", "2", "1"),
        ("下午2点到{}点送达。", "4", "5"),
        ("下午{}-4点送达。", "2", "1"),
        ("{}8:30提交。", "今晚", "上午"),
        ("{}8点半提交。", "晚上", "今早"),
        ("上午10点{}打款。", "一刻", "三刻"),
        ("上午10点{}打款。", "15", "16"),
        ("{}12点截止。", "晚上", "中午"),
    ],
)
def test_ranges_and_parts_of_the_day_are_read(answer, right, wrong):
    result = {"days": ["2026-03-12", "2026-03-14"], "boxes": 1}
    result["times"] = ["14:00", "16:00", "20:30", "10:15", "00:00"]
    assert_only_right_passes(answer, right, wrong, result)


@pytest.mark.parametrize(
    ("asked", "right", "wrong"),
    [
        ("the day after tomorrow", "March 12", "March 11"),
        ("the day before yesterday", "March 8", "March 9"),
        ("大后天", "3月13日", "3月12日"),
        ("on May 20th", "May 20", "March 20"),
    ],
)
def test_a_part_of_a_spoken_date_is_no_date_of_its_own(asked, right, wrong):
    assert_only_right_passes("{}", right, wrong, asked=asked)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("Call (415) 555-{}.", "0132", "0123"),
        ("Call +1 {}-555-0132.", "415", "416"),
        ("Call 1-800-555-{}.", "0199", "0198"),
        ("Call {}5550199.", "800", "808"),
        ("请拨打400-800-{}。", "1234", "1243"),
        ("短信已发至{}****5678。", "138", "139"),
        ("Your card expires in {} 2027.", "August", "July"),
        ("Your card expires {}/2027.", "08", "09"),
        ("Last month's spending: {}", "11200", "1200"),
        ("Send the 6-digit code within {} minutes.", "15", "6"),
        ("请在{}分钟内输入6位验证码，客服7\N{MULTIPLICATION SIGN}24小时在线。", "15", "6"),
    ],
)
def test_phones_cards_and_codes_are_read_as_people_write_them(answer, right, wrong):
    result = {
        "phones": ["+14155550132", "(800) 555-0199", "4008001234", "13812345678"],
        "card": {"exp_month": 8, "exp_year": 2027},
        "spending": 11200,
        "minutes": 15,
    }
    assert_only_right_passes(answer, right, wrong, result)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("The open invoices add up to ${}.", "3,525", "4,275"),
        ("After the $450 credit, you pay ${} of the $1,200.", "750", "850"),
        ("1200元扣除450元后为{}元。", "750", "850"),
        ("保温杯2个共{}元。", "118", "177"),
        ("There are {} items in your order.", "7", "8"),
        ("You have {} invoices.", "3", "7"),
        ("Here are {} options:\n\n1. A\n   - a\n2. B\n3. C\n4. D\n\nPick.", "four", "six"),
        ("请准备以下{}份材料：\n- 身份证\n- 发票\n- 病历\n- 保单", "四", "六"),
        ("运费是{}元。", "9", "20"),
    ],
)
def test_everyday_words_for_a_total_a_difference_or_a_count(answer, right, wrong):
    result = {
        "invoices": [
            {"id": "IN-1", "amount": 1200, "status": "overdue"},
            {"id": "IN-2", "amount": 450, "status": "open"},
            {"id": "IN-3", "amount": 3075, "status": "open"},
        ],
        "items": [
            {"name": "保温杯", "qty": 2, "price": 59},
            {"name": "杯垫", "qty": 5, "price": 6},
        ],
        "freight": 9,
        "coupon": 20,
    }
    assert_only_right_passes(answer, right, wrong, result)


def test_a_count_after_an_hour_is_not_its_minutes():
    assert stopped("凌晨12点15个人到场。", {"at": "00:00", "people": 15}) == []


@pytest.mark.parametrize("answer", ["Bill B2602 for $98.68 is {}.", "B2602 (March, $98.68) is {}."])
def test_a_detail_may_stand_between_a_record_and_its_status(answer):
    bill = {"bill_id": "B2602", "total": 98.68, "status": "unpaid", "month": 3}
    assert_only_right_passes(answer, "unpaid", "paid", bill)
