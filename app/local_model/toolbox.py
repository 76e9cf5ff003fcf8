"""What the tools' own examples teach: which tools a question resembles, and how ids look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from handrail.local_model.likeness import FILLER, Likeness, cosine
from handrail.local_model.mentions import Shape, find_mentions, shape_of
from handrail.local_model.periods import Period, read_period
from handrail.local_model.words import is_about_speaker, refers_back, terms
from handrail.tools.definition import Tool

_GROUP_SIZE = 8  # tools that the model is told of at once
_NUDGE = 0.1
_FEW_UNGROUPED = 3  # up to this many tools without a group join every group


@dataclass(frozen=True)
class Question:
    text: str
    period: Period | None
    mentions: Mapping[Shape, Sequence[str]]
    about_speaker: bool
    refers_back: bool
    terms: frozenset[str]
    """Its words, with each id, name and period replaced by its kind."""


@dataclass(frozen=True)
class Example:
    question: Question
    arguments: Mapping[str, Any]


class Toolbox:
    def __init__(self, tools: Sequence[Tool], today: date) -> None:
        self.tools = tools
        self._today = today
        self._values = _example_values(tools)
        self._familiar = self._vocabulary()
        self._examples = {
            tool.name: [Example(self.read(text), given) for text, given in tool.examples.items()]
            for tool in tools
        }
        labelled = [
            (name, example.question.terms)
            for name, examples in self._examples.items()
            for example in examples
        ]
        labelled += [
            (tool.name, frozenset(terms(text))) for tool in tools for text in _purposes(tool)
        ]
        self._likeness = Likeness(labelled)

    def read(self, text: str) -> Question:
        period, rest = read_period(text, self._today)
        mentions = find_mentions(rest, self._familiar)
        for value in sorted((v for values in mentions.values() for v in values), key=len)[::-1]:
            rest = rest.replace(value, " ")
        person = mentions[Shape.HANDLE] or mentions[Shape.NAME]
        about_speaker = is_about_speaker(text) and not person
        kinds = {
            "code": any(len(code) >= 5 for code in mentions[Shape.CODE]),
            "person": person,
            "period": period,
            "speaker": about_speaker,
        }
        found = terms(rest) | {f"<{kind}>" for kind, present in kinds.items() if present}
        return Question(text, period, mentions, about_speaker, refers_back(text), frozenset(found))

    def shapes(self, tool: Tool, parameter: str) -> set[Shape]:
        """How the parameter's values look; nothing, if the model writes them freely."""
        values = self._values.get(parameter, [])
        shapes = {shape for value in values if (shape := shape_of(value))}
        if parameter in tool.identifiers:
            return shapes or set(Shape)
        is_a_person = "name" in parameter and Shape.NAME in shapes and not "".join(values).isascii()
        return {Shape.NAME} if is_a_person else set()

    def shortest(self, parameter: str) -> int:
        return min(map(len, self._values.get(parameter, [])), default=1)

    def scores(self, question: Question) -> dict[str, float]:
        scores = self._likeness.scores(question.terms)
        for tool in self.tools:
            if any(keyword.lower() in question.text.lower() for keyword in tool.keywords):
                scores[tool.name] += _NUDGE
            if tool.is_write:  # in doubt, look rather than change
                scores[tool.name] -= _NUDGE
        return scores

    def nearest(self, question: Question, tool: Tool) -> list[Example]:
        return sorted(
            self._examples[tool.name],
            key=lambda example: -cosine(question.terms, example.question.terms),
        )

    def signs(self, parameter: str, value: object = None) -> set[str]:
        """The words that examples use only when they pass this parameter, or this value for it."""
        seen: dict[bool, set[str]] = {True: set(), False: set()}
        for tool in self.tools:
            if parameter in tool.parameters.get("properties", {}):
                for example in self._examples[tool.name]:
                    given = example.arguments.get(parameter)
                    passed = given is not None and value in (None, given)
                    seen[passed] |= example.question.terms
        return {t for t in seen[True] - seen[False] - FILLER if len(t) > 1 and t[0] != "<"}

    def group_of(self, chosen: Tool) -> list[Tool]:
        """The same tools for every question that leads here, so that their prompt is read once."""
        ungrouped = [tool for tool in self.tools if not tool.group]
        members = [tool for tool in self.tools if tool.group == chosen.group]
        start = members.index(chosen) // _GROUP_SIZE * _GROUP_SIZE
        joining = ungrouped if chosen.group and len(ungrouped) <= _FEW_UNGROUPED else []
        return members[start : start + _GROUP_SIZE] + joining

    def _vocabulary(self) -> set[str]:
        text = " \n".join(
            " \n".join([*_purposes(tool), tool.returns, *tool.examples]) for tool in self.tools
        )
        people_and_codes = {
            value
            for tool in self.tools
            for parameter in tool.parameters.get("properties", {})
            if self.shapes(tool, parameter)
            for value in self._values.get(parameter, [])
        }
        for value in sorted(people_and_codes, key=len, reverse=True):
            text = text.replace(value, " ")
        return terms(text)


def _purposes(tool: Tool) -> list[str]:
    return [f"{tool.name.replace('_', ' ')} {tool.use_when}", *tool.keywords]


def _example_values(tools: Sequence[Tool]) -> dict[str, list[str]]:
    """By parameter name, so that tools which share a parameter learn from each other."""
    values: dict[str, list[str]] = {}
    for tool in tools:
        for arguments in tool.examples.values():
            for parameter, value in arguments.items():
                items = value if isinstance(value, list) else [value]
                values.setdefault(parameter, []).extend(map(str, items))
    return values
