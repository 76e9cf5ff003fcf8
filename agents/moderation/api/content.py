"""For the platform: it submits content and complaints, and learns each outcome."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from handrail import NotAllowed, Person
from handrail.agents.moderation import outcomes
from handrail.agents.moderation.complaints import complain
from handrail.agents.moderation.content.store import (
    MODERATOR,
    PLATFORM,
    Source,
    Visibility,
    require_item,
)
from handrail.agents.moderation.content.subject import CONTENT_ID
from handrail.agents.moderation.jobs import funnel_of
from handrail.agents.moderation.outcomes import Outcome
from handrail.agents.moderation.submission import Name, Submission
from handrail.server import Body, CurrentWorkspace, Decider, Limit

router = APIRouter()


def _platform(person: Decider) -> Person:
    if person.roles.isdisjoint({PLATFORM, MODERATOR}):
        raise NotAllowed(f"Only the roles {PLATFORM} and {MODERATOR} submit and follow content.")
    return person


Platform = Annotated[Person, Depends(_platform)]


class NewContent(Submission):
    content_id: str = Field(pattern=f"^{CONTENT_ID}$", description="An edit needs a new one.")


class Complaint(Body):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    reporter_id: Annotated[Name, Field(min_length=1)]
    reason: str | None = Field(None, description="Its first 2,000 characters are kept.")


class Content(BaseModel):
    content_id: str
    state: Visibility = Field(description="Show the item only while this is `live`.")
    outcome: Outcome | None = Field(description="The latest. Null while `pending`.")


class OutcomePage(BaseModel):
    items: list[Outcome]
    after: int = Field(description="Send it with the next poll.")


@router.post(
    "/content",
    responses={
        202: {"model": Content, "description": "It waits for the agent."},
        409: {"description": "That id holds other content."},
    },
)
def submit_content(
    new: NewContent, workspace: CurrentWorkspace, person: Platform, response: Response
) -> Content:
    """The rules answer at once. Sending the same item again changes nothing."""
    item = new.item(person.tenant, new.content_id, Source.API, person.user_id)
    funnel_of(workspace).admit([item])
    content = get_content(new.content_id, workspace, person)
    response.status_code = 200 if content.outcome else 202
    return content


@router.get("/content/{content_id}")
def get_content(content_id: str, workspace: CurrentWorkspace, person: Platform) -> Content:
    latest = outcomes.latest(workspace.db, require_item(workspace.db, person.tenant, content_id))
    outcome = outcomes.public(latest) if latest else None
    state = outcome.state if outcome else Visibility.PENDING
    return Content(content_id=content_id, state=state, outcome=outcome)


@router.post("/content/{content_id}/complaints")
def add_complaint(
    content_id: str, complaint: Complaint, workspace: CurrentWorkspace, person: Platform
) -> Content:
    item = require_item(workspace.db, person.tenant, content_id)
    settings = funnel_of(workspace).settings
    complain(workspace.db, item, complaint.reporter_id, complaint.reason or "", settings)
    return get_content(content_id, workspace, person)


@router.get("/outcomes")
def list_outcomes(
    workspace: CurrentWorkspace,
    person: Platform,
    after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    limit: Limit = 100,
) -> OutcomePage:
    """Every outcome of what was submitted by API, oldest first."""
    items = outcomes.since(workspace.db, person.tenant, after, limit)
    return OutcomePage(items=items, after=items[-1].sequence if items else after)
