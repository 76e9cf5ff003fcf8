"""Bringing a thread up to date with the ledger: its writes run, and their receipts are added.

State only says where to look. What runs, and with which arguments, is the ledger's word.
"""

from collections.abc import Mapping, Sequence

from langchain_core.messages import AnyMessage

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.execute import advance
from handrail.approvals.receipts import MANY, result_for_model, tally_of
from handrail.graph import messages, tasks
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import OpenCall, Step, Turn, event
from handrail.prompts import tell_model
from handrail.tools.calls import CallResult
from handrail.tools.results import Code, Envelope

NOT_RUN = CallResult(Envelope(Code.NOT_RUN, None, tell_model("call.not_run")))

_SHORTEST_RESULT = 400


def catch_up(thread: Sequence[AnyMessage], turn: Turn, run: Run) -> Step:
    asked = {call.id: run.action(call.request) for call in turn.open_calls}
    actions = _advanced([*filter(None, asked.values())], turn, run)
    calls = [
        (call, was and actions[was.id]) for call in turn.open_calls for was in [asked[call.id]]
    ]
    waiting = [
        _waiting(call, action) for call, action in calls if action and not action.has_receipt
    ]
    # With nobody left to ask there is no pause: what is delayed will wake the thread at its end.
    paused_on = [] if all(call.delayed for call in waiting) else waiting

    task = None
    present = {message.id for message in thread}
    news = [a for a in actions.values() if _is_news(a) and messages.receipt_id(a) not in present]
    if (turn.ended or turn.suspended) and not turn.must_stop and thread:
        task = tasks.ready_to_go_on(actions, news, turn, run)

    is_left_open = {call.id for call in paused_on if task is None}
    closing = [(c, action) for c, action in calls if not c.answered and c.id not in is_left_open]
    results = [_result(call, action, actions, run) for call, action in closing]
    answered = {action.id for _, action in closing if action}
    receipts = _receipts(news, answered, task, actions, turn, run)
    events = [event("receipt", request=a.ref, state=a.state.value, by=a.decided_by) for a in news]

    if task:
        set_aside = [call.model_copy(update={"answered": True}) for call in paused_on]
        turn = tasks.go_on(task, turn, run).but(set_aside=set_aside)
    elif waiting and not (paused_on or turn.must_stop):
        turn = turn.but(
            stop_reason=Stop.AWAITING_SYSTEM, ended=True, open_calls=turn.set_aside, set_aside=[]
        )
    else:
        turn = turn.but(open_calls=paused_on)
    turn = turn.but(behind_ledger=False, suspended=False)
    return Step(turn, [*results, *receipts], events=events, told=list(actions.values()))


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


def _receipts(
    news: Sequence[Action],
    answered: set[str],
    task: tasks.Task | None,
    actions: Mapping[str, Action],
    turn: Turn,
    run: Run,
) -> list[AnyMessage]:
    """Where no call's result tells the model how a write ended, its receipt does."""
    unattended = run.is_wake or run.sender != run.requester
    receipts = []
    for action in news:
        notes: dict[str, object] = {}
        if action.has_receipt and action.id not in answered:
            envelope = result_for_model(action, action.args).envelope
            result = envelope.text(_result_chars(action, actions, run))
            notes = {
                "tool": action.tool,
                "args": action.args,
                "result": result,
                "task": action.question,
            }
        receipts.append(messages.receipt(action, unattended, **notes))
    if task and len(task.actions) >= MANY:
        tally = tally_of(task.actions, turn.language)
        receipts.append(messages.said("summary", tally, unattended=unattended))
    if task and not (task.trace_id == turn.trace_id and answered and not turn.ended):
        receipts[0] = messages.resuming(receipts[0], task.question)
    return [*receipts]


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
