"""Numbers with what stands around them: currency, unit, per cent, and hedges such as "about"."""

import re
from decimal import Decimal

from handrail.guards.figures import currencies, units
from handrail.guards.figures.numerals import (
    ANY_WORD,
    HAN_DIGITS,
    HAN_PLACES,
    SCALES,
    WORDS,
    Numeral,
    arabic,
    chinese,
    english,
    in_any_script,
)
from handrail.guards.figures.readings import Day, Hedge, Name, Quantity, Reading, Role, Span
from handrail.guards.figures.text import Sheet, before

_CLASSIFIERS = "个笔条单张件次位名人份项家台本部只辆间套箱包瓶页行种批款类起例封篇"

_ARABIC = (
    r"\d{1,3}(?:\.\d{3}){1,5},\d\d(?!\d)|\d{1,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,20})?"
    r"|\d{1,9},\d\d(?= ?(?:€|eur))|\d{1,20}(?:\.\d{1,20})?|(?<![\w.])\.\d{1,20}"
)
_DIGITS = re.compile(
    rf"(?=[\d.])(?:{_ARABIC})"
    rf"(?P<han> ?多?(?!千[克米瓦卡]|百分)[十百千万亿]{{1,2}}"
    rf"(?:零?\d{{1,4}}[十百千万]{{1,2}}){{0,3}}(?:零?\d{{1,4}}(?![\d.]))?)?"
)
_HAN = re.compile(
    rf"(?<![{HAN_DIGITS}{HAN_PLACES}几数])[{HAN_DIGITS}十拾]"
    rf"(?:(?!千[克米瓦卡])[{HAN_DIGITS}{HAN_PLACES}]){{0,30}}"
    rf"(?:点[{HAN_DIGITS}]{{1,8}}[万亿]?|多[万亿])?"
)
_DIGIT_WORD, _TENS_WORD = "|".join(list(WORDS)[:10]), "|".join(list(WORDS)[20:])
_STEMS = "|".join(sorted({word[:3] for word in WORDS}))
_SCALE = "|".join(SCALES)
_BELOW_100 = rf"(?:(?:{_TENS_WORD})[ -](?:{_DIGIT_WORD})|{ANY_WORD})\b"
_ENGLISH = re.compile(
    rf"\b(?=(?:{_STEMS}|a [dhtmb]))(?:{_BELOW_100}|a(?= (?:{_SCALE})\b))"
    rf"(?: (?:{_SCALE})\b(?:(?:,| and)? {_BELOW_100})?){{0,8}}"
    rf"(?: point(?: (?:{_DIGIT_WORD})\b){{1,8}}(?: (?:{_SCALE})\b)?)?"
)
_NUMBER_WORDS = frozenset((*WORDS, *SCALES))
_FRACTION = re.compile(
    rf"([{HAN_DIGITS}十百千万]{{1,3}})分之 ?(百|\d{{1,9}}(?:\.\d{{1,9}})?"
    rf"|[{HAN_DIGITS}十百]{{1,6}}(?:点[{HAN_DIGITS}]{{1,6}})?)"
)
_TENTHS = re.compile(
    r"(?<![a-z\d.])(\d(?:\.?\d)?|[一二两三四五六七八九十][一二三四五六七八九]?) ?"
    r"(?:成(?![功本员为立都交果绩长品年人熟])([一二三四五六七八九半])?|折(?![扣叠算合旧]))"
)

_SHORT_SCALES = {"k": 10**3, "w": 10**4, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_SCALED = re.compile(rf" ({_SCALE})\b|(k|w|mn?|bn?)(?![a-z\d])")
_PREFIX = re.compile(rf"(?<![a-z])({currencies.PREFIX})[ *-]{{0,3}}$")
_AFTER = re.compile(
    rf"(?P<more>[多余+])?[ *]{{0,3}}(?:(?P<percent>%|per ?cent(?:age points?)?\b|个百分点)"
    rf"|(?P<cents>cents?\b|¢)"
    rf"|(?P<currency>{currencies.SUFFIX})(?![a-z])(?!(?<=[$¥€£]) ?\d)"
    rf"(?:(?<=[元块])(?P<dimes>[{HAN_DIGITS}\d])(?:[角毛](?:(?P<fen>[{HAN_DIGITS}\d])分)?|(?<=块.)(?!\w))"
    rf"|(?<=dollars) and (?P<pence>\d\d?|{_BELOW_100}) cents?)?"
    rf"|-?(?P<unit>{units.IN_LETTERS}(?![a-z])|{units.IN_SIGNS}|倍"
    r"|(?<![\"“]\d)(?<![\"“\d]\d\d)[\"”](?![,:}]))"
    rf"|(?P<classifier>[{_CLASSIFIERS}])"
    r"|(?P<noun>(?:(?!(?:and|or|of|to|for|in|is|has|was|with|the)\b)[a-z-]{2,20} ){0,2}"
    r"(?:(?!(?:is|as|was|has|plus|this|does|\w+ss|\w+us)\b)[a-z]{2,20}s|people|children)\b))"
)
_CONTRADICTION = frozenset(["?"])  # $1237元 is in no currency that a source can name
# The dash of 5-7, 20°C-25°C or 100元-200元 is no sign.
_MINUS = re.compile(r"(?:(?<![a-z\d)\0-])-|\bnegative |零下|负)$")
_RANGE_SO_FAR = re.compile(r"\d[^\s\d~至到:,，(]{0,3} ?-$")
_COMPOUND = re.compile(
    r"(?<![a-z\d.,:])(?P<large>\d{1,3}) ?(?:(?P<half>个半小时)|(?:(?P<hours>h(?:ou)?rs?|h|个?小时)"
    r"|min(?:ute)?s?|m|分)(?:,? and |,? )?(?P<small>[0-5]?\d) ?"
    r"(?(hours)(?:min(?:ute)?s?|m|分钟?)|(?:sec(?:ond)?s?|s|秒))(?![a-z]))"
)
_RANGE = re.compile(rf" ?(?:[-–~至到]|to|or) ?({_ARABIC})([万亿千])?")
_HEDGE = re.compile(
    r"(?:(?P<ABOUT>\b(?:about|around|roughly|approx(?:imately|\.)?|some|circa|close to)|~|≈"
    r"|约[为有是合]?|大概[有是]?|差不多)"
    r"|(?P<UNDER>\b(?:nearly|almost|under|below|less than|fewer than)|近|不到|不足|[低少小]于)"
    r"|(?P<OVER>\b(?:over|more than|above|at least)|超过了?|逾|至少|[高多大]于))[ *]{0,3}$"
)
_HEDGE_AFTER = re.compile(r"\w?(?:(?P<ABOUT>左右|上下| or so\b)|(?P<OVER>出头|以上|多(?!\w)))")
_EXACTLY_ONE = re.compile(
    r"(?:\byou (?:only )?have(?: only| just)? |\ba total of |共有?|[只仅]有)$"
)
# "The two orders" points back at what was said; it reports no count.
_POINTS_BACK = re.compile(
    r"(?:\b(?:the|these|those|other|first|last|next|same) |[这那前后们]|上述)$"
)


def take_digits(sheet: Sheet) -> None:
    sheet.take(_DIGITS, _digits)


def take_durations(sheet: Sheet) -> None:
    sheet.take(_COMPOUND, _duration)


def take_chinese_ratios(sheet: Sheet) -> None:
    sheet.take(_FRACTION, _fraction)
    sheet.take(_TENTHS, _tenths)


def take_chinese_words(sheet: Sheet) -> None:
    sheet.take(_HAN, _chinese_words)


def take_english_words(sheet: Sheet) -> None:
    if sheet.has_word(_NUMBER_WORDS):
        sheet.take(_ENGLISH, _english_words)


def _digits(match: re.Match[str]) -> list[Span]:
    written, end = match[0], match.end()
    if match["han"]:
        head = arabic(written[: -len(match["han"])])
        mixed = chinese(f"{head.value:f}{match['han'].replace('多', '')}")
        return [_in_context(match, mixed or head, end)]
    numeral = arabic(written)
    if scaled := _SCALED.match(match.string, end):
        scale = SCALES.get(scaled[1]) or _SHORT_SCALES[scaled[2]]
        span = _in_context(match, numeral.times(scale), scaled.end())
        if scaled[2] and _role(span) is not Role.MONEY:  # 4K and 60W may be no thousands at all
            return [_also_read_as(span, Quantity(numeral.value, Role.MEASURE))]
        return [span]
    span = _in_context(match, numeral, end)
    if _role(span) in (Role.PLAIN, Role.COUNT) and written.isdigit():
        if len(written) == 4 and 1900 <= numeral.value < 2100:
            span = _also_read_as(span, Day(int(written), None, None))
        if len(written) >= 4 or before(match, 1) == "#":
            span = _also_read_as(span, Name(written))
    return [span]


def _duration(match: re.Match[str]) -> list[Span]:
    """2h 30m and 2个半小时 are one figure: 150 minutes."""
    value = Decimal(int(match["large"]) * 60 + int(match["small"] or 30))
    unit = units.UNITS["minute" if match["hours"] or match["half"] else "second"]
    hedge = _hedge(before(match), match.string, match.end())
    return [Span(*match.span(), (Quantity(value, Role.MEASURE, hedge=hedge, unit=unit),))]


def _chinese_words(match: re.Match[str]) -> list[Span] | None:
    written = match[0]
    numeral = chinese(written.replace("多", ""))
    if numeral is None:
        return None
    span = _in_context(match, numeral, match.end())
    if _role(span) is Role.PLAIN:  # with no unit, only a compound such as 两万五 is a number
        in_name = numeral.value < 100 and "\u4e00" <= match.string[match.end() :][:1] <= "\u9fff"
        return [span] if len(written) > 1 and numeral.value and not in_name else None  # 十三陵
    if written in "二零" and _role(span) is not Role.MONEY:  # 二次确认, 零件
        return None
    return _unless_figure_of_speech(match, span, numeral)


def _english_words(match: re.Match[str]) -> list[Span] | None:
    numeral = english(match[0])
    span = _in_context(match, numeral, match.end())
    if _role(span) is Role.PLAIN and numeral.value < 10 and not _EXACTLY_ONE.search(before(match)):
        return None
    return _unless_figure_of_speech(match, span, numeral)


def _unless_figure_of_speech(
    match: re.Match[str], span: Span, numeral: Numeral
) -> list[Span] | None:
    if _role(span) in (Role.MONEY, Role.PERCENT):
        return [span]
    if numeral.value == 1 and not _EXACTLY_ONE.search(before(match)):
        return None  # an article or a pronoun
    both = match.string.startswith("都", match.end() + 1)
    if numeral.value < 10 and (both or _POINTS_BACK.search(before(match))):
        return None
    return [span]


def _fraction(match: re.Match[str]) -> list[Span] | None:
    parts, share = (chinese(f"一{n}" if n in "百千万" else n) for n in match.groups())
    if not (parts and share and parts.value):
        return None
    percent = share.times(100 / parts.value)
    return [
        _percentage(match, percent if parts.value >= 100 else percent._replace(step=Decimal(1)))
    ]


def _tenths(match: re.Match[str]) -> list[Span] | None:
    """三成 is 30%. 八折 is 80% of the price, which a source may give as 20% off."""
    digits = [
        chinese(piece.replace("半", "五")) for piece in match[1].replace(".", "") + (match[2] or "")
    ]
    values = [digit.value for digit in digits if digit]
    step = Decimal(10 if len(values) == 1 else 1)
    percent = Numeral(values[0] * 10 + sum(values[1:]), step)
    span = _percentage(match, percent)
    if match[0].endswith("折"):
        span = _also_read_as(span, Quantity(100 - percent.value, Role.PERCENT))
    return [span]


def _percentage(match: re.Match[str], numeral: Numeral) -> Span:
    hedge = _hedge(before(match), match.string, match.end())
    quantity = Quantity(numeral.value, Role.PERCENT, step=numeral.step, hedge=hedge)
    return Span(*match.span(), (quantity,))


def _in_context(match: re.Match[str], numeral: Numeral, end: int) -> Span:
    """The numeral as a quantity, with the currency, unit and hedge that stand around it."""
    text, start, lead = match.string, match.start(), before(match)
    role, named, unit, negative = Role.PLAIN, frozenset[str](), None, False
    if prefix := _PREFIX.search(lead, max(0, len(lead.rstrip(" *-")) - 3)):
        role, named = Role.MONEY, currencies.CURRENCIES[prefix[1]]
        start, lead = start - len(prefix[0]), lead[: prefix.start()]
        negative = prefix[0].endswith("-")
    if (minus := _MINUS.search(lead[-10:])) and not _RANGE_SO_FAR.search(lead):
        negative, start, lead = True, start - len(minus[0]), lead[: -len(minus[0])]

    # In 5-7 days and 2到3万元, the first number shares the second's unit.
    range_end = _RANGE.match(text, end)
    if range_end and arabic(range_end[1]).value <= numeral.value and not range_end[2]:
        range_end = None
    after = _AFTER.match(text, range_end.end() if range_end else end)
    if range_end and range_end[2] and numeral.step <= 1 and numeral.value < 1000:
        numeral = numeral.times({"千": 10**3, "万": 10**4, "亿": 10**8}[range_end[2]])
    if after and after["currency"]:
        stated = currencies.CURRENCIES[after["currency"]]
        role, named = Role.MONEY, (named & stated or _CONTRADICTION) if named else stated
        numeral = _with_small_change(numeral, after)
    elif after and role is Role.PLAIN:
        if after["cents"]:
            role, numeral = Role.MONEY, numeral.times(Decimal("0.01"))
        elif after["percent"]:
            role = Role.PERCENT
        elif after["unit"]:
            role, unit = Role.MEASURE, units.unit_named(after["unit"])
        elif numeral.step >= 1:
            role = Role.COUNT
    if after and not range_end and (after["currency"] or after["percent"] or after["cents"]):
        end = after.end()

    more = "多" in match[0] or (after and after["more"])
    hedge = Hedge.OVER if more else _hedge(lead, text, end)
    quantity = Quantity(numeral.value, role, named, numeral.step, hedge, unit, negative)
    return Span(start, end, (quantity,))


def _with_small_change(numeral: Numeral, after: re.Match[str]) -> Numeral:
    """259元8角, 三块五, ten dollars and five cents."""
    for group, step in (("dimes", "0.1"), ("fen", "0.01"), ("pence", "0.01")):
        if after[group] and (change := in_any_script(after[group])):
            numeral = Numeral(numeral.value + change.value * Decimal(step), Decimal(step))
    return numeral


def _hedge(lead: str, text: str, end: int) -> Hedge:
    found = _HEDGE.search(lead[-16:]) if lead.rstrip(" *")[-1:] not in ":-(,\n" else None
    found = found or _HEDGE_AFTER.match(text, end)
    return Hedge[found.lastgroup] if found and found.lastgroup else Hedge.NONE


def _role(span: Span) -> Role | None:
    first = span.readings[0]
    return first.role if isinstance(first, Quantity) else None


def _also_read_as(span: Span, reading: Reading) -> Span:
    return span._replace(readings=(*span.readings, reading))
