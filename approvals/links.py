"""Which tasks asked for which requests, and which threads are still owed news of them.

A task is known by the trace id of the turn that began it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.storage.sql import Sql, marks
from handrail.tools.context import ToolContext


class Part(StrEnum):
    """What a task is to a request."""

    OWNS = "owns"
    """The task goes on when the request has ended."""
    FOLLOWS = "follows"
    """Another thread asked first, so this one gets only the receipt."""
    RECALLS = "recalls"
    """The task asked for something that was not sent because of this request. It has no receipt."""


@dataclass
class TaskLinks:
    ids: set[str] = field(default_factory=set)
    """Of the requests that the task owns or follows."""
    owns_any: bool = False


def link(db: Sql, action: Action, thread_id: str, trace_id: str, part: Part | None = None) -> None:
    """Note that a task asked for this request. By default the first thread to ask owns it."""
    if part is None:
        owners = "SELECT thread_id FROM action_turns WHERE action_id = ? AND part = 'owns'"
        threads = {row["thread_id"] for row in db.rows(owners, action.id)} - {""}
        part = Part.FOLLOWS if threads and thread_id not in threads else Part.OWNS
    row = {"tenant": action.tenant, "trace_id": trace_id, "action_id": action.id}
    db.insert(
        "action_turns",
        {**row, "thread_id": thread_id, "part": part.value},
        "ON CONFLICT (trace_id, action_id) DO UPDATE SET part = excluded.part"
        " WHERE action_turns.part = 'recalls'",
    )


def note_unsent(db: Sql, action: Action, context: ToolContext, why: str) -> None:
    """Note that a model's call did nothing because of this request, so that code tells the user."""
    if context.thread_id:  # a program has its own answer
        link(db, action, context.thread_id, context.trace_id, Part.RECALLS)
        _set_unsent(db, action, context.trace_id, why)


def clear_unsent(db: Sql, action: Action, trace_id: str) -> None:
    """Drop the note on an unsent call, as the model has since stated what it meant."""
    _set_unsent(db, action, trace_id, None)


def unsent_in(db: Sql, trace_id: str) -> list[tuple[Action, str]]:
    """Each request because of which a call of the task did nothing, with the kind of cause."""
    sql = "SELECT action_id, unsent FROM action_turns WHERE trace_id = ? AND unsent IS NOT NULL"
    causes = {row["action_id"]: row["unsent"] for row in db.rows(sql, trace_id)}
    return [(action, causes[action.id]) for action in ledger.get_many(db, list(causes))]


def of_task(db: Sql, trace_id: str) -> list[Action]:
    return _linked(db, "trace_id = ? AND part <> 'recalls'", trace_id)


def of_thread(db: Sql, thread_id: str) -> list[Action]:
    return _linked(db, "thread_id = ? AND part <> 'recalls'", thread_id)


def went_on_elsewhere(db: Sql, trace_id: str) -> Action | None:
    """If the task only followed other threads' requests, one of those that has ended."""
    owns = "SELECT 1 FROM action_turns WHERE trace_id = ? AND part = 'owns'"
    follows = f"trace_id = ? AND part = 'follows' AND NOT EXISTS ({owns})"
    followed = _linked(db, follows, trace_id, trace_id)
    return next((action for action in followed if not action.is_open), None)


def tasks_of_thread(db: Sql, thread_id: str) -> dict[str, TaskLinks]:
    tasks: dict[str, TaskLinks] = {}
    sql = "SELECT * FROM action_turns WHERE thread_id = ? AND part <> 'recalls'"
    for row in db.rows(sql, thread_id):
        task = tasks.setdefault(row["trace_id"], TaskLinks())
        task.ids.add(row["action_id"])
        task.owns_any |= row["part"] == Part.OWNS
    return tasks


def threads_owed_news(db: Sql, actions: Sequence[Action] = ()) -> list[str]:
    """Threads that lack a receipt or show an old revision: of these actions, or else of any."""
    sql = "SELECT DISTINCT thread_id FROM action_turns WHERE owed IS NOT NULL"
    ids = [action.id for action in actions]
    rows = db.rows(f"{sql} AND action_id IN ({marks(ids)})", *ids) if ids else db.rows(sql)
    return [row["thread_id"] for row in rows]


def mark_told(db: Sql, thread_id: str, actions: Iterable[Action]) -> None:
    """News that came after the thread read the action stays owed."""
    for action in actions:
        db.execute(
            "UPDATE action_turns SET owed = NULL"
            " WHERE thread_id = ? AND action_id = ? AND owed = ?",
            thread_id,
            action.id,
            action.news,
        )


def _set_unsent(db: Sql, action: Action, trace_id: str, why: str | None) -> None:
    sql = "UPDATE action_turns SET unsent = ? WHERE trace_id = ? AND action_id = ?"
    db.execute(sql, why, trace_id, action.id)


def _linked(db: Sql, condition: str, *values: str) -> list[Action]:
    linked = f"id IN (SELECT action_id FROM action_turns WHERE {condition})"
    actions = ledger.select(db, linked, *values)
    # Two writes of one reply may share a millisecond, and the one that waits comes second.
    return sorted(actions, key=lambda action: (action.created_at, len(action.waits_for), action.id))
