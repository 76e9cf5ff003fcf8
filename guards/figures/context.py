"""What the sentence around a figure says of it."""

import re

from handrail.guards.figures.documents import LABELS, SOME_STATUS
from handrail.guards.figures.readings import Name, Quantity, Role, Span

_EXAMPLE = re.compile(
    r"(?:\be\.g\.|\bfor (?:example|instance)|\b(?:looks?|format(?:ted)?|something) like"
    r"|\bformat(?: is)?|例如|比如|形如|类似|示例|格式[为是如]?|\(如)[^().;!?。\n]{0,40}$"
)
_REQUEST = re.compile(
    r"\b(?:provide|share|tell me|give|send me|enter|try|format|prefer\w*|what is|what's)\b"
    r"|提供|告诉|告知|输入|格式|请问"
)
_MADE_TO_SHOW = re.compile("00000|12345|xxx")
_PLACEHOLDER_MAIL = re.compile(r"(?:name|you|your\w*|user|something|example|email)@example\.\w+")
_WHOLE_LIST = re.compile(r" ?(?:[a-z]+|[^\x00-\x7f]{1,4})(?: in total)?\*{0,2}[:.,，。]")
_PART_OF_LIST = re.compile(r"(?:其中有?|of (?:which|them|these),? |的订单有)$")
_LABEL = re.compile(
    r"(?:[\n(|,，•–—-]|\d)[ *]{0,3}(?:订单)?" rf"({'|'.join(LABELS)})[:为是* ]{{0,5}}$"
)
_HAN_STATUS = re.compile(r" ?[\u4e00-\u9fff]{1,5}[已待未]")
_LONGEST_LIST = 4000


def is_example(span: Span, folded: str) -> bool:
    """As in "Please give me the order number (e.g. SO123)". Money is never excused."""
    first = span.readings[0]
    if isinstance(first, Quantity) and first.role in (Role.MONEY, Role.PERCENT):
        return False
    if isinstance(first, Name) and _PLACEHOLDER_MAIL.fullmatch(first.text):
        return True
    if not _EXAMPLE.search(folded, max(0, span.start - 60), span.start):
        return False
    return bool(
        _MADE_TO_SHOW.search(folded, span.start, span.end)
        or _REQUEST.search(folded, max(0, span.start - 200), span.end + 40)
    )


def label_before(span: Span, folded: str) -> str | None:
    """The field that "Price: $105" or "金额 259.80 元" gives. A total or a refund is no field."""
    lead = folded[max(0, span.start - 40) : span.start]
    found = _LABEL.search(lead) if any(word in lead for word in LABELS) else None
    return LABELS[found[1]] if found else None


def words_near(span: Span, folded: str) -> str:
    """Where to look for the word that says which rows a count is of."""
    nearby = folded[max(0, span.start - 40) : span.end + 60]
    return nearby + SOME_STATUS if _HAN_STATUS.match(folded, span.end) else nearby


def listing_after(span: Span, folded: str) -> range:
    """Where the members of "two paid orders: A and B" stand.

    Empty for a bare "two orders", which speaks of all there are, however many it goes on to name.
    """
    part = _PART_OF_LIST.search(folded, max(0, span.start - 12), span.start)
    if _WHOLE_LIST.match(folded, span.end) and not part:
        return range(0)
    rest = folded[span.end : span.end + _LONGEST_LIST]
    paragraph_end = re.search(r"(?<![:*])\n\n(?![\s\d|*•-])", rest)
    return range(span.end, span.end + (paragraph_end.start() if paragraph_end else len(rest)))
