"""Holds one mention against the facts and the thread's memory.

A mention is contradicted only if every fact that states it is in the wrong place. Any other fact is
a fair reading.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain

from handrail.guards.fields import is_same_kind, speaks_of
from handrail.guards.figures.readings import Clock, Hedge, Name, Quantity
from handrail.guards.layout import Form
from handrail.guards.mentions import Answer
from handrail.guards.records import Fact, Record
from handrail.guards.subjects import CHANGE, Place
from handrail.guards.verdict import Fault, Refused, Supported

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
_PAST = re.compile(r"\b(?:previous\w*|original\w*|old|earlier|before)\b|→|->|[原从由]|[之此]前")
_PAST_TENSE = re.compile(r"\b(?:was|were|had|from|paid)\b")
_CALLED_LOCAL = re.compile(r"\blocal|\byour time|[当本]地|北京时间")
_CALLED_UTC = re.compile(r"\b(?:utc|gmt)\b(?! ?[+-])|世界时")
_WITH_TWO_WORDS = re.compile(r"\S+ [a-z]+ [a-z]+")


class Case:
    def __init__(self, answer: Answer, place: Place) -> None:
        self._answer, self._place = answer, place
        self._label, self._mention = place.label, place.label.mention

    def outcome(self) -> Supported | Refused:
        records, faults = self._place.records, list[Refused]()
        # The fact in the named record and field is the one to report.
        hits, weight = self._mention.hits, self._label.weight
        for fact in sorted(hits, key=lambda f: (f.record not in records, -weight(f))):
            if not (fault := self._fault_of(fact)):
                return Supported(fact.source.name, fact)
            faults.append(fault)
        for _, figure, place in self._answer.recall(self._mention)[:1]:
            named = [each for each in records if each.source.place >= place]
            newer = [each.root for each in self._answer.lookup.results if each.place >= place]
            rival = self._named_rival(named if records else newer)
            if rival and not (self._is_past or (figure.derived and len(named) > 1)):
                return Refused(Fault.WRONG_VALUE, str(rival), is_final=True)
            if not self._is_past and (changed := self._changed_since(figure.derived or "")):
                return Refused(Fault.WRONG_VALUE, str(changed), is_final=True)
            if figure.derived and len(records) == 1 and self._named_rival(records):
                break  # a sum is not one record's own value
            if figure.derived or not faults:
                return Supported(figure.source or "", working=figure.derived)
        if not faults and len(records) < 4 and (rival := self._named_rival(records)):
            return Refused(Fault.NO_SOURCE, str(rival))
        return faults[0] if faults else Refused()

    def _fault_of(self, fact: Fact) -> Refused | None:
        for fault, truth_by in (
            (Fault.WRONG_RECORD, self._in_named_record),
            (Fault.WRONG_FIELD, self._in_named_field),
            (Fault.WRONG_VALUE, self._with_other_sign),
            (Fault.WRONG_VALUE, self._in_newer_read),
            (Fault.WRONG_ZONE, self._in_named_zone),
        ):
            if truth := truth_by(fact):
                return Refused(fault, str(truth), is_final=fault is Fault.WRONG_VALUE)
        return None

    def _in_named_record(self, fact: Fact) -> Fact | None:
        """The named record's own value, where the fact is another record's or is in no field."""
        records, mention, said = self._place.records, self._mention, self._mention.quantity
        if not records or (fact.is_field and fact.record in records):
            return None
        is_proposal = self._answer.proposal < mention.start
        is_bound = said and said.hedge in (Hedge.OVER, Hedge.UNDER)
        if is_bound or (said and is_proposal and not mention.is_money):
            return None  # how many the user wants, not how many the record has
        like = (f for r in records if (f := r.fields.get(fact.path)) and _are_alike(r, fact.record))
        same = [each for each in like if is_same_kind(mention, each)]
        if fact.is_field and is_same_kind(mention, fact) and (rival := self._unless_stated(same)):
            return rival
        # The user may have said 4, but "4 stars" is for the record to say.
        if not said or is_proposal or _NOT_OF_RECORD.search(self._answer.folded, *mention.clause):
            return None
        is_computed = fact.is_field and not fact.record.label and len(fact.record.facts) < 3
        quoted = _WITH_TWO_WORDS.match(self._answer.folded, mention.start)
        is_quoted = quoted and not fact.number and quoted[0] in fact.source.text  # as of a policy
        rival = None if is_computed or is_quoted else self._named_rival(records)
        return rival if rival and self._label.prefers(rival, fact) else None

    def _in_named_field(self, fact: Fact) -> Fact | None:
        """The field that the words fit better: of the fact's record, or one named whole."""
        label, mention = self._label, self._mention
        is_prose = len(fact.value.split()) > 4  # it has its own words for what its figures are
        is_figure = mention.readings and not isinstance(mention.readings[0], Name)
        if is_prose or not (fact.is_field and is_figure):
            return None
        if mention.is_money and fact.is_no_amount and fact.record.amounts:
            return fact.record.amounts[0]
        others = (*fact.source.root.family[:20], *(s.root for s in self._answer.lookup.results[:8]))
        numbers = (f for record in others if fact.number and label.phrases for f in record.numbers)
        whole = (f for f in numbers if f.path not in fact.record.fields and label.names_wholly(f))
        rivals = (*label.named_in(fact.record), *whole)
        better = [f for f in rivals if is_same_kind(mention, f) and label.prefers(f, fact)]
        return better[0] if better and not any(map(mention.states, better)) else None

    def _with_other_sign(self, fact: Fact) -> Fact | None:
        said = self._mention.quantity
        if not (said and said.value) or fact.source.is_prose:
            return None
        signs = {r.negative for r in fact.readings if isinstance(r, Quantity) and said.states(r)}
        if signs != {not said.negative} or _DIRECTION.search(f"{self._words} {fact.key.lower()}"):
            return None
        # In a list of movements, or on a line of a bill, the sign is a convention of bookkeeping.
        is_entry = fact.record.parent and speaks_of("amount", fact)
        is_line = said.negative and self._mention.is_money and not self._label.weight(fact)
        return None if is_entry or is_line else fact

    def _in_newer_read(self, fact: Fact) -> Fact | None:
        """What the same place holds now, unless the answer says that it gives an earlier value."""
        is_named = self._mention.readings and (self._place.records or self._label.weight(fact))
        newer = self._answer.evidence.newer(fact) if is_named else []
        return self._unless_stated(newer) if newer and not self._is_past else None

    def _in_named_zone(self, fact: Fact) -> str | None:
        """The right time, where a UTC time is called local or a local time UTC."""
        readings, moment = self._mention.readings, fact.moment
        local = fact.source.local_time(fact) if Clock in map(type, readings) else None
        if not (local and moment) or moment.utcoffset():
            return None
        is_local, is_utc = (bool(each.search(self._words)) for each in (_CALLED_LOCAL, _CALLED_UTC))
        meant = local if is_local else moment
        if is_local == is_utc or Clock(meant.hour, meant.minute) in readings:
            return None
        return f"{fact}, which is {local:%Y-%m-%d %H:%M} in {local.tzinfo}"

    def _named_rival(self, records: Iterable[Record]) -> Fact | None:
        return self._unless_stated(list(chain(*map(self._label.named_in, records))))

    def _unless_stated(self, facts: list[Fact]) -> Fact | None:
        """One of the facts, unless the mention states any, as it may an echo of the call.

        Nor is there a fault if the true value stands beside the mention, which is then another's.
        """
        others = self._place.beside if len({f.value for f in facts}) == 1 else ()
        is_stated = any(said.states(fact) for said in (self._mention, *others) for fact in facts)
        return None if is_stated else min(facts, key=str, default=None)

    def _changed_since(self, working: str) -> Fact | None:
        """The new value of a part of an earlier working, if every fact that held it has changed."""
        for part in re.findall(r"\d+(?:\.\d+)?", working):
            held = self._answer.lookup.find(Quantity(Decimal(part)))
            now = [(fact.value, self._answer.evidence.newer(fact)) for fact in held]
            if now and all(newer and newer[0].value != was for was, newer in now):
                return now[0][1][0]
        return None

    @property
    def _is_past(self) -> bool:
        clause = self._answer.words(*self._mention.titles, self._mention.clause)
        return bool(_PAST.search(self._words) or _PAST_TENSE.search(clause))

    @property
    def _words(self) -> str:
        """The words around it that are no other figure's, with its titles or its list's heading."""
        mention, (start, end) = self._mention, self._mention.vicinity(80)
        others = [m.clause for m in self._answer.between(start, end, mention.start) if m.quantity]
        start = max([start, *(right for _, right in others if right <= mention.clause[0])])
        end = min([end, *(left for left, _ in others if left >= mention.clause[1])])
        above = mention.passage.leaders(1) if mention.passage.form is Form.ITEM else ()
        headings = ((max(lead.start, lead.end - 200), lead.end) for lead in above)
        return self._answer.words(*headings, *mention.titles, (start, end))


def _are_alike(one: Record, other: Record) -> bool:
    """Whether two records are the same sort of thing, going by the fields that they share."""
    few, many = sorted(({path[0] for path in each.fields} for each in (one, other)), key=len)
    is_sibling = one.parent is other.parent is not None and one.kind == other.kind
    return is_sibling or 2 * len(few & many) > len(few)
