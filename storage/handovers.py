"""Tickets for turns that a person must take over."""

from handrail.storage import clock, people
from handrail.storage.errors import Conflict, NotAllowed
from handrail.storage.people import APPROVER, AUDITOR, Person
from handrail.storage.sql import Row, Sql
from handrail.storage.words import Words
from handrail.storage.worklists import Tickets, Worklist, name_of

HANDOVERS = Tickets("handovers", "H", "hand-over", searched=("summary", "note"))
QUESTIONS = Words("turns", ("question",), key=("trace_id",))
ANY_APPROVER = f"role:{APPROVER}"
TAKEN_FOR_SECONDS = 8 * 3600


def file(
    db: Sql, requester: Person, thread_id: str, trace_id: str, reason: str, summary: str
) -> Row:
    """One ticket a turn, owned by the requester's manager, or by the approvers if there is none."""
    ticket = {
        "tenant": requester.tenant,
        "trace_id": trace_id,
        "thread_id": thread_id,
        "requester": requester.user_id,
        "owner": requester.manager_id or ANY_APPROVER,
        "state": "open",
        "reason": reason,
        "summary": summary,
        "created_at": clock.now(),
    }
    ticket["words"] = HANDOVERS.notes.of(ticket)
    with db.locking(HANDOVERS.table) as transaction:
        if not transaction.row("SELECT id FROM handovers WHERE trace_id = ?", trace_id):
            transaction.insert("handovers", ticket)
        return HANDOVERS.numbered(
            transaction.rows("SELECT * FROM handovers WHERE trace_id = ?", trace_id)[0]
        )


def standing_for(db: Sql, requester: Person, thread_id: str, trace_id: str) -> Row | None:
    """The turn's own ticket, or else an open one of its thread, which a further failure joins."""
    theirs = "SELECT * FROM handovers WHERE tenant = ? AND state = 'open' AND thread_id = ?"
    ticket = db.row("SELECT * FROM handovers WHERE trace_id = ?", trace_id)
    ticket = ticket or db.row(f"{theirs} ORDER BY id DESC LIMIT 1", requester.tenant, thread_id)
    return HANDOVERS.numbered(ticket) if ticket else None


def worklist(person: Person, state: str = "open") -> Worklist:
    """The tickets that a person owns or raised, or all for an approver or an auditor."""
    theirs = "tenant = ? AND state = ? AND (? IN (owner, requester) OR ?)"
    values = [person.tenant, state, person.user_id, bool(person.roles & {APPROVER, AUDITOR})]
    return Worklist(HANDOVERS.table, [(theirs, values)], newest_first=state != "open")


def to_handle(person: Person) -> Worklist:
    """The open tickets that a person may close, and that nobody else has taken."""
    theirs = "(owner = ? OR ?) AND (COALESCE(lease_by, ?) = ? OR lease_until <= ?)"
    me, is_approver = person.user_id, APPROVER in person.roles
    return worklist(person).where(theirs, me, is_approver, me, me, clock.now())


def search(db: Sql, tickets: Worklist, text: str) -> Worklist:
    """By number; or by the question, the notes, and who asked or closed it."""
    asked = QUESTIONS.through(
        "EXISTS (SELECT 1 FROM turns WHERE trace_id = handovers.trace_id AND {})"
    )
    names = map(name_of, ("requester", "closed_by"))
    return HANDOVERS.search(db, tickets, text, HANDOVERS.notes, asked, *names)


def find(db: Sql, person: Person, number: str) -> Row:
    """A ticket that the person asked for, may close or audits."""
    ticket = HANDOVERS.find(db, person.tenant, number)
    is_concerned = person.user_id == ticket["requester"] or AUDITOR in person.roles
    if not (is_concerned or may_close(person, ticket)):
        raise HANDOVERS.missing(number)
    return ticket


def may_close(person: Person, ticket: Row) -> bool:
    return person.user_id == ticket["owner"] or APPROVER in person.roles


def take(db: Sql, person: Person, number: str) -> Row:
    """Give a person the ticket for a working day, so that nobody else answers too."""
    with db.locking(HANDOVERS.table) as transaction:
        ticket = HANDOVERS.find(transaction, person.tenant, number)
        if not may_close(person, ticket):
            raise NotAllowed.of("not_your_handover")
        if ticket["state"] != "open":
            who = people.spelt_out(transaction, person.tenant, ticket["closed_by"])
            raise Conflict.of("closed_by", who=who, number=number)
        return HANDOVERS.take(transaction, person, ticket, TAKEN_FOR_SECONDS)


def close(db: Sql, person: Person, number: str, note: str) -> Row:
    with db.locking(HANDOVERS.table) as transaction:
        ticket = take(transaction, person, number)
        closed = {"closed_at": clock.now(), "closed_by": person.user_id, "note": note}
        return HANDOVERS.close(transaction, person, ticket, "closed", closed)
