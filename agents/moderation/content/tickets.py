"""Tickets: an item that waits for a moderator."""

from enum import StrEnum

from handrail import Sql
from handrail.agents.moderation.content.store import CONTENT_LOCK, THIS_ITEM, Item
from handrail.extending import Row, Tickets, clock, marks

TICKETS = Tickets(
    "content_tickets", "M", "moderation ticket", audited=("content_id", "note"), searched=("note",)
)


class Kind(StrEnum):
    CONFIRM = "confirm"  # a REJECT, which only a person can turn into a removal
    REVIEW = "review"
    AUDIT = "audit"  # a PASS, drawn by chance; the item stays live meanwhile
    REOPENED = "reopened"


def ticket_for(db: Sql, item: Item) -> Row | None:
    sql = f"SELECT * FROM content_tickets WHERE {THIS_ITEM} AND round = ?"
    return db.row(sql, *item.key, item.round)


def standing_ticket(of_item: str) -> str:
    """SQL for the id of the last ticket that was decided or reopened, for the table `of_item`."""
    return (
        "SELECT MAX(s.id) FROM content_tickets s"
        " WHERE (s.decision IS NOT NULL OR s.kind = 'reopened')"
        f" AND s.tenant = {of_item}.tenant AND s.content_id = {of_item}.content_id"
    )


def open_ticket(
    db: Sql, item: Item, kind: Kind, request: str = "", risk_score: int = 0, state: str = "open"
) -> Row:
    """The ticket of the item's present round, which is made if there is none."""
    new = {
        **item.key_columns,
        "round": item.round,
        "kind": kind.value,
        "request": request,
        "risk_score": risk_score,
        "state": state,
        "created_at": clock.now(),
        "words": "",
    }
    with db.locking(CONTENT_LOCK) as transaction:
        insert = f"INSERT INTO content_tickets ({', '.join(new)}) VALUES ({marks(new)}) RETURNING *"
        ticket = ticket_for(transaction, item) or transaction.rows(insert, *new.values())[0]
        if request and not ticket["request"]:  # complaints opened it before the agent had looked
            sql = "UPDATE content_tickets SET request = ? WHERE id = ?"
            transaction.execute(sql, request, ticket["id"])
        return ticket
