"""Does a record have the status that the answer gives it?"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from handrail.guards.clues import Clues
from handrail.guards.evidence import Evidence
from handrail.guards.figures.text import fold
from handrail.guards.layout import Form, header_over
from handrail.guards.mentions import Mention, Reader
from handrail.guards.records import Fact, Record, identifies
from handrail.guards.verdict import Fault, Objection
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
_DETAIL = re.compile(r"(?<=\0)\**(?: for \**[$¥€£][\d,.]+\**| ?\([^()]{1,50}\))")
_LAST_OF_ITEM = re.compile(r"[,，–—-] ?$")
_HAN_SUBJECT = re.compile(r"(?:^|，|该|订单|目前|当前)$")
_NEGATES = re.compile(r"(?:\b(?:un|in|dis|de|non ?|not |partial\w* |partly )|[未不]|部分已?)$")
_EACH_ITS_OWN = re.compile("respectively|分别")
_PRONOUNS = frozenset(("it", "they", "which", "that", "and", "but", "both", "\0"))
_OWN = frozenset(("the", "its", "their", "current", "your", "with", "and", "in", "has"))


def wrong_statuses(
    reader: Reader, clues: Clues, evidence: Evidence, was_written: Callable[[Record], bool]
) -> Iterator[Objection]:
    """`was_written` says whether a write has changed a record since it was read."""
    statuses = _Statuses(reader, clues, evidence)
    if not statuses.facts:
        return
    present = (word for word in statuses.words if word.partition(" ")[0] in reader.folded)
    matches = [match for word in present for match in _pattern(word).finditer(reader.folded)]
    read_to = 0
    for match in sorted(matches, key=lambda match: (match.start(), -match.end())):
        if match.start() < read_to:
            continue
        read_to = match.end()
        records = statuses.described_at(*match.span())
        if records and all(statuses.denies(r, match[0]) and not was_written(r) for r in records):
            text, truth = reader.text[slice(*match.span())], statuses.facts[records[0]]
            yield Objection(Fault.WRONG_STATUS, text, *match.span(), str(truth))


class _Statuses:
    def __init__(self, reader: Reader, clues: Clues, evidence: Evidence) -> None:
        self._reader, self._clues = reader, clues
        self.facts: dict[Record, Fact] = {}
        for source in reader.lookup.results:
            for fact in source.index.statuses:
                self.facts.setdefault(fact.record, fact)
        given = (*evidence.statuses, *(fact.value for fact in self.facts.values()))
        self._given = {_spoken(status) for status in given if status.strip()}
        self.words = self._given | STATUS_OF.keys()

    def denies(self, record: Record, word: str) -> bool:
        """Whether the record's status is surely another. An unknown word may be a synonym."""
        real, said = _spoken(self.facts[record].value), _spoken(word)
        said_as = STATUS_OF.get(said, said)
        real_as = next((STATUS_OF[w] for w in (real, real.split()[0]) if w in STATUS_OF), real)
        if _holds(real, said) or said_as == real_as or said_as in IMPLIED_BY.get(real_as, ()):
            return False
        # Another field may say it: `payment_status`, `delivered_at` or `paid`, unless it is 0.
        filled = (f"{f.field} {f.value[:40]}" for f in record.facts if f.value.strip("0."))
        others = " | ".join(" ".join(key_words(each)) for each in (*record.flags, *filled))
        if _holds(others, said) or _holds(others, said_as):
            return False
        return said in self._given or (said in STATUS_OF and real_as in IMPLIED_BY)

    def described_at(self, start: int, end: int) -> list[Record]:
        """The records that a status word is stated of."""
        reader, passage = self._reader, self._reader.passage_at(start)
        left, right = reader.clause_at(start, end)
        before = _DETAIL.sub("", self._masked(max(passage.start, start - 80), start))
        after = self._masked(end, min(passage.end, end + 60))
        described = _DESCRIBES.match(after)
        if described and _DETERMINER.search(before) and self._is_noun(described["noun"]):
            return self._having_status(
                [m for m in reader.between(end, passage.end, end) if m.identified][:1]
            )
        label = reader.folded[left:start].rpartition(":")[2].rpartition("(")[2]
        is_question = reader.folded[right : right + 1] == "?" or "?" in reader.folded[end:right]
        if NOT_STATED.search(label) or is_question or _COMPLEMENT.match(after):
            return []
        if _EACH_ITS_OWN.search(before + after):
            return []
        if header := header_over(reader.folded, passage, start):
            is_column = _LABELLED.fullmatch(reader.folded[slice(*header)].strip(" *"))
            subjects = reader.between(passage.start, passage.end, start)
            return self._having_status(subjects) if is_column and self._is_own(is_column) else []
        if labelled := _LABELLED.search(before):
            return self._subject(start) if self._is_own(labelled) else []
        is_han = not reader.folded[start].isascii()
        if _BESIDE.search(before) and (is_han or _ENDS_PHRASE.match(after)):
            return self._subject(start)
        if found := _PREDICATE.search(before):
            return self._subject_of_verb(found, start)
        ends_item = passage.form is Form.ITEM and not after.strip(" *.。")
        if (ends_item and _LAST_OF_ITEM.search(before)) or (is_han and _HAN_SUBJECT.search(before)):
            return self._subject(start)
        return []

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
        left, _ = self._reader.clause_at(place, place)
        for subjects in self._clues.subjects_before(place):
            ids = [each for each in subjects if each.is_identifier] or subjects
            nearest = [each for each in ids if left <= each.start < place]
            # After a full stop, "it" may be any of the records named before.
            far = not ids or re.search(r"\.\s|。", self._reader.folded[ids[-1].end : place][:400])
            others = [ids] if far else [[each] for each in reversed(ids)]
            for candidates in (nearest, *others):
                if records := self._having_status(candidates):
                    return records
                if any(each.is_identifier and not each.identified for each in candidates):
                    return []  # a record that was never looked up
        return []

    def _having_status(self, subjects: list[Mention]) -> list[Record]:
        hits = [fact for each in subjects if each.is_subject for _, fact in each.hits]
        return list(dict.fromkeys(fact.record for fact in hits if fact.record in self.facts))

    def _masked(self, start: int, end: int) -> str:
        """A piece of the answer with a null character for each identifier or name."""
        pieces = []
        for mention in self._reader.between(start, end, start):
            if mention.is_subject:
                pieces += [self._reader.folded[start : mention.start], "\0"]
                start = mention.end
        return "".join(pieces) + self._reader.folded[start:end]

    @cached_property
    def _nouns(self) -> dict[str, list[Record]]:
        """What the records are called: a record with an `order_no` is an order."""
        nouns: dict[str, list[Record]] = {}
        for record in self.facts:
            key = next((fact.key for fact in record.facts if identifies(fact.key)), "")
            for word in {*key_words(key)[:-1], *key_words(record.kind)}:
                nouns.setdefault(stem(word), []).append(record)
        return nouns


def _spoken(status: str) -> str:
    return fold(status).replace("_", " ").strip() or "_"


def _holds(text: str, status: str) -> bool:
    """Whether the text has the status in it. "Unpaid" and "partially paid" don't say "paid"."""
    return any(not _NEGATES.search(lead[-12:]) for lead in text.split(status)[:-1])


@lru_cache(maxsize=256)
def _pattern(word: str) -> re.Pattern[str]:
    spelt = re.escape(word).replace("\\ ", "[ _]")
    return re.compile(rf"{spelt}(?<![a-z_-]{spelt})(?![a-z_-])")
