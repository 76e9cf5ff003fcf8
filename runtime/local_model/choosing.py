"""The first step: the model picks a call from the shortlist, or none, in constrained JSON."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from handrail.graph.model.exchange import Call, Request
from handrail.runtime.local_model.options import Option
from handrail.runtime.local_model.prompt import prompt
from handrail.runtime.local_model.shortlist import Shortlist
from handrail.runtime.local_model.toolbox import NO_TOOL, SMALL_TALK, Question
from handrail.tools.definition import Tool


def choice_prompt(listed: Shortlist, today: date) -> Request:
    question, options = listed.question, listed.options
    instructions = [
        'Pick the tool for each request. Reply in JSON: {"tool_name":{arguments}}. The tools:',
        *(_signature(option.tool) for option in options),
    ]
    schemas = [_object({o.tool.name: _object(o.open, o.required)}) for o in options]
    examples = []
    if not listed.must_call:
        instructions.append(f"{NO_TOOL}(): Greetings, thanks, or anything that no tool is for.")
        schemas.append(_object({NO_TOOL: _object({})}))
        examples.append((SMALL_TALK[0], _written(NO_TOOL, {})))
    for option in reversed(options):  # the likeliest stands last, where it weighs most
        count = 2 if option is options[0] and (option.open or len(options) == 1) else 1
        for example in reversed(option.examples[:count]):
            given = {key: value for key, value in example.arguments.items() if key in option.open}
            examples.append((example.question.text, _written(option.tool.name, given)))
    asked = question.text + _reminder(question, options[0], today)
    return prompt("\n".join(instructions), asked, {"anyOf": schemas}, examples)


def read_choice(content: str, options: Sequence[Option]) -> Call | None:
    [(name, written)] = json.loads(content).items()
    return next((option.call(written) for option in options if option.tool.name == name), None)


def _signature(tool: Tool) -> str:
    line = f"{tool.name}({', '.join(tool.properties)}): {tool.purpose}"
    if tool.examples:
        return line
    described = {n: p["description"] for n, p in tool.properties.items() if "description" in p}
    return " ".join([line, *(f"{name}: {text}" for name, text in described.items())])


def _reminder(question: Question, option: Option, today: date) -> str:
    """What the model must choose from and can't see in the question."""
    notes = []
    for name, schema in option.open.items():
        if schema.get("format") == "date":
            notes.append(f"today is {today}")
        values = [str(value) for value in schema.get("enum", ())]
        if name in option.tool.identifiers and any(v not in question.text for v in values):
            notes.append(f"{name} is one of {', '.join(values)}")
    return f" ({'; '.join(dict.fromkeys(notes))})" if notes else ""


def _written(name: str, arguments: Mapping[str, Any]) -> str:
    return json.dumps({name: arguments}, ensure_ascii=False, separators=(",", ":"), default=str)


def _object(properties: Mapping[str, Any], required: Sequence[str] | None = None) -> dict[str, Any]:
    needed = {"required": list(properties if required is None else required)}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}
