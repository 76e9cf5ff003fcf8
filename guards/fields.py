"""Does a figure come from the field that the words beside it speak of?"""

import re
from functools import lru_cache

from handrail.guards.figures.readings import Clock, Day, Name, Quantity, Role
from handrail.guards.layout import Form, header_over
from handrail.guards.lookup import Hit
from handrail.guards.matching import can_support
from handrail.guards.mentions import Mention, Reader
from handrail.guards.records import NUMBER, Fact, Record
from handrail.guards.sources import readings_of
from handrail.guards.vocabulary import HAN_FIELD_WORDS, key_words, meaning, name_meant

_FILLER = frozenset(
    ("of", "per", "the", "number", "num", "in", "at", "to", "is", "has", "on", "by")
)
_VAGUE = frozenset(map(meaning, ("time", "date", "total", "value", "count", "day")))
_AMOUNTS = frozenset(map(meaning, ("amount", "price", "limit", "balance", "fee")))
_AFTER_AN_AMOUNT = ("left", "remaining", "used", "spent")
_WORD = re.compile(r"[a-z]+")
_LINK = (
    r"is|are|was|were|of|at|on|will|would|should|be|expected|to(?= be)|about|around|approximately"
    r"|only|just|now|currently|comes? to|you"
)
# "the refund amount is", "评分为": the words that lead straight to a figure.
_LABEL_BEFORE = re.compile(
    rf"(?:\b(?P<modifier>[a-z]+)[ _])?\b(?!(?:{_LINK})\b)(?P<head>[a-z]+)"
    rf"(?:[ :*\"=]+(?:{_LINK})\b)*"
    r"[ :*\"=]*$|(?P<han>[\u4e00-\u9fff]+?)(?:[为是约有在]|只要|只有|大概|[ :*\"])*$"
)
# "3 bedrooms", "16 GB of memory", "20 percent chance of rain": what a figure counts or measures.
_LABEL_AFTER = re.compile(
    r"\*{0,2}[ -]?(?!(?:per|an?|the|each|for|to|in|on|at|of|from|is|was|has|have|will|more|less)\b)"
    r"(?:(?:chance|probability|[a-z]{1,3}) of )?([a-z]+)"
)
_NAME_BEFORE = re.compile(
    r"\W*(?:the |your |[您你]的)?([a-z]+(?: (?!is\b|of\b)[a-z]+){1,2}|[\u4e00-\u9fff]{2,8}?)"
    r"(?: is| of|[为是])?[ :*|]*"
)
_NAME_AFTER = re.compile(
    r"[ *]*的?([\u4e00-\u9fff]{2,6}?|[a-z]+(?: [a-z]+){0,2}?)"
    r"(?=后?\s*(?:$|[^\w\s-])| (?:is|was|will|has|applies|if|for|on|at|in|per|to|that|which)\b)"
)
_PLAIN_MODIFIER = re.compile(
    r"the|an?|your|its|their|his|her|i|we|you|it|have|has|ve|s|order|for|to|in|from|by"
)
_MONEY_IN_PLURAL = re.compile(r"(?:ing|sale|taxe|expense|charge|fund|due|wage|credit|proceed)s$")


@lru_cache(maxsize=1024)
def meanings_of(path: tuple[str, ...]) -> frozenset[str]:
    words = [word for key in path[-2:] for word in key_words(key) if word not in _FILLER]
    words += [each for each in HAN_FIELD_WORDS if any(each in word for word in words)]
    return frozenset(map(meaning, words))


def speaks_of(text: str, fact: Fact) -> bool:
    """Whether the text holds a word of the fact's field."""
    meanings = meanings_of(fact.path)
    return not meanings.isdisjoint(_meanings_in(text)) or any(
        word in text for word in meanings if not word.isascii()
    )


def narrow_to_field(reader: Reader, mention: Mention) -> Fact | None:
    """Keep the hits in the field that is spoken of. If none is, return that field's real fact."""
    if not (mention.hits and mention.readings) or mention.identified:
        return None
    if isinstance(mention.readings[0], Name):
        return None
    around, mention.label, counted = _words_beside(reader, mention)
    hits = mention.hits
    # In "2 baths that rent for", the counted noun outranks the words further off.
    names = _full_names(reader, mention)
    rivals = {
        hit: _surely_rival(hit, mention, counted) or _named_rival(hit, mention, names, around)
        for hit in hits
    }
    spoken_of = [hit for hit in hits if not rivals[hit] and speaks_of(around, hit.fact)]
    if spoken_of:
        mention.hits = spoken_of + [hit for hit in hits if hit.source.index.is_prose]
        mention.labelled = True
        return None
    rivals = {hit: rivals[hit] or _rival(hit, mention, mention.label) for hit in hits}
    mention.hits = [hit for hit in hits if not rivals[hit]] or hits
    return rivals[mention.hits[0]]


def field_labelled(record: Record, mention: Mention, label: str) -> Fact | None:
    """The record's fact that a label names, if that is the same kind of figure as the mention."""
    ending = (word for word in HAN_FIELD_WORDS if label.endswith(word))
    meant = set(map(meaning, (*_WORD.findall(label), *ending))) - _VAGUE
    for fact in record.fields.values() if label else ():
        meanings = meanings_of(fact.path)
        is_meant = not meanings.isdisjoint(meant) or any(
            label.endswith(word) for word in meanings if not word.isascii()
        )
        if is_meant and _is_same_kind(mention.readings[0], fact):
            return fact
    return None


def _words_beside(reader: Reader, mention: Mention) -> tuple[str, str, str]:
    """All the words that may be about a figure, the few that label it, and what it counts."""
    folded, passage = reader.folded, reader.passage_at(mention.start)
    start, end = reader.clause_at(mention.start, mention.end)
    for other in reader.between(start, end, mention.start):
        if other.quantity and other.end <= mention.start:
            start = other.end
        elif other.quantity and other.start >= mention.end:
            end = min(end, other.start)
    before, after = folded[start : mention.start], folded[mention.end : end]
    if header := header_over(folded, passage, mention.start):
        row_name = folded[passage.start : mention.start].lstrip(" |").partition("|")[0]
        title = folded[slice(*header)]
        return f"{row_name} {title} {before} {after}", _label(title.partition("(")[0], mention), ""
    counted = _LABEL_AFTER.match(after) if mention.quantity else None
    is_money = mention.quantity and mention.quantity.role is Role.MONEY
    if counted and (not is_money or counted[1] in _AFTER_AN_AMOUNT):
        return f"{before} {after}", f"{counted[1]} {_label(before, mention)}", counted[1]
    return f"{before} {after}", _label(before, mention), ""


def _label(before: str, mention: Mention) -> str:
    found = _LABEL_BEFORE.search(before[-60:])
    if not found:
        return ""
    # A record has many amounts. "Your usable limit" need not be its `limit`.
    is_money = mention.quantity and mention.quantity.role is Role.MONEY
    if han := found["han"]:
        han = han.rpartition("的")[2].removeprefix("订单")
        return "" if is_money and len(han) > 3 else han[-6:]
    modifier, head = found["modifier"] or "", found["head"]
    if not is_money and meaning(head) not in _AMOUNTS:
        return head if _PLAIN_MODIFIER.fullmatch(head) else f"{modifier} {head}"
    if not modifier or _PLAIN_MODIFIER.fullmatch(modifier):
        return head
    return modifier if head == "amount" else ""


def _rival(hit: Hit, mention: Mention, label: str) -> Fact | None:
    """The other fact, in the hit's own record, that the figure is given as."""
    return (
        None
        if not label or speaks_of(label, hit.fact)
        else field_labelled(hit.fact.record, mention, label)
    )


def _surely_rival(hit: Hit, mention: Mention, counted: str) -> Fact | None:
    """Where a record has a price, an amount is no count of things and no part of an address."""
    if mention.quantity and mention.quantity.role is Role.MONEY and _is_no_amount(hit.fact):
        return next((fact for fact in hit.fact.record.facts if fact.role is Role.MONEY), None)
    return _rival(hit, mention, counted)


def _full_names(reader: Reader, mention: Mention) -> list[str]:
    """What may be a field's whole name: "Late fee: $39", "a $500 deductible" or 300 元押金."""
    if not mention.quantity:
        return []
    start, end = reader.clause_at(mention.start, mention.end)
    before = _NAME_BEFORE.fullmatch(reader.folded, start, mention.start)
    row = reader.passage_at(mention.start)
    if row.form is Form.ROW and reader.folded.count("|", row.start, row.end) == 3:
        before = _NAME_BEFORE.fullmatch(reader.folded, row.start, mention.start)
    names = [before[1]] if before else []
    after = _NAME_AFTER.match(reader.folded, mention.end, end)
    if after and mention.quantity.role is Role.MONEY:
        names.append(after[1])
    return [name for name in map(name_meant, names) if name not in _AMOUNTS | _VAGUE]


def _named_rival(hit: Hit, mention: Mention, names: list[str], around: str) -> Fact | None:
    """The field that is named in full, anywhere in the hit's result, unless the hit's is too."""
    if not (names and hit.fact.path and NUMBER.fullmatch(hit.fact.value)):
        return None
    own = meanings_of(hit.fact.path[-1:])
    if own <= _meanings_in(around) or (not hit.fact.key.isascii() and hit.fact.key in around):
        return None
    for rival in filter(None, map(hit.source.index.numeric_fields.get, names)):
        is_kind_of = meanings_of(rival.path[-1:]) <= meanings_of(hit.fact.path)
        if not (is_kind_of or rival.key in hit.fact.key) and _is_same_kind(mention.quantity, rival):
            return hit.fact.record.fields.get(rival.path, rival)
    return None


def _is_same_kind(said: object, fact: Fact) -> bool:
    if isinstance(said, Quantity):
        is_number = NUMBER.fullmatch(fact.value) and fact.role is not Role.LABEL
        if said.role is Role.MONEY and _is_no_amount(fact):
            return False
        return bool(is_number) and can_support(fact.role, said)
    return isinstance(said, Day | Clock) and any(type(r) is type(said) for r in readings_of(fact))


def _is_no_amount(fact: Fact) -> bool:
    if fact.role is Role.MONEY:
        return False
    if any(isinstance(each, Quantity) and each.role is Role.MONEY for each in readings_of(fact)):
        return False
    if not NUMBER.fullmatch(fact.value):
        return bool(re.search("name|title|address|名称|地址", fact.key.lower()))
    return fact.value.isdigit() and fact.key.endswith("s") and not _MONEY_IN_PLURAL.search(fact.key)


@lru_cache(maxsize=256)
def _meanings_in(text: str) -> frozenset[str]:
    words = _WORD.findall(text)
    if not text.isascii():
        words += [word for word in HAN_FIELD_WORDS if word in text]
    return frozenset(map(meaning, words))
