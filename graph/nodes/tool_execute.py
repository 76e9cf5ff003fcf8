"""Run reads side by side and writes one by one, and bring the thread up to date with the ledger."""

import asyncio
from collections import defaultdict

from langchain_core.messages import AnyMessage

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.action import State as ActionState
from handrail.approvals.execute import advance
from handrail.approvals.receipts import outcome_for_model
from handrail.graph import messages
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import OpenCall, State, Turn, Update
from handrail.prompts import say, tell_model
from handrail.tools.calls import Outcome, ToolCall
from handrail.tools.executor import off_loop
from handrail.tools.general import hand_over
from handrail.tools.results import Code, Envelope
from handrail.tools.words import in_language


async def tool_execute(state: State, turn: Turn, run: Run) -> Update:
    reads = [_read(call, turn, run) for call in turn.open_calls if call.request is None]
    # Most replies make one call, which needs no task of its own.
    added = [await reads[0]] if len(reads) == 1 else list(await asyncio.gather(*reads))
    turn.open_calls = [call for call in turn.open_calls if call.request is not None]
    if turn.open_calls or turn.behind_ledger:
        added += await off_loop(_catch_up, state["messages"], turn, run)
    return {"messages": added}


def close_unrun(turn: Turn, run: Run) -> list[AnyMessage]:
    """Answer the calls still open when a turn is left. A pending action outlives its pause."""
    closed = [_closing(call, run.action(call.request), run) for call in turn.open_calls]
    turn.open_calls = []
    return closed


async def _read(call: OpenCall, turn: Turn, run: Run) -> AnyMessage:
    services = run.services
    tool = services.agent.registry.get(call.tool)
    if tool is None or tool.is_write:  # only edited state can ask for that
        return _closing(call, None, run)
    _announce(call.tool, call.args, turn, run)
    tool_call = ToolCall(services, tool, run.context(turn), call.args)
    outcome = await off_loop(tool_call.read)
    message = messages.result(call.id, call.tool, outcome, services.limits.result_chars)
    status = {"status": outcome.status.value, "reason": outcome.reason}
    run.trace("tool", tool=call.tool, call_id=call.id, **status, **tool_call.measured(outcome))
    if tool is hand_over and outcome.envelope.code is Code.OK:
        turn.stop_reason = Stop.HANDED_OVER
    return message


def _catch_up(thread: list[AnyMessage], turn: Turn, run: Run) -> list[AnyMessage]:
    """State only says where to look. What runs, and with which arguments, is the ledger's word."""
    asked = {call.id: run.action(call.request) for call in turn.open_calls}
    ours = [*filter(None, asked.values()), *ledger.of_thread(run.services.db, run.thread.id)]
    actions = {action.id: action for action in ours}
    for action in actions.values():
        if action.state is ActionState.APPROVED:
            _announce(action.tool, action.args, turn, run)
        actions[action.id] = advance(run.services, action)

    added: list[AnyMessage] = []
    for call in list(turn.open_calls):
        now = actions[was.id] if (was := asked[call.id]) else None
        if now and now.state is ActionState.PENDING:
            call.request, call.waiting = now.ref, True
        else:
            added.append(_closing(call, now, run))
            turn.open_calls.remove(call)

    present = {message.id for message in thread}
    unattended = run.is_wake or run.sender != run.requester
    for action in actions.values():
        if action.has_receipt and messages.receipt_id(action) not in present:
            added.append(messages.receipt(action, unattended))
            run.trace("receipt", request=action.ref, state=action.state.value, by=action.decided_by)
    run.told, turn.behind_ledger = list(actions.values()), False
    return added


def _closing(call: OpenCall, action: Action | None, run: Run) -> AnyMessage:
    not_run = Outcome(Envelope(Code.NOT_RUN, None, tell_model("call.not_run")))
    outcome = outcome_for_model(action) if action else not_run
    return messages.result(call.id, call.tool, outcome, run.services.limits.result_chars)


def _announce(name: str, args: dict[str, object], turn: Turn, run: Run) -> None:
    tool = run.services.agent.registry.get(name)
    template = in_language(tool.progress, turn.language) if tool else ""
    text = template.format_map(defaultdict(str, args))
    run.progress(text or say(turn.language, "progress.tool", tool=name), name)
