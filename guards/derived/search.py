"""The one search for a figure that code can work out.

Each working that is tried lets a wrong figure through now and then. So a working counts only if
its rivals, those that are as likely or likelier, are few for the figure's digits: about 600 for
$1,113, and 50 for 6. Each level of doubt makes the rivals before it count twice.
"""

from collections.abc import Iterable
from decimal import Context, Decimal
from itertools import islice
from operator import le, ne

from handrail.guards.derived.counts import counts, counts_a_list, true_bound
from handrail.guards.derived.scene import Scene
from handrail.guards.derived.scopes import Scope, scopes, signs_of
from handrail.guards.derived.shown import shown_working
from handrail.guards.derived.terms import Term
from handrail.guards.derived.times import moments, spans
from handrail.guards.derived.workings import workings
from handrail.guards.figures.readings import Clock, Day, Quantity, Role
from handrail.guards.verdict import Contradicted, Fault, Supported

_LEAST_ALLOWANCE = 48  # the rivals that even a figure of one digit may have
_START, _START_IF_CONTESTED = 2, 8  # rivals that stand for "it was not worked out at all"
_SHORT_LIST = 5  # in a longer list of rivals, one is a digit off by mere chance
_SLIP = 0.3  # how much a rival that is one digit off counts for, against the figure's precision


def check_working(scene: Scene) -> Supported | Contradicted | None:
    """Where the answer shows its working, the figure must be what that comes to."""
    said = scene.figure.quantity
    if not (said and (shown := shown_working(scene))):
        return None
    truth = f"{shown.working} = {Context(12).normalize(shown.value):f}"
    in_per_cent = [shown * 100] * (said.role is Role.PERCENT)
    return _match(said, [shown, *in_per_cent]) or Contradicted(Fault.NO_SOURCE, truth)


def work_out(scene: Scene, depth: int) -> Supported | None:
    """`depth` is the most doubt that a working may have."""
    figure, said = scene.figure, scene.figure.quantity
    times = {each for each in figure.readings if isinstance(each, Day | Clock)}
    for moment, working, source in moments(scene) if times else ():
        forms = {moment, moment._replace(year=None)} if isinstance(moment, Day) else {moment}
        if not times.isdisjoint(forms):
            return Supported(source, working=working)
    if said and (bound := true_bound(scene, said)):
        return bound
    if not (said and said.value and scene.answer.lookup.is_in_currency(said)):
        return None
    for other in () if scene.is_contested else scene.nearest:
        was = other.quantity
        is_converted = said.unit and was and was.unit and said.states(was)
        if scene.supported[other].working and (other.text == figure.text or is_converted):
            return scene.supported[other]
    near = scopes(scene)
    exact = spans(scene, said.unit) if said.unit else counts(scene, said, near)
    found = _match(said, (each for each in exact if said.states(Quantity(each.value))))
    # No arithmetic gives the length of a list, nor is 1.2% "within 1%".
    if found or said.role is Role.LABEL or counts_a_list(scene) or le in signs_of(scene, figure):
        return found
    return _search(scene, said, near, 1 if scene.is_contested and figure.hits else depth)


def _search(scene: Scene, said: Quantity, near: list[Scope], depth: int) -> Supported | None:
    """`precision` is how many figures of its size can be told apart: 1,113 for $1,113."""
    low, high = map(float, _range(said))
    step, digits = float(said.step), str(round(said.value / said.step))
    # Round amounts meet by chance more often, so the zeros that end $3,000 count for less.
    zeros = len(digits) - len(digits.rstrip("0"))
    precision = float(said.value) / max(high - low, step) / 3**zeros
    allowance = _LEAST_ALLOWANCE + precision / 2

    def slips(rivals: set[str]) -> float:
        """The figure may be a slip of the pen for a rival, which then counts for many."""
        off = sum(len(each) == len(digits) and sum(map(ne, each, digits)) == 1 for each in rivals)
        return off * _SLIP * precision / len(digits) if len(rivals) <= _SHORT_LIST else 0

    own = (f for (_, record), far in scene.records.items() if not far for f in record.numbers)
    held = {str(round(f.number.value / said.step)) for f in own if f.number and f.fits(said)}
    counted = (_START_IF_CONTESTED if scene.is_contested else _START) + len(held) + slips(held)
    for level in islice(workings(scene, said, near), depth + 1):
        rivals = {str(round(value / step)) for value, _ in level}
        close = (spell() for value, spell in level if low - step <= value <= high + step)
        if counted + len(rivals) <= allowance and (found := _match(said, close)):
            return found
        if (counted := 2 * (counted + len(rivals) + slips(rivals))) > allowance:
            break
    return None


def _match(said: Quantity, candidates: Iterable[Term]) -> Supported | None:
    low, high = _range(said)
    right = (each for each in candidates if low <= abs(each.value) <= high)
    return next((Supported(each.source, working=each.working) for each in right), None)


def _range(said: Quantity) -> tuple[Decimal, Decimal]:
    """A figure that was worked out may be rounded, unless it is a whole number below ten."""
    low, high = said.range()
    is_exact = said.step >= 1 and said.value < 10 * said.step and said.role is not Role.PERCENT
    slack = 0 if is_exact else said.step / 2
    return min(low, said.value - slack), max(high, said.value + slack)
