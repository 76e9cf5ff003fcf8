"""Finds the statuses that an answer gives records, and says which words fit a real status."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from handrail.guards.evidence import Evidence, Progress
from handrail.guards.fields import Label
from handrail.guards.figures.text import fold, has_token
from handrail.guards.lookup import Hit
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Fact, Record
from handrail.guards.subjects import Place, Subjects
from handrail.guards.values import identifies
from handrail.guards.vocabulary import IMPLIED_BY, NOT_STATED, STATUS_OF, key_words, stem

_MARKS = r"[\s*\"“”'`]*"
_VERB = (
    r"(?:is|are|was|were|'s|has|have|been|remains?|currently|still|now|already|marked|confirmed"
    r"|shows|as|in)"
)
_PREDICATE = re.compile(
    rf"(?:\b(?P<modifier>[a-z]+) )?(?P<subject>\b(?!{_VERB}\b)[a-z]+|\0)[)*,:`]*"
    rf"(?:{_MARKS}\b{_VERB}\b)+{_MARKS}$"
)
_LABELLED = re.compile(
    rf"(?:(?P<modifier>[a-z]+)[ _])?(?:status|状态){_MARKS}(?:[:为是]|显示为?)?{_MARKS}$"
)
_BESIDE = re.compile(
    r"\0(?:[\s*`(:,，–—-]|still|now|currently|目前|当前|现在|现|仍|还|处于|是|订单|的)*$"
)
_ENDS_PHRASE = re.compile(rf"{_MARKS}(?:$|[^\sa-z])")
_DESCRIBES = re.compile(
    rf"{_MARKS}的?(?:(?!(?:for|to|in|on) )[a-z\0]+[ *]+)?"
    r"(?P<noun>[a-z]+|[\u4e00-\u9fff]{2,3})[ *(:]*\0"
)
# "pending approval", "paid by card" and "delivered or cancelled" give no status.
_COMPLEMENT = re.compile(
    rf"{_MARKS}(?:(?:approval|review|confirmation|your|an?|the|with|by|via|using|for|or)\b|[/或的后吗])"
)
_DETERMINER = re.compile(
    r"(?:\b(?:your|the|(?<!not )an?|on|in|from|for|of)(?: [a-z]+)?\W+|[^ -~])$"
)
# In "the changes to order SO1 are complete", it is the changes that are.
_OBJECT_OF_PHRASE = re.compile(
    r"(?<!status) (?:to|of|for|on|in|from|with) (?:[a-z\0]+ ){0,4}\W*\0$"
)
# What may part a record from its verb: "bill B1 for $98 is", "SO1 (two lamps, $40) is".
_DETAIL = re.compile(
    r"(?<=\0)\**(?: for \**[$¥€£][\d,.]+\**| ?\([^()]{1,50}\)|, [^()]{1,40}(?=\)))"
)
_HAN_SUBJECT = re.compile(r"(?:^|，|该|订单|目前|当前)$")
_NEGATES = re.compile(r"(?:\b(?:un|in|dis|de|non ?|not ?|partial\w* |partly )|[未不]|部分已?)$")
_EACH_ITS_OWN = re.compile("respectively|分别")
_ENDED = ("delivered", "cancelled", "refunded", "rejected", "completed", "closed", "expired")
_UNDECIDED = (
    r"under review|(?:pending|awaiting) approval|draft|submitted|待.?[审核批]核?|[审核批]+中"
)
_UNDER_WAY = (
    r"in (?:transit|progress)|out for .*|on hold|(?!re)[a-z]+ing|queued|scheduled"
    r"|待(?:发货|出库|处理).*|[^退]*中"
)
# A status that no table lists may still show by its form which others it rules out.
_RULES_OUT = {
    _UNDECIDED: (*_ENDED, "paid", "approved"),
    _UNDER_WAY: _ENDED,
    "confirmed|已确认": ("cancelled", "rejected"),
}
_OPENING_IT = re.compile(r"(?:yes\W+)?it(?:'s| is| has)(?: been| now| already)* \**")
_PRONOUNS = frozenset(("it", "they", "which", "that", "and", "but", "both", "\0"))
_OWN = frozenset(("the", "its", "their", "current", "your", "with", "and", "in", "has"))


def stated_statuses(
    answer: Answer, subjects: Subjects, evidence: Evidence
) -> Iterator[tuple[Mention, Place]]:
    """Each status word that is stated of a record, with that record's status as last read."""
    statuses = _Statuses(answer, subjects, evidence)
    present = (
        w
        for w in statuses.words
        if statuses.facts and w.partition(" ")[0].lstrip("已") in answer.folded
    )
    matches = [match for word in present for match in _pattern(word).finditer(answer.folded)]
    # A done write that doesn't say what status it left makes every earlier read of it doubtful.
    silent = [
        w.index for w in evidence.writes if w.progress is Progress.DONE and not w.index.statuses
    ]
    read_to = 0
    for match in sorted(matches, key=lambda match: (match.start(), -match.end())):
        if match.start() < read_to:
            continue
        mention, read_to = answer.mention(*match.span()), match.end()
        hits = [statuses.facts[record] for record in statuses.described_by(mention)]
        labels = [fold(fact.record.label or "").removeprefix("#") for _, fact in hits]
        if hits and not any(has_token(write.text, label) for write in silent for label in labels):
            # "Your pending order is now cancelled" and "it was pending" tell how it stood before.
            lead = answer.folded[mention.clause[0] : mention.start]
            is_past = re.search(r"\bw(?:as|ere)\b|\b(?:your|the)\W*$", lead)
            facts = [
                f for hit in hits for f in (not is_past and answer.lookup.newer(hit)) or [hit.fact]
            ]
            yield mention, Place(Label((), ""), facts=tuple(facts), agrees=statuses.agrees)


class _Statuses:
    def __init__(self, answer: Answer, subjects: Subjects, evidence: Evidence) -> None:
        self._answer, self._subjects = answer, subjects
        hits = [Hit(s, fact) for s in answer.lookup.results for fact in s.index.statuses]
        self.facts = {hit.fact.record: hit for hit in reversed(hits)}
        listed = {fact.declared for _, fact in hits if fact.declared}
        declared = [w for d in listed for w in (*d.statuses, *(word for _, word in d.value_labels))]
        given = (*evidence.statuses, *declared, *{fact.value for _, fact in self.facts.values()})
        self._given = {_spoken(status) for status in given if status.strip()}
        self.words = self._given | STATUS_OF.keys()

    def agrees(self, mention: Mention, status: Fact) -> bool:
        """A word disagrees only if it surely is another status. An unknown one may be a synonym."""
        real, said, record = _spoken(status.value), _spoken(mention.text), status.record
        said_as = STATUS_OF.get(said, said)
        real_as = next((STATUS_OF[w] for w in (real, real.split()[0]) if w in STATUS_OF), real)
        if (
            said in status.wordings
            or _holds(real, said)
            or said_as == real_as
            or said_as in IMPLIED_BY.get(real_as, ())
        ):
            return True
        # Another field may say it: `payment_status`, `delivered_at` or `paid`, unless it is 0.
        filled = (f"{f.field} {f.value[:40]}" for f in record.facts if f.value.strip("0."))
        others = " | ".join(" ".join(key_words(each)) for each in (*record.flags, *filled))
        if _holds(others, said) or _holds(others, said_as):
            return True
        if any(said_as in out and re.fullmatch(form, real) for form, out in _RULES_OUT.items()):
            return False
        is_vague = said_as == "active" and real_as not in ("cancelled", "expired", "closed")
        is_known = said in STATUS_OF and real_as in IMPLIED_BY and not is_vague
        return not (said in self._given or is_known)

    def described_by(self, word: Mention) -> list[Record]:
        """The records that a status word is stated of."""
        answer, passage, start, end = self._answer, word.passage, word.start, word.end
        left, right = word.clause
        before = _DETAIL.sub("", self._masked(max(passage.start, start - 80), start))
        after = self._masked(end, min(passage.end, end + 60))
        described = _DESCRIBES.match(after)
        if described and _DETERMINER.search(before) and self._is_noun(described["noun"]):
            return self._having_status(
                [m for m in answer.between(end, passage.end, end) if m.identified][:1]
            )
        label = answer.folded[left:start].rpartition(":")[2].rpartition("(")[2]
        is_question = answer.folded[right : right + 1] == "?" or "?" in answer.folded[end:right]
        if (
            NOT_STATED.search(label)
            or answer.is_condition(start)
            or is_question
            or _COMPLEMENT.match(after)
        ):
            return []
        if _EACH_ITS_OWN.search(before + after):
            return []
        for header in word.titles[:1]:
            is_column = _LABELLED.fullmatch(answer.folded[slice(*header)].strip(" *"))
            subjects = answer.between(passage.start, passage.end, start)
            return self._having_status(subjects) if is_column and self._is_own(is_column) else []
        if labelled := _LABELLED.search(before):
            return self._subject(start) if self._is_own(labelled) else []
        is_han = not answer.folded[start].isascii()
        if _BESIDE.search(before) and (is_han or _ENDS_PHRASE.match(after)):
            return self._subject(start)
        if found := _PREDICATE.search(before):
            return self._subject_of_verb(found, start)
        return (
            self._subject(start)
            if is_han and _HAN_SUBJECT.search(before) and (before or not after[:1].isalpha())
            else []
        )

    def _subject_of_verb(self, found: re.Match[str], place: int) -> list[Record]:
        """The records meant by the subject of "SO1 is", "it has been" or "your order is"."""
        word = found["subject"]
        if _OBJECT_OF_PHRASE.search(found.string, 0, found.end("subject")):
            return []
        if word in _PRONOUNS or (word == "status" and self._is_own(found)):
            return self._subject(place)
        if stem(word) in self._nouns and self._is_own(found):
            return self._subject(place) or self._nouns[stem(word)]
        return []

    def _is_noun(self, word: str) -> bool:
        return not word.isascii() or stem(word) in self._nouns

    def _is_own(self, found: re.Match[str]) -> bool:
        """The "refund status" of an order is not the order's."""
        modifier = found["modifier"]
        return not modifier or modifier in _OWN or stem(modifier) in self._nouns

    def _subject(self, place: int) -> list[Record]:
        left, _ = self._answer.mention(place, place).clause
        for subjects in self._subjects.before(place):
            ids = [each for each in subjects if each.is_identifier] or subjects
            nearest = [each for each in ids if left <= each.start < place]
            # After a full stop, "it" may be any of the records named before.
            far = not ids or re.search(r"\.\s|。", self._answer.folded[ids[-1].end : place][:400])
            others = [ids] if far else [[each] for each in reversed(ids)]
            for candidates in (nearest, *others):
                if records := self._having_status(candidates):
                    return records
                if any(each.is_identifier and not each.identified for each in candidates):
                    return []  # a record that was never looked up
        # An answer that opens with "It's been delivered" speaks of the one record there is.
        opens = _OPENING_IT.fullmatch(self._answer.folded, 0, place)
        return [*self.facts] if opens and len(self.facts) == 1 else []

    def _having_status(self, subjects: list[Mention]) -> list[Record]:
        hits = [fact for each in subjects if each.is_subject for _, fact in each.hits]
        return list(dict.fromkeys(fact.record for fact in hits if fact.record in self.facts))

    def _masked(self, start: int, end: int) -> str:
        """A piece of the answer with a null character for each identifier or name."""
        pieces = []
        for mention in self._answer.between(start, end, start):
            if mention.is_subject:
                pieces += [self._answer.folded[start : mention.start], "\0"]
                start = mention.end
        return "".join(pieces) + self._answer.folded[start:end]

    @cached_property
    def _nouns(self) -> dict[str, list[Record]]:
        """What the records are called: one with an `order_no`, or from `get_order`, is an order."""
        nouns: dict[str, list[Record]] = {}
        for record, (source, _) in self.facts.items():
            key = next((fact.key for fact in record.facts if identifies(fact.key)), "")
            kind = key_words(record.kind) if record.parent else key_words(source.tool)[1:][-1:]
            for word in {*key_words(key)[:-1], *kind}:
                nouns.setdefault(stem(word), []).append(record)
        return nouns


def _spoken(status: str) -> str:
    return fold(status).replace("_", " ").replace("已经", "已").strip() or "_"


def _holds(text: str, status: str) -> bool:
    """Whether the text has the status in it. "Unpaid" and "partially paid" don't say "paid"."""
    return any(not _NEGATES.search(lead[-12:]) for lead in text.split(status)[:-1])


@lru_cache(maxsize=256)
def _pattern(word: str) -> re.Pattern[str]:
    spelt = re.escape(word).replace("\\ ", "[ _]")
    return re.compile(rf"(?<![a-z_-]){spelt.replace('已', '已经?')}(?![a-z_-])")
