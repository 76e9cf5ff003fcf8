"""The one check of an answer, and the two narrower questions that are asked of the same rules."""

import re
from collections.abc import Iterator
from datetime import tzinfo

from handrail.guards.binding import narrow_to_record
from handrail.guards.claims import Claim
from handrail.guards.clues import Clues
from handrail.guards.deeds import Deeds
from handrail.guards.derived import Deriver
from handrail.guards.evidence import Evidence
from handrail.guards.fields import narrow_to_field
from handrail.guards.figures.noise import is_example
from handrail.guards.figures.readings import Clock
from handrail.guards.figures.text import fold
from handrail.guards.layout import Form, passages_in
from handrail.guards.lookup import Lookup
from handrail.guards.measures import converted
from handrail.guards.mentions import Mention, Reader
from handrail.guards.omissions import omissions
from handrail.guards.sources import day_and_time, instant
from handrail.guards.statuses import wrong_statuses
from handrail.guards.verdict import Fault, Figure, Objection, Verdict
from handrail.guards.writes import Auditor, amount_written

_CALLED_LOCAL = re.compile(r"\blocal|\byour time|[当本]地|北京时间")
_CALLED_UTC = re.compile(r"\b(?:utc|gmt)\b(?! ?[+-])|世界时")


def check(answer: str, evidence: Evidence) -> Verdict:
    """Hold every figure, status and claim of the answer against the evidence."""
    return _check(Reader(answer, Lookup(evidence.sources)), evidence)[0]


def unsourced_figures(text: str, evidence: Evidence) -> list[Figure]:
    """The figures of a free text that no source states and code can't work out."""
    reader = Reader(text, Lookup(evidence.sources))
    unsourced = _unsourced(reader, Deriver(reader, evidence))
    return [Figure(text[each.start : each.end], each.start, each.end, None) for each in unsourced]


def releasable(streamed: str, evidence: Evidence) -> int:
    """How many leading characters of an unfinished answer may be shown.

    They are whole sentences, list items and table rows that have passed. The first that has not
    passed waits with all that follows it, because more text may yet bear it out, as its parts do
    a total. The last passage always waits: `check` judges the finished answer.
    """
    passages = [each for each in passages_in(fold(streamed)) if each.complete]
    if not passages:
        return 0
    reader = Reader(streamed[: passages[-1].end], Lookup(evidence.sources))
    verdict, claims = _check(reader, evidence)
    waiting = [objection.start for objection in verdict.objections]
    # What "I cancelled these:" claims is known only when the list below it has ended.
    last_prose = max((each.start for each in passages if each.form is Form.SENTENCE), default=0)
    for claim in claims:
        is_heading = reader.folded[slice(*claim.sentence)].rstrip(" *\n").endswith(":")
        below = streamed[claim.sentence[1] :].lstrip("\n")
        if is_heading and not ("\n\n" in below and last_prose > claim.start):
            waiting.append(claim.start)
    limit = min(waiting, default=len(streamed))
    return max((each.end for each in passages if each.end <= limit), default=0)


def _check(reader: Reader, evidence: Evidence) -> tuple[Verdict, list[Claim]]:
    clues, deriver = Clues(reader, evidence.dialogue), Deriver(reader, evidence)
    for figure in reader.figures:
        figure.hits = figure.hits or amount_written(figure, reader.lookup, evidence.writes)
    faults = dict.fromkeys(_unsourced(reader, deriver), (Fault.NO_SOURCE, ""))
    for fault, narrow in (
        (Fault.WRONG_FIELD, lambda mention: narrow_to_field(reader, mention)),
        (Fault.WRONG_RECORD, lambda mention: narrow_to_record(reader, clues, mention)),
        (Fault.WRONG_ZONE, lambda mention: _time_in_zone(reader, mention, evidence.zone)),
    ):
        for mention in reader.mentions:
            if mention in faults or mention.derived:
                continue
            if (truth := narrow(mention)) and not deriver.derive(mention):
                faults[mention] = fault, str(truth)
                clues.doubted.add(mention)
    objections = [
        Objection(fault, reader.text[each.start : each.end], each.start, each.end, truth)
        for each, (fault, truth) in faults.items()
    ]
    deeds = Deeds(reader, evidence)
    auditor = Auditor(reader, evidence, deeds)
    objections += auditor.objections()
    refused = {reader.passage_at(each.start) for each in objections if each.fault is Fault.NOT_DONE}
    for objection in wrong_statuses(reader, clues, evidence, auditor.was_written):
        if reader.passage_at(objection.start) not in refused:
            objections.append(objection)
    objections.sort(key=lambda objection: objection.start)
    figures = tuple(_figures(reader, objections))
    return Verdict(figures, tuple(objections), omissions(evidence, figures)), deeds.claims


def _unsourced(reader: Reader, deriver: Deriver) -> list[Mention]:
    for figure in reader.figures:
        if hits := converted(reader, figure):
            figure.hits = list(dict.fromkeys(figure.hits + hits))
    unsourced = [
        each
        for each in reader.figures
        if not each.hits and not is_example(each.readings[0], each.start, each.end, reader.folded)
    ]
    # A second round is for a total that is stated before a part which is itself worked out.
    for _ in range(2):
        left = [each for each in unsourced if not deriver.derive(each)]
        if len(left) == len(unsourced):
            break
        unsourced = left
    return unsourced


def _time_in_zone(reader: Reader, mention: Mention, zone: tzinfo | None) -> str | None:
    """The right time, where a UTC time is called local or a local time UTC."""
    if not zone or not mention.hits or not any(isinstance(r, Clock) for r in mention.readings):
        return None
    passage = reader.passage_at(mention.start)
    words = reader.folded[
        max(passage.start, mention.start - 80) : min(passage.end, mention.end + 80)
    ]
    is_local, is_utc = bool(_CALLED_LOCAL.search(words)), bool(_CALLED_UTC.search(words))
    truth = None
    for _, fact in mention.hits if is_local != is_utc else ():
        moment = instant(fact)
        if not moment or moment.utcoffset() or not 1 < moment.year < 9999:
            return None
        right = moment.astimezone(zone) if is_local else moment
        if day_and_time(right)[1] in mention.readings:
            return None
        truth = f"{fact}, which is {moment.astimezone(zone):%Y-%m-%d %H:%M} in {zone}"
    return truth


def _figures(reader: Reader, objections: list[Objection]) -> Iterator[Figure]:
    refused = {(each.start, each.end) for each in objections}
    refused |= {
        (inner.start, inner.end)
        for mention in reader.mentions
        if (mention.start, mention.end) in refused
        for inner in mention.inner
    }
    for each in reader.figures:
        where = reader.text[each.start : each.end], each.start, each.end
        if where[1:] in refused:
            yield Figure(*where, None)
        elif each.derived:
            yield Figure(*where, each.hits[0].source.name, derived=each.derived)
        elif each.hits:  # else it is an example
            source, fact = each.hits[0]
            yield Figure(
                *where, source.name, fact.record.label if fact.path else None, fact.field or None
            )
