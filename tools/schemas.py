"""Walking a JSON schema."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

_ONE_CHILD = ("items", "additionalProperties", "propertyNames", "contains", "contentSchema", "not")
_LISTED_CHILDREN = ("anyOf", "oneOf", "allOf", "prefixItems")
_NAMED_CHILDREN = ("properties", "patternProperties")


def with_children(schema: Mapping[str, Any], change: Callable[[Schema], Any]) -> Schema:
    """A copy in which each schema directly inside this one is changed."""

    def changed(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for key, value in schema.items():
        if key in _ONE_CHILD:
            copy[key] = changed(value)
        elif key in _LISTED_CHILDREN:
            copy[key] = [changed(child) for child in value]
        elif key in _NAMED_CHILDREN:
            copy[key] = {name: changed(child) for name, child in value.items()}
    return copy


def fields_in(schemas: Iterable[Mapping[str, Any]], name: str) -> list[Any]:
    """What each of an object's schemas says of one field, by name or as a further field."""
    found = []
    for schema in schemas:
        named = schema.get("properties")
        is_named = isinstance(named, Mapping) and name in named
        found.append(schema["properties"][name] if is_named else schema.get("additionalProperties"))
    return [field for field in found if isinstance(field, Mapping)]


def target_of(root: Any, reference: Any) -> Any:
    """What a `$ref` points to, or None. Within this document alone: nothing is ever fetched."""
    with suppress(LookupError, TypeError, AttributeError):
        if reference == "#" or reference.startswith("#/"):
            for step in unquote(reference).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                root = root[int(key) if isinstance(root, list) and key.isdecimal() else key]
            return root
    return None
