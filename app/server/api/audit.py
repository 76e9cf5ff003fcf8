"""The audit log, as pages or as CSV, and the timeline of a turn."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from handrail.approvals.inbox import oversees
from handrail.checkpoints import audit, turns
from handrail.checkpoints.audit import Status
from handrail.checkpoints.errors import NotAllowed, NotFound
from handrail.checkpoints.sql import Row, Sql
from handrail.server.api.common import (
    Cursor,
    Directory,
    Limit,
    Who,
    cursor_at,
    read_cursor,
)
from handrail.server.dependencies import CurrentWorkspace, SignedIn

router = APIRouter(tags=["audit"])

_EXPORT_BATCH = 2000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

Name = Annotated[str | None, Query(max_length=200)]


class Call(BaseModel):
    id: int
    at: str
    trace_id: str
    user_id: str
    user_name: str
    tool: str
    args_digest: str = Field(description="The arguments, with private values masked.")
    cost_ms: int
    result_bytes: int
    status: Status
    reason: str | None
    action_id: str | None
    approved_by: str | None


class CallPage(BaseModel):
    items: list[Call]
    next: str | None


class Event(BaseModel):
    at: str
    event: str
    about: dict[str, Any] = Field(description="What is known of it, which depends on `event`.")


class Timeline(BaseModel):
    trace_id: str
    user: Who
    agent: str
    question: str
    started_at: str
    status: str
    stop_reason: str | None
    prompt_version: str
    rounds: int
    input_tokens: int
    output_tokens: int
    cost: float
    busy_ms: int
    events: list[Event]


def _filters(
    person: SignedIn, user: Name = None, tool: Name = None, status: Status | None = None
) -> dict[str, Any]:
    user, tool = (user or "").strip(), (tool or "").strip()
    if not oversees(person):
        if user not in ("", person.user_id):
            raise NotAllowed("You can see only your own rows of the audit log.")
        user = person.user_id
    return {
        "tenant": person.tenant,
        "user_id": user or None,
        "tool": tool or None,
        "status": status and status.value,
    }


Filters = Annotated[dict[str, Any], Depends(_filters)]


@router.get("/audit")
def list_calls(
    workspace: CurrentWorkspace, filters: Filters, cursor: Cursor = None, limit: Limit = 50
) -> CallPage:
    """Tool calls, newest first: the tenant's for approvers and auditors, else one's own."""
    before = read_cursor(cursor, numbered=True) if cursor else None
    rows = audit.search(workspace.db, **filters, before=before, limit=limit + 1)
    names = Directory(workspace.db, filters["tenant"])
    items = [Call(**row, user_name=names[row["user_id"]].name) for row in rows[:limit]]
    following = cursor_at(items[-1].at, items[-1].id) if len(rows) > limit else None
    return CallPage(items=items, next=following)


@router.get(
    "/audit.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}}
)
def export_calls(workspace: CurrentWorkspace, filters: Filters) -> StreamingResponse:
    """Every matching row. Text that a spreadsheet would run as a formula gets an apostrophe."""
    return StreamingResponse(
        _csv(workspace.db, filters),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="audit.csv"'},
    )


@router.get("/turns/{trace_id}")
def get_timeline(trace_id: str, workspace: CurrentWorkspace, person: SignedIn) -> Timeline:
    """What happened in a turn. Its requester doesn't get the details that quote refused drafts."""
    turn = next(
        (t for t in turns.timeline(workspace.db, trace_id) if t["trace_id"] == trace_id), None
    )
    is_own = turn is not None and person.is_(turn["tenant"], turn["user_id"])
    if turn is None or not (is_own or (oversees(person) and turn["tenant"] == person.tenant)):
        raise NotFound(f"There is no turn {trace_id!r}.")
    left_out = {"at", "event", "detail"} if is_own else {"at", "event"}
    events = [
        Event(at=e["at"], event=e["event"], about={k: e[k] for k in e if k not in left_out})
        for e in turn["events"]
    ]
    user = Directory(workspace.db, person.tenant)[turn["user_id"]]
    return Timeline.model_validate(
        {**turn, "user": user, "cost": turn["cost_micros"] / 1_000_000, "events": events}
    )


def _csv(db: Sql, filters: Row) -> Iterator[str]:
    yield "\ufeff" + _lines([audit.COLUMNS])  # Excel takes a file for UTF-8 only with the mark
    before = None
    while rows := audit.search(db, **filters, before=before, limit=_EXPORT_BATCH):
        yield _lines([_as_text(row[column]) for column in audit.COLUMNS] for row in rows)
        before = (rows[-1]["at"], rows[-1]["id"])


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
