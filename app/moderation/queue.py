"""Layer 3: the moderators' queue. A lease keeps each ticket with one person at a time."""

import re
from collections.abc import Sequence
from typing import Literal

from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql, marks
from handrail.moderation import outcomes
from handrail.moderation.verdict import DecidedBy, Verdict
from handrail.tools.content.store import MODERATOR, Item, get_item
from handrail.tools.content.tickets import number_of

Decision = Literal["approve", "remove", "penalise"]

LEASE_SECONDS = 300
ESCALATE_AFTER_HOURS = 24

# A ticket that the agent has just asked for waits until its verdict is in.
_WAITING = (
    "FROM content_tickets t JOIN content_items i USING (tenant, content_id)"
    " WHERE t.state = 'open' AND t.tenant = ? AND i.due IS NULL"
)
_ORDER = "ORDER BY t.escalated DESC, t.kind = 'audit', t.id"


def waiting(db: Sql, person: Person, limit: int = 100) -> list[Row]:
    """Escalated tickets, then the oldest. Audits come last, as nothing waits on them."""
    require_moderator(person)
    sql = f"SELECT t.*, i.scene, SUBSTR(i.text, 1, 120) AS excerpt {_WAITING} {_ORDER} LIMIT ?"
    return list(map(_numbered, db.rows(sql, person.tenant, limit)))


def count_waiting(db: Sql, tenant: str) -> int:
    return int(db.value(f"SELECT COUNT(*) {_WAITING}", tenant))


def take_next(db: Sql, person: Person, skipped: Sequence[str] = ()) -> Row | None:
    """The ticket that they hold already, or else the first that nobody does."""
    require_moderator(person)
    skip = [0, *map(_id_of, skipped)]
    with db.transaction() as transaction:
        free = f"SELECT t.* {_WAITING} AND t.id NOT IN ({marks(skip)}) AND"
        ticket = transaction.row(
            f"{free} t.lease_by = ?", person.tenant, *skip, person.user_id
        ) or transaction.row(
            f"{free} COALESCE(t.lease_until, '') < ? {_ORDER} LIMIT 1",
            person.tenant,
            *skip,
            clock.now(),
        )
        release(transaction, person)
        return ticket and take(transaction, person, number_of(ticket))


def take(db: Sql, person: Person, number: str) -> Row:
    """Start or renew their lease on it, and give up any other."""
    with db.transaction() as transaction:
        ticket, _ = _available(transaction, person, number)
        release(transaction, person)
        ticket |= {"lease_by": person.user_id, "lease_until": clock.now(LEASE_SECONDS)}
        transaction.execute(
            "UPDATE content_tickets SET lease_by = ?, lease_until = ? WHERE id = ?",
            ticket["lease_by"],
            ticket["lease_until"],
            ticket["id"],
        )
    return _numbered(ticket)


def release(db: Sql, person: Person) -> None:
    db.execute(
        "UPDATE content_tickets SET lease_by = NULL, lease_until = NULL"
        " WHERE state = 'open' AND tenant = ? AND lease_by = ?",
        person.tenant,
        person.user_id,
    )


def decide(db: Sql, person: Person, number: str, decision: Decision, note: str = "") -> Row:
    """The item's new outcome. Nothing else removes content or penalises an author."""
    with db.transaction() as transaction:
        ticket, item = _available(transaction, person, number)
        transaction.execute(
            "UPDATE content_tickets SET state = 'closed', decision = ?, decided_by = ?,"
            " decided_at = ?, note = ?, lease_by = NULL, lease_until = NULL WHERE id = ?",
            decision,
            person.user_id,
            clock.now(),
            note,
            ticket["id"],
        )
        advice = outcomes.latest(transaction, item)
        upheld = advice["reasons"] if advice and advice["status"] == "REJECT" else []
        reasons = [note] if note else [] if decision == "approve" else upheld
        status: Literal["PASS", "REJECT"] = "PASS" if decision == "approve" else "REJECT"
        verdict = Verdict.of(status, ticket["risk_score"], reasons, decision)
        return outcomes.record(transaction, item, outcomes.Finding(verdict, DecidedBy.MODERATOR))


def escalate(db: Sql) -> list[Row]:
    """Move to the front what has waited too long, once. A hold never lapses."""
    overdue = "state = 'open' AND escalated = 0 AND kind <> 'audit' AND created_at < ?"
    before = clock.now(-ESCALATE_AFTER_HOURS * 3600)
    tally = (
        f"SELECT tenant, COUNT(*) AS tickets, MIN(id) AS id FROM content_tickets WHERE {overdue}"
    )
    with db.transaction() as transaction:
        by_tenant = transaction.rows(f"{tally} GROUP BY tenant", before)
        transaction.execute(f"UPDATE content_tickets SET escalated = 1 WHERE {overdue}", before)
    return by_tenant


def require_moderator(person: Person) -> None:
    if MODERATOR not in person.roles:
        raise NotAllowed(f"Only the role {MODERATOR} works on the moderation queue.")


def _available(db: Sql, person: Person, number: str) -> tuple[Row, Item]:
    require_moderator(person)
    sql = "SELECT * FROM content_tickets WHERE id = ? AND tenant = ?"
    ticket = db.row(sql, _id_of(number), person.tenant)
    item = ticket and get_item(db, person.tenant, ticket["content_id"])
    if not (ticket and item):
        raise NotFound(f"There is no moderation ticket {number[:40]!r}.")
    number = number_of(ticket)
    if ticket["decision"]:
        raise Conflict(
            f"{ticket['decided_by']} has already decided {number}: {ticket['decision']}."
        )
    if ticket["state"] != "open":
        raise Conflict(f"{number} is closed: its item has been judged again.")
    if item.due:
        raise Conflict(f"{number} is not ready: its item is still being checked.")
    if _holder(ticket) not in (None, person.user_id):
        raise Conflict(f"{ticket['lease_by']} is looking at {number}.")
    return ticket, item


def _holder(ticket: Row) -> str | None:
    return ticket["lease_by"] if (ticket["lease_until"] or "") >= clock.now() else None


def _id_of(number: str) -> int:
    digits = re.fullmatch(r"(?i:M-?)?([0-9]{1,15})", number.strip())
    return int(digits[1]) if digits else 0


def _numbered(ticket: Row) -> Row:
    named = {"number": number_of(ticket), "held_by": _holder(ticket)}
    return {**named, **ticket, "escalated": bool(ticket["escalated"])}
