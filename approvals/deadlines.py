"""What falls due though nobody asks. Each function says how many requests it moved.

Any number of processes may call them at once, as every step is a compare-and-set.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.execute import advance
from handrail.approvals.host import Host
from handrail.checkpoints import threads
from handrail.storage import clock
from handrail.storage.errors import Conflict
from handrail.storage.sql import Sql

T = TypeVar("T")


def expire(host: Host) -> int:
    due = "state = 'pending' AND expires_at <= ? AND frozen_at IS NULL"
    overdue = ledger.select(host.db, due, clock.now())
    return for_each(overdue, partial(_moves_on, host))


def escalate(host: Host) -> int:
    due = "state = 'pending' AND approval = 'role' AND escalated = 0"
    due += " AND escalate_at <= ? AND expires_at > ? AND frozen_at IS NULL"

    def escalate_one(action: Action) -> bool:
        with host.db.locking(action.subject) as transaction:
            if ledger.current(transaction, action).escalated:
                return False
            return bool(ledger.amend(transaction, action, "escalated", None, escalated=1))

    return for_each(ledger.select(host.db, due, clock.now(), clock.now()), escalate_one)


def finish(host: Host) -> int:
    """Run what is approved and has not run, and give up on what a dead process was running."""
    left = ledger.select(
        host.db, "state IN ('approved', 'running') ORDER BY created_at, LENGTH(waits_for)"
    )
    # A thread's own run does its writes, in the order that the model asked.
    idle = (action for action in left if not threads.is_busy(host.db, action.thread_id))
    return for_each(idle, partial(_moves_on, host))


def reconcile(host: Host) -> int:
    unknown = ledger.select(host.db, "state = 'unknown' ORDER BY created_at")
    return for_each(unknown, partial(_moves_on, host))


def make_due(db: Sql) -> None:
    """Let the requests that wait for their system be tried at once."""
    with db.locking() as transaction:
        transaction.execute(
            "UPDATE actions SET retry_at = NULL WHERE state = 'approved' AND attempts > 0"
        )


def for_each(items: Iterable[T], work: Callable[[T], bool]) -> int:
    """Count the items for which `work` did something. An error waits until the rest are done."""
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


def _moves_on(host: Host, action: Action) -> bool:
    action = ledger.current(host.db, action)  # the list is old by now, if a batch is running it
    return advance(host, action, wait=False).state is not action.state
