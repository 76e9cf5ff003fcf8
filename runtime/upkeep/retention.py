"""What may be forgotten, and the rows that go with it. The ledger and the audit log stay."""

from handrail.approvals.ledger import IS_OPEN
from handrail.checkpoints import texts
from handrail.storage import clock, people
from handrail.storage.errors import InputError, NotFound
from handrail.storage.handovers import HANDOVERS
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql

_END_OF_TIME = "9999"
# A revoked person's thread is never woken, so the receipts that it is owed don't keep it.
_CAN_BE_TOLD = """EXISTS (
    SELECT 1 FROM people WHERE tenant = threads.tenant AND user_id = threads.owner AND active = 1
)"""
_IS_SETTLED = f"""NOT EXISTS (
    SELECT 1 FROM action_turns JOIN actions ON actions.id = action_id
    WHERE action_turns.thread_id = threads.id AND ({IS_OPEN} OR owed IS NOT NULL AND {_CAN_BE_TOLD})
) AND NOT EXISTS (
    SELECT 1 FROM turns JOIN handovers USING (trace_id)
    WHERE turns.thread_id = threads.id AND state = 'open'
)"""


def anyone_named(db: Sql, user: str) -> Person:
    """The person with that id, even if revoked: those who have left are the ones to erase."""
    rows = db.rows("SELECT * FROM people WHERE ? IN (user_id, tenant || '/' || user_id)", user)
    found = [people.from_row(row) for row in rows]
    if not found:
        raise NotFound(f"There is no user {user!r}.")
    if len(found) > 1:
        raise InputError(f"Say which: {' or '.join(person.identity for person in found)}.")
    return found[0]


def idle_threads(db: Sql, cutoff: str) -> list[str]:
    return _ids(db, "updated_at < ?", cutoff)


def threads_with_old_turns(db: Sql, cutoff: str) -> list[str]:
    """Threads that are still in use, but hold turns from before the cutoff."""
    old = "EXISTS (SELECT 1 FROM turns WHERE thread_id = threads.id AND started_at < ?)"
    return _ids(db, f"updated_at >= ? AND {old}", cutoff, cutoff)


def threads_of(db: Sql, person: Person) -> list[str]:
    return _ids(db, "tenant = ? AND owner = ?", person.tenant, person.user_id)


def is_settled(db: Sql, thread_id: str, idle_since: str = _END_OF_TIME) -> bool:
    """Whether no request or hand-over of the thread is open, and it has all its receipts."""
    return bool(_ids(db, f"id = ? AND updated_at < ? AND {_IS_SETTLED}", thread_id, idle_since))


def open_business(db: Sql, person: Person) -> list[str]:
    """The numbers of a person's open requests and hand-overs."""
    theirs, who = "tenant = ? AND requester = ?", (person.tenant, person.user_id)
    requests = db.rows(f"SELECT id FROM actions WHERE {theirs} AND {IS_OPEN}", *who)
    tickets = db.rows(f"SELECT id FROM handovers WHERE {theirs} AND state = 'open'", *who)
    return [row["id"] for row in requests] + list(map(HANDOVERS.number, tickets))


def drop_thread(db: Sql, thread_id: str) -> None:
    """Delete a thread and every reference to it, as someone else may reuse its id."""
    with db.transaction() as transaction:
        _drop_turns(transaction, "thread_id = ?", thread_id)
        transaction.execute(
            "UPDATE actions SET thread_id = '' WHERE thread_id = ?"
            " AND id IN (SELECT action_id FROM action_turns WHERE thread_id = ?)",
            thread_id,
            thread_id,
        )
        for table in ("action_turns", "completions", "turn_texts"):
            transaction.execute(f"DELETE FROM {table} WHERE thread_id = ?", thread_id)
        transaction.execute(  # a server has a copy of its own, which only it can delete
            "INSERT INTO dropped_threads SELECT id, tenant || '/' || owner FROM threads"
            " WHERE id = ? ON CONFLICT DO NOTHING",
            thread_id,
        )
        transaction.execute("DELETE FROM threads WHERE id = ?", thread_id)


def delete_for_owner(db: Sql, thread_id: str) -> None:
    """Delete a thread, but for the timelines of turns that made a request or a hand-over.

    An approver was shown those. Of any other turn, its totals and the time of deletion stay.
    """
    was_shown = (
        "SELECT trace_id FROM action_turns WHERE thread_id = ?"
        " UNION SELECT trace_id FROM handovers WHERE thread_id = ?"
    )
    with db.transaction() as transaction:
        transaction.execute(
            "UPDATE turns SET question = '', words = '', events = '[]'"
            f" WHERE thread_id = ? AND trace_id NOT IN ({was_shown})",
            *[thread_id] * 3,
        )
        transaction.execute("UPDATE handovers SET thread_id = '' WHERE thread_id = ?", thread_id)
        transaction.execute(
            "UPDATE turns SET thread_id = '', deleted_at = ?"
            " WHERE thread_id = ? AND status <> 'running'",
            clock.now(),
            thread_id,
        )
        drop_thread(transaction, thread_id)


def drop_deleted_turns(db: Sql, cutoff: str) -> None:
    db.execute("DELETE FROM turns WHERE thread_id = '' AND started_at < ?", cutoff)


def dropped_threads(db: Sql) -> list[Row]:
    """The `id` and `owner` of each deleted thread that a server still has a copy of."""
    return db.rows("SELECT id, owner FROM dropped_threads LIMIT 500")


def mark_unlisted(db: Sql, thread_id: str, owner: str) -> None:
    db.execute("DELETE FROM dropped_threads WHERE id = ? AND owner = ?", thread_id, owner)


def drop_old_turns(db: Sql, thread_id: str, cutoff: str) -> None:
    with db.transaction() as transaction:
        _drop_turns(transaction, "thread_id = ? AND started_at < ?", thread_id, cutoff)
        old = "DELETE FROM completions WHERE thread_id = ? AND at < ?"
        transaction.execute(old, thread_id, cutoff)
        texts.drop_unused(transaction, thread_id)


def blank_quotes(db: Sql, person: Person) -> None:
    """Blank what a person's requests and hand-overs quote, and drop their deleted chats' turns."""
    theirs, who = "tenant = ? AND requester = ?", (person.tenant, person.user_id)
    with db.transaction() as transaction:
        transaction.execute(
            f"UPDATE actions SET question = '', evidence = '[]', words = NULL WHERE {theirs}", *who
        )
        transaction.execute(f"UPDATE handovers SET summary = '', words = NULL WHERE {theirs}", *who)
        _drop_turns(transaction, "thread_id = '' AND tenant = ? AND user_id = ?", *who)


def _drop_turns(db: Sql, condition: str, *values: str) -> None:
    theirs = f"trace_id IN (SELECT trace_id FROM turns WHERE {condition})"
    db.execute(f"UPDATE handovers SET thread_id = '' WHERE {theirs}", *values)
    db.execute(f"DELETE FROM turns WHERE {condition}", *values)


def _ids(db: Sql, condition: str, *values: str) -> list[str]:
    return [row["id"] for row in db.rows(f"SELECT id FROM threads WHERE {condition}", *values)]
