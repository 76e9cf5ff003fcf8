"""Identifiers: order numbers, user ids, mail addresses, links, phones and the ends of cards."""

import re
from decimal import Decimal

from handrail.guards.figures import currencies, units
from handrail.guards.figures.readings import Day, Name, Quantity, Reading, Role, Span
from handrail.guards.figures.text import before

EMAIL = r"(?<![a-z\d._+-])[a-z\d._+-]{1,64}+@[a-z\d-]{1,63}+(?:\.[a-z\d-]{1,63}+){1,8}"
LINK = r"https?://[a-z\d._~/?#@&+=%:-]{0,2000}[a-z\d]"
# An id with no digit looks like any word, so it is known only by its label.
USER = (
    r"(?:user[ _]?(?:id|name)|用户 ?id|用户名|工号|账号)\*{0,2} ?"
    r"(?:(?::|is|为|是)?[ *]{0,4}[`\"“]|[为是] ?|:[ *]{0,4}(?=[a-z_.]{2,40} ?(?:[^a-z\d_. ]|\.?$))"
    r"|is (?=[a-z_]{2,40}[.,](?!\w))(?!\w*(?:ed|ing|valid|correct|wrong|unknown|necessary)\b))"
    r"(?P<id>[a-z]{2,40}+(?:[._][a-z]{1,40}+){0,4}+)(?![\d_@-])"
)
# The phone numbers that are more than one token: (415) 555-0132, +1 415-555-0132 and 138****5678.
PHONE = r"(?:(?:\+1 ?)?\(\d{3}\) ?|\+1 \d{3}-)\d{3}-\d{4}(?!\d)|(?<![a-z\d])\d{3}\*{4}\d{4}(?!\d)"
TAIL = (
    r"(?:\bend(?:ing|s) (?:in|with)|\bending|last (?:4|four)(?: digits)?(?: are| of)?|尾号[为是]?"
    r"|后[4四]位[为是]?|[*•x]{3,4}|…|\.\.\.)[ :*#-]{0,4}(?P<tail>\d{3,12})(?![a-z\d]|[.,]\d)"
    rf"(?! {units.IN_LETTERS}\b)"
)
# A run of letters and digits that has a digit, and is no bare number: SO123, ORD-77-2, v2.4.
TOKEN = (
    r"(?<![a-z\d])(?![a-z]++[^\d_-]|[1-9]\d{0,14}+[^a-z\d_-])(?<![a-z\d][-_])"
    r"(?=(?:[a-z]++[-_]?)*+\d)[a-z\d]++(?:[-_][a-z\d]++)*+(?:(?<=\bv\d)(?:\.\d++)++)?"
)
# The tokens that are quantities: usd20, 5-7kg, 20k, 30-day. An id has a leading 0, or is long.
_QUANTITY = re.compile(
    rf"(?!(?:0\d+|\d{{16,}}|\d{{3,}}-\d{{4,}})$)(?:{currencies.PREFIX}|x)?(?:\d{{1,15}}-)?\d{{1,20}}"
    rf"(?:{units.IN_LETTERS}|{currencies.SUFFIX}|[kwmbx]|mn|bn|pp)?(?:-[a-z]{{2,}})*"
)


def read(match: re.Match[str]) -> list[Span]:
    group = match.lastgroup or 0
    return [Span(*match.span(group), (Name(match[group], tail=group == "tail"),))]


def read_token(match: re.Match[str]) -> list[Span] | None:
    token, lead = match[0], before(match, 2)
    if _QUANTITY.fullmatch(token) or re.fullmatch(r"\d[.,]\d.{0,19}", lead + token):
        return None  # a quantity, or the end of one such as 1,050 or 2.5ghz
    readings: list[Reading] = [Name(token)]
    if measure := re.fullmatch(r"(\d{1,6})[a-z]{1,3}", token):  # 1080p
        readings.append(Quantity(Decimal(measure[1]), Role.MEASURE))
    elif fiscal := re.fullmatch(r"fy(?:20)?(\d\d)", token):
        readings.append(Day(2000 + int(fiscal[1]), None, None))
    return [Span(match.start() - lead.endswith("#"), match.end(), tuple(readings))]
