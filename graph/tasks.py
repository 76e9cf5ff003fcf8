"""A write suspends a task and does not end it. The task goes on when all its writes have ended.

It goes on under the trace id of the turn that asked. The ledger allows a turn one action for a
subject, so no step is done twice, however often the task is taken up again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.checkpoints import turns
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import Turn


@dataclass(frozen=True)
class Task:
    trace_id: str
    question: str
    actions: Sequence[Action]


def ready_to_go_on(
    actions: Mapping[str, Action], news: Sequence[Action], turn: Turn, run: Run
) -> Task | None:
    """The task whose last open write is among the `news`. Several such tasks go on as one."""
    db, ended = run.services.db, {action.id for action in news if action.has_receipt}
    rows, theirs = [], set[str]()
    for trace_id, ids in ledger.tasks_of_thread(db, run.thread.id).items() if ended else ():
        if ids.isdisjoint(ended) or not all(i in actions and actions[i].has_receipt for i in ids):
            continue
        row = turns.get(db, run.thread.id, trace_id)
        if row and row["stop_reason"] != Stop.CANCELLED:
            rows.append(row)
            theirs |= ids
    if not rows:
        return None
    rows.sort(key=lambda row: (row["trace_id"] == turn.trace_id, row["started_at"]))
    question = "\n".join(dict.fromkeys(row["question"] for row in rows))
    return Task(rows[-1]["trace_id"], question, [a for a in actions.values() if a.id in theirs])


def go_on(task: Task, last: Turn, run: Run) -> Turn:
    """The task's turn, with a fresh budget."""
    services, offered = run.services, last.offered
    with services.db.transaction() as transaction:
        for action in task.actions:
            ledger.link(transaction, action, run.thread.id, task.trace_id)
    language: str = last.language
    if task.trace_id != last.trace_id:
        used = [action.tool for action in task.actions]
        offered = services.router.offer(run.requester, task.question, run.options.page, used)
        language = task.actions[-1].language
    fresh = {"trace_id": task.trace_id, "language": language, "offered": offered, "ended": False}
    return Turn.model_validate(fresh)
