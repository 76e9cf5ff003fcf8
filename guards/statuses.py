"""Holds each status that an answer gives a record against that record's newest read."""

import re
from collections.abc import Iterator

from handrail.guards.evidence import Progress
from handrail.guards.figures.text import fold, has_token
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Fact, Record
from handrail.guards.statements import asserted
from handrail.guards.subjects import Subjects
from handrail.guards.verdict import Fault, Objection
from handrail.guards.vocabulary import IMPLIED_BY, STATUS_OF, key_words, stem

_MARKS = r"[\s*\"“”'`]*"
_VERB = r"(?:is|are|was|were|s|ha[sv]e?|been|remains?|currently|still|now|already|marked|as|in)\b"
# What leads from a subject to its status: "is now", "(", "| ", 目前. A null is a record's name.
_LINK = re.compile(rf"(?:[\s*\"“”'`():,，|–—为是现仍还的也-]|\b{_VERB}|目前|当前|现在|显示|处于)*")
_PREDICATE = re.compile(
    rf"(?:^|(?:\b([a-z]+)[ _])?(\b(?!{_VERB})[a-z]+\b|\0|\d|[\u4e00-\u9fff]+?))({_LINK.pattern})$"
)
# In "the changes to order SO1 are complete", it is the changes that are.
_OBJECT = re.compile(r"(?<!status) (?:to|of|for|on|in|from|with) (?:[a-z\0]+ ){0,4}\W*\0\W*[a-z]")
# What may part a record from its verb: "bill B1 for $98 is", "SO1 (two lamps, $40) is".
_DETAIL = re.compile(
    r"(?<=\0)\**(?: (?:for|from) (?:\**[$¥€£][\d,.]+\**|\0|[a-z]+ [a-z]+(?= is| ha| wa))"
    r"| ?\([^()]{1,50}\)|, [^()]{1,40}\))"
)
# "pending approval" and "paid by card" give no status.
_COMPLEMENT = re.compile(r"\W*(?:approval|review|your|an?|the|(?<=paid )(by|with|for))\b|.*respect")
_BEFORE_NOUN = re.compile(rf"{_MARKS}的?(?:(?!for|to|in|on)[a-z]+[ *]+)?([a-z]+|\w{{2,3}})[ *(:#]*")
_DETERMINER = re.compile(r"(?:\b(?:your|the|(?<!not )an?|on|in|from|for|of)(?: \w+)?\W+|[^ -~])$")
_NEGATES = re.compile(r"(?:\b(?:un|in|dis|de|non ?|not ?|partial\w* |partly )|[未不]|部分已?)$")
_NOT_YET = re.compile("[未待](\\w+)|(\\w+)中")  # what is 未开票 or 审核中 is not 已开票 or 已审核
_PRONOUNS = {"\0", "", "it", "they", "which", "that", "and", "but", "both", "该", "订单"}
_OWN = {"", "the", "its", "their", "current", "your", "with", "and", "in", "has", "this", "that"}
_ENDED = ("delivered", "cancelled", "refunded", "rejected", "completed", "closed", "expired")
_UNDECIDED = r"under review|\w+ approval|draft|submitted|待.?[审核批]核?|[审核批]+中"
# A status that no table lists may still show by its form which others it rules out.
_RULES_OUT = {
    _UNDECIDED: (*_ENDED, "paid", "approved"),
    r"in (?:transit|progress)|out for .*|on hold|(?!re)[a-z]+ing|queued|待.*|[^退]*中": _ENDED,
    "confirmed|已确认": ("cancelled", "rejected"),
}


def wrong_statuses(answer: Answer, subjects: Subjects) -> Iterator[Objection]:
    evidence, facts = answer.evidence, [f for s in answer.lookup.results for f in s.statuses]
    listed = (w for f in facts for w in (*f.wordings, *f.declared.statuses))
    labels = (word for each in {f.declared for f in facts} for _, word in each.value_labels)
    given = {_spoken(each) for each in {*evidence.statuses, *listed, *labels} if each.strip()}
    given |= {f"已{found[1] or found[2]}" for each in given if (found := _NOT_YET.fullmatch(each))}
    words = (w for w in given | STATUS_OF.keys() if w.split()[0].lstrip("已") in answer.folded)
    spelt = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    spelt = spelt.replace("\\ ", "[ _]").replace("已", "已经?") if facts and spelt else "(?!)"
    written = [write.source.text for write in evidence.writes if write.progress is Progress.DONE]
    with_status = [fact.record for fact in facts[:200]]
    for match in re.finditer(rf"(?<![a-z_-])(?:{spelt})(?![a-z_-])", answer.folded):
        word, said = answer.mention(*match.span()), _spoken(match[0])
        # "Your pending order is now cancelled" and "it was pending" tell how it stood before.
        lead = answer.folded[word.clause[0] : word.start]
        is_past = re.search(r"\bw(?:as|ere)\b|\b(?:your|the)\W*$", lead)
        records = _described_by(answer, subjects, word, with_status)
        read = (fact for record in records for fact in record.statuses)
        real = [f for fact in read for f in (not is_past and evidence.newer(fact)) or [fact]]
        # A done write that doesn't say what status it left makes every read of it doubtful.
        names = (fold(record.label or "").removeprefix("#") for record in records)
        is_written = any(has_token(text, name) for name in names for text in written)
        is_doubtful = is_written and all(fact.source in answer.reads for fact in real)
        # In "SO1 and SO2 have shipped" each must have, but "it" may be any of them.
        groups = [[fact for fact in real if fact.record.label == r.label] for r in records]
        groups = groups if re.search(r"\d\W* (?:are|were|have)\b", lead) else [real]
        wrong = (g[0] for g in groups if g and all(_rules_out(f, said, said in given) for f in g))
        if not is_doubtful and (truth := next(wrong, None)):
            yield Objection(Fault.WRONG_STATUS, word.text, word.start, word.end, str(truth))


def _rules_out(status: Fact, said: str, is_given: bool) -> bool:
    """A word disagrees only if it surely is another status. An unknown one may be a synonym."""
    real, record, said_as = _spoken(status.value), status.record, STATUS_OF.get(said, said)
    real_as = STATUS_OF.get(real) or STATUS_OF.get(real.split()[0], real)
    if said_as in (real_as, *IMPLIED_BY.get(real_as, ())):
        return False
    # Another field may say it: `delivered_at`, or `paid` unless it is 0.
    filled = (f"{f.field} {f.value[:40]}" for f in record.facts[:100] if f.value.strip("0."))
    told = " | ".join(" ".join(key_words(w)) for w in (*status.wordings, *record.flags, *filled))
    leads = (lead for word in (said, said_as) for lead in f"{real} {told}".split(word)[:-1])
    is_unfit = any(said_as in out and re.fullmatch(form, real) for form, out in _RULES_OUT.items())
    is_vague = said_as == "active" and real_as not in ("cancelled", "expired", "closed")
    is_known = said in STATUS_OF and real_as in IMPLIED_BY and not is_vague
    return (is_unfit or is_known or is_given) and all(_NEGATES.search(x[-12:]) for x in leads)


def _described_by(
    answer: Answer, subjects: Subjects, word: Mention, read: list[Record]
) -> list[Record]:
    """The records that a status word is stated of. `read` are all those that have a status."""
    folded, (start, end) = answer.folded, word.vicinity(80)
    before = folded[start : word.start]
    for each in (m for m in answer.between(start, word.start)[::-1] if m.is_subject):
        before = f"{before[: each.start - start]}\0{before[each.end - start :]}"
    for each in [m for m in answer.between(word.end, end, word.end) if m.identified][:1]:
        noun = _BEFORE_NOUN.fullmatch(folded, word.end, each.start)  # "your pending order SO1"
        if noun and _DETERMINER.search(before) and (records := _called(noun[1], each.identified)):
            return records
    before = f"{answer.words(word.titles[0]).strip()}:" if word.titles else _DETAIL.sub("", before)
    found = _PREDICATE.search(before)
    if not found or _COMPLEMENT.match(folded, word.end, end) or "分别" in before:
        return []
    modifier, subject, link = found.groups("")
    has_verb = re.search("[a-z]", link)
    goes_on = re.match(rf"{_MARKS}[a-z]", folded[word.end : end])
    is_other = _OBJECT.search(before) and subject == "\0" if has_verb else goes_on
    if is_other or not (said := asserted(answer, word.start, word.end)):
        return []
    records = subjects.last_named(said, lambda record: any(record.statuses))
    if subject.endswith(("status", "状态")):  # the "refund status" of an order is not the order's
        return records if modifier in _OWN else _called(modifier, records)
    is_named = subject == "\0" or (has_verb and subject not in _PRONOUNS)
    if STATUS_OF.get(fold(word.text)) == "completed" and not is_named:
        return []  # "It's done" tells of the deed
    # With no record named, it may be the only one that this turn has read.
    fresh = [each for each in read if each.source.place >= answer.evidence.turn_start]
    opens = said.clause[0] == said.sentence[0] and not modifier
    rest = said.words.replace(fold(word.text), "")
    is_aside = _LINK.fullmatch(rest.rstrip(".。\n")) and re.search("[,，]", before)
    if is_aside or (subject in _PRONOUNS and (link.strip() or subject == "\0")):  # "SO1, $40, paid"
        return records or (fresh if len(fresh) == 1 and (opens or is_aside) else [])
    return _called(subject, records or read) if has_verb and modifier in _OWN else []


def _called(noun: str, records: list[Record]) -> list[Record]:
    """Those that go by a noun: a record with an `order_no`, or from get_order, is an order."""

    def nouns(record: Record) -> list[str]:
        key = next((fact.key for fact in record.facts if fact.is_id), "")
        kind = key_words(record.kind) if record.parent else key_words(record.source.tool)[1:]
        return [*map(stem, key_words(key)[:-1]), *map(stem, kind)]

    return [record for record in records if not noun.isascii() or stem(noun) in nouns(record)]


def _spoken(status: str) -> str:
    return fold(status).replace("_", " ").replace("已经", "已").strip() or "_"
