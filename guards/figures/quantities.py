"""Numbers with what stands around them: currency, unit, per cent, and hedges such as "about"."""

import re
from decimal import Decimal

from handrail.guards.figures import currencies, numerals, units
from handrail.guards.figures.numerals import HAN_DIGITS, SCALES, Numeral, arabic, numeral_of
from handrail.guards.figures.readings import Day, Hedge, Name, Quantity, Reading, Role, Span
from handrail.guards.figures.text import after, before

FRACTION = (  # 五分之二, 百分之93.8
    rf"([一二三四五六七八九十百千万]{{1,3}})分之 ?(\d{{1,9}}(?:\.\d{{1,9}})?"
    rf"|[{HAN_DIGITS}十百]{{1,6}}(?:点[{HAN_DIGITS}]{{1,6}})?)"
)
TENTHS = (  # 三成五, 8.5折, 八五折
    r"(?<![a-z\d.])([\d一二两三四五六七八九十])(?:\.?([\d一二三四五六七八九]))? ?"
    r"(?:成(?![功本员为立都交果绩长品年人熟])([一二三四五六七八九半])?|折(?![扣叠算合旧]))"
)
DURATION = (  # 2h 30m, 2m 30s, 2个半小时
    r"(?=\d)(?<![a-z\d.,:])(?P<large>\d{1,3}) ?(?:个半小时|(?:(?P<minutes>min(?:ute)?s?|m|分)"
    r"|h(?:ou)?rs?|h|个?小时)(?:,? and |,? )?(?P<small>[0-5]?\d) ?"
    r"(?(minutes)(?:sec(?:ond)?s?|s|秒)|(?:min(?:ute)?s?|m|分钟?))(?![a-z]))"
)

_SCALES = SCALES | {"k": 10**3, "w": 10**4, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_SCALE = re.compile(rf" (?:{'|'.join(SCALES)})\b|(k|w|mn?|bn?)(?![a-z\d])")
_CURRENCY = re.compile(rf"(?<![a-z])({currencies.PREFIX})[ *-]{{0,3}}$")
_CONTRADICTION = frozenset(["?"])  # $1237元 is in no currency that a source can name
# The dash of 5-7, 20°C-25°C or 100元-200元 is no sign.
_MINUS = re.compile(r"(?:(?<![a-z\d)\0-])-|\bnegative |零下|负)$")
_RANGE_SO_FAR = re.compile(r"\d[^\s\d~至到:,，(]{0,3} ?-$")
_RANGE_END = re.compile(rf" ?(?:[-–~至到]|to|or) ?({numerals.IN_DIGITS})([万亿千])?")
_MEASURED = re.compile(
    r"(?P<more>[多余+])?[ *]{0,3}(?:(?P<percent>%|per ?cent(?:age points?)?\b|pp\b|个(?:百分)?点)"
    rf"|(?P<cents>cents?\b|¢)|(?P<currency>{currencies.SUFFIX})(?![a-z])(?!(?<=[$¥€£]) ?\d)"
    rf"(?:(?<=[元块])(?P<dimes>[{HAN_DIGITS}\d])(?:[角毛](?:(?P<fen>[{HAN_DIGITS}\d])分)?|(?<=块.)(?!\w))"
    rf"|(?<=dollars) and (?P<pence>\d\d?|{numerals.BELOW_100}) cents?)?"
    rf"|-?(?P<unit>{units.IN_LETTERS}(?![a-z])|{units.IN_SIGNS}|倍"
    r"|(?<![\"“]\d)(?<![\"“\d]\d\d)[\"”](?![,:}]))"  # inches, but not the end of a quotation
    r"|[个笔条单张件次位名人份项家台本部只辆间套箱包瓶页行种批款类起例封篇]"  # a classifier,
    # or a noun in the plural:
    r"|(?:(?!(?:and|o[rfn]|to|for|from|in|into|at|by|is|has|was|with|the)\b)[a-z-]{2,20} ){0,2}"
    r"(?:(?!(?:is|as|was|has|plus|this|does|[a-z]{1,19}[su]s)\b)[a-z]{2,20}s|people|children)\b)"
)
_HEDGE = re.compile(
    r"(?:(?P<ABOUT>\b(?:about|around|roughly|approx(?:imately|\.)?|some|circa|close to)|~|≈"
    r"|约[为有是合]?|大概[有是]?|差不多)"
    r"|(?P<UNDER>\b(?:nearly|almost|under|below|less than|fewer than)|近|不到|不足|[低少小]于)"
    r"|(?P<OVER>\b(?:over|more than|above|at least)|超过了?|逾|至少|[高多大]于))[ *]{0,3}$"
)
_HEDGE_AFTER = re.compile(r"\w?(?:(?P<ABOUT>左右|上下| or so\b)|(?P<OVER>出头|以上|多(?!\w)))")
_COUNTED = re.compile(r"(?:\byou (?:only )?have(?: only| just)? |\ba total of |共有?|[只仅]有)$")
# "The two orders" points back at what was said; it reports no count.
_POINTS_BACK = re.compile(r"(\b(the|these|those|other|first|last|next|same) |[这那前后们]|上述)$")


def read_digits(match: re.Match[str]) -> list[Span]:
    written = match[0]
    numeral = arabic(written) if written == match["digits"] else numeral_of(written)
    scale = _SCALE.match(match.string, match.end())
    scaled = numeral.times(_SCALES[scale[0].strip()]) if scale else numeral
    start, end, quantity = _in_context(match, scaled, (scale or match).end())
    readings: list[Reading] = [quantity]
    if scale and scale[1] and quantity.role is not Role.MONEY:  # 4K and 60W may be no thousands
        readings.append(Quantity(numeral.value, Role.MEASURE))
    elif not scale and written.isdigit() and quantity.role in (Role.PLAIN, Role.COUNT):
        if 1900 <= numeral.value < 2100:
            readings.append(Day(int(written), None, None))
        if len(written) >= 4 or before(match, 1) == "#":
            readings.append(Name(written))
    return [Span(start, end, tuple(readings))]


def read_words(match: re.Match[str]) -> list[Span] | None:
    """A number in words, unless it is a figure of speech."""
    written, lead = match[0], before(match)
    start, end, quantity = _in_context(match, numeral_of(written), match.end())
    value, is_bare = quantity.value, quantity.role is Role.PLAIN
    if quantity.role in (Role.MONEY, Role.PERCENT):
        is_figure = True
    elif value < 10 and (after(match, 2)[1:] == "都" or _POINTS_BACK.search(lead)):
        is_figure = False
    elif is_bare and not written.isascii():  # 两万五 is a number, but 四川 and 十三陵 are names
        is_figure = len(written) > 1 and value >= (100 if after(match, 1).isalpha() else 2)
    elif value == 1 or (is_bare and value < 10):  # mostly an article or a pronoun
        is_figure = bool(_COUNTED.search(lead))
    else:
        is_figure = written not in ("二", "零")  # 二次确认, 零件
    return [Span(start, end, (quantity,))] if is_figure else None


def read_duration(match: re.Match[str]) -> list[Span]:
    """2h 30m and 2个半小时 are one figure: 150 minutes."""
    value = Decimal(int(match["large"]) * 60 + int(match["small"] or 30))
    unit = units.UNITS["second" if match["minutes"] else "minute"]
    return _hedged(match, Quantity(value, Role.MEASURE, unit=unit))


def read_fraction(match: re.Match[str]) -> list[Span]:
    value, step = numeral_of(match[2]).times(100 / numeral_of(match[1]).value)
    return _hedged(match, Quantity(value, Role.PERCENT, step=min(step, Decimal(1))))


def read_tenths(match: re.Match[str]) -> list[Span]:
    """三成 is 30%. 八折 is 80% of the price, which a source may give as 20% off."""
    ones = (match[2] or match[3] or "").replace("半", "五")
    value = numeral_of(match[1]).value * 10 + numeral_of(ones).value
    off = [Quantity(100 - value, Role.PERCENT)] if "折" in match[0] else []
    return _hedged(match, Quantity(value, Role.PERCENT, step=Decimal(1 if ones else 10)), *off)


def _in_context(match: re.Match[str], numeral: Numeral, end: int) -> tuple[int, int, Quantity]:
    """The numeral's start, end and meaning, with the sign, currency and unit around it."""
    text, start, lead = match.string, match.start(), before(match)
    role, named, unit, negative = Role.PLAIN, frozenset[str](), None, False
    if prefix := _CURRENCY.search(lead, len(lead.rstrip(" *-")) - 3):
        role, named, negative = Role.MONEY, currencies.CURRENCIES[prefix[1]], prefix[0][-1] == "-"
        start, lead = start - len(prefix[0]), lead[: prefix.start()]
    if (minus := _MINUS.search(lead[-10:])) and not _RANGE_SO_FAR.search(lead):
        negative, start, lead = True, start - len(minus[0]), lead[: -len(minus[0])]

    # In 5-7 days and 2到3万元, the first number shares the second's unit.
    upper = _RANGE_END.match(text, end)
    if upper and not upper[2] and arabic(upper[1]).value <= numeral.value:
        upper = None
    if upper and upper[2] and numeral.step <= 1 and numeral.value < 1000:
        numeral = numeral.times(numeral_of(upper[2]).value)
    found = _MEASURED.match(text, upper.end() if upper else end)
    if found and found["currency"]:
        stated = currencies.CURRENCIES[found["currency"]]
        role, named = Role.MONEY, (named & stated or _CONTRADICTION) if named else stated
        for part, size in (("dimes", "0.1"), ("fen", "0.01"), ("pence", "0.01")):
            if found[part]:  # 259元8角, 三块五, ten dollars and five cents
                change = numeral_of(found[part]).times(Decimal(size))
                numeral = Numeral(numeral.value + change.value, change.step)
    elif found and role is Role.PLAIN:
        if found["cents"]:
            role, numeral = Role.MONEY, numeral.times(Decimal("0.01"))
        elif found["percent"]:
            role = Role.PERCENT
        elif found["unit"]:
            role, unit = Role.MEASURE, units.unit_named(found["unit"])
        elif numeral.step >= 1:
            role = Role.COUNT
    if found and not upper and any(found.group("currency", "percent", "cents")):
        end = found.end()
    hedge = Hedge.OVER if "多" in match[0] or (found and found["more"]) else _hedge(lead, text, end)
    return start, end, Quantity(numeral.value, role, named, numeral.step, hedge, unit, negative)


def _hedged(match: re.Match[str], quantity: Quantity, *others: Quantity) -> list[Span]:
    hedge = _hedge(before(match), match.string, match.end())
    return [Span(*match.span(), (quantity._replace(hedge=hedge), *others))]


def _hedge(lead: str, text: str, end: int) -> Hedge:
    found = _HEDGE.search(lead[-16:]) if lead.rstrip(" *")[-1:] not in ":-(,\n" else None
    found = found or _HEDGE_AFTER.match(text, end)
    return Hedge[found.lastgroup] if found and found.lastgroup else Hedge.NONE
