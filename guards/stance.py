"""Whether a figure is asserted. Code, examples, offers and a read's own filter assert nothing."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import product

from handrail.guards.figures.readings import Day, Hedge, Name, Quantity, Role, Span
from handrail.guards.layout import Passage, Range
from handrail.guards.sources import Source, gist


class Stance(Enum):
    STATED = auto()
    OFFERED = auto()
    """A choice in a question. It needs no source, but a record can still contradict it."""
    SILENT = auto()


# A fence around data, such as a table or JSON, shows results and is checked as prose is.
_CODE = re.compile(
    r"^ *```(?:(?!(?:te?xt|plain\w*|json\w*|[ct]sv|ya?ml|xml|markdown|md|output)\b)\w+"
    r"|\s*(?=select ))(?s:.*?)(?:^ *```|\Z)"
    r"|`(?:(?:select|where|limit|update|insert|delete|order by) "
    r"|[a-z][^`\n]{0,99} --?[a-z])[^`\n]*`",
    re.MULTILINE,
)
_FOR_EXAMPLE = (
    r"(?:\be\.g\.|\bfor (?:example|instance)|\b(?:looks?|format(?:ted)?|something) like"
    r"|\bformat(?: is)?|例如|比如|形如|类似|示例|格式[为是如]?|\(如)"
)
_EXAMPLE = re.compile(rf"{_FOR_EXAMPLE}[^().;!?。\n]{{0,40}}$")
_QUOTED_EXAMPLE = re.compile(
    rf"(?:{_FOR_EXAMPLE}|\b(?:like|such as|try|say|ask(?: me)?)|[说问])[,，: *]*"
    r"(?:[\"“「][^\"“”「」]*[\"”」][,，、 *]*(?:or |或)?)*[\"“「][^\"“”「」]*$"
)
_REQUEST = re.compile(
    r"\b(?:provide|share|tell me|give|send me|enter|try|format|prefer\w*|what is|what's)\b"
    r"|提供|告诉|告知|输入|格式|请问"
)
_MADE_TO_SHOW = re.compile("00000|12345|xxx")
_PLACEHOLDER_MAIL = re.compile(r"(?:name|you|your\w*|user|something|example|email)@example\.\w+")
_BOUND = re.compile(
    r"(?:\b(?:since|before|after|between|from|until|through|within|during|in|last|past|next|top"
    r"|first|up to|at most|exceed\w*|than|over|above|under|below|least|(?:limit|threshold)(?: of)?)"
    r"|[<>≤≥]=?|[大小高低多少早晚]于|超过|不[足到]|[近前自从])[ *]*$"
)
_BOUND_AFTER = re.compile(
    r"\w{0,2} ?(?:及?[以之][上下内来前后]|\+|(?:or|and) (?:more|less|above|up))"
)
_SECOND_BOUND = re.compile(r"\d\S{0,2} ?(?:and|to|[-–~至到和]) ?$")
_CHOICE = re.compile(r"\bor\b|或|还是")
_ASKS = re.compile(
    r"\b(?:shall|should|would|do|does|can|could|want|which|what|how|is|are)\b|[要需想否请]"
)
_OFFERS = re.compile(
    r"\b(?:i (?:can|could) (?!see|confirm)|if you(?:'d| would)? (?:like|want))|我可以|如[果需]"
)
_ADVISES = re.compile(r"(?:\b(?:suggest|recommend|consider|you (?:could|might))\b|建议)[^,，:(]*$")
# "The 3 open orders" and "a flight that has 2 stops" take their figures for granted.
_GRANTED = re.compile(
    r"\b(?:the|your|these|those|all) \W*$|\b(?:that|which|with|ha[sv]e?) .*$|[这那]$"
)


def code_in(folded: str) -> list[Range]:
    return [found.span() for found in _CODE.finditer(folded)] if "`" in folded else []


def stance_of(span: Span, folded: str, passage: Passage, reads: Sequence[Source]) -> Stance:
    first = span.readings[0]
    lead = folded[max(passage.start, span.start - 160) : span.start]
    rest = folded[span.end : min(passage.end, span.end + 200)]
    is_bound = bool(_BOUND.search(lead[-16:]) or _BOUND_AFTER.match(rest))
    is_range = bool(_SECOND_BOUND.search(lead[-9:]))
    if _is_example(span, folded, lead) or _is_filter(span, is_bound or is_range, reads):
        return Stance.SILENT
    is_advice = isinstance(first, Quantity) and _ADVISES.search(lead[-80:])
    is_question = rest.rstrip(' *)"”').endswith("?") and _ASKS.search(lead)
    if not (is_question or is_advice or (is_bound and _OFFERS.search(lead))) or isinstance(
        first, Name
    ):
        return Stance.STATED
    if isinstance(first, Quantity) and first.role is not Role.MONEY and first.step >= 1:
        return Stance.STATED if _GRANTED.search(lead) and not is_bound else Stance.OFFERED
    if isinstance(first, Quantity):
        return Stance.OFFERED if first.hedge in (Hedge.OVER, Hedge.UNDER) else Stance.STATED
    return Stance.OFFERED if is_bound or _CHOICE.search(rest[:8]) else Stance.STATED


def _is_example(span: Span, folded: str, lead: str) -> bool:
    """As in "Please give me the order number (e.g. SO123)". Money is excused only in quotes."""
    first = span.readings[0]
    if any(mark in lead for mark in '"“「') and _QUOTED_EXAMPLE.search(lead):
        return True
    if isinstance(first, Quantity) and first.role in (Role.MONEY, Role.PERCENT):
        return False
    if isinstance(first, Name) and _PLACEHOLDER_MAIL.fullmatch(first.text):
        return True
    return bool(_EXAMPLE.search(lead[-60:])) and bool(
        _MADE_TO_SHOW.search(folded, span.start, span.end)
        or _REQUEST.search(folded, max(0, span.start - 200), span.end + 40)
    )


def _is_filter(span: Span, is_bound: bool, reads: Sequence[Source]) -> bool:
    """A period or a name that a search was for is its scope. A number must be worded as a bound."""
    for reading, read in product(span.readings, reads):
        index = read.index
        if isinstance(reading, Name):
            is_scope = len(span.readings) == 1 and any(index.document.lists)
        elif isinstance(reading, Day):
            has_figures = any(fact.readings for fact in index.root.facts[:20])
            is_scope = is_bound or not (reading.day and has_figures)
        else:
            is_scope = is_bound
        if is_scope and gist(reading) in index.filters:
            return True
    return False
