"""What must happen though nobody asks: deadlines, work that a crash left, and telling people.

Any number of sweepers may run at once, as every step is a compare-and-set. A new job is a
function of the workspace that is safe in that way, and a line in `JOBS`.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar

from handrail.agents.moderation.jobs import escalate_content, review_content, send_outcomes
from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.execute import advance
from handrail.checkpoints import clock, health, outbox, people, threads
from handrail.checkpoints.errors import Conflict, HandrailError
from handrail.checkpoints.log import log_error
from handrail.checkpoints.process import has_died
from handrail.checkpoints.sql import Sql
from handrail.checkpoints.threads import Thread
from handrail.runtime.notifications import notify
from handrail.runtime.workspace import Workspace
from handrail.tools.executor import off_loop

T = TypeVar("T")
Wake = Callable[[Thread], Coroutine[Any, Any, None]]

_WAKE_AFTER_SECONDS = 3  # whoever decided has usually queued a wake already
_WAKE_AGAIN_SECONDS = 60


def expire(workspace: Workspace) -> int:
    db = workspace.db
    overdue = ledger.select(db, "state = 'pending' AND expires_at <= ?", clock.now())
    return _for_each(overdue, lambda action: bool(ledger.move(db, action, State.EXPIRED)))


def escalate(workspace: Workspace) -> int:
    db, now = workspace.db, clock.now()
    due = "state = 'pending' AND approval = 'role' AND escalated = 0"
    due += " AND escalate_at <= ? AND expires_at > ?"

    def escalate_one(action: Action) -> bool:
        with db.transaction() as transaction:
            if ledger.current(transaction, action).escalated:
                return False
            return bool(ledger.amend(transaction, action, "escalated", None, escalated=1))

    return _for_each(ledger.select(db, due, now, now), escalate_one)


def finish(workspace: Workspace) -> int:
    """Those that were approved and never ran, or whose process died while they ran."""
    db = workspace.db
    left = ledger.select(db, "state IN ('approved', 'running') ORDER BY decided_at, created_at")
    idle = (action for action in left if not _is_busy(db, action.thread_id))
    return _for_each(idle, partial(_advance, workspace))


def reconcile(workspace: Workspace) -> int:
    unknown = ledger.select(workspace.db, "state = 'unknown' ORDER BY created_at")
    return _for_each(unknown, partial(_advance, workspace))


def count_health(workspace: Workspace) -> None:
    health.catch_up(workspace.db, workspace.settings.time_zone, seconds=10)


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Workspace], int | None]
    """It blocks, and may say how many things it did."""
    every_seconds: float = 2
    at_once: int = 1
    """Above 1, a pass that waits on a dead endpoint doesn't hold up the next."""


JOBS = (
    Job("expired", expire),
    Job("escalated", escalate),
    Job("finished", finish),
    Job("reconciled", reconcile, every_seconds=30),
    Job("notified", notify, at_once=16),
    Job("content_reviewed", review_content, every_seconds=1),
    Job("content_escalated", escalate_content, every_seconds=30),
    Job("content_announced", send_outcomes),
    Job("health", count_health, every_seconds=30),
)


async def sweep_once(workspace: Workspace, wake: Wake) -> tuple[dict[str, int], list[str]]:
    """What each job did, and what failed. A failure stops no other job."""
    await off_loop(outbox.make_due, workspace.db)
    done, failures = {}, []
    for job in (*JOBS, _waking(wake, after_seconds=0)):
        try:
            if (count := await off_loop(job.run, workspace)) is not None:
                done[job.name] = count
        except Exception as error:
            _log(job, error)
            is_ours = isinstance(error, HandrailError)
            failures.append(str(error) if is_ours else f"{type(error).__name__}: see the log.")
    return done, failures


async def keep_sweeping(workspace: Workspace, wake: Wake, *more: Job) -> None:
    """Each job at its own pace, until cancelled."""
    async with asyncio.TaskGroup() as tasks:
        for job in (*JOBS, _waking(wake, _WAKE_AFTER_SECONDS), *more):
            tasks.create_task(_repeat(job, workspace, tasks))


async def _repeat(job: Job, workspace: Workspace, tasks: asyncio.TaskGroup) -> NoReturn:
    slots, last_fault = asyncio.Semaphore(job.at_once), ""

    async def one_pass() -> None:
        nonlocal last_fault
        try:
            await off_loop(job.run, workspace)
            last_fault = ""
        except Exception as error:
            if repr(error) != last_fault:
                _log(job, error)
            last_fault = repr(error)
        finally:
            slots.release()

    while True:
        await slots.acquire()
        tasks.create_task(one_pass())
        await asyncio.sleep(job.every_seconds)


def _waking(wake: Wake, after_seconds: float) -> Job:
    due_at: dict[str, float] = {}
    loop = asyncio.get_running_loop()

    def wake_one(db: Sql, thread_id: str) -> bool:
        now, thread = time.monotonic(), threads.get(db, thread_id)
        if due_at.setdefault(thread_id, now + after_seconds) > now or _is_busy(db, thread_id):
            return False
        due_at[thread_id] = now + _WAKE_AGAIN_SECONDS
        if thread is None or people.get(db, thread.tenant, thread.owner) is None:
            return False
        asyncio.run_coroutine_threadsafe(wake(thread), loop).result()
        return True

    def wake_all(workspace: Workspace) -> int:
        owed = ledger.threads_owed_news(workspace.db)
        for told in due_at.keys() - owed:
            del due_at[told]
        return _for_each(owed, partial(wake_one, workspace.db))

    return Job("woken", wake_all)


def _for_each(items: Iterable[T], work: Callable[[T], bool]) -> int:
    """One that fails holds up no other: its error is raised at the end."""
    count, failure = 0, None
    for item in items:
        try:
            with suppress(Conflict):  # someone else was first
                count += work(item)
        except Exception as error:
            failure = failure or error
    if failure:
        raise failure
    return count


def _advance(workspace: Workspace, action: Action) -> bool:
    return advance(workspace.services(action.agent), action, wait=False).state is not action.state


def _is_busy(db: Sql, thread_id: str) -> bool:
    """Its own run will see to it, in the order that the model asked."""
    held = "SELECT lease_process FROM threads WHERE id = ? AND lease_until > ?"
    process = db.value(held, thread_id, clock.now())
    return process is not None and not has_died(process)


def _log(job: Job, error: Exception) -> None:
    log_error("sweep_failed", error, isinstance(error, HandrailError), job=job.name)
