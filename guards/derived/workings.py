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
from handrail.guards.derived.scene import Scene
from handrail.guards.derived.scopes import Scope
from handrail.guards.derived.steps import NEVER, Step, doubts_of_steps, steps
from handrail.guards.derived.terms import Term
from handrail.guards.figures.readings import Quantity, Role

Working = tuple[float, Callable[[], Term]]  # its value, and a way to spell it out

_MOST_SCOPES = 24


class _Pair(NamedTuple):
    one: Operand
    other: Operand
    doubt: int
    unasked: int
    """How much more doubt there is if no word asks for the step."""
    is_total: bool = False
    """Whether it is a sum, or a sum for each of a count. A total needs hardly a word."""

    def doubt_with(self, step: Step, doubt: int) -> int:
        """Its doubt when it is used in a step that has the given doubt of its own."""
        is_total = self.is_total and step is Step.SUM
        return self.doubt + (doubt and (doubt - 1 if is_total else doubt + self.unasked))


def workings(scene: Scene, said: Quantity, near: list[Scope]) -> Iterator[list[Working]]:
    """For each level of doubt in turn, the results that are of about the figure's size."""
    doubts, target = doubts_of_steps(scene, said), float(said.value)
    likeliest = min(doubts.values())
    pairs, results = defaultdict[int, list[_Pair]](list), defaultdict[int, list[Working]](list)
    for level, new in enumerate(_pairs(scene, said, near[:_MOST_SCOPES])):
        for pair in new:  # a pair is not tried before the first level at which it could count
            pairs[pair.doubt_with(Step.SUM, likeliest)].append(pair)
        for pair in pairs.pop(level, ()):
            one, other = pair.one, pair.other
            large, small = (one, other) if one.size > other.size else (other, one)
            for step, formula in steps(large, small, said):
                if target / 2 <= (value := abs(formula(large.size, small.size))) <= target * 2:
                    working = value, partial(formula, large.term, small.term)
                    results[pair.doubt_with(step, doubts[step])].append(working)
        yield results.pop(level, [])


def _pairs(scene: Scene, said: Quantity, near: list[Scope]) -> Iterator[list[_Pair]]:
    """The pairs whose operands' doubt comes to each level in turn. A scope's counts only once."""
    operands = list(stated(scene, said))
    names_rows = any(not each.doubt for each in near)
    levels: list[list[Operand]] = []

    for level in count():
        operands += chain(*(of_scope(scene, each, said) for each in near if each.doubt == level))
        new = [each for each in operands if each.doubt == level and each.size]
        found = [(each, each) for each in new if each.is_like]
        # A record's own arithmetic would excuse any of its values in the wrong place.
        if scene.figure.hits:
            new = [each for each in new if not each.scope and each.parts == 1]
        older, new = [*chain(*levels)], _first_few(new, 8 if level < 2 else 5)
        levels.append(new)
        for low in range(level // 2 + 1):
            sides = levels[low], levels[level - low]
            across = combinations(sides[0], 2) if 2 * low == level else product(*sides)
            found += ((a, b) for a, b in across if not a.scope or a.scope is not b.scope)
        within = chain(product(new, older), combinations(new, 2))
        found += ((a, b) for a, b in within if a.scope and a.scope is b.scope)
        is_money = said.role is Role.MONEY
        useful = ((a, b) for a, b in found if a.is_like or b.is_like or not is_money)
        yield [_paired(scene, a, b, level + _aside(scene, a, b) * names_rows) for a, b in useful]


def _aside(scene: Scene, one: Operand, other: Operand) -> int:
    """Where the passage names rows, its figure is seldom of other rows alone."""
    is_across = scene.is_contested or one.scope is not other.scope
    return 2 if is_across and one.doubt and other.doubt else 0


def _first_few(operands: list[Operand], most: int) -> list[Operand]:
    """The first few of each kind: stated figures, their sums, single fields and lists' sums."""
    kinds = defaultdict[tuple[bool, bool], list[Operand]](list)
    for each in operands:
        kinds[bool(each.scope), each.parts > 1].append(each)
    return [each for same in kinds.values() for each in same[:most]]


def _paired(scene: Scene, one: Operand, other: Operand, doubt: int) -> _Pair:
    """The pair, with what using the two together adds to their own `doubt`."""
    is_stated = not (one.scope or other.scope)
    is_same_scope = one.scope and one.scope is other.scope
    is_times_count = one.is_count != other.is_count and one.parts + other.parts > 2
    if one is other or (is_times_count and not is_same_scope):
        is_total = not (scene.is_contested and is_stated)
        return _Pair(one, other, doubt, NEVER if scene.is_contested else 1, is_total)
    counts_rows = (one.is_count and one.scope) or (other.is_count and other.scope)
    if counts_rows or one.term.uses(other.term) or other.term.uses(one.term):
        return _Pair(one, other, NEVER, 0)
    # A field that contradicts the figure can be compared with its like, but not with its siblings.
    has_field = any(each.scope and each.parts == 1 for each in (one, other))
    if scene.is_contested and has_field and one.column != other.column and not scene.figure.titles:
        return _Pair(one, other, NEVER, 0)
    # With no word for it, a step is not taken between two fields that the answer doesn't state.
    is_unsaid = one.scope and other.scope and one.parts == other.parts == 1
    needs_word = (is_unsaid or scene.is_contested) and not scene.figure.titles
    is_own = not (one.doubt or other.doubt)
    unasked = NEVER if needs_word else 0 if is_own else 1 if is_same_scope else 2
    if is_same_scope or is_own:
        return _Pair(one, other, doubt, unasked)
    # A run of stated figures is seldom a step on the way.
    runs = (one.parts > 1 and not one.scope) + (other.parts > 1 and not other.scope)
    is_same_column = one.column == other.column is not None
    is_related = is_stated or is_same_column or one.is_count or other.is_count
    apart = 0 if is_related else 2 if one.doubt and other.doubt else 1
    return _Pair(one, other, doubt + runs + apart, unasked)
