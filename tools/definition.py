"""`@tool`: a function, and all that Handrail needs to know about it, in one place."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, ClassVar, TypedDict, Unpack, overload

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from handrail.storage.errors import SetupError
from handrail.storage.people import Person
from handrail.storage.sql import Tables
from handrail.tools.context import IN_A_READ
from handrail.tools.declarations import Declaration, Label, declared_fields
from handrail.tools.docstrings import read_docstring
from handrail.tools.intent import INTENT_PARAMETERS
from handrail.tools.marks import holds_sensitive, marked_values, unmarked
from handrail.tools.parameters import Param, arguments_model, needed_arguments
from handrail.tools.plan import Done, Reversal
from handrail.tools.preview import showing_arguments
from handrail.tools.return_types import schema_of_result
from handrail.tools.wire_schema import portable
from handrail.tools.words import Words

MAX_DESCRIPTION_CHARS = 1024  # the strictest provider's limit
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
PARTS = ("use_when", "not_when", "returns", "requires")

# "use list_my_orders" and "call find_user_by_name first" refer to tools; "use start_date" doesn't.
REFERENCE = re.compile(r"\b(?:[Uu]se|[Cc]all|[Ss]ee|[Tt]ry) `?([a-z][a-z0-9]*(?:_[a-z0-9]+)+)")


class InvalidArguments(ValueError):
    """Its text names each fault, for the model or the person who must correct them."""

    def __init__(self, text: str, errors: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(text)
        self.errors = errors
        """As pydantic gave them, if it did, so that they can be worded in another language."""


class SchemaAsked(InvalidArguments):
    """The call only asked to see a part of its tool's schema. The text is that part."""


class ToolOptions(TypedDict, total=False):
    use_when: str
    not_when: str
    returns: str
    requires: str
    name: str
    examples: Mapping[str, Mapping[str, Any]]
    roles: Sequence[str]
    group: str
    keywords: Sequence[str]
    helpers: Sequence[str]
    progress: Words
    timeout: float
    labels: Mapping[str, Label]
    tables: Sequence[Tables]
    write: bool
    preview: Callable[..., Any]
    identity: Sequence[str]
    done_words: Sequence[str]
    transactional: bool
    reconcile: Callable[..., Any]
    destination: str | Callable[..., Any]
    undo: Callable[[Done], Reversal]


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool:
    is_foreign: ClassVar[bool] = False

    function: Callable[..., Any]
    name: str
    parameters: Mapping[str, Any]
    """The arguments' JSON schema."""
    validator: Callable[[Mapping[str, Any]], dict[str, Any]]
    params: Mapping[str, Param] = field(default_factory=dict)
    marked_schema: Mapping[str, Any] | None = None
    """The schema with a mark on each identifier and figure, however deeply it is nested."""
    audited: Sequence[str] = ()
    """Further arguments that say what was touched, which the audit log keeps."""

    use_when: str = ""
    not_when: str = ""
    """When to leave it alone, and which tool to use instead."""
    returns: str = ""
    requires: str = ""
    docstring: str = ""
    """What the function's docstring says it does. The model reads it if there is no `use_when`."""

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
    labels: Mapping[str, Label] = field(default_factory=dict)
    """For fields of its results that no return type describes, by name or by dotted path."""
    schema_of: Callable[[Any], Mapping[str, Any]] = lambda result: {}
    """Gives the JSON schema of one of its results."""
    tables: Sequence[Tables] = ()
    """Tables of Handrail's database that it needs, whichever agent has it."""
    cautions: Callable[[], list[str]] = list
    """Gives what `handrail doctor` should warn of, or raises `SetupError` for a fault."""

    write: bool = False
    preview: Callable[..., Any] | None = None
    """Read-only. Takes the context and any of the arguments; returns a `Preview` or raises.
    A write without one shows the approver its name and arguments."""
    identity: Sequence[str] | None = None
    """The arguments that make two calls the same action. By default, all."""
    done_words: Sequence[str] = ()
    """How an answer would say that it happened. No answer may, unless it did."""
    transactional: bool = False
    """It changes only `context.db`, so its effect and the ledger commit together."""
    reconcile: Callable[..., Any] | None = None
    """After a crash or timeout: True if it happened, False if it can't have, None if unsure."""
    destination: str | Callable[..., Any] = ""
    """Where its write goes, or a function of the context that says so. It is approved too."""
    undo: Callable[[Done], Reversal] | None = None
    """From a write that was done to the call that reverses it. It does no I/O."""

    def __post_init__(self) -> None:
        if self.is_write and self.preview is None:
            object.__setattr__(self, "preview", showing_arguments(self.name, self.private))
        faults = chain(self._description_faults(), self._option_faults(), self._write_faults())
        if fault := next(faults, None):
            raise SetupError(f"Tool {self.name}: {fault}.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The plain function, for unit tests and for other tools."""
        if self.is_write and IN_A_READ.get():
            raise SetupError(
                f"{self.name} is a write, and was called where nobody approved it. "
                "Give the tool that calls it write=True."
            )
        return self.function(*args, **kwargs)

    @cached_property
    def is_write(self) -> bool:
        # Any sign of a write counts, so that one forgotten flag can't skip the approval.
        signs = (self.preview, self.identity, self.done_words, self.transactional, self.reconcile)
        return self.write or any(signs) or bool(self.destination or self.undo)

    @cached_property
    def identifiers(self) -> tuple[str, ...]:
        return tuple(name for name, param in self.params.items() if param.identifier)

    @cached_property
    def private(self) -> tuple[str, ...]:
        """The arguments that stay out of the audit log and of a default preview's summary."""
        marked = (self.marked_schema or {}).get("properties", {})
        return tuple(name for name, schema in marked.items() if holds_sensitive(schema))

    @property
    def purpose(self) -> str:
        return self.use_when or self.docstring

    @property
    def missing_parts(self) -> list[str]:
        return [part for part in PARTS if not getattr(self, part)]

    @cached_property
    def description(self) -> str:
        stated = [part for part in PARTS if getattr(self, part)]
        lines = [f"{part.replace('_', ' ').capitalize()}: {getattr(self, part)}" for part in stated]
        return "\n".join(lines if self.use_when else [self.docstring, *lines])

    @cached_property
    def references(self) -> frozenset[str]:
        """The tools that it sends the model to. A docstring may name any function, so not that."""
        described = [schema.get("description", "") for schema in self.properties.values()]
        text = " ".join([self.description, *described] if self.use_when else [self.not_when])
        return frozenset(REFERENCE.findall(text)).difference(self.properties).union(self.helpers)

    @property
    def properties(self) -> Mapping[str, Any]:
        properties: Mapping[str, Any] = self.parameters.get("properties", {})
        return properties

    @cached_property
    def wire(self) -> dict[str, Any]:
        """The tool as a provider takes it."""
        function = {"name": self.name, "description": self.description}
        return {
            "type": "function",
            "function": {**function, "parameters": portable(self.model_parameters)},
        }

    @cached_property
    def model_parameters(self) -> Mapping[str, Any]:
        """The schema that a model sees. A write's also lets it state a repeat or a correction."""
        if not self.is_write:
            return self.parameters
        return {**self.parameters, "properties": {**self.properties, **INTENT_PARAMETERS}}

    def permits(self, person: Person) -> bool:
        return not self.roles or not person.roles.isdisjoint(self.roles)

    def normalise(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Valid arguments as JSON, with defaults filled in, so that equal calls look equal.

        They are validated again before each use. So a value that would then come out differently,
        such as a `SecretStr` or one that a validator converts, stays as the caller wrote it.
        """
        valid = self.validator(arguments)
        plain = dict(to_jsonable_python(valid))
        rewritten = [name for name in plain if arguments.get(name) not in (None, plain[name])]
        with suppress(InvalidArguments):
            again = self.validator(plain) if rewritten else valid
            rewritten = [name for name in rewritten if again[name] != valid[name]]
        return plain | {name: to_jsonable_python(arguments[name]) for name in rewritten}

    def values_to_source(self, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Param, str]]:
        """Each identifier and figure among normalised arguments: its place, its notes, its text."""
        return marked_values(self.marked_schema, arguments)

    def declared(self, data: Any) -> dict[str, Declaration]:
        """What is stated of the fields of one of its results."""
        return declared_fields(self.schema_of(data), data, self.labels)

    def quote(self, result: Any) -> str:
        """What a write's receipt repeats of its result. Our own tools raise when they fail."""
        return ""

    def _description_faults(self) -> Iterator[str]:
        for part in PARTS:
            if not isinstance(getattr(self, part), str):
                yield f"{part} takes a string"
        if not self.purpose.strip():
            yield "it needs a docstring or use_when, which tells the model what it is for"
        if len(self.description) > MAX_DESCRIPTION_CHARS:
            yield f"its description is over {MAX_DESCRIPTION_CHARS} characters"

    def _option_faults(self) -> Iterator[str]:
        if not TOOL_NAME.fullmatch(self.name):
            yield "a name is 1 to 64 ASCII letters, digits, _ or -"
        for name in self.properties.keys() & INTENT_PARAMETERS.keys():
            yield f"the parameter name {name} is taken by Handrail"
        for option in ("roles", "keywords", "helpers", "identity", "done_words"):
            if isinstance(getattr(self, option), str):
                yield f"{option} takes a list, not one string"
        labels = self.labels.values() if isinstance(self.labels, Mapping) else [None]
        if not all(isinstance(label, Label) for label in labels):
            yield 'labels maps each field to a Label: {"price": Label(scale="0.01")}'
        if self.timeout is not None and not self.timeout > 0:
            yield "timeout is a number of seconds above zero"
        for text in [self.progress] if isinstance(self.progress, str) else self.progress.values():
            try:
                text.format_map(dict.fromkeys(self.properties, ""))
            except (LookupError, ValueError, AttributeError):
                yield f"the braces in progress {text!r} must each hold just a parameter's name"
        if not isinstance(self.examples, Mapping):
            yield "examples maps each question to its arguments"
        for question, arguments in self.examples.items():
            if not isinstance(arguments, Mapping):
                yield f"the example {question!r} needs its arguments by name"
            try:
                self.validator(arguments)
            except InvalidArguments as error:
                yield f"the example {question!r} is invalid: {error}"

    def _write_faults(self) -> Iterator[str]:
        for name in self.identity or ():
            if name not in self.properties:
                yield f"identity names {name}, which is not a parameter"
        if self.transactional and self.reconcile:
            yield "a transactional write is never unknown, so it takes no reconcile"
        if not (self.undo is None or callable(self.undo)):
            yield "undo takes a function"
        # Found now, and not when an approved write or a crash first needs the hook.
        for option in ("preview", "reconcile", "destination"):
            hook = getattr(self, option)
            if hook is None or (option == "destination" and isinstance(hook, str)):
                continue
            if not callable(hook):
                yield f"{option} takes a function"
            if strays := needed_arguments(self.name, hook) - self.properties.keys():
                yield f"its {option} takes {min(strays)}, which is not one of its parameters"


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[ToolOptions]) -> Tool: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[ToolOptions]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a sync or async function a tool. `Tool` documents each option."""

    def define(function: Callable[..., Any]) -> Tool:
        if isinstance(function, Tool):  # its roles, and that it is a write, would be lost
            raise SetupError(f"{function.name} is a tool already: give it one @tool.")
        name = options.get("name") or getattr(function, "__name__", "")
        if not (name and callable(function)):
            raise SetupError('@tool takes a function, and options by name: @tool(name="…").')
        check_options(name, options)
        docstring = read_docstring(function)
        model, marked_schema, params = arguments_model(name, function, docstring.arguments)
        schema = unmarked(marked_schema)

        def validate(arguments: Mapping[str, Any]) -> dict[str, Any]:
            # Models send null for an option that they leave out.
            given = {
                key: value
                for key, value in arguments.items()
                if value is not None or key in required
            }
            try:
                valid = model.model_validate(given)
            except ValidationError as error:
                raise InvalidArguments(describe_faults(error), error.errors()) from None
            return {str(model.model_fields[key].alias): value for key, value in valid}

        required = schema.get("required", ())
        result_schema = cache(partial(schema_of_result, function))
        named: dict[str, Any] = {"returns": docstring.returns, **options, "name": name}
        return Tool(
            function=function,
            parameters=schema,
            validator=validate,
            params=params,
            marked_schema=marked_schema,
            docstring=docstring.purpose,
            schema_of=lambda result: result_schema(),
            **named,
        )

    return define if function is None else define(function)


def check_options(name: str, options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - ToolOptions.__annotations__.keys():
        known = ", ".join(ToolOptions.__annotations__)
        raise SetupError(f"Tool {name}: there is no option {min(unknown)}. There are: {known}.")


def describe_faults(error: ValidationError) -> str:
    """Pydantic's errors on one line, without the rejected values, which may be long or private."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))[:80] or 'value'}: {fault['msg']}"
        for fault in error.errors()[:10]
    )
