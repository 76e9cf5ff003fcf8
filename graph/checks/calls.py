"""The checks that a call must pass before it runs or anyone is asked about it."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from handrail.graph.checks.context import CheckContext
from handrail.graph.limits import Stop
from handrail.guards import unsourced_figures
from handrail.prompts import tell_model
from handrail.tools.calls import CallFailed
from handrail.tools.definition import Tool
from handrail.tools.intent import UNDO
from handrail.tools.results import Code

Arguments = dict[str, Any]

_TOKEN = re.compile(r"[\w.:@/+=?&#-]*", re.ASCII)  # an id, an amount, a date or an address
_SUMMARY_CHARS = 300


def permitted_tool(context: CheckContext, name: str) -> Tool:
    run = context.run
    agent = run.services.agent
    tool = agent.registry.get(name)
    if tool and tool.permits(run.requester):
        return tool
    offered = run.services.router.tools(run.requester, context.turn.offered)
    advice = tell_model("call.unknown_tool", tools=", ".join(tool.name for tool in offered))
    if tool:
        raise CallFailed(Code.DENIED, "not_for_this_role", advice)
    reason = "retired_tool" if name in agent.retired else "unknown_tool"
    raise CallFailed(Code.INVALID, reason, advice)


def has_not_failed(context: CheckContext, tool: Tool, arguments: Arguments) -> None:
    for result in context.present.results:
        if result.tool == tool.name and result.envelope.get("code") == Code.UNAVAILABLE:
            raise CallFailed(Code.NOT_RUN, "failed_earlier", tell_model("call.failed_earlier"))


def has_sourced_arguments(context: CheckContext, tool: Tool, arguments: Arguments) -> None:
    for name, param, value in tool.values_to_source(arguments):
        if param.identifier and not context.evidence.mentions(value):
            reason = "unsourced_identifier"
        elif param.figure and not context.evidence.source_of(value):
            reason = "unsourced_operand"
        else:
            continue
        raise CallFailed(Code.NOT_RUN, reason, tell_model(f"call.{reason}", parameter=name))


def unsourced_text(context: CheckContext, arguments: Arguments) -> CallFailed | None:
    """For a write that no person will read: its free text is held to the rule for answers."""
    texts = [text for text in texts_in(arguments) if not _TOKEN.fullmatch(text)]
    unsourced = [f.text for text in texts for f in unsourced_figures(text, context.evidence)]
    if unsourced:
        advice = tell_model("call.unsourced_text", detail="; ".join(unsourced[:20]))
        return CallFailed(Code.NOT_RUN, Stop.UNSUPPORTED_FIGURE.value, advice)
    return None


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def is_new(context: CheckContext, tool: Tool, arguments: Arguments) -> None:
    """A call may come again after a write has changed things, or if it was never run.

    Whether a write that became a request may come again is the ledger's to say.
    """
    writes = {each.name for each in context.run.services.agent.tools if each.is_write}
    for result in reversed(context.present.results):
        if (result.tool, result.args) == (tool.name, arguments):
            code = result.envelope.get("code")
            if tool.is_write and code in (Code.OK, Code.AWAITING_APPROVAL):
                return
            if code != Code.NOT_RUN:
                raise repeated(context)
        elif result.ok and (result.tool == UNDO or result.tool in writes):
            return


def repeated(context: CheckContext) -> CallFailed:
    summary = "; ".join(
        f"{result.tool} gave {_brief(result.text)}" for result in context.present.results[-5:]
    )
    return CallFailed(Code.NOT_RUN, "repeated", tell_model("call.repeated", summary=summary))


def _brief(text: str) -> str:
    """Cut between fields: half of a number would be a new figure."""
    return text if len(text) <= _SUMMARY_CHARS else text[:_SUMMARY_CHARS].rpartition(',"')[0] + "…"


CALL_CHECKS: list[Callable[[CheckContext, Tool, Arguments], None]] = [
    has_not_failed,
    has_sourced_arguments,
    is_new,
]
