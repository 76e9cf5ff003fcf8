"""Works out which field the words beside a mention name.

A field is known by the words of its key and by its declared labels. Their synonyms count too, but
for less, so "the price" is `price` in a record that also has a `cost`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from handrail.guards.figures.readings import Clock, Day, Role
from handrail.guards.figures.units import UNITS
from handrail.guards.mentions import Answer, Mention
from handrail.guards.records import Fact, Record
from handrail.guards.vocabulary import Terms, field_words, meaning, terms_in

_VAGUE = frozenset(map(meaning, ("time", "date", "total", "value", "count", "day", "number")))
_NEUTRAL = _VAGUE | frozenset(map(meaning, ("amount", "current", "当前", "目前", "总额", "订单")))
_AMOUNTS = frozenset(map(meaning, ("amount", "price", "limit", "balance", "fee", "total")))
_LINK = (
    r"(?:is|are|was|were|of|at|on|will|would|should|be|expected|to(?= be)|about|around"
    r"|approximately|only|just|now|currently|also|still|comes? to|you)\b"
)
_STOP = (
    r"(?:the|an?|your|its|their|his|her|my|our|this|that|which|each|per|i|we|you|it|they|there"
    r"|ha[sv]e?|ve|s|is|are|was|were|will|for|to|in|on|at|of|from|by|if|more|less|applies)\b"
)
# "the refund amount is", "评分为": the words that lead straight to a figure.
_BEFORE = re.compile(
    rf"(?:\b(?P<words>(?:(?!{_STOP})[a-z]+[ _]){{0,3}}?(?!{_LINK}|{_STOP})[a-z]+)(?: ?\([^()]*\))?"
    rf"(?P<link>(?:[ :*\"=]+{_LINK})*[ :*\"=]*)"
    r"|(?P<han>[^\x00-\x7f的，。、]{1,10}?)(?:\([^()]*\))?(?:[为是约有在 :*\"]|只[要有]|大概)*)$"
)
# "3 bedrooms", "16 GB of memory", "a $500 deductible", 300 元押金.
_AFTER = re.compile(
    r"[*%]{0,2}[ -]?(?:(?:chance|probability|[a-z]{1,3}) of )?"
    rf"((?:(?!{_STOP})[a-z]+\b ?){{1,3}})|[ *]*的?([\u4e00-\u9fff]{{2,6}}?)(?=后?\s*(?:$|[^\w\s-]))"
)
# In "87 of 120 active" and "#5814 failed", the word is not what the number counts.
_NO_COUNT = re.compile(r"(?:\d\W* (?:out )?of (?:the |your )?\**|#)$")
_OF_RECORD = re.compile(r"(.+) (?:of|on|for) (?:[a-z]+ )?\W*")  # "the tax on IN7 is"


@dataclass(frozen=True)
class Label:
    """What an answer calls a mention."""

    mention: Mention
    phrases: tuple[str, ...] = ()
    """The words that stand right before and after it, or its table's titles."""
    around: str = ""
    """All the words that may be about it."""
    counted: str = ""
    """The noun that it counts, which outranks words further off."""
    is_verb: bool = False
    """In "it costs $5", the word is no field's exact name."""
    close: str = ""
    """The few words in which a name of several words is looked for."""

    def weight(self, fact: Fact, texts: Iterable[str] = (), own_key: bool = False) -> int:
        """How much of the wording the fact's field explains, with or without the key above it."""
        # A piece of a Chinese label is only a synonym: 剩余额度 holds a piece of 总额度.
        whole = tuple(w for w in fact.declared.labels if w.isascii() or w in self.around)
        exact: Terms = field_words(fact.path[-2:], whole).terms
        known = set(chain(*fact.words.names)) if own_key else fact.words.terms
        texts = texts or (self.around, self.counted, self.counted)
        told = (each for text in texts for each in terms_in(text).items() if each[0] in known)
        shared = [words & exact.get(meant, frozenset()) for meant, words in told]
        return len(shared) + (0 if self.is_verb else sum(map(bool, shared)))

    def prefers(self, rival: Fact, fact: Fact) -> bool:
        """Whether the words fit the rival's field better. The key above a rival doesn't help it."""
        is_as_near = self.weight(rival, self.phrases, True) >= self.weight(fact, self.phrases)
        is_better = is_as_near and self.weight(rival, own_key=True) > self.weight(fact)
        return is_better or (not fact.is_field and self._counts(rival.record))

    def named_in(self, record: Record) -> list[Fact]:
        """The record's fields of the mention's kind that these words name best."""
        if self._counts(record):
            return [fact for fact in record.numbers if is_same_kind(self.mention, fact)]
        spoken = chain(*(record.by_meaning.get(each, ())[:30] for each in terms_in(self.around)))
        named = {fact: self.weight(fact) for fact in dict.fromkeys(spoken) if self._names(fact)}
        most = max(named.values(), default=0)
        return [fact for fact, weight in named.items() if weight == most]

    def names_wholly(self, fact: Fact) -> bool:
        """Whether a phrase is the field's whole name, and more than "fee" or "price"."""
        said = (terms_in(phrase).keys() for phrase in self.phrases)
        whole = (each for each in said if each <= fact.words.terms.keys() and not each <= _AMOUNTS)
        return any(each in _names_of(fact) for each in whole)

    def _counts(self, record: Record) -> bool:
        """Whether it counts what a row of totals is named for, as in "3 pending orders"."""
        return bool(record.known_by) and self.counted == (record.label or "").lower()

    def _names(self, fact: Fact) -> bool:
        if not is_same_kind(self.mention, fact):
            return False
        names = _names_of(fact)
        if any(len(name) > 1 and name <= terms_in(self.close).keys() for name in names):
            return True
        # A record has many amounts, and "your usable limit" need not be its `limit`.
        is_amount = self.mention.is_money or not _AMOUNTS.isdisjoint(fact.words.terms)
        for phrase in self.phrases:
            terms = terms_in(phrase).keys()
            head = [each for each in terms if each not in _VAGUE and each not in UNITS][-1:]
            is_named = any(name <= terms or not name.isdisjoint(head) for name in names)
            if is_named and (not is_amount or _is_explained(phrase, fact.record)):
                return True
        return False


def label_of(answer: Answer, mention: Mention) -> Label:
    start, end = mention.clause
    for other in answer.between(start, end, mention.start):
        # Both ends of "2-4 days" have one label.
        if other.quantity and other.end + 1 < mention.start:
            start = other.end
        elif other.quantity and other.start > mention.end + 1:
            end = min(end, other.start if answer.folded[other.start - 1].isascii() else mention.end)
    before, after = answer.folded[start : mention.start], answer.folded[mention.end : end]
    titles = [answer.words(at).partition("(")[0].strip(" *") for at in mention.titles]
    around = " ".join((*titles, before, after))
    if titles:
        return Label(mention, tuple(titles), around, close=" ".join(titles))
    start = max(start, mention.start - 60)
    subjects = [m for m in answer.between(start, mention.start) if m.is_subject][-1:]
    lead = _BEFORE.search(answer.folded[max([start, *(m.end for m in subjects)]) : mention.start])
    if lead and mention.is_money and (lead["link"] or "").rstrip(" *").endswith(" at"):
        lead = None  # in "in stock at $139", the words are not what the amount is
    for subject in () if lead else subjects:
        if owned := _OF_RECORD.fullmatch(answer.folded, start, subject.start):
            lead = _BEFORE.search(owned[1] + answer.folded[subject.end : mention.start])
    is_part = _NO_COUNT.search(answer.folded, mention.vicinity(20)[0], mention.start)
    follows = _AFTER.match(after) if mention.quantity and not is_part else None
    noun = (follows[1] or (follows[2] if mention.is_money else "")).strip() if follows else ""
    counted = "" if mention.is_money else noun.partition(" ")[0]
    phrases = (lead["words"] or lead["han"] if lead else "", counted or noun)
    is_verb = bool(lead and lead["words"] and not lead["link"].strip(" *") and not counted)
    close = (*before.rpartition(" to ")[2].split()[-7:], *after.partition("(")[0].split()[:5])
    return Label(mention, tuple(filter(None, phrases)), around, counted, is_verb, " ".join(close))


def speaks_of(text: str, fact: Fact) -> bool:
    """Whether the text holds a word of the fact's field."""
    return not fact.words.terms.keys().isdisjoint(terms_in(text))


def is_same_kind(mention: Mention, fact: Fact) -> bool:
    """Whether the fact could be the true value of what the mention gives."""
    said, number = mention.quantity, fact.number
    if mention.is_identifier and not number:
        return len(fact.value.split()) <= 2 and any(map(str.isdigit, fact.value))
    if said and number:
        is_too_large = said.role is Role.PERCENT and number.role != said.role and number.value > 100
        is_no_amount = mention.is_money and fact.is_no_amount
        return said.is_like(number) and not (is_too_large or is_no_amount)
    kinds = {type(each) for each in fact.readings} & {Day, Clock}
    return type(mention.readings[0]) in kinds if mention.readings else not (number or kinds)


def _is_explained(phrase: str, record: Record) -> bool:
    """Whether the record's fields account for each word of the phrase, or all but one character."""
    terms = terms_in(phrase)
    known = [terms[each] for each in terms if each in record.by_meaning or each in _NEUTRAL]
    if phrase.isascii():
        return len(known) == len(terms)
    return len(set(phrase) - set("".join(chain(*known))) - {" "}) <= 1


def _names_of(fact: Fact) -> list[set[str]]:
    """The meanings in each whole name of a field. A vague word or a unit counts only alone."""
    return [name.keys() - _VAGUE - UNITS.keys() or set(name) for name in fact.words.names if name]
