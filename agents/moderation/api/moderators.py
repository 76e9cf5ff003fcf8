"""For moderators: finding and reopening items, taking and deciding tickets, and the report."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, Field

from handrail import NotAllowed, NotFound, Person, Sql
from handrail.agents.moderation import lists, outcomes, queue
from handrail.agents.moderation.api.case import Case, TicketSummary, case_of
from handrail.agents.moderation.content.images import kept_image
from handrail.agents.moderation.content.store import MODERATOR, Visibility, require_item
from handrail.agents.moderation.jobs import platform_webhook
from handrail.agents.moderation.outcomes import Outcome
from handrail.agents.moderation.report import ModerationReport, report
from handrail.agents.moderation.submission import MAX_IMAGES
from handrail.extending import Row, people
from handrail.server import (
    LOST_RACE,
    Body,
    CurrentWorkspace,
    Decider,
    Directory,
    Filter,
    Language,
    Listing,
    Paging,
    Period,
    Search,
    Who,
)

router = APIRouter()


def _moderator(person: Decider) -> Person:
    queue.require_moderator(person)
    return person


Moderator = Annotated[Person, Depends(_moderator)]


class Found(BaseModel):
    content_id: str
    author_id: str
    scene: str
    state: Visibility
    posted_at: str
    excerpt: str


class Step(Body):
    note: str = Field("", description="The reason, whose first 300 characters the platform gets.")
    seen: Annotated[int, Field(ge=0, lt=2**63)] | None = Field(
        None, description="The item's `sequence` as it was shown. If it has changed, that is a 409."
    )


class Waiting(TicketSummary):
    scene: str
    author_id: str
    excerpt: str


class Decided(Waiting):
    decision: queue.Decision
    decided_by: Who
    decided_at: str
    note: str | None
    state: Visibility = Field(description="The item's, as it is now.")
    stands: bool = Field(description="False if the item has been held or decided again since.")
    penalised: bool


class WebhookFailure(BaseModel):
    messages: int = Field(description="The outcomes that the platform has yet to get.")
    since: str
    error: str


class Queue(Listing[Waiting]):
    waiting: int = Field(description="With those that another moderator has open.")
    webhook_failure: WebhookFailure | None


class Report(ModerationReport):
    webhook_failure: WebhookFailure | None


class Ticket(Case, TicketSummary):
    lease_until: str


class Ruling(Step):
    decision: queue.Decision


@router.get("/items")
def find_items(
    workspace: CurrentWorkspace,
    person: Moderator,
    paging: Paging,
    period: Period,
    state: Visibility | None = None,
    author_id: Filter = None,
) -> Listing[Found]:
    """The latest posted first. `q` looks in the id, the author and the text."""

    def view(item: Row) -> Found:
        return Found(**item, excerpt=item["text"][: lists.EXCERPT_CHARS])

    found = lists.items(workspace.db, person.tenant, paging.q)
    found = found.having(state=state and state.value, author_id=author_id)
    return paging.of(workspace.db, lists.between(found, *period), view)


@router.get("/items/{content_id}")
def get_case(
    content_id: str, workspace: CurrentWorkspace, person: Moderator, language: Language = "en"
) -> Case:
    return case_of(workspace, require_item(workspace.db, person.tenant, content_id), language)


@router.post("/items/{content_id}/reopen", responses=LOST_RACE)
def reopen_item(
    content_id: str, step: Step, workspace: CurrentWorkspace, person: Moderator
) -> Outcome:
    """Take back its decision and any penalty. It is held, with a ticket that is the caller's."""
    return outcomes.public(queue.reopen(workspace.db, person, content_id, step.note, step.seen))


@router.get("/content/{content_id}/images/{place}", response_class=Response)
def get_image(
    content_id: str,
    place: Annotated[int, Path(ge=1, le=MAX_IMAGES)],
    workspace: CurrentWorkspace,
    person: Moderator,
) -> Response:
    """The copy that was checked. A moderator's browser never calls on the author's host."""
    image = kept_image(workspace.db, require_item(workspace.db, person.tenant, content_id), place)
    if image is None:
        raise NotFound(f"No copy of image {place} was kept.")
    return Response(bytes(image["data"]), media_type=image["media_type"])


@router.get("/queue")
def list_queue(workspace: CurrentWorkspace, person: Moderator, paging: Paging) -> Queue:
    """The waiting tickets, except those that another moderator has open."""
    db, theirs = workspace.db, lists.waiting_for(workspace.db, person, paging.q)
    page = paging.of(db, theirs, lambda ticket: Waiting(**lists.described(db, ticket)))
    waiting = lists.waiting(person.tenant).count(db)
    return Queue(**dict(page), waiting=waiting, webhook_failure=_webhook_failure(db, person))


@router.post("/queue/next")
def take_next(
    workspace: CurrentWorkspace, person: Moderator, q: Search = "", after: Filter = None
) -> Waiting | None:
    """Take the next free ticket. Two moderators who ask at once get different ones."""
    ticket = queue.take_next(workspace.db, person, q, after)
    return Waiting(**lists.described(workspace.db, ticket)) if ticket else None


@router.get("/decided")
def list_decided(
    workspace: CurrentWorkspace,
    person: Moderator,
    paging: Paging,
    period: Period,
    decision: queue.Decision | None = None,
) -> Listing[Decided]:
    """The latest first. `q` also looks in the note and the moderator's name."""
    db, names = workspace.db, Directory(workspace.db, person.tenant)

    def view(ticket: Row) -> Decided:
        now = lists.described(db, ticket) | lists.standing(db, ticket)
        return Decided(**now | {"decided_by": names[ticket["decided_by"]]})

    found = lists.decided(db, person.tenant, paging.q).having(decision=decision)
    return paging.of(db, lists.between(found, *period), view)


@router.post("/tickets/{number}/take", responses=LOST_RACE)
def take_ticket(
    number: str, workspace: CurrentWorkspace, person: Moderator, language: Language = "en"
) -> Ticket:
    """The ticket is the caller's alone for five minutes. Take it again to keep it."""
    ticket = queue.take(workspace.db, person, number)
    item = require_item(workspace.db, person.tenant, ticket["content_id"])
    return Ticket(**ticket | dict(case_of(workspace, item, language)))


@router.post("/tickets/{number}/release", status_code=204)
def release_ticket(number: str, workspace: CurrentWorkspace, person: Moderator) -> None:
    queue.release(workspace.db, person, number)


@router.post("/tickets/{number}/decision", responses=LOST_RACE)
def decide_ticket(
    number: str, ruling: Ruling, workspace: CurrentWorkspace, person: Moderator
) -> Outcome:
    outcome = queue.decide(workspace.db, person, number, ruling.decision, ruling.note, ruling.seen)
    return outcomes.public(outcome)


@router.get("/report")
def get_report(
    workspace: CurrentWorkspace,
    person: Decider,
    days: Annotated[float, Query(gt=0, le=3660)] = 7,
    language: Language = "en",
) -> Report:
    if person.roles.isdisjoint({MODERATOR, people.APPROVER, people.AUDITOR}):
        raise NotAllowed("Only moderators, approvers and auditors see this.")
    found = report(workspace.db, person.tenant, days, language)
    return Report(**dict(found), webhook_failure=_webhook_failure(workspace.db, person))


def _webhook_failure(db: Sql, person: Person) -> WebhookFailure | None:
    webhook = platform_webhook()
    failure = webhook.failure(db) if webhook and webhook.tenant == person.tenant else None
    return WebhookFailure(**failure) if failure else None
