"""What a working must come to, and which steps of arithmetic a figure's words ask for."""

import re
from math import inf
from typing import NamedTuple

from handrail.guards.derived.terms import Kind
from handrail.guards.figures.readings import Hedge, Quantity, Role

TOTAL = (
    r"total|\b(?:sum|(?:al)?together|combined|in all|overall|c[oa]mes? to|adds? up|across|worth)"
    r"|[共总]|[合小累]计|加起来|\bof (?:the|your|all) \d"
)
_RISES = (
    r"\b(?:up(?! to)|more|higher|above|ahead|increas\w+|gr[eo]w\w*|r[io]se[sn]?|over|exceed\w*"
    r"|gain\w*|add(?:s|ed|ing)|longer|later)\b|\B\+\W?\d|[增涨高多升超]"
)
_FALLS = (
    r"\b(?:down|less|fewer|lower|below|behind|cheaper|off|de(?:creas|clin)\w+|drop\w*|f[ae]ll"
    r"|sav\w+|discount|reduc\w+|margin|left|remain\w*|under|sooner|shorter|leav\w+)\b"
    r"|\B-\W?\d|[降减少省低跌剩]|便宜|优惠|利率"
)
_EACH = r"\b(?:each|per|a (?:day|month|year)|annual|daily|times|averag)|/ ?[a-z]|\dx\b|[每倍按均]"
_ASKING = {
    "+": rf"{TOTAL}|\b(?:bring\w*|plus|until|new)\b|[+加]",
    "-": r"\b(?:difference|extra|additional|unused|short|refund\w*|back|ow(?:es?|ed|ing)|net|gap"
    r"|outstanding|balance|shortfall|after|minus|profit|by|available|free|other|rest|change"
    rf"|variance)\b|[差贵欠扣缺净还余]|可用|变化|{_RISES}|{_FALLS}",
    "×": rf"{TOTAL}|{_EACH}|\bfor \d+ |[%×]",
    "÷": _EACH,
}
_UNLIKE = {  # the kinds of number that can't be a figure of each role
    Role.MONEY: (Kind.COUNT, Kind.MEASURE, Kind.FACTOR, Kind.PERCENT),
    Role.COUNT: (Kind.MONEY, Kind.MEASURE),
    Role.MEASURE: (Kind.MONEY, Kind.PERCENT),
}
_ASKED = 0.5  # the cost of a step that a word asks for


class Goal(NamedTuple):
    """A way for a working to give the figure: that is its value less `offset`, times `scale`."""

    kinds: tuple[Kind, ...]
    steps: dict[str, float]
    """The cost of each sign that its last step may have."""
    offset: int = 0
    scale: int = 1
    spelling: str = "{}"


def steps_asked(words: str, unasked: float) -> dict[str, float]:
    """The cost of each sign. A difference is seldom a sum, and never if it is said to be less."""
    steps = {sign: _ASKED if re.search(each, words) else unasked for sign, each in _ASKING.items()}
    if steps["+"] > _ASKED == steps["-"]:
        is_less = re.search(_FALLS, words) and not re.search(_RISES, words)
        steps["+"] += inf if is_less else 1.5
    return steps


def goals_of(said: Quantity | None, steps: dict[str, float], words: str) -> list[Goal]:
    if not said:
        return [Goal((Kind.MOMENT,), {"+": 0, "-": 1})]
    if said.unit and said.unit.dimension in ("time", "months"):
        steps = steps | {"-": _ASKED}
    elif said.hedge in (Hedge.OVER, Hedge.UNDER):  # its "over" tells of no difference
        steps = {sign: cost for sign, cost in steps.items() if sign != "-" and cost == _ASKED}
    if said.role is not Role.PERCENT:
        unlike = (Kind.MOMENT, Kind.FOREIGN, *_UNLIKE.get(said.role, ()))
        return [Goal(tuple(kind for kind in Kind if kind not in unlike), steps)]
    rises, falls, used = (re.search(each, words) for each in (_RISES, _FALLS, "use|已用"))
    rise = {"÷": _ASKED} if rises else {} if falls else {"÷": 2.5}
    fall = {"÷": _ASKED} if falls else {} if rises or used else {"÷": 2.5}
    return [
        Goal((Kind.PERCENT,), {sign: steps[sign] for sign in "+-" if sign in steps}),
        Goal(ratio := (Kind.FACTOR, Kind.UNKNOWN), {"÷": 0}, 0, 100, "100 × {}"),
        Goal(ratio, rise, 1, 100, "100 × ({} - 1)"),
        Goal(ratio, fall, 1, -100, "100 × (1 - {})"),
    ]
