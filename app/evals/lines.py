"""Reading a file of JSON lines, so that a fault names its line."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from handrail.checkpoints.errors import InputError
from handrail.evals.answers import read_text
from handrail.tools.definition import describe_faults

Row = TypeVar("Row", bound=BaseModel)


def read_questions_as(model: type[Row], path: Path) -> dict[str, Row]:
    """Each question, by its place in the file."""
    questions = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        place = f"{path}, line {number}"
        try:
            if line.strip():
                questions[place] = model.model_validate_json(line)
        except ValidationError as error:
            raise InputError(
                f"{place}: {describe_faults(error)}. "
                "Each line should be a JSON object with a `question` and its `tool`."
            ) from error
    if not questions:
        raise InputError(f"{path} holds no questions.")
    return questions


def listed(value: object) -> object:
    """One name may stand for a list of one, and null for none."""
    return [value] if isinstance(value, str) else [] if value is None else value
