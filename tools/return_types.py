"""A function's return type as a JSON schema, from which its declarations are read."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict, is_typeddict

from handrail.tools.results import Noted


class _Tolerant(GenerateJsonSchema):
    """A field of a type that has no schema declares nothing, and the other fields still count."""

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}


def schema_of_result(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        hint = inspect.signature(function, eval_str=True).return_annotation
        # In a tuple, as pydantic takes no config beside a bare model.
        wrapped: Any = tuple[_for_pydantic(hint)]  # type: ignore[misc]
        adapter = TypeAdapter(wrapped, config=ConfigDict(arbitrary_types_allowed=True))
        schema = adapter.json_schema(mode="serialization", schema_generator=_Tolerant)
    except Exception as error:  # the tool has run by now, and its result must not be lost
        why = str(error).partition("\n")[0]
        warnings.warn(f"The return type of {function!r} declares nothing: {why}", stacklevel=1)
        return {}
    return {"$defs": schema.get("$defs", {}), "allOf": schema["prefixItems"]}


def _for_pydantic(hint: Any, around: tuple[Any, ...] = ()) -> Any:
    """The hint without `Noted`, and with the kind of `TypedDict` that pydantic takes on 3.11."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Noted:
        return _for_pydantic(args[0], around)
    if hint is Noted or hint in around:
        return Any
    is_named_tuple = isinstance(hint, type) and issubclass(hint, tuple) and hasattr(hint, "_fields")
    if is_typeddict(hint) or is_named_tuple or is_dataclass(hint):
        hints = get_type_hints(hint, include_extras=True)
        fields = {name: _for_pydantic(each, (*around, hint)) for name, each in hints.items()}
        # A class with no `TypedDict` inside stays as it is, and keeps its aliases.
        if is_typeddict(hint) or fields != hints:
            return TypedDict(hint.__name__, fields)  # type: ignore[operator]
    changed = args if origin is Literal else tuple(_for_pydantic(each, around) for each in args)
    if all(new is old for new, old in zip(changed, args, strict=True)):
        return hint
    generic: Any = Union if origin is UnionType else origin
    return generic[changed if len(changed) > 1 else changed[0]]
