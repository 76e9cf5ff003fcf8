"""What a model was sent and what it wrote, for the full timeline.

Requests repeat most of the last one, so each message is stored once for its thread, and an event
holds only digests. Tools' schemas say nothing of a person, so all threads share them.
"""

import hashlib
import json
from collections.abc import Sequence

from handrail.storage.sql import Row, Sql, marks, to_json

FULL = "full"
"""The key under which an event has lists of such texts, by name."""

_SHARED = ""


def stored(db: Sql, turn: Row, events: Sequence[Row]) -> list[Row]:
    """The events as their turn's row keeps them."""
    texts: dict[tuple[str, str], bytes] = {}
    digests: dict[int, str] = {}  # by identity, as each request of a turn lists the same tools

    def digest_of(name: str, value: object) -> str:
        if id(value) in digests:
            return digests[id(value)]
        text = to_json(value).encode(errors="replace")
        digest = digests[id(value)] = hashlib.sha256(text).hexdigest()[:12]
        texts[_SHARED if name == "tools" else turn["thread_id"], digest] = text
        return digest

    def short(full: Row) -> Row:
        return {name: " ".join(digest_of(name, each) for each in full[name]) for name in full}

    kept = [{**event, FULL: short(event[FULL])} if FULL in event else event for event in events]
    known = _select(db, "thread_id, digest", turn["thread_id"], {digest for _, digest in texts})
    for key in sorted(texts.keys() - {(row["thread_id"], row["digest"]) for row in known}):
        row = {"thread_id": key[0], "digest": key[1], "text": texts[key].decode()}
        db.insert("turn_texts", {**row, "tenant": turn["tenant"]}, "ON CONFLICT DO NOTHING")
    return kept


def restored(db: Sql, thread_id: str, events: Sequence[Row]) -> list[Row]:
    rows = _select(db, "digest, text", thread_id, _digests_in(events))
    texts = {row["digest"]: json.loads(row["text"]) for row in rows}

    def whole(full: Row) -> Row:
        return {name: [texts[d] for d in full[name].split() if d in texts] for name in full}

    return [{**event, FULL: whole(event[FULL])} if FULL in event else event for event in events]


def drop_unused(db: Sql, thread_id: str) -> None:
    """Delete the thread's texts that none of its remaining turns names."""
    turns = db.rows("SELECT events FROM turns WHERE thread_id = ?", thread_id)
    used = _digests_in([event for turn in turns for event in json.loads(turn["events"])])
    held = db.rows("SELECT digest FROM turn_texts WHERE thread_id = ?", thread_id)
    for digest in {row["digest"] for row in held} - used:
        db.execute("DELETE FROM turn_texts WHERE thread_id = ? AND digest = ?", thread_id, digest)


def _digests_in(events: Sequence[Row]) -> set[str]:
    return {d for event in events for named in event.get(FULL, {}).values() for d in named.split()}


def _select(db: Sql, columns: str, thread_id: str, digests: set[str]) -> list[Row]:
    among = f"thread_id IN (?, ?) AND digest IN ({marks(list(digests))})"
    sql = f"SELECT {columns} FROM turn_texts WHERE {among}"
    return db.rows(sql, thread_id, _SHARED, *digests) if digests else []
