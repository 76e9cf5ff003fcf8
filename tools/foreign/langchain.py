"""LangChain tools as Handrail tools."""

import inspect
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from handrail.storage.errors import SetupError
from handrail.tools.context import ToolContext
from handrail.tools.definition import InvalidArguments, Tool, describe_faults
from handrail.tools.foreign.adoption import Offer, Options, adopt, as_data, reported
from handrail.tools.return_types import schema_of_result


def langchain_tools(
    tools: Iterable[BaseTool],
    *,
    read_only: Collection[str] = (),
    options: Options | None = None,
) -> list[Tool]:
    """Each is a write that needs approval, unless `read_only` names it."""
    return adopt([_offer(tool) for tool in tools], read_only=read_only, options=options)


def _offer(tool: BaseTool) -> Offer:
    if not isinstance(tool, BaseTool):
        raise SetupError(f"langchain_tools takes a list of LangChain tools, not {tool!r:.60}.")

    def run(context: ToolContext, /, **arguments: Any) -> Any:
        try:
            return _data(context, tool.invoke(*_request(tool, context, arguments)))
        except ToolException as error:
            raise reported(context, str(error)) from error

    async def run_async(context: ToolContext, /, **arguments: Any) -> Any:
        try:
            return _data(context, await tool.ainvoke(*_request(tool, context, arguments)))
        except ToolException as error:
            raise reported(context, str(error)) from error

    schema = convert_to_openai_tool(tool)["function"].get("parameters", {})
    check = _own_validation(tool, schema.get("properties", {}))
    # LangChain would run a sync tool in a pool whose threads, once hung, stop the process's exit.
    function = run_async if _has_async_code(tool) else run
    wrapped = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    result_schema = cache(lambda: schema_of_result(wrapped) if wrapped else {})
    defaults = {"schema_of": lambda result: result_schema()}
    return Offer(tool.name, tool.description, schema, function, check, defaults)


def _has_async_code(tool: BaseTool) -> bool:
    """Whether the tool wraps a coroutine function, or overrides an async method of `BaseTool`."""
    if hasattr(tool, "coroutine"):
        return tool.coroutine is not None
    inherited = inspect.getmembers(BaseTool, inspect.iscoroutinefunction)
    return any(getattr(type(tool), name) != method for name, method in inherited)


def _own_validation(
    tool: BaseTool, shown: Collection[str]
) -> Callable[[dict[str, Any]], None] | None:
    """The tool's pydantic validation, to run before anyone is asked to approve a call."""
    # With an `args_schema` of its own, only the function's signature shows LangChain's `runtime`.
    if isinstance(tool, StructuredTool) and (function := tool.func or tool.coroutine):
        runtime = inspect.signature(function).parameters.get("runtime")
        if runtime and runtime.default is runtime.empty and "runtime" not in shown:
            raise _needs_injection(tool, "runtime")
    model = tool.args_schema
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        return None
    call_ids = {}
    for name, field in model.model_fields.items():
        if any(InjectedToolCallId in (note, type(note)) for note in field.metadata):
            call_ids[name] = "id"
        elif field.is_required() and name not in shown and field.alias not in shown:
            raise _needs_injection(tool, name)

    def check(arguments: dict[str, Any]) -> None:
        try:
            model.model_validate(arguments | call_ids)
        except ValidationError as error:
            raise InvalidArguments(describe_faults(error)) from None

    return check


def _needs_injection(tool: BaseTool, name: str) -> SetupError:
    return SetupError(
        f"Tool {tool.name} needs {name} injected by another agent's graph, which an approver's "
        "process doesn't have. Wrap it in a @tool of your own that supplies it."
    )


def _request(
    tool: BaseTool, context: ToolContext, arguments: dict[str, Any]
) -> tuple[dict[str, Any], RunnableConfig]:
    call_id = context.idempotency_key or context.trace_id
    call = {"type": "tool_call", "id": call_id, "name": tool.name, "args": arguments}
    # Without our run's callbacks, or a model inside the tool would stream unchecked to the user.
    return call, {"callbacks": [], "configurable": {"handrail_context": context}}


def _data(context: ToolContext, message: object) -> Any:
    if not isinstance(message, ToolMessage):
        raise TypeError("The tool returned a command for another agent's graph")
    if message.status == "error":
        raise reported(context, message.text)
    return as_data(message.content) if isinstance(message.content, str) else message.content
