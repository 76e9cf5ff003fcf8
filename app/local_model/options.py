"""The calls that the model may make for one question, with every value that code can pin down."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.local_model.conversation import Conversation
from handrail.local_model.mentions import Shape
from handrail.local_model.periods import Period
from handrail.local_model.toolbox import Example, Question, Toolbox
from handrail.local_model.words import terms
from handrail.tools.definition import Tool

_MOST_VALUES = 5
_LONGEST_TEXT = 120  # a small model that starts to repeat itself doesn't stop
_CLAUSE_END = re.compile(r"[,.;:!?](?!\w)|[，。；：！？]|\bbecause\b|因为")


@dataclass
class Option:
    tool: Tool
    examples: Sequence[Example]
    """The nearest first."""
    settled: dict[str, Any] = field(default_factory=dict)
    """Arguments with one possible value. Writing them out would only take the model time."""
    open: dict[str, Any] = field(default_factory=dict)
    """The schemas of the arguments that the model writes."""
    required: list[str] = field(default_factory=list)

    def restrict(self, name: str, values: Sequence[Any]) -> None:
        schema = self.tool.parameters["properties"][name]
        if schema.get("type") == "array":
            items = {"enum": list(values)}
            self.open[name] = {"type": "array", "items": items, "maxItems": len(values)}
        elif len(values) == 1:
            self.settled[name] = values[0]
            return
        else:
            self.open[name] = {"enum": list(values)}
        self.required.append(name)


@dataclass(frozen=True)
class Options:
    toolbox: Toolbox
    conversation: Conversation
    question: Question

    def for_tool(self, tool: Tool) -> Option | None:
        """None if it needs an id or a name that the conversation doesn't hold."""
        option = Option(tool, self.toolbox.nearest(self.question, tool))
        properties = tool.parameters.get("properties", {})
        dates = self._dates(tool)
        for name, schema in properties.items():
            required = name in tool.parameters.get("required", ())
            if shapes := self.toolbox.shapes(tool, name):
                if Shape.NAME not in shapes and Shape.HANDLE in shapes and self._names_someone():
                    return None
                values = self._identifiers(name, schema, shapes, required)
                if values:
                    option.restrict(name, values)
                elif required:
                    return None
            elif name in dates:
                option.restrict(name, dates[name])
            elif named := self._named_values(name, schema):
                option.restrict(name, named)
            elif required:
                option.open[name] = _bounded(schema)
                option.required.append(name)
            else:
                self._offer_if_called_for(option, name, schema)
        return option

    def _names_someone(self) -> bool:
        """Then that person is meant, and not the caller or whoever came up before."""
        mentions = self.question.mentions
        return bool(mentions[Shape.NAME]) and not mentions[Shape.HANDLE]

    def _identifiers(
        self, name: str, schema: Mapping[str, Any], shapes: set[Shape], required: bool
    ) -> list[Any]:
        caller = self.conversation.caller
        callers = [caller] if caller and shapes == {Shape.HANDLE} else []
        found = [value for step in self.conversation.turn.steps for value in step.values(name)]
        values = self._mentioned(self.question, name, shapes) or list(dict.fromkeys(found))
        if not values and self.question.about_speaker:
            values = callers
        if not values and (required or self.question.refers_back):
            values = self._remembered(name, shapes) or callers
        schema = schema.get("items", schema)
        if schema.get("type") == "integer":
            return [int(value) for value in values if value.isdecimal()][:_MOST_VALUES]
        return values[:_MOST_VALUES]

    def _mentioned(self, question: Question, name: str, shapes: set[Shape]) -> list[str]:
        label = re.escape(name).replace("_", "[_ ]")
        if labelled := re.search(rf'{label}"? ?[:=] ?"?([\w.@-]*\w)', question.text, re.I | re.A):
            return [labelled[1]]
        shortest = min(3, self.toolbox.shortest(name))  # "the 2 orders" names no order
        values = [
            value
            for shape in Shape
            if shape in shapes
            for value in question.mentions[shape]
            if shape is not Shape.CODE or len(value) >= shortest
        ]
        return list(dict.fromkeys(values))

    def _remembered(self, name: str, shapes: set[Shape]) -> list[str]:
        """What "it" or "her" can mean: the values from the latest turn that had any."""
        for turn in self.conversation.earlier:
            for step in reversed(turn.steps):
                given = step.arguments.get(name)
                if values := [str(given)] if isinstance(given, str | int) else step.values(name):
                    return values
            if values := self._mentioned(self.toolbox.read(turn.question), name, shapes):
                return values
        return []

    def _dates(self, tool: Tool) -> dict[str, list[str]]:
        properties = tool.parameters.get("properties", {})
        names = [name for name, schema in properties.items() if schema.get("format") == "date"]
        period = self.question.period
        if len(names) == 2:
            if not period and not tool.is_write and names[0] in tool.parameters.get("required", ()):
                today = self.conversation.today
                period = Period(today.replace(month=1, day=1), today)
            return {names[0]: [str(period.first)], names[1]: [str(period.last)]} if period else {}
        days = sorted({str(period.first), str(period.last)}) if period else []
        return dict.fromkeys(names, days) if days else {}

    def _named_values(self, name: str, schema: Mapping[str, Any]) -> list[Any]:
        """The choices that the question names, outright or in an example's words (已发货)."""
        choices, asked = schema.get("enum", ()), self.question.terms
        if outright := [
            value for value in choices if terms(str(value)) and terms(str(value)) <= asked
        ]:
            return outright
        return [value for value in choices if len(self.toolbox.signs(name, value) & asked) >= 2]

    def _offer_if_called_for(self, option: Option, name: str, schema: Mapping[str, Any]) -> None:
        """An optional argument that is always offered is always filled in."""
        examples = option.tool.examples.items()
        quoted = [str(given[name]) in text for text, given in examples if name in given]
        if quoted and all(quoted) and schema.get("type") == "string" and "enum" not in schema:
            # The user's own words, such as a reason: it may be one of their clauses.
            if clauses := self._asides():
                option.open[name] = {"enum": clauses}
            return
        if not examples or self.toolbox.signs(name) & self.question.terms:
            option.open[name] = _bounded(schema)

    def _asides(self) -> list[str]:
        """The question's clauses, apart from the one that names what it is about."""
        clauses = list(filter(None, _CLAUSE_END.split(self.question.text)))
        if len(clauses) < 2:
            return []
        for code in self.question.mentions[Shape.CODE]:
            clauses = [clause.rpartition(code)[2] for clause in clauses]
        return [c.strip() for c in clauses if 2 < len(c.strip()) <= _LONGEST_TEXT][:_MOST_VALUES]


def _bounded(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a schema that llama.cpp can enforce. The guardrail checks the rest."""
    kept = {key: value for key, value in schema.items() if key not in ("description", "pattern")}
    if kept.get("type") == "string" and not kept.keys() & {"enum", "const", "format"}:
        kept["maxLength"] = min(kept.get("maxLength", _LONGEST_TEXT), _LONGEST_TEXT)
    if "items" in kept:
        kept["items"] = _bounded(kept["items"])
    return kept
