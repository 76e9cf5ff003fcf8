"""Start a turn: close calls left open, reset the budgets, and pick the tools to offer."""

from functools import partial

from langchain_core.messages import AnyMessage

from handrail.approvals.action import State as ActionState
from handrail.graph import messages
from handrail.graph.limits import Stop
from handrail.graph.nodes.tool_execute import close_unrun
from handrail.graph.run import Run
from handrail.graph.state import State, Turn, Update
from handrail.prompts import language_of
from handrail.tools.executor import off_loop


async def intake(state: State, turn: Turn, run: Run) -> Update:
    # A resume to a thread whose checkpoints are lost brings no question either.
    if run.is_wake or not state["messages"] or state["messages"][-1].type != "human":
        turn.behind_ledger = True
        return {}
    services, question = run.services, state["messages"][-1].text
    closed = await off_loop(close_unrun, turn, run) if turn.open_calls else []
    used_before, offered_before = list(turn.called), turn.offered

    language = run.options.language or language_of(question, turn.language)
    turn.restart(run.new_trace_id, language)
    if question != run.question:  # as in a replay: the gate has recorded only what a run brings
        await off_loop(run.record_question, services.db, question)

    if len(question) > services.limits.message_chars:
        turn.stop_reason = Stop.MESSAGE_TOO_LONG
    elif not question.strip():
        turn.stop_reason = Stop.EMPTY_MESSAGE
    else:
        asked = (run.requester, question, run.options.page, used_before, offered_before)
        offer = partial(services.router.offer, *asked)
        turn.offered = await off_loop(offer) if services.embedder else offer()
        run.trace("offered", tools=turn.offered)
    turn.behind_ledger = _has_news(state["messages"], run)
    return {"messages": closed, "draft": {}}


def _has_news(thread: list[AnyMessage], run: Run) -> bool:
    actions = run.actions_at_start
    present = {message.id for message in thread} if actions else set()
    return any(
        action.overdue
        if action.state is ActionState.PENDING
        else action.state is ActionState.UNKNOWN or messages.receipt_id(action) not in present
        for action in actions
    )
