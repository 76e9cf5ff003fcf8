"""Messages waiting to go out. One is added with the change that it reports, and stays until its
endpoint takes it. So it arrives at least once: twice, if we crash just after sending it."""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from handrail.storage import clock
from handrail.storage.claims import Claim, new_holder
from handrail.storage.errors import HandrailError
from handrail.storage.log import logger
from handrail.storage.sql import Row, Sql, Tables, to_json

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
ALL_TENANTS = ""

_LONGEST_WAIT_SECONDS = 300
_SENDING = Claim("outbox", holder="sender", until="due_at")
_CLAIM_SECONDS = 120  # after which a sender on another machine is taken for dead
_DESTINATIONS_AT_ONCE = 32
_FAILING_AFTER_ATTEMPTS = 3
_LONGEST_SLEEP_SECONDS = 2
_BACKLOG = (
    "SELECT kind, destination, COUNT(*) AS messages, MIN(created_at) AS since,"
    " MAX(error) AS error FROM outbox"
)
_IN_QUEUE = "kind = ? AND destination = ?"
_MAKE_DUE = "UPDATE outbox SET due_at = created_at WHERE sender IS NULL"


@dataclass(frozen=True)
class Message:
    id: int
    tenant: str
    destination: str
    payload: dict[str, Any]
    attempts: int


class TooSoon(HandrailError):
    """The endpoint takes no message for so many seconds, so all of its messages wait."""

    def __init__(self, sentence: str, seconds: float, *, was_tried: bool = True) -> None:
        super().__init__(sentence)
        self.seconds, self.was_tried = seconds, was_tried


@dataclass(frozen=True)
class Rate:
    """At most `messages` in any `seconds`. It is counted in the database, for all processes."""

    messages: int
    seconds: float

    def spend(self, db: Sql, endpoint: str) -> None:
        """Count one message. It sleeps through a short wait; a long one raises `TooSoon`."""
        subject = f"sent to {endpoint}"
        with db.locking(subject) as transaction:
            sent_at = json.loads(announced_up_to(transaction, ALL_TENANTS, subject) or "[]")
            sent_at, now = sent_at[-self.messages :], time.time()
            wait = max(sent_at[0] + self.seconds - now, 0) if len(sent_at) == self.messages else 0
            if wait > _LONGEST_SLEEP_SECONDS:
                sentence = f"Its rate limit is used up for the next {wait:.0f} s."
                raise TooSoon(sentence, wait, was_tried=False)
            mark_announced(transaction, ALL_TENANTS, subject, to_json([*sent_at, now + wait]))
        time.sleep(wait)


_Queue = tuple[str, str]  # a kind and a destination
Send = Callable[[Message], object]
"""A sender raises to have the message tried again. Only a `HandrailError`'s text is kept."""


def add(db: Sql, tenant: str, kind: str, destination: str, payload: Mapping[str, Any]) -> None:
    """`destination` names an endpoint. It is not the URL, which may be secret or get corrected."""
    row = {"tenant": tenant, "kind": kind, "destination": destination, "payload": to_json(payload)}
    db.insert("outbox", {**row, "created_at": clock.now(), "due_at": clock.now()})


def deliver(db: Sql, kind: str, send: Send) -> int:
    """Send what is due, each destination in a thread of its own. Says how many went."""
    due = "kind = ? AND (due_at <= ? OR sender IS NOT NULL)"
    rows = db.rows(f"SELECT DISTINCT destination FROM outbox WHERE {due}", kind, clock.now())
    with ThreadPoolExecutor(_DESTINATIONS_AT_ONCE) as pool:
        return sum(pool.map(lambda row: _drain(db, (kind, row["destination"]), send), rows))


def make_due(db: Sql) -> None:
    db.execute(_MAKE_DUE)


def waiting(db: Sql) -> list[Row]:
    return db.rows(f"{_BACKLOG} GROUP BY 1, 2 ORDER BY 1, 2")


def failing(db: Sql, tenant: str) -> list[Row]:
    """The destinations whose waiting messages have failed several times, with the last error."""
    sql = f"{_BACKLOG} WHERE tenant = ? GROUP BY 1, 2 HAVING SUM(attempts) >= ? ORDER BY 1, 2"
    return db.rows(sql, tenant, _FAILING_AFTER_ATTEMPTS)


def announced_up_to(db: Sql, tenant: str, subject: str) -> str:
    sql = "SELECT up_to FROM announced WHERE tenant = ? AND subject = ?"
    return db.value(sql, tenant, subject) or ""


def mark_announced(db: Sql, tenant: str, subject: str, up_to: str) -> None:
    db.upsert("announced", {"tenant": tenant, "subject": subject}, {"up_to": up_to})


def _drain(db: Sql, key: _Queue, send: Send) -> int:
    sent, sender = 0, new_holder()
    while message := _claim(db, key, sender):
        try:
            send(message)
        except Exception as error:
            _put_off(db, key, message, sender, error)
            break
        with db.locking(f"outbox {key}") as transaction:
            transaction.execute("DELETE FROM outbox WHERE id = ?", message.id)
            if not sent:  # it may be back after an outage, and then the rest need not wait
                transaction.execute(f"{_MAKE_DUE} AND {_IN_QUEUE}", *key)
        sent += 1
    return sent


def _claim(db: Sql, key: _Queue, sender: str) -> Message | None:
    """Take a queue's next message. A queue has one sender at a time, until its row's `due_at`."""
    queued = f"SELECT * FROM outbox WHERE {_IN_QUEUE}"
    with db.locking(f"outbox {key}") as transaction:
        row = transaction.row(f"{queued} AND sender IS NOT NULL", *key)
        # The least tried goes first, so a message that is always refused holds up no other.
        due = f"{queued} AND due_at <= ? ORDER BY attempts, id LIMIT 1"
        row = row or transaction.row(due, *key, clock.now())
        if not (row and _SENDING.take(transaction, {"id": row["id"]}, sender, _CLAIM_SECONDS)):
            return None
    payload = json.loads(row["payload"])
    return Message(row["id"], row["tenant"], row["destination"], payload, row["attempts"])


def _put_off(db: Sql, key: _Queue, message: Message, sender: str, error: Exception) -> None:
    is_failure = not isinstance(error, TooSoon) or error.was_tried
    attempts = message.attempts + is_failure
    due_at = clock.now(min(2 ** min(attempts, 20), _LONGEST_WAIT_SECONDS))
    with db.locking(f"outbox {key}") as transaction:
        _SENDING.release(transaction, {"id": message.id}, sender, attempts=attempts, due_at=due_at)
        if is_failure:
            cause = str(error) if isinstance(error, HandrailError) else type(error).__name__
            logger.warning("message_failed", extra={"to": " ".join(key), "detail": cause})
            # All that have failed get this error, so that the one reported is the newest.
            outdated = f"{_IN_QUEUE} AND attempts > 0 AND COALESCE(error, '') <> ?"
            transaction.execute(f"UPDATE outbox SET error = ? WHERE {outdated}", cause, *key, cause)
        if isinstance(error, TooSoon):
            sql = f"UPDATE outbox SET due_at = ? WHERE {_IN_QUEUE} AND sender IS NULL"
            transaction.execute(sql, clock.now(error.seconds), *key)
