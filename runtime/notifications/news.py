"""What has happened since the last sweep: in the ledger, the hand-overs and the audit log."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import tzinfo

from handrail.checkpoints import threads
from handrail.runtime.notifications import notices
from handrail.runtime.notifications.notices import Notice
from handrail.storage import clock, outbox
from handrail.storage.sql import Row, Sql

OLD_NEWS_SECONDS = 24 * 3600

_BATCH = 200
_QUIET_SECONDS = 5
_LONGEST_HOLD_SECONDS = 60


def forget_old(db: Sql) -> None:
    old, cutoff = "announced = 0 AND at < ?", clock.now(-OLD_NEWS_SECONDS)
    if db.row(f"SELECT id FROM action_steps WHERE {old} LIMIT 1", cutoff):
        with db.locking("old news") as transaction:
            transaction.execute(f"UPDATE action_steps SET announced = 1 WHERE {old}", cutoff)


def tasks_to_announce(db: Sql) -> list[list[Row]]:
    """The new steps of each task, unless more of them are about to follow."""
    tasks = defaultdict(list)
    for step in db.rows(
        "SELECT steps.*, actions.trace_id, actions.thread_id FROM action_steps AS steps"
        " JOIN actions ON actions.id = steps.action_id WHERE announced = 0 ORDER BY steps.id"
    ):
        tasks[step["tenant"], step["trace_id"]].append(step)
    return [steps for steps in tasks.values() if not _is_under_way(db, steps)]


def take_steps(db: Sql, steps: list[Row], zone: tzinfo) -> Iterator[Notice | None]:
    """Mark the steps as announced, and give the notices of those that no other sweeper took."""
    for step in steps:
        taking = "UPDATE action_steps SET announced = 1 WHERE id = ? AND announced = 0"
        if db.execute(taking, step["id"]):
            yield notices.of_step(db, step, zone)


def has_other_news(db: Sql) -> bool:
    return any(db.last_id(table) > _last_announced(db, table) for table in ("handovers", "audit"))


def take_other_news(db: Sql) -> Iterator[Notice | None]:
    for ticket in _take_rows(db, "handovers", "state = 'open'"):
        yield notices.of_handover(db, ticket)
    recent = clock.now(-OLD_NEWS_SECONDS)  # a first channel is spared the whole history
    for entry in _take_rows(db, "audit", "status = 'DENIED' AND at > ?", recent):
        yield notices.of_denial(db, entry)


def _is_under_way(db: Sql, steps: list[Row]) -> bool:
    """Whether a task is still making requests, or its requests are moving on one by one."""
    first, last = steps[0], steps[-1]
    if first["at"] < clock.now(-_LONGEST_HOLD_SECONDS):
        return False
    if last["step"] == "requested":
        return threads.is_busy(db, last["thread_id"])
    if last["at"] < clock.now(-_QUIET_SECONDS):
        return False
    of_task = db.rows(
        "SELECT id, state, escalated FROM actions"
        " WHERE id IN (SELECT action_id FROM action_turns WHERE trace_id = ?)",
        last["trace_id"],
    )
    still_open = [row for row in of_task if row["state"] in ("pending", "approved", "running")]
    if last["step"] == "escalated":
        return not all(row["escalated"] for row in still_open)
    return len(of_task) > 1 and bool(still_open)


def _take_rows(db: Sql, table: str, condition: str, *values: str) -> list[Row]:
    first, last = _last_announced(db, table) + 1, db.last_id(table)
    sql = f"SELECT * FROM {table} WHERE id BETWEEN ? AND ? AND {condition} ORDER BY id LIMIT ?"
    rows = db.rows(sql, first, last, *values, _BATCH)
    up_to = rows[-1]["id"] if len(rows) == _BATCH else last
    outbox.mark_announced(db, outbox.ALL_TENANTS, table, str(up_to))
    return rows


def _last_announced(db: Sql, table: str) -> int:
    return int(outbox.announced_up_to(db, outbox.ALL_TENANTS, table) or 0)
