"""Text as search terms: English stems, and Chinese characters alone and in pairs."""

import re
import unicodedata
from itertools import pairwise

_NAME_JOINT = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_.-]")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")


def split_name(name: str) -> str:
    """`getHTTPStatus` and `get_http_status` as three words."""
    return " ".join(_NAME_JOINT.sub(" ", name).split())


def terms(text: str) -> list[str]:
    found: list[str] = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text).casefold()):
        found += [word] if word else [*unspaced, *map("".join, pairwise(unspaced))]
    return found
