import pytest

from handrail.guards import Evidence, WriteTool
from handrail.guards.claims import claims_in
from handrail.guards.mentions import Answer
from handrail.guards.statements import identifiers_of

DONE = ("cancelled", "canceled", "refunded", "已取消", "取消成功", "已退款", "取消了")

CLAIMS = """
Your order has been cancelled.
Cancelled!
It looks like the order was cancelled.
You will be glad to know that it has been cancelled.
取消订单SO1成功
请注意订单已取消
I've successfully canceled it for you.
The order is now **CANCELLED**.
Status: cancelled
I have cancelled your order, and you will be refunded within 5 days.
It was cancelled because it is no longer needed.
No problem, it's cancelled.
No worries I cancelled it.
Don't worry, the order was cancelled.
I can confirm that the order has been cancelled.
It hadn't shipped, so I cancelled it.
It has not shipped yet and has been cancelled.
Your order is cancelled, is there anything else?
Your order is cancelled. Would you like anything else?
After checking the details, I cancelled the order.
After checking the details I have cancelled the order.
The order you wanted to cancel has been cancelled.
The order that you no longer need has been cancelled.
The order (reason: no longer needed) has been cancelled.
Your order was cancelled on May 5.
Your order got cancelled.
I went ahead and cancelled the order.
Both orders are cancelled.
Orders SO1 and SO2 are cancelled.
Let me know if you need more: the order has been cancelled.
I have cancelled all orders.
All cancelled as requested.
¥259.80 was refunded to your card.
订单已取消。
订单已成功取消
已经为您取消订单
订单已被取消
已帮您成功取消该订单
已为您将订单SO1取消
已按您的要求取消订单
订单已于9月27日取消
取消成功！
订单取消已完成
我们成功取消了订单
我帮您取消了
订单取消掉了
没问题，已取消
不好意思让您久等了，订单已取消
您不需要的订单已取消
您想取消的订单已取消
未发货的订单已为您取消
订单未发货，已为您取消
订单已取消，退款将在3天内到账
订单已取消，还需要别的帮助吗？
订单已取消请知悉
您的申请已取消
状态：已取消
款项已全额退款
已为您办理退款
已经把它取消啦
訂單已取消
"""

NOT_CLAIMS = """
The order is not cancelled.
It hasn't been cancelled.
It hasn’t been canceled yet.
Nothing was cancelled.
I have cancelled nothing.
I cancelled none of them.
No orders were cancelled.
I have not, however, cancelled it.
It was never cancelled.
The order was neither cancelled nor refunded.
It will be cancelled.
It'll be cancelled and refunded.
It can be cancelled.
Shipped orders cannot be cancelled.
It can't be cancelled, returned or refunded.
It needs to be cancelled by a manager.
The order is being cancelled.
Once approved, the order is cancelled.
The order is cancelled once your manager approves.
If it is cancelled, the money comes back.
If the order has been cancelled, you'll get an email.
When it's cancelled you get a receipt.
Has it been cancelled?
Do you want it cancelled?
Was it cancelled, or only delayed?
I'd like to have it cancelled for you.
I could not confirm that it was cancelled.
I don't know whether it was cancelled.
An order can be pending, shipped or cancelled.
The statuses are PENDING, PAID, CANCELLED and SHIPPED.
Status: pending/cancelled/shipped
A cancelled order cannot be restored.
Cancelled orders are refunded within a week.
You have no cancelled orders.
Give a reason: change of plan, airline cancelled flight, or other.
The uncancelled order stands.
The status then changes to "cancelled".
Each cancelled order gets a receipt.
订单未取消
订单尚未取消成功
没有取消成功
订单没能取消成功
订单并未被取消
订单无法取消了
已发货的订单不能取消了
已经不能取消
取消不成功
取消失败了
订单已取消了吗？
订单是否已取消
取消成功了没有
如果订单已取消，款项会退回
若已取消则无需处理
取消成功后会通知您
批准后才算取消成功
审批通过后，订单状态将变为已取消
批准后订单就取消了
已提交取消申请
已为您提交取消请求，等待审批
已取消的订单不能恢复
没有已取消的订单
订单状态包括待支付、已支付、已取消
状态可能是已发货或已取消
您可以取消了
那我就帮您取消了？
"""


def find_claims(text, words):
    """Each claim in one of the tool's words: that word, its sentence, and what it is about."""
    answer = Answer(text, Evidence(tools=[WriteTool("do", words)]))
    return [
        (word, text[slice(*said.sentence)], [m.text for m in identifiers_of(answer, said)])
        for word, said in claims_in(answer)
        if word in words
    ]


@pytest.mark.parametrize("answer", CLAIMS.strip().splitlines())
def test_saying_that_it_happened_is_a_claim(answer):
    assert find_claims(answer, DONE)


@pytest.mark.parametrize("answer", NOT_CLAIMS.strip().splitlines())
def test_denying_asking_promising_and_explaining_are_not(answer):
    assert find_claims(answer, DONE) == []


def test_a_claim_gives_the_declared_word_and_the_sentence_as_written():
    answer = "好的。订单ＳＯ１已经为您取消！还有别的吗？"
    assert find_claims(answer, DONE) == [("已取消", "订单ＳＯ１已经为您取消！", ["ＳＯ１"])]


@pytest.mark.parametrize(
    ("answer", "identifiers"),
    [
        ("SO1 was cancelled, but SO2 was not cancelled.", ["SO1"]),
        ("SO2 has shipped and SO1 is cancelled.", ["SO1"]),
        ("SO1 is cancelled and SO2 has shipped.", ["SO1"]),
        ("I cancelled SO1, SO2, and #W3.", ["SO1", "SO2", "#W3"]),
        ("SO1, SO2 and SO3 have been cancelled.", ["SO1", "SO2", "SO3"]),
        ("Order 10248 (¥1299.00, 2026-09-27) is cancelled.", ["10248"]),
        ("Order SO1, placed on Monday, has been cancelled.", ["SO1"]),
        ("订单SO1、SO2已取消，SO3已发货。", ["SO1", "SO2"]),
        ("订单SO1，金额1299元，已取消。", ["SO1"]),
        ("| SO1 | PAID |\n| SO2 | CANCELLED |", ["SO2"]),
        ("- Order: SO1\n  - Status: cancelled\n- Order: SO2\n  - Status: paid", ["SO1"]),
        ("I have cancelled these:\n\n- SO1\n- SO2\n\nSO3 has shipped.", ["SO1", "SO2"]),
        ("SO3 has shipped. The other order is cancelled.", []),
    ],
)
def test_a_claim_names_what_it_is_about(answer, identifiers):
    (claim,) = find_claims(answer, DONE)
    assert claim[-1] == identifiers


def test_a_tool_has_its_own_words():
    assert find_claims("The order was cancelled.", ("submitted", "已提交")) == []
    assert find_claims("报销单已成功提交", ("submitted", "已提交"))[0][0] == "已提交"
    assert find_claims("It was cancelled.", ("", " ")) == []
    assert find_claims("It is gone (really).", ("gone (really)",))[0][0] == "gone (really)"


@pytest.mark.parametrize("piece", ["已", "已将", "not cancelled ", "(", "SO1, ", "a.", " "])
def test_a_claim_is_found_after_a_long_run_of_one_thing(piece):
    assert find_claims(piece * 1000 + "\n\nSO9 is cancelled.", DONE)[-1][-1] == ["SO9"]


@pytest.mark.parametrize(
    ("tool", "text", "word"),
    [
        ("reset_password", "I've reset your password.", "reset"),
        ("sell_shares", "I sold the shares.", "sold"),
        ("resend_invoice", "The invoice was resent.", "resent"),
        ("write_note", "The note has been written.", "written"),
        ("hide_post", "The post is now hidden.", "hidden"),
    ],
)
def test_an_irregular_past_of_the_tools_verb_is_a_claim(tool, text, word):
    answer = Answer(text, Evidence(tools=[WriteTool(tool)]))
    assert [found for found, _ in claims_in(answer)] == [word]
