"""A read tool called by a person or a program: no model, and the same permissions and audit."""

import uuid
from collections.abc import Mapping
from typing import Any

from handrail.checkpoints.errors import InputError, NotFound
from handrail.checkpoints.people import Person
from handrail.tools.calls import CallFailed, CallResult, ToolCall, audit_call, valid_arguments
from handrail.tools.results import Code, Envelope
from handrail.tools.toolbox import Toolbox


def call_directly(toolbox: Toolbox, caller: Person, name: str, args: Mapping[str, Any]) -> Envelope:
    registry = toolbox.registry
    context = toolbox.context(caller, "", uuid.uuid4().hex, "en")
    if name in toolbox.retired:
        audit_call(context, name, CallResult(Envelope(Code.INVALID), "retired_tool"))
    if name not in registry:
        reads = ", ".join(tool.name for tool in registry.permitted(caller) if not tool.is_write)
        raise NotFound(f"There is no tool {name!r}. The read tools are {reads}.")
    tool = registry[name]
    if tool.is_write:
        raise InputError(f"{name} is a write, so it needs approval: use `handrail ask`.")
    call = ToolCall(toolbox, tool, context, args)
    try:
        valid_arguments(tool, args)
    except CallFailed as failure:
        call.audit(failure.result)
        return failure.result.envelope
    return call.read().envelope
