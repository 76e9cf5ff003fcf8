"""Arguments as the audit log keeps them: what was touched, without what was said."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from pydantic_core import to_jsonable_python

from handrail.storage.sql import to_json
from handrail.tools.definition import Tool

_MAX_CHARS = 64


def args_digest(tool: Tool, arguments: Mapping[str, Any]) -> str:
    """Identifiers, choices, dates and numbers stay. Free text becomes its length."""
    digest = {}
    for name, schema in tool.properties.items():
        if name not in arguments:
            continue
        value = arguments[name]
        if isinstance(value, str) and any(
            o.get("type") == "number" for o in schema.get("anyOf", ())
        ):
            value = _as_number(value)  # a Decimal, which JSON holds as text
        is_fact = (
            name in tool.audited
            or name in tool.identifiers
            or value in schema.get("enum", ())
            or schema.get("format") == "date"
            or isinstance(value, int | float | Decimal | None)
        )
        length = len(str(value))
        shown = is_fact and length <= _MAX_CHARS and name not in tool.private
        digest[name] = value if shown or not length else f"<{length} characters>"
    return to_json(to_jsonable_python(digest))


def _as_number(text: str) -> float | Decimal | str:
    """A JSON number where that is exact. A longer one stays a Decimal, which is written as text."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return float(number) if number.is_finite() and Decimal(str(float(number))) == number else number
