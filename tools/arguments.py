"""Reads the JSON of a call's arguments, in the types of the tool's schema.

A value may come as text, such as "5" or '["A", "B"]'.
Qwen's XML calls have no types at all, and several models write lists and objects as JSON text.
"""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from handrail.tools.schemas import fields_in

Schema = Mapping[str, Any]

_MAX_NESTING = 20
_PYTHON_LITERALS = {"True": "true", "False": "false", "None": "null"}


def read_arguments(text: str, schema: Schema) -> dict[str, Any] | None:
    """A JSON object that can be stored and sent back, or None. Broken JSON is never repaired."""
    with suppress(ValueError, ArithmeticError, RecursionError):
        written = _read_json(text.strip() or "null")
        arguments = {} if written is None else _decoded(written, [schema])
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
        if isinstance(arguments, dict) and _nesting(arguments) <= _MAX_NESTING:
            return arguments
    return None


def _nesting(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_nesting, value), default=0) if isinstance(value, list) else 0


def _read_json(text: str) -> Any:
    return json.loads(text, parse_int=_integer_or_text, parse_float=Decimal)


def _integer_or_text(digits: str) -> int | str:
    """Storage holds 64 bits. A longer number, such as an id that lacks its quotes, stays text."""
    return int(digits) if len(digits) <= 20 and abs(int(digits)) < 2**63 else digits


def _decoded(value: Any, schemas: list[Any]) -> Any:
    """Text is decoded only where no schema allows text. Validation still judges the result."""
    options = [option for schema in schemas for option in _options(schema)]
    if isinstance(value, str) and options and not any(map(_allows_text, options)):
        with suppress(ValueError):
            value = _read_json(_PYTHON_LITERALS.get(value.strip(), value))
    if isinstance(value, Decimal):  # an amount that a float would round stays text, if it may
        is_rounded = math.isfinite(value) and Decimal(str(float(value))) != value
        takes_text = any("string" in option.get("type", ()) for option in options)
        return str(value) if is_rounded and takes_text else float(value)
    if isinstance(value, list):
        items = [option.get("items") for option in options]
        return [_decoded(item, items) for item in value]
    if isinstance(value, dict):
        return {key: _decoded(item, fields_in(options, key)) for key, item in value.items()}
    return value


def _options(schema: Any) -> list[Schema]:
    """A schema's alternatives. A tool's parameters have no references left to follow."""
    if not isinstance(schema, Mapping):
        return []
    if "type" in schema or "anyOf" not in schema:
        return [schema]
    return [option for each in schema["anyOf"] for option in _options(each)]


def _allows_text(schema: Schema) -> bool:
    if "type" in schema:
        return "string" in schema["type"]  # a name, or a list of names
    return any(isinstance(choice, str) for choice in schema.get("enum", [""]))
