"""The one check of an answer, and the two narrower questions that are asked of the same steps."""

from functools import cache, partial

from handrail.guards.claims import claims_in
from handrail.guards.derived.operands import Sums
from handrail.guards.derived.rows import Surroundings
from handrail.guards.derived.search import work_out
from handrail.guards.derived.shown import shown_working
from handrail.guards.evidence import Evidence
from handrail.guards.fields import Label, label_of
from handrail.guards.judge import Case
from handrail.guards.layout import Form, passages
from handrail.guards.mentions import Answer, Mention
from handrail.guards.names import invented_names, is_value
from handrail.guards.omissions import omissions
from handrail.guards.stance import Stance, stance_of
from handrail.guards.statuses import wrong_statuses
from handrail.guards.subjects import Place, Subjects
from handrail.guards.verdict import Fault, Figure, Objection, Refused, Supported, Verdict
from handrail.guards.writes import Audit

_Places = dict[Mention, Place]

_ROUNDS = 3  # a total may stand before the parts that it is worked out from
_MOST_FAILURES = 20  # after so many searches in vain, the answer has failed anyway


def check(answer: str, evidence: Evidence) -> Verdict:
    """Hold every figure, status and claim of the answer against the evidence."""
    return _check(Answer(answer, evidence))


def _check(answer: Answer) -> Verdict:
    subjects = Subjects(answer)
    places = {each: Place(Label(each)) for each in answer.figures}
    for each in answer.mentions:  # the records and the field that each clause names
        if (each.readings and not each.is_subject) or is_value(answer, each):
            places[each] = subjects.place_of(label_of(answer, each))
    supported, found = _judge(answer, places)
    worked = {each for each in supported if supported[each].working}
    audit = cache(partial(Audit, answer))  # one for each word
    claims = [o for word, said in claims_in(answer) for o in audit(word).objections(said, worked)]
    # A false claim that SO1 is cancelled is not also reported as a wrong status.
    statuses = wrong_statuses(answer, subjects)
    found += (each for each in statuses if not any(c.start <= each.start < c.end for c in claims))
    found += (*claims, *invented_names(answer, subjects))
    objections = sorted(dict.fromkeys(found), key=lambda each: each.start)
    spans = (range(o.start, o.end) for o in objections if o.fault is not Fault.NOT_DONE)
    stopped = set[int]().union(*spans)
    # A figure that asserts nothing is left out, so that it is never remembered as supported.
    shown = (m for m in answer.figures if m.start in stopped or m in supported)
    figures = [_figure(answer, m, None if m.start in stopped else supported[m]) for m in shown]
    cut = dict.fromkeys(omissions(answer.evidence, figures))
    return Verdict(tuple(figures), tuple(objections), tuple(cut))


def unsourced_figures(text: str, evidence: Evidence) -> list[Figure]:
    """The figures of a free text that no source states and code can't work out."""
    answer = Answer(text, evidence)
    _, refused = _judge(answer, {each: Place(Label(each)) for each in answer.figures})
    return [Figure(o.text, o.start, o.end, None) for o in refused if o.fault is Fault.NO_SOURCE]


def releasable(streamed: str, evidence: Evidence) -> int:
    """How many leading characters of an unfinished answer may be shown.

    They are whole sentences, list items and table rows that have passed. The first that has not
    passed waits with all that follows it, because more text may yet bear it out, as its parts do
    a total. The last passage always waits: `check` judges the finished answer.
    """
    whole = [each for each in passages(streamed) if each.complete]
    answer = Answer(streamed[: whole[-1].end if whole else 0], evidence)
    waiting = [objection.start for objection in _check(answer).objections]
    # What "I cancelled these:" claims is known only when the list below it has ended.
    last_prose = max((each.start for each in whole if each.form is Form.SENTENCE), default=0)
    for _, (word, (start, end), *_) in claims_in(answer):
        has_ended = "\n\n" in streamed[end:].lstrip("\n") and last_prose > word.start
        if answer.folded[start:end].rstrip(" *\n").endswith(":") and not has_ended:
            waiting.append(word.start)
    limit = min(waiting, default=len(streamed))
    return max((each.end for each in whole if each.end <= limit), default=0)


def _judge(answer: Answer, places: _Places) -> tuple[dict[Mention, Supported], list[Objection]]:
    """Each mention is held against the facts, and then what is left is searched for."""
    outcomes = {each: Case(answer, place).outcome() for each, place in places.items()}
    known = {each: found for each, found in outcomes.items() if isinstance(found, Supported)}
    stances = {each: stance_of(answer, each) for each in answer.figures if each not in known}
    sums: Sums = {}
    waiting = [each for each in answer.figures if stances.get(each) is not Stance.SILENT]
    for _ in range(_ROUNDS):
        failures, before = 0, set(known)
        for each in waiting:
            held = shown_working(answer, each, known) or outcomes[each]
            if isinstance(held, Refused) and not held.is_final and failures < _MOST_FAILURES:
                around, label = Surroundings(answer, each, known), places[each].label
                held = work_out(around, label, bool(held.truth), sums) or held
                failures += isinstance(held, Refused)
            outcomes[each] = held
            if isinstance(held, Supported):
                known[each] = held
            else:
                known.pop(each, None)
        last_found = max((each.start for each in known.keys() - before), default=0)
        # Only a figure before one that has just been worked out has anything new to go on.
        failed = [each.start for each in waiting if each not in known and each.start < last_found]
        waiting = [each for each in waiting if failed and failed[0] <= each.start]
    refused = ((m, out, stances.get(m)) for m, out in outcomes.items() if isinstance(out, Refused))
    return known, [
        Objection(fault, each.text, each.start, each.end, truth)
        for each, (fault, truth, _), stance in refused
        if stance is not Stance.SILENT and (truth or stance is not Stance.OFFERED)
    ]


def _figure(answer: Answer, mention: Mention, found: Supported | None) -> Figure:
    fact = found.fact if found and found.fact and found.fact.path else None
    newest = next((each.name for each in answer.lookup.sources), "constant")
    source = (found.source or newest) if found else None  # a constant has no source of its own
    record, field = (fact.record.label, fact.field) if fact else (None, None)
    working = found.working if found else None
    return Figure(mention.text, mention.start, mention.end, source, record, field, working)
