"""An agent's tools, checked as a set at start-up."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping

from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.people import Person
from handrail.tools.definition import Tool

# "use list_my_orders" and "call find_user_by_name first" refer to tools; "use start_date" doesn't.
_REFERENCE = re.compile(r"\b(?:[Uu]se|[Cc]all|[Ss]ee|[Tt]ry) `?([a-z][a-z0-9]*(?:_[a-z0-9]+)+)")


class ConfusableTools(UserWarning):
    """Two names so alike that a model will mix them up."""


class Registry(Mapping[str, Tool]):
    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools: dict[str, Tool] = {}
        for tool in tools:
            if not isinstance(tool, Tool):
                raise SetupError(f"{tool!r} is not a tool: decorate it with @tool.")
            if tool.name in self._tools:
                raise SetupError(f"Two tools are named {tool.name}.")
            self._tools[tool.name] = tool

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def permitted(self, person: Person) -> list[Tool]:
        return [tool for tool in self.values() if tool.permits(person)]

    def check(self) -> None:
        for tool in self.values():
            if missing := references(tool) - self.keys():
                raise SetupError(f"Tool {tool.name} refers to {min(missing)}, which doesn't exist.")
        names = list(self)
        for index, name in enumerate(names):
            for other in difflib.get_close_matches(name, names[:index], cutoff=0.88):
                # A description that points to its twin tells the model how they differ.
                if other not in references(self[name]) and name not in references(self[other]):
                    warnings.warn(
                        f"Tools {other} and {name} are easily confused: rename one, or say in "
                        "not_when which to use.",
                        ConfusableTools,
                        stacklevel=2,
                    )


def references(tool: Tool) -> set[str]:
    properties = tool.parameters.get("properties", {})
    text = " ".join([tool.description, *(p["description"] for p in properties.values())])
    return (set(_REFERENCE.findall(text)) - set(properties)) | set(tool.helpers)
