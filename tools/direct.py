"""A read tool called by a person or a program: no model, and the same permissions and audit."""

import uuid
from collections.abc import Mapping
from typing import Any

from handrail.checkpoints.errors import InputError, NotFound
from handrail.checkpoints.people import Person
from handrail.graph.services import Services
from handrail.tools.calls import CallFailed, Outcome, ToolCall, audit_call, valid_arguments
from handrail.tools.results import Code, Envelope


def call_directly(
    services: Services, caller: Person, name: str, args: Mapping[str, Any]
) -> Envelope:
    registry = services.agent.registry
    context = services.context(caller, "", uuid.uuid4().hex, "en")
    if name in services.agent.retired:
        audit_call(context, name, Outcome(Envelope(Code.INVALID), "retired_tool"))
    if name not in registry:
        reads = ", ".join(tool.name for tool in registry.permitted(caller) if not tool.is_write)
        raise NotFound(f"There is no tool {name!r}. The read tools are {reads}.")
    tool = registry[name]
    if tool.is_write:
        raise InputError(f"{name} is a write, so it needs approval: use `handrail ask`.")
    call = ToolCall(services, tool, context, args)
    try:
        valid_arguments(tool, args)
    except CallFailed as failure:
        call.audit(failure.outcome)
        return failure.outcome.envelope
    return call.read().envelope
