"""What looks like a figure and states none: list numbering, ordinals, idioms and names."""

import re

from handrail.guards.figures.readings import Span

_AND = "(?:,? or |,? and |, )"
_LINE_START = r"(?m:^)[ \t>#*_•-]{0,12}"
# "1. Sign in" and "Flight 1: to Paris", but not "Total 3: ..." or "Orders 3 (2 paid)".
NUMBERING = (
    rf"{_LINE_START}(?:\d\d?(?:\.(?!\d)|[)、])(?= {{0,3}}\S)"
    r"|(?!total|count|remaining|left|balance|used|quantity|qty|[a-z]{2,11}s |.?[共计剩余数])"
    r"(?:[a-z]{3,12} |[^\x00-\x7f]{2} ?)#?[1-9](?=\*{0,2}(?::(?!\d)| [-–—(])))"
)
# Each branch looks back from the first digit, which is quick to find.
ORDINALS = (
    r"\d(?:(?<=[(\[][1-9])(?=[)\]])|(?<=[ :;，。][1-9])(?=\) [a-z]|、(?!\d))"  # (1), 2) and 3、
    r"|(?<=[:;] [1-9])(?=\. \w)|\ufe0f?\u20e3"  # "Steps: 1. Pay", and the emoji of a key
    r"|(?:(?<=\d\.\d/5)|(?<=\d\.\d out of 5)|(?<=the #1|our #1))(?![\d,]|\.\d)"  # a scale or rank
    r"|(?<![a-z\d].)(?:\d{0,2}(?:\.\d\d?)?(?:st|nd|rd|th)|(?<=2)fa|(?<=3)d)(?![a-z\d])"
    r"|(?<![\d.,].)\d\d(?=\([a-z]\))|(?<=q[1-4]|h[12])(?<![a-z\d]..)(?![a-z\d]))"  # 401(k), Q3
)
PLACES = "option options step steps choice alternative part line address leg page ranks ranked"
PLACE = rf"\b(?:{PLACES.replace(' ', '|')}) ?(?:#|no\. ?)?\d(?:{_AND}\d){{0,8}}(?![\w%]|[.,]\d)"
# The speaker counts their own points, or says how long a code is.
POINTS = "ways things steps questions choices reasons possibilities digits"
OWN_POINTS = (
    r"\b(?:two|three|four|five|[2-5]) (?:(?:quick|more|possible|main|simple|separate|other) )?"
    rf"(?:{POINTS.replace(' ', '|')})\b|\b(?:\d\d?|[a-z]{{3,7}})-digit\b"
)
_NUMERAL = "一二两三四五六七八九十百千万"
CHINESE_IDIOMS = (
    rf"第 ?[\d{_NUMERAL}零]{{1,8}}|(?:方案|选项|步骤|方式|方法) ?[\d一二三四五六七八九](?![\d.])"
    rf"|{_LINE_START}\(?[一二三四五六七八九十]{{1,3}}[、.)]"
    rf"|(?<![{_NUMERAL}\d])(?:(?:周|星期|礼拜)[一二三四五六](?![十百千万])"
    rf"|(?:张三|李四|王五|赵六|孙七|周八|吴九|郑十)(?![百千万]|十[{_NUMERAL}元块])"
    rf"|十分(?![钟之])|一块(?![钱{_NUMERAL}])|两块(?=内容|业务)|十万火急|一成不变|三天两头|三位一体"
    r"|百分百|十一(?=假|长假|黄金周|期间)|[一二三四1-4] ?季度)"
    r"|双十[一二]|双1[12]|[唯统单同之逐万]一(?![十百千万])|[后前][4四六6]位(?![为是: \d])"
    r"|7 ?[×x*] ?24(?= ?小时)|(?<!\d)\d\d? ?位数?的?(?=验证码|密码|手机号|身份证号|卡号|数字)"
    r"|[两三四五\d] ?[种个点条步](?:方[式法案面]|办法|选[择项]|步骤|问题|建议|可能|情况|原因)"
)
_FIRST_CELL = re.compile(r"^ ?\| ?(\d{1,3}) {0,8}(?=\|)", re.MULTILINE)


def read(match: re.Match[str]) -> list[Span]:
    return []


def without_row_numbers(folded: str) -> str:
    """Blanks the first cells of a table's rows for as long as they count 1, 2, 3."""
    last = 0

    def blank(cell: re.Match[str]) -> str:
        nonlocal last
        if int(cell[1]) not in (1, last + 1):
            return cell[0]
        last = int(cell[1])
        return "\0" * len(cell[0])

    return _FIRST_CELL.sub(blank, folded) if "|" in folded else folded
