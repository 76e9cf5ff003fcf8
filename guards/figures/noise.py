"""What looks like a figure and states none: list numbering, ordinals, idioms and names."""

import re

from handrail.guards.figures.readings import Span
from handrail.guards.figures.text import Sheet

_LINE_START = r"^[ \t>#*_•-]{0,12}"
_NUMBERING = re.compile(
    rf"{_LINE_START}(?:\d\d?(?:\.(?!\d)|[)、])(?= {{0,3}}\S)"
    r"|(?!total|count|remaining|left|balance|used|quantity|qty|[a-z]{2,11}s |.?[共计剩余数])"
    r"(?:[a-z]{3,12} |[^\x00-\x7f]{2} ?)#?[1-9](?=\*{0,2}(?::(?!\d)| [-–—(])))",
    re.MULTILINE,
)
# (1), 2) and 3rd. Each branch looks back from the first digit, which is quick to find.
_INLINE = re.compile(
    r"\d(?:(?<=[(\[][1-9])(?=[)\]])|(?<=[ :;，。][1-9])(?=\) [a-z]|、(?!\d))"
    r"|(?:(?<=\d\.\d/5)|(?<=\d\.\d out of 5))(?![\d,]|\.\d)"  # the scale of a rating
    r"|(?<=[:;] [1-9])(?=\. \w)|\ufe0f?\u20e3"
    r"|(?<![a-z\d].)(?:\d{0,2}(?:st|nd|rd|th)|(?<=2)fa|(?<=3)d)(?![a-z\d])"
    r"|(?<![\d.,].)\d\d(?=\([a-z]\))"  # 401(k)
    r"|(?:(?<=q[1-4])|(?<=h[12]))(?<![a-z\d]..)(?![a-z\d]))"
)
_PLACES = ("option", "step", "choice", "alternative", "part", "line", "address", "leg", "page")
_PLACE_WORDS = frozenset((*_PLACES, *(f"{place}s" for place in _PLACES)))
_PLACE = re.compile(
    rf"\b(?:{'|'.join(_PLACES)})s? ?#?\d(?:(?:,? or |,? and |, )\d){{0,8}}(?![\w%]|[.,]\d)"
)
_ROW_NUMBER = re.compile(r"^ ?\| ?(\d{1,3}) {0,8}(?=\|)", re.MULTILINE)

_NUMERAL = "一二两三四五六七八九十百千万"
CHINESE_IDIOMS = re.compile(
    rf"第 ?[\d{_NUMERAL}零]{{1,8}}|(?:方案|选项|步骤|方式|方法) ?[\d一二三四五六七八九](?![\d.])"
    rf"|{_LINE_START}\(?[一二三四五六七八九十]{{1,3}}[、.)]"
    rf"|(?<![{_NUMERAL}\d])(?:张三|李四|王五|赵六|孙七|周八|吴九|郑十)"
    rf"(?![十百千万][{_NUMERAL}元块])(?![百千万])"
    rf"|(?<![{_NUMERAL}\d])(?:周|星期|礼拜)[一二三四五六](?![十百千万])"
    rf"|(?<![{_NUMERAL}\d])(?:十分(?![钟之])|一块(?![钱{_NUMERAL}])|十万火急|十全十美|十有八九"
    r"|一成不变|三天两头|四面八方|一举两得|二十四节气|百分百|万分(?!之)"
    r"|十一(?=假|长假|黄金周|期间)"
    r"|[一二三四1-4] ?季度|三位一体|一清二楚|一干二净|一五一十|三十六计|五十步|两块(?=内容|业务))"
    rf"|双十[一二]|双1[12]|[唯统单同之逐万]一(?![十百千万])|[后前][4四六6]位(?![为是: \d])"
    r"|7 ?[×x*] ?24(?= ?小时)|(?<!\d)\d\d? ?位数?的?(?=验证码|密码|手机号|身份证号|卡号|数字)"
    # The speaker counts their own points.
    r"|[两三四五\d] ?(?:种|个|点|条|步)"
    r"(?:方[式法案]|办法|选[择项]|步骤|问题|建议|可能|情况|原因|方面)",
    re.MULTILINE,
)
_POINT_WORDS = frozenset(
    ("ways", "things", "steps", "questions", "choices", "reasons", "possibilities", "digits")
)
_OWN_POINTS = re.compile(
    r"\b(?:two|three|four|five|[2-5]) (?:(?:quick|more|possible|main|simple|separate|other) )?"
    rf"(?:{'|'.join(sorted(_POINT_WORDS))})\b"
    r"|\b(?:\d\d?|[a-z]{3,7})-digit\b"  # the 6 of "your 6-digit code"
)


def skip_numbering(sheet: Sheet) -> None:
    sheet.skip(_NUMBERING)
    sheet.skip(_INLINE)
    if sheet.has_word(_PLACE_WORDS):
        sheet.skip(_PLACE)
    expected = 1

    def row_number(match: re.Match[str]) -> list[Span] | None:
        nonlocal expected
        if int(match[1]) not in (1, expected):
            return None
        expected = int(match[1]) + 1
        return []

    if "|" in sheet.text:
        sheet.take(_ROW_NUMBER, row_number)


def skip_own_points(sheet: Sheet) -> None:
    if sheet.has_word(_POINT_WORDS) or "-digit" in sheet.text:
        sheet.skip(_OWN_POINTS)
