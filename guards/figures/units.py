"""Everyday units of measure, and how many of one make another."""

import re
from decimal import Decimal
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: Decimal


# A dimension, then each unit's size and names. Months have no fixed number of days.
_TABLE = """
    time | 0.001 ms millisecond 毫秒 | 1 second sec s 秒 | 60 minute min 分钟 | 3600 hour hr h 小时
    time | 86400 day night 天 晚 工作日 自然日 | 604800 week 周 星期
    months | 1 month 个月 月数 | 12 year yr 年 岁
    length | 1 mm millimeter 毫米 | 10 cm centimeter 厘米 | 1000 m meter metre 米
    length | 1000000 km kilometer kilometre 公里 千米
    length | 25.4 inch inches ″ 英寸 | 304.8 ft foot feet | 1609344 mile 英里
    mass | 0.001 mg | 1 g gram 克 | 500 斤 | 1000 kg kilogram 公斤 千克 | 1000000 tonne 吨
    mass | 28.35 oz ounce | 453.592 lb pound
    volume | 1 ml 毫升 | 1000 l liter litre 升
    data | 1 byte | 1000 kb | 1000000 mb | 1000000000 gb | 1000000000000 tb
    frequency | 1 hz | 1000 khz | 1000000 mhz | 1000000000 ghz
    degrees | 1 degree ° ℃ ℉
    pixels | 1 mp megapixel
    charge | 1 mah
    power | 1 watt | 1000 kw
"""
UNITS = {
    name: Unit(line.split()[0], Decimal(cell.split()[0]))
    for line in _TABLE.strip().splitlines()
    for cell in line.split("|")[1:]
    for name in cell.split()[1:]
}
_LONGEST_FIRST = sorted(UNITS, key=len, reverse=True)
_LATIN = "|".join(name for name in _LONGEST_FIRST if name.isascii())
_OTHER = "|".join(name for name in _LONGEST_FIRST if not name.isascii())
IN_LETTERS, IN_SIGNS = f"(?:(?:business|working|calendar)[ -])?(?:{_LATIN})s?", f"个?(?:{_OTHER})"
_AT_END = re.compile(rf"(?<![a-z])(?:({_LATIN})s?|个?({_OTHER}))数?$")


def unit_named(words: str) -> Unit | None:
    """The unit that ends "business days", "spent minutes" or 通话分钟数."""
    found = _AT_END.search(words[-24:])
    return UNITS[found[1] or found[2]] if found else None


def converted(value: Decimal, unit: Unit, to: Unit) -> set[Decimal]:
    """The value in another unit. A gigabyte is 1,000 or 1,024 megabytes."""
    if unit.dimension != to.dimension:
        return set()
    steps = (unit.size / to.size).adjusted() // 3 if to.dimension == "data" else 0
    exact = value * unit.size / to.size
    return {exact, value * Decimal(1024) ** steps} if steps else {exact}
