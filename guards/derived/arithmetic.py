"""Proposes what one step of arithmetic makes of the operands, the least doubtful first.

Doubt adds up: that of each operand, more if they share no row or column, and more if no word asks
for the step. A figure with many digits bears more doubt than a short one, which chance often meets.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial
from itertools import chain, combinations, count, product
from typing import Any

from handrail.guards.derived.operands import Operand, of_scope, stated
from handrail.guards.derived.scopes import scopes
from handrail.guards.derived.setting import Setting
from handrail.guards.derived.terms import Term
from handrail.guards.figures.readings import Hedge, Quantity, Role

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


Formula = Callable[[Any, Any], Any]  # of the larger and the smaller, as floats or as terms
Working = Callable[[], Term]
Steps = Iterator[tuple[Step, Formula]]

_UNASKED, _UNRELATED = 2, 2  # the doubt that each adds
_NEVER = 10
_MOST_IN_TWO_STEPS = 4
_MOST_OPERANDS, _MOST_SCOPES = 14, 24  # operands of one level, and scopes


def workings(setting: Setting, said: Quantity) -> Iterator[list[tuple[float, Working]]]:
    """For each level of doubt in turn, the results that are of about the figure's size."""
    asked, target = _asked(setting, said), float(said.value)
    least = min(asked.values())
    pairs = defaultdict[int, list[tuple[int, int, Operand, Operand]]](list)
    results = defaultdict[int, list[tuple[float, Working]]](list)
    # With no word for any step, even a total is a level further off, so its operands can wait.
    for level, new in enumerate(chain([[]] * (least > 1), _pairs(setting, said))):
        for doubt, unasked, one, other in new:
            pairs[doubt + (least and least + unasked)].append((doubt, unasked, one, other))
        for doubt, unasked, one, other in pairs.pop(level, ()):
            large, small = (one, other) if one.size > other.size else (other, one)
            for step, formula in _alone(one) if one is other else _steps(large, small, said):
                if target / 2 <= (value := abs(formula(large.size, small.size))) <= target * 2:
                    more = asked[step] and asked[step] + (
                        unasked if step is Step.SUM else abs(unasked)
                    )
                    results[doubt + more].append((value, partial(formula, large.term, small.term)))
        yield results.pop(level, [])


def _pairs(setting: Setting, said: Quantity) -> Iterator[list[tuple[int, int, Operand, Operand]]]:
    """The operands that each level of doubt brings together, with their `_doubts`."""
    operands, near = list(stated(setting, said)), scopes(setting)[:_MOST_SCOPES]
    operands += _first_steps(operands, said)
    names_rows = any(not each.doubt for each in near)
    levels: list[list[Operand]] = []
    for level in count():
        for scope in (each for each in near if each.doubt == level):
            operands += of_scope(setting, scope, said)
        new = [each for each in operands if each.doubt == level and each.size]
        found = [(each, each) for each in new if each.is_like]
        # A sum less one of its parts would excuse any misplaced value.
        new = [each for each in new if each.parts == 1 or not setting.figure.hits]
        new.sort(
            key=lambda each: (
                not each.is_like and bool(each.column),
                bool(each.scope) != (each.parts > 1),
            )
        )
        levels.append(new := new[:_MOST_OPERANDS])
        older = [*chain(*levels[:-1])]
        for at, one in enumerate(new):
            found += (
                (one, other)
                for other in (*older, *new[:at])
                if one.scope and one.scope is other.scope
            )
        for low in range(level // 2 + 1):
            across = (
                combinations(levels[low], 2)
                if 2 * low == level
                else product(levels[low], levels[level - low])
            )
            found += ((a, b) for a, b in across if not a.scope or a.scope is not b.scope)
        doubted = []
        for one, other in found:
            if one.is_like or other.is_like or said.role is not Role.MONEY:
                more, unasked = _doubts(one, other)
                # Where the passage names rows, its figure is seldom of other rows alone.
                is_aside = (
                    names_rows
                    and one.doubt
                    and other.doubt
                    and (setting.is_contested or one.scope is not other.scope)
                )
                doubted.append(
                    (level + more + (_UNRELATED if is_aside else 0), unasked, one, other)
                )
        yield doubted


def _first_steps(operands: list[Operand], said: Quantity) -> list[Operand]:
    """A long figure may take two steps from the few beside it, as "7% of $66,000 a month" does."""
    own = sorted(
        (each for each in operands if not each.doubt and each.parts == 1),
        key=lambda each: each.size,
    )
    if len(own) > _MOST_IN_TWO_STEPS or said.value < 100 * said.step:
        return []
    formulas = (
        (formula, large, small)
        for small, large in combinations(own, 2)
        if small.size
        for step, formula in _steps(large, small, said)
        if step is not Step.MEAN
    )
    return [
        Operand(formula(large.term, small.term), 2, said.role, True)
        for formula, large, small in formulas
    ]


def _asked(setting: Setting, said: Quantity) -> dict[Step, int]:
    """The doubt that each step adds. A table's header is half a word for any."""
    found = {step for step in Step if re.search(step.value, setting.words)}
    if is_bound := said.hedge in (Hedge.OVER, Hedge.UNDER):  # its "over" tells of no difference
        found.discard(Step.GAP)
    asked = {step: 0 if step in found else _UNASKED - bool(setting.figure.titles) for step in Step}
    if is_bound or (setting.is_contested and not setting.figure.titles):
        return {
            step: cost and (3 if step is Step.SUM and not is_bound else _NEVER)
            for step, cost in asked.items()
        }
    asked[Step.MEAN] = min(3 * asked[Step.MEAN], 2 + 2 * asked[Step.EACH])
    for step, opposite in ((Step.RISE, Step.FALL), (Step.FALL, Step.RISE), (Step.GAP, Step.SUM)):
        asked[step] += _UNASKED * (opposite in found and step not in found)
    for step in (Step.RISE, Step.FALL):
        asked[step] *= 2
    return asked


def _doubts(one: Operand, other: Operand) -> tuple[int, int]:
    """The doubt of using the two together, and how much more if no word asks for the step."""
    if one is other:
        return 0, -1  # a total needs hardly a word
    is_same_scope = one.scope and one.scope is other.scope
    if one.is_count != other.is_count and one.parts + other.parts > 2 and not is_same_scope:
        return 0, -1  # as a total for each of three guests
    if (one.is_count and one.scope) or (other.is_count and other.scope):
        return _NEVER, 0
    if one.term.uses(other.term) or other.term.uses(one.term):
        return _NEVER, 0
    if is_same_scope or not (one.doubt or other.doubt):
        return 0, one.doubt > 0
    runs = (one.parts > 1 and not one.scope) + (other.parts > 1 and not other.scope)
    if (
        one.is_count
        or other.is_count
        or one.scope is other.scope
        or one.column == other.column is not None
    ):
        return runs, 2
    return runs + (_UNRELATED if one.doubt and other.doubt else 1), 2


def _alone(one: Operand) -> Steps:
    if one.is_like and one.parts > 1:
        yield Step.SUM, lambda total, _: total
        yield Step.MEAN, lambda total, _: total / one.parts
    elif one.is_like and one.role is Role.PERCENT:
        yield Step.FALL, lambda share, _: share - 100


def _steps(large: Operand, small: Operand, said: Quantity) -> Steps:
    roles = large.role, small.role
    is_share, has_rate = said.role is Role.PERCENT, Role.PERCENT in roles
    are_like = roles == (Role.PERCENT,) * 2 if is_share else large.is_like and small.is_like
    if are_like and large.size > small.size >= float(said.step):
        yield Step.GAP, lambda a, b: a - b
        if large.parts == small.parts == 1 or (large.scope and large.scope is small.scope):
            yield Step.SUM, lambda a, b: a + b
    if is_share and not has_rate:
        yield Step.SHARE, lambda a, b: b / a * 100
        yield Step.SHARE, lambda a, b: a / b * 100
    if is_share and (are_like or not has_rate):
        yield Step.RISE, lambda a, b: (a - b) / b * 100
        yield Step.FALL, lambda a, b: (a - b) / a * 100
    elif (
        not is_share
        and large.is_like
        and (has_rate or small.size < 1)
        and not (are_like and has_rate)
    ):
        whole = 100 if small.size >= 1 else 1  # a tax or a discount, as 8% or as 0.08
        yield Step.SHARE, lambda a, b: a * b / whole
        yield Step.SUM, lambda a, b: a + a * b / whole
        yield Step.GAP, lambda a, b: a - a * b / whole
    elif not has_rate and large.size > small.size > 1:
        if (large.is_like or small.is_like) and roles != (Role.MONEY,) * 2:
            yield from ((step, lambda a, b: a * b) for step in (Step.SUM, Step.EACH))
        if said.role is not Role.MONEY or (large.is_like and small.role is not Role.MONEY):
            yield from ((step, lambda a, b: a / b) for step in (Step.MEAN, Step.EACH))
        if said.step < 1 and (small.is_like or said.role is not Role.MONEY):
            yield from ((step, lambda a, b: b / a) for step in (Step.MEAN, Step.EACH))
