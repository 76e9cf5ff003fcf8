"""`Param`, and finding the values that it marks, however deeply the arguments nest them.

A `Param` leaves a mark in the JSON schema that pydantic builds. The model gets the schema without.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import GetJsonSchemaHandler
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import CoreSchema, core_schema

from handrail.tools.schemas import Schema, with_children

_MARK, _KEYS_MARK = "x-param", "x-param-of-keys"


@dataclass(frozen=True)
class Param:
    """Describes a parameter: `order_no: Annotated[str, Param("…", identifier=True)]`."""

    description: str
    """What it is, what it is not, and its unit."""
    identifier: bool = False
    """Its value must stand in the conversation or a result, so that the model can't make one up."""
    figure: bool = False
    """Its number or date must stand in the conversation or a result, however it was written."""
    sensitive: bool = False
    """Keep its value out of the audit log. Free text is always kept out."""

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> Schema:
        return overlaid(handler(schema), {_MARK: asdict(self)})

    def refined(self, later: "Param") -> "Param":
        """For two notes on one value: the later one's description, and the flags of both."""
        return Param(**{key: said or getattr(self, key) for key, said in asdict(later).items()})


class MarkingGenerator(GenerateJsonSchema):
    """Keeps the mark of a mapping's keys, whose schema pydantic mostly drops."""

    def dict_schema(self, schema: core_schema.DictSchema) -> Schema:
        keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
        return super().dict_schema(schema) | ({_KEYS_MARK: keys[_MARK]} if _MARK in keys else {})


def overlaid(under: Schema, over: Schema) -> Schema:
    """Two schemas of one value as one. `over` wins, but no flag of a mark is lost."""
    notes = [Param(**each[_MARK]) for each in (under, over) if _MARK in each]
    return under | over | ({_MARK: asdict(notes[0].refined(notes[-1]))} if notes else {})


def holds_sensitive(schema: Schema) -> bool:
    """Whether a value is marked as sensitive, or any part of it is."""
    inner: list[Any] = []
    with_children(schema, inner.append)
    marks = (schema.get(key, {}) for key in (_MARK, _KEYS_MARK))
    return any(mark.get("sensitive") for mark in marks) or any(map(holds_sensitive, inner))


def unmarked(schema: Schema) -> Schema:
    """The schema as the model gets it. A nested field's `Param` becomes its description."""
    plain = with_children(
        {k: v for k, v in schema.items() if k not in (_MARK, _KEYS_MARK)}, unmarked
    )
    for name, inner in schema.get("properties", {}).items():
        if mark := inner.get(_MARK) or inner.get("items", {}).get(_MARK):
            plain["properties"][name].setdefault("description", mark["description"])
    return {key: value for key, value in plain.items() if value or key != "propertyNames"}


def marked_values(schema: Any, value: Any, place: str = "") -> Iterator[tuple[str, Param, str]]:
    """Each value under a mark, as text. A default is the author's, and needs no source."""
    if not isinstance(schema, Mapping) or value in (None, "", schema.get("default")):
        return
    if mark := schema.get(_MARK):
        yield from ((place, Param(**mark), text) for text in _texts(value))
    for option in schema.get("anyOf", ()):
        if _may_describe(option, value):
            yield from marked_values(option, value, place)
    if isinstance(value, list):
        leading = dict(enumerate(schema.get("prefixItems", ())))
        for index, item in enumerate(value):
            yield from marked_values(leading.get(index, schema.get("items")), item, place)
    elif isinstance(value, dict):
        patterned = iter(schema.get("patternProperties", {}).values())
        of_any_key = next(patterned, schema.get("additionalProperties"))
        for key, item in value.items():
            yield from marked_values({_MARK: schema.get(_KEYS_MARK)}, key, place)
            if inner := schema.get("properties", {}).get(key):
                yield from marked_values(inner, item, f"{place}.{key}".lstrip("."))
            else:
                yield from marked_values(of_any_key, item, place)


def _may_describe(option: Mapping[str, Any], value: Any) -> bool:
    """Whether a union's option can be the value's own. A tag such as `kind` rules others out."""
    fields = option.get("properties", {}) if isinstance(value, dict) else {}
    return all(value.get(name) == tag["const"] for name, tag in fields.items() if "const" in tag)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
