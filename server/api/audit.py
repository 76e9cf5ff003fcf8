"""The audit log, as pages or as CSV, and the timeline of a turn."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from handrail.approvals import ledger, trail
from handrail.approvals.action import State
from handrail.approvals.inbox import may_see, oversees
from handrail.approvals.receipts import summary_of
from handrail.approvals.rights import standing_votes
from handrail.checkpoints import turns
from handrail.checkpoints.texts import FULL
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import (
    Directory,
    Filter,
    Language,
    Listing,
    Paging,
    Period,
    Search,
    Who,
    Zone,
)
from handrail.server.api.requests import tool_of
from handrail.server.dependencies import CurrentWorkspace, SignedIn
from handrail.storage import audit
from handrail.storage.audit import Status
from handrail.storage.errors import NotAllowed, NotFound
from handrail.storage.people import AUDITOR, Person
from handrail.storage.sql import Row
from handrail.tools.redaction import args_digest
from handrail.tools.visible import visible

router = APIRouter(tags=["audit"])

_EXPORT_BATCH = 2000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

_MONEY = re.compile("(^|_)(amount|refund|total|price|cost|fee|cents)(_|$)")
_REQUEST_COLUMNS = (
    *("request_state", "asked_by", "asked_by_name", "decided_by", "decided_by_name"),
    *("summary", "amount", "amount_of", "currency"),
)


class RequestNow(BaseModel):
    """The request that a row is about, as it is now."""

    state: State
    summary: str
    facts: dict[str, Any]
    requester: Who
    decided_by: list[Who] = Field(description="Until it is decided, those who have voted.")


class Call(BaseModel):
    id: int = Field(description="Negative for a request that is still waiting.")
    at: str
    tenant: str
    trace_id: str
    user_id: str
    user_name: str
    tool: str
    args_digest: str = Field(description="The arguments, with private values masked.")
    cost_ms: int
    result_bytes: int
    status: Status | Literal["WAITING"]
    reason: str | None
    action_id: str | None
    approved_by: str | None
    request: RequestNow | None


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
    deleted_at: str | None = Field(
        description="When its owner deleted the chat. The question and the events went with it,"
        " unless the turn made a request or a hand-over."
    )


def _filters(
    caller: SignedIn,
    period: Period,
    q: Search = "",
    user: Annotated[Filter, Query(description="The id of whoever a row is for.")] = None,
    person: Annotated[Filter, Query(description="A name or id: who asked, or decided.")] = None,
    tool: Filter = None,
    status: Status | Literal["WAITING", "rejected", "withdrawn", "expired"] | None = None,
) -> trail.Filters:
    q, user, person, tool = ((text or "").strip() for text in (q, user, person, tool))
    if not oversees(caller):
        if user not in ("", caller.user_id):
            raise NotAllowed.of("own_rows")
        user = caller.user_id
    return trail.Filters(
        tenant=caller.tenant,
        user_id=user,
        person=person,
        subject=q,
        tool=tool,
        status=status and str(status),
        since=period[0],
        until=period[1],
        oversees=oversees(caller),
    )


Filters = Annotated[trail.Filters, Depends(_filters)]


@router.get("/audit")
def list_calls(
    workspace: CurrentWorkspace,
    person: SignedIn,
    filters: Filters,
    paging: Paging,
    language: Language = "en",
) -> Listing[Call]:
    """Calls and requests, newest first: the tenant's for approvers and auditors, else one's own."""
    page = paging.of(workspace.db, trail.search(workspace.db, filters), dict)
    calls = _calls(workspace, person, page.items, language)
    return Listing(items=calls, next=page.next, total=page.total)


@router.get(
    "/audit.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}}
)
def export_calls(
    workspace: CurrentWorkspace,
    person: SignedIn,
    filters: Filters,
    zone: Zone,
    language: Language = "en",
) -> StreamingResponse:
    """Every matching row. Text that a spreadsheet would run as a formula gets an apostrophe."""
    return StreamingResponse(
        _csv(workspace, person, trail.search(workspace.db, filters), zone, language),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="audit.csv"'},
    )


@router.get("/turns/{trace_id}")
def get_timeline(
    trace_id: str,
    workspace: CurrentWorkspace,
    person: SignedIn,
    full: Annotated[bool, Query(description="Adds requests and drafts, for an auditor.")] = False,
) -> Timeline:
    """What happened in a turn. Its requester doesn't get the details that quote refused drafts."""
    found = turns.timeline(workspace.db, trace_id, full=full and AUDITOR in person.roles)
    turn = next((each for each in found if each["trace_id"] == trace_id), None)
    is_own = turn is not None and person.is_(turn["tenant"], turn["user_id"])
    if turn is None or not (is_own or (oversees(person) and turn["tenant"] == person.tenant)):
        raise NotFound.of("no_turn", trace_id=trace_id)
    left_out = {"at", "event", "detail", FULL} if is_own else {"at", "event"}
    names = Directory(workspace.db, person.tenant)
    events = [
        Event(at=e["at"], event=e["event"], about={k: e[k] for k in e if k not in left_out})
        for e in turn["events"]
    ]
    for about in (event.about for event in events if event.about.get("by")):
        about["people"] = names.each(about["by"])
    user = names[turn["user_id"]]
    return Timeline.model_validate(
        {**turn, "user": user, "cost": turn["cost_micros"] / 1_000_000, "events": events}
    )


def _calls(workspace: Workspace, reader: Person, rows: Sequence[Row], language: str) -> list[Call]:
    db, names = workspace.db, Directory(workspace.db, reader.tenant)
    actions = ledger.get_many(db, [row["action_id"] for row in rows if row["action_id"]])
    # A refused attempt to decide is in its maker's log, and must not show them the request.
    seen = {each.id: each for each in actions if may_see(reader, each)}
    calls = []
    for row in rows:
        call = Call(**row, user_name=names[row["user_id"]].name, request=None)
        if action := seen.get(row["action_id"]):
            call.request = RequestNow(
                state=State.EXPIRED if action.overdue else action.state,
                summary=summary_of(action, language),
                facts=action.preview["facts"],
                requester=names[action.requester],
                decided_by=names.each(action.decided_by or ", ".join(standing_votes(db, action))),
            )
            if call.args_digest == "{}" and (tool := tool_of(workspace, action)):
                call.args_digest = args_digest(tool, action.args)  # it has not run
        calls.append(call)
    return calls


def _csv(
    workspace: Workspace, reader: Person, found: trail.Trail, zone: tzinfo, language: str
) -> Iterator[str]:
    # Excel takes a file for UTF-8 only with the mark.
    yield "\ufeff" + _lines([(*audit.COLUMNS, "local_time", "user_name", *_REQUEST_COLUMNS)])
    after = None
    while True:
        rows, after = found.page(workspace.db, _EXPORT_BATCH, after)
        yield _lines(_cells(call, zone) for call in _calls(workspace, reader, rows, language))
        if not after:
            return


def _cells(call: Call, zone: tzinfo) -> list[object]:
    """`at` has its offset, for programs. A spreadsheet reads only `local_time` as a time."""
    at = datetime.fromisoformat(call.at).astimezone(zone)
    row = vars(call) | {"at": at.isoformat(timespec="milliseconds")}
    local_time = row["at"][:19].replace("T", " ")
    logged = [*map(row.get, audit.COLUMNS), local_time, call.user_name]
    if (request := call.request) is None:
        return [*logged, *[""] * len(_REQUEST_COLUMNS)]
    ids = ", ".join(who.user_id for who in request.decided_by)
    names = ", ".join(who.name for who in request.decided_by)
    people = [request.requester.user_id, request.requester.name, ids, names]
    return [*logged, request.state, *people, request.summary, *_amount_in(request.facts)]


def _amount_in(facts: Row) -> tuple[object, ...]:
    """The first number that is named like money, with its name and its currency."""
    for name, value in facts.items():
        if _MONEY.search(name.lower()) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", str(value)):
            return Decimal(str(value)), name, str(facts.get("currency", ""))
    return "", "", ""


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text, as_text = io.StringIO(), cache(_as_text)  # most cells are like others in their column
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(safe)
    return text.getvalue()


def _as_text(cell: str) -> str:
    return visible(f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell)
