"""What becomes of each call in a reply: queued, proposed to the ledger, or refused with advice."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage

from handrail.approvals import links
from handrail.approvals.action import Action, State, id_in
from handrail.approvals.decide import withdraw_named
from handrail.approvals.equality import are_equal, have_same_identity
from handrail.approvals.origins import Conversation
from handrail.approvals.propose import CallSetting, Proposed, propose
from handrail.approvals.receipts import unsent_result, withdrawn_result
from handrail.approvals.undo import propose_undo
from handrail.graph import messages
from handrail.graph.checks import calls as checks
from handrail.graph.checks.context import CheckContext
from handrail.graph.history import Result
from handrail.graph.limits import Stop
from handrail.graph.model.exchange import Call
from handrail.graph.state import Event, Step, event
from handrail.graph.turn import OpenCall, Phase, Turn
from handrail.prompts import tell_model
from handrail.tools.calls import (
    CallFailed,
    CallResult,
    ToolCall,
    audit_call,
    parse_arguments,
    valid_arguments,
)
from handrail.tools.definition import Tool
from handrail.tools.general import undo, withdraw
from handrail.tools.intent import Intent, split_intent
from handrail.tools.redaction import args_digest
from handrail.tools.results import Code, Envelope
from handrail.tools.routing import more_tools

MAX_READS_IN_A_REPLY = 32
_EVIDENCE_FOR_APPROVER = 5


@dataclass(frozen=True)
class Judged:
    tool: str
    args: dict[str, Any]
    is_write: bool = False
    request: str | None = None
    is_pending: bool = False
    answer: CallResult | None = None
    """The result, for a call that ends here and does not run."""
    newly_offered: Sequence[str] = ()
    events: Sequence[Event] = ()
    id: str = field(default_factory=partial(messages.new_id, "call"))  # providers reuse their own


def accept_calls(context: CheckContext, calls: Sequence[Call]) -> Step:
    """The reply as a message, and the results of the calls that end here. The rest stay open."""
    registry = context.run.services.agent.registry
    calls = [  # a read that comes twice is made once; of a write, the ledger must hear
        call
        for place, call in enumerate(calls)
        if call not in calls[:place] or (call.name in registry and registry[call.name].is_write)
    ]
    called = Counter(context.turn.called) + Counter(_storable(call.name) for call in calls)
    turn = context.turn.but(called=dict(called))
    if stop := over_limit(context, calls, called):
        return Step(turn.stopping(stop))

    judged, attached = list[Judged](), {}
    for call in calls:
        new = judge_call(context, call, judged)
        if not any(_is_same_read(new, earlier) for earlier in judged):
            judged.append(new)
            attached[new.id] = call.attached

    tool_calls = [{"id": call.id, "name": call.tool, "args": call.args} for call in judged]
    max_chars = context.run.services.limits.result_chars
    results = [messages.result(c.id, c.tool, c.answer, max_chars) for c in judged if c.answer]
    said = AIMessage("", id=messages.new_id("calls"), tool_calls=tool_calls)
    events = [each for call in judged for each in call.events]
    return Step(_after(turn, judged), [said, *results], attached=attached, events=events)


def over_limit(context: CheckContext, calls: Sequence[Call], called: Counter[str]) -> Stop | None:
    services = context.run.services
    registry, limits = services.agent.registry, services.limits
    writes = {name for name in called if name in registry and registry[name].is_write}
    if sum(called[name] for name in writes) > limits.writes:
        return Stop.WRITE_LIMIT
    most = max((count for name, count in called.items() if name not in writes), default=0)
    reads = sum(call.name not in writes for call in calls)
    is_over = most > limits.calls_per_tool or reads > MAX_READS_IN_A_REPLY
    return Stop.TOOL_CALL_LIMIT if is_over else None


def _after(turn: Turn, judged: Sequence[Judged]) -> Turn:
    still_open = [call for call in judged if call.answer is None]
    turn = turn.but(open_calls=[OpenCall(**vars(call)) for call in still_open])
    # A withdrawal has a receipt, which `catch_up` adds.
    withdraws = any(call.tool == withdraw.name for call in judged)
    if still_open and all(call.is_pending for call in still_open) and not withdraws:
        turn = turn.pausing([call.request for call in still_open if call.request])
    else:
        turn = turn.but(phase=Phase.EXECUTING if still_open or withdraws else Phase.REASONING)
    added = [name for call in judged for name in call.newly_offered]
    if added or any(call.tool == more_tools.name for call in judged):
        turn = turn.but(offered=list(dict.fromkeys([*turn.offered, *added])), widened=True)
    reasons = {call.answer and call.answer.reason for call in judged}
    if Stop.POLICY_FAULT in reasons:
        return turn.stopping(Stop.POLICY_FAULT)
    if Stop.UNSUPPORTED_FIGURE in reasons:  # one correction, as for an answer
        if Stop.UNSUPPORTED_FIGURE in turn.corrections:
            return turn.stopping(Stop.UNSUPPORTED_FIGURE)
        return turn.but(corrections=[*turn.corrections, Stop.UNSUPPORTED_FIGURE])
    if reasons == {"repeated"}:  # the first time, it gets a summary of what it has
        turn = turn.but(repeats=turn.repeats + 1)
    return turn.stopping(Stop.REPETITION) if turn.repeats > 1 else turn


def judge_call(context: CheckContext, call: Call, earlier: Sequence[Judged]) -> Judged:
    """Check one call. A write that passes is proposed, after the `earlier` calls of its reply."""
    run, turn = context.run, context.turn
    known = run.services.agent.registry.get(call.name)
    # A name that is no tool's may have been meant as a write, which later ones must not follow.
    judged = Judged(_storable(call.name), {}, is_write=known is None or known.is_write)
    try:
        if call.name == more_tools.name:
            return _widen(context, parse_arguments(call.arguments, more_tools.parameters))
        if call.name == withdraw.name:
            judged = replace(judged, args=parse_arguments(call.arguments, withdraw.parameters))
            return _withdraw(context, valid_arguments(withdraw, judged.args))
        writes = [each for each in earlier if each.is_write]
        if call.name == undo.name:
            args = valid_arguments(undo, parse_arguments(call.arguments, undo.parameters))
            judged, setting = replace(judged, args=args), _setting(context, Intent(), {}, writes)
            asked = propose_undo(run.services.tools, run.context(turn), args["request"], setting)
            return _requested(judged, asked, asked.action.args, stands_for_it=True)
        tool = checks.permitted_tool(context, call.name)
        judged = replace(judged, args=parse_arguments(call.arguments, tool.parameters))
        args, intent = split_intent(judged.args)
        args = valid_arguments(tool, args)
        judged = replace(judged, args=args | intent.as_arguments())
        for check in checks.CALL_CHECKS:
            check(context, tool, args)
        if tool.name not in turn.offered:  # routing saves tokens; only roles forbid
            judged = replace(judged, newly_offered=[tool.name])
        if not tool.is_write:
            return replace(judged, args=args)
        write = ToolCall(run.services.tools, tool, run.context(turn), args)
        if made := _made_by_lost_attempt(context, tool, args, intent, writes):
            answer = replace(unsent_result(made, args), reason=None)  # the model is not looping
            return replace(judged, request=made.ref, answer=answer)
        asked = propose(run.services.tools, write, _setting(context, intent, args, writes))
        return _requested(judged, asked, args, are_equal(tool, args, asked.action.args))
    except CallFailed as failure:
        digest = args_digest(known, judged.args) if known else "{}"
        audit_call(run.context(turn), judged.tool, failure.result, args_digest=digest)
        refused = event("refused", tool=judged.tool, reason=failure.result.reason)
        return replace(judged, answer=failure.result, events=[refused])


def _made_by_lost_attempt(
    context: CheckContext,
    tool: Tool,
    args: dict[str, Any],
    intent: Intent,
    earlier: Sequence[Judged],
) -> Action | None:
    """The ended request that this very call made, before its worker was killed.

    A server then tries the turn again from its question. The model's first call for that request
    is no second one, so the user gets the receipt alone, with no line about a further call.
    """
    run = context.run
    if not run.server_id or context.turn.trace_id != run.new_trace_id:
        return None
    so_far: list[Result | Judged] = [*context.present.results, *earlier]
    if any(call.tool == tool.name and have_same_identity(tool, call.args, args) for call in so_far):
        return None
    made = (
        action
        for action in links.of_task(run.services.db, run.new_trace_id)
        if (action.tool, action.repeats or "") == (tool.name, id_in(intent.repeat or ""))
        and have_same_identity(tool, action.args, args)
    )
    return next((action for action in made if not action.is_open), None)


def _setting(
    context: CheckContext, intent: Intent, args: dict[str, Any], earlier: Sequence[Judged]
) -> CallSetting:
    looked_at = [result for turn in context.history[-2:] for result in turn.results if result.ok]
    said = [words for turn in context.history for words in (*turn.said_before, turn.question)]
    return CallSetting(
        intent=intent,
        question=context.present.question,
        evidence=[
            {"tool": result.tool, "args": result.args, "data": result.data}
            for result in looked_at[-_EVIDENCE_FOR_APPROVER:]
        ],
        after=[write.request for write in earlier if write.request],
        conversation=Conversation(
            said=[context.run.system_prompt(context.turn), *said],
            results=[(r.tool, r.args, r.data) for t in context.history for r in t.results if r.ok],
        ),
        doubts_of_intent=context.run.framing.doubts_of_intent,
        objection_if_unattended=_objection(context, args, earlier),
    )


def _requested(
    judged: Judged, proposed: Proposed, args: dict[str, Any], stands_for_it: bool
) -> Judged:
    action = proposed.action
    if proposed.is_unsent:
        # Writes that follow it in the reply may count on it only if it has these very arguments.
        return replace(
            judged,
            request=action.ref if stands_for_it else None,
            answer=unsent_result(action, args),
            events=[event("refused", tool=action.tool, reason="repeated", request=action.ref)],
        )
    requested = event("requested", tool=action.tool, request=action.ref, state=action.state.value)
    return replace(
        judged, request=action.ref, is_pending=action.state is State.PENDING, events=[requested]
    )


def _objection(
    context: CheckContext, args: dict[str, Any], earlier: Sequence[Judged]
) -> CallFailed | None:
    """What is wrong with a write that nobody reads before it runs."""
    if any(write.request is None for write in earlier):
        return CallFailed(Code.NOT_RUN, "after_refusal", tell_model("call.after_refusal"))
    return checks.unsourced_text(context, args)


def _withdraw(context: CheckContext, args: dict[str, Any]) -> Judged:
    run = context.run
    services, tool_context = run.services, run.context(context.turn)
    action = withdraw_named(services.host, tool_context, services.agent.name, args["request"])
    return Judged(withdraw.name, args, answer=withdrawn_result(action))


def _widen(context: CheckContext, args: dict[str, Any]) -> Judged:
    run, before = context.run, context.turn.offered
    offered = run.services.router.widen(run.requester, str(args.get("need", "")), before)
    added = [name for name in offered if name not in before]
    advice = tell_model("call.widened" if added else "call.nothing_more", tools=", ".join(added))
    answer = CallResult(Envelope(Code.OK, None, advice))
    events = [event("widened", tools=added)]
    return Judged(more_tools.name, args, answer=answer, newly_offered=added, events=events)


def _is_same_read(one: Judged, other: Judged) -> bool:
    is_open_read = not (one.is_write or one.answer or other.answer)
    return is_open_read and (one.tool, one.args) == (other.tool, other.args)


def _storable(name: str) -> str:
    """A tool's name goes back to the provider in the history, where a malformed one is refused."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name[:64]) or "unnamed"
