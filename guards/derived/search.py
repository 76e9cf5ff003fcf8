"""The one search for a figure that code can work out.

Each working that is tried lets a wrong figure through now and then. So a working counts only if
its rivals, those that are as likely or likelier, are few for the figure's digits: about 600 for
$1,113, and 35 for 6. Each level of doubt makes the rivals before it count twice.
"""

from collections.abc import Iterable
from decimal import Context, Decimal
from itertools import islice
from operator import le, ne

from handrail.guards.derived.arithmetic import workings
from handrail.guards.derived.counts import counts, true_bound
from handrail.guards.derived.scopes import signs_of
from handrail.guards.derived.setting import Setting
from handrail.guards.derived.shown import shown_working
from handrail.guards.derived.terms import Term
from handrail.guards.derived.times import moments, spans
from handrail.guards.figures.readings import Clock, Day, Quantity, Role
from handrail.guards.verdict import Contradicted, Fault, Supported

_FEWEST_RIVALS, _RIVALS_PER_VALUE = 32, 0.5
_FEW = 5
_SLIP = 0.3  # how much of the allowance a rival takes up that is one digit off, times the digits


def check_working(setting: Setting) -> Supported | Contradicted | None:
    """Where the answer shows its working, the figure must be what that comes to."""
    said = setting.figure.quantity
    if not (said and (shown := shown_working(setting))):
        return None
    truth = f"{shown.working} = {Context(12).normalize(shown.value):f}"
    in_per_cent = [shown * 100] * (said.role is Role.PERCENT)
    return _match(said, [shown, *in_per_cent]) or Contradicted(Fault.NO_SOURCE, truth)


def work_out(setting: Setting, depth: int) -> Supported | None:
    times = {each for each in setting.figure.readings if isinstance(each, Day | Clock)}
    for moment, working, source in moments(setting) if times else ():
        forms = {moment, moment._replace(year=None)} if isinstance(moment, Day) else {moment}
        if not times.isdisjoint(forms):
            return Supported(source, working=working)
    if (said := setting.figure.quantity) and (bound := true_bound(setting, said)):
        return bound
    if not (said and said.value and setting.answer.lookup.is_in_currency(said)):
        return None
    for other in () if setting.is_contested else setting.nearest:
        was = other.quantity
        is_converted = said.unit and was and was.unit and said.states(was)
        if setting.supported[other].working and (other.text == setting.figure.text or is_converted):
            return setting.supported[other]
    exact = spans(setting, said.unit) if said.unit else counts(setting, said)
    found = _match(said, [each for each in exact if said.states(Quantity(each.value))])
    lists = (
        each.key
        for source in setting.answer.lookup.results[:1]
        for each in source.index.document.lengths
    )
    is_length = setting.label.counted in lists and setting.label.counted not in ("", "items")
    is_limit = le in signs_of(setting, setting.figure)  # 1.2% is not "within 1%"
    return found or (
        None if said.role is Role.LABEL or is_length or is_limit else _search(setting, said, depth)
    )


def _search(setting: Setting, said: Quantity, depth: int) -> Supported | None:
    low, high = map(float, _range(said))
    step, digits = float(said.step), str(round(said.value / said.step))
    # Round amounts meet by chance more often, so the zeros that end $3,000 count for less.
    zeros = len(digits) - len(digits.rstrip("0"))
    precision = float(said.value) / max(high - low, step) / 3**zeros

    def weight(values: Iterable[float], slip: float = _SLIP) -> float:
        """The figure may be a slip of the pen for a rival, which then counts for much more."""
        rivals = {str(round(each / step)) for each in values}
        slips = sum(len(each) == len(digits) and sum(map(ne, each, digits)) == 1 for each in rivals)
        return len(rivals) + (slips if len(rivals) <= _FEW else 0) * slip * precision / len(digits)

    own = (
        fact for (_, record), far in setting.records.items() if not far for fact in record.numbers
    )
    rivals = weight(float(f.number.value) for f in own if f.number and f.fits(said))
    rivals += 8 if setting.is_contested else 2
    most = 1 if setting.is_contested and setting.figure.hits else depth
    bearable = _FEWEST_RIVALS + _RIVALS_PER_VALUE * precision
    for level in islice(workings(setting, said), most + 1):
        if rivals + weight((value for value, _ in level), 0) > bearable:
            break
        if found := _match(
            said, [make() for value, make in level if low - step <= value <= high + step]
        ):
            return found
        if (rivals := 2 * (rivals + weight(value for value, _ in level))) > bearable:
            break
    return None


def _match(said: Quantity, candidates: list[Term]) -> Supported | None:
    low, high = _range(said)
    right = (each for each in candidates if low <= abs(each.value) <= high)
    return next((Supported(each.source, working=each.working) for each in right), None)


def _range(said: Quantity) -> tuple[Decimal, Decimal]:
    """A figure that was worked out is rounded, however few its digits."""
    low, high = said.range()
    slack = (
        said.step / 2
        if said.value >= 10 * said.step or said.step < 1 or said.role is Role.PERCENT
        else 0
    )
    return min(low, said.value - slack), max(high, said.value + slack)
