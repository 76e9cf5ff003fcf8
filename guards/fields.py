"""Works out which field the words beside a mention name.

A field is known by the words of its key and by its declared labels. Their synonyms count too, but
for less, so "the price" is `price` in a record that also has a `cost`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from handrail.guards.figures.readings import Clock, Day, Quantity, Role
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
    r"|(?P<han>[^\x00-\x7f的，。、]{1,10}?)(?:\([^()]*\))?"
    r"(?:[为是约有在]|只要|只有|大概|[ :*\"])*)$"
)
_NO_COUNT = re.compile(r"(?:\d\W* (?:out )?of (?:the |your )?\**|#)$")
_OF_RECORD = re.compile(r"(.+) (?:of|on|for) (?:[a-z]+ )?\W*")
# "3 bedrooms", "16 GB of memory", "a $500 deductible", 300 元押金.
_AFTER = re.compile(
    rf"[*%]{{0,2}}[ -]?(?:(?:chance|probability|[a-z]{{1,3}}) of )?"
    rf"((?:(?!{_STOP})[a-z]+\b ?){{1,3}})"
    r"|[ *]*的?([\u4e00-\u9fff]{2,6}?)(?=后?\s*(?:$|[^\w\s-]))"
)


@dataclass(frozen=True)
class Label:
    """What an answer calls a mention."""

    phrases: tuple[str, ...]
    """The words that stand right before and after it, or its table's titles."""
    around: str
    """All the words that may be about it."""
    counted: str = ""
    """The noun that it counts, which outranks words further off."""
    is_verb: bool = False
    """In "it costs $5", the word is no field's exact name."""
    close: str = ""
    """The few words in which a name of several words is looked for."""

    def weight(self, fact: Fact) -> int:
        """How much of the wording the fact's field explains."""
        return self._weight(self._terms_of(fact), (self.around, self.counted, self.counted))

    def prefers(self, rival: Fact, fact: Fact) -> bool:
        """Whether the words fit the rival's field better. The key above a rival doesn't help it."""
        terms = self._terms_of(rival)
        own = {meant: terms[meant] for name in rival.words.names for meant in name}
        if self._weight(own, self.phrases) < self._weight(self._terms_of(fact), self.phrases):
            return False
        return self._weight(own, (self.around, self.counted, self.counted)) > self.weight(fact)

    def _terms_of(self, fact: Fact) -> Terms:
        """A piece of a Chinese label is only a synonym: 剩余额度 holds a piece of 总额度."""
        if not (fact.declared and fact.declared.labels):
            return fact.words.terms
        whole = (each for each in fact.declared.labels if each.isascii() or each in self.around)
        exact = field_words(fact.path[-2:], tuple(whole)).terms
        return {meant: exact.get(meant, frozenset()) for meant in fact.words.terms}

    def _weight(self, own: Terms, texts: Iterable[str]) -> int:
        exact = 1 if self.is_verb else 2
        return sum(
            exact if words & own[meant] else 1
            for text in texts
            for meant, words in terms_in(text).items()
            if meant in own
        )

    def named_in(self, record: Record, mention: Mention) -> list[Fact]:
        """The record's fields of the mention's kind that these words name best."""
        shared = (record.by_meaning.get(meant, ())[:30] for meant in terms_in(self.around))
        facts = list(dict.fromkeys(chain(*shared))) if self.phrases or self.close else []
        facts = [f for f in facts if self._names(f, mention) and is_same_kind(mention, f)]
        named = {fact: self.weight(fact) for fact in facts}
        return [fact for fact, weight in named.items() if weight == max(named.values())]

    def _names(self, fact: Fact, mention: Mention) -> bool:
        names = _names_of(fact)
        if any(len(name) > 1 and name <= terms_in(self.close).keys() for name in names):
            return True
        # A record has many amounts, and "your usable limit" need not be its `limit`.
        is_amount = is_money(mention) or not _AMOUNTS.isdisjoint(fact.words.terms)
        return any(
            (any(name <= terms_in(phrase).keys() for name in names) or _shares_head(phrase, fact))
            and (not is_amount or _is_explained(phrase, fact.record))
            for phrase in self.phrases
        )

    def names_wholly(self, fact: Fact) -> bool:
        """Whether a phrase is the field's whole name, and more than "fee" or "price"."""
        said = [terms_in(phrase).keys() for phrase in self.phrases]
        whole = [each for each in said if each <= fact.words.terms.keys() and not each <= _AMOUNTS]
        return any(each in _names_of(fact) for each in whole)


def label_of(answer: Answer, mention: Mention) -> Label:
    start, end = mention.clause
    for other in answer.between(start, end, mention.start):
        # Both ends of "2-4 days" have one label.
        if other.quantity and other.end + 1 < mention.start:
            start = other.end
        elif other.quantity and other.start > mention.end + 1:
            end = min(end, other.start if answer.folded[other.start - 1].isascii() else mention.end)
    before, after = answer.folded[start : mention.start], answer.folded[mention.end : end]
    titles = [answer.folded[slice(*at)].partition("(")[0].strip(" *") for at in mention.titles]
    around = " ".join((*titles, before, after))
    if titles:
        return Label(tuple(titles), around, close=" ".join(titles))
    start = max(start, mention.start - 60)
    subjects = [m for m in answer.between(start, mention.start) if m.is_subject][-1:]
    lead = _BEFORE.search(answer.folded[max([start, *(m.end for m in subjects)]) : mention.start])
    if lead and is_money(mention) and (lead["link"] or "").rstrip(" *").endswith(" at"):
        lead = None  # in "in stock at $139", the words are not what the amount is
    for subject in () if lead else subjects:  # "the tax on IN7 is"
        if owned := _OF_RECORD.fullmatch(answer.folded, start, subject.start):
            lead = _BEFORE.search(owned[1] + answer.folded[subject.end : mention.start])
    # In "87 of 120 active" and "#5814 failed", the word is not what the number counts.
    is_part = _NO_COUNT.search(answer.folded, mention.vicinity(20)[0], mention.start)
    follows = _AFTER.match(after) if mention.quantity and not is_part else None
    noun = (follows[1] or follows[2] * is_money(mention)).strip() if follows else ""
    counted = "" if is_money(mention) else noun.partition(" ")[0]
    phrases = (lead["words"] or lead["han"] if lead else "", counted or noun)
    is_verb = bool(lead and lead["words"] and not lead["link"].strip(" *") and not counted)
    close = (*before.rpartition(" to ")[2].split()[-7:], *after.partition("(")[0].split()[:5])
    return Label(tuple(filter(None, phrases)), around, counted, is_verb, " ".join(close))


def speaks_of(text: str, fact: Fact) -> bool:
    """Whether the text holds a word of the fact's field."""
    return not fact.words.terms.keys().isdisjoint(terms_in(text))


def is_money(mention: Mention) -> bool:
    return bool(mention.quantity and mention.quantity.role is Role.MONEY)


def is_same_kind(mention: Mention, fact: Fact) -> bool:
    """Whether the fact could be the true value of what the mention gives."""
    said = mention.readings[0] if mention.readings else None
    is_year = any(isinstance(each, Day) for each in mention.readings)
    if mention.is_identifier and not (fact.number or is_year):
        return len(fact.value.split()) <= 2 and any(map(str.isdigit, fact.value))
    if isinstance(said, Quantity) and said.role is Role.PERCENT and fact.number:
        return fact.number.role is Role.PERCENT or (
            said.is_like(fact.number) and fact.number.value <= 100
        )
    if isinstance(said, Quantity):
        is_count_as_money = is_money(mention) and fact.is_no_amount
        return bool(fact.number and said.is_like(fact.number)) and not is_count_as_money
    if isinstance(said, Day | Clock):
        return any(type(reading) is type(said) for reading in fact.readings)
    is_figure = fact.number or any(isinstance(each, Day | Clock) for each in fact.readings)
    return mention.is_address or not is_figure


def _shares_head(phrase: str, fact: Fact) -> bool:
    """Whether the phrase ends in a word of the field, as "rating" does of `average_rating`."""
    heads = [each for each in terms_in(phrase) if each not in _VAGUE and each not in UNITS][-1:]
    return any(head in name for head in heads for name in fact.words.names)


def _is_explained(phrase: str, record: Record) -> bool:
    """Whether the record's fields account for each word of the phrase, or all but one character."""
    terms = terms_in(phrase)
    known = [
        words for each, words in terms.items() if each in record.by_meaning or each in _NEUTRAL
    ]
    if phrase.isascii():
        return len(known) == len(terms)
    return len(set(phrase) - set("".join(chain(*known))) - {" "}) <= 1


def _names_of(fact: Fact) -> list[set[str]]:
    """The meanings in each whole name of a field. A vague word or a unit counts only alone."""
    return [name.keys() - _VAGUE - UNITS.keys() or set(name) for name in fact.words.names if name]
