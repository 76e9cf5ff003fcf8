"""What must happen though nobody asks: deadlines, work that a crash left, and telling people.

Any number of sweepers may run at once, as every step is a compare-and-set.
"""

import asyncio
import time
from typing import NoReturn

from handrail.approvals import deadlines, links, seals, trail
from handrail.checkpoints import threads, turns
from handrail.runtime.extension import Job, OnFault, clash, reported, resolved
from handrail.runtime.notifications import notify
from handrail.runtime.outcomes import send_outcomes
from handrail.runtime.served import extension_of, load_served
from handrail.runtime.waking import Waker
from handrail.runtime.workspace import Workspace
from handrail.storage import health, outbox
from handrail.storage.errors import HandrailError, SetupError
from handrail.storage.log import log_error
from handrail.tools.executor import off_loop, on_loop

_WAKE_AFTER_SECONDS = 3  # whoever decided has usually queued a wake already
_RETRIED_WITHIN_SECONDS = 120  # the production server runs a lost turn again by itself
_WAKE_AGAIN_SECONDS = 60
_WOKEN = "woken"


def count_health(workspace: Workspace) -> None:
    health.catch_up(workspace.db, workspace.settings.time_zone, seconds=10)


REQUEST_JOBS = (
    Job("expired", lambda workspace: deadlines.expire(workspace.host)),
    Job("escalated", lambda workspace: deadlines.escalate(workspace.host)),
    Job("finished", lambda workspace: deadlines.finish(workspace.host)),
    Job("reconciled", lambda workspace: deadlines.reconcile(workspace.host), every_seconds=30),
    Job("notified", notify, at_once=16),
    Job("outcomes_sent", send_outcomes),
    Job("sealed", lambda workspace: seals.seal(workspace.db)),
)
"""All that requests need. None of these jobs calls a model."""

JOBS = (
    *REQUEST_JOBS,
    Job("health", count_health, every_seconds=30),
    Job("subjects", lambda workspace: trail.index_subjects(workspace.db), every_seconds=30),
)


def jobs_of_agents(workspace: Workspace, on_fault: OnFault | None = None) -> list[Job]:
    """The served agents' jobs. With `on_fault`, a broken agent is reported and stops no other."""
    owners: dict[str, str | None] = dict.fromkeys([_WOKEN, *(job.name for job in JOBS)])
    jobs: list[Job] = []
    for name, agent in load_served(workspace.settings, on_fault).items():
        with reported(name, on_fault):
            for job in resolved(extension_of(agent).jobs):
                if job.name in owners:
                    raise clash(name, "job", job.name, owners[job.name])
                workspace.install(agent)
                owners[job.name] = name
                jobs.append(job)
    return jobs


async def sweep_once(waker: Waker, *more: Job) -> tuple[dict[str, int], list[str]]:
    """What each job did, and what failed. A failure stops no other job."""
    workspace = waker.workspace
    await off_loop(outbox.make_due, workspace.db)
    await off_loop(deadlines.make_due, workspace.db)
    done, failures = {}, []
    for job in (*JOBS, *more, _waking(waker, 0, 0)):
        try:
            if (count := await off_loop(job.run, workspace)) is not None:
                done[job.name] = count
        except Exception as error:
            _log(job, error)
            is_ours = isinstance(error, HandrailError)
            failures.append(str(error) if is_ours else f"{type(error).__name__}: see the log.")
    return done, failures


async def keep_sweeping(waker: Waker, *more: Job) -> None:
    """All the jobs, and the waking of threads, until cancelled."""
    workspace = waker.workspace
    lost_after = _RETRIED_WITHIN_SECONDS if workspace.settings.database_url else _WAKE_AFTER_SECONDS
    await keep_running(workspace, *JOBS, _waking(waker, _WAKE_AFTER_SECONDS, lost_after), *more)


async def keep_running(workspace: Workspace, *jobs: Job) -> None:
    """Each job at its own pace, until cancelled."""
    async with asyncio.TaskGroup() as tasks:
        for job in jobs:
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


def _waking(waker: Waker, owed_after: float, lost_after: float) -> Job:
    """The job that wakes threads which are owed news, or have a turn that no run is working on.

    It first waits `owed_after` or `lost_after` seconds, as someone else may be about to do it.
    """
    db = waker.workspace.db
    due_at: dict[str, float] = {}

    def wake_if_due(thread_id: str) -> bool:
        if due_at[thread_id] > time.monotonic() or threads.is_busy(db, thread_id):
            return False
        due_at[thread_id] = time.monotonic() + _WAKE_AGAIN_SECONDS
        try:
            return on_loop(waker.wake, thread_id)
        except SetupError as error:  # its agent's file is gone: the news waits until it is back
            log_error("wake_failed", error, True, thread_id=thread_id)
            return False

    def wake_all(workspace: Workspace) -> int:
        running = {turn["thread_id"] for turn in turns.unfinished(db)}
        waits = {
            thread_id: lost_after for thread_id in running if not threads.is_busy(db, thread_id)
        }
        waits = dict.fromkeys(links.threads_owed_news(db), owed_after) | waits
        for caught_up in due_at.keys() - waits.keys():
            del due_at[caught_up]
        for thread_id, seconds in waits.items():
            due_at.setdefault(thread_id, time.monotonic() + seconds)
        return deadlines.for_each(waits, wake_if_due)

    return Job(_WOKEN, wake_all)


def _log(job: Job, error: Exception) -> None:
    log_error("sweep_failed", error, isinstance(error, HandrailError), job=job.name)
