"""Finds where an answer says that a write happened. `writes.py` judges whether it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from handrail.guards.figures.scan import identifiers_in
from handrail.guards.figures.text import fold

# Stand-ins among a tool's words, for the phrases that fit any write.
ANY_DONE = "<done>"
SUBMITTED = "<submitted>"
WITHDRAWN = "<withdrawn>"


@dataclass(frozen=True)
class Claim:
    word: str  # as the tool declared it
    start: int  # of the word
    end: int
    sentence: tuple[int, int]
    clause: tuple[int, int]
    identifiers: tuple[str, ...]  # of what it is about, as written; maybe none


class _Place(NamedTuple):
    """The folded text around one use of a word."""

    opening: str  # the sentence up to the word
    lead: str  # its clause up to the word
    rest: str  # its clause after the word
    closing: str  # the sentence after the word


_REACH = 240  # how far from the word its sentence is read, which keeps the work linear
_SENTENCE_END = re.compile(r"[!?;。\n]|\.(?!\w)(?<!\bno\.)(?<!e\.g\.)")
_ID = r"#?(?:[a-z]{1,20}[-_]?\d[a-z\d_-]{0,40}|\d{5,40})"
_CLAUSE_BREAK = re.compile(
    rf"(?P<joint>(?<=\d)[,，](?= ?(?:and )?{_ID})|\band\b)|,(?!\d)|[，—]| [-–] "
    r"|\b(?:but|however|so|because|since|although|though|while|whereas)\b"
    r"|但|不过|所以|因此|因为|并且|而且"
)
_FINITE = r"\b(?:i|we|has|have|had|is|was|are|were|will|can|cannot)(?:n't)?\b"
_HAS_VERB = re.compile(_FINITE)
_VERB_FOLLOWS = re.compile(rf" ?(?:[^ ,]+ ){{0,3}}?{_FINITE}")
_INTERJECTION = re.compile(r"\([^()]*\)|,(?<=n[o']t,) [a-z ]{1,20},")

# What Chinese puts inside a word such as 已取消: 已经为您取消, 已将订单 SO1 取消.
_FILLER = (
    "(?:成功|[为帮给替][您你]|被|顺利|全[部额]|原路|正式|予以|自动|经|都|完成|办理|[ *]){0,8}+"
)
_OBJECT = (
    r"(?:(?:[将把]|[向为给](?![您你]))[^，。,;!?\n未不没]{1,60}?|(?:按|根据|应)[^，。,;!?\n未不没]{1,12}?"
    r"|[于在][\d\-/:年月日号今昨天 ]{2,24})"
)

_AUXILIARY = r"(?:\b(?:is|are|was|were|been)|'s|'re)(?: (?:now|all|already|successfully))* "
_FOR_APPROVAL = r" (?:[^ .]+ ){0,5}?for (?:\w+ )?(?:approval|review)"
_DEED = (
    r"made|placed|initiated|processed|completed|arranged|booked|reserved|set (?:\w+ )?up"
    rf"|taken care of|submitted(?!{_FOR_APPROVAL})"
)
# Verbs of business that tell of a write, whatever its tool is called.
_ANY_WRITE = (
    "applied|moved|credited|granted|waived|issued|transferred|rescheduled|extended|renewed"
    "|upgraded|downgraded|activated|deactivated|suspended|restored|redeemed|assigned|charged"
)
_HAN = r"[\u4e00-\u9fff]"
_HAN_LOOK_UP = (
    "[查找搜看算选列]|检索|获取|读取|整理|汇总|统计|核[对实]|确认|验证|认证|登录|推荐|准备|显示|展示"
    "|比较|对比|分析|总结|翻译|解答|说明"
)
_PHRASES = {
    WITHDRAWN: (
        rf"withdr(?:ew|awn)|retracted|replaced|已{_FILLER}(?:{_OBJECT}{_FILLER})?(?:撤[回销]|替换)"
        r"|撤[回销](?:了|成功)|cancell?ed(?= (?:the|your|that|this) (?:\w+ )?request)"
    ),
    SUBMITTED: (
        rf"\b(?:submitted|sent|filed)(?={_FOR_APPROVAL})"
        r"|(?:awaiting|waiting for|pending) (?:[\w']+ ){0,2}approval\b|正在?等待审批"
        rf"|已{_FILLER}提交(?=[^，。]{{0,12}}(?:审批|审核|申请))|(?<=申请)已{_FILLER}提交"
    ),
    ANY_DONE: (
        rf"{_AUXILIARY}(?:{_DEED}|done|complete|confirmed|successful|all set(?! to)|sorted"
        r"|on (?:its|it's|the|their) way)\b(?! (?:of|from|with|as|via)\b)"
        rf"|\b(?:i|we)(?:'ve| have)?(?: \w+ly| now| just)? (?:{_DEED}|confirmed(?= your| the))\b"
        r"(?! (?:sure|an? (?:mistake|error|note)|the following))"
        rf"|\b(?:i|we)(?:'ve| have)(?: now| just| also)? (?:{_ANY_WRITE})\b(?! (?:on|that)\b)"
        r"|\b(?:was able|managed) to (?!find|locate|see|look|get|pull|retri|verif|confirm|check)\w+"
        r"|successfully (?!verif|authent|locat|retriev|identif|submitted)[a-z]+(?:ed|id|nt)\b"
        r"|successful(?=[.!,])|\b(?:went|gone) through\b(?! (?:the|your|all|each|every)\b)"
        r"|^[a-z]+ (?:completed?|confirmed)(?=!)"
        r"|^(?:all )?(?:done|set)(?=[.!,])|(?:办|弄|处理|安排)[好妥]了|搞定了|(?:操作|办理)成功"
        r"|已(?:经|[为帮][您你])*(?:办[好妥]|搞定|办理完)"
        # A tool's English name gives no Chinese verb, so any verb counts but those of a look-up.
        rf"|已经?(?:成功)?(?:[为帮替][您你]|为[^，。]{{1,12}}办理)(?:成功)?+(?![^，。\n]{{0,8}}(?:{_HAN_LOOK_UP})){_HAN}{{2}}"
        rf"|(?!{_HAN_LOOK_UP}|祝){_HAN}{{2}}(?<![已未不没])成功(?=[。,，!了])"
    ),
}

_QUESTION = re.compile(
    r"\W*(?:is|are|was|were|has|have|had|do|does|did|can|could|shall|should|would|will|why|what"
    r"|which|when|how)\b"
)
_OR_BEFORE = re.compile(r"(?:\bor|/|或者?|还是)\W{0,3}$")
_OR_AFTER = re.compile(r"[\"”'*`]{0,2}(?: ?/|(?:,|(?: [a-z]+,))? or\b|或|还是|等(?!待))")
_POSSIBLE = re.compile(
    r"\b(?:statuses|states|(?:can|may|could|cannot|can't) be|one of|such as|e\.g)\b"
    r"|状态(?:有|分为|可以|可能)|包括|例如|比如|几种"
)
_LISTED_BEFORE = re.compile(r"(?:[、,:和及]|, \w+ and)\W{0,3}$")

_NOT_YET = re.compile(
    r"\b(?:not|never|cannot|no longer|unable|nothing|none|neither|nor|without|instead of"
    r"|rather than|no|will|shall|would|can|could|may(?! \d)|might|must|should|be|being|gets?"
    r"|getting|wants?|wish|like|(?:needs?|able|going|about|yet) to|to have"
    r"|becomes?|changes to|mark (?:it|them) as"
    r"|if|unless|whether|when|whenever|once|until|before|after|in case|as soon as)\b|n't\b|'ll\b"
)
# Words that hold a "no", an "if" or a "can", and leave the claim standing.
_ASIDE = re.compile(
    r"\([^()]*\)|[\"“][^\"“”]{4,60}[\"”]|^.*: (?=(?:the|your|it|i|we)\b)"
    r"|\b(?:no longer needed|not only|no problem|no worries|once again|order no)\b"
    r"|\b(?:i|we) (?:can|would like to) (?:now )?(?:confirm|see|tell you|let you know)\b"
    r"|\byou (?:no longer |did not |didn't |don't )?(?:want|need)(?:ed)?(?= (?:has|was|is)\b)"
    r"|\b(?:after|before) \w+ing\b|\b(?:looks|seems) like\b|\bas you (?:wish|want)\b"
    r"|^.*\b(?:glad|happy|pleased) to (?:know|hear|have)\b"
)
_COULD_NOT = re.compile(r"\b(?:could ?n[o']t|can(?:'t|not)|unable)\b.* (?:because|as|since)\b")
_NO_OBJECT = re.compile(
    r"(?: \w+:)? (?:nothing|none|neither|no (?!longer|later|more than))(?! but| except)"
)
_DETERMINER = re.compile(r"\b(?:an?|the|any|all|each|every|of|for|about|your|only|with) \W{0,2}$")
_NOUN = re.compile(r"\W{0,2} (?!(?:and|on|at|by|to|as|is|in|for|successfully)\b)[a-z]")
_GENERAL_RULE = re.compile(
    r"\W*(?:(?!both|the|your|all|two|three)[a-z]+ )?[a-z]+s (?:that |which )?(?:are|can|will)\b"
    r"|.*\b(?:usually|always|normally|typically)\b"
)
_CONDITION = re.compile(r"\b(?:if|unless|once|when|whenever|as soon as|in case|after|upon)\b")
_PRESENT_PASSIVE = re.compile(r"(?:\b(?:is|are)|'s|'re) (?:then |\w+ly )?\W{0,2}$")

_HAN_SUPPOSING = re.compile(
    r"是否|能否|如果|假如|若|如(?![您你]所|下)|一旦|只有|只要|除非|(?:无法|不能|没法)确[认定]"
)
_HAN_NOT_YET = re.compile(
    r"未(?!发货|支付|付款)|没(?!问题)|不(?!好意思|用担心)|无法|并非|会(?![员议计])|即将|才|能(?!告[诉知])"
    r"|将(?=被|在|于|自动|显示|变|更新|$)|可(?!以?(?:看到|确认))|等(?![级了])|需(?!求)"
    r"|(?<!申)请(?![求假款]|放心|注意|知悉)|[想祝]|后.{0,8}就$"
)
_HAN_AFTER = re.compile(
    r"[\"”」']?了?(?:的话|[之以]?后(?![台续])|[之以]?前(?!往)|时(?!间)|吗|么|没有?(?:\W|$)|与否|才)"
)
_HAN_DESCRIBES = re.compile(r"[\"”」']?(?:状态)?的")
_MAY_IDENTIFY = re.compile(r"[\d@]|user|用户|工号|账号", re.IGNORECASE)
_STATUS_FIELD = re.compile(r"(?:status|状态)\W{1,8}$")


def find_claims(answer: str, done_words: Sequence[str]) -> list[Claim]:
    """The places where the answer asserts, in one of a tool's words, that its write happened."""
    words = tuple(word for word in done_words if word.strip())
    if not words:
        return []
    claims: list[Claim] = []
    for match in _pattern(words).finditer(fold(answer)):
        word = words[(match.lastindex or 1) - 1]
        if word == ANY_DONE and (last := match[0].rpartition(" ")[2]) in words:
            word = last
        elif word == ANY_DONE and not match[0].isascii():  # 已帮您订好 holds a tool's 订好了
            verbs = ((each, each.strip("已成功了")) for each in words)
            word = next((each for each, verb in verbs if verb and verb in match[0]), word)
        if claims and claims[-1].word == word and match.end() <= claims[-1].clause[1]:
            continue  # a clause claims a thing once
        place = _place(match)
        if _is_asserted(place, match[0]):
            start, end = match.span()
            sentence = start - len(place.opening), end + len(place.closing)
            clause = start - len(place.lead), end + len(place.rest)
            claims.append(Claim(word, start, end, sentence, clause, _about(answer, match, place)))
    return claims


@lru_cache(maxsize=256)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    variants = "|".join(f"({_variants(fold(word).strip())})" for word in words)
    return re.compile(rf"(?:(?<![a-z])(?! )|(?=[^ -&(-~]))(?:{variants})")  # not inside a word


def _variants(word: str) -> str:
    if word in _PHRASES:
        return _PHRASES[word]
    if word.isascii():
        spellings = re.sub(
            r"l{1,2}(?=ed\b)", "ll?", re.sub("[sz](?=ed\\b)", "[sz]", re.escape(word))
        )
        return rf"(?<![a-z_]){spellings}(?![a-z_])"
    if verb := re.fullmatch("已经?(.+)", word):
        return rf"已{_FILLER}(?:{_OBJECT}{_FILLER})?{re.escape(verb[1])}(?!申请|请求|失败)"
    if verb := re.fullmatch("(.+)成功", word):
        action = re.escape(verb[1])
        return rf"{action}(?:订单|操作)? ?(?:{_ID} ?)?(?:已经?)?(?:成功|完成)|成功地?{action}"
    if verb := re.fullmatch("(.+)了", word):
        return rf"{re.escape(verb[1])}[掉好]?[了啦]"
    return re.escape(word)


def _place(match: re.Match[str]) -> _Place:
    text = match.string
    opening = _SENTENCE_END.split(text[max(0, match.start() - _REACH) : match.start()])[-1]
    stop = _SENTENCE_END.search(text, match.end(), match.end() + _REACH)
    closing = text[match.end() : stop.end() if stop else match.end() + _REACH]
    breaks = _breaks(opening + "_" * len(match[0]) + closing)
    word_end = len(opening) + len(match[0])
    start = max((end for _, end in breaks if end <= len(opening)), default=0)
    end = min((at - word_end for at, _ in breaks if at >= word_end), default=len(closing))
    return _Place(opening, opening[start:], closing[:end], closing)


def _breaks(sentence: str) -> list[tuple[int, int]]:
    """Where clauses part. The "and" of "SO1 and SO2" parts none, having no verb on each side."""
    sentence = _INTERJECTION.sub(lambda match: "_" * len(match[0]), sentence)
    breaks: list[tuple[int, int]] = []
    for each in _CLAUSE_BREAK.finditer(sentence):
        if not each["joint"] or (
            _HAS_VERB.search(sentence, breaks[-1][1] if breaks else 0, each.start())
            and _VERB_FOLLOWS.match(sentence, each.end())
        ):
            breaks.append(each.span())
    return breaks


def _is_asserted(place: _Place, said: str) -> bool:
    opening, _, rest, closing = place
    if closing.endswith("?") and (rest == closing or _QUESTION.match(opening)):
        return False
    if _OR_BEFORE.search(opening) or _OR_AFTER.match(closing):
        return False
    if _POSSIBLE.search(opening) and (_LISTED_BEFORE.search(opening) or closing.startswith("、")):
        return False
    return _in_english(place, said) if said.isascii() else _in_chinese(place)


def _in_english(place: _Place, said: str) -> bool:
    lead = _ASIDE.sub(" ", place.lead)
    if _NOT_YET.search(lead) or _GENERAL_RULE.match(lead if lead.strip(" -*•") else place.rest):
        return False
    # In "I couldn't, as the driver is on the way", the phrase is the reason for a failure.
    is_reason = said.endswith("way") and _COULD_NOT.search(place.opening)
    if _NO_OBJECT.match(place.rest) or is_reason:
        return False
    if _DETERMINER.search(lead) and _NOUN.match(place.rest):
        return False  # a cancelled order
    # "Once approved, it is cancelled" tells what will happen.
    supposed = _CONDITION.match(place.opening.lstrip(" -*•")) or _CONDITION.search(place.rest)
    return not (
        supposed and (_PRESENT_PASSIVE.search(lead) or said.startswith(("is ", "are ", "'")))
    )


def _in_chinese(place: _Place) -> bool:
    # In 您不想要的订单已取消, what stands before 的 only describes the order.
    predicate = place.lead.rpartition("的")[2]
    if _HAN_SUPPOSING.search(place.lead) or _HAN_NOT_YET.search(predicate):
        return False
    if _HAN_AFTER.match(place.rest):
        return False
    # 已取消的订单 speaks of a kind of order, unless it goes on to say which.
    return not _HAN_DESCRIBES.match(place.rest) or bool(_identifiers(place.rest))


def _about(answer: str, match: re.Match[str], place: _Place) -> tuple[str, ...]:
    """The identifiers in the claim's clause or, failing that, in the nearest text it leans on."""
    start, end = match.start() - len(place.lead), match.end() + len(place.rest)
    candidates = [re.sub(r"\([^()]*\)", "", answer[start:end]), answer[start:end]]
    earlier = answer[match.start() - len(place.opening) : start]
    cuts = [0, *(cut for _, cut in _breaks(fold(earlier))), len(earlier)]
    candidates += reversed([earlier[left:right] for left, right in pairwise(cuts)])
    if place.closing.rstrip(" *\n").endswith(":"):
        below = answer[match.end() + len(place.closing) :][: _REACH * 8]
        candidates.append(below.lstrip("\n").partition("\n\n")[0])
    elif _STATUS_FIELD.search(place.lead):
        above = answer[max(0, start - _REACH) : start].rpartition("\n\n")[2]
        candidates += reversed(above.splitlines())
    return next(filter(None, map(_identifiers, candidates)), ())


def _identifiers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(identifiers_in(text))) if _MAY_IDENTIFY.search(text) else ()
