"""An agent's tools, checked as a set at start-up."""

import difflib
import warnings
from collections.abc import Iterable

from handrail.storage.errors import SetupError
from handrail.storage.people import Person
from handrail.tools.definition import Tool


class ConfusableTools(UserWarning):
    """Two names so alike that a model will mix them up."""


class Registry(dict[str, Tool]):
    """Tools by name, in the order in which the agent lists them."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        for tool in tools:
            if not isinstance(tool, Tool):
                raise SetupError(_how_to_make_a_tool(tool))
            if tool.name in self:
                advice = " To use yours, leave it out of general_tools." * (tool.group == "general")
                raise SetupError(f"Two tools are named {tool.name}.{advice}")
            self[tool.name] = tool

    def permitted(self, person: Person) -> list[Tool]:
        return [tool for tool in self.values() if tool.permits(person)]

    def check(self) -> None:
        for tool in self.values():
            if missing := tool.references - self.keys():
                raise SetupError(f"Tool {tool.name} refers to {min(missing)}, which doesn't exist.")
        # Foreign names aren't compared with each other: an API has hundreds, named by its makers.
        names = sorted(self, key=lambda name: not self[name].is_foreign)
        for index, name in enumerate(names):
            if self[name].is_foreign:
                continue
            for other in difflib.get_close_matches(name, names[:index], cutoff=0.88):
                # A description that points to its twin tells the model how they differ.
                if other not in self[name].references and name not in self[other].references:
                    warnings.warn(
                        f"Tools {other} and {name} are easily confused: rename one, or say in "
                        "not_when which to use.",
                        ConfusableTools,
                        stacklevel=2,
                    )


def _how_to_make_a_tool(thing: object) -> str:
    if isinstance(thing, list | tuple):
        return "A list stands among the tools: unpack it, as in tools=[*shipped_tools(), mine]."
    name = getattr(thing, "__name__", None) or getattr(thing, "name", None) or repr(thing)
    if hasattr(thing, "tool_call_schema"):
        return f"{name} is a LangChain tool: pass it through langchain_tools()."
    return f"{name} is not a tool: decorate it with @tool."
