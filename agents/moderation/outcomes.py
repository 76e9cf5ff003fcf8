"""An item's outcomes: a log that only grows. Adding to it is the one way that an item moves."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from handrail import Sql
from handrail.agents.moderation.content.store import THIS_ITEM, Item, Visibility
from handrail.agents.moderation.screen import Hit
from handrail.agents.moderation.verdict import Action, DecidedBy, Status, Verdict
from handrail.extending import Row, clock, marks, to_json

BY_MACHINE = "decided_by NOT IN ('moderator', 'complaints')"

_UNCLAIMED = {"claim_process": None, "claim_until": None}


@dataclass(frozen=True)
class Finding:
    """A verdict, with how it came about."""

    verdict: Verdict
    decided_by: DecidedBy
    hits: Sequence[Hit] = ()
    arm: str | None = None
    variables: Mapping[str, str] | None = None
    trial: str | None = None
    cost_micros: int = 0
    tokens: int = 0
    stop_reason: str | None = None
    trace_id: str | None = None
    moderator: str | None = None
    note: str | None = None

    @property
    def state(self) -> Visibility:
        if self.verdict.status == "PASS":
            return Visibility.LIVE
        is_removal = self.verdict.status == "REJECT" and self.decided_by is DecidedBy.MODERATOR
        return Visibility.REMOVED if is_removal else Visibility.HELD


class Outcome(BaseModel):
    """What the platform is told."""

    sequence: int = Field(description="Of two outcomes for one item, the higher one stands.")
    content_id: str
    state: Visibility
    status: Status
    risk_score: int
    reasons: list[str]
    suggested_action: Action
    penalised: bool = Field(description="Whether a penalty for it stands. A reopening lifts one.")
    decided_by: DecidedBy
    at: str


def record(db: Sql, item: Item, finding: Finding) -> Row:
    """Add an outcome, within a transaction. The item's `round` and `due` are stored too."""
    row = {
        **item.key_columns,
        **vars(finding),
        **finding.verdict.model_dump(),
        "round": item.round,
        "at": clock.now(),
        "state": finding.state.value,
        "reasons": to_json(finding.verdict.reasons),
        "decided_by": finding.decided_by.value,
        "hits": to_json([hit._asdict() for hit in finding.hits]),
        "variables": finding.variables and to_json(finding.variables),
    }
    del row["verdict"]
    insert = f"INSERT INTO content_outcomes ({', '.join(row)}) VALUES ({marks(row)}) RETURNING id"
    row["id"] = db.value(insert, *row.values())
    moved = {"state": row["state"], "round": item.round, "due": item.due and item.due.value}
    db.update("content_items", item.key_columns, moved | _UNCLAIMED)
    return _read(row)


def latest(db: Sql, item: Item, condition: str = "TRUE") -> Row | None:
    sql = f"SELECT * FROM content_outcomes WHERE {THIS_ITEM} AND {condition} ORDER BY id DESC"
    row = db.row(f"{sql} LIMIT 1", *item.key)
    return _read(row) if row else None


def every(db: Sql, item: Item) -> list[Row]:
    rows = db.rows(f"SELECT * FROM content_outcomes WHERE {THIS_ITEM} ORDER BY id", *item.key)
    return list(map(_read, rows))


def since(db: Sql, tenant: str, after: int, limit: int) -> list[Outcome]:
    """Later outcomes of items that came by API. `CONTENT_LOCK` keeps their ids in order."""
    sql = (
        "SELECT o.* FROM content_outcomes o JOIN content_items i USING (tenant, content_id)"
        " WHERE o.tenant = ? AND o.id > ? AND i.source = 'api' ORDER BY o.id LIMIT ?"
    )
    return [public(_read(row)) for row in db.rows(sql, tenant, after, limit)]


def public(outcome: Row) -> Outcome:
    penalised = outcome["state"] == "removed" and outcome["suggested_action"] == "penalise"
    return Outcome(**outcome, sequence=outcome["id"], penalised=penalised)


def _read(row: Row) -> Row:
    stored = {name: json.loads(row[name] or "null") for name in ("reasons", "hits", "variables")}
    return row | stored
