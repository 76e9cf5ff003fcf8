"""The shapes and values of numerals: 1,237.00, 1.9万, 一千二百三十七, 两万五, twenty-one."""

import re
from decimal import Decimal
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = dict(zip(f"{_SMALL} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
HAN_DIGITS, HAN_PLACES = "零〇一壹二两贰三叁四肆五伍六陆七柒八捌九玖", "十拾百佰千仟万亿"
TO_ARABIC = str.maketrans(HAN_DIGITS, "001122233445566778899")
_PLACES = SCALES | dict(zip(HAN_PLACES, (10, 10, 100, 100, 1000, 1000, 10**4, 10**8), strict=True))

IN_DIGITS = (
    r"\d{1,3}(?:\.\d{3}){1,5},\d\d(?!\d)|\d{1,9},\d\d(?= ?(?:€|eur))"  # with a decimal comma
    r"|(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,20})(?:\.\d{1,20})?|(?<![\w.])\.\d{1,20}"
)
_NOT_A_PLACE = "(?!千[克米瓦卡]|百分)"  # the 千 of 千克 belongs to the unit
ARABIC = (
    rf"(?=[\d.])(?P<digits>{IN_DIGITS})(?: ?多?{_NOT_A_PLACE}[十百千万亿]{{1,2}}"  # 1亿2500万
    r"(?:零?\d{1,4}[十百千万]{1,2}){0,3}(?:零?\d{1,4}(?![\d.]))?)?"
)
_HAN = f"[{HAN_DIGITS}{HAN_PLACES}]"
CHINESE = (  # Two digits in a row make no number: 两三天, 一五一十.
    rf"[{HAN_DIGITS}十拾](?<!{_HAN}.|[几数].)(?!{_HAN}{{0,30}}(?<=[^{HAN_PLACES}零〇])[{HAN_DIGITS}])"
    rf"(?:{_NOT_A_PLACE}{_HAN}){{0,30}}(?:点[{HAN_DIGITS}]{{1,8}}[万亿]?|多[万亿])?"
)
CHINESE_BELOW_100 = r"(?:\d\d?|[二三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
_DIGIT, _SCALE = "|".join(list(WORDS)[:10]), rf"(?:{'|'.join(SCALES)})\b"
BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})[ -](?:{_DIGIT})|{'|'.join(WORDS)})\b"
ENGLISH = (
    rf"\b(?:{BELOW_100}|a(?= {_SCALE}))(?: {_SCALE}(?:(?:,| and)? {BELOW_100})?){{0,8}}"
    rf"(?: point(?: (?:{_DIGIT})\b){{1,8}}(?: {_SCALE})?)?"
)
_PIECE = re.compile(rf"{IN_DIGITS}|[a-z]+|\S")
_PLACE_LEFT_UNSAID = re.compile(r"([百佰千仟万亿])[1-9]$")


class Numeral(NamedTuple):
    value: Decimal
    step: Decimal  # the last place that is written out: 1000 in 1.9万

    def times(self, scale: int | Decimal) -> "Numeral":
        return Numeral(self.value * scale, self.step * scale)


def arabic(text: str) -> Numeral:
    """1,237.50, or with a decimal comma 1.237,50."""
    whole, comma, last = text.rpartition(",")
    if comma and "." not in last and len(last) != 3:
        text = f"{whole.replace('.', '')}.{last}"
    text = text.replace(",", "")
    return Numeral(Decimal(text), Decimal(1).scaleb(-len(text.partition(".")[2])))


def numeral_of(text: str) -> Numeral:
    """A numeral in any script. A place, such as 万 or "hundred", multiplies the smaller terms."""
    terms: dict[int, Decimal] = {}  # by their place
    step, in_decimals = Decimal(1), False
    for piece in _PIECE.findall(text):
        if place := _PLACES.get(piece):
            smaller = sum(terms.pop(each) for each in list(terms) if each < place)
            terms[place] = Decimal(smaller or 1) * place
            step *= place if place >= 100 else 1  # 二十 is as exact as 20
        elif piece in ("点", "point"):
            in_decimals = True
        elif (digits := str(WORDS.get(piece, piece)).translate(TO_ARABIC))[-1].isdigit():
            value, step = arabic(digits).times(step / 10 if in_decimals else 1)
            terms[1] = terms.get(1, 0) + value
    if short := _PLACE_LEFT_UNSAID.search(text.translate(TO_ARABIC)):  # 两万五 is 两万五千
        step = Decimal(_PLACES[short[1]] // 10)
        terms[1] *= step
    return Numeral(Decimal(sum(terms.values())), step)
