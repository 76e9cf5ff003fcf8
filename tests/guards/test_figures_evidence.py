"""What counts as a source."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.guards import Evidence, check

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def returned(data, arguments=None, *, said="", code=0, msg=""):
    evidence = Evidence()
    evidence.add_text(said, "user")
    result = json.dumps({"code": code, "data": data, "msg": msg})
    evidence.add_result(result, "call", json.dumps(arguments or {}))
    return evidence


def unsupported(evidence, answer):
    return [figure.text for figure in check(answer, evidence).figures if figure.source is None]


def test_the_newest_source_wins_but_an_exact_one_beats_a_rounded_one():
    evidence = Evidence()
    evidence.add_text("Is it 260 or 75?", "user")
    evidence.add_result('{"a": "75.00", "b": "259.80"}', "call")
    assert [figure.source for figure in check("75 and 260", evidence).figures] == ["call", "user"]


def test_a_value_that_the_model_passed_and_got_back_is_no_source():
    passed = {"amount": 500, "day": "2026-03-04", "order_no": "SO777"}
    evidence = returned({"amount": "500.00", "day": "2026-03-04", "no": "so777", "fee": 12}, passed)
    answer = "SO777: ¥500 on March 4, with a fee of ¥12."
    assert unsupported(evidence, answer) == ["SO777", "¥500", "March 4"]
    assert not evidence.mentions("SO777")
    assert evidence.source_of("500") is None


def test_an_echo_inside_an_error_is_no_source_and_nor_is_the_error_code():
    evidence = returned(None, {"order_no": "10248"}, code=404, msg="订单10248不存在")
    assert unsupported(evidence, "Order 10248 costs 404.") == ["10248", "404"]
    assert not evidence.mentions("10248")
    assert not evidence.mentions("404")


@pytest.mark.parametrize(
    "arguments", ['{"amount": 500', "500", '{"sum": "250+500"}', '{"code": 500}']
)
def test_an_echo_is_known_whatever_shape_the_arguments_had(arguments):
    evidence = Evidence()
    evidence.add_result("Error: cannot refund 500 yuan", "call", arguments)
    assert unsupported(evidence, "500 yuan") == ["500 yuan"]


def test_an_echo_keeps_the_source_that_it_had():
    evidence = returned({"order_no": "SO777"}, {"order_no": "SO777"}, said="查一下so777的状态")
    assert [figure.source for figure in check("SO777", evidence).figures] == ["user"]


def test_the_model_may_add_the_prefix_to_a_number_that_the_user_gave():
    order = {"order_id": "#W9502127"}
    assert unsupported(returned(order, order, said="It is 9502127"), "#W9502127") == []
    assert unsupported(returned(order, order), "#W9502127") == ["#W9502127"]


def test_a_page_size_is_an_echo_but_a_total_that_equals_it_is_not():
    assert unsupported(returned({"limit": 20}, {"limit": 20}), "20 claims") == ["20"]
    assert unsupported(returned({"total": 20}, {"limit": 20}), "20 claims") == []


def test_an_amount_takes_its_currency_from_its_own_row():
    rows = [{"amount": "10.50", "currency": "USD"}, {"amount": "72.00", "currency": "CNY"}]
    assert unsupported(returned(rows), "$10.50, ¥72, then ¥10.50, $72") == ["¥10.50", "$72"]


@pytest.mark.parametrize("said", ["Amounts are in yuan.", "金额单位：元", "我花了30元"])
def test_a_bare_amount_takes_the_currency_that_the_rest_of_the_evidence_names(said):
    assert unsupported(returned({"left": 1237}, said=said), "¥1,237 or $1,237") == ["$1,237"]


def test_any_currency_passes_when_the_evidence_names_none():
    assert unsupported(returned({"left": 1237}, said="元旦快乐"), "¥1,237 or $1,237") == []


def test_cents_are_read_as_an_amount():
    assert unsupported(returned({"amount_cents": 25980}), "¥259.80, not ¥25,980") == ["¥25,980"]


def test_a_count_is_not_sourced_by_a_date_an_id_an_amount_or_a_duration():
    rows = [{"id": 3, "no": "A-3", "at": "2026-03-03 03:03", "total": "3.00"}, {"price": 3}]
    evidence = returned(rows, said="1. a\n2. b\n3. It took 3 days")
    assert unsupported(evidence, "You have 3 orders.") == ["3"]
    assert unsupported(evidence, "You have 2 orders.") == []


def test_an_empty_list_sources_zero_and_the_envelope_does_not():
    assert unsupported(returned([]), "0 orders") == []
    assert unsupported(returned({"name": "x"}), "0 orders") == ["0"]


ORDERS = [{"no": f"SO{n}", "status": "PAID" if n < 3 else "SHIPPED"} for n in range(7)]


@pytest.mark.parametrize(
    ("answer", "alarms"),
    [
        ("You have 3 paid orders.", []),
        ("You have 3 shipped orders.", ["3"]),
        ("You have 3 orders.", ["3"]),
        ("其中三笔已支付：SO0、SO1、SO2。", []),
        ("有两笔可以取消的订单：\n\n- SO0\n- SO1\n\n另有 SO5。", []),
        ("您有4笔订单已发货。", []),
        ("您有4笔订单，已为您列出。", ["4"]),
        ("其中五笔已支付：SO0、SO1、SO2。", ["五"]),
        ("You have 2 orders: SO0 and SO1.", ["2"]),
        ("您有2笔订单：SO0、SO1。", ["2"]),
    ],
)
def test_a_count_of_some_rows_needs_their_shared_word_or_their_names(answer, alarms):
    assert unsupported(returned(ORDERS), answer) == alarms


def test_a_labelled_amount_must_be_its_own_records():
    rows = [{"order_no": "SO1", "amount": "259.80"}, {"order_no": "SO4", "amount": "1299.00"}]
    evidence = returned(rows)
    assert unsupported(evidence, "- SO1, amount: ¥259.80\n- SO4，金额 1,299 元") == []
    assert unsupported(evidence, "- SO1, amount: ¥1,299\n- SO4，金额 259.8 元") == [
        "¥1,299",
        "259.8 元",
    ]
    evidence.add_result('{"result": "1558.80"}', "sum")
    assert unsupported(evidence, "SO1 and SO4, amount: ¥1,558.80") == []


def test_a_date_without_a_year_may_take_only_a_year_in_the_evidence():
    evidence = returned({"today": "2026-01-02"}, said="I fly on May 20th")
    assert unsupported(evidence, "2026-05-20, not 2027-05-20") == ["2027-05-20"]


def test_operands_are_exact_and_are_never_ids():
    evidence = returned({"left": "1237.40", "share": "40%", "id": 88, "on": "2026-09-27T10:00"})
    for value in ("1237.40", "1,237.4", "-1237.4", "0.4", "40", "2026-09-27"):
        assert evidence.source_of(value) == "call", value
    for value in ("1237", "88", "27", "2026", "2026-09-28", "", "NaN", "1237.40 + 1", "1e9"):
        assert evidence.source_of(value) is None, value


def test_an_identifier_is_mentioned_only_as_a_whole_token():
    evidence = returned(
        {"owner": "zhangsan", "name": "张三", "ref": "ORD-77-2", "sum": "555.25", "by": "li_si"},
        said="帮我查ＳＯ２０２６０９２７００１和#w123，还有订单10248：259元。",
    )
    for identifier in ("SO20260927001", "#W123", "W123", "10248", "ZHANGSAN", "张三", "ord-77-2"):
        assert evidence.mentions(identifier), identifier
    for identifier in (
        "SO2026092700",
        "1024",
        "zhang",
        "ORD-77",
        "77",
        "555",
        "li",
        "123",
        "",
        "#",
    ):
        assert not evidence.mentions(identifier), identifier


@pytest.mark.parametrize(
    "piece",
    ["9", "1,", "1.", "a-", "a1_", "一", "万", "1万", "[", "*", " ", "a@", "one ", "1:", "\n"],
)
def test_long_runs_of_one_thing_are_read_to_their_end(piece):
    evidence = Evidence()
    evidence.add_result(piece * 2000 + "; it is ¥42.17", "call", piece * 2000)
    assert check(piece * 2000 + "; it is ¥42.17", evidence).figures[-1].source == "call"


PIECES = [
    *"0159.,:-/%$¥ \n#年月日点分万千十百两一零元块成折多kwe٣²",
    "may ",
    "one ",
    "hundred ",
    "分之",
    "约",
]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@quick
@given(texts, texts, texts)
def test_any_text_gives_ordered_figures_that_quote_the_answer(answer, result, arguments):
    evidence = Evidence()
    evidence.add_result(result, "call", arguments)
    evidence.source_of(answer)
    end = 0
    for figure in check(answer, evidence).figures:
        assert end <= figure.start < figure.end
        assert figure.text == answer[figure.start : figure.end]
        end = figure.end


@quick
@given(texts)
def test_quoting_the_user_never_raises_an_alarm(text):
    evidence = Evidence()
    evidence.add_text(text, "user")
    assert unsupported(evidence, text) == []


@quick
@given(st.integers(1, 10**10), st.data())
def test_an_amount_with_one_digit_changed_is_caught(cents, data):
    written = f"{cents // 100:,}.{cents % 100:02}"
    evidence = returned({"amount": written.replace(",", ""), "currency": "CNY"})
    place = data.draw(st.sampled_from([at for at, sign in enumerate(written) if sign.isdigit()]))
    digit = data.draw(st.sampled_from("0123456789".replace(written[place], "")))
    assert unsupported(evidence, f"¥{written}") == []
    assert unsupported(evidence, f"¥{written[:place]}{digit}{written[place + 1 :]}")
