"""A write suspends a task and does not end it. The task goes on when all its writes have ended.

It goes on under the trace id of the turn that asked. The ledger knows a task's requests by that
id, so the same call is not made twice, however often the task is taken up again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from handrail.approvals import links
from handrail.approvals.action import Action
from handrail.approvals.links import TaskLinks
from handrail.checkpoints import turns
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.turn import Phase, Task, Turn
from handrail.storage.sql import Row


@dataclass(frozen=True)
class Ready:
    """The tasks that can go on, joined as one."""

    trace_ids: Sequence[str]
    """Of the turns that asked. The joined task goes on under the last of these ids."""
    question: str
    actions: Sequence[Action]

    @property
    def trace_id(self) -> str:
        return self.trace_ids[-1]


def is_at_work(turn: Turn) -> bool:
    """Whether the turn is under way: neither over, nor waiting for people."""
    return not (turn.is_over or (turn.own_task and turn.own_task.waits_for))


def ready(
    actions: Mapping[str, Action], news: Sequence[Action], turn: Turn, run: Run
) -> Ready | None:
    """The tasks that `news` lets go on, and those that were kept for later."""
    ended = {action.id: action for action in news if action.has_receipt}
    kept = {task.trace_id for task in turn.tasks if not task.waits_for}
    if is_at_work(turn):
        kept.discard(turn.trace_id)
    if not (ended or kept):
        return None
    db = run.services.db
    asked = links.tasks_of_thread(db, run.thread.id)
    # A turn that is at work sees to its own writes.
    seen_to = asked.get(turn.trace_id, TaskLinks()).ids if is_at_work(turn) else set()
    rows = []
    for trace_id, task in asked.items():
        theirs = [ended[each] for each in task.ids & ended.keys() - seen_to]
        if (theirs or trace_id in kept) and task.owns_any and _has_ended(task, asked, actions):
            row = turns.get(db, run.thread.id, trace_id)
            if row and (trace_id in kept or _may_go_on(row, theirs)):
                rows.append(row)
    if not rows:
        return None
    rows.sort(key=lambda row: (row["trace_id"] == turn.trace_id, row["started_at"]))
    trace_ids = [row["trace_id"] for row in rows]
    question = "\n".join(dict.fromkeys(row["question"] for row in rows))
    ids = set[str]().union(*(asked[trace_id].ids for trace_id in trace_ids))
    return Ready(trace_ids, question, [action for action in actions.values() if action.id in ids])


def still_waits(actions: Mapping[str, Action], turn: Turn, run: Run) -> bool:
    asked = links.tasks_of_thread(run.services.db, run.thread.id)
    return not _has_ended(asked.get(turn.trace_id, TaskLinks()), asked, actions)


def followed_to_their_end(news: Sequence[Action], run: Run) -> list[Action]:
    """For each task here that another thread goes on with, the request that ended it."""
    elsewhere = [a for a in news if not a.is_open and a.thread_id != run.thread.id]
    asked = links.tasks_of_thread(run.services.db, run.thread.id) if elsewhere else {}
    followed = [task.ids for task in asked.values() if not task.owns_any]
    return [action for action in elsewhere if any(action.id in ids for ids in followed)][-1:]


def go_on(task: Ready, last: Turn, run: Run) -> Turn:
    """The task's turn, with a fresh budget. Other tasks' pauses are set aside until it ends."""
    services, offered, language = run.services, last.offered, str(last.language)
    with services.db.locking(run.thread.id) as transaction:
        for action in task.actions:
            links.link(transaction, action, run.thread.id, task.trace_id)
    if task.trace_id != last.trace_id:
        used = [action.tool for action in task.actions]
        offered = services.router.offer(
            run.requester, task.question, run.options.page, used, offered
        )
        language = task.actions[-1].language
    set_aside = [other for other in last.tasks if other.waits_for]
    fresh = last.next(trace_id=task.trace_id, language=language, offered=offered, tasks=set_aside)
    return fresh.with_task(Task(trace_id=task.trace_id)).but(phase=Phase.REASONING)


def keep_for_later(task: Ready | None, turn: Turn) -> Turn:
    """The turn, with these as the other tasks that can go on."""
    kept = [each for each in turn.tasks if each.waits_for or each.trace_id == turn.trace_id]
    later = [Task(trace_id=trace_id) for trace_id in task.trace_ids] if task else []
    return turn.but(tasks=[*later, *kept])


def _has_ended(
    task: TaskLinks, asked: Mapping[str, TaskLinks], actions: Mapping[str, Action]
) -> bool:
    """A turn that corrects one write of an earlier turn waits for that turn's other writes too."""
    whole = task.ids.union(*(other.ids for other in asked.values() if other.ids & task.ids))
    return all(each in actions and actions[each].has_receipt for each in whole)


def _may_go_on(turn: Row, ended: Sequence[Action]) -> bool:
    """A turn that was stopped gets a fresh budget only through a write that needed a person."""
    if turn["stop_reason"] == Stop.CANCELLED:
        return False
    was_stopped = turn["status"] in ("fallback", "running")
    return not was_stopped or any(action.needs_a_person for action in ended)
