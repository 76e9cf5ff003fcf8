"""Other people's JSON schemas, reduced to the keywords that we can check and show.

A schema is reduced one level at a time, when that level is first needed. So a call is checked
against all of it, however large or recursive it is. What is dropped here (conditions, remote
references, malformed keywords) is left to the tool itself.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce
from itertools import count, islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from handrail.tools.definition import InvalidArguments
from handrail.tools.foreign.text import plain_text, shortened
from handrail.tools.schemas import Schema, target_of

LATER = "x-later"
"""The keyword of a schema that stands for another, which `opened` gives."""

# One level can take in others by allOf, anyOf and $ref. Past these limits, any value passes.
_MAX_PARTS, _MAX_NESTED_PARTS = 2_000, 30
_MAX_DESCRIPTION_CHARS = 500

_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "array", "object")} | {
    "null": "null",
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
    "dict": "object",
}
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


@dataclass(eq=False)
class Later:
    """A schema as it was written. `target_of` gives what a `$ref` in it points to, or None."""

    node: Any
    target_of: Callable[[str], Any]
    on_missing: Callable[[str], object] = lambda reference: None
    """Called if this level needs a reference that leads nowhere. Deeper, any value passes."""

    @cached_property
    def schema(self) -> Schema:
        return _writable(self.level)

    @cached_property
    def level(self) -> Schema:
        return self._reduced(self.node, (), count())

    def _reduced(self, node: Any, within: tuple[int, ...], parts: Iterator[int]) -> Schema:
        is_past_limit = next(parts) > _MAX_PARTS or len(within) > _MAX_NESTED_PARTS
        if not isinstance(node, dict) or id(node) in within or is_past_limit:
            return {}
        if isinstance(later := node.get(LATER), Later):
            return later.level

        def part(child: Any) -> Schema:
            return self._reduced(child, (*within, id(node)), parts)

        kept = _plain_keywords(node) | self._children(node)
        if options := _listed(node.get("anyOf") or node.get("oneOf")):
            kept["anyOf"] = [part(option) for option in options]
        bases = [*_listed(node.get("allOf"))]
        if isinstance(reference := node.get("$ref"), str):
            bases.append(self.target_of(reference))
            if bases[-1] is None:
                self.on_missing(reference)
        whole = reduce(self._merged, [*map(part, bases), kept])
        return _or_null(whole) if node.get("nullable") or node.get("x-nullable") else whole

    def _children(self, node: Mapping[str, Any]) -> Schema:
        kept: Schema = {}
        if isinstance(node.get("properties"), dict):
            kept["properties"] = {k: self._later(v) for k, v in node["properties"].items()}
        if isinstance(by_place := node.get("prefixItems", node.get("items")), list) and by_place:
            kept["prefixItems"] = [self._later(child) for child in by_place]
        elif "items" in node:
            kept["items"] = self._later(node["items"])
        if node.get("patternProperties"):
            kept["additionalProperties"] = True
        elif (more := node.get("additionalProperties")) is not None:
            is_schema = more and isinstance(more, Mapping)
            kept["additionalProperties"] = self._later(more) if is_schema else more is not False
        return kept

    def _later(self, node: Any) -> Schema:
        is_later = isinstance(node, dict) and isinstance(node.get(LATER), Later)
        return node if is_later else {LATER: Later(node, self.target_of)}

    def _merged(self, one: Schema, other: Schema) -> Schema:
        merged, fields = one | other, one.get("properties", {})
        if fields and "properties" in other:
            merged["properties"] = fields | {
                name: self._later({"allOf": [fields[name], inner]}) if name in fields else inner
                for name, inner in other["properties"].items()
            }
        if "required" in one and "required" in other:
            merged["required"] = list(dict.fromkeys(one["required"] + other["required"]))
        return merged


def opened(schema: Schema) -> Schema:
    return schema[LATER].schema if LATER in schema else schema


def _check_later(checker: Any, later: Later, value: Any, _: Any) -> Iterator[ValidationError]:
    yield from checker.descend(value, later.schema)


_Checker = validators.extend(Draft202012Validator, {LATER: _check_later})  # type: ignore[no-untyped-call]


def reduced(schema: Mapping[str, Any]) -> Schema:
    """Always a plain object with `properties`: providers refuse any other top level."""
    top = Later(dict(schema), targets_in(schema)).schema
    alternatives = top.get("anyOf", ())
    offered = {k: v for option in alternatives for k, v in option.get("properties", {}).items()}
    result: Schema = {"type": "object", "properties": offered | top.get("properties", {})}
    for name in top.get("required", ()):
        result["properties"].setdefault(name, {})
    return result | {key: top[key] for key in ("required", "additionalProperties") if top.get(key)}


def validator_for(
    schema: Schema, clearable: Collection[str] = ()
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """A null for a `clearable` argument passes unchecked: the tool decides what it means."""
    # An argument that the schema doesn't name is more likely made up than meant.
    checker = _Checker({"additionalProperties": False, **schema})

    def is_left_out(name: str, value: Any) -> bool:
        """Models send null for an option that they leave out, but a schema may give it a use."""
        described = schema["properties"].get(name, schema.get("additionalProperties", False))
        is_optional = name not in schema.get("required", ())
        return value is None and is_optional and (name in clearable or not allows_null(described))

    def validate(arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if not is_left_out(name, value)}
        if faults := [_describe(fault) for fault in islice(checker.iter_errors(given), 10)]:
            raise InvalidArguments("; ".join(faults))
        return {k: v for k, v in arguments.items() if k in given or k in clearable}

    return validate


def allows_null(schema: Schema | bool) -> bool:
    return bool(_Checker(schema).is_valid(None))


def targets_in(document: Any) -> Callable[[str], Any]:
    return cache(partial(target_of, document))


def _describe(fault: ValidationError) -> str:
    """A fault in words, without the rejected value, which may be long or private."""
    if fault.context:  # of alternatives, the one that came nearest
        fault = best_match([fault]) or fault
    if fault.validator == "anyOf":
        rule = "fits none of its alternatives"
    elif fault.validator in ("required", "additionalProperties"):
        rule = fault.message
    else:
        rule = f"must fit {fault.validator} {fault.validator_value}"
    return shortened(f"{'.'.join(map(str, fault.absolute_path)) or 'arguments'}: {rule}", 300)


def _plain_keywords(node: Mapping[str, Any]) -> Schema:
    kept: Schema = {k: v for k, v in node.items() if k in _BOUNDS and type(v) in (int, float)}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if bound in kept and node.get(exclusive) is True:  # before 3.1, a flag beside the bound
            kept[exclusive] = kept.pop(bound)
    types = [_TYPES.get(str(name).lower()) for name in _listed(node.get("type"))]
    if types and all(types):
        types = list(dict.fromkeys(types))
        kept["type"] = types[0] if len(types) == 1 else types
    if isinstance(text := node.get("description"), str) and text.strip():
        kept["description"] = shortened(plain_text(text), _MAX_DESCRIPTION_CHARS)
    if choices := [node["const"]] if "const" in node else _listed(node.get("enum")):
        # Some write an array's choices on the array, where no value could ever fit them.
        fits = Draft202012Validator({"type": kept["type"]} if "type" in kept else {}).is_valid
        kept |= {"enum": choices} if any(map(fits, choices)) else {}
    if isinstance(node.get("required"), list):
        kept["required"] = list(dict.fromkeys(map(str, node["required"])))
    if node.get("default") is not None:
        kept["default"] = node["default"]
    if isinstance(node.get("format"), str):
        kept["format"] = node["format"]
    elif node.get("contentMediaType") == "application/octet-stream":  # 3.1's word for a file
        kept["format"] = "binary"
    if "pattern" in node and _is_pattern(node["pattern"]):
        kept["pattern"] = node["pattern"]
    return kept


def _or_null(schema: Schema) -> Schema:
    schema = dict(schema)
    for key, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"})):
        if key in schema and null not in _listed(schema[key]):
            schema[key] = [*_listed(schema[key]), null]
    return schema


def _writable(level: Schema) -> Schema:
    """A level without the fields that only the server sets, such as an id."""
    schema, fields = dict(level), level.get("properties", {})
    if fixed := {name for name, inner in fields.items() if _is_read_only(inner, inner[LATER])}:
        schema["properties"] = {name: inner for name, inner in fields.items() if name not in fixed}
        schema["required"] = [name for name in level.get("required", ()) if name not in fixed]
    if "anyOf" in level:
        schema["anyOf"] = [_writable(option) for option in level["anyOf"]]
    return schema


def _is_read_only(node: Any, later: Later, depth: int = 0) -> bool:
    """Whether a field is `readOnly` as written. Reducing each field first would cost far more."""
    if not isinstance(node, dict) or depth > 4:
        return False
    if isinstance(node.get(LATER), Later):
        return _is_read_only(node[LATER].node, node[LATER], depth)
    bases = [*_listed(node.get("allOf"))]
    if isinstance(node.get("$ref"), str):
        bases.append(later.target_of(node["$ref"]))
    return node.get("readOnly") is True or any(_is_read_only(b, later, depth + 1) for b in bases)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _is_pattern(value: Any) -> bool:
    try:
        re.compile(value)
    except (re.error, TypeError):  # JavaScript's dialect, such as \p{L}
        return False
    return True
