"""Other people's JSON schemas, reduced to the part that providers accept and that we can check.

The model is shown, and a call is checked against, the same reduced schema. What is dropped here
(conditions, remote references, malformed keywords) is left to the tool itself.
"""

import re
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import islice
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator, ValidationError

from handrail.tools.definition import InvalidArguments

Schema = dict[str, Any]

_MAX_DEPTH = 8
_MAX_REFERENCES = 200  # written out in place, a few that refer to each other can fill any memory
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


def reduced(schema: Mapping[str, Any]) -> Schema:
    """Always a plain object with `properties`: providers refuse any other top level."""
    top = _Reducer(schema).reduce(schema)
    alternatives = top.get("anyOf", ())
    offered = {k: v for option in alternatives for k, v in option.get("properties", {}).items()}
    result: Schema = {"type": "object", "properties": offered | top.get("properties", {})}
    for name in top.get("required", ()):
        result["properties"].setdefault(name, {})
    return result | {key: top[key] for key in ("required", "additionalProperties") if top.get(key)}


def validator_for(schema: Schema) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    # An argument that the schema doesn't name is more likely made up than meant.
    checker = Draft202012Validator({"additionalProperties": False, **schema})

    def is_left_out(name: str, value: Any) -> bool:
        """Models send null for an option that they leave out, but a schema may give it a use."""
        described = schema["properties"].get(name, False)
        return value is None and not Draft202012Validator(described).is_valid(None)

    def validate(arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if not is_left_out(name, value)}
        if faults := [_describe(fault) for fault in islice(checker.iter_errors(given), 10)]:
            raise InvalidArguments("; ".join(faults))
        return given

    return validate


def shortened(text: str, max_chars: int) -> str:
    text = " ".join(text.encode(errors="replace").decode().replace("\0", "").split())
    return text if len(text) <= max_chars else text[: max_chars - 1] + "…"


def _describe(fault: ValidationError) -> str:
    """Without the rejected value, which may be long or private."""
    if fault.validator in ("required", "additionalProperties"):
        rule = fault.message
    else:
        rule = f"must fit {fault.validator} {fault.validator_value}"
    return shortened(f"{'.'.join(map(str, fault.absolute_path)) or 'arguments'}: {rule}", 300)


class _Reducer:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._references_left = _MAX_REFERENCES

    def reduce(self, node: Any, depth: int = 0, within: tuple[str, ...] = ()) -> Schema:
        if not isinstance(node, Mapping) or depth > _MAX_DEPTH:
            return {}

        def inner(child: Any) -> Schema:
            return self.reduce(child, depth + 1, within)

        kept = _plain_keywords(node)
        if isinstance(node.get("properties"), Mapping):
            kept["properties"] = {name: inner(child) for name, child in node["properties"].items()}
        if "items" in node or "array" in _listed(kept.get("type")):  # providers insist on `items`
            kept["items"] = {} if "prefixItems" in node else inner(node.get("items"))
        if more := node.get("additionalProperties") or bool(node.get("patternProperties")):
            kept["additionalProperties"] = inner(more) or True
        elif more is False and "additionalProperties" in node:
            kept["additionalProperties"] = False
        if options := _listed(node.get("anyOf") or node.get("oneOf")):
            kept["anyOf"] = [inner(option) for option in options]
        parts = [inner(part) for part in _listed(node.get("allOf"))]
        reference = node.get("$ref")
        if isinstance(reference, str) and reference not in within and self._references_left:
            self._references_left -= 1
            parts.append(self.reduce(self._target(reference), depth, (*within, reference)))
        return reduce(_merged, [*parts, kept])

    def _target(self, reference: str) -> Any:
        """Within this schema alone: nothing is ever fetched."""
        node: Any = self._root if reference.startswith("#/") else None
        for step in reference.split("/")[1:]:
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            children = {str(n): v for n, v in enumerate(node)} if isinstance(node, list) else node
            node = children.get(step) if isinstance(children, Mapping) else None
        return node


def _plain_keywords(node: Mapping[str, Any]) -> Schema:
    kept: Schema = {key: node[key] for key in _BOUNDS if type(node.get(key)) in (int, float)}
    types = [_TYPES.get(str(name).lower()) for name in _listed(node.get("type"))]
    if types and all(types):
        types = list(dict.fromkeys([*types, *(["null"] if node.get("nullable") else [])]))
        kept["type"] = types[0] if len(types) == 1 else types
    if isinstance(text := node.get("description"), str) and text.strip():
        kept["description"] = shortened(text, _MAX_DESCRIPTION_CHARS)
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
    if _is_pattern(node.get("pattern")):
        kept["pattern"] = node["pattern"]
    return kept


def _merged(one: Schema, other: Schema) -> Schema:
    merged = one | other
    if "properties" in one and "properties" in other:
        merged["properties"] = one["properties"] | other["properties"]
    if "required" in one and "required" in other:
        merged["required"] = list(dict.fromkeys(one["required"] + other["required"]))
    return merged


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _is_pattern(value: Any) -> bool:
    try:
        re.compile(value)
    except (re.error, TypeError):  # JavaScript's dialect, such as \p{L}
        return False
    return True
