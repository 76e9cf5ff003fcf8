"""Run reads side by side and writes one by one, and bring the thread up to date with the ledger."""

import asyncio
from dataclasses import replace

from langchain_core.messages import AnyMessage

from handrail.graph import messages
from handrail.graph.catch_up import NOT_RUN, catch_up
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import Event, OpenCall, State, Step, Turn, event
from handrail.tools.calls import ToolCall
from handrail.tools.executor import off_loop
from handrail.tools.general import hand_over


async def tool_execute(state: State, turn: Turn, run: Run) -> Step:
    reads = [call for call in turn.open_calls if call.request is None]
    done = await asyncio.gather(*(off_loop(_read, call, turn, run) for call in reads))
    results, events = [message for message, _ in done], [e for _, events in done for e in events]

    turn = turn.but(open_calls=[call for call in turn.open_calls if call.request is not None])
    if any(each["tool"] == hand_over.name and each["status"] == "OK" for each in events):
        turn = turn.but(stop_reason=Stop.HANDED_OVER)
    if not (turn.open_calls or turn.behind_ledger):
        return Step(turn, results, events=events)
    step = await off_loop(catch_up, state["messages"], turn, run)
    return replace(step, messages=[*results, *step.messages], events=[*events, *step.events])


def _read(call: OpenCall, turn: Turn, run: Run) -> tuple[AnyMessage, list[Event]]:
    tools, max_chars = run.services.tools, run.services.limits.result_chars
    tool = tools.registry.get(call.tool)
    if tool is None or tool.is_write:  # only edited state can ask for that
        return messages.result(call.id, call.tool, NOT_RUN, max_chars), []
    run.announce(call.tool, call.args, turn)
    tool_call = ToolCall(tools, tool, run.context(turn), call.args)
    result = tool_call.read()
    ran = event("tool", tool=call.tool, call_id=call.id, **tool_call.audit_columns(result))
    return messages.result(call.id, call.tool, result, max_chars), [ran]
