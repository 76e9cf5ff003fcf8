"""The content tables, and an item as it is stored."""

import json
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import TypeAdapter

from handrail import NotFound, Sql, Tables
from handrail.extending import Row, Words, clock, to_json

MODERATOR = "moderator"
PLATFORM = "platform"

CONTENT_TABLES = Tables(
    "content",
    {
        "001_content": """
        CREATE TABLE content_items (
            tenant TEXT NOT NULL, content_id TEXT NOT NULL, scene TEXT NOT NULL,
            category TEXT NOT NULL, author_id TEXT NOT NULL, text TEXT NOT NULL,
            images TEXT NOT NULL, posted_at TEXT NOT NULL, submitted_by TEXT NOT NULL,
            source TEXT NOT NULL, state TEXT NOT NULL, round INTEGER NOT NULL, due TEXT,
            claim_process TEXT, claim_until TEXT, PRIMARY KEY (tenant, content_id)
        );
        CREATE INDEX content_by_author ON content_items (tenant, author_id, state);
        CREATE INDEX content_due ON content_items (due, posted_at) WHERE due IS NOT NULL;
        CREATE TABLE content_images (
            tenant TEXT NOT NULL, content_id TEXT NOT NULL, place INTEGER NOT NULL,
            media_type TEXT NOT NULL, data BLOB NOT NULL,
            unbilled_micros INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (tenant, content_id, place)
        );
        CREATE TABLE content_outcomes (
            id SERIAL KEY, tenant TEXT NOT NULL, content_id TEXT NOT NULL, round INTEGER NOT NULL,
            at TEXT NOT NULL, state TEXT NOT NULL, status TEXT NOT NULL,
            risk_score INTEGER NOT NULL, reasons TEXT NOT NULL, suggested_action TEXT NOT NULL,
            decided_by TEXT NOT NULL, hits TEXT NOT NULL, arm TEXT, variables TEXT,
            cost_micros INTEGER NOT NULL, tokens INTEGER NOT NULL, stop_reason TEXT, trace_id TEXT
        );
        CREATE INDEX content_outcomes_by_item ON content_outcomes (tenant, content_id, id);
        CREATE INDEX content_outcomes_by_time ON content_outcomes (tenant, at);
        CREATE TABLE content_tickets (
            id SERIAL KEY, tenant TEXT NOT NULL, content_id TEXT NOT NULL, round INTEGER NOT NULL,
            kind TEXT NOT NULL, request TEXT NOT NULL, risk_score INTEGER NOT NULL,
            state TEXT NOT NULL, created_at TEXT NOT NULL, escalated INTEGER NOT NULL DEFAULT 0,
            lease_by TEXT, lease_until TEXT, decision TEXT, decided_by TEXT, decided_at TEXT,
            note TEXT, UNIQUE (tenant, content_id, round)
        );
        CREATE INDEX content_queue ON content_tickets (state, tenant, created_at);
        CREATE TABLE content_complaints (
            tenant TEXT NOT NULL, content_id TEXT NOT NULL, reporter_id TEXT NOT NULL,
            round INTEGER NOT NULL, reason TEXT NOT NULL, at TEXT NOT NULL,
            PRIMARY KEY (tenant, content_id, reporter_id)
        )
        """,
        "002_review": """
        ALTER TABLE content_items ADD COLUMN id TEXT;
        UPDATE content_items SET id = tenant || '/' || content_id;
        CREATE UNIQUE INDEX content_by_id ON content_items (id);
        CREATE INDEX content_by_time ON content_items (tenant, posted_at, id);
        ALTER TABLE content_items ADD COLUMN image_findings TEXT;
        CREATE INDEX content_decided ON content_tickets (tenant, decided_at, id)
            WHERE decided_at IS NOT NULL;
        ALTER TABLE content_outcomes ADD COLUMN moderator TEXT;
        ALTER TABLE content_outcomes ADD COLUMN note TEXT;
        UPDATE content_outcomes SET (moderator, note) = (
            SELECT t.decided_by, t.note FROM content_tickets t
            WHERE t.tenant = content_outcomes.tenant AND t.content_id = content_outcomes.content_id
            AND t.round = content_outcomes.round
        ) WHERE decided_by = 'moderator';
        ALTER TABLE content_outcomes ADD COLUMN trial TEXT;
        UPDATE content_outcomes SET trial = 'canary' WHERE arm IS NOT NULL
            AND id >= (SELECT MIN(id) FROM content_outcomes WHERE arm = 'canary')
            AND id <= (SELECT MAX(id) FROM content_outcomes WHERE arm = 'canary')
        """,
        # Items that wait for a moderator with unread pictures go to the sweeper, which reads them.
        "003_unread_pictures": """
        UPDATE content_items SET due = 'api'
        WHERE state = 'held' AND due IS NULL AND images <> '[]' AND image_findings IS NULL
            AND (tenant, content_id) IN
                (SELECT tenant, content_id FROM content_tickets WHERE state = 'open')
            AND (tenant, content_id) NOT IN (SELECT tenant, content_id FROM content_images)
        """,
        "004_words": """
        ALTER TABLE content_items ADD COLUMN words TEXT;
        ALTER TABLE content_tickets ADD COLUMN words TEXT;
        CREATE INDEX content_to_fold ON content_items (id) WHERE words IS NULL;
        CREATE INDEX content_tickets_to_fold ON content_tickets (id) WHERE words IS NULL
        """,
    },
)


class Visibility(StrEnum):
    PENDING = "pending"
    LIVE = "live"
    HELD = "held"
    REMOVED = "removed"  # only ever by a person


class Source(StrEnum):
    API = "api"
    FILE = "file"


@dataclass(frozen=True, kw_only=True)
class Item:
    tenant: str
    content_id: str
    text: str
    scene: str = "comment"
    category: str = ""
    author_id: str = ""
    images: tuple[str, ...] = ()
    posted_at: str = field(default_factory=clock.now)
    submitted_by: str = ""
    source: Source = Source.API
    state: Visibility = Visibility.PENDING
    round: int = 1
    """Each pass of the item through the funnel is a round, with at most one ticket."""
    due: Source | None = None
    """Who owes it a verdict in this round: the server, or the command that is reading its file."""

    @property
    def key(self) -> tuple[str, str]:
        return self.tenant, self.content_id

    @property
    def is_being_checked(self) -> bool:
        """Whether a moderator must wait for a verdict. After complaints, they need not wait."""
        return self.due is not None and not (self.state is Visibility.HELD and self.round > 1)

    @property
    def key_columns(self) -> Row:
        return {"tenant": self.tenant, "content_id": self.content_id}


CONTENT_LOCK = "content"
"""Held by whatever changes an item, so that outcomes commit in the order of their ids."""
THIS_ITEM = "tenant = ? AND content_id = ?"
ITEM_WORDS = Words("content_items", ("content_id", "author_id", "text"))
_ITEM = TypeAdapter(Item)


def add_item(db: Sql, item: Item) -> None:
    row = _ITEM.dump_python(item, mode="json")
    made = {"id": "/".join(item.key), "images": to_json(item.images), "words": ITEM_WORDS.of(row)}
    db.insert("content_items", row | made)


def get_item(db: Sql, tenant: str, content_id: str) -> Item | None:
    row = db.row(f"SELECT * FROM content_items WHERE {THIS_ITEM}", tenant, content_id)
    return _ITEM.validate_python(row | {"images": json.loads(row["images"])}) if row else None


def require_item(db: Sql, tenant: str, content_id: str) -> Item:
    if item := get_item(db, tenant, content_id):
        return item
    raise NotFound(f"There is no content {content_id[:64]!r}.").in_chinese(
        f"没有内容 {content_id[:64]}。"
    )
