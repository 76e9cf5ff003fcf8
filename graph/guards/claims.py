"""The claim guard's reader: where does an answer say that a write happened?

Whether it did happen is for the ledger to say. This module only reads the sentence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from handrail.graph.guards.figures import identifiers_in
from handrail.graph.guards.figures.text import fold


@dataclass(frozen=True)
class Claim:
    word: str  # as the tool declared it
    sentence: str
    identifiers: tuple[str, ...]


_REACH = 160  # how far from the word its grammar is looked for
_SENTENCE = re.compile(r"(?:[^.!?;。\n]|\.(?=\w)|(?<=\bno)\.)++[.!?;。]*+")
_CLAUSE_BREAK = re.compile(
    r",(?!\d)|[，—]| [-–] |\b(?:but|however|so|because|since|although|though|while|whereas)\b"
    r"|\band(?= (?:i|we|it|they|you|your|the|order|has|have|is|was)\b)|但|不过|所以|因此|因为|并且|而且"
)

_FILLER = (
    r"(?:成功|为您|为你|帮您|帮你|给您|给你|替您|替你|被|顺利|全部|正式|自动|经|都|完成|办理| )"
)
# 已为您将订单 SO1 取消: the object may stand between the two halves of the word.
_OBJECT = r"(?:[将把][^，。,;!?\n]{1,60}?|(?:按照?|根据|应)[^，。,;!?\n]{1,12}?|[于在][\d\-/:年月日号今昨天 ]{2,24})"

_NOT_YET = re.compile(
    r"\b(?:not|never|cannot|no longer|unable|nothing|none|neither|nor|without|instead of"
    r"|rather than|no (?!problem|worries)\w+|will|shall|would|can|could|may(?! \d)|might|must|should"
    r"|be|being|get|gets|getting|wants?|wish|(?:like|need|needs|able|going|about|yet) to|like"
    r"|if|unless|whether|when|whenever|once(?! again)|until|before|after|in case|as soon as"
    r"|(?:to|'ll) have)\b|n't\b|'ll\b"
)
_CONDITION = re.compile(r"\W*(?:if|unless|once|when|whenever|as soon as|in case)\b")
_PAST = re.compile(r"\b(?:has|have|had|was|were)\b|'ve\b")
# Reasons and manners that hold a negation or a "when" and leave the claim standing.
_ASIDE = re.compile(
    r"\([^()]*\)|[\"“][^\"“”]{4,60}[\"”]|\bno longer needed\b|\bnot only\b"
    r"|\b(?:i|we) (?:can|would like to) (?:now )?(?:confirm|see|tell you|let you know)\b"
    r"|\b(?:that |which )?you (?:no longer |did not |didn't |don't )?(?:want|need)(?:ed)?\b(?= (?:has|was|is))"
)
_DESCRIBES = re.compile(r"\b(?:a|an|the|any|all|of|for|about|your|only|no|about|with) \W{0,2}$")
_NOUN_FOLLOWS = re.compile(r"\W{0,2} (?!(?:and|on|at|by|to|as|is|in|for|successfully)\b)[a-z]")
_GENERAL_RULE = re.compile(
    r"\W*(?:only )?[a-z]+s (?:that |which )?(?:are|get)\b|.*\b(?:usually|always|normally|typically)\b"
)
_QUESTION = re.compile(
    r"\W*(?:is|are|was|were|has|have|had|do|does|did|can|could|shall|should|would|will|why|what"
    r"|which|when|how)\b"
)
_STATUS_LIST_BEFORE = re.compile(
    r"(?:\bor|/|或者?|还是)\W{0,3}$|(?:、|\w+\W?, \W?\w+\W?,(?: and)?)\W{0,3}$"
)
_STATUS_LIST_AFTER = re.compile(r"\W{0,2}(?: ?/|,? or\b|或|还是|等(?!待))")
_POSSIBLE = re.compile(
    r"\b(?:statuses|states|can be|may be|could be|one of|such as|e\.g)\b|状态(?:有|包括|分为|可以|可能)"
    r"|包括|例如|比如|几种"
)
_HAN_NOT_YET = re.compile(
    r"未|没(?!问题)|不(?!好意思|再?[需想]要的|用担心)|无法|并非|是否|能否|如果|假如|若|如(?![您你]所|下)|一旦|只有|只要|除非"
    r"|会(?![员议计])|将(?=被|在|于|自动|显示|变|$)|即将|才|可以?(?!以?看到|以?确认)|能|等到?(?!级)|需要?(?![要的])|请(?![求])(?<!申请)|想"
)
_HAN_AFTER = re.compile(
    r"[\"”」']?(?:的话|[之以]?后(?!台|续)|[之以]?前(?!往)|时(?!间)|吗|么|没(?:有|\W|$)|与否|才|失败|不了)"
)
_HAN_DESCRIBES = re.compile(r"[\"”」']?(?:状态)?的")


def find_claims(answer: str, done_words: Sequence[str]) -> list[Claim]:
    """The places where the answer asserts, in one of a tool's words, that its write happened."""
    words = tuple(word for word in done_words if word.strip())
    folded = fold(answer)
    if not words or not _pattern(words).search(folded):
        return []
    claims = []
    for sentence in _SENTENCE.finditer(folded):
        start, end = sentence.span()
        for match, clause in _assertions(sentence[0], words):
            word = words[(match.lastindex or 1) - 1]
            near = slice(
                max(start, start + match.start() - _REACH * 2),
                min(end, start + match.end() + _REACH * 2),
            )
            own = answer[start + clause.start : start + clause.stop]
            about = _identifiers(own) or _subject(answer[near.start : start + clause.start])
            if not about and folded[start:end].rstrip(" *").endswith(":"):
                about = _listed_below(answer, end)
            claims.append(Claim(word, answer[near].strip(), about))
    return list(dict.fromkeys(claims))


@lru_cache(maxsize=256)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"({_variants(fold(word).strip())})" for word in words))


def _variants(word: str) -> str:
    if word.isascii():
        return rf"(?<![a-z_]){re.escape(word)}(?![a-z_])"
    if verb := re.fullmatch("已经?(.+)", word):
        return (
            rf"已{_FILLER}{{0,6}}+(?:{_OBJECT}{_FILLER}{{0,6}}+)?{re.escape(verb[1])}(?!申请|请求)"
        )
    if verb := re.fullmatch("(.+)成功", word):
        action = re.escape(verb[1])
        return rf"{action}(?:订单|操作)?(?:已经?)?(?:成功|完成)|成功地?{action}"
    if verb := re.fullmatch("(.+)了", word):
        return rf"{re.escape(verb[1])}[掉好]?[了啦]"
    return re.escape(word)


def _assertions(sentence: str, words: tuple[str, ...]) -> Iterator[tuple[re.Match[str], slice]]:
    """Each asserted use of a word, with the place of its clause."""
    for match in _pattern(words).finditer(sentence):
        first = max(0, match.start() - _REACH)
        breaks = [each.end() for each in _CLAUSE_BREAK.finditer(sentence, first, match.start())]
        next_break = _CLAUSE_BREAK.search(sentence, match.end(), match.end() + _REACH)
        clause = slice(
            breaks[-1] if breaks else first,
            next_break.start() if next_break else min(len(sentence), match.end() + _REACH),
        )
        opening = sentence[first : match.start()]
        lead, rest = sentence[clause.start : match.start()], sentence[match.end() : clause.stop]
        asked = sentence.endswith("?") and (not next_break or _QUESTION.match(opening))
        if asked or _lists_statuses(opening, sentence[match.end() : match.end() + _REACH]):
            continue
        asserted = _in_english if match[0].isascii() else _in_chinese
        if asserted(opening, lead, rest):
            yield match, clause


def _lists_statuses(opening: str, rest: str) -> bool:
    if _STATUS_LIST_AFTER.match(rest) or opening.rstrip(" '\"“").endswith(
        (" or", "/", "或", "还是")
    ):
        return True
    return bool(_POSSIBLE.search(opening)) and (
        bool(_STATUS_LIST_BEFORE.search(opening))
        or rest.lstrip("'\"”").startswith(("、", ","))
        or opening.endswith(("和", "及"))
    )


def _in_english(opening: str, lead: str, rest: str) -> bool:
    lead = _ASIDE.sub(" ", lead)
    if _NOT_YET.search(lead) or _GENERAL_RULE.match(lead):
        return False
    if _DESCRIBES.search(lead) and _NOUN_FOLLOWS.match(rest):
        return False  # a cancelled order
    if not lead.strip(" -*•") and re.match(r" [a-z]+s (?:are|can|cannot|will|can't|do)\b", rest):
        return False  # Cancelled orders are refunded within a week.
    conditional = _CONDITION.match(opening) or re.search(r"\b(?:once|if|when|after|upon)\b", rest)
    return (
        not conditional or bool(_PAST.search(lead)) or not re.search(r"\b(?:is|are)\b|'s\b", lead)
    )


def _in_chinese(opening: str, lead: str, rest: str) -> bool:
    if _HAN_NOT_YET.search(lead) or _HAN_AFTER.match(rest):
        return False
    # 已取消的订单 speaks of a kind of order, unless it says which.
    return not _HAN_DESCRIBES.match(rest) or bool(_identifiers(rest))


def _identifiers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text[span.start : span.end] for span in identifiers_in(text)))


def _subject(earlier: str) -> tuple[str, ...]:
    """The identifiers of the nearest earlier clause that has any: 订单 SO1，已取消."""
    for clause in reversed(_CLAUSE_BREAK.split(earlier)):
        if found := _identifiers(clause):
            return found
    return ()


def _listed_below(answer: str, at: int) -> tuple[str, ...]:
    block = answer[at : at + 2000].lstrip("\n").partition("\n\n")[0]
    return _identifiers(block)
