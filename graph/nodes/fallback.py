"""End the turn honestly, without the model: why it stopped, what is known and what was done."""

from langchain_core.messages import AnyMessage

from handrail.approvals import links
from handrail.approvals.receipts import receipt_for
from handrail.graph import messages
from handrail.graph.findings import findings
from handrail.graph.history import recent_turns
from handrail.graph.limits import Stop
from handrail.graph.reports import close_open_calls, what_stands
from handrail.graph.run import Run
from handrail.graph.state import State, Step, event
from handrail.graph.turn import Turn
from handrail.prompts import say
from handrail.storage import handovers
from handrail.storage.errors import StorageError
from handrail.storage.log import log_error
from handrail.tools.general import hand_over

_NO_FAILURE = (Stop.ANSWERED, Stop.AWAITING_APPROVAL, Stop.AWAITING_SYSTEM)
_USERS_CAN_FIX = (Stop.MESSAGE_TOO_LONG, Stop.EMPTY_MESSAGE, Stop.INTERRUPTED, Stop.CANCELLED)
_MODEL_FAULTS = (Stop.MODEL_UNAVAILABLE, Stop.MODEL_TIMEOUT, Stop.MODEL_BAD_KEY, Stop.MODEL_UNPAID)


def fallback(state: State, turn: Turn, run: Run) -> Step:
    stop, language, limits = turn.stop_reason, turn.language, run.services.limits
    if stop is None or stop in _NO_FAILURE:  # a client jumped here
        stop = Stop.INTERNAL_ERROR
    has_just_gone_on = turn.own_task and turn.rounds == 1
    if stop in _MODEL_FAULTS and has_just_gone_on and not run.services.agent.output:
        return _end_with_receipts(state["messages"][-1], turn, run)
    [present] = recent_turns(state["messages"], max_turns=1, max_chars=0)
    why = say(language, f"stop.{stop}", message_chars=limits.message_chars, writes=limits.writes)
    results = [] if stop is Stop.CANCELLED else present.results  # they asked for no more
    parts = [why, findings(results, run.services.agent, language)]
    closed, ticket = [], None
    try:
        closed = close_open_calls(turn, run)
        actions = links.of_thread(run.services.db, run.thread.id)
        receipts = [receipt_for(action) for action in actions if action.trace_id == turn.trace_id]
        parts += dict.fromkeys(present.receipts + receipts)
        parts += what_stands(turn, run, present.results, parts)
        if stop not in _USERS_CAN_FIX and hand_over.name in run.services.agent.registry:
            turn_of = run.services.db, run.requester, run.thread.id, turn.trace_id
            standing = handovers.standing_for(*turn_of)
            ticket = (standing or handovers.file(*turn_of, stop, present.question))["number"]
            parts.append(say(language, "fallback.ticket", number=ticket))
    except StorageError as error:  # the user still gets the rest
        log_error("fallback_failed", error, True, trace_id=turn.trace_id)

    text = "\n\n".join(filter(None, parts))
    said = messages.said("fallback", text, stop_reason=stop.value, ticket=ticket)
    ended = turn.without_pauses().ending(stop)
    stopped = event("fallback", stop_reason=stop.value, ticket=ticket)
    return Step(ended, [*closed, *run.answer.break_off(), said], draft={}, events=[stopped])


def _end_with_receipts(receipt: AnyMessage, turn: Turn, run: Run) -> Step:
    """The writes have ended and their receipts are in the thread. Only the model's words lack."""
    text = f"{receipt.text}\n\n{say(turn.language, 'task.no_model')}"
    amended = receipt.model_copy(update={"content": text})
    ended = turn.without_pauses().ending(Stop.ANSWERED)
    return Step(ended, [amended, *run.answer.break_off()], draft={})
