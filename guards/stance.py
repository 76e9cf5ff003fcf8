"""Whether a figure is asserted. Examples, offers and a read's own filter assert nothing."""

import re
from enum import Enum, auto
from itertools import product

from handrail.guards.figures.readings import Day, Hedge, Name, Role, gist
from handrail.guards.mentions import Answer, Mention


class Stance(Enum):
    STATED = auto()
    OFFERED = auto()
    """A choice in a question. It needs no source, but a record can still contradict it."""
    SILENT = auto()


_FOR_EXAMPLE = (
    r"\be\.g\.|\bfor (?:example|instance)|\b(?:looks?|format(?:ted)?|something) like"
    r"|\bformat(?: is)?|例如|比如|形如|类似|示例|格式[为是如]?|\(如"
)
_EXAMPLE = re.compile(rf"(?:{_FOR_EXAMPLE})[^().;!?。\n]{{0,40}}$")
_QUOTED_EXAMPLE = re.compile(
    rf"(?:{_FOR_EXAMPLE}|\b(?:like|such as|try|say|ask(?: me)?)|[说问])[,，: *]*"
    r"(?:[\"“「][^\"“”「」]*[\"”」][,，、 *]*(?:or |或)?)*[\"“「][^\"“”「」]*$"
)
_REQUEST = re.compile(
    r"\b(?:provide|share|tell me|give|send me|enter|try|format|prefer\w*|what is|what's)\b"
    r"|提供|告诉|告知|输入|格式|请问|00000|12345|xxx"
)
_PLACEHOLDER_MAIL = re.compile(r"(?i)(?:name|you\w*|user|something|example|email)@example\.\w+")
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:since|before|after|between|from|until|through|within|during|in|last|past|next|top"
    r"|first|up to|at most|exceed\w*|than|over|above|under|below|least|(?:limit|threshold)(?: of)?)"
    r"|[<>≤≥]=?|[大小高低多少早晚]于|超过|不[足到]|[近前自从]"
    r"|\d\S{0,2} ?(?:and|to|[-–~至到和]))[ *]*$"
)
_BOUND_AFTER = re.compile(r"\w{0,2} ?(?:及?[以之][上下内来前后]|\+|(?:or|and) (?:more|less|above))")
_ASKS = re.compile(r"\b(?:shall|\w+ould|do|does|can|want|which|what|how|is|are)\b|[要需想否请]")
_OFFERS = re.compile(
    r"\bi c(?:an|ould) (?!see|confirm)|\bif you.{0,6} (?:like|want)|我可以|如[果需]"
)
_ADVISES = re.compile(
    r"(?:\b(?:suggest|recommend|consider|you (?:could|might))\b|\bsay,|建议)[^,，:(]*$"
)
# "The 3 open orders" and "a flight that has 2 stops" take their figures for granted.
_GRANTED = re.compile(r"\b(?:the|your|th[eo]se|all) \W*$|\b(?:that|which|with|ha[sv]e?) |[这那]$")


def stance_of(answer: Answer, figure: Mention) -> Stance:
    said, folded = figure.quantity, answer.folded
    lead = folded[figure.vicinity(160)[0] : figure.start]
    rest = folded[figure.end : figure.vicinity(200)[1]]
    is_bound = bool(_BOUND_BEFORE.search(lead[-16:]) or _BOUND_AFTER.match(rest))
    is_per_hundred = said and said.value == 100 and re.search(r"[×/] ?$| [x*] $", lead[-3:])
    if is_per_hundred or _is_example(folded, figure, lead) or _is_filter(answer, figure, is_bound):
        return Stance.SILENT
    is_open = (
        (rest.rstrip(' *)"”').endswith("?") and _ASKS.search(lead))
        or (said and _ADVISES.search(lead[-80:]))
        or (is_bound and _OFFERS.search(lead))
    )
    if not is_open or isinstance(figure.readings[0], Name):
        return Stance.STATED
    if not said:
        is_choice = is_bound or bool(re.search(r"\bor\b|或|还是", rest[:8]))
    elif figure.is_money or said.step < 1:
        is_choice = said.hedge in (Hedge.OVER, Hedge.UNDER)
    else:
        is_choice = is_bound or not _GRANTED.search(lead)
    return Stance.OFFERED if is_choice else Stance.STATED


def _is_example(folded: str, figure: Mention, lead: str) -> bool:
    """As in "Please give me the order number (e.g. SO123)". Money is excused only in quotes."""
    if any(mark in lead for mark in '"“「') and _QUOTED_EXAMPLE.search(lead):
        return True
    if figure.quantity and figure.quantity.role in (Role.MONEY, Role.PERCENT):
        return False
    around = folded[max(0, figure.start - 200) : figure.end + 40]
    is_made_up = _EXAMPLE.search(lead[-60:]) and _REQUEST.search(around)
    return bool(is_made_up or _PLACEHOLDER_MAIL.fullmatch(figure.text))


def _is_filter(answer: Answer, figure: Mention, is_bound: bool) -> bool:
    """A period or a name that a search was for is its scope. A number must be worded as a bound."""
    for reading, read in product(figure.readings, answer.reads):
        is_scope = is_bound
        if isinstance(reading, Name):
            is_scope = len(figure.readings) == 1 and any(read.root.lists)
        elif isinstance(reading, Day):
            is_scope |= not (reading.day and any(fact.readings for fact in read.root.facts[:20]))
        if is_scope and gist(reading) in read.filters:
            return True
    return False
