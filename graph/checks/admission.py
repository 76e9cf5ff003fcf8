"""What becomes of each call in a reply: queued, put to the ledger, or refused with a next step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from handrail.approvals.action import State
from handrail.approvals.propose import propose
from handrail.approvals.receipts import outcome_for_model
from handrail.graph import messages
from handrail.graph.checks import call_checks
from handrail.graph.checks.scene import Scene
from handrail.graph.limits import Stop
from handrail.graph.model.exchange import Call
from handrail.graph.state import OpenCall
from handrail.prompts import tell_model
from handrail.tools.calls import CallFailed, Outcome, ToolCall, audit_call, valid_arguments
from handrail.tools.executor import off_loop
from handrail.tools.redaction import args_digest
from handrail.tools.results import Code, Envelope
from handrail.tools.routing import more_tools

MAX_CALLS_IN_A_REPLY = 32
_EVIDENCE_FOR_APPROVER = 5


@dataclass
class _Admission:
    tool: str
    id: str = field(default_factory=lambda: messages.new_id("call"))  # providers reuse their own
    args: dict[str, Any] = field(default_factory=dict)
    request: str | None = None
    waiting: bool = False
    answer: Outcome | None = None
    """Given here and now, if the call is not to run."""


async def admit_calls(scene: Scene, calls: Sequence[Call]) -> list[AnyMessage]:
    """The reply as a message, and the results of the calls that end here. The rest stay open."""
    turn, limits = scene.turn, scene.run.services.limits
    calls = list(dict.fromkeys(calls))
    for call in calls:
        name = _storable(call.name)
        turn.called[name] = turn.called.get(name, 0) + 1
    if len(calls) > MAX_CALLS_IN_A_REPLY or max(turn.called.values()) > limits.calls_per_tool:
        turn.stop_reason = Stop.TOOL_CALL_LIMIT
        return []

    admitted: list[_Admission] = []
    for call in calls:
        new = await _admit(scene, call)
        if not any(_is_same(new, earlier) for earlier in admitted):
            admitted.append(new)
    if all(call.answer and call.answer.reason == "repeated" for call in admitted):
        turn.repeats += 1
        if turn.repeats > 1:  # it has had its summary
            turn.stop_reason = Stop.REPETITION

    turn.open_calls = [OpenCall(**vars(call)) for call in admitted if call.answer is None]
    tool_calls = [{"id": call.id, "name": call.tool, "args": call.args} for call in admitted]
    return [
        AIMessage("", id=messages.new_id("calls"), tool_calls=tool_calls),
        *(
            messages.result(c.id, c.tool, c.answer, limits.result_chars)
            for c in admitted
            if c.answer
        ),
    ]


async def _admit(scene: Scene, call: Call) -> _Admission:
    run, turn = scene.run, scene.turn
    context, admission = run.context(turn), _Admission(_storable(call.name))
    try:
        if call.name == more_tools.name:
            admission.args = call_checks.parse_arguments(call.arguments)
            admission.answer = await off_loop(_widen, scene, str(admission.args.get("need", "")))
            return admission
        tool = call_checks.permitted_tool(scene, call.name)
        admission.args = call_checks.parse_arguments(call.arguments)
        validate = partial(valid_arguments, tool, admission.args)
        admission.args = await off_loop(validate) if tool.validator_may_block else validate()
        for check in call_checks.CALL_CHECKS:
            check(scene, tool, admission.args)
        if tool.name not in turn.offered:  # routing saves tokens; only roles forbid
            turn.offered, turn.widened = [*turn.offered, tool.name], True
        if tool.is_write:
            write = ToolCall(run.services, tool, context, admission.args)
            await off_loop(_request, scene, write, admission)
    except CallFailed as failure:
        admission.answer = failure.outcome
        known = run.services.agent.registry.get(call.name)
        digest = args_digest(known, admission.args) if known else "{}"
        audit = partial(audit_call, context, admission.tool, failure.outcome, args_digest=digest)
        await off_loop(audit)
        run.trace("refused", tool=admission.tool, reason=failure.outcome.reason)
    return admission


def _request(scene: Scene, call: ToolCall, admission: _Admission) -> None:
    looked_at = [result for turn in scene.history[-2:] for result in turn.results if result.ok]
    evidence = [
        {"tool": result.tool, "args": result.args, "data": result.data}
        for result in looked_at[-_EVIDENCE_FOR_APPROVER:]
    ]
    action = propose(call, evidence)
    scene.run.trace("requested", tool=action.tool, request=action.ref, state=action.state.value)
    admission.request, admission.waiting = action.ref, action.state is State.PENDING
    already_answered = action.has_receipt and any(
        result.tool == action.tool for result in scene.present.results
    )
    if already_answered:  # decided earlier in this turn, so nobody is asked again
        admission.answer = Outcome(outcome_for_model(action).envelope, "repeated")


def _widen(scene: Scene, need: str) -> Outcome:
    run, turn = scene.run, scene.turn
    before = turn.offered
    turn.offered, turn.widened = run.services.router.widen(run.requester, need, before), True
    added = [name for name in turn.offered if name not in before]
    run.trace("widened", tools=added)
    advice = tell_model("call.widened" if added else "call.nothing_more", tools=", ".join(added))
    return Outcome(Envelope(Code.OK, None, advice))


def _is_same(one: _Admission, other: _Admission) -> bool:
    if one.request:
        return one.request == other.request
    return not (one.answer or other.answer) and (one.tool, one.args) == (other.tool, other.args)


def _storable(name: str) -> str:
    """The name goes back to the provider in the history, where a malformed one is refused."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"
