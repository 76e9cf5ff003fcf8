"""A tool's parameters: from type hints to a validator and a compact JSON schema."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model

from handrail.checkpoints.errors import SetupError
from handrail.tools.context import ToolContext


@dataclass(frozen=True)
class Param:
    """Describes a parameter: `order_no: Annotated[str, Param("…", identifier=True)]`."""

    description: str
    """What it is, what it is not, and its unit."""
    identifier: bool = False
    """Its value must stand in the conversation or a result, so that the model can't make one up."""
    figure: bool = False
    """The same for a number or a date, however it was written there."""
    sensitive: bool = False
    """Keep its value out of the audit log. Free text is always kept out."""


_VARIADIC = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)

# Models write an order number such as 10248 as a number, and pad strings.
_CONFIG = ConfigDict(
    extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False
)


def context_parameter(function: Callable[..., Any]) -> str | None:
    """The one hinted as `ToolContext`, or named `context` and left without a hint."""
    for name, parameter in _parameters(function).items():
        hint = parameter.annotation
        if hint is ToolContext or (name == "context" and hint is parameter.empty):
            return name
    return None


def needed_arguments(tool_name: str, hook: Callable[..., Any]) -> set[str]:
    """What a preview or a reconcile hook can't be called without."""
    parameters = _readable_parameters(tool_name, hook)
    return {
        name
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty and parameter.kind not in _VARIADIC
    } - {context_parameter(hook)}


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function, eval_str=True).parameters


def _readable_parameters(
    tool_name: str, function: Callable[..., Any]
) -> Mapping[str, inspect.Parameter]:
    try:
        return _parameters(function)
    except NameError as error:
        raise SetupError(f"Tool {tool_name}: a type hint can't be read: {error}.") from None


def arguments_model(
    tool_name: str, function: Callable[..., Any]
) -> tuple[type[BaseModel], dict[str, Any], dict[str, Param]]:
    """The model that validates a call, its schema, and each parameter's notes."""
    parameters = _readable_parameters(tool_name, function)
    context = context_parameter(function)
    fields: dict[str, Any] = {}
    params: dict[str, Param] = {}
    for name, parameter in parameters.items():
        if name == context:
            continue
        hint = parameter.annotation
        if hint is parameter.empty or parameter.kind in (*_VARIADIC, parameter.POSITIONAL_ONLY):
            raise SetupError(f"Tool {tool_name}: parameter {name} needs a name and a type hint.")
        if param := _param_in(hint):
            params[name] = param
            hint = Annotated[hint, Field(description=param.description)]
        default = ... if parameter.default is parameter.empty else parameter.default
        # Under an alias, as pydantic keeps names such as `schema` and `_id` for itself.
        fields[f"argument_{name}"] = (Annotated[hint, Field(alias=name)], default)
    try:
        model = create_model(tool_name, __config__=_CONFIG, **fields)
        return model, compact_schema(model), params
    except PydanticUserError as error:
        raise SetupError(f"Tool {tool_name}: a parameter's type can't be sent as JSON.") from error


def _param_in(hint: Any) -> Param | None:
    for note in getattr(hint, "__metadata__", ()):
        if isinstance(note, Param | str):
            return Param(note) if isinstance(note, str) else note
    # `OrderNo | None` and `list[OrderNo]` are described by OrderNo.
    return next(filter(None, map(_param_in, getattr(hint, "__args__", ()))), None)


def compact_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Without titles, references and null branches, which cost tokens and trip some providers."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def compact(node: dict[str, Any], depth: int = 0) -> dict[str, Any]:
        if depth > 8:
            raise SetupError(f"Tool {model.__name__}: its parameters are nested too deeply.")
        node = {key: value for key, value in node.items() if key != "title"}
        if node.get("default", "") in (None, ""):
            node.pop("default", None)
        if reference := node.pop("$ref", None):
            return compact({**definitions[reference.rpartition("/")[2]], **node}, depth + 1)
        if options := [option for option in node.pop("anyOf", ()) if option.get("type") != "null"]:
            options = [compact(option, depth + 1) for option in options]
            return {**(options[0] if len(options) == 1 else {"anyOf": options}), **node}
        if isinstance(node.get("items"), dict):
            node["items"] = compact(node["items"], depth + 1)
        if "properties" in node:
            node["properties"] = {k: compact(v, depth + 1) for k, v in node["properties"].items()}
        return node

    schema.pop("additionalProperties", None)
    return compact(schema)
