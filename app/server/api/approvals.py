"""Requests for approval: the queue, and deciding."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StringConstraints

from handrail.approvals import inbox
from handrail.approvals.action import Action, State
from handrail.approvals.decide import (
    MAX_REASON_CHARS,
    Approve,
    Edit,
    Reject,
    Withdraw,
    find,
    revise,
)
from handrail.approvals.policy import may_decide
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
from handrail.server.runs import wake_threads
from handrail.tools.executor import off_loop

router = APIRouter(prefix="/approvals", tags=["approvals"])

Queue = Annotated[
    Literal["pending", "unknown", "decided"],
    Query(description="`pending` and `unknown` come oldest first, `decided` newest first."),
]


class RequestPage(BaseModel):
    items: list[RequestView]
    next: str | None


class Rejection(Body):
    reason: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_REASON_CHARS)
    ]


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
    db, last_seen = workspace.db, read_cursor(cursor) if cursor else None
    if state == "decided":
        found = inbox.decided_for(db, person, limit + 1, last_seen or ("9", ""))
    elif state == "pending":
        found = inbox.pending_for(db, person, limit + 1, last_seen or ("", ""))
    else:
        unknown = inbox.unknown_for(db, person)
        found = [a for a in unknown if (a.created_at, a.id) > (last_seen or ("", ""))]
    following = None
    if len(found) > limit:
        last = found[limit - 1]
        at = (last.decided_at or last.expires_at) if state == "decided" else last.created_at
        following = cursor_at(at, last.id)
    names = Directory(db, person.tenant)
    items = [view(action, person, names, language) for action in found[:limit]]
    return RequestPage(items=items, next=following)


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
    act = partial(inbox.deliver, workspace, person, id, Approve())
    return await _carry_out(act, http, workspace, person, language)


@router.post("/{id}/reject", responses=LOST_RACE)
async def reject(
    id: str,
    body: Rejection,
    http: Request,
    workspace: CurrentWorkspace,
    person: Decider,
    language: Language = "en",
) -> RequestDetail:
    act = partial(inbox.deliver, workspace, person, id, Reject(body.reason))
    return await _carry_out(act, http, workspace, person, language)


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
    revision = revise(workspace.services(action.agent), person, action, Edit(body.args))
    return Proposal.of(replace(action, **(revision or {})), language)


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
    act = partial(inbox.deliver, workspace, person, id, Edit(body.args))
    return await _carry_out(act, http, workspace, person, language)


@router.post("/{id}/withdraw", responses=LOST_RACE)
async def withdraw(
    id: str, http: Request, workspace: CurrentWorkspace, person: Decider, language: Language = "en"
) -> RequestDetail:
    """Take back one's own request."""
    act = partial(inbox.deliver, workspace, person, id, Withdraw())
    return await _carry_out(act, http, workspace, person, language)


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
    act = partial(inbox.settle_unknown, workspace, person, id, body.happened, body.note)
    return await _carry_out(act, http, workspace, person, language)


async def _carry_out(
    act: Callable[[], Action], http: Request, workspace: Workspace, person: Person, language: str
) -> RequestDetail:
    action = await off_loop(act)
    await wake_threads(http, action)
    return await off_loop(detail, workspace, action, person, language)


def _visible(db: Sql, person: Person, ref: str) -> Action:
    action = find(db, person, ref)
    if not inbox.may_see(person, action):
        raise NotFound(f"There is no request {ref!r}.")
    return action
