"""Reading an evaluation's files, so that a fault names its line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from handrail.storage.errors import InputError
from handrail.tools.definition import describe_faults

Row = TypeVar("Row", bound=BaseModel)
T = TypeVar("T")

_NEXT_VALUE = re.compile(r"\S")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_json(kind: type[T], path: Path, should_be: str) -> T:
    """A file that is one JSON value."""
    try:
        return TypeAdapter(kind).validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is not {should_be}: {describe_faults(error)}.") from error


def read_rows(model: type[Row], path: Path, noun: str, needs: str) -> list[tuple[str, Row]]:
    """JSON objects one after another, or one list of them. Each comes with its place."""
    rows = []
    for place, value in _values(path):
        try:
            rows.append((f"{path}, {place}", model.model_validate(value)))
        except ValidationError as error:
            raise InputError(
                f"{path}, {place}: {describe_faults(error)}. Each row is an object with {needs}."
            ) from error
    if not rows:
        raise InputError(f"{path} holds no {noun}.")
    return rows


def read_questions_as(model: type[Row], path: Path) -> list[tuple[str, Row]]:
    return read_rows(model, path, "questions", "a `question` and its `tool`")


def listed(value: object) -> object:
    """One name may stand for a list of one, and null for none."""
    return [value] if isinstance(value, str) else [] if value is None else value


def _values(path: Path) -> Iterator[tuple[str, object]]:
    text, decoder = read_text(path), json.JSONDecoder()
    at, line = 0, 1
    while start := _NEXT_VALUE.search(text, at):
        line += text.count("\n", at, start.start())
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deeply nested or too long")
            raise InputError(f"{path}, line {line}: not valid JSON ({cause}).") from error
        if isinstance(value, list):
            yield from ((f"row {number}", row) for number, row in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start.start(), at)
