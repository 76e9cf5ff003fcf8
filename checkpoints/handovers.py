"""Tickets for turns that a person must take over."""

import re

from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import APPROVER, Person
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


def visible_to(db: Sql, person: Person, state: str = "open", limit: int = 500) -> list[Row]:
    rows = db.rows(
        "SELECT * FROM handovers WHERE tenant = ? AND state = ? AND (? IN (owner, requester) OR ?)"
        f" ORDER BY id {'ASC' if state == 'open' else 'DESC'} LIMIT ?",
        person.tenant,
        state,
        person.user_id,
        APPROVER in person.roles,
        limit,
    )
    return [_numbered(row) for row in rows]


def close(db: Sql, person: Person, number: str, note: str) -> Row:
    digits = re.fullmatch(r"(?i:H-?)?([0-9]{1,15})", number.strip())
    with db.transaction() as transaction:
        ticket = digits and transaction.row(
            "SELECT * FROM handovers WHERE id = ? AND tenant = ?", int(digits[1]), person.tenant
        )
        if not ticket:
            raise NotFound(f"There is no hand-over {number!r}.")
        if person.user_id != ticket["owner"] and APPROVER not in person.roles:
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


def _numbered(row: Row) -> Row:
    return {"number": f"H-{row.pop('id'):05}", **row}
