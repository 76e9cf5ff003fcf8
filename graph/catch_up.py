"""Bringing a thread up to date with the ledger: its writes run, and their receipts are added.

State only says where to look. What runs, and with which arguments, is the ledger's word.
"""

from collections.abc import Mapping, Sequence

from langchain_core.messages import AIMessage, AnyMessage

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.execute import advance
from handrail.approvals.receipts import MANY, result_for_model, tally_of
from handrail.graph import messages, tasks
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import Event, OpenCall, Step, Turn, event
from handrail.prompts import say, tell_model
from handrail.tools.calls import CallResult
from handrail.tools.results import Code, Envelope

NOT_RUN = CallResult(Envelope(Code.NOT_RUN, None, tell_model("call.not_run")))

_SHORTEST_RESULT = 400


def catch_up(thread: Sequence[AnyMessage], turn: Turn, run: Run) -> Step:
    asked = [(call, run.action(call.request)) for call in turn.open_calls]
    actions = _advanced([action for _, action in asked if action], turn, run)
    calls = [(call, was and actions[was.id]) for call, was in asked]
    waiting = [
        _waiting(call, action) for call, action in calls if action and not action.has_receipt
    ]
    # With nobody left to ask there is no pause: what is delayed will wake the thread at its end.
    paused_on = [] if all(call.delayed for call in waiting) else waiting

    present = {message.id for message in thread}
    news = [a for a in actions.values() if _is_news(a) and messages.receipt_id(a) not in present]
    due = tasks.due(actions, news, turn, run)
    is_free = (turn.ended or turn.suspended) and not turn.must_stop
    task = due if is_free and thread else None

    left_open = set() if task else {call.id for call in paused_on}
    closing = [(c, action) for c, action in calls if not c.answered and c.id not in left_open]
    answered = {action.id for _, action in closing if action}
    results = [_result(call, action, actions, run) for call, action in closing]
    receipts = [_receipt(action, action.id in answered, actions, run) for action in news]
    if task:
        set_aside = [call.model_copy(update={"answered": True}) for call in paused_on]
        after = tasks.go_on(task, turn, run).but(set_aside=set_aside)
        is_straight_on = task.trace_id == turn.trace_id and bool(answered) and not turn.ended
        receipts = _leading_into(task, receipts, after.language, is_straight_on=is_straight_on)
    elif paused_on or turn.must_stop:
        after = turn.but(open_calls=paused_on)
    elif waiting:
        after = _left_waiting(turn, Stop.AWAITING_SYSTEM)
    elif turn.suspended and not turn.ended and tasks.still_waits(actions, turn, run):
        after = _left_waiting(turn, Stop.AWAITING_APPROVAL)
    else:
        after = turn.but(open_calls=[])

    # A task that must wait for this turn leaves its news owed, so that the thread is woken for it.
    later = due if thread and not task else None
    after = after.but(behind_ledger=False, suspended=False, due=later.trace_ids if later else [])
    told = [action for action in actions.values() if not (later and action in later.actions)]
    events = [_receipt_event(action, run) for action in news]
    return Step(after, [*results, *receipts], events=events, told=told)


def has_news(thread: Sequence[AnyMessage], run: Run) -> bool:
    """Whether `catch_up` has anything to do."""
    actions = ledger.of_thread(run.services.db, run.thread.id)
    present = {message.id for message in thread} if actions else set()
    return any(
        action.overdue
        if action.state is State.PENDING
        else action.state is State.UNKNOWN or messages.receipt_id(action) not in present
        for action in actions
    )


def close_open_calls(turn: Turn, run: Run) -> list[AnyMessage]:
    """Answer the calls still open when a turn is left. A pending action outlives its pause."""
    calls = [(call, run.action(call.request)) for call in turn.open_calls if not call.answered]
    actions = {action.id: action for _, action in calls if action}
    return [_result(call, action, actions, run) for call, action in calls]


def _advanced(asked: Sequence[Action], turn: Turn, run: Run) -> dict[str, Action]:
    """The thread's actions by id, each taken as far as it goes, in the order of their asking."""
    actions = {a.id: a for a in [*ledger.of_thread(run.services.db, run.thread.id), *asked]}
    for action in actions.values():
        if action.state is State.APPROVED:
            run.announce(action.tool, action.args, turn)
        actions[action.id] = advance(run.services.host, action)
    return actions


def _waiting(call: OpenCall, action: Action) -> OpenCall:
    now = {"request": action.ref, "waiting": True, "delayed": action.state is not State.PENDING}
    return call.model_copy(update=now)


def _is_news(action: Action) -> bool:
    return action.has_receipt or (action.state is State.APPROVED and action.attempts > 0)


def _left_waiting(turn: Turn, reason: Stop) -> Turn:
    """Ended with no pause of its own. Its task goes on when the last write has ended."""
    return turn.but(stop_reason=reason, ended=True, open_calls=turn.set_aside, set_aside=[])


def _receipt(
    action: Action, is_answered: bool, actions: Mapping[str, Action], run: Run
) -> AIMessage:
    """Where no call's result tells the model how a write ended, its receipt does."""
    if is_answered or not action.has_receipt:
        return messages.receipt(action)
    envelope = result_for_model(action, action.args).envelope
    result = envelope.text(_result_chars(action, actions, run))
    return messages.receipt(action, tool=action.tool, args=action.args, result=result)


def _receipt_event(action: Action, run: Run) -> Event:
    """It belongs to the turn that asked, unless that was in another thread."""
    asked_by = {"trace_id": action.trace_id} if action.thread_id == run.thread.id else {}
    ended = {"request": action.ref, "state": action.state.value, "by": action.decided_by}
    return event("receipt", **ended, **asked_by)


def _leading_into(
    task: tasks.Task, receipts: list[AIMessage], language: str, *, is_straight_on: bool
) -> list[AIMessage]:
    """The receipts, with a tally of many. After other talk, the first names the task again."""
    if len(task.actions) >= MANY:
        receipts = [*receipts, messages.said("summary", tally_of(task.actions, language))]
    if is_straight_on:
        return receipts
    first, *rest = receipts or [messages.said("summary", say(language, "task.goes_on"))]
    return [messages.with_notes(first, resumes=task.question), *rest]


def _result(
    call: OpenCall, action: Action | None, actions: Mapping[str, Action], run: Run
) -> AnyMessage:
    if action is None:
        return messages.result(call.id, call.tool, NOT_RUN, run.services.limits.result_chars)
    result = result_for_model(action, call.args)
    return messages.result(call.id, call.tool, result, _result_chars(action, actions, run))


def _result_chars(action: Action, actions: Mapping[str, Action], run: Run) -> int:
    """The writes of one task share half of the history, so that fifty results fit in it."""
    limits = run.services.limits
    writes = sum(other.trace_id == action.trace_id for other in actions.values())
    return min(limits.result_chars, max(limits.history_chars // 2 // writes, _SHORTEST_RESULT))
