"""Requests for approval: the queue, and deciding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StringConstraints

from handrail.approvals import inbox, ledger
from handrail.approvals.action import Action, State
from handrail.approvals.batch import MAX_AT_ONCE, Decided, decide_and_run
from handrail.approvals.decide import (
    MAX_REASON_CHARS,
    Approve,
    Decision,
    Edit,
    Reject,
    Withdraw,
    find,
    terms_of_edit,
)
from handrail.approvals.policy import may_decide
from handrail.approvals.settle import settle as settle_unknown
from handrail.checkpoints.errors import Conflict, NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Sql
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import (
    LOST_RACE,
    Body,
    Cursor,
    Directory,
    Language,
    Limit,
    cursor_at,
    read_cursor,
)
from handrail.server.api.requests import Proposal, RequestDetail, RequestView, detail, view
from handrail.server.dependencies import CurrentWorkspace, Decider
from handrail.server.runs import ServerWaker
from handrail.tools.executor import off_loop

router = APIRouter(prefix="/approvals", tags=["approvals"])

Queue = Annotated[
    Literal["pending", "delayed", "unknown", "decided"],
    Query(description="`delayed` ones wait for their system. Only `decided` is newest first."),
]
_QUEUES = {
    "pending": inbox.pending,
    "delayed": inbox.delayed,
    "unknown": inbox.unknown,
    "decided": inbox.decided,
}


class RequestPage(BaseModel):
    items: list[RequestView]
    next: str | None


class Rejection(Body):
    reason: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_REASON_CHARS)
    ]


class Selection(Body):
    ids: list[str] = Field(min_length=1, max_length=MAX_AT_ONCE)


class Rejections(Selection, Rejection):
    pass


class DecisionResult(BaseModel):
    id: str
    ok: bool = Field(description="Whether the decision was recorded.")
    state: State | None
    message: str = Field(description="Its receipt, or why the decision was refused.")


class DecisionResults(BaseModel):
    items: list[DecisionResult]


class NewArguments(Body):
    args: dict[str, Any] = Field(description="Those that are left out stay as they are.")


class Settlement(Body):
    happened: bool = Field(description="Whether the other system shows the change.")
    note: str = Field("", max_length=MAX_REASON_CHARS)


@router.get("")
def list_requests(
    workspace: CurrentWorkspace,
    person: Decider,
    state: Queue = "pending",
    cursor: Cursor = None,
    limit: Limit = 50,
    language: Language = "en",
) -> RequestPage:
    """The requests that the caller may decide, and their own."""
    after = read_cursor(cursor) if cursor else None
    page = _QUEUES[state](person).page(workspace.db, limit, after)
    names = Directory(workspace.db, person.tenant)
    items = [view(ledger.from_row(row), person, names, language) for row in page.rows]
    return RequestPage(items=items, next=cursor_at(*page.next) if page.next else None)


@router.post("/approve")
async def approve_many(
    body: Selection,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> DecisionResults:
    """Approve several requests. One that is refused stops no other."""
    decided = await _decide(body.ids, Approve(), http, workspace, person)
    return DecisionResults(items=[DecisionResult(**each.view(language)) for each in decided])


@router.post("/reject")
async def reject_many(
    body: Rejections,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> DecisionResults:
    decided = await _decide(body.ids, Reject(body.reason), http, workspace, person)
    return DecisionResults(items=[DecisionResult(**each.view(language)) for each in decided])


@router.get("/{id}")
def get_request(
    id: str, workspace: CurrentWorkspace, person: Decider, language: Language = "en"
) -> RequestDetail:
    """The request as it is now, whichever revision `id` names."""
    return detail(workspace, _visible(workspace.db, person, id), person, language)


@router.post("/{id}/approve", responses=LOST_RACE)
async def approve(
    id: str, http: Request, workspace: CurrentWorkspace, person: Decider, language: Language = "en"
) -> RequestDetail:
    """Approve this revision. With the last vote that it needs, it runs before this answers."""
    return await _decide_one(id, Approve(), http, workspace, person, language)


@router.post("/{id}/reject", responses=LOST_RACE)
async def reject(
    id: str,
    body: Rejection,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> RequestDetail:
    return await _decide_one(id, Reject(body.reason), http, workspace, person, language)


@router.post("/{id}/preview", responses=LOST_RACE)
def preview_edit(
    id: str,
    body: NewArguments,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> Proposal:
    """What `edit` would approve with these arguments. The request stays as it is."""
    action = _visible(workspace.db, person, id)
    if not may_decide(person, action):
        raise NotAllowed("Only someone who can decide a request can edit it.")
    if action.state is not State.PENDING or action.overdue or action.ref != id.strip().upper():
        raise Conflict(f"{id} has been decided or edited meanwhile. Look at it again.")
    terms = terms_of_edit(workspace.host, person, action, Edit(body.args))
    return Proposal.of(replace(action, **terms.columns) if terms else action, language)


@router.post("/{id}/edit", responses=LOST_RACE)
async def edit(
    id: str,
    body: NewArguments,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> RequestDetail:
    """Approve with changed arguments. That is a new revision, and earlier votes lapse."""
    return await _decide_one(id, Edit(body.args), http, workspace, person, language)


@router.post("/{id}/withdraw", responses=LOST_RACE)
async def withdraw(
    id: str, http: Request, workspace: CurrentWorkspace, person: Decider, language: Language = "en"
) -> RequestDetail:
    """Take back one's own request."""
    return await _decide_one(id, Withdraw(), http, workspace, person, language)


@router.post("/{id}/settle", responses=LOST_RACE)
async def settle(
    id: str,
    body: Settlement,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> RequestDetail:
    """Say how an `unknown` action ended, having looked in the other system."""
    action = await off_loop(settle_unknown, workspace.host, person, id, body.happened, body.note)
    await ServerWaker(workspace, http.app).wake_for([action])
    return await off_loop(detail, workspace, action, person, language)


async def _decide(
    refs: Sequence[str], decision: Decision, http: Request, workspace: Workspace, person: Person
) -> list[Decided]:
    decided = await off_loop(decide_and_run, workspace.host, person, refs, decision)
    await ServerWaker(workspace, http.app).wake_for(
        [each.action for each in decided if each.action and not each.refusal]
    )
    return decided


async def _decide_one(
    ref: str, decision: Decision, http: Request, workspace: Workspace, person: Person, language: str
) -> RequestDetail:
    [decided] = await _decide([ref], decision, http, workspace, person)
    return await off_loop(detail, workspace, decided.or_raise(), person, language)


def _visible(db: Sql, person: Person, ref: str) -> Action:
    action = find(db, person, ref)
    if not inbox.may_see(person, action):
        raise NotFound(f"There is no request {ref!r}.")
    return action
