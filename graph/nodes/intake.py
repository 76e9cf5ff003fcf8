"""Start a turn: close calls left open, reset the budgets, and pick the tools to offer."""

import uuid

from langchain_core.messages import AnyMessage

from handrail.checkpoints import ledger, turns
from handrail.checkpoints.action import State as ActionState
from handrail.graph import messages
from handrail.graph.limits import Stop
from handrail.graph.nodes.tool_execute import close_unrun
from handrail.graph.run import Run
from handrail.graph.state import State, Turn, Update
from handrail.prompts import language_of


def intake(state: State, turn: Turn, run: Run) -> Update:
    # A resume to a thread whose checkpoints are lost brings no question either.
    if run.is_wake or not state["messages"] or state["messages"][-1].type != "human":
        turn.behind_ledger = True
        return {}
    services, question = run.services, state["messages"][-1].text
    closed = close_unrun(turn, run)
    used_before, offered_before = list(turn.called), turn.offered

    language = run.options.language or language_of(question, turn.language)
    # A run that is tried again is the same turn, so the ledger lets none of its writes run twice.
    name = f"{run.thread.id} {run.server_id or uuid.uuid4()}"
    turn.restart(uuid.uuid5(uuid.NAMESPACE_OID, name).hex, language)
    prompt_version = services.agent.versioned_prompt.version
    with services.db.bookkeeping() as transaction:
        turns.begin(transaction, run.thread, turn.trace_id, question, prompt_version)

    if len(question) > services.limits.message_chars:
        turn.stop_reason = Stop.MESSAGE_TOO_LONG
    elif not question.strip():
        turn.stop_reason = Stop.EMPTY_MESSAGE
    else:
        turn.offered = services.router.offer(
            run.requester, question, run.options.page, used_before, offered_before
        )
        run.trace("offered", tools=turn.offered)
    turn.behind_ledger = _has_news(state["messages"], run)
    return {"messages": closed, "draft": {}}


def _has_news(thread: list[AnyMessage], run: Run) -> bool:
    actions = ledger.of_thread(run.services.db, run.thread.id)
    present = {message.id for message in thread} if actions else set()
    return any(
        action.overdue
        if action.state is ActionState.PENDING
        else action.state is ActionState.UNKNOWN or messages.receipt_id(action) not in present
        for action in actions
    )
