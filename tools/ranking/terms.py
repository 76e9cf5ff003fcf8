"""Text as search terms: English stems, and Chinese characters alone and in pairs."""

import re
import unicodedata
from itertools import pairwise

from Stemmer import Stemmer  # type: ignore[import-not-found]

_NAME_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_.-]")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")

# Descriptions seldom hold the words that questions are made of, so these would pass for rare.
_FILLER = frozenset(
    """a about all also am an and any are as at be been but by can could d did do does for from
    had has have he her him his how i if in into is it its ll m many me much my of on or our
    please re s she should so some t that the their them then there these they this those to us
    ve was we were what when where which who why will with would you your""".split()  # noqa: SIM905
)
_CHINESE_FILLER = re.compile(
    "请问|是多少|多少|是什么|什么|怎么样|怎么|如何|是否|可以|能不能|有没有|哪些|一下|帮我|我们"
    "|[我你您的了吗呢吧啊]"
)


def split_name(name: str) -> str:
    """`getHTTPStatus` and `get_http_status` as three words."""
    return " ".join(_NAME_JOINT.sub(" ", name).split())


def terms(text: str) -> list[str]:
    text = _CHINESE_FILLER.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    stemmer = Stemmer("english", 0)  # one can't be shared between threads
    found: list[str] = []
    for unspaced, word in _RUN.findall(text):
        if unspaced:
            found += [*unspaced, *map("".join, pairwise(unspaced))]
        elif word not in _FILLER:
            found.append(stemmer.stemWord(word))
    return found


def is_pair(term: str) -> bool:
    """Two neighbouring Chinese characters, which may be a word or the ends of two."""
    return len(term) == 2 and bool(re.match(f"[{_UNSPACED}]", term))
