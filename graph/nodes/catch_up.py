"""Bring the thread up to date with the ledger: add the receipts, and choose what goes on."""

from collections.abc import Mapping, Sequence

from langchain_core.messages import AIMessage

from handrail.approvals import links
from handrail.approvals.action import Action, id_in
from handrail.approvals.action import State as ActionState
from handrail.approvals.receipts import MANY, tally_of
from handrail.graph import messages, tasks
from handrail.graph.history import recent_turns
from handrail.graph.limits import Stop
from handrail.graph.reports import receipt_with_result, requests_of, result_of
from handrail.graph.run import Run
from handrail.graph.state import Event, State, Step, event
from handrail.graph.turn import OpenCall, Phase, Turn
from handrail.prompts import say


def catch_up(state: State, turn: Turn, run: Run) -> Step:
    thread, actions = state["messages"], requests_of(turn, run)
    present = {message.id for message in thread}
    news = [a for a in actions.values() if _is_news(a) and messages.receipt_id(a) not in present]
    ready = tasks.ready(actions, news, turn, run) if thread else None

    if ready and not tasks.is_at_work(turn):
        after, later = tasks.go_on(ready, _refreshed(turn, actions), run), None
    else:  # a task that is ready waits for this turn to end
        after, later = _next(state, turn, actions, run), ready
        after = tasks.keep_for_later(later, after)

    closed = [call for call in turn.open_calls if call not in after.open_calls]
    answered = {id_in(call.request or "") for call in closed}
    receipts = [
        receipt_with_result(action, actions, run)
        if action.has_receipt and action.id not in answered
        else messages.receipt(action)
        for action in news
    ]
    if ready and not later:
        is_straight_on = ready.trace_id == turn.trace_id and bool(closed) and not turn.is_over
        receipts = _leading_into(ready, receipts, after.language, is_straight_on=is_straight_on)
    receipts += (
        messages.said("summary", say(a.language, "intent.task_elsewhere", ref=a.ref))
        for a in tasks.followed_to_their_end(news, run)
    )
    return Step(
        after,
        [*(result_of(call, actions, run) for call in closed), *receipts],
        events=[_receipt_event(action, run) for action in news],
        # The news of a task that must wait stays owed, so that the thread is woken for it.
        told=[action for action in actions.values() if not (later and action in later.actions)],
    )


def _next(state: State, turn: Turn, actions: Mapping[str, Action], run: Run) -> Turn:
    """Where the present turn goes from here."""
    was_at_work, turn = tasks.is_at_work(turn), _refreshed(turn, actions)
    if turn.is_over:
        return turn.but(open_calls=[]).at_rest()

    def request_of(call: OpenCall) -> Action | None:
        return actions.get(id_in(call.request or ""))

    waiting = [c for c in turn.open_calls if (own := request_of(c)) and not own.has_receipt]
    pending = _still_pending([call.request or "" for call in waiting], actions)
    if was_at_work and recent_turns(state["messages"], 1, 0)[0].was_handed_over:
        return turn.but(open_calls=waiting).stopping(Stop.HANDED_OVER)
    if pending:
        return turn.but(open_calls=waiting).pausing(pending)
    if waiting:  # nobody is left to ask, and the last write to end will wake the thread
        return turn.ending(Stop.AWAITING_SYSTEM)
    if not was_at_work and tasks.still_waits(actions, turn, run):
        return turn.ending(Stop.AWAITING_APPROVAL)
    if not was_at_work and links.went_on_elsewhere(run.services.db, turn.trace_id):
        return turn.ending(Stop.ANSWERED)
    return turn.but(phase=Phase.REASONING, open_calls=[])


def _refreshed(turn: Turn, actions: Mapping[str, Action]) -> Turn:
    """Each pause with the requests that are still pending. One that has none left is dropped."""
    kept = [
        task.but(waits_for=pending)
        for task in turn.tasks
        if (pending := _still_pending(task.waits_for, actions)) or not task.waits_for
    ]
    return turn.but(tasks=kept)


def _still_pending(refs: Sequence[str], actions: Mapping[str, Action]) -> list[str]:
    named = filter(None, (actions.get(id_in(ref)) for ref in refs))
    return [action.ref for action in named if action.state is ActionState.PENDING]


def _is_news(action: Action) -> bool:
    return action.has_receipt or (action.state is ActionState.APPROVED and action.attempts > 0)


def _receipt_event(action: Action, run: Run) -> Event:
    """The event belongs to the turn that asked, unless that was in another thread."""
    asked_by = {"trace_id": action.trace_id} if action.thread_id == run.thread.id else {}
    ended = {"request": action.ref, "state": action.state.value, "by": action.decided_by}
    return event("receipt", **ended, **asked_by)


def _leading_into(
    task: tasks.Ready, receipts: list[AIMessage], language: str, *, is_straight_on: bool
) -> list[AIMessage]:
    """The receipts, with a tally of many. After other talk, the first names the task again."""
    if len(task.actions) >= MANY:
        receipts = [*receipts, messages.said("summary", tally_of(task.actions, language))]
    if is_straight_on:
        return receipts
    first, *rest = receipts or [messages.said("summary", say(language, "task.goes_on"))]
    return [messages.with_notes(first, resumes=task.question), *rest]
