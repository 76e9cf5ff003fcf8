"""Gives each mention its outcome: contradicted, or else supported, or else sourceless.

A mention is contradicted only if every fact that states it is in the wrong place. Any other fact is
a fair reading, as is a working that leads to it.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

from handrail.guards.derived.scene import Scene, Sums
from handrail.guards.derived.search import check_working, work_out
from handrail.guards.evidence import Evidence
from handrail.guards.fields import is_money, is_same_kind, speaks_of
from handrail.guards.figures.readings import Clock, Hedge, Name, Quantity, Role
from handrail.guards.layout import Form
from handrail.guards.lookup import Hit
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Fact, Record
from handrail.guards.sources import day_and_time, instant
from handrail.guards.stance import Stance
from handrail.guards.subjects import CHANGE, Place
from handrail.guards.verdict import Contradicted, Fault, Outcome, Sourceless, Supported

_NOT_OF_RECORD = re.compile(
    rf"\b(?:not|no|without|if|or)\b|n't\b|[不没无]|如果|要求|以[上下内]|{CHANGE.pattern}"
)
# The words that say "minus" in an honest answer: you owe $250, a refund of $510.
_DIRECTION = re.compile(
    r"\b(?:ow(?:e|ing)|refund|back|credit|deb[it]|overdra|negative|minus|below|los[st]|down|drop"
    r"|f[ae]ll|de(?:creas|clin|duct|ficit)|short|discount|off\b|sav|spen[dt]|used|pa(?:y|id)|due"
    r"|charge|withdr|less|lower|reduc|purchase|expense|outstanding|south|west)|\(\W?[\d,.]+\)"
    r"|[欠退减降亏负扣付少跌花用折–]|支出|优惠|透支|消费"
)
_PAST = re.compile(
    r"\b(?:was|were|had|previous\w*|original\w*|old|earlier|before|from|paid)\b|→|->|[原从由]|[之此]前"
)
_CALLED_LOCAL = re.compile(r"\blocal|\byour time|[当本]地|北京时间")
_CALLED_UTC = re.compile(r"\b(?:utc|gmt)\b(?! ?[+-])|世界时")
_WITH_TWO_WORDS = re.compile(r"\S+ [a-z]+ [a-z]+")
_BOUNDS = (Hedge.OVER, Hedge.UNDER)
# The doubt that each round goes to. The plain workings come first, so that the deep round can use
# them. The last round is for a total that stands before the parts which the deep round found.
_DEPTHS = (2, 6, 4)
_MOST_FAILURES = 20  # after so many searches in vain, the answer has failed anyway


def judge(
    answer: Answer, places: Mapping[Mention, Place], evidence: Evidence
) -> dict[Mention, Outcome]:
    held = {each: _Case(each, place, answer, evidence).outcome() for each, place in places.items()}
    supported = {each: outcome for each, outcome in held.items() if isinstance(outcome, Supported)}
    figures = [each for each in answer.figures if each.stance is not Stance.SILENT]
    sums: Sums = {}
    for depth in _DEPTHS:
        known, failures = len(supported), 0
        for figure in figures:
            outcome, label = held[figure], places[figure].label
            fault = outcome.fault if isinstance(outcome, Contradicted) else None
            scene = Scene(figure, label, answer, evidence, supported, bool(fault), sums)
            found = check_working(scene) or supported.get(figure)
            # No working excuses a wrong sign, or a value that a newer read has replaced.
            if not found and fault is not Fault.WRONG_VALUE and failures < _MOST_FAILURES:
                failures += not (found := work_out(scene, depth))
            if isinstance(found, Supported):
                supported[figure] = found
            elif found:
                held[figure] = found
                supported.pop(figure, None)
        if not failures or (depth == max(_DEPTHS) and len(supported) <= known):
            break
    return held | supported


@dataclass(frozen=True)
class _Case:
    """One mention, held against the facts and the thread's memory."""

    mention: Mention
    place: Place
    answer: Answer
    evidence: Evidence

    def outcome(self) -> Outcome:
        mention, place = self.mention, self.place
        if place.facts:
            if any(place.agrees(mention, fact) for fact in place.facts):
                return Supported("", place.facts[0])
            kind = Fault.WRONG_STATUS if place.facts[0].is_status else Fault.WRONG_RECORD
            return Contradicted(kind, str(place.facts[0]))
        faults = []
        needs_sorting = place.is_named and len(mention.hits) > 1
        for hit in sorted(mention.hits, key=self._distance) if needs_sorting else mention.hits:
            if not (place.is_named and (fault := self._fault_of(hit))):
                return Supported(hit.source.name, hit.fact)
            faults.append(fault)
        if recalled := self.answer.lookup.recall(mention.readings):
            figure = recalled.figure
            newer = [s.index.root for s in self.answer.lookup.results if s.place >= recalled.place]
            named = [each for each in place.records if not set(newer).isdisjoint(each.lineage())]
            rival = self._named_rival(named if place.records else newer)
            if rival and not (_PAST.search(self._words) or (figure.derived and len(named) > 1)):
                return Contradicted(Fault.WRONG_VALUE, str(rival))
            if figure.derived or not faults:
                return Supported(figure.source or "", working=figure.derived)
        if not faults and len(place.records) < 4 and (rival := self._named_rival(place.records)):
            return Contradicted(Fault.NO_SOURCE, str(rival))
        return faults[0] if faults else Sourceless()

    def _distance(self, hit: Hit) -> tuple[bool, int]:
        """The fact in the named record and field is the one to report."""
        return hit.fact.record not in self.place.records, -self.place.label.weight(hit.fact)

    def _fault_of(self, hit: Hit) -> Contradicted | None:
        for fault, truth_by in (
            (Fault.WRONG_RECORD, self._in_named_record),
            (Fault.WRONG_FIELD, self._in_named_field),
            (Fault.WRONG_VALUE, self._with_other_sign),
            (Fault.WRONG_VALUE, self._in_newer_read),
            (Fault.WRONG_ZONE, self._in_named_zone),
        ):
            if truth := truth_by(hit):
                return Contradicted(fault, str(truth))
        return None

    def _in_named_record(self, hit: Hit) -> Fact | None:
        """The named record's own value, where the fact is another record's or is in no field."""
        fact, records, mention = hit.fact, self.place.records, self.mention
        said, is_proposal = mention.quantity, self.answer.is_proposal(mention.start)
        if not records or (fact.is_field and fact.record in records):
            return None
        if said and (said.hedge in _BOUNDS or (is_proposal and said.role is not Role.MONEY)):
            return None  # how many the user wants, not how many the record has
        like = (r for r in records if fact.path in r.fields and r.is_like(fact.record))
        same = [each for r in like if is_same_kind(mention, each := r.fields[fact.path])]
        if fact.is_field and is_same_kind(mention, fact) and (rival := self._unless_stated(same)):
            return rival
        # The user may have said 4, but "4 stars" is for the record to say.
        if not said or is_proposal or _NOT_OF_RECORD.search(self.answer.folded, *mention.clause):
            return None
        is_computed = fact.is_field and not fact.record.label and len(fact.record.facts) < 3
        rival = None if is_computed or self._quotes(hit) else self._named_rival(records)
        return rival if rival and self.place.label.prefers(rival, fact) else None

    def _in_named_field(self, hit: Hit) -> Fact | None:
        """The field that the words fit better: of the fact's record, or one named whole."""
        fact, label, mention = hit.fact, self.place.label, self.mention
        said = mention.readings[0] if mention.readings else None
        if not (fact.is_field and said) or isinstance(said, Name):
            return None
        if is_money(mention) and fact.is_no_amount and fact.record.amounts:
            return fact.record.amounts[0]
        if len(fact.value.split()) > 4 and not fact.number:
            return None  # prose has its own words for what its figures are
        singles = (f for s in self.answer.lookup.results[:8] for f in s.index.root.facts[:50])
        others = (
            chain(hit.source.index.numeric_fields, singles) if fact.number and label.phrases else ()
        )
        whole = (f for f in others if label.names_wholly(f) and f.path not in fact.record.fields)
        rivals = (*label.named_in(fact.record, mention), *whole)
        better = [f for f in rivals if is_same_kind(mention, f) and label.prefers(f, fact)]
        return better[0] if better and not any(map(mention.states, better)) else None

    def _with_other_sign(self, hit: Hit) -> Fact | None:
        fact, said = hit.fact, self.mention.quantity
        if not (said and said.value) or hit.source.is_prose:
            return None
        signs = {r.negative for r in fact.readings if isinstance(r, Quantity) and said.states(r)}
        if signs != {not said.negative}:
            return None
        # In a list of movements, or on a line of a bill, the sign is a convention of bookkeeping.
        is_entry = fact.record.parent and speaks_of("amount", fact)
        is_line = said.negative and said.role is Role.MONEY and not self.place.label.weight(fact)
        is_worded = _DIRECTION.search(f"{self._words} {fact.key.lower()}")
        return None if is_entry or is_line or is_worded else fact

    def _in_newer_read(self, hit: Hit) -> Fact | None:
        """What the same place holds now, unless the answer says that it gives an earlier value."""
        is_named = self.place.records or self.place.label.weight(hit.fact)
        newer = self.answer.lookup.newer(hit) if is_named and self.mention.readings else []
        return self._unless_stated(newer) if newer and not _PAST.search(self._words) else None

    def _in_named_zone(self, hit: Hit) -> str | None:
        """The right time, where a UTC time is called local or a local time UTC."""
        readings, zone = self.mention.readings, self.evidence.zone
        moment = instant(hit.fact) if any(isinstance(each, Clock) for each in readings) else None
        if not (zone and moment) or moment.utcoffset() or not 1 < moment.year < 9999:
            return None
        is_local, is_utc = (bool(each.search(self._words)) for each in (_CALLED_LOCAL, _CALLED_UTC))
        local = moment.astimezone(zone)
        if is_local == is_utc or day_and_time(local if is_local else moment)[1] in readings:
            return None
        return f"{hit.fact}, which is {local:%Y-%m-%d %H:%M} in {zone}"

    def _quotes(self, hit: Hit) -> bool:
        """Whether the figure and the two words after it are those of a text, such as a policy."""
        quoted = _WITH_TWO_WORDS.match(self.answer.folded, self.mention.start)
        return bool(quoted and not hit.fact.number and quoted[0] in hit.source.index.text)

    def _named_rival(self, records: Iterable[Record]) -> Fact | None:
        named = (self.place.label.named_in(record, self.mention) for record in records)
        return self._unless_stated(list(chain(*named)))

    def _unless_stated(self, facts: list[Fact]) -> Fact | None:
        """One of the facts, unless the mention states any, as it may an echo of the call.

        Nor is there a fault if the true value stands beside the mention, which is then another's.
        """
        beside = self.place.beside if len({fact.value for fact in facts}) == 1 else ()
        is_stated = any(said.states(fact) for said in (self.mention, *beside) for fact in facts)
        return None if is_stated else min(facts, key=str, default=None)

    @property
    def _words(self) -> str:
        """The words around the mention, with its table's titles or the heading over its list."""
        mention, lead = self.mention, self.mention.passage.leader
        is_item = lead and mention.passage.form is Form.ITEM
        heading = [(max(lead.start, lead.end - 200), lead.end)] if lead and is_item else []
        spans = (*heading, *mention.titles, mention.vicinity(80))
        return self.answer.words(*spans)
