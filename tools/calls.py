"""One call into a tool's code: within its time, with its failure sorted, and audited."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from handrail.checkpoints import audit
from handrail.checkpoints.audit import Status
from handrail.checkpoints.log import log_error, logger
from handrail.graph.services import Services
from handrail.prompts import say, tell_model
from handrail.tools.context import ToolContext
from handrail.tools.definition import InvalidArguments, Tool
from handrail.tools.errors import BusinessError, Denied
from handrail.tools.invoke import invoke
from handrail.tools.preview import Preview
from handrail.tools.redaction import args_digest
from handrail.tools.results import Code, Envelope
from handrail.tools.words import in_language

T = TypeVar("T")

_STATUS = {Code.OK: Status.OK, Code.DENIED: Status.DENIED, Code.UNAVAILABLE: Status.SYS_FAIL}


@dataclass(frozen=True)
class Outcome:
    """How a call ended, in words for each reader."""

    envelope: Envelope
    """For the model."""
    reason: str | None = None
    """For the audit log."""
    for_person: str = ""

    @property
    def status(self) -> Status:
        return _STATUS.get(self.envelope.code, Status.BIZ_FAIL)


class CallFailed(Exception):
    def __init__(self, code: Code, reason: str, for_model: str, for_person: str = "") -> None:
        super().__init__(reason)
        self.outcome = Outcome(Envelope(code, None, for_model), reason, for_person)


@dataclass(frozen=True)
class ToolCall:
    services: Services
    tool: Tool
    context: ToolContext
    args: Mapping[str, Any]
    started: float = field(default_factory=time.monotonic)

    def read(self) -> Outcome:
        if self.tool.is_write:
            raise RuntimeError(f"{self.tool.name} is a write: it runs only through the ledger")
        try:
            outcome = Outcome(self.run())
        except CallFailed as failure:
            outcome = failure.outcome
        self.audit(outcome)
        return outcome

    def run(self) -> Envelope:
        return self.through(self.tool.function, Envelope.of)

    def preview(self) -> dict[str, Any]:
        return self.through(self.tool.preview, Preview.stored)

    def through(self, function: Callable[..., Any] | None, convert: Callable[[Any], T]) -> T:
        """Call the tool or one of its hooks, as the requester. Raises only `CallFailed`."""
        language = self.context.language
        try:
            if function is None or not self.tool.permits(self.context.caller):
                raise Denied(say(language, "why.not_allowed"))
            arguments = self.tool.validator(self.args)
            seconds = self.services.timeout_of(self.tool)
            return convert(invoke(function, self.context, arguments, seconds))
        except Denied as denial:
            advice = tell_model("call.denied", message=denial)
            words = in_language(denial.message, language)
            raise CallFailed(Code.DENIED, "out_of_scope", advice, words) from None
        except BusinessError as error:
            advice = f"{error} {error.next_step}".strip()
            words = in_language(error.message, language)
            raise CallFailed(Code.BUSINESS_FAILURE, "business_rule", advice, words) from None
        except Exception as error:
            fields = {"tool": self.tool.name, "trace_id": self.context.trace_id}
            log_error("tool_failed", error, self.services.log_payloads, **fields)
            reason = "timeout" if isinstance(error, TimeoutError) else type(error).__name__
            advice, words = tell_model("call.unavailable"), say(language, "why.unavailable")
            raise CallFailed(Code.UNAVAILABLE, reason, advice, words) from None

    def audit(self, outcome: Outcome) -> None:
        audit_call(self.context, self.tool.name, outcome, **self.measured(outcome))
        self.log_payload(outcome)

    def measured(self, outcome: Outcome) -> dict[str, Any]:
        return {
            "args_digest": args_digest(self.tool, self.args),
            "cost_ms": round((time.monotonic() - self.started) * 1000),
            "result_bytes": len(outcome.envelope.text().encode()),
        }

    def log_payload(self, outcome: Outcome) -> None:
        if self.services.log_payloads:
            call = {"trace_id": self.context.trace_id, "tool": self.tool.name}
            payload = {"arguments": self.args, "result": outcome.envelope.plain()}
            logger.info("tool_payload", extra=call | payload)


def valid_arguments(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return tool.normalise(arguments)
    except InvalidArguments as faults:
        advice = tell_model("call.invalid_arguments", faults=faults)
        raise CallFailed(Code.INVALID, "invalid_arguments", advice) from None


def audit_call(context: ToolContext, tool: str, outcome: Outcome, **columns: Any) -> None:
    entry = audit.Entry(
        tenant=context.tenant,
        trace_id=context.trace_id,
        user_id=context.user_id,
        tool=tool,
        status=outcome.status,
        reason=outcome.reason,
        **columns,
    )
    audit.add(context.db, entry)
    logger.info("tool_call", extra=vars(entry))
