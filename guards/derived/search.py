"""The one search for a figure that code can work out.

A working has a cost in bits: that of picking each operand, and of each step that no word asks for.
Any working may hit a wrong figure by chance. So one counts only if it costs little more than its
rivals, the likeliest workings of about that size, and a figure with more digits allows it more:
$1,113.42 may come from two steps over far-off numbers, and 6 only from its own sentence. The costs
were fitted to labelled answers, so measure any change with benchmarks/answers.py.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import permutations, product
from math import inf, log2
from operator import attrgetter, ne

from handrail.guards.derived.goals import TOTAL, Goal, goals_of, steps_asked
from handrail.guards.derived.operands import Operands, Sums
from handrail.guards.derived.rows import Surroundings
from handrail.guards.derived.terms import Term, combined, kind_of
from handrail.guards.fields import Label
from handrail.guards.figures.readings import Clock, Day, Quantity, Role
from handrail.guards.layout import Passage
from handrail.guards.verdict import Supported

Interval = tuple[float, float]

_FEW_WORDS = re.compile(r"(?:[^\w+×=]{0,5}\w{1,12}){0,4}")
_LIKELIEST = 14  # operands that give the rivals, and the first of two steps
_SPARE = 4  # bits beyond its rivals' that the working of any figure may cost
_INVENTED = 3.5  # the cost of the rival which stands for "it was not worked out at all"
_SECOND_STEP = 3.5
# A figure's digits say less if another field holds them, or if its words point to another value.
_MOST_BITS, _BITS_IF_RIVALLED, _BITS_OF_A_DATE, _BITS_IF_HELD = 14, 6, 4, 0.5
_RIVAL = 9  # a costlier rival weighs next to nothing


def work_out(
    around: Surroundings, label: Label, is_contested: bool, sums: Sums
) -> Supported | None:
    """Where a record contests the figure, only the plainest workings can excuse it."""
    answer, figure, said, known = around.answer, around.figure, around.figure.quantity, around.known
    if row := around.bearing_out():
        return Supported(row.source.name, working="a bound on its rows")
    for other in around.worked:
        is_converted = said and said.unit and other.quantity and said.states(other.quantity)
        if not is_contested and (is_converted or other.readings == figure.readings):
            return known[other]  # it was worked out already
    # No arithmetic gives the length of a list, but "7 items" may be the sum of their quantities.
    lists = {fact.key for source in answer.lookup.results[:1] for fact in source.root.lengths}
    is_length = label.counted in lists - {"", "items"} and not any(r.trait for r in around.rows())
    if is_length or not (intervals := list(_intervals(around))):
        return None
    after = _FEW_WORDS.match(answer.folded, figure.end, figure.passage.end)
    close = figure.vicinity(120)[0], after.end() if after else figure.end
    words = answer.words(*figure.titles, figure.clause if is_contested else close)
    for name in set(label.phrases) - {label.counted} if is_contested else ():
        words = words.replace(name, "")  # "balance" is then a field's name, and asks for nothing
    steps = steps_asked(words, unasked=8 if is_contested else 3.5)
    has_rival = is_contested or (around.named[1:] and re.search(TOTAL, words))
    most = _BITS_IF_HELD if figure.hits else _BITS_IF_RIVALLED if has_rival else _MOST_BITS
    bits = min(_bits(said) if said else _BITS_OF_A_DATE, most)
    budget, goals = _SPARE + 0.9 * bits + _INVENTED, goals_of(said, steps, words)
    terms = Operands(around, words, sums).within(budget)  # of which the figure itself is none
    terms = [t for t in terms if t.is_worked or not any(a <= t.value <= b for a, b in intervals)]
    for is_second_step in (False, True):
        others = _first_steps(terms[:_LIKELIEST], steps, budget) if is_second_step else terms
        found = (t for each in intervals for t in _workings(goals, each, terms, others, budget))
        if best := min(found, key=attrgetter("cost"), default=None):
            rivals = _rivals(said, goals, terms, bits) if said else 0
            if best.cost + log2(1 + rivals * 2**_INVENTED) <= budget:
                return Supported(best.source, working=best.working)
    return None


def _intervals(around: Surroundings) -> Iterator[Interval]:
    """The values that would give the figure. A date is a day's number, and a time a minute's."""
    today, lookup = around.answer.evidence.today, around.answer.lookup
    for each in around.figure.readings:
        if isinstance(each, Clock):
            yield from ((n, n) for n in (each.hour * 60 + each.minute + day for day in (0, 1440)))
        elif isinstance(each, Day):
            days = (r for s in lookup.results[:2] for r in s.moments if isinstance(r, Day))
            years = {today.year, today.year + 1} if today else {2001, *(r.year or 0 for r in days)}
            yield from {(d.toordinal(), d.toordinal()) for year in years if (d := each.date(year))}
        elif isinstance(each, Quantity) and each.value and each.role is not Role.LABEL:
            yield from [each.rounded_from()] if lookup.is_in_currency(each) else ()


def _bits(said: Quantity) -> float:
    """Round amounts meet by chance more often, so the zeros that end $3,000 count for less."""
    (low, high), digits = said.rounded_from(), str(round(said.value / said.step))
    zeros = len(digits) - len(digits.rstrip("0"))
    return log2(max(1, float(said.value) / max(high - low, float(said.step)) / 3**zeros))


def _rivals(said: Quantity, goals: list[Goal], terms: list[Term], bits: float) -> float:
    """How likely the other values of about its size are. One that is a digit off weighs more."""
    (low, high), digits = said.rounded_from(), str(round(said.value / said.step))
    unsaid = (t for t in terms[:40] if Passage not in map(type, t.origins) and not t.is_worked)
    rivals = [t._replace(cost=t.cost + 1) for t in unsaid if t.kind in goals[0].kinds]
    rivals += _workings(goals, (low / 2, high * 2), few := terms[:_LIKELIEST], few, _RIVAL)
    rivals = [t for t in rivals if low / 2 <= t.value < low or high < t.value <= high * 2]
    rivals.sort(key=attrgetter("cost"), reverse=True)
    costs = {str(round(each.value / float(said.step))): each.cost for each in rivals}
    slips = {n for n in costs if len(n) == len(digits) > 1 and sum(map(ne, n, digits)) == 1}
    return sum(2 ** -costs[n] * (1 + (n in slips) * 2 ** (bits - 1) / len(digits)) for n in costs)


def _first_steps(terms: list[Term], steps: dict[str, float], budget: float) -> list[Term]:
    return [
        combined(a, sign, b, steps[sign] + _SECOND_STEP)
        for (a, b), sign in product(permutations(terms, 2), steps)
        if (a.value >= b.value or sign == "÷") and kind_of(a.kind, sign, b.kind)
        if max(a.cost, b.cost) + steps[sign] + _SECOND_STEP < budget
    ]


def _workings(
    goals: list[Goal], within: Interval, terms: list[Term], others: list[Term], budget: float
) -> Iterator[Term]:
    """For each operand and step, looks up the other operand that would give such a value.

    `others` are the terms themselves, or what a first step has made of them.
    """
    is_second_step, by_value = others is not terms, sorted(others, key=attrgetter("value"))
    sums = (t for t in terms if t.is_worked and t.kind in goals[0].kinds and not is_second_step)
    yield from (term for term in sums if within[0] <= term.value <= within[1])
    values, width = [*(term.value for term in by_value), inf], within[1] - within[0]
    ends = (sorted(max(1e-9, goal.offset + end / goal.scale) for end in within) for goal in goals)
    likely = terms[: 3 * _LIKELIEST] if is_second_step else terms
    for (goal, (low, high)), a in product(zip(goals, ends, strict=True), likely):
        x, (kinds, steps, offset, scale, spelling) = a.value, goal
        for sign, is_left, least, most in (
            ("+", True, low - x, high - x),
            ("-", True, x - high, x - low),
            ("-", False, x + low, x + high),
            ("×", True, low / x, high / x),
            ("÷", True, x / high, x / low),
            ("÷", False, x * low, x * high),
        ):
            at = bisect_left(values, least)
            if values[at] > most + 1e-9 or a.cost + steps.get(sign, inf) >= budget:
                continue
            for b in by_value[at : min(at + 20, bisect_left(values, most + 1e-9, at))]:
                if b.cost + steps[sign] > budget or (b.cost > a.cost and not is_second_step):
                    continue  # the costlier of two terms looks up the other
                left, right = (a, b) if (x >= b.value if sign == "×" else is_left) else (b, a)
                # A step that changes nothing, or that undoes the first, would excuse anything.
                is_idle = 1 in (x, b.value) if sign in "×÷" else min(x, b.value) < width < low / 9
                is_rest = sign == "-" and steps[sign] < 1 and not (a.is_worked and b.is_worked)
                may_overlap = not is_second_step and (sign in "×÷" or is_rest)
                is_reused = a is b or (not may_overlap and a.overlaps(b))
                if not (is_idle or is_reused) and kind_of(left.kind, sign, right.kind) in kinds:
                    value, working, *rest = combined(left, sign, right, steps[sign])
                    yield Term._make(((value - offset) * scale, spelling.format(working), *rest))
