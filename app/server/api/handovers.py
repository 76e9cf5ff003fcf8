"""Turns that a person must take over."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from handrail.approvals.decide import MAX_REASON_CHARS
from handrail.checkpoints import handovers, turns
from handrail.checkpoints.handovers import HANDOVERS
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql
from handrail.checkpoints.worklists import name_of
from handrail.server.api.common import LOST_RACE, Body, Directory, Listing, Paging, Who
from handrail.server.dependencies import CurrentWorkspace, Decider

router = APIRouter(prefix="/handovers", tags=["hand-overs"])


class Handover(BaseModel):
    number: str
    state: Literal["open", "closed"]
    requester: Who
    owner: Who | None = Field(description="Null if it is for any approver.")
    reason: str
    question: str = Field(description="The requester's own words.")
    summary: str = Field(description="The model's note, or else the question again.")
    trace_id: str
    created_at: str
    closed_at: str | None
    closed_by: Who | None
    note: str | None
    can_close: bool


class Closing(Body):
    note: str = Field("", max_length=MAX_REASON_CHARS)


@router.get("")
def list_handovers(
    workspace: CurrentWorkspace,
    person: Decider,
    paging: Paging,
    state: Literal["open", "closed"] = "open",
) -> Listing[Handover]:
    """Open ones oldest first, closed ones newest first."""
    db, names = workspace.db, Directory(workspace.db, person.tenant)
    found = handovers.worklist(person, state).search(paging.q, "summary", name_of("requester"))
    return paging.of(db, found, lambda row: _view(db, HANDOVERS.numbered(row), person, names))


@router.get("/{number}")
def get_handover(number: str, workspace: CurrentWorkspace, person: Decider) -> Handover:
    ticket = handovers.find(workspace.db, person, number)
    return _view(workspace.db, ticket, person, Directory(workspace.db, person.tenant))


@router.post("/{number}/close", responses=LOST_RACE)
def close_handover(
    number: str, body: Closing, workspace: CurrentWorkspace, person: Decider
) -> Handover:
    ticket = handovers.close(workspace.db, person, number, body.note.strip())
    return _view(workspace.db, ticket, person, Directory(workspace.db, person.tenant))


def _view(db: Sql, ticket: Row, reader: Person, names: Directory) -> Handover:
    owner, closer = ticket["owner"], ticket["closed_by"]
    return Handover.model_validate(
        {
            **ticket,
            "requester": names[ticket["requester"]],
            "question": turns.question_of(db, ticket["thread_id"], ticket["trace_id"]),
            "owner": None if owner == handovers.ANY_APPROVER else names[owner],
            "closed_by": closer and names[closer],
            "can_close": ticket["state"] == "open" and handovers.may_close(reader, ticket),
        }
    )
