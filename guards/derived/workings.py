"""Ranks the workings that could give a figure, by their doubt.

Doubt adds up: that of each operand, more if the two share no row or column, and more if no word
asks for the step. Each level of doubt is made only when the search gets that far.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, combinations, count, product
from typing import NamedTuple

from handrail.guards.derived.operands import Operand, of_scope, stated
from handrail.guards.derived.scopes import scopes
from handrail.guards.derived.setting import Setting
from handrail.guards.derived.steps import NEVER, Step, doubts_of_steps, steps
from handrail.guards.derived.terms import Term
from handrail.guards.figures.readings import Quantity, Role

Working = tuple[float, Callable[[], Term]]  # its value, and a way to spell it out

_MOST_SCOPES = 24
_MOST_OPERANDS = 14  # of one level
_TOTAL = -1  # a total needs hardly a word to ask for it


class _Pair(NamedTuple):
    one: Operand
    other: Operand
    doubt: int
    unasked: int
    """How much more doubt there is if no word asks for the step."""


def workings(setting: Setting, said: Quantity) -> Iterator[list[Working]]:
    """For each level of doubt in turn, the results that are of about the figure's size."""
    doubts, target = doubts_of_steps(setting, said), float(said.value)
    least = min(doubts.values())
    pairs, results = defaultdict[int, list[_Pair]](list), defaultdict[int, list[Working]](list)
    # With no word for any step, even a total is a level further off, so its operands can wait.
    for level, new in enumerate(chain([[]] * (least > 1), _pairs(setting, said))):
        for pair in new:
            pairs[pair.doubt + (least and least + pair.unasked)].append(pair)
        for one, other, doubt, unasked in pairs.pop(level, ()):
            large, small = (one, other) if one.size > other.size else (other, one)
            for step, formula in steps(large, small, said):
                if target / 2 <= (value := abs(formula(large.size, small.size))) <= target * 2:
                    more = doubts[step] + (unasked if step is Step.SUM else abs(unasked))
                    working = value, partial(formula, large.term, small.term)
                    results[doubt + more if doubts[step] else doubt].append(working)
        yield results.pop(level, [])


def _pairs(setting: Setting, said: Quantity) -> Iterator[list[_Pair]]:
    """The pairs whose operands' doubt comes to each level in turn. A scope's counts only once."""
    operands, near = list(stated(setting, said)), scopes(setting)[:_MOST_SCOPES]
    names_rows = any(not each.doubt for each in near)
    levels: list[list[Operand]] = []

    def rated(one: Operand, other: Operand) -> _Pair:
        more, unasked = _doubts_of_pair(one, other)
        # Where the passage names rows, its figure is seldom of other rows alone.
        is_across = setting.is_contested or one.scope is not other.scope
        more += 2 if names_rows and is_across and one.doubt and other.doubt else 0
        return _Pair(one, other, len(levels) - 1 + more, unasked)

    for level in count():
        operands += chain(*(of_scope(setting, each, said) for each in near if each.doubt == level))
        new = [each for each in operands if each.doubt == level and each.size]
        found = [(each, each) for each in new if each.is_like]
        # A record's own sums would excuse any misplaced value, as limit less left is used.
        new = [each for each in new if not (setting.figure.hits and (each.scope or each.parts > 1))]
        older, new = [*chain(*levels)], sorted(new, key=_use)[:_MOST_OPERANDS]
        levels.append(new)
        within = chain(product(new, older), combinations(new, 2))
        found += ((a, b) for a, b in within if a.scope and a.scope is b.scope)
        for low in range(level // 2 + 1):
            sides = levels[low], levels[level - low]
            across = combinations(sides[0], 2) if 2 * low == level else product(*sides)
            found += ((a, b) for a, b in across if not a.scope or a.scope is not b.scope)
        yield [
            rated(a, b) for a, b in found if a.is_like or b.is_like or said.role is not Role.MONEY
        ]


def _use(operand: Operand) -> tuple[bool, bool]:
    """Sorts first what is most used: like numbers and counts, then stated ones and lists' sums."""
    return bool(operand.column and not operand.is_like), bool(operand.scope) != (operand.parts > 1)


def _doubts_of_pair(one: Operand, other: Operand) -> tuple[int, int]:
    """The doubt of using the two together, and how much more if no word asks for the step."""
    if one is other:
        return 0, _TOTAL
    is_same_scope = one.scope and one.scope is other.scope
    if one.is_count != other.is_count and one.parts + other.parts > 2 and not is_same_scope:
        return 0, _TOTAL  # as a total for each of three guests
    counts_rows = (one.is_count and one.scope) or (other.is_count and other.scope)
    if counts_rows or one.term.uses(other.term) or other.term.uses(one.term):
        return NEVER, 0
    if is_same_scope or not (one.doubt or other.doubt):
        return 0, max(one.doubt, other.doubt) > 0
    # A run of stated figures is seldom a step on the way.
    runs = (one.parts > 1 and not one.scope) + (other.parts > 1 and not other.scope)
    is_related = one.scope is other.scope or one.column == other.column is not None
    if is_related or one.is_count or other.is_count:
        return runs, 2
    return runs + (2 if one.doubt and other.doubt else 1), 2
