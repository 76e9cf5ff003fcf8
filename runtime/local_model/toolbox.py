"""What the tools' own examples teach: which tools a question resembles, and how ids look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from handrail.runtime.local_model.conversation import Step
from handrail.runtime.local_model.likeness import FILLER, Text, cosine, likeness
from handrail.runtime.local_model.mentions import Shape, find_mentions, shape_of
from handrail.runtime.local_model.periods import Period, read_period
from handrail.runtime.local_model.words import is_about_speaker, refers_back, terms
from handrail.tools.definition import Tool
from handrail.tools.ranking import Embedder

NO_TOOL = "small_talk"
SMALL_TALK = ("Hello!", "谢谢", "Thanks, bye", "你好", "What are you for?", "你会做什么？")
_NUDGE = 0.1


@dataclass(frozen=True)
class Question:
    text: str
    period: Period | None
    mentions: Mapping[Shape, Sequence[str]]
    about_speaker: bool
    refers_back: bool
    terms: frozenset[str]
    """Its words, with each id, name and period replaced by its kind."""

    @property
    def mentioned(self) -> list[str]:
        return [value for values in self.mentions.values() for value in values]


@dataclass(frozen=True)
class Example:
    question: Question
    arguments: Mapping[str, Any]


class Toolbox:
    def __init__(self, tools: Sequence[Tool], today: date) -> None:
        self.tools, self.by_name = tools, {tool.name: tool for tool in tools}
        self._today = today
        self._values = _example_values(tools)
        self._familiar = self._vocabulary()
        self._examples = {
            tool.name: [Example(self.read(text), given) for text, given in tool.examples.items()]
            for tool in tools
        }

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

    def people_found(self, step: Step) -> tuple[str, list[str]]:
        """The name that the step was given, if any, and the ids that it found for it."""
        ids = {parameter for tool in self.tools for parameter in tool.identifiers}
        tool = self.by_name.get(step.tool)
        for parameter, name in step.arguments.items():
            if tool and self.shapes(tool, parameter) == {Shape.NAME}:
                return str(name), [value for key in ids for value in step.values(key)]
        return "", []

    def shortest(self, parameter: str) -> int:
        return min(map(len, self._values.get(parameter, [])), default=1)

    def scores(self, question: Question, embedder: Embedder | None) -> dict[str, float]:
        labelled = [(name, e.question) for name, each in self._examples.items() for e in each]
        labelled += [(tool.name, self.read(t)) for tool in self.tools for t in _purposes(tool)]
        labelled += [(NO_TOOL, self.read(text)) for text in SMALL_TALK]
        scores = likeness(_text(question), [(name, _text(q)) for name, q in labelled], embedder)
        for tool in self.tools:
            if any(keyword.lower() in question.text.lower() for keyword in tool.keywords):
                scores[tool.name] += _NUDGE
        return scores

    def nearest(self, question: Question, tool: Tool) -> list[Example]:
        examples = self._examples[tool.name]
        return sorted(examples, key=lambda each: -cosine(question.terms, each.question.terms))

    def signs(self, parameter: str, value: object = None, least: int = 1) -> set[str]:
        """The words that examples use only when they pass this parameter, or this value for it."""
        seen: dict[bool, list[str]] = {True: [], False: []}
        for tool in self.tools:
            if parameter in tool.properties:
                for example in self._examples[tool.name]:
                    given = example.arguments.get(parameter)
                    passed = given is not None and value in (None, given)
                    seen[passed] += example.question.terms
        own = {t for t in seen[True] if seen[True].count(t) >= least} - {*seen[False], *FILLER}
        return {t for t in own if len(t) > 1 and t[0] != "<" and not set(t) & set("的了")}

    def _vocabulary(self) -> set[str]:
        text = " ".join(x for t in self.tools for x in (*_purposes(t), t.returns, *t.examples))
        named = [n for t in self.tools for n in t.properties if self.shapes(t, n)]
        for value in {value for name in named for value in self._values.get(name, [])}:
            text = text.replace(value, " ")
        return terms(text)


def _text(question: Question) -> Text:
    """The question without its ids' digits, which would drown the words around them."""
    text = question.text
    for code in question.mentions[Shape.CODE]:
        text = text.replace(code, "#1")
    return text, question.terms


def _purposes(tool: Tool) -> list[str]:
    return [f"{tool.name.replace('_', ' ')} {tool.purpose}", *tool.keywords]


def _example_values(tools: Sequence[Tool]) -> dict[str, list[str]]:
    """The examples' values by parameter, so that tools which share one learn from each other."""
    values: dict[str, list[str]] = {}
    for tool in tools:
        for arguments in tool.examples.values():
            for parameter, value in arguments.items():
                items = value if isinstance(value, list) else [value]
                values.setdefault(parameter, []).extend(map(str, items))
    return values
