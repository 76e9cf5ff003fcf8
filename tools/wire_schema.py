"""A tool's schema in the few forms that every provider documents.

The result may allow more than the schema does. A call is still checked against the schema itself.
"""

from collections.abc import Mapping
from typing import Any

from handrail.tools.schemas import Schema, with_children

_OF_ANY_TYPE = ("description", "default", "enum", "anyOf", "allOf")
_NUMERIC = ("minimum", "maximum", "format")
_OF_TYPE = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "integer": _NUMERIC,
    "number": _NUMERIC,
    "array": ("items", "minItems", "maxItems"),
    "object": ("properties", "required", "additionalProperties"),
}
_TYPE_OF = {str: "string", int: "integer", float: "number", bool: "boolean"}
_ANY_ITEM = {"anyOf": [{"type": name} for name in ("string", "number", "boolean", "object")]}


def portable(schema: Mapping[str, Any]) -> Schema:
    """The schema with no list of types, `const`, tuple or exclusive bound, and no bare array."""
    node = with_children(schema, portable)
    if "const" in node:
        node["enum"] = [node["const"]]
    if by_place := node.get("prefixItems"):
        kinds = [each for n, each in enumerate(by_place) if each not in by_place[:n]]
        node["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        order = ", ".join(each.get("type", "any") for each in by_place)
        _add_words(node, f"In this order: {order}." if len(kinds) > 1 else "")
    if patterned := node.get("patternProperties"):
        node["additionalProperties"] = next(iter(patterned.values()))
    for bound, word, step in (("minimum", "Above", 1), ("maximum", "Below", -1)):
        if (limit := node.get(f"exclusive{bound.title()}")) is not None:
            is_whole = node.get("type") == "integer" and isinstance(limit, int)
            node[bound] = limit + step if is_whole else limit
            _add_words(node, "" if is_whole else f"{word} {limit}.")
    types = _types_of(node)
    if len(types) < 2:
        return _as_type(node, types[0] if types else None)
    shared: Schema = {key: node.pop(key) for key in ("description", "default") if key in node}
    return {"anyOf": node.get("anyOf") or [_as_type(node, name) for name in types], **shared}


def _types_of(node: Schema) -> list[str]:
    if stated := node.get("type"):
        return [stated] if isinstance(stated, str) else list(stated)
    if "properties" in node or "items" in node:
        return ["object" if "properties" in node else "array"]
    of_choices = ("null" if c is None else _TYPE_OF.get(type(c), "") for c in node.get("enum", ()))
    types = list(dict.fromkeys(of_choices))
    return types if all(types) else []


def _as_type(node: Schema, name: str | None) -> Schema:
    """The schema with only the keywords that belong to one type."""
    if name == "null":
        return {"type": "null"}
    keywords = ("type", *_OF_ANY_TYPE, *_OF_TYPE.get(name or "", ()))
    kept = {key: value for key, value in node.items() if key in keywords}
    if name:
        kept["type"] = name
    if choices := [choice for choice in kept.get("enum", ()) if choice is not None]:
        kept["enum"] = choices
    if name == "array" and not (isinstance(kept.get("items"), dict) and kept["items"]):
        kept["items"] = _ANY_ITEM
    if kept.get("required"):  # some providers refuse a name that `properties` lacks
        kept["properties"] = kept.get("properties", {}) | {
            field: {} for field in kept["required"] if field not in kept.get("properties", {})
        }
    return kept


def _add_words(node: Schema, words: str) -> None:
    if words:
        node["description"] = f"{node.get('description', '')} {words}".strip()
