"""The value of a numeral: 1,237.00, 1.9万, 一千二百三十七, 两万五, twenty-one."""

import re
from decimal import Decimal
from typing import NamedTuple

ONE = Decimal(1)

_DIGITS = {
    character: value
    for value, forms in enumerate(
        ("零〇", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖")
    )
    for character in forms
}
_PLACES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_GROUPS = {"万": 10**4, "亿": 10**8}
HAN_DIGITS = "".join(_DIGITS)
HAN_PLACES = "".join(_PLACES | _GROUPS)
_PIECE = re.compile(r"[\d,.]+|\S")

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
ANY_WORD = "|".join(sorted(WORDS, key=len, reverse=True))
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


class Numeral(NamedTuple):
    value: Decimal
    step: Decimal  # the last place that is written out: 1000 in 1.9万

    def times(self, scale: int | Decimal) -> "Numeral":
        return Numeral(self.value * scale, self.step * scale)


def in_any_script(text: str) -> Numeral | None:
    """15, fifteen or 十五."""
    return english(text) if text[0].isascii() and text[0].isalpha() else chinese(text)


def arabic(text: str) -> Numeral:
    """1,237.50, or with a decimal comma 1.237,50."""
    whole, comma, last = text.rpartition(",")
    if comma and "." not in last and len(last) != 3:
        text = f"{whole.replace('.', '')}.{last}"
    text = text.replace(",", "")
    return Numeral(Decimal(text), ONE.scaleb(-len(text.partition(".")[2])))


def han_digits(text: str) -> str:
    """二〇二六 as 2026."""
    return "".join(str(_DIGITS.get(character, character)) for character in text)


def chinese(text: str) -> Numeral | None:
    """Han or mixed numerals. None for a run that is no number, as in 三三两两 or 一五一十."""
    whole, point, rest = text.partition("点")
    if not point:
        return _whole(whole)
    fraction = rest.rstrip(HAN_PLACES)
    number = _whole(whole)
    if number is None:
        return None
    number = arabic(f"{number.value:f}.{han_digits(fraction)}")
    for place in rest[len(fraction) :]:
        number = number.times((_PLACES | _GROUPS)[place])
    return number


def _whole(text: str) -> Numeral | None:
    total = group = Decimal(0)
    pending: Numeral | None = None
    step, last_place, last_group = ONE, 0, 0
    for piece in _PIECE.findall(text):
        if place := _PLACES.get(piece):
            if pending is None and place != 10:
                return None
            value, step = (pending or Numeral(ONE, ONE)).times(place)
            group, pending, last_place = group + value, None, place
        elif place := _GROUPS.get(piece):
            if pending:
                group, step = group + pending.value, pending.step
            total = (total + group) * place if place > last_group else total + group * place
            group, pending, step = Decimal(0), None, step * place
            last_place = last_group = place
        elif pending is not None:
            return None
        elif _DIGITS.get(piece) == 0:
            last_place = 0
        else:
            pending = arabic(han_digits(piece))
    if pending:
        if last_place > 10 and pending.value < 10:  # 两万五 leaves its 千 unsaid
            pending = pending.times(last_place // 10)
        group, step = group + pending.value, pending.step
    elif last_place == 10:
        step = ONE  # 二十 is as exact as 20
    return Numeral(total + group, step)


def english(text: str) -> Numeral:
    total = group = 0
    step = 1
    whole, _, fraction = text.partition(" point ")
    for word in re.findall("[a-z]+", whole):
        if word in WORDS:
            group, step = group + WORDS[word], 1
        elif scale := SCALES.get(word):
            group, step = (group or 1) * scale, scale if scale >= 100 else 1
            if scale >= 1000:
                total, group = total + group, 0
    if not fraction:
        return Numeral(Decimal(total + group), Decimal(step))
    words = fraction.split()
    decimals = "".join(str(WORDS[word]) for word in words if word in WORDS)
    return arabic(f"{total + group}.{decimals}").times(SCALES.get(words[-1], 1))
