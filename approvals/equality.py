"""When two calls are equal: by value, with defaults filled in, so 40 is 40.0 and "40.00"."""

import hashlib
import json
from collections.abc import Mapping
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from handrail.tools.calls import ToolCall
from handrail.tools.definition import InvalidArguments, Tool

Arguments = Mapping[str, Any]

_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def are_equal(tool: Tool, one: Arguments, other: Arguments) -> bool:
    return _values(tool, one) == _values(tool, other)


def have_same_identity(tool: Tool, one: Arguments, other: Arguments) -> bool:
    return _identity(tool, one) == _identity(tool, other)


def subject_of(call: ToolCall) -> str:
    """A digest that calls with the same identity share, to find and lock their requests by.

    It leaves out defaults and empty values, so it stays the same when a tool gains an optional
    argument. Calls that share it may still differ.
    """
    tool = call.tool
    stated = {
        name: value
        for name, value in _identity(tool, call.args).items()
        if not _is_default(tool, call.args, name)
    }
    parts = [call.context.tenant, call.context.user_id, tool.name, _without_empty(stated)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _is_default(tool: Tool, arguments: Arguments, name: str) -> bool:
    """By value too: with a default of "1.5", a call that gives "1.50" states nothing new."""
    default = tool.properties.get(name, {}).get("default")
    return arguments.get(name) == default or (
        default is not None and are_equal(tool, arguments, {**arguments, name: default})
    )


def _identity(tool: Tool, arguments: Arguments) -> dict[str, Any]:
    values = _values(tool, arguments)
    return values if tool.identity is None else {name: values.get(name) for name in tool.identity}


def _values(tool: Tool, arguments: Arguments) -> dict[str, Any]:
    try:
        arguments = tool.validator(arguments)
    except InvalidArguments:  # stored before the tool changed: compare what it still takes
        arguments = {name: value for name, value in arguments.items() if name in tool.properties}
    return dict(_by_value(arguments))


def _by_value(value: Any) -> Any:
    if isinstance(value, BaseModel | Mapping):
        return {str(name): _by_value(item) for name, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_by_value(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_by_value, value), key=repr)
    if type(value) in (int, float, Decimal):
        return ("number", str(_EXACT.normalize(Decimal(str(value)))) if value else 0)
    plain = to_jsonable_python(value)
    return _by_value(plain) if isinstance(plain, dict) else plain


def _without_empty(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: kept for name, item in value.items() if (kept := _without_empty(item))}
    return [_without_empty(item) for item in value] if isinstance(value, list) else value
