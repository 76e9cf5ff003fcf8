"""The calls that the model may make for one question, with every value that code can pin down."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.graph.model.exchange import Call
from handrail.runtime.local_model.conversation import Conversation, Step
from handrail.runtime.local_model.mentions import Shape
from handrail.runtime.local_model.periods import Period
from handrail.runtime.local_model.toolbox import Example, Question, Toolbox
from handrail.runtime.local_model.words import doubts_a_state, is_hedged, terms
from handrail.tools.definition import Tool

AND = r"(?:,? and |, ?| ?[和与跟及、，] ?)"
_MOST_VALUES = 5
_LONGEST_TEXT = 120  # a small model that starts to repeat itself doesn't stop
_POINTING = terms("it that this 它 那 这 吧")
_COURTESY = terms("one then please ok yes just now 就 个 把 好的 请")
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

    def call(self, written: Mapping[str, Any]) -> Call:
        return Call(self.tool.name, json.dumps({**self.settled, **written}, ensure_ascii=False))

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
    sources: Sequence[Step]
    """The steps whose results may supply an id."""

    def for_tool(self, tool: Tool, *, filtered: bool = True) -> Option | None:
        """None if it needs an id or a name that the conversation doesn't hold."""
        option = Option(tool, self.toolbox.nearest(self.question, tool))
        dates = self._dates(tool)
        for name, schema in tool.properties.items():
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
            elif not (filtered or required):
                continue
            elif name in ("query", "question") and required and not tool.is_write:
                option.settled[name] = self.question.text[: schema.get("maxLength")]
            elif named := self._named_values(tool, name):
                option.restrict(name, named)
            elif required:
                option.open[name] = _bounded(schema)
                option.required.append(name)
            else:
                self._offer_if_called_for(option, name, schema)
        return option

    def first_read(self, tools: Sequence[Tool]) -> list[Option]:
        """The first possible read, unfiltered: "cancel it" must not list the cancelled ones."""
        possible = (self.for_tool(tool, filtered=False) for tool in tools if not tool.is_write)
        return list(filter(None, possible))[:1]

    def is_search(self, option: Option) -> bool:
        return self.question.text in option.settled.values()

    def wants(self, write: Option) -> bool:
        """Whether the user asked outright for this write, and singled out its record."""
        tool, question = write.tool, self.question
        # "Cancel it" means the record just discussed. "Cancel the dearest" may not.
        known = _COURTESY.union(_POINTING, *(example.question.terms for example in write.examples))
        says_more = any(len(term) != 2 for term in question.terms - known)  # pairs may be chance
        only_points = question.terms & _POINTING and not says_more
        for name in [*write.settled, *write.required]:
            schema = tool.properties[name]
            if name in tool.identifiers and name in write.settled:
                value = str(write.settled[name])
                if not (value in [*question.mentioned, self.conversation.caller] or only_points):
                    return False
            elif name in tool.identifiers:
                values = write.open[name].get("items", write.open[name])["enum"]
                one = "|".join(re.escape(str(value)) for value in values)
                if not re.search(rf"({one})(?:{AND}({one})){{{len(values) - 1}}}", question.text):
                    return False
            elif "enum" in schema and not self._named_values(tool, name):
                return False
        return not is_hedged(question.text)

    def _names_someone(self) -> bool:
        """Whether the question names a person, so that the caller or an old id is not meant."""
        mentions = self.question.mentions
        return bool(mentions[Shape.NAME]) and not mentions[Shape.HANDLE]

    def _identifiers(
        self, name: str, schema: Mapping[str, Any], shapes: set[Shape], required: bool
    ) -> list[Any]:
        caller = self.conversation.caller
        callers = [caller] if caller and shapes == {Shape.HANDLE} else []
        found = [value for step in self.sources for value in step.values(name)]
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
        found = [(s, value) for s in Shape if s in shapes for value in question.mentions[s]]
        return [*dict.fromkeys(v for s, v in found if s is not Shape.CODE or len(v) >= shortest)]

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
        names = [name for name, schema in tool.properties.items() if schema.get("format") == "date"]
        period = self.question.period
        if len(names) == 2:
            if not period and not tool.is_write and names[0] in tool.parameters.get("required", ()):
                today = self.conversation.today
                period = Period(today.replace(month=1, day=1), today)
            return {names[0]: [str(period.first)], names[1]: [str(period.last)]} if period else {}
        days = sorted({str(period.first), str(period.last)}) if period else []
        return dict.fromkeys(names, days) if days else {}

    def _named_values(self, tool: Tool, name: str) -> list[Any]:
        """The choices that the question names, outright or in an example's words (已发货)."""
        choices, text = tool.properties[name].get("enum", ()), self.question.text.lower()
        if doubts_a_state(text):
            return []
        # "Which can I cancel?" names a write, and not the state that it leads to.
        verbs = " ".join(word for t in self.toolbox.tools if t.is_write for word in t.keywords)
        asked = self.question.terms - terms(verbs)
        least = 2 if tool.is_write else 1  # one example's words may be beside the point
        spelt = [v for v in choices if str(v).lower() in re.findall(r"[\w-]+", text, re.ASCII)]
        named = [v for v in choices if v in spelt or set() < terms(str(v)) <= asked]
        taught = [v for v in choices if self.toolbox.signs(name, v, least) & asked]
        # For a read, examples outrank a shared stem: "waiting on approval" is not APPROVED.
        return (named or taught) if spelt or tool.is_write else (taught or named)

    def _offer_if_called_for(self, option: Option, name: str, schema: Mapping[str, Any]) -> None:
        """Offer an optional argument only on a hint, as the model fills in all that it gets."""
        examples = option.tool.examples.items()
        quoted = [str(given[name]) in text for text, given in examples if name in given]
        if quoted and all(quoted) and schema.get("type") == "string" and "enum" not in schema:
            # The user's own words, such as a reason: it may be one of their clauses.
            if clauses := self._asides():
                option.open[name] = {"enum": clauses}
            return
        hinted = self.toolbox.signs(name) & self.question.terms
        if not examples or (hinted and "enum" not in schema):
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
