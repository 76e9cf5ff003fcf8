"""One row for every tool call, denials included. Rows are only ever added."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from handrail.approvals.action import Action
from handrail.checkpoints import clock
from handrail.checkpoints.sql import Row, Sql, first_of_any


class Status(StrEnum):
    OK = "OK"
    BIZ_FAIL = "BIZ_FAIL"
    SYS_FAIL = "SYS_FAIL"
    DENIED = "DENIED"


@dataclass(frozen=True, kw_only=True)
class Entry:
    at: str = field(default_factory=clock.now)
    tenant: str
    trace_id: str
    user_id: str
    tool: str
    args_digest: str = "{}"
    cost_ms: int = 0
    result_bytes: int = 0
    status: Status
    reason: str | None = None
    action_id: str | None = None
    approved_by: str | None = None


COLUMNS = tuple(column.name for column in fields(Entry))


def add(db: Sql, entry: Entry) -> None:
    db.insert("audit", {**vars(entry), "status": entry.status.value})


def add_for(db: Sql, action: Action, status: Status, reason: str | None, **columns: Any) -> None:
    """A row about an action; by default, as its requester's call."""
    entry = Entry(
        tenant=action.tenant,
        trace_id=action.trace_id,
        user_id=action.requester,
        tool=action.tool,
        status=status,
        reason=reason,
        action_id=action.id,
    )
    add(db, replace(entry, **columns))


def search(
    db: Sql,
    *,
    tenant: str | None = None,
    user_id: str | None = None,
    tool: str | None = None,
    status: str | None = None,
    trace_id: str | None = None,
    before: tuple[str, int] | None = None,
    limit: int = 100,
) -> list[Row]:
    """Newest first. For the next page, pass the last row's `at` and `id` as `before`."""
    wanted = {
        "tenant": tenant,
        "user_id": user_id,
        "tool": tool,
        "status": status,
        "trace_id": trace_id,
    }
    filters = {column: value for column, value in wanted.items() if value is not None}
    # The indexes by person and by tool are in time order within each status.
    by_status = tenant and (user_id or tool) and status is None and trace_id is None
    seeks = [{**filters, "status": each.value} for each in Status] if by_status else [filters]
    terms = [f"{column} = ?" for column in seeks[0]] + ["(at, id) < (?, ?)"] * bool(before)
    conditions = [
        (" AND ".join(terms) or "TRUE", [*seek.values(), *(before or ())]) for seek in seeks
    ]
    newest, values = first_of_any("audit", conditions, "at DESC, id DESC", limit)
    return db.rows(f"SELECT * FROM audit WHERE {newest}", *values)
