"""Finds where an answer says that a write happened. `writes.py` judges whether it did."""

import re
from collections.abc import Iterator
from functools import lru_cache

from handrail.guards.evidence import WriteTool
from handrail.guards.figures.text import fold
from handrail.guards.mentions import Answer
from handrail.guards.statements import Statement, asserted
from handrail.guards.vocabulary import key_words

# Stand-ins among a tool's words, for the phrases that fit any write.
ANY_DONE, SUBMITTED, WITHDRAWN = "<done>", "<submitted>", "<withdrawn>"

# Each line is one deed: verbs that a tool's name may hold, then the words that say it was done.
_DEEDS = """
    book reserve schedule : booked reserved scheduled 已预订 已预约 已预定 订好了
    buy purchase : bought purchased booked reserved 已购买 已下单 买好了
    cancel : cancelled 已取消 取消了
    refund : refunded 已退款 已退回
    pay payment : paid sent 已支付 已付款
    send share : sent shared 已发送
    transfer : transferred sent 已转账
    add create : added created set 已添加 已创建
    update modify change edit set : updated modified changed 已更新 已修改 已更改 改好了
    delete remove : deleted removed 已删除
    freeze : froze frozen 已冻结
    unfreeze : unfroze unfrozen 已解冻
    withdraw : withdrew withdrawn
"""
DONE_WORDS = {
    verb: tuple(line.partition(":")[2].split())
    for line in _DEEDS.splitlines()
    for verb in line.partition(":")[0].split()
}
# Not among the deeds, which count anywhere in a name: `release_hold` holds nothing.
_IRREGULAR = {
    "write": ("wrote", "written"),
    "hide": ("hid", "hidden"),
    "hold": ("held",),
    "sell": ("sold",),
    "resend": ("resent",),
    **{verb: (verb,) for verb in ("reset", "split", "shut")},
}
TRUE_OF_ANY = {ANY_DONE, SUBMITTED, WITHDRAWN, *DONE_WORDS["update"], *DONE_WORDS["add"]}
_NO_DEED = frozenset(("get", "do", "make", "run", "call", "use", "find", "post", "put", "patch"))
_OPENING_VERB = re.compile(
    r"(?:[^.]*?\b(?:wants?|asks?|needs?|this|it|tool|used?) to )?"
    r"(?!(?:the|an?|this|when|if|for)\b)([a-z]+) "
)

# What Chinese puts inside a word such as 已取消: 已经为您取消, 已将订单 SO1 取消.
_FILLER = "(?:成功|[为帮给替][您你]|[被经都 *]|顺利|全[部额]|原路|正式|自动|同步|完成|办理){0,8}+"
_ALREADY = (
    rf"已{_FILLER}(?:(?:(?:[将把按应]|根据|[向为给](?![您你]))[^，。,;!?\n未不没]{{1,60}}?"
    rf"|[于在][\d\-/:年月日号今昨天 ]{{2,24}}){_FILLER})?"
)
_FOR_APPROVAL = r" (?:[^ .]+ ){0,5}?for (?:\w+ )?(?:approval|review)"
_DEED = (
    r"made|placed|initiated|processed|completed|arranged|booked|reserved|set (?:\w+ )?up"
    rf"|taken care of|submitted(?!{_FOR_APPROVAL})"
)
_OF_THE_REQUEST = r" (?:the|your|that|this) (?:\w+ )?request"
# The verbs of looking, thinking and saying. Any other after "I have" may tell of a write.
_LOOK_UP = (
    "look|check|search|f[io]u?nd|locat|see|get|pull|retriev|verif|authent|identif|confirm|review"
    "|list|includ|exclud|not|mention|explain|summar|calculat|comput|compar|count|sort|group|filter"
    "|round|convert|assum|us|tri|attempt|need|receiv|gather|quer|examin|analy|highlight|outlin"
    "|provid|help|answer|limit|reach|hit|encounter|miss|mark|prepar|draft|select|pick|rank|estimat"
    "|organi|compil|order|combin|separat|consider|ignor|skipp|treat|match"
)
_HAN_LOOK_UP = (
    "[查找搜看算选列]|检索|[获读]取|整理|汇总|统计|核[对实]|确认|[验认]证|登录|推荐|准备|[显展]示"
    "|比较|对比|分析|总结|翻译|解答|说明|记[录下]|了解|收到|知道|明白|尝试"
)
_PHRASES = {
    WITHDRAWN: (
        rf"(?:withdr(?:ew|awn)|retracted|replaced|{_ALREADY}(?:撤[回销]|替换)|撤[回销](?:了|成功)"
        rf"|cancell?ed(?={_OF_THE_REQUEST}))"
    ),
    SUBMITTED: (
        rf"\b(?:submitted|sent|filed)(?={_FOR_APPROVAL})"
        r"|(?:awaiting|waiting for|pending) (?:[\w']+ ){0,2}approval\b|正在?等待审批"
        rf"|已{_FILLER}提交(?=[^，。]{{0,12}}(?:审批|审核|申请))|(?<=申请)已{_FILLER}提交"
    ),
    ANY_DONE: (
        r"(?:\b(?:is|are|was|were|been)|'s|'re)(?: (?:now|all|already|successfully))* "
        rf"(?:{_DEED}|done|complete|confirmed|successful|all set(?! to)|sorted"
        r"|on (?:its|it's|their) way)\b(?! (?:of|from|with|as|via)\b)"
        rf"|\b(?:i|we)(?:'ve| have)?(?: \w+ly| now| just)? (?:{_DEED}|confirmed(?= your| the)"
        rf"|cancell?ed(?!{_OF_THE_REQUEST})|refunded|deleted|purchased)\b"
        r"(?! (?:sure|an? (?:mistake|error|note)|the following))"
        r"|(?:\bi(?:'ve| have)(?: now| just| also)?|successfully) "
        rf"(?!(?:{_LOOK_UP}|cancel|retract|replac|submitt)\w{{0,4}}ed)"
        r"(?:[a-z]+ed|sent|paid)\b(?! (?:on|that)\b)"
        rf"|\b(?:was able|managed) to (?!{_LOOK_UP})\w+"
        r"|\b(?:request|cancellation) (?:is|was|has been) approved|(?:申请|审批)已经?(?:批准|通过)"
        r"|successful(?=[.!,])|\b(?:went|gone) through\b(?! (?:the|your|all|each|every)\b)"
        r"|^[a-z]+ (?:completed?|confirmed)(?=!)|^(?:all )?(?:done|set)(?=[.!,])"
        r"|(?:办|弄|处理|安排)[好妥]了|搞定了|已(?:经|[为帮][您你])*(?:办[好妥]|搞定|办理完)"
        r"|(?:我已经?|已经?(?:成功)?(?:[为帮替][您你]|为[^，。]{1,12}办理)|已将[您你]的)(?:成功)?+"
        rf"(?![^，。\n]{{0,8}}(?:{_HAN_LOOK_UP}))[\u4e00-\u9fff]{{2}}"
        rf"|(?!{_HAN_LOOK_UP}|祝)[\u4e00-\u9fff]{{2}}(?<![已未不没有能])成功(?=[。,，!了])"
    ),
}
# What makes a guessed word a report: "I booked", "was booked", or a headline. \0 marks its place.
_REPORTS = re.compile(
    r"(?:^|\b(?:i|we|and|is|are|was|were|been|got)\b|'[sr]e?\b)(?:\W|\b(?:have|ve|now|just|all"
    r"|already|also|\w+ly)\b)*\0|^\W*\w+ \0\W*$|successful"
)
_DESCRIBES = re.compile(  # "a cancelled order"
    r"\b(?:an?|the|any|all|each|every|of|for|about|your|with) \W{0,2}\0\W{0,2} "
    r"(?!(?:and|on|at|by|to|as|is|in|for|successfully)\b)[a-z]"
)
_OF_A_REQUEST = re.compile(r"(?<!at your )(?<!per your )request|withdr\w+ it|申请|请求|撤回")


@lru_cache(maxsize=1024)
def verbs_of(name: str, summary: str) -> tuple[str, ...]:
    """What a tool does: the verbs that begin its name and its summary, and any well-known one."""
    words, opening = key_words(name), fold(summary[:200])
    said = _OPENING_VERB.match(opening)
    verbs = [*words[:1], *(word for word in words[1:] if word.removesuffix("s") in DONE_WORDS)]
    verbs = verbs[: 1 if words and words[0] in DONE_WORDS else 2] + ([said[1]] if said else [])
    verbs += [v for v in DONE_WORDS for w in DONE_WORDS[v] if w[0] == "已" and w[1:] in opening]
    bare = (verb if verb.endswith("ss") else verb.removesuffix("s") for verb in verbs)
    return tuple(verb for verb in dict.fromkeys(bare) if verb not in _NO_DEED)


def words_of(tool: WriteTool) -> list[str]:
    """The words that the tool declares, or else every spelling that its verbs' past may have."""
    words = [word for word in tool.done_words if word.strip()]
    for verb in () if words else verbs_of(tool.name, tool.summary):
        root = verb.removesuffix("e")
        past = re.sub("(?<![aeiou])y$", "i", root) + "ed", f"{verb}{verb[-1]}ed", f"is {root}ing"
        known = DONE_WORDS.get(verb) or _IRREGULAR.get(verb)
        words += known or (past if verb.isascii() else [f"已{verb[:2]}"])
    return words


def claims_in(answer: Answer) -> Iterator[tuple[str, Statement]]:
    """Each with its word. A declared word is a claim wherever it is asserted, unlike a guess."""
    tools, claimed = answer.evidence.tools.values(), set[tuple[str, int]]()
    sure = {WITHDRAWN, SUBMITTED, *(word for tool in tools for word in tool.done_words)}
    own = dict.fromkeys(word for tool in tools for word in words_of(tool))
    words = (WITHDRAWN, SUBMITTED, *own, ANY_DONE)
    for match in _pattern(words).finditer(answer.folded) if tools else ():
        word, text = words[(match.lastindex or 1) - 1], match[0]
        if not (said := asserted(answer, *match.span())):
            continue
        left, right = said.clause
        masked = (
            answer.folded[left : match.start()][-60:] + "\0" + answer.folded[match.end() : right]
        )
        if word == WITHDRAWN and not _OF_A_REQUEST.search(answer.folded, left, right):
            word = ""
        if word in (ANY_DONE, ""):  # "I have booked" and 已帮您订好 hold a tool's own word
            word = next((w for w in own if text.endswith(w.strip("已成功了") or w)), word)
        is_report = word in sure or not re.fullmatch("[a-z]+", text) or _REPORTS.search(masked)
        is_new = claimed.isdisjoint([(word, left), (WITHDRAWN, left)])
        if word and is_new and is_report and not _DESCRIBES.search(masked):
            claimed.add((word, left))
            yield word, said


@lru_cache(maxsize=256)
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    variants = "|".join(f"({_variants(fold(word).strip())})" for word in words)
    return re.compile(rf"(?:(?<![a-z])(?! )|(?=[^ -&(-~]))(?:{variants})")  # not inside a word


def _variants(word: str) -> str:
    if word in _PHRASES:
        return _PHRASES[word]
    if word.isascii():
        spelt = re.sub(r"l{1,2}(?=ed\b)", "ll?", re.sub(r"[sz](?=ed\b)", "[sz]", re.escape(word)))
        return rf"(?<![a-z_]){spelt}(?![a-z_])"
    if not (found := re.fullmatch("已经?(.+)|(.+)成功|(.+)了", word)):
        return re.escape(word)
    verb = re.escape(found[found.lastindex or 0])
    if found[3]:
        return rf"{verb}[掉好]?[了啦]"
    succeeded = rf"{verb}(?:订单|操作)? ?[#a-z\d_-]{{0,40}} ?(?:已经?)?(?:成功|完成)|成功地?{verb}"
    return rf"{_ALREADY}{verb}(?!申请|请求|失败)|{succeeded}"
