"""How often the ranking offers the right tool, on a team's own tools and questions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from handrail.evals.files import listed, read_json, read_questions_as
from handrail.storage.errors import InputError
from handrail.tools.ranking import Embedder, Ranker, entry_for


class ToolSpec(BaseModel):
    name: str = Field(min_length=1)
    description: str | None = None
    parameters: dict[str, Any] | None = Field(
        None, validation_alias=AliasChoices("parameters", "inputSchema", "input_schema")
    )

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, value: object) -> object:
        """OpenAI's format wraps a tool as {"type": "function", "function": {...}}."""
        return value.get("function", value) if isinstance(value, dict) else value


class Question(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    question: str = Field(min_length=1)
    tools: Annotated[list[str], BeforeValidator(listed)] = Field(
        min_length=1, validation_alias=AliasChoices("tool", "tools")
    )


@dataclass(frozen=True)
class Ranked:
    question: Question
    offered: list[str]

    @property
    def missed(self) -> list[str]:
        return [name for name in self.question.tools if name not in self.offered]


def read_tools(path: Path) -> list[ToolSpec]:
    should_be = "a JSON list of tools, each with a `name` and a `description`"
    tools = read_json(list[ToolSpec], path, should_be)
    if not tools:
        raise InputError(f"{path} holds no tools.")
    [(name, count)] = Counter(tool.name for tool in tools).most_common(1)
    if count > 1:
        raise InputError(f"{path} has {count} tools named {name!r}.")
    return tools


def read_questions(path: Path, tools: Sequence[ToolSpec]) -> list[Question]:
    names = {tool.name for tool in tools}
    questions = read_questions_as(Question, path)
    for place, question in questions:
        if unknown := [name for name in question.tools if name not in names]:
            raise InputError(f"{place}: the tools file has no tool named {unknown[0]!r}.")
    return [question for _, question in questions]


def route(
    tools: Sequence[ToolSpec],
    questions: Sequence[Question],
    examples: Sequence[Question],
    embedder: Embedder | None,
    top: int,
) -> list[Ranked]:
    examples_of = defaultdict(list)
    for example in examples:
        for name in example.tools:
            examples_of[name].append(example.question)
    entries = [
        entry_for(tool.name, tool.description or "", tool.parameters, examples_of[tool.name])
        for tool in tools
    ]
    rankings = Ranker(entries, embedder).rank_all([asked.question for asked in questions])
    return [
        Ranked(question, [name for name, _ in ranking[:top]])
        for question, ranking in zip(questions, rankings, strict=True)
    ]


def summary(outcomes: Sequence[Ranked]) -> dict[str, float]:
    """A question that needs several tools counts only if all of them are offered."""
    count = len(outcomes)
    return {
        "questions": count,
        "recall": round(sum(not outcome.missed for outcome in outcomes) / count, 4),
        "mean_offered": round(sum(len(outcome.offered) for outcome in outcomes) / count, 2),
    }
