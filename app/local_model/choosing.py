"""The first step: the model picks a call from the shortlist, or none, in constrained JSON."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from handrail.graph.model.exchange import Call
from handrail.local_model.options import Option
from handrail.local_model.prompt import Prompt, fitting, shown, system, user
from handrail.local_model.toolbox import Question, Toolbox
from handrail.tools.definition import Tool

NO_TOOL = "small_talk"
_SMALL_TALK = ("Hello!", "谢谢")


def choice_prompt(
    toolbox: Toolbox, question: Question, options: Sequence[Option], today: date, *, must_call: bool
) -> Prompt:
    signatures = [_signature(tool) for tool in toolbox.group_of(options[0].tool)]
    instructions = [
        'Pick the tool for each request. Reply in JSON: {"tool_name":{arguments}}. The tools:',
        *signatures,
        f"{NO_TOOL}(): Greetings, thanks, or anything that no tool is for.",
    ]
    prefix = [system("\n".join(instructions))]
    for greeting in _SMALL_TALK:
        prefix += shown(greeting, _written(NO_TOOL, {}))

    rest = []
    for option in reversed(options):  # the likeliest stands last, where it weighs most
        count = 2 if option is options[0] and (option.open or len(options) == 1) else 1
        for example in reversed(option.examples[:count]):
            given = {key: value for key, value in example.arguments.items() if key in option.open}
            rest += shown(example.question.text, _written(option.tool.name, given))
    rest.append(user(question.text + _reminder(question, options[0], today)))

    schemas = [_object({o.tool.name: _object(o.open, o.required)}) for o in options]
    if not must_call:
        schemas.append(_object({NO_TOOL: _object({})}))
    return Prompt(prefix, rest, fitting({"anyOf": schemas}))


def read_choice(content: str, options: Sequence[Option]) -> Call | None:
    [(name, written)] = json.loads(content).items()
    for option in options:
        if option.tool.name == name:
            return Call(name, json.dumps({**option.settled, **written}, ensure_ascii=False))
    return None


def _signature(tool: Tool) -> str:
    properties = tool.parameters.get("properties", {})
    line = f"{tool.name}({', '.join(properties)}): {tool.use_when}"
    if tool.examples:
        return line
    described = {name: p["description"] for name, p in properties.items() if "description" in p}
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
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
        "additionalProperties": False,
    }
