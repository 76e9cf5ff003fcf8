"""The steps of arithmetic, the words that ask for each, and the operands that each can take."""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any

from handrail.guards.derived.operands import Operand
from handrail.guards.derived.scene import Scene
from handrail.guards.figures.readings import Hedge, Quantity, Role
from handrail.guards.vocabulary import key_words

Formula = Callable[[Any, Any], Any]  # of the larger and the smaller, as floats or as terms

NEVER = 10  # more doubt than any search goes to

_RISES = (
    r"\b(?:up(?! to)|more|higher|above|ahead|increas\w+|gr[eo]w\w*|r[io]se|over|exceed\w*)\b"
    r"|\b(?:gain\w*|add(?:s|ed|ing)|longer|later)\b"
    r"|\B\+\W?\d|[增涨高多升超]"
)
_FALLS = (
    r"\b(?:down|less|fewer|lower|below|behind|cheaper|off|de(?:creas|clin)\w+|drop\w*|f[ae]ll"
    r"|sav\w+|discount|reduc\w+|margin|left|remain\w*|under|sooner|shorter|leav\w+)\b"
    r"|\B-\W?\d|[降减少省低跌剩]|便宜|优惠|利率"
)


class Step(Enum):
    """What can be done with numbers, and the words that ask for it."""

    SUM = (
        r"\b(?:(?:sub)?total\w*|sum|together|altogether|combined|in all|overall|c[oa]mes? to|both"
        r"|adds? up|across|worth)\b|\bfor \d+ |[+=×共总]|[合小累]计|加起来"
    )
    GAP = (
        r"\b(?:difference|extra|additional|unused|short|refund\w*|back|ow(?:es?|ed|ing)|outstanding"
        r"|balance|shortfall|after|minus|profit|net|gap|by|available|free|other|change|variance)\b"
        rf"|[差贵欠扣缺净还]|可用|变化|{_RISES}|{_FALLS}"
    )
    MEAN = r"\b(?:averag\w+|avg|mean)\b|均"
    EACH = (
        r"\b(?:each|per|a (?:day|month|year)|annual\w*|daily|times)\b|/ ?[a-z]|\dx\b|[每倍按]|单价"
    )
    SHARE = r"%\W* of |\b(?:share|rate|ratio|\w+age|of|use\w*|at|or)\b|[|占率的用]|[(:]\W*[\d.]+%"
    RISE = _RISES
    FALL = _FALLS


def doubts_of_steps(scene: Scene, said: Quantity) -> dict[Step, int]:
    """The doubt that each step adds. It is 0 if a word asks for the step, and less in a table."""
    words = scene.words
    for name in set(scene.label.phrases) - {scene.label.counted} if scene.is_contested else ():
        words = words.replace(name, "")  # "balance" is then a field's name, and asks for nothing
    asked = {step for step in Step if re.search(step.value, words)}
    if said.hedge in (Hedge.OVER, Hedge.UNDER):  # its "over" tells of no difference
        return {step: 0 if step in asked - {Step.GAP} else NEVER for step in Step}
    doubts = {step: 0 if step in asked else 1 if scene.figure.titles else 2 for step in Step}
    for step, opposite in ((Step.RISE, Step.FALL), (Step.FALL, Step.RISE), (Step.GAP, Step.SUM)):
        doubts[step] += 2 if opposite in asked and step not in asked else 0
    # A mean or a change is seldom given without a word for it, though "each" may be one.
    mean = min(3 * doubts[Step.MEAN], 2 + 2 * doubts[Step.EACH])
    return doubts | {Step.MEAN: mean} | {each: 2 * doubts[each] for each in (Step.RISE, Step.FALL)}


def steps(large: Operand, small: Operand, said: Quantity) -> Iterator[tuple[Step, Formula]]:
    """What can give a figure of this kind from two operands, or from one that stands alone."""
    if large is small:
        yield from _alone(large)
        return
    roles = {large.role, small.role}
    is_share, has_rate = said.role is Role.PERCENT, Role.PERCENT in roles
    are_like = roles == {Role.PERCENT} if is_share else large.is_like and small.is_like
    if are_like and large.size > small.size >= float(said.step):
        yield Step.GAP, lambda a, b: a - b
        # A record's total already holds its other amounts.
        is_one_scope = large.scope and large.scope is small.scope
        is_whole = "total" in key_words(f"{large.column} {small.column}")
        if not is_whole if is_one_scope else large.parts == small.parts == 1:
            yield Step.SUM, lambda a, b: a + b
    if is_share:
        if not has_rate:
            yield Step.SHARE, lambda a, b: b / a * 100
            yield Step.SHARE, lambda a, b: a / b * 100
        if are_like or not has_rate:
            yield Step.RISE, lambda a, b: (a - b) / b * 100
            yield Step.FALL, lambda a, b: (a - b) / a * 100
    elif has_rate:
        if not are_like and large.is_like and small.role is Role.PERCENT:  # a tax or a discount
            yield Step.SUM, lambda a, b: a + a * b / 100
            yield Step.GAP, lambda a, b: a - a * b / 100
        if not are_like and (large.is_like or small.is_like):
            yield Step.SHARE, lambda a, b: a * b / 100
    elif small.size != 1:
        if (large.is_like or small.is_like) and roles != {Role.MONEY}:
            yield from ((step, lambda a, b: a * b) for step in (Step.SUM, Step.EACH))
            yield from [(Step.SHARE, lambda a, b: a * b)] * (small.size < 1)
        can_divide = said.role is not Role.MONEY or (large.is_like and small.role is not Role.MONEY)
        if can_divide and large.size > small.size > 1:
            yield from ((step, lambda a, b: a / b) for step in (Step.MEAN, Step.EACH))
        if said.step < 1 < small.size < large.size and (
            small.is_like or said.role is not Role.MONEY
        ):
            yield from ((step, lambda a, b: b / a) for step in (Step.MEAN, Step.EACH))


def _alone(one: Operand) -> Iterator[tuple[Step, Formula]]:
    if one.parts > 1:
        yield Step.MEAN, lambda total, _: total / one.parts
        if one.role is not Role.PERCENT or not one.scope:  # the rates of rows have no total
            yield Step.SUM, lambda total, _: total
    elif one.role is Role.PERCENT:
        yield Step.FALL, lambda share, _: 100 - share
