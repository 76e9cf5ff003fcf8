"""A tool's parameters: from type hints to a validator and a compact JSON schema."""

import inspect
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo

from handrail.storage.errors import SetupError
from handrail.tools.context import ToolContext
from handrail.tools.marks import MarkingGenerator, overlaid
from handrail.tools.marks import Param as Param
from handrail.tools.schemas import Schema, with_children

_VARIADIC = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)

# Models write an order number such as 10248 as a number, and pad strings.
_CONFIG = ConfigDict(
    extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
)


def context_parameter(function: Callable[..., Any]) -> str | None:
    """The parameter that is hinted as `ToolContext`, or is named `context` and has no hint."""
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        hint = parameter.annotation
        if hint is ToolContext or (name == "context" and hint is parameter.empty):
            return name
    return None


def needed_arguments(tool_name: str, hook: Callable[..., Any]) -> set[str]:
    """The arguments that a preview or a reconcile hook can't be called without."""
    given = _arguments(tool_name, hook)
    return {p.name for p in given if p.default is p.empty and p.kind not in _VARIADIC}


def _arguments(tool_name: str, function: Callable[..., Any]) -> list[inspect.Parameter]:
    """A function's parameters, but for its context."""
    try:
        parameters = inspect.signature(function, eval_str=True).parameters
    except NameError as error:
        raise SetupError(f"Tool {tool_name}: a type hint can't be read: {error}.") from None
    context = context_parameter(function)
    return [parameter for name, parameter in parameters.items() if name != context]


def arguments_model(
    tool_name: str, function: Callable[..., Any], documented: Mapping[str, str]
) -> tuple[type[BaseModel], dict[str, Any], dict[str, Param]]:
    """The model that validates a call, its marked schema, and each parameter's notes.

    A description in a parameter's hint wins over the one `documented` in the docstring.
    """
    fields: dict[str, Any] = {}
    params: dict[str, Param] = {}
    for parameter in _arguments(tool_name, function):
        name, hint = parameter.name, parameter.annotation
        if hint is parameter.empty or parameter.kind in (*_VARIADIC, parameter.POSITIONAL_ONLY):
            raise SetupError(f"Tool {tool_name}: parameter {name} needs a name and a type hint.")
        if param := _param_in(hint):
            params[name] = param
            hint = Annotated[hint, Field(description=param.description)]
        elif name in documented and not FieldInfo.from_annotation(hint).description:
            hint = Annotated[hint, Field(description=documented[name])]
        default = ... if parameter.default is parameter.empty else parameter.default
        # Under an alias, as pydantic keeps names such as `schema` and `_id` for itself.
        fields[f"argument_{name}"] = (Annotated[hint, Field(alias=name)], default)
    try:
        model = create_model(tool_name, __config__=_CONFIG, **fields)
        return model, _compact_schema(model), params
    except PydanticUserError as error:
        raise SetupError(f"Tool {tool_name}: a parameter's type can't be sent as JSON.") from error


def _param_in(hint: Any) -> Param | None:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    notes = tuple(Param(note) if isinstance(note, str) else note for note in notes)
    if params := [note for note in notes if isinstance(note, Param)]:
        return reduce(Param.refined, params)
    # `OrderNo | None` and `list[OrderNo]` are described by OrderNo.
    return next(filter(None, map(_param_in, get_args(hint))), None)


def _compact_schema(model: type[BaseModel]) -> Schema:
    """The schema without titles, references and nulls, which cost tokens and trip providers."""
    schema = model.model_json_schema(schema_generator=MarkingGenerator)
    definitions = schema.pop("$defs", {})

    def compact(node: Schema, within: tuple[str, ...] = ()) -> Schema:
        node = {key: value for key, value in node.items() if key not in ("title", "discriminator")}
        if node.get("default", "") in (None, ""):
            node.pop("default", None)
        if name := node.pop("$ref", "").rpartition("/")[2]:
            if name in within:
                raise SetupError(f"Tool {model.__name__}: its parameters' {name} holds itself.")
            return compact(overlaid(definitions[name], node), (*within, name))
        options = [*node.pop("anyOf", ()), *node.pop("oneOf", ())]
        if options := [compact(each, within) for each in options if each.get("type") != "null"]:
            return overlaid(options[0] if len(options) == 1 else {"anyOf": options}, node)
        return with_children(node, lambda child: compact(child, within))

    schema.pop("additionalProperties", None)
    return compact(schema)
