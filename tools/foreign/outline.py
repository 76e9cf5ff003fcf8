"""As much of a schema as a model can take, and a way for it to ask for the rest."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from handrail.tools.definition import InvalidArguments, SchemaAsked
from handrail.tools.foreign.schema import LATER, opened
from handrail.tools.foreign.text import shortened
from handrail.tools.schemas import Schema, with_children
from handrail.tools.wire_schema import portable

SHOW = "show_schema"
BUDGET_CHARS = 10_000

_PART_CHARS = 4_000  # a part comes as a tool's result, which has a limit of its own
_MAX_DEPTH = 12
_MAX_MISFITS = 3  # levels that were read and then didn't fit; reading is what loading costs
_LEAST_FIELD_CHARS = 30
_MAX_BRIEF_CHOICES = 12
_INNER = ("properties", "required", "items", "prefixItems", "additionalProperties", "anyOf")
_MORE = f"(More: {SHOW}.)"
_SHOW_SCHEMA = {
    "type": "string",
    "description": "Some arguments are described only in part. To see one in full, call with"
    " nothing but this, set to its name, or to a path such as spec.rules. Nothing is run.",
}


def outline(schema: Schema) -> Schema:
    """A tool's parameters within the budget. If parts are left out, `show_schema` is added."""
    shown, is_whole = _within(schema, BUDGET_CHARS)
    return shown if is_whole else shown | {"properties": shown["properties"] | {SHOW: _SHOW_SCHEMA}}


def asked_part(schema: Schema, path: Any) -> InvalidArguments:
    """The answer to `show_schema`. A path passes through lists and alternatives by itself."""
    found = [schema]
    for name in filter(None, str(path).replace("[]", "").split(".")):
        fields = [field for each in found for field in _fields_of(each)]
        if not (found := [opened(inner) for key, inner in fields if key == name]):
            known = shortened(", ".join(dict(fields)), 1000) or "none"
            return InvalidArguments(f"{SHOW}: there is no field {name[:80]}. There are: {known}")
    part, _ = _within(found[0] if len(found) == 1 else {"anyOf": found}, _PART_CHARS)
    return SchemaAsked(json.dumps(portable(part), ensure_ascii=False, separators=(",", ":")))


def _fields_of(schema: Schema, depth: int = 0) -> Iterator[tuple[str, Schema]]:
    yield from schema.get("properties", {}).items()
    around = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", ())]
    for inner in around:
        if isinstance(inner, dict) and depth < 4:
            yield from _fields_of(opened(inner), depth + 1)


def _within(schema: Schema, budget: int) -> tuple[Schema, bool]:
    """The schema's levels from the top, for as long as they fit, and whether all of them did."""
    top, is_whole, misfits = _head(schema), True, 0
    waiting: deque[tuple[Schema, Schema, tuple[int, ...]]] = deque([(top, schema, ())])
    while waiting:
        shown, whole, above = waiting.popleft()
        children: list[tuple[Schema, Schema]] = []

        def head_of(child: Schema, children: list[tuple[Schema, Schema]] = children) -> Schema:
            children.append((_head(opened(child)), child))
            return children[-1][0]

        inner = {key: whole[key] for key in _INNER if key in whole}
        is_too_deep = len(above) > _MAX_DEPTH or len(set(above)) < len(above)  # it holds itself
        least = _LEAST_FIELD_CHARS * len(whole.get("properties", "."))
        is_tried = shown is top or (least <= budget and misfits < _MAX_MISFITS and not is_too_deep)
        level = with_children(inner, head_of) if is_tried else None
        if shown is top and level:  # every name is shown, even if nothing else fits
            for chars in (80, 0):
                if len(json.dumps(level, ensure_ascii=False)) > budget:
                    is_whole = False
                    for head, _ in children:
                        _abridge(head, chars)
        size = len(json.dumps(level, ensure_ascii=False))
        if level is None or (size > budget and shown is not top):
            shown["description"] = f"{shown.get('description', '')} {_MORE}".strip()
            is_whole, misfits = False, misfits + is_tried
            continue
        shown |= level
        budget -= size
        for head, child in children:
            if not opened(child).keys().isdisjoint(_INNER):
                origin = id(child[LATER].node if LATER in child else child)
                waiting.append((head, opened(child), (*above, origin)))
                budget -= len(f', "description": "{_MORE}"')
    return top, is_whole


def _head(schema: Schema) -> Schema:
    """A schema without those inside it."""
    return {key: value for key, value in schema.items() if key not in _INNER}


def _abridge(head: Schema, chars: int) -> None:
    text = head.pop("description", "")
    if len(head.get("enum", ())) > (_MAX_BRIEF_CHOICES if chars else 0):
        del head["enum"]
    if chars and text:
        head["description"] = shortened(text, chars)
