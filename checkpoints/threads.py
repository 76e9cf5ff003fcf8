"""Whose a thread is, and the lease that gives it one run at a time."""

from dataclasses import dataclass

from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict
from handrail.checkpoints.people import Person
from handrail.checkpoints.process import has_died, this_process
from handrail.checkpoints.sql import Sql


@dataclass(frozen=True)
class Thread:
    id: str
    tenant: str
    owner: str
    agent: str


def get(db: Sql, thread_id: str) -> Thread | None:
    row = db.row("SELECT id, tenant, owner, agent FROM threads WHERE id = ?", thread_id)
    return Thread(**row) if row else None


def bind(db: Sql, thread_id: str, caller: Person, agent: str) -> Thread:
    """The thread as stored. A new one becomes the caller's for good."""
    while (thread := get(db, thread_id)) is None:
        new = Thread(thread_id, caller.tenant, caller.user_id, agent)
        if db.insert("threads", {**vars(new), "updated_at": clock.now()}, "ON CONFLICT DO NOTHING"):
            return new
    return thread


def take_lease(db: Sql, thread_id: str, lease_id: str, seconds: float) -> bool:
    with db.transaction() as transaction:
        row = transaction.row(
            "SELECT lease_process, lease_until FROM threads WHERE id = ?", thread_id
        )
        if row is None:
            raise Conflict(f"Thread {thread_id} has just been removed. Ask again.")
        if (row["lease_until"] or "") > clock.now() and not has_died(row["lease_process"]):
            return False
        transaction.execute(
            "UPDATE threads SET lease_id = ?, lease_process = ?, lease_until = ? WHERE id = ?",
            lease_id,
            this_process(),
            clock.now(seconds),
            thread_id,
        )
        return True


def renew_lease(db: Sql, thread_id: str, lease_id: str, seconds: float) -> None:
    sql = "UPDATE threads SET lease_until = ? WHERE id = ? AND lease_id = ?"
    db.execute(sql, clock.now(seconds), thread_id, lease_id)


def release_lease(db: Sql, thread_id: str, lease_id: str) -> None:
    db.execute(
        "UPDATE threads SET lease_id = NULL, lease_process = NULL, lease_until = NULL,"
        " updated_at = ? WHERE id = ? AND lease_id = ?",
        clock.now(),
        thread_id,
        lease_id,
    )
