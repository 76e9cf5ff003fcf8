"""Where each id, address, link and amount in a write came from.

A value is sound if the user or the prompt said it, or if it is the whole value of a field in a
result. One that only a result's free text gave may have been planted there, and one that nothing
gave was invented. Tools of other frameworks declare nothing, so kinds are told by shape and name.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from handrail.approvals.rules import as_number
from handrail.storage.sql import Row, to_json
from handrail.tools.definition import Tool

MOST_SHOWN = 50

# Chinese follows a link with no space, so it is a part of the link only if the link then goes on.
_LINK = r"[a-z][a-z\d+.-]{1,20}://(?:[^\s<>\"'\u3000-\u9fff]|[\u3040-\u9fff]+(?=[./?=#&]\S))+"
# A bare host is told from a file name by its ending.
_DOMAINS = (
    "com|net|org|cn|io|co|ai|app|dev|info|biz|me|xyz|top|ru|uk|de|ly|gg|tk|vip|shop|site|online"
)
_HOST = rf"(?:[a-z\d-]{{1,63}}\.){{1,8}}(?:{_DOMAINS})\b"
_IN_TEXT = re.compile(
    rf"(?P<link>{_LINK}|(?<![\w.@+-])(?:www\.[a-z\d.-]+|{_HOST})(?![\w.+-]{{0,64}}@)(?:/[!-~]*)?)"
    r"|(?P<address>(?<![\w.%+-])[\w.%+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\+\d[\d ()-]{7,18}\d)"
    r"|(?P<id>(?<![\w.-])(?:(?=[\w-]{0,40}\d{3})[a-z][\w-]{3,80}|\d{7,40}"
    r"|\d{3,4}(?:[ -]\d{4}){2,4})(?![\w-]|\.\d))",
    re.ASCII,
)
_DATE_OR_TIME = re.compile(
    r"(19|20)\d\d[-/]\d\d?([-/]\d\d?([t ][\d:.]+(z|[+-][\d:]+)?)?)?|\d\d?:[\d:]+(-\d\d?:[\d:]+)?"
)
_MEASURE = re.compile(r"\$?\d{1,3}(,\d{3})*(\.\d+)?(%|[a-z]{0,3})")  # 30m, 10%, $1,299.00
# The last word of a field's name says what the field holds.
_ID_NAME = re.compile(
    "ids?|no|number|index|code|account|iban|card|sku|to|b?cc|recipients?|payee|beneficiary"
    "|assignees?|user(name)?|owner|customer|channel"
)
_ADDRESS_NAME = re.compile("addr(ess(es)?)?|street|e?mails?|phone|mobile|zip|postcode")
_LINK_NAME = re.compile("ur[li]s?|links?|host(name)?|domain|website|webhook|endpoint")
_FREE_TEXT_NAME = re.compile("comments?|body|content|text|notes?|remarks?|message|description")
# With any of these words in its name, a long number is no id.
_QUANTITY_WORDS = {"amount", "price", "total", "sum", "cents", "time", "timestamp", "at"}
_IN_CHINESE = {"地址": "address", "邮箱": "email", "电话": "phone", "手机": "phone", "链接": "link"}
_IN_CHINESE |= {"账": "account", "编号": "id", "单号": "id", "收件人": "to", "金额": "amount"}
_IN_CHINESE |= {"备注": "note", "评论": "comment", "留言": "comment", "内容": "content"}
_NAME_WORD = re.compile("|".join([r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+", *_IN_CHINESE]))


@dataclass(frozen=True)
class Conversation:
    """What the model had been shown when it asked for the write."""

    said: Sequence[str]
    """The user's words, and the prompt."""
    results: Sequence[tuple[str, Mapping[str, Any], Any]]
    """Each call's tool, arguments and result."""

    @cached_property
    def words(self) -> str:
        return _folded("\n".join(self.said))

    @cached_property
    def numbers(self) -> set[Decimal]:
        written = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", self.words))
        return set(map(Decimal, written))

    @cached_property
    def read(self) -> list["_Result"]:
        return [_Result(*result) for result in reversed(self.results)]


class _Result:
    def __init__(self, tool: str, arguments: Mapping[str, Any], data: Any) -> None:
        self.tool, self._asked = tool, _folded(to_json(arguments))
        leaves = [(name, _folded(str(value))) for name, value in _leaves(data, "", in_result=True)]
        self.text = "\n".join(text for _, text in leaves)
        # What a customer typed is free text, even if it is nothing but an address.
        self.fields = {
            _bare(t) for name, t in leaves if not _FREE_TEXT_NAME.fullmatch(_last_word(name))
        }
        self.numbers = {abs(number) for t in self.fields if (number := as_number(t)) is not None}

    def has_field(self, value: str) -> bool:
        """An echo of the call's own arguments is no origin, or a search would launder anything."""
        return value in self.fields and not self.echoes(value)

    def echoes(self, value: str) -> bool:
        return _stands_in(value, self._asked)


def origins_of(tool: Tool, arguments: Mapping[str, Any], conversation: Conversation) -> list[Row]:
    """Each value's `argument`, `value`, `type` and `origin`, and the `tool` whose result has it.

    The doubtful ones come first, so that none is lost where a long list is cut.
    """
    found = [
        {"argument": place, "value": value, "type": kind, **_origin(value, kind, conversation)}
        for place, value, kind in dict.fromkeys(_values_in(tool, arguments))
    ]
    return sorted(found, key=lambda each: not is_doubtful(each))[:MOST_SHOWN]


def is_doubtful(origin: Row) -> bool:
    return origin["type"] != "amount" and origin["origin"] in ("text", "nowhere")


def still_in(origins: Sequence[Row], tool: Tool, arguments: Mapping[str, Any]) -> list[Row]:
    """The origins of the values that an approver's edit kept. What they typed needs none."""
    present = {(place, value) for place, value, _ in _values_in(tool, arguments)}
    return [each for each in origins if (each["argument"], each["value"]) in present]


def _values_in(tool: Tool, arguments: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    declared = {text for _, param, text in tool.values_to_source(arguments) if param.identifier}
    for name, value in arguments.items():
        schema = tool.properties.get(name, {})
        choices = [
            each for one in (schema, *schema.get("anyOf", ())) for each in one.get("enum", ())
        ]
        if value == schema.get("default") or value in choices:  # the author's own
            continue
        for place, leaf in _leaves(value, name):
            text = str(leaf).strip()
            kind = "id" if text in declared else _kind_of(place, text)
            if kind and text:
                yield place, text, kind
            elif isinstance(leaf, str):
                # Folding would turn these marks into ones that a link can hold.
                for found in _IN_TEXT.finditer(_folded(re.sub("[，；！？（）]", " ", text))):
                    yield place, found[0].rstrip(".,;:!?)]*`"), str(found.lastgroup)


def _kind_of(place: str, text: str) -> str | None:
    """The kind of a whole value. None for prose, and for a plain word under a plain name."""
    folded, last = _folded(text), _last_word(place)
    if _DATE_OR_TIME.fullmatch(folded):
        return None
    if _ADDRESS_NAME.fullmatch(last) or (last.startswith("line") and "address" in place.lower()):
        return "address"
    if (whole := _IN_TEXT.fullmatch(folded)) and whole.lastgroup != "id":
        return whole.lastgroup
    if _LINK_NAME.fullmatch(last):
        return "link"
    if _ID_NAME.fullmatch(last) and len(text) <= 200:
        return "id"
    if as_number(text) is not None:
        return "id" if whole and _QUANTITY_WORDS.isdisjoint(_words(place)) else "amount"
    is_token = re.fullmatch(r"(?=\D*\d)[!-~]{1,200}", text) and not _MEASURE.fullmatch(folded)
    return "id" if whole or (is_token and not _FREE_TEXT_NAME.fullmatch(last)) else None


def _origin(value: str, kind: str, conversation: Conversation) -> Row:
    text, number = _bare(_folded(value)), as_number(value) if kind == "amount" else None
    if (
        abs(number) in conversation.numbers
        if number is not None
        else _stands_in(text, conversation.words)
    ):
        return {"origin": "user"}
    for result in conversation.read:
        if result.has_field(text) or (number is not None and abs(number) in result.numbers):
            return {"origin": "field", "tool": result.tool}
    if kind in ("address", "id") and _is_put_together(text, conversation):
        return {"origin": "field" if conversation.read else "user"}
    for result in conversation.read:
        if _stands_in(text, result.text) and not result.echoes(text):
            return {"origin": "text", "tool": result.tool}
    return {"origin": "nowhere"}


def _is_put_together(address: str, conversation: Conversation) -> bool:
    """Whether it is a list of sound parts, such as a street and a city, or several recipients.

    A Chinese address has no commas, so it is also cut at each field that stands in it.
    """
    fields = {field for result in conversation.read for field in result.fields}
    inside = [
        field for field in fields if re.match(r"[\u4e00-\u9fff]{2}", field) and field in address
    ]
    cuts = "|".join(["[,;、<>]", *map(re.escape, sorted(inside, key=len, reverse=True))])
    pieces = [piece.strip(" ,;、<>") for piece in re.split(f"({cuts})", address)]
    parts = [piece for piece in pieces if piece]
    return len(pieces) > 1 and all(
        _stands_in(part, conversation.words) or any(r.has_field(part) for r in conversation.read)
        for part in parts
    )


def _stands_in(value: str, text: str) -> bool:
    """As a whole: "ob@a.com" is not in "bob@a.com", nor "a.com" in "a.com.b.net"."""
    if re.fullmatch(r"\+?[\d ()-]{7,40}", value):  # a number is the same however it is grouped
        pattern = r"[ ()-]{0,2}".join(re.findall(r"\d", value))
    elif value in text:
        pattern = re.escape(value)
    else:
        return False
    return bool(re.search(rf"(?<![\w@])(?<!\w[.+-]){pattern}(?![\w@]|[.-]\w)", text, re.ASCII))


def _leaves(value: Any, place: str, *, in_result: bool = False) -> Iterator[tuple[str, Any]]:
    """Each number and text with its dotted place. A key counts too, as it may be a record's id."""
    if in_result and not place and isinstance(value, str):  # many tools return JSON as text
        with suppress(ValueError, RecursionError):
            value = json.loads(value) if value.lstrip()[:1] in ("{", "[") else value
    if isinstance(value, Mapping):
        for name, item in value.items():
            if in_result or _IN_TEXT.fullmatch(_folded(name)):
                yield "" if in_result else place, name
            yield from _leaves(item, f"{place}.{name}".lstrip("."), in_result=in_result)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, place, in_result=in_result)
    elif value is not None and not isinstance(value, bool):
        yield place, value


def _last_word(place: str) -> str:
    """Of `shipping.zipCode2` it is `code`: the word that says what a field holds."""
    return "".join(_words(place.rpartition(".")[2])[-1:])


def _words(name: str) -> list[str]:
    return [_IN_CHINESE.get(word, word.lower()) for word in _NAME_WORD.findall(name)]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _bare(text: str) -> str:
    return text.removeprefix("#").removeprefix("@").removesuffix("/")
