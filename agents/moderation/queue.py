"""Layer 3: what a moderator does with a ticket. A lease keeps each with one person at a time."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from handrail import Conflict, InputError, NotAllowed, NotFound, Person, Sql
from handrail.agents.moderation import lists, outcomes
from handrail.agents.moderation.content.store import CONTENT_LOCK, MODERATOR, Item, require_item
from handrail.agents.moderation.content.tickets import TICKETS, Kind, open_ticket
from handrail.agents.moderation.reasons import Reason
from handrail.agents.moderation.verdict import DecidedBy, Verdict
from handrail.extending import Row, clock, people

Decision = Literal["approve", "remove", "penalise"]

LEASE_SECONDS = 300
ESCALATE_AFTER_HOURS = 24
MAX_NOTE_CHARS = 2000
_DECISIONS_ZH = {"approve": "通过", "remove": "删除", "penalise": "删除并处罚"}


def waiting(db: Sql, person: Person) -> list[Row]:
    """Every ticket that this moderator may take."""
    require_moderator(person)
    return [lists.described(db, ticket) for ticket in lists.waiting_for(db, person).every(db)]


def take(db: Sql, person: Person, number: str) -> Row:
    """Start or renew the moderator's lease on a ticket."""
    require_moderator(person)
    ticket = TICKETS.find(db, person.tenant, number)
    if decision := ticket["decision"]:
        who, number = people.spelt_out(db, person.tenant, ticket["decided_by"]), ticket["number"]
        in_chinese = f"{who} 已处理 {number}：{_DECISIONS_ZH[decision]}。"
        raise Conflict(f"{who} has already decided {number}: {decision}.").in_chinese(in_chinese)
    return TICKETS.take(db, person, ticket, LEASE_SECONDS)


def take_next(db: Sql, person: Person, words: str = "", after: str | None = None) -> Row | None:
    """Take the first free ticket behind `after`, or else the first of the whole queue.

    A moderator who loses the race for a ticket gets the next one.
    """
    require_moderator(person)
    last = TICKETS.find(db, person.tenant, after)["id"] if after else None
    while True:
        free = lists.waiting_for(db, person, words)
        key = free.key_of(db, "id = ?", last) if last else None
        rows = (key and free.page(db, 1, key).rows) or free.page(db, 1).rows
        with suppress(Conflict):
            return take(db, person, TICKETS.number(rows[0])) if rows else None


def release(db: Sql, person: Person, number: str) -> None:
    with suppress(NotFound):
        TICKETS.release(db, person, number)


def decide(
    db: Sql,
    person: Person,
    number: str,
    decision: Decision,
    note: str = "",
    seen: int | None = None,
) -> Row:
    """The item's new outcome. Nothing else removes content or penalises an author."""
    note = _checked(note)
    with db.locking(CONTENT_LOCK) as transaction:
        ticket = take(transaction, person, number)
        item = _as_seen(transaction, person, ticket["content_id"], seen)
        decided = {"decision": decision, "decided_by": person.user_id, "decided_at": clock.now()}
        TICKETS.close(transaction, person, ticket, decision, {**decided, "note": note})
        advice = outcomes.latest(transaction, item, outcomes.BY_MACHINE)
        return _record(transaction, person, item, _verdict(decision, note, ticket, advice), note)


def reopen(
    db: Sql, person: Person, content_id: str, note: str = "", seen: int | None = None
) -> Row:
    """Take back whatever was decided, by a person or a machine, and return the new outcome.

    The item is held, and its ticket is this person's. With the decision go its penalty and its
    training sample.
    """
    require_moderator(person)
    note = _checked(note)
    with db.locking(CONTENT_LOCK) as transaction:
        item = _as_seen(transaction, person, content_id, seen)
        last = outcomes.latest(transaction, item)
        risk = last["risk_score"] if last else 0
        # An item that no person has seen has no ticket yet.
        ticket = open_ticket(transaction, item, Kind.REVIEW, risk_score=risk, state="closed")
        afresh = {
            **dict.fromkeys(("decision", "decided_by", "decided_at")),
            "kind": Kind.REOPENED.value,
            "created_at": clock.now(),
            "escalated": 0,
            "note": note,
        }
        ticket = TICKETS.reopen(transaction, person, TICKETS.numbered(ticket), afresh)
        TICKETS.take(transaction, person, ticket, LEASE_SECONDS)
        verdict = Verdict.of("REVIEW", risk, [note or Reason.REOPENED()])
        return _record(transaction, person, item, verdict, note)


def escalate(db: Sql) -> dict[str, int]:
    """Under `CONTENT_LOCK`, move overdue tickets to the front, once, and count them by tenant."""
    overdue = "state = 'open' AND escalated = 0 AND kind <> 'audit' AND created_at < ?"
    before = clock.now(-ESCALATE_AFTER_HOURS * 3600)
    sql = f"UPDATE content_tickets SET escalated = 1 WHERE {overdue} RETURNING tenant"
    return Counter(row["tenant"] for row in db.rows(sql, before))


def require_moderator(person: Person) -> None:
    if MODERATOR not in person.roles:
        raise NotAllowed(f"Only the role {MODERATOR} works on the moderation queue.").in_chinese(
            "只有审核员可以处理审核队列。"
        )


def _checked(note: str) -> str:
    if len(note) > MAX_NOTE_CHARS:
        raise InputError(f"A note has at most {MAX_NOTE_CHARS:,} characters.").in_chinese(
            f"备注最多 {MAX_NOTE_CHARS:,} 个字符。"
        )
    return note.strip()


def _as_seen(db: Sql, person: Person, content_id: str, seen: int | None) -> Item:
    """The item, unless it has changed since `seen`, the last outcome that the person was shown."""
    item = require_item(db, person.tenant, content_id)
    if item.is_being_checked:
        raise Conflict(f"{content_id} is not ready: it is still being checked.").in_chinese(
            f"{content_id} 仍在检查中，请稍候。"
        )
    if seen is not None and outcomes.latest(db, item, f"id > {seen:d}"):
        raise Conflict(f"{content_id} has changed since you saw it. Look again.").in_chinese(
            f"{content_id} 在你查看之后已有变化，请重新查看。"
        )
    return replace(item, due=None)  # after a person's decision, no advice is owed


def _verdict(decision: Decision, note: str, ticket: Row, advice: Row | None) -> Verdict:
    reasons = [note] if note else []
    if decision == "approve":
        return Verdict.of("PASS", ticket["risk_score"], reasons)
    confirmed = advice["reasons"] if advice and advice["status"] == "REJECT" else []
    reasons = reasons or confirmed or [Reason.REMOVED()]
    return Verdict.of("REJECT", ticket["risk_score"], reasons, decision)


def _record(db: Sql, person: Person, item: Item, verdict: Verdict, note: str) -> Row:
    finding = outcomes.Finding(verdict, DecidedBy.MODERATOR, moderator=person.user_id, note=note)
    return outcomes.record(db, item, finding)
