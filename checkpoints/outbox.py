"""Messages waiting to go out. One is added with the change that it reports, and stays until its
endpoint takes it. So it arrives at least once: twice, if we crash just after sending it."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from handrail.checkpoints import clock
from handrail.checkpoints.claims import Claim, new_holder
from handrail.checkpoints.errors import HandrailError
from handrail.checkpoints.sql import Row, Sql, Tables, to_json

_OUTBOX = """
CREATE TABLE outbox (
    id SERIAL KEY, tenant TEXT NOT NULL, kind TEXT NOT NULL, destination TEXT NOT NULL,
    payload TEXT NOT NULL, created_at TEXT NOT NULL, due_at TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, error TEXT, sender TEXT
);
CREATE INDEX outbox_by_destination ON outbox (kind, destination, id);
CREATE INDEX outbox_being_sent ON outbox (kind, destination) WHERE sender IS NOT NULL;

CREATE TABLE announced (
    tenant TEXT NOT NULL, subject TEXT NOT NULL, up_to TEXT NOT NULL, PRIMARY KEY (tenant, subject)
)
"""
OUTBOX_TABLES = Tables("outbox", {"001_outbox": _OUTBOX})

_LONGEST_WAIT_SECONDS = 300
_SENDING = Claim("outbox", holder="sender", until="due_at")
_CLAIM_SECONDS = 120  # after which a sender on another machine is taken for dead
_DESTINATIONS_AT_ONCE = 32
_MAKE_DUE = "UPDATE outbox SET due_at = created_at WHERE sender IS NULL"


@dataclass(frozen=True)
class Message:
    id: int
    tenant: str
    destination: str
    payload: dict[str, Any]
    attempts: int


Send = Callable[[Message], object]
"""It raises to have the message tried again. Only a `HandrailError`'s text is kept."""


def add(db: Sql, tenant: str, kind: str, destination: str, payload: Mapping[str, Any]) -> None:
    """`destination` names an endpoint. It is not the URL, which may be secret or get corrected."""
    row = {"tenant": tenant, "kind": kind, "destination": destination, "payload": to_json(payload)}
    db.insert("outbox", {**row, "created_at": clock.now(), "due_at": clock.now()})


def deliver(db: Sql, kind: str, send: Send) -> int:
    """Send what is due, each destination in a thread of its own. Says how many went."""
    due = "kind = ? AND (due_at <= ? OR sender IS NOT NULL)"
    rows = db.rows(f"SELECT DISTINCT destination FROM outbox WHERE {due}", kind, clock.now())
    with ThreadPoolExecutor(_DESTINATIONS_AT_ONCE) as pool:
        return sum(pool.map(lambda row: _drain(db, kind, row["destination"], send), rows))


def make_due(db: Sql) -> None:
    db.execute(_MAKE_DUE)


def waiting(db: Sql) -> list[Row]:
    return db.rows(
        "SELECT kind, destination, COUNT(*) AS messages, MIN(created_at) AS since,"
        " MAX(error) AS error FROM outbox GROUP BY kind, destination ORDER BY kind, destination"
    )


def announced_up_to(db: Sql, tenant: str, subject: str) -> str:
    sql = "SELECT up_to FROM announced WHERE tenant = ? AND subject = ?"
    return db.value(sql, tenant, subject) or ""


def mark_announced(db: Sql, tenant: str, subject: str, up_to: str) -> None:
    upsert = "ON CONFLICT (tenant, subject) DO UPDATE SET up_to = excluded.up_to"
    db.insert("announced", {"tenant": tenant, "subject": subject, "up_to": up_to}, upsert)


def _drain(db: Sql, kind: str, destination: str, send: Send) -> int:
    sent, sender = 0, new_holder()
    while message := _claim(db, kind, destination, sender):
        try:
            send(message)
        except Exception as error:
            _put_off(db, message, sender, error)
            break
        db.execute("DELETE FROM outbox WHERE id = ?", message.id)
        if not sent:  # it may be back after an outage, and then the rest need not wait
            db.execute(f"{_MAKE_DUE} AND kind = ? AND destination = ?", kind, destination)
        sent += 1
    return sent


def _claim(db: Sql, kind: str, destination: str, sender: str) -> Message | None:
    """A destination has one sender at a time. While a row has one, `due_at` ends its claim."""
    theirs, key, now = "kind = ? AND destination = ?", (kind, destination), clock.now()
    with db.transaction() as transaction:
        row = transaction.row(f"SELECT * FROM outbox WHERE {theirs} AND sender IS NOT NULL", *key)
        # The least tried goes first, so a message that is always refused holds up no other.
        row = row or transaction.row(
            f"SELECT * FROM outbox WHERE {theirs} AND due_at <= ? ORDER BY attempts, id LIMIT 1",
            *key,
            now,
        )
        if not (row and _SENDING.take(transaction, {"id": row["id"]}, sender, _CLAIM_SECONDS)):
            return None
    payload = json.loads(row["payload"])
    return Message(row["id"], row["tenant"], destination, payload, row["attempts"])


def _put_off(db: Sql, message: Message, sender: str, error: Exception) -> None:
    wait = min(2 ** min(message.attempts + 1, 20), _LONGEST_WAIT_SECONDS)
    _SENDING.release(
        db,
        {"id": message.id},
        sender,
        attempts=message.attempts + 1,
        due_at=clock.now(wait),
        error=str(error) if isinstance(error, HandrailError) else type(error).__name__,
    )
