"""One real figure, written in all the ways people write it, and its near misses."""

import json
from datetime import date

import pytest

from handrail.guards import Evidence, check
from handrail.guards.figures.readings import Clock, Day
from handrail.guards.figures.spoken import days_meant, times_meant
from handrail.guards.figures.text import has_token

QUOTA = {
    "user_id": "zhangsan",
    "email": "zhangsan@corp.test",
    "limit": "20000.00",
    "used": "18763.00",
    "remaining": "1237.00",
    "company_budget": "125000000.00",
    "team_budget": "25000.00",
    "next_year_limit": "10005.00",
    "currency": "CNY",
    "used_ratio": 0.93815,
    "travel_share": "40.0%",
    "meal_share": 0.3,
    "hotel_share": 0.35,
    "card": "6222021234567285",
    "orders": [
        {"order_no": "SO20260927001", "amount": "259.80", "created_at": "2026-09-27T14:30:00"},
        {"order_no": "SO20260927004", "amount": "3.50", "created_at": "2026-09-30T09:00:00"},
    ],
    "total_count": 57,
}


def trace(answer):
    evidence = Evidence()
    evidence.add_text("Today is 2026-12-25. Refunds take 5-7 business days.", "prompt")
    evidence.add_result(json.dumps({"code": 0, "data": QUOTA, "msg": ""}), "call")
    return list(check(answer, evidence).figures)


def table(text):
    return [cell.strip() for line in text.strip().splitlines() for cell in line.split(" | ")]


SOURCED = table("""
    1237 | 1,237.00 | ¥1237 | ￥1,237.00 | 1237元 | 1237 元 | CNY 1,237 | RMB1237 | 1,237 yuan
    1237.0 | **1,237.00** CNY | 1.237,00 | 人民币1237元 | 1237块钱 | ¥1,237.00元
    １２３７元 | １，２３７．００元 | 剩余1237，已用18763 | 一千二百三十七元 | 壹仟贰佰叁拾柒元整
    一千两百三十七块 | 2万 | 二万 | 两万元 | 2 万元 | 贰万 | 兩萬 | 20k | ¥20K | 2w | 20千
    两万五 | 2万5 | 2万5千 | 2.5万 | 两点五万 | 二万五千元 | 一万零五元 | 1万8763元
    一万八千七百六十三 | 1.25亿 | 一亿两千五百万 | 1亿2500万元 | 125 million yuan | 2到2.5万元
    1.9万 | 1.88万元 | 约2万 | 1.8万多 | 一万八千多元 | 1200多元 | 一千二左右 | 将近1.9万 | 1万多
    about 1,200 | roughly ¥1,240 | over 18,000 yuan | nearly 19,000 | ¥260 | ~¥1.2k
    259.8元 | 259元8角 | 二百五十九块八 | 三块五 | 二百五十九点八元
    twenty thousand yuan | one thousand two hundred and thirty-seven | about twelve hundred
    40% | 40 percent | forty percent | ４０％ | 百分之四十 | 百分之40 | 四成 | 三成 | 3成 | 三成五
    93.8% | 93.82% | 94% | 百分之九十三点八 | 九成多 | 约九成 | 五分之二 | 30% | 七折
    2 orders | two orders | 两笔订单 | 2笔 | 二笔订单共57条 | 共五十七条 | fifty-seven claims
    50多条 | more than 50 claims | 5-7 business days | 5到7个工作日 | five to seven days
    2026-09-27 | 2026/9/27 | 2026.09.27 | 2026年9月27日 | 2026 年 9 月 27 日 | 9月27号 | 27号
    九月二十七日 | 二〇二六年九月二十七日 | ２０２６年９月２７日 | 2026年9月 | 9月份 | 2026年
    9月27日至30日 | September 27, 2026 | Sept. 27th | 27 September 2026 | the 27th of Sep
    September 27-30 | 9/27/2026 | 27/09/2026 | 27.09.2026 | 9/27 | 09-27 | in 2026 | 2026-09
    September 2026 | on the 27th. | December 25 | 12月25日
    14:30 | 2:30 PM | 2:30 p.m. | 9am | 下午2点半 | 下午两点三十分 | 下午2:30 | 上午9点 | 14点30分
    SO20260927001 | so20260927001 | 订单SO20260927001已支付 | #SO20260927001 | `SO20260927004`
    ＳＯ２０２６０９２７００１ | ending in 7285 | 尾号7285 | ****7285 | ZhangSan@corp.test
    Your user id is zhangsan. | 工号：zhangsan | Q3 FY26 | FY2026 | 2026, September
    up 40 pp | 40pp | 涨了40个点
""")

INVENTED = table("""
    1238 | 1,337.00 | ¥1273 | 1237.01元 | 1,230 | 1,200 | 12,370 | 123.7元 | 237元 | ¥259 | ¥4
    $1,237 | 1237美元 | 1,237 dollars | €1237 | USD 1,237.00 | 1237日元 | HK$1237 | 1237港币
    一千二百三十八元 | 一千三 | 三万 | 两万六 | 2.6万 | 1.8万 | 1.35亿 | 一万五 | 30k | 2千 | 五元
    约3万 | 约1.7万 | about 1,300 | 1300多元 | 2.6万多 | over 19,000 | nearly 1,200 | about 1,000
    259元9角 | 三块六 | thirty thousand yuan | a hundred yuan | １２３８元 | 0元 | ¥57 | ¥2
    -1,237.00 | 3 months | 7 weeks
    41% | 4% | 93.9% | 93% | 57% | 百分之五十 | 五成 | 八折 | fifty percent | 0.4% | 三分之二
    3 orders | three orders | 三笔订单 | 5 orders | 27 orders | 9笔 | 58条 | 十二笔 | 0 orders
    You have one order. | 您只有一笔订单 | 14 claims | 1 order | 8 business days | 十天 | 十分钟
    2026-09-28 | 2025-09-27 | 2026年10月27日 | 9月28号 | 九月二十八日 | 2025年 | 8月份 | 28号
    October 27 | September 27, 2025 | 28 Sep | 10/27/2026 | 9月27日至29日 | 2026-02-31
    14:35 | 2:30 AM | 9pm | 下午3点 | SO20260927002 | SO2026092700 | 订单SO20260927009已支付
    $1237元 | ¥1237美元 | Count 3: yes | Remaining 6 (CNY) | see https://corp.test/57.
    #W123 | lisi_2026 | ending in 7286 | 尾号6222 | lisi@corp.test | user id: lisi | 工号是lisi
    FY24 | 2026, August | up 57 pp | 涨了57个点
""")

NO_FIGURE = table("""
    请稍等一下 | 我们一起看看 | 一般不需要 | 十分抱歉 | 万一失败请重试 | 千万不要泄露密码
    第一，请登录 | 第2步 | 第十二条规定 | 张三、李四和王五 | 张三个人的额度 | 王五名下的订单
    李四本月的报销 | 这是一个问题 | 我提交了一笔申请 | 周三 | 下周五 | 星期一 | 礼拜六 | 一直 | 一定
    一些 | 一样 | 一旦批准 | 统一处理 | 唯一的 | 进一步 | 下一步 | 一点建议 | 一会儿 | 一共 | 一切
    二维码 | 二次确认 | 第三方 | 零食 | 零件 | 百度 | 千方百计 | 万分感谢 | 一五一十 | 三三两两
    乱七八糟 | 四川 | 九江 | 三亚 | 五一假期 | 十一假期 | 双十一 | 三季度 | 四舍五入 | 再三确认
    一块去 | 两三天 | 几十条 | 十几笔 | 有两种方式 | 方案二 | 一、基本情况 | （二）明细 | 一成不变
    卡号后四位 | 一模一样 | 万事如意 | 独一无二 | 十分重要 | 两者都可以 | 三思而行 | 大陆 | 陆续到账
    1. Sign in | 2) Pay | 3、提交 | **4.** Done | ### 5. Summary | (1) sign in | Option 3 | 1️⃣ Pay
    Step 4: pay | Flight 1: to Paris | the 3rd one | One moment | which one? | someone often
    one of them | a one-time code | the two orders | There are two ways | the last 4 digits | 24/7
    You may ask | Q3 | Your user ID is required. | Please give the order number (e.g. SO123).
    两个都可以 | 你们两位 | 请提供订单号，例如 SO20250101123
    the 99.9th percentile | It ranked #3 | our #1 seller | 十全十美 | 四面八方 | 二十四节气
""")


@pytest.mark.parametrize("answer", SOURCED)
def test_a_real_figure_passes_however_it_is_written(answer):
    figures = trace(answer)
    assert figures
    assert [figure.text for figure in figures if figure.source is None] == []


@pytest.mark.parametrize("answer", INVENTED)
def test_a_near_miss_has_no_source(answer):
    """Where a sentence has two figures, the last is the wrong one."""
    *right, wrong = trace(answer)
    assert wrong.source is None
    assert all(figure.source for figure in right)


@pytest.mark.parametrize("answer", NO_FIGURE)
def test_idioms_names_and_numbering_are_not_figures(answer):
    assert trace(answer) == []


def test_figures_come_in_order_with_their_place_in_the_answer():
    answer = "İ 张三剩余 ￥１，２３７，占 41%，订单SO20260927001于9月27日创建。"
    figures = trace(answer)
    assert [(figure.text, figure.source) for figure in figures] == [
        ("￥１，２３７", "call"),
        ("41%", None),
        ("SO20260927001", "call"),
        ("9月27日", "call"),
    ]


def test_a_table_may_number_its_rows():
    rows = "| # | amount |\n|---|---|\n| 1 | 259.80 |\n| 2 | 3.50 |\n| 3 | 1237 |\n| 9 | 1237 |"
    assert [figure.text for figure in trace(rows) if figure.source is None] == ["9"]


def test_a_first_column_that_does_not_count_from_one_holds_figures():
    rows = "| room | amount |\n|---|---|\n| 101 | 259.80 |\n| 102 | 3.50 |"
    assert [figure.text for figure in trace(rows) if figure.source is None] == ["101", "102"]


@pytest.mark.parametrize(
    ("said", "times"),
    [
        ("at 12:30 pm", {Clock(12, 30)}),
        ("8 in the night", {Clock(20, 0)}),
        ("晚上十二点", {Clock(0, 0)}),
        ("差一刻八点", {Clock(7, 45), Clock(19, 45)}),
    ],
)
def test_a_spoken_time_is_in_the_half_of_the_day_that_its_words_allow(said, times):
    assert times_meant(said) == times


@pytest.mark.parametrize(
    ("said", "days"),
    [
        ("last monday", {Day(2026, 9, 21), Day(2026, 9, 28)}),
        ("九十天后", {Day(2026, 12, 29)}),
        ("the 3rd of next month", {Day(2026, 10, 1), Day(2026, 10, 3), Day(2026, 10, 31)}),
        ("march 3rd", set()),
    ],
)
def test_a_spoken_date_counts_from_today(said, days):
    assert days_meant(said, date(2026, 9, 30)) == days


def test_a_number_is_no_token_inside_a_decimal_or_a_time():
    assert not any(has_token("555.25 at 14:30", part) for part in ("555", "25", "14", "30"))
    assert all(has_token("555.25 of pm2.5", whole) for whole in ("555.25", "pm2"))


def test_an_example_excuses_neither_an_amount_nor_a_report():
    assert trace("Please provide the amount (e.g. ¥999).")[0].source is None
    assert trace("Some are late, for example SO20260927777.")[0].source is None
