"""Whether a word such as "cancelled" is asserted, and of which records."""

import re
from typing import NamedTuple

from handrail.guards.layout import Form, Range
from handrail.guards.mentions import Answer, Mention

_REACH = 240  # how far from the word its sentence is read, which keeps the work linear
_SENTENCE_END = re.compile(r"[!?;。\n]|\.(?!\w)(?<!\bno\.)(?<!e\.g\.)")
_FINITE = r"\b(?:i|we|has|have|had|is|was|are|were|will|can|cannot)(?:n't)?\b"
_CLAUSE_BREAK = re.compile(
    r"(?P<joint>(?<=\d)[,，](?= ?(?:and )?#?(?:[a-z]{1,20}[-_]?\d|\d{5}))|\band\b)|,(?!\d)|[，—]"
    r"| [-–] |\b(?:but|however|so|because|since|a?l?though|while)\b|但|不过|所以|因[此为]|[并而]且"
)
_INTERJECTION = re.compile(r"\([^()]*\)|,(?<=n[o']t,) [a-z ]{1,20},")
# Words that hold a "no", an "if" or a "can", and leave the statement standing.
_ASIDE = re.compile(
    r"\([^()]*\)|[\"“][^\"“”]{4,60}[\"”]|^.*: (?=(?:the|your|it|i|we)\b)|^[^如若是只一]*的(?=.)"
    r"|\b(?:no longer needed|not only|no (?:problem|worries|need to worry)|\w+s like)\b"
    r"|\b(?:i|we) (?:can|would like to) (?:now )?(?:confirm|see|tell you|let you know)\b"
    r"|\byou (?:no longer |did not |didn't |don't )?(?:want|need)(?:ed)?(?= (?:has|was|is)\b)"
    r"|\b(?:(?:after|before) \w+ing|once again|order no)\b|^.*\b(?:glad|happy) to (?:know|hear)"
)
# Before the word in its clause: a denial, a promise, a supposition or a general rule.
_NOT_SO = re.compile(
    r"\b(?:not?|never|cannot|unable|nothing|none|neither|nor|without|instead of|only|rather than"
    r"|will|shall|would|can|could|may(?! \d)|might|must|should|be|being|gets?|wants?|wish|like"
    r"|(?:needs?|able|going|about|yet|changes) to|to have|becomes?|if|unless|whether|when(?:ever)?"
    r"|once|until|before|after|as soon as|usually|always|normally|typically)\b|n't\b|'ll\b"
    r"|^\W*(?:(?!both|the|your|all|two|three)[a-z]+ )?[a-z]+s (?:that |which )?are\b"
    r"|未(?!发货|支付|付款)|没(?!问题)|不(?!好意思|用担心)|无法|并非|会(?![员议计])|即将|[才想祝若]"
    r"|能(?!告[诉知])|将(?=被|在|于|自动|显示|变|更新|$)|可(?!以?(?:看到|确认))|等(?![级了])|需(?!求)"
    r"|(?<!申)请(?![求假款]|放心|注意|知悉)|后.{0,8}就$|是否|如(?![您你]所|下)|一旦|只[有要]|除非"
)
# Before it in its sentence: it is one of several that are possible.
_ONE_OF_MANY = re.compile(
    r"(?:\bor|/|或者?|还是)\W{0,3}$|(?:\b(?:statuses|states|(?:can|may|could|can'?n?o?t) be|one of"
    r"|such as)\b|状态(?:有|分为|可以|可能)|包括|例如|比如).*(?:[、,:和及]|, \w+ and)\W{0,3}$"
)
# Right after it: "or shipped", "cancelled nothing", "orders are refunded", 的话, 的订单不能恢复.
_TAKEN_BACK = re.compile(
    r"[\"”'*`]{0,2}(?: ?/|(?:,|(?: [a-z]+,))? or\b|或|还是|等(?!待)|、已)"
    r"|(?: \w+:)? (?:nothing|none|neither|no (?!longer|later|more than))(?! but| except)"
    r"|(?: [a-z]+)? [a-z]+s (?:that |which )?(?:are|can|will)\b|[\"”」']?了?(?:[之以]?后(?![台续])"
    r"|[之以]?前(?!往)|时(?!间)|吗|么|没有?(?:\W|$)|与否|才|(?:状态)?的(?![^，]*\d))"
)
_QUESTION = re.compile(rf"\W*(?:(?!i\b|we\b){_FINITE}|(?:do|does|did|\w+ould|shall|wh\w+|how)\b)")
_CONDITION = re.compile(r"\b(?:if|unless|once|when|whenever|as soon as|in case|after|upon)\b")
_PRESENT_PASSIVE = re.compile(r"(?:\b(?:is|are)|'s|'re) (?:then |\w+ly )?\W{0,2}\w+(?: set)?$")
_IF_BELOW = re.compile(r"(?:\b(?:if|when|unless|conditions?|criteria)\b|如果|条件)[^,，]*:\W*$")


class Statement(NamedTuple):
    word: Mention
    sentence: Range
    clause: Range
    words: str
    """Those of its clause, folded."""


def asserted(answer: Answer, start: int, end: int) -> Statement | None:
    """The statement around a word, unless that denies, asks, promises, supposes or explains."""
    folded, word = answer.folded, answer.mention(start, end)
    opening = _SENTENCE_END.split(folded[max(0, start - _REACH) : start])[-1]
    stop = _SENTENCE_END.search(folded, end, end + _REACH)
    closing = folded[end : stop.end() if stop else end + _REACH]
    first, last = start - len(opening), end + len(closing)
    breaks = [(first + a, first + b) for a, b in _breaks(opening + "_" * (end - start) + closing)]
    left = max((b for _, b in breaks if b <= start), default=first)
    right = min((a for a, _ in breaks if a >= end), default=last)
    # "Once approved, it is cancelled" tells what will happen.
    is_supposed = _CONDITION.match(opening.lstrip(" -*•")) or _CONDITION.search(folded, end, right)
    heading = word.passage.leader if word.passage.form is Form.ITEM else None
    is_unasserted = (
        (closing.endswith("?") and (last - right < 8 or _QUESTION.match(opening)))
        or _NOT_SO.search(_ASIDE.sub(" ", folded[left:start]))
        or _ONE_OF_MANY.search(opening)
        or _TAKEN_BACK.match(closing)
        or (is_supposed and _PRESENT_PASSIVE.search(folded, left, end))
        or (heading and _IF_BELOW.search(folded, heading.end - 120, heading.end))
    )
    return (
        None if is_unasserted else Statement(word, (first, last), (left, right), folded[left:right])
    )


def identifiers_of(answer: Answer, said: Statement) -> list[Mention]:
    """Those in its clause or in the list that it leads to, or else the last one before it."""
    (first, last), (left, right), folded = said.sentence, said.clause, answer.folded
    is_heading = folded[first:last].rstrip(" *\n").endswith(":")
    below = re.compile(r"\n*(?:.+\n?){0,50}" if is_heading else "").match(folded, last)
    is_labelled = re.search(r"(?:status|状态)\W{1,8}$", folded[left : said.word.start])
    above = ((each.start, each.end) for each in said.word.passage.leaders(8 if is_labelled else 0))
    for start, end in ((left, right), (first, left), below.span() if below else (0, 0), *above):
        # A value of some other field, such as a laptop's "i7", is no record.
        named = answer.between(start, end, most=50)
        if ids := [m for m in named if m.is_identifier and (m.identified or not m.paths)]:
            return ids[-1:] if end <= left else ids
    return []


def _breaks(sentence: str) -> list[Range]:
    """Where clauses part. The "and" of "SO1 and SO2" parts none, having no verb on each side."""
    sentence, breaks = _INTERJECTION.sub(lambda m: "_" * len(m[0]), sentence), [(0, 0)]
    for each in _CLAUSE_BREAK.finditer(sentence):
        sides = sentence[breaks[-1][1] : each.start()], " ".join(sentence[each.end() :].split()[:4])
        if not each["joint"] or all(re.search(_FINITE, side) for side in sides):
            breaks.append(each.span())
    return breaks
