"""Tickets for turns that a person must take over."""

import re

from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import APPROVER, AUDITOR, Person
from handrail.checkpoints.sql import Row, Sql

ANY_APPROVER = f"role:{APPROVER}"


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
    with db.transaction() as transaction:
        if not transaction.row("SELECT id FROM handovers WHERE trace_id = ?", trace_id):
            transaction.insert("handovers", ticket)
        return _numbered(
            transaction.rows("SELECT * FROM handovers WHERE trace_id = ?", trace_id)[0]
        )


def visible_to(
    db: Sql, person: Person, state: str = "open", limit: int = 500, after: str | None = None
) -> list[Row]:
    """Open ones oldest first, closed ones newest first. `after` is the last page's last number."""
    beyond, order = (">", "ASC") if state == "open" else ("<", "DESC")
    rows = db.rows(
        "SELECT * FROM handovers WHERE tenant = ? AND state = ? AND (? IN (owner, requester) OR ?)"
        f" {f'AND id {beyond} ?' if after else ''} ORDER BY id {order} LIMIT ?",
        person.tenant,
        state,
        person.user_id,
        APPROVER in person.roles,
        *([_id_of(after)] if after else []),
        limit,
    )
    return [_numbered(row) for row in rows]


def find(db: Sql, person: Person, number: str) -> Row:
    """A ticket that the person asked for, may close or audits."""
    ticket = _get(db, person.tenant, number)
    is_concerned = person.user_id == ticket["requester"] or AUDITOR in person.roles
    if not (is_concerned or may_close(person, ticket)):
        raise _missing(number)
    return _numbered(ticket)


def may_close(person: Person, ticket: Row) -> bool:
    return person.user_id == ticket["owner"] or APPROVER in person.roles


def close(db: Sql, person: Person, number: str, note: str) -> Row:
    with db.transaction() as transaction:
        ticket = _get(transaction, person.tenant, number)
        if not may_close(person, ticket):
            raise NotAllowed("Only its owner or an approver closes a hand-over.")
        if ticket["state"] != "open":
            raise Conflict(f"{ticket['closed_by']} has already closed {number}.")
        ticket |= {"state": "closed", "closed_at": clock.now(), "closed_by": person.user_id}
        transaction.execute(
            "UPDATE handovers SET state = 'closed', closed_at = ?, closed_by = ?, note = ?"
            " WHERE id = ?",
            ticket["closed_at"],
            person.user_id,
            note,
            ticket["id"],
        )
    return _numbered({**ticket, "note": note})


def _get(db: Sql, tenant: str, number: str) -> Row:
    ticket = db.row("SELECT * FROM handovers WHERE id = ? AND tenant = ?", _id_of(number), tenant)
    if ticket is None:
        raise _missing(number)
    return ticket


def _id_of(number: str) -> int:
    digits = re.fullmatch(r"(?i:H-?)?([0-9]{1,15})", number.strip())
    if digits is None:
        raise _missing(number)
    return int(digits[1])


def _missing(number: str) -> NotFound:
    return NotFound(f"There is no hand-over {number!r}.")


def _numbered(row: Row) -> Row:
    return {"number": f"H-{row.pop('id'):05}", **row}
