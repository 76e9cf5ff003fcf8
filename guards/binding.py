"""Does a value come from the record that is spoken of? If no record is, any source will do."""

import re
from collections.abc import Iterable

from handrail.guards.clues import CHANGE, TURNS_AWAY, Clues, by_field
from handrail.guards.fields import field_labelled, speaks_of
from handrail.guards.figures.readings import Hedge, Quantity, Role
from handrail.guards.layout import Form, header_over
from handrail.guards.lookup import Hit
from handrail.guards.matching import states
from handrail.guards.mentions import Mention, Reader
from handrail.guards.records import Fact, Record, is_status
from handrail.guards.sources import readings_of
from handrail.guards.vocabulary import NOT_STATED

_DENIES = re.compile(r"\b(?:not|no|without|if|or)\b|n't\b|[不没无]|如果|要求|以[上下内]")
_SHORTEST_ADDRESS = 10


def narrow_to_record(reader: Reader, clues: Clues, mention: Mention) -> Fact | None:
    """Keep the hits in the record spoken of. If none is, return that record's real fact."""
    if not mention.hits or mention.identified:
        return None
    is_address = mention.inner and len(mention.text) >= _SHORTEST_ADDRESS and not mention.is_subject
    if not (mention.readings or is_address):
        return _real_name(reader, clues, mention)
    said = mention.quantity
    if said and said.hedge in (Hedge.OVER, Hedge.UNDER):
        return None
    if said and said.role is not Role.MONEY and reader.is_proposal(mention.start):
        return None  # how many the user wants, not how many the record has
    for group in clues.to(mention):
        if records := _records_fitting(group, mention):
            return _real_figure(reader, mention, records)
    return None


def _records_fitting(clues: list[Mention], mention: Mention) -> frozenset[Record]:
    """The records that have a field like the mention's, and fit the clues."""
    ids, names, details = kinds = [list[frozenset[Record]]() for _ in range(3)]
    paths = {fact.path for _, fact in mention.hits if fact.path}
    for same in by_field(clues):
        records = frozenset[Record]().union(*(clue.records for clue in same))
        if any(
            not paths.isdisjoint(record.fields) or field_labelled(record, mention, mention.label)
            for record in records
        ):
            (ids if same[0].identified else names if same[0].is_subject else details).append(
                records
            )
    for kind in kinds:
        kind.sort(key=len)
    fitting = _agreed(ids + names or details)
    for records in details if names and not ids else ():  # an identifier needs no details
        fitting = fitting & records or fitting
    return fitting


def _agreed(groups: list[frozenset[Record]]) -> frozenset[Record]:
    """The records that all groups share. Where two groups disagree, either may be meant."""
    records = frozenset[Record]()
    for group in groups:
        records = records & group or records | group
    return records


def _real_figure(reader: Reader, mention: Mention, records: frozenset[Record]) -> Fact | None:
    related = records.union(*(record.ancestors() for record in records))
    if own := [hit for hit in mention.hits if hit.fact.record in related and _is_in_field(hit)]:
        mention.hits = own
        return None
    rivals = [_in_same_field(hit, records) for hit in mention.hits]
    if all(rivals):
        return _unless_agreed(mention, (fact for facts in rivals for fact in facts))
    # The user may have said 4, or a list may have 4 rows, but "4 stars" is for the record to say.
    mention.hits = [hit for hit, facts in zip(mention.hits, rivals, strict=True) if not facts]
    clause = reader.folded[slice(*reader.clause_at(mention.start, mention.end))]
    if not mention.quantity or reader.is_proposal(mention.start):
        return None
    if _DENIES.search(clause) or CHANGE.search(clause):
        return None
    if any(_is_in_field(hit) or speaks_of(clause, hit.fact) for hit in mention.hits):
        return None
    return _unless_agreed(mention, (field_labelled(r, mention, mention.label) for r in records))


def _real_name(reader: Reader, clues: Clues, mention: Mention) -> Fact | None:
    """The real owner or carrier, where "SO1 belongs to Li Si" gives another record's."""
    passage = reader.passage_at(mention.start)
    ids = [m for m in reader.between(passage.start, passage.end, mention.start) if m.identified]
    if _has_value(ids, mention) or not (ids or passage.labels or passage.form is Form.SENTENCE):
        return None
    start, end = reader.clause_at(mention.start, mention.end)
    header = header_over(reader.folded, passage, mention.start)
    words = reader.folded[slice(*header or (start, end))]
    labelled = any(speaks_of(words, fact) for _, fact in mention.hits)
    if not labelled and (mention.is_subject or not reader.is_capitalised(mention)):
        return None
    around = reader.folded[max(passage.start, start - 200) : end]
    if NOT_STATED.search(around) or CHANGE.search(around) or TURNS_AWAY.search(around):
        return None
    subjects = [each for each in ids if start <= each.start < end or labelled or header]
    if not ids and labelled and (passage.labels or clues.refers_back(mention)):
        subjects = next(filter(None, clues.subjects_before(start)), [])
    records = frozenset(record for each in subjects for record in each.identified)
    real = _unless_agreed(
        mention, (f for hit in mention.hits for f in _in_same_field(hit, records))
    )
    if not real or is_status(real) or _has_value(subjects, mention):
        return None
    value = real.value.lower().replace("_", " ")
    return None if value in around or mention.text in value else real


def _has_value(subjects: list[Mention], mention: Mention) -> bool:
    return any(fact.record in each.records for each in subjects for _, fact in mention.hits)


def _in_same_field(hit: Hit, records: frozenset[Record]) -> list[Fact]:
    path = hit.fact.path
    return [record.fields[path] for record in records if path and path in record.fields]


def _is_in_field(hit: Hit) -> bool:
    """Whether a record's field holds the value, as against prose or the length of a list."""
    return bool(hit.fact.path) and hit.fact.path in hit.fact.record.fields


def _unless_agreed(mention: Mention, facts: Iterable[Fact | None]) -> Fact | None:
    """One of the facts, unless any states the mention's figure, as an echo of the call may."""
    real, said = set(filter(None, facts)), mention.quantity
    for reading in (reading for fact in real for reading in readings_of(fact)):
        if reading in mention.readings:
            return None
        if said and isinstance(reading, Quantity) and states(said, reading.value):
            return None
    return min(real, key=str, default=None)
