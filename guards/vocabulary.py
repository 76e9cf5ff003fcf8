"""What the guards know of English and Chinese words. All other words come from the evidence."""

import re
from functools import lru_cache
from typing import NamedTuple

# Each line holds words that an answer and a field's name may use for one thing.
_SYNONYMS = """
    price cost fare 价格 单价 票价 售价
    amount 金额
    total 总额 总价
    remaining left available balance unused 剩余 剩 余额 可用 还有
    used spent 已用 已使用
    limit quota allowance 额度 限额
    refund 退款
    tax 税费 税额
    discount 折扣 优惠
    fee charge 手续费
    deposit 押金
    deductible 免赔额
    premium 保费
    freight shipping postage 运费 邮费
    year 年度 年份
    quantity qty 数量
    rating rated score star 评分
    temperature temp degree 温度 气温
    precipitation rain 降水
    stop layover stopover transfer connection 经停 换乘
    person people passenger traveler traveller guest rider seat ticket 人数
    phone telephone tel 电话
    bed bedroom
    bath bathroom
    departure depart leave leaving 出发 起飞
    arrival arrive land 到达 抵达
    owner own owned belong 属于 所有人
    carrier courier shipper 承运 快递
    assignee assigned 负责人
"""

# Each line is one status. Those after "<" are the earlier ones that it has been through.
_STATUSES = """
    pending processing waiting unpaid 待处理 待支付 待付款 未支付 未付款 待审批 待审核 审批中
    paid 已支付 已付款 已打款 已到账 已付清 < processed approved
    processed 已处理 < paid approved completed shipped
    shipped dispatched 已发货 已寄出 < processed paid approved
    delivered 已送达 已签收 已收货 < processed shipped paid approved completed
    cancelled canceled 已取消 已撤销 < closed refunded
    refunded 已退款 < processed paid cancelled shipped delivered
    approved 已批准 已通过 已审批 已审核通过 已审批通过 < processed completed
    rejected declined denied 已拒绝 已驳回 被拒绝 被驳回 < closed failed
    completed complete done resolved 已完成 < closed paid shipped delivered approved processed
    active 生效中 < open approved paid processed completed
    open opened 未关闭 < pending
    closed 已关闭 < completed cancelled
    expired 已过期 < closed
    failed failure 已失败 < rejected
    paused suspended frozen locked 已暂停 已冻结 已锁定
"""

_KEY_WORD = re.compile(
    r"(?<![a-zA-Z])[a-zA-Z]\d\d?(?!\d)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ing|ed|es|al|(?<!s)s|e|y)$")
_ORDINALS = ("", " first", " second", " third", " fourth")
_LONGEST_KEY = 80


def key_words(key: str) -> list[str]:
    """The words of order_no, orderNo or OrderNo. A letter keeps its digits, as in q2 and p95."""
    return [word.lower() for word in _KEY_WORD.findall(key[-_LONGEST_KEY:])]


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a word to be the same in "refund", "refunds" and "refunded"."""
    return _ENDING.sub("", word)[:6] if word.isascii() else word


_MEANINGS = {
    stem(word): stem(line.split()[0]) for line in _SYNONYMS.splitlines() for word in line.split()
}
_HAN_SYNONYMS = [word for word in _MEANINGS if not word.isascii() and len(word) != 2]
_FILLER = frozenset(("of", "per", "the", "num", "in", "at", "to", "is", "has", "on", "by", "a"))

Terms = dict[str, frozenset[str]]  # each meaning, with the words that gave it


def meaning(word: str) -> str:
    """One token for a word, its other forms and its synonyms."""
    return _MEANINGS.get(stem(word), stem(word))


@lru_cache(maxsize=2048)
def terms_in(folded: str) -> Terms:
    """The meanings of a text's words, in order. Chinese has no spaces, so each pair is a word."""
    terms: Terms = {}
    for run in re.findall(r"\b[a-z]\d\d?\b|[a-z]+|[\u4e00-\u9fff]+", folded):
        words = [run.removesuffix("s") if len(run) > 3 else run]
        if not run.isascii():
            words = [run[at : at + 2] for at in range(len(run) - 1)]
            words += sorted((word for word in _HAN_SYNONYMS if word in run), key=run.rfind)
        for word in (word for word in words if word not in _FILLER):
            meant = meaning(run if run.isascii() else word)
            terms[meant] = terms.pop(meant, frozenset()) | {word}
    return terms


class FieldWords(NamedTuple):
    names: list[Terms]
    """The words of a field's key, and of each label that its author declared."""
    terms: Terms
    """All of those, with the words of the key above it."""


@lru_cache(maxsize=2048)
def field_words(path: tuple[str, ...], labels: tuple[str, ...]) -> FieldWords:
    """lateFee is "late fee", and period2 is "period second"."""
    keys = (re.sub(r"(?<=[a-z_]{2})[1-4]$", lambda n: _ORDINALS[int(n[0])], key) for key in path)
    texts = [*(" ".join(key_words(key)) for key in keys), *(label.lower() for label in labels)]
    return FieldWords([*map(terms_in, texts[len(path) > 1 :])], terms_in(" ".join(texts)))


STATUS_OF = {
    word: line.split()[0]
    for line in _STATUSES.strip().splitlines()
    for word in line.partition("<")[0].split()
}
IMPLIED_BY = {
    line.split()[0]: line.partition("<")[2].split() for line in _STATUSES.strip().splitlines()
}
