"""The words that an answer gives as a field's value, such as a name or an address."""

import re
from collections.abc import Iterator

from handrail.guards.fields import speaks_of
from handrail.guards.mentions import Answer, Mention
from handrail.guards.statements import asserted
from handrail.guards.subjects import CHANGE, Subjects
from handrail.guards.verdict import Fault, Objection
from handrail.guards.vocabulary import terms_in

# The values of these fields are names. Other values have fair paraphrases, as EWR has Newark.
_PARTIES = "owner carrier assignee manager customer supplier vendor author approver 客户 供应商"
_NAME = re.compile(  # a proper name where a field's value would stand
    r"(?:(?:\b(?:is|was|with|by|via|to) |[:|：] ?)\**)(?!You|\w+day\b|\w+\.? \d)"
    r"([A-Z][A-Za-z&]+(?: [A-Z][A-Za-z&]+){0,3})"
    r"|(?:[:|：是为由] ?\**)((?:(?![的了不没无未待已可您你我])[\u4e00-\u9fff]){2,4}?)"
    r"(?=承运|配送|负责|\** ?(?:[|，。；\n]|$))"
)
_ADDRESS = re.compile("address|street|location|phone|地址|电话", re.IGNORECASE)
_IN_HANDS_OF = re.compile(r"(?:\b(?:i?s|(?:ship|sen|go|deliver|handl)\w*) (?:with|by|via)|由)\W*$")


def is_value(answer: Answer, words: Mention) -> bool:
    """Whether words that some record holds are given as a value: "SO1 belongs to lisi"."""
    facts, before = words.hits[:5], answer.between(words.passage.start, words.start)
    if words.identified or any(fact.is_status for fact in facts):
        return False
    if re.search(r"\d", words.text) and any(_ADDRESS.search(fact.key) for fact in facts):
        return len(words.text) >= 10
    if not (ids := [each for each in before if each.identified]):
        return False
    label = answer.words((*words.titles, words.clause)[0])
    is_beside = ids[-1].start >= words.clause[0] and words.is_proper and not words.is_subject
    is_given = is_beside or any(speaks_of(label, fact) for fact in facts)
    return is_given and bool(asserted(answer, words.start, words.end))


def invented_names(answer: Answer, subjects: Subjects) -> Iterator[Objection]:
    """A name that no source has, in a field that says who: "SO1 is with Yodel"."""
    for found in _NAME.finditer(answer.text):
        name = answer.mention(*found.span(found.lastindex or 0))
        label = answer.words((*name.titles, (name.vicinity(40)[0], name.start))[0])
        last_words = " ".join(label.split()[-5:]) if label.isascii() else label[-8:]
        is_held = _IN_HANDS_OF.search(label)
        says_who = is_held or terms_in(last_words).keys() & terms_in(_PARTIES).keys()
        said = asserted(answer, name.start, name.end) if says_who else None
        records = subjects.last_named(said, bool) if said and not CHANGE.search(label) else []
        facts = (f for record in records for f in record.facts[:100] if speaks_of(_PARTIES, f))
        facts = (f for f in facts if not f.is_id and (is_held or speaks_of(last_words, f)))
        real = [f for f in facts if f.value.isascii() == name.text.isascii()]  # or a translation
        is_given = any(f.wordings[0] in answer.words(name.vicinity(40)) for f in real)
        is_known = (name.text.lower() in source.text for source in answer.lookup.sources)
        if real and not (is_given or any(map(name.states, real)) or any(is_known)):
            yield Objection(Fault.WRONG_RECORD, name.text, name.start, name.end, str(real[0]))
