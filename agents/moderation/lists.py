"""A moderator's three lists: what waits, what was decided, and every item."""

from handrail import Person, Sql
from handrail.agents.moderation.content.store import ITEM_WORDS, THIS_ITEM
from handrail.agents.moderation.content.tickets import TICKETS, standing_ticket
from handrail.extending import Row, Worklist, clock, name_of

EXCERPT_CHARS = 120

_ITS_ITEM = (
    "SELECT 1 FROM content_items i"
    " WHERE i.tenant = content_tickets.tenant AND i.content_id = content_tickets.content_id"
)
_ITS_WORDS = ITEM_WORDS.through(f"EXISTS ({_ITS_ITEM} AND {{}})")
_IS_CHECKED = "(i.due IS NULL OR i.state = 'held' AND i.round > 1)"  # as `Item.is_being_checked`
_URGENT_FIRST = ("1 - escalated", "CASE kind WHEN 'audit' THEN 1 ELSE 0 END", "id")


def waiting(tenant: str) -> Worklist:
    """The open tickets of checked items: escalated ones first, spot checks last, else by age."""
    is_ready = f"state = 'open' AND tenant = ? AND EXISTS ({_ITS_ITEM} AND {_IS_CHECKED})"
    return Worklist(TICKETS.table, [(is_ready, [tenant])], _URGENT_FIRST)


def waiting_for(db: Sql, person: Person, words: str = "") -> Worklist:
    """The waiting tickets, except those that another moderator has open."""
    is_free = "lease_by IS NULL OR lease_by = ? OR lease_until <= ?"
    free = waiting(person.tenant).where(is_free, person.user_id, clock.now())
    return TICKETS.search(db, free, words, _ITS_WORDS)


def decided(db: Sql, tenant: str, words: str = "") -> Worklist:
    theirs = [("tenant = ? AND decided_at IS NOT NULL", [tenant])]
    tickets = Worklist(TICKETS.table, theirs, ("decided_at", "id"), newest_first=True)
    return TICKETS.search(db, tickets, words, _ITS_WORDS, TICKETS.notes, name_of("decided_by"))


def items(db: Sql, tenant: str, words: str = "") -> Worklist:
    every = Worklist("content_items", [("tenant = ?", [tenant])], ("posted_at", "id"), True)
    return every.search(db, words, ITEM_WORDS)


def between(found: Worklist, since: str | None, until: str | None) -> Worklist:
    """The rows of that period, by the time that the list is ordered by."""
    for moment, test in ((since, ">="), (until, "<")):
        if moment:
            found = found.where(f"{found.order[-2]} {test} ?", moment)
    return found


def described(db: Sql, ticket: Row) -> Row:
    """A ticket, with what a list shows of its item."""
    about = f"scene, author_id, SUBSTR(text, 1, {EXCERPT_CHARS}) AS excerpt"
    key = ticket["tenant"], ticket["content_id"]
    [item] = db.rows(f"SELECT {about} FROM content_items WHERE {THIS_ITEM}", *key)
    return {**TICKETS.numbered(ticket), "escalated": bool(ticket["escalated"]), **item}


def standing(db: Sql, ticket: Row) -> Row:
    """Whether a ticket's decision stands. A complaint or a reopening may have overtaken it."""
    sql = f"SELECT state, ({standing_ticket('i')}) AS last FROM content_items i WHERE {THIS_ITEM}"
    [item] = db.rows(sql, ticket["tenant"], ticket["content_id"])
    stands = item["last"] == ticket["id"] and item["state"] in ("live", "removed")
    penalised = stands and ticket["decision"] == "penalise"
    return {"state": item["state"], "stands": stands, "penalised": penalised}
