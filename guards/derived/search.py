"""The one search for a figure that code can work out.

Each working that is tried lets a wrong figure through now and then. So a working counts only if
its rivals, those that are as likely or likelier, are few for the figure's digits: about 600 for
$1,113, and 35 for 6. Each level of doubt makes the rivals before it count twice.
"""

from collections.abc import Iterable
from decimal import Context, Decimal
from itertools import islice
from operator import le, ne

from handrail.guards.derived.counts import counts, counts_a_list, true_bound
from handrail.guards.derived.scopes import signs_of
from handrail.guards.derived.setting import Setting
from handrail.guards.derived.shown import shown_working
from handrail.guards.derived.terms import Term
from handrail.guards.derived.times import moments, spans
from handrail.guards.derived.workings import workings
from handrail.guards.figures.readings import Clock, Day, Quantity, Role
from handrail.guards.verdict import Contradicted, Fault, Supported

_FEWEST_RIVALS = 32
_FEW_RIVALS = 5  # among more, one that is a digit off is there by chance
_SLIP = 0.3


def check_working(setting: Setting) -> Supported | Contradicted | None:
    """Where the answer shows its working, the figure must be what that comes to."""
    said = setting.figure.quantity
    if not (said and (shown := shown_working(setting))):
        return None
    truth = f"{shown.working} = {Context(12).normalize(shown.value):f}"
    in_per_cent = [shown * 100] * (said.role is Role.PERCENT)
    return _match(said, [shown, *in_per_cent]) or Contradicted(Fault.NO_SOURCE, truth)


def work_out(setting: Setting, depth: int) -> Supported | None:
    """`depth` is the most doubt that a working may have."""
    figure, said = setting.figure, setting.figure.quantity
    times = {each for each in figure.readings if isinstance(each, Day | Clock)}
    for moment, working, source in moments(setting) if times else ():
        forms = {moment, moment._replace(year=None)} if isinstance(moment, Day) else {moment}
        if not times.isdisjoint(forms):
            return Supported(source, working=working)
    if said and (bound := true_bound(setting, said)):
        return bound
    if not (said and said.value and setting.answer.lookup.is_in_currency(said)):
        return None
    for other in () if setting.is_contested else setting.nearest:
        was = other.quantity
        is_converted = said.unit and was and was.unit and said.states(was)
        if setting.supported[other].working and (other.text == figure.text or is_converted):
            return setting.supported[other]
    exact = spans(setting, said.unit) if said.unit else counts(setting, said)
    found = _match(said, (each for each in exact if said.states(Quantity(each.value))))
    # No arithmetic gives the length of a list, nor is 1.2% "within 1%".
    if (
        found
        or said.role is Role.LABEL
        or counts_a_list(setting)
        or le in signs_of(setting, figure)
    ):
        return found
    return _search(setting, said, 1 if setting.is_contested and figure.hits else depth)


def _search(setting: Setting, said: Quantity, depth: int) -> Supported | None:
    low, high = map(float, _range(said))
    step, digits = float(said.step), str(round(said.value / said.step))
    # Round amounts meet by chance more often, so the zeros that end $3,000 count for less.
    zeros = len(digits) - len(digits.rstrip("0"))
    precision = float(said.value) / max(high - low, step) / 3**zeros
    bearable = _FEWEST_RIVALS + precision / 2

    def slips(rivals: set[str]) -> float:
        """The figure may be a slip of the pen for a rival, which then counts for many."""
        off = sum(len(each) == len(digits) and sum(map(ne, each, digits)) == 1 for each in rivals)
        return off * _SLIP * precision / len(digits) if len(rivals) <= _FEW_RIVALS else 0

    own = (f for (_, record), far in setting.records.items() if not far for f in record.numbers)
    held = {str(round(f.number.value / said.step)) for f in own if f.number and f.fits(said)}
    weight = (8 if setting.is_contested else 2) + len(held) + slips(held)
    for level in islice(workings(setting, said), depth + 1):
        rivals = {str(round(value / step)) for value, _ in level}
        close = (spell() for value, spell in level if low - step <= value <= high + step)
        if weight + len(rivals) <= bearable and (found := _match(said, close)):
            return found
        if (weight := 2 * (weight + len(rivals) + slips(rivals))) > bearable:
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
