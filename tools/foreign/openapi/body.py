"""A request's body: which of an operation's media types to use, and the bytes in that type."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

import httpx

from handrail.tools.foreign.openapi.styles import CONTENT, JSON, Argument, text_of

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
JSON_PATCH = "application/json-patch+json"

_BEST_FIRST = (
    *("application/json", "application/merge-patch+json", "+json", "*/*", JSON_PATCH),
    *(FORM, MULTIPART, "text/plain"),
)


def kind_of(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return kind_of(media_type).endswith(("/json", "+json", "*/*", "application/*"))


def usable(media_types: Iterable[str]) -> list[str]:
    """The media types that we can write, the best first."""

    def rank(media_type: str) -> int:
        kind = kind_of(media_type)
        return _BEST_FIRST.index(kind) if kind in _BEST_FIRST else _BEST_FIRST.index("+json")

    known = (each for each in media_types if is_json(each) or kind_of(each) in _BEST_FIRST)
    return sorted(known, key=rank)


def encoded(
    body: Any, media_types: Sequence[str], fields: Mapping[str, Argument]
) -> tuple[str, bytes]:
    """The Content-Type and the content. `fields` has the styles of a form's fields, by key."""
    patches = [each for each in media_types if kind_of(each) == JSON_PATCH and _is_patch(body)]
    media_type = (patches or media_types)[0]
    if is_json(media_type):
        return "application/json" if "*" in media_type else media_type, json.dumps(body).encode()
    if kind_of(media_type) not in (FORM, MULTIPART) or not isinstance(body, dict):
        return media_type, text_of(body).encode()
    given = [(fields.get(key) or Argument("field", key, {}), value) for key, value in body.items()]
    if kind_of(media_type) == FORM:
        pairs = (pair for field, value in given for pair in _pairs(field, value))
        return media_type, "&".join(map("=".join, pairs)).encode()
    parts = [
        (unquote(key), (None, unquote(text).encode(), _type_of_part(field, value)))
        for field, value in given
        for key, text in _pairs(field, value)
    ]
    request = httpx.Request("POST", "/", files=parts)
    return request.headers.get("Content-Type", media_type), request.read()


def _is_patch(body: Any) -> bool:
    return isinstance(body, list) and all(isinstance(s, dict) and "op" in s for s in body)


def _pairs(field: Argument, value: Any) -> list[tuple[str, str]]:
    """A form has no null, so a field is cleared with empty text."""
    return field.pairs("" if value is None and field.style != JSON else value)


def _type_of_part(field: Argument, value: Any) -> str | None:
    item = value[0] if isinstance(value, list) and value else value
    is_object = field.style == CONTENT and isinstance(item, dict)
    return "application/json" if is_object or field.style == JSON else None
