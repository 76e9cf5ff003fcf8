"""An operation's parameters and body, as Swagger 2 or OpenAPI 3 writes them, read as arguments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from handrail.tools.foreign.openapi.body import (
    FORM,
    JSON_PATCH,
    MULTIPART,
    is_json,
    kind_of,
    usable,
)
from handrail.tools.foreign.openapi.styles import CONTENT, JSON, STYLES, Argument, Place
from handrail.tools.foreign.schema import opened
from handrail.tools.schemas import Schema

_COLLECTION_FORMATS = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_PATCH_STEP = {
    "type": "object",
    "properties": {
        "op": {"enum": ["add", "remove", "replace", "move", "copy", "test"]},
        "path": {"type": "string"},
        "from": {"type": "string"},
        "value": {},
    },
    "required": ["op", "path"],
}

Reduce = Callable[[Any], Schema]


class Unmappable(Exception):
    """The operation is valid, but can't be a tool. The text says why."""


class _Encoding(BaseModel):
    content_type: str = Field("", alias="contentType")
    style: str | None = None
    explode: bool | None = None

    def styled(self, default: str) -> dict[str, Any]:
        style = self.style or default
        if style not in STYLES:
            raise Unmappable(f"it has the style {style}, which OpenAPI doesn't define")
        return {
            "style": style,
            "explode": style == "form" if self.explode is None else self.explode,
        }


class Media(BaseModel):
    shape: dict[str, Any] | bool = Field({}, alias="schema")
    encoding: dict[str, _Encoding] = {}


class Parameter(_Encoding, extra="allow"):
    """A parameter as a spec writes it. In Swagger 2, its schema's keywords stand among its own."""

    name: str
    place: Literal["path", "query", "header", "cookie", "body", "formData"] = Field(alias="in")
    required: bool = False
    description: str | None = None
    shape: dict[str, Any] | bool | None = Field(None, alias="schema")
    content: dict[str, Media] = {}
    collection_format: str = Field("csv", alias="collectionFormat")

    def argument(self, is_swagger: bool, reduce: Reduce) -> Argument:
        places: dict[str, Place] = {"path": "path", "query": "query", "formData": "field"}
        place, shape = places[self.place], self.shape
        style = self.styled("simple" if place == "path" else "form")
        if is_swagger:
            shape, written_as = shape or self.model_extra, self.collection_format
            is_multi = written_as == "multi" and place != "path"
            style = {
                "style": _COLLECTION_FORMATS.get(written_as, style["style"]),
                "explode": is_multi,
            }
            if (self.model_extra or {}).get("type") == "file":
                raise Unmappable("it is an upload")
        for media_type, media in self.content.items():
            shape = media.shape
            if is_json(media_type):
                style = {"style": JSON}
            elif not kind_of(media_type).startswith("text/"):
                raise Unmappable(f"its parameter {self.name} is written as {media_type}")
        schema = reduce({"allOf": [shape], "description": self.description})
        return Argument(place, self.name, schema, self.required or place == "path", **style)


class RequestBody(BaseModel):
    content: dict[str, Media | None]
    required: bool = False


@dataclass(frozen=True)
class Body:
    arguments: Sequence[Argument] = ()
    media_types: Sequence[str] = ()
    more_fields: Schema | bool = False


def form_of(fields: Sequence[Argument], consumes: Sequence[str]) -> Body:
    """Swagger 2's `formData` parameters."""
    return Body(fields, [MULTIPART if MULTIPART in consumes and FORM not in consumes else FORM])


def body_of(described: RequestBody, reduce: Reduce) -> Body:
    """An object's fields are arguments of their own. Any other body is the one argument `body`."""
    content = {name: media or Media(schema={}) for name, media in described.content.items()}
    for name in usable(content):
        media, schema = content[name], _without_null(reduce(content[name].shape))
        if _is_file(schema) or (not is_json(name) and any(map(_is_file, _fields_of(schema)))):
            continue
        alike = [each for each in usable(content) if content[each].shape == media.shape]
        if kind_of(name) == JSON_PATCH and schema.get("type") != "array":
            schema = reduce({"type": "array", "items": _PATCH_STEP})
        if not schema.get("properties") or "anyOf" in schema:
            return Body([Argument("body", "body", schema, described.required)], alike)
        fields = [
            Argument("field", key, opened(inner), key in schema.get("required", ()), **style)
            for key, inner in schema["properties"].items()
            for style in [_style_in_form(media.encoding.get(key), name)]
        ]
        return Body(fields, alike, schema.get("additionalProperties", False))
    raise Unmappable(
        f"its body is an upload, or of a type that we can't write: {', '.join(content)}"
    )


def _style_in_form(encoding: _Encoding | None, media_type: str) -> Mapping[str, Any]:
    if encoding is None or is_json(media_type):
        return {}
    if encoding.style or encoding.explode is not None:
        return encoding.styled("form")
    return {"style": JSON if is_json(encoding.content_type) else CONTENT}


def _without_null(schema: Schema) -> Schema:
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    return options[0] if len(options) == 1 and "properties" not in schema else schema


def _fields_of(schema: Schema) -> Iterator[Schema]:
    for inner in map(opened, schema.get("properties", {}).values()):
        yield from (inner, opened(inner.get("items", {})), *inner.get("anyOf", ()))


def _is_file(schema: Schema) -> bool:
    return schema.get("format") == "binary"
