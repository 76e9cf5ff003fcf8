"""Layer 3: the moderators' queue. A lease keeps each ticket with one person at a time."""

from contextlib import suppress
from typing import Literal

from handrail.agents.moderation import outcomes
from handrail.agents.moderation.content.store import MODERATOR, THIS_ITEM, Item, get_item
from handrail.agents.moderation.content.tickets import TICKETS
from handrail.agents.moderation.verdict import DecidedBy, Verdict
from handrail.checkpoints import clock
from handrail.checkpoints.claims import Claim
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql
from handrail.checkpoints.worklists import Worklist

Decision = Literal["approve", "remove", "penalise"]

LEASE_SECONDS = 300
ESCALATE_AFTER_HOURS = 24

_LEASE = Claim(TICKETS.table, holder="lease_by", until="lease_until")
# A ticket that the agent has just asked for waits until its verdict is in.
_WAITING = (
    "state = 'open' AND tenant = ? AND NOT EXISTS (SELECT 1 FROM content_items i WHERE i.tenant ="
    " content_tickets.tenant AND i.content_id = content_tickets.content_id AND i.due IS NOT NULL)"
)
_ORDER = ("1 - escalated", "CASE kind WHEN 'audit' THEN 1 ELSE 0 END", "id")


def waiting(db: Sql, person: Person, limit: int) -> list[Row]:
    """What nobody else has open: escalated tickets, the oldest, and last the audits."""
    require_moderator(person)
    free = f"{_WAITING} AND (COALESCE(lease_by, ?) = ? OR lease_until <= ?)"
    values = [person.tenant, person.user_id, person.user_id, clock.now()]
    about = f"SELECT scene, SUBSTR(text, 1, 120) AS excerpt FROM content_items WHERE {THIS_ITEM}"
    return [
        _shown(ticket) | db.rows(about, person.tenant, ticket["content_id"])[0]
        for ticket in Worklist(TICKETS.table, [(free, values)], _ORDER).page(db, limit).rows
    ]


def count_waiting(db: Sql, tenant: str) -> int:
    return Worklist(TICKETS.table, [(_WAITING, [tenant])]).count(db)


def take(db: Sql, person: Person, number: str) -> Row:
    """Start or renew their lease on it."""
    with db.transaction() as transaction:
        _take(transaction, person, number)
        return _shown(TICKETS.find(transaction, person.tenant, number))


def release(db: Sql, person: Person, number: str) -> None:
    with suppress(NotFound):
        _LEASE.release(db, {"id": TICKETS.id_of(number), "tenant": person.tenant}, person.user_id)


def decide(db: Sql, person: Person, number: str, decision: Decision, note: str = "") -> Row:
    """The item's new outcome. Nothing else removes content or penalises an author."""
    with db.transaction() as transaction:
        ticket, item = _take(transaction, person, number)
        decided = {"decision": decision, "decided_by": person.user_id, "decided_at": clock.now()}
        TICKETS.close(
            transaction, person, ticket, decision, {**decided, "note": note, "lease_by": None}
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


def _take(db: Sql, person: Person, number: str) -> tuple[Row, Item]:
    require_moderator(person)
    ticket = TICKETS.find(db, person.tenant, number)
    item, number = get_item(db, person.tenant, ticket["content_id"]), ticket["number"]
    if item is None:
        raise TICKETS.missing(number)
    if ticket["decision"]:
        raise Conflict(f"{ticket['decided_by']} has already decided {number}.")
    if ticket["state"] != "open":
        raise Conflict(f"{number} is closed: its item has been judged again.")
    if item.due:
        raise Conflict(f"{number} is not ready: its item is still being checked.")
    if not _LEASE.take(db, {"id": ticket["id"]}, person.user_id, LEASE_SECONDS):
        raise Conflict(f"{ticket['lease_by']} is looking at {number}.")
    return ticket, item


def _verdict(decision: Decision, note: str, ticket: Row, advice: Row | None) -> Verdict:
    reasons = [note] if note else []
    if decision == "approve":
        return Verdict.of("PASS", ticket["risk_score"], reasons)
    confirmed = advice["reasons"] if advice and advice["status"] == "REJECT" else []
    reasons = reasons or confirmed or ["A moderator removed it."]
    return Verdict.of("REJECT", ticket["risk_score"], reasons, decision)


def _shown(ticket: Row) -> Row:
    return {**TICKETS.numbered(ticket), "escalated": bool(ticket["escalated"])}
