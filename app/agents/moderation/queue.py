"""Layer 3: the moderators' queue. A lease keeps each ticket with one person at a time."""

import re
from typing import Literal

from handrail.agents.moderation import outcomes
from handrail.agents.moderation.content.store import MODERATOR, Item, get_item
from handrail.agents.moderation.content.tickets import number_of
from handrail.agents.moderation.verdict import DecidedBy, Verdict
from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql

Decision = Literal["approve", "remove", "penalise"]

LEASE_SECONDS = 300
ESCALATE_AFTER_HOURS = 24

# A ticket that the agent has just asked for waits until its verdict is in.
_WAITING = (
    "FROM content_tickets t JOIN content_items i USING (tenant, content_id)"
    " WHERE t.state = 'open' AND t.tenant = ? AND i.due IS NULL"
)


def waiting(db: Sql, person: Person, limit: int) -> list[Row]:
    """What nobody else has open: escalated tickets, the oldest, and last the audits."""
    require_moderator(person)
    rows = db.rows(
        f"SELECT t.*, i.scene, SUBSTR(i.text, 1, 120) AS excerpt {_WAITING}"
        " AND (t.lease_by = ? OR COALESCE(t.lease_until, '') < ?)"
        " ORDER BY t.escalated DESC, t.kind = 'audit', t.id LIMIT ?",
        person.tenant,
        person.user_id,
        clock.now(),
        limit,
    )
    return list(map(_numbered, rows))


def count_waiting(db: Sql, tenant: str) -> int:
    return int(db.value(f"SELECT COUNT(*) {_WAITING}", tenant))


def take(db: Sql, person: Person, number: str) -> Row:
    """Start or renew their lease on it."""
    with db.transaction() as transaction:
        ticket, _ = _available(transaction, person, number)
        ticket |= {"lease_by": person.user_id, "lease_until": clock.now(LEASE_SECONDS)}
        transaction.execute(
            "UPDATE content_tickets SET lease_by = ?, lease_until = ? WHERE id = ?",
            ticket["lease_by"],
            ticket["lease_until"],
            ticket["id"],
        )
    return _numbered(ticket)


def release(db: Sql, person: Person, number: str) -> None:
    db.execute(
        "UPDATE content_tickets SET lease_by = NULL, lease_until = NULL"
        " WHERE id = ? AND tenant = ? AND lease_by = ?",
        _id_of(number),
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
        verdict = _verdict(decision, note, ticket, outcomes.latest(transaction, item))
        return outcomes.record(transaction, item, outcomes.Finding(verdict, DecidedBy.MODERATOR))


def escalate(db: Sql) -> dict[str, int]:
    """Move to the front what has waited too long, once, and count it by tenant. Nothing lapses."""
    overdue = "state = 'open' AND escalated = 0 AND kind <> 'audit' AND created_at < ?"
    before = clock.now(-ESCALATE_AFTER_HOURS * 3600)
    with db.transaction() as transaction:
        counts = transaction.rows(
            f"SELECT tenant, COUNT(*) AS n FROM content_tickets WHERE {overdue} GROUP BY tenant",
            before,
        )
        transaction.execute(f"UPDATE content_tickets SET escalated = 1 WHERE {overdue}", before)
    return {row["tenant"]: row["n"] for row in counts}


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
        raise Conflict(f"{ticket['decided_by']} has already decided {number}.")
    if ticket["state"] != "open":
        raise Conflict(f"{number} is closed: its item has been judged again.")
    if item.due:
        raise Conflict(f"{number} is not ready: its item is still being checked.")
    if ticket["lease_by"] != person.user_id and (ticket["lease_until"] or "") >= clock.now():
        raise Conflict(f"{ticket['lease_by']} is looking at {number}.")
    return ticket, item


def _verdict(decision: Decision, note: str, ticket: Row, advice: Row | None) -> Verdict:
    reasons = [note] if note else []
    if decision == "approve":
        return Verdict.of("PASS", ticket["risk_score"], reasons)
    confirmed = advice["reasons"] if advice and advice["status"] == "REJECT" else []
    reasons = reasons or confirmed or ["A moderator removed it."]
    return Verdict.of("REJECT", ticket["risk_score"], reasons, decision)


def _id_of(number: str) -> int:
    digits = re.fullmatch(r"(?i:M-?)?([0-9]{1,15})", number.strip())
    return int(digits[1]) if digits else 0


def _numbered(ticket: Row) -> Row:
    return {**ticket, "number": number_of(ticket), "escalated": bool(ticket["escalated"])}
