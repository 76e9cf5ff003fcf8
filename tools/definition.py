"""`@tool`: a function, and all that Handrail needs to know about it, in one place."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Required, TypedDict, Unpack

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.people import Person
from handrail.tools.parameters import Param, arguments_model, compact_schema
from handrail.tools.words import Words

MAX_DESCRIPTION_CHARS = 1024  # the strictest provider's limit
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class InvalidArguments(ValueError):
    """Its text names each fault, for the model or the person who must correct them."""


class ToolOptions(TypedDict, total=False):
    use_when: Required[str]
    not_when: Required[str]
    returns: Required[str]
    requires: Required[str]
    name: str
    examples: Mapping[str, Mapping[str, Any]]
    roles: Sequence[str]
    group: str
    keywords: Sequence[str]
    helpers: Sequence[str]
    progress: Words
    timeout: float
    write: bool
    preview: Callable[..., Any]
    identity: Sequence[str]
    done_words: Sequence[str]
    transactional: bool
    reconcile: Callable[..., Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool:
    function: Callable[..., Any]
    name: str
    parameters: Mapping[str, Any]
    """The arguments' JSON schema."""
    validator: Callable[[Mapping[str, Any]], dict[str, Any]]
    params: Mapping[str, Param] = field(default_factory=dict)

    use_when: str = ""
    not_when: str = ""
    """When to leave it alone, and which tool to use instead."""
    returns: str = ""
    requires: str = ""

    examples: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Questions with their arguments, for routing and for small models."""
    roles: Sequence[str] = ()
    """Any one of these may use it. With none, everyone may."""
    group: str = ""
    """Tools on one topic, which a page or a small model is offered together."""
    keywords: Sequence[str] = ()
    """Words in a question that are sure signs of this tool."""
    helpers: Sequence[str] = ()
    """Tools that a chain needs before this one, and that are offered with it."""
    progress: Words = ""
    """Shown while it runs, with `{argument}` filled in."""
    timeout: float | None = None

    write: bool = False
    preview: Callable[..., Any] | None = None
    """Read-only. Takes the context and any of the arguments; returns a `Preview` or raises."""
    identity: Sequence[str] | None = None
    """The arguments that make two calls the same action. By default, all."""
    done_words: Sequence[str] = ()
    """How an answer would say that it happened. No answer may, unless it did."""
    transactional: bool = False
    """It changes only `context.db`, so its effect and the ledger commit together."""
    reconcile: Callable[..., Any] | None = None
    """After a crash or timeout: True if it happened, False if it can't have, None if unsure."""

    def __post_init__(self) -> None:
        if fault := next(iter(self._faults()), None):
            raise SetupError(f"Tool {self.name}: {fault}.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The plain function, for unit tests and for other tools."""
        return self.function(*args, **kwargs)

    @cached_property
    def is_write(self) -> bool:
        # Any sign of a write counts, so that one forgotten flag can't skip the approval.
        signs = (self.preview, self.identity, self.done_words, self.transactional, self.reconcile)
        return self.write or any(signs)

    @cached_property
    def identifiers(self) -> tuple[str, ...]:
        return tuple(name for name, param in self.params.items() if param.identifier)

    @cached_property
    def description(self) -> str:
        return (
            f"Use when: {self.use_when}\nNot when: {self.not_when}\n"
            f"Returns: {self.returns}\nRequires: {self.requires}"
        )

    @cached_property
    def wire(self) -> dict[str, Any]:
        """The tool as a provider takes it."""
        function = {"name": self.name, "description": self.description}
        return {"type": "function", "function": {**function, "parameters": self.parameters}}

    def permits(self, person: Person) -> bool:
        return not self.roles or not person.roles.isdisjoint(self.roles)

    def normalise(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Valid arguments as JSON, with defaults filled in, so that equal calls look equal."""
        return dict(to_jsonable_python(self.validator(arguments)))

    def _faults(self) -> list[str]:
        properties = self.parameters.get("properties", {})
        parts = ("use_when", "not_when", "returns", "requires")
        faults = [f"{part} is missing" for part in parts if not getattr(self, part).strip()]
        if not TOOL_NAME.fullmatch(self.name):
            faults.append("a name is 1 to 64 ASCII letters, digits, _ or -")
        if len(self.description) > MAX_DESCRIPTION_CHARS:
            faults.append(f"its description is over {MAX_DESCRIPTION_CHARS} characters")
        faults += [
            f"{option} takes a list, not one string"
            for option in ("roles", "keywords", "helpers", "identity", "done_words")
            if isinstance(getattr(self, option), str)
        ]
        faults += [
            f'parameter {name} has no description: write Annotated[…, "what it is"]'
            for name, schema in properties.items()
            if not schema.get("description")
        ]
        if self.is_write and self.preview is None:
            faults.append("a write needs a preview, which is what the approver sees")
        faults += [
            f"identity names {name}, which is not a parameter"
            for name in self.identity or ()
            if name not in properties
        ]
        for question, arguments in self.examples.items():
            try:
                self.validator(arguments)
            except InvalidArguments as error:
                faults.append(f"the example {question!r} is invalid: {error}")
        return faults


def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]:
    """Make a sync or async function a tool. `Tool` documents each option."""

    def define(function: Callable[..., Any]) -> Tool:
        name = options.get("name", function.__name__)
        model, params = arguments_model(name, function)

        def validate(arguments: Mapping[str, Any]) -> dict[str, Any]:
            # Models send null for an option that they leave out.
            given = {
                key: value
                for key, value in arguments.items()
                if value is not None or key in required
            }
            try:
                return dict(model.model_validate(given))
            except ValidationError as error:
                raise InvalidArguments(describe_faults(error)) from None

        schema = compact_schema(model)
        required = schema.get("required", ())
        named: dict[str, Any] = {**options, "name": name}
        return Tool(
            function=function, parameters=schema, validator=validate, params=params, **named
        )

    return define


def describe_faults(error: ValidationError) -> str:
    """Without the rejected values, which may be long or private."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))[:80] or 'value'}: {fault['msg']}"
        for fault in error.errors()[:10]
    )
