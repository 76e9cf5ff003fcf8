"""For moderators: the queue, one ticket at a time, and the report."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, Field

from handrail.agents.moderation import outcomes, queue
from handrail.agents.moderation.api.content import Outcome, find_content
from handrail.agents.moderation.content import history
from handrail.agents.moderation.content.images import kept_image, kept_places
from handrail.agents.moderation.content.store import MODERATOR, Visibility
from handrail.agents.moderation.content.tickets import Kind
from handrail.agents.moderation.report import ModerationReport, report
from handrail.agents.moderation.submission import MAX_IMAGES, Name
from handrail.approvals.inbox import oversees
from handrail.checkpoints.errors import NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql
from handrail.server.api.common import LOST_RACE, Body, Limit
from handrail.server.dependencies import CurrentWorkspace, Decider

router = APIRouter(prefix="/moderation", tags=["moderation"])

_ROWS_SHOWN = 5


def _moderator(person: Decider) -> Person:
    queue.require_moderator(person)
    return person


Moderator = Annotated[Person, Depends(_moderator)]


class TicketSummary(BaseModel):
    number: str
    content_id: str
    kind: Kind
    risk_score: int
    escalated: bool
    created_at: str


class Waiting(TicketSummary):
    scene: str
    excerpt: str


class Queue(BaseModel):
    items: list[Waiting] = Field(description="Without those that another moderator has open.")
    waiting: int


class Hit(BaseModel):
    rule_id: str
    start: int = Field(description="In code points.")
    end: int


class Picture(BaseModel):
    place: int
    kept: bool = Field(description="Whether a copy was fetched, and so can be shown.")
    address: str = Field(description="Empty for one that was sent inline.")


class Violation(BaseModel):
    text: str
    decision: queue.Decision
    decided_at: str


class Ticket(TicketSummary):
    state: Visibility = Field(description="The item's.")
    lease_until: str
    request: str = Field(description="What the agent asked a person to look at.")
    text: str
    scene: str
    category: str
    author_id: str
    posted_at: str
    hits: list[Hit]
    images: list[Picture]
    advice: Outcome | None
    trace_id: str | None
    history: history.AuthorHistory
    violations: list[Violation]
    complaints: int
    complaint_reasons: list[str]


class Ruling(Body):
    decision: queue.Decision
    note: Name = Field("", description="The reason that the platform is given.")


@router.get("/queue")
def list_queue(workspace: CurrentWorkspace, person: Moderator, limit: Limit = 50) -> Queue:
    tickets = queue.waiting(workspace.db, person, limit)
    count = queue.count_waiting(workspace.db, person.tenant)
    return Queue(items=[Waiting(**ticket) for ticket in tickets], waiting=count)


@router.post("/tickets/{number}/take", responses=LOST_RACE)
def take_ticket(number: str, workspace: CurrentWorkspace, person: Moderator) -> Ticket:
    """It is the caller's alone for five minutes. Take it again to keep it."""
    return _view(workspace.db, person, queue.take(workspace.db, person, number))


@router.post("/tickets/{number}/release", status_code=204)
def release_ticket(number: str, workspace: CurrentWorkspace, person: Moderator) -> None:
    queue.release(workspace.db, person, number)


@router.post("/tickets/{number}/decision", responses=LOST_RACE)
def decide_ticket(
    number: str, ruling: Ruling, workspace: CurrentWorkspace, person: Moderator
) -> Outcome:
    outcome = queue.decide(workspace.db, person, number, ruling.decision, ruling.note)
    return Outcome(**outcomes.public(outcome))


@router.get("/content/{content_id}/images/{place}", response_class=Response)
def get_image(
    content_id: str,
    place: Annotated[int, Path(ge=1, le=MAX_IMAGES)],
    workspace: CurrentWorkspace,
    person: Moderator,
) -> Response:
    """The copy that was checked. A moderator's browser never calls on the author's host."""
    image = kept_image(workspace.db, find_content(workspace.db, person, content_id), place)
    if image is None:
        raise NotFound(f"No copy of image {place} was kept.")
    return Response(bytes(image["data"]), media_type=image["media_type"])


@router.get("/report")
def get_report(
    workspace: CurrentWorkspace, person: Decider, days: Annotated[float, Query(gt=0, le=3660)] = 7
) -> ModerationReport:
    if MODERATOR not in person.roles and not oversees(person):
        raise NotAllowed("Only moderators, approvers and auditors see this.")
    return report(workspace.db, person.tenant, days)


def _view(db: Sql, person: Person, ticket: Row) -> Ticket:
    item = find_content(db, person, ticket["content_id"])
    advice, kept = outcomes.latest(db, item, outcomes.BY_MACHINE), kept_places(db, item)
    images = [
        Picture(place=at, kept=at in kept, address="" if url.startswith("data:") else url[:300])
        for at, url in enumerate(item.images, 1)
    ]
    return Ticket.model_validate(
        {
            **ticket,
            **vars(item),
            "hits": advice["hits"] if advice else [],
            "images": images,
            "advice": advice and outcomes.public(advice),
            "trace_id": advice and advice["trace_id"],
            "history": history.history_of(db, item),
            "violations": history.recent_violations(db, item, _ROWS_SHOWN),
            "complaints": history.complaints_about(db, item),
            "complaint_reasons": history.complaint_reasons(db, item, _ROWS_SHOWN),
        }
    )
