"""An item with all that a moderator decides by."""

from pydantic import BaseModel, Field

from handrail.agents.moderation import outcomes, queue
from handrail.agents.moderation.content import history
from handrail.agents.moderation.content.images import kept_findings, kept_places
from handrail.agents.moderation.content.store import Item, Visibility
from handrail.agents.moderation.content.tickets import TICKETS, Kind, ticket_for
from handrail.agents.moderation.outcomes import Outcome
from handrail.agents.moderation.screen import screen_in
from handrail.extending import Row, Workspace
from handrail.server import Directory, Who

_VIOLATIONS_SHOWN = 5
_COMPLAINTS_SHOWN = 50


class TicketSummary(BaseModel):
    number: str
    content_id: str
    kind: Kind
    risk_score: int
    escalated: bool
    created_at: str


class OpenTicket(TicketSummary):
    holder: Who | None = Field(description="The moderator who has taken it.")


class Hit(BaseModel):
    rule_id: str
    start: int = Field(description="In code points.")
    end: int


class Picture(BaseModel):
    place: int
    kept: bool = Field(description="Whether there is a copy, which can be shown.")
    address: str = Field(description="Empty for one that was sent inline.")
    findings: list[str]


class Violation(BaseModel):
    text: str
    decision: queue.Decision
    decided_at: str


class Event(Outcome):
    moderator: Who | None
    note: str | None


class Case(BaseModel):
    content_id: str
    state: Visibility = Field(description="The item's.")
    sequence: int = Field(description="Of its latest outcome. Send it back as `seen`.")
    being_checked: bool = Field(description="Until that ends, it can't be decided or reopened.")
    ticket: OpenTicket | None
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
    events: list[Event] = Field(description="Its outcomes, oldest first.")
    history: history.AuthorHistory
    violations: list[Violation]
    complaints: int
    complaint_reasons: list[str]


def case_of(workspace: Workspace, item: Item, language: str) -> Case:
    db, names = workspace.db, Directory(workspace.db, item.tenant)
    screen = screen_in(workspace.home)

    def event(outcome: Row) -> Event:
        told = outcomes.public(outcome)
        told.reasons = screen.translated(told.reasons, language)
        moderator = names[outcome["moderator"]] if outcome["moderator"] else None
        return Event(**dict(told), moderator=moderator, note=outcome["note"])

    def open_one(ticket: Row) -> OpenTicket:
        holder = TICKETS.holder(ticket)
        return OpenTicket(**TICKETS.numbered(ticket), holder=names[holder] if holder else None)

    # These come first, so that `sequence` is never newer than anything else that is shown.
    events = list(map(event, outcomes.every(db, item)))
    advice, ticket = outcomes.latest(db, item, outcomes.BY_MACHINE), ticket_for(db, item)
    found, kept = kept_findings(db, item), kept_places(db, item)
    said = {at: [*one.findings, *one.gaps] for at, one in enumerate(found, 1)}
    pictures = [
        Picture(
            place=place,
            kept=place in kept,
            address="" if source.startswith("data:") else source[:300],
            findings=screen.translated(said.get(place, []), language),
        )
        for place, source in enumerate(item.images, 1)
    ]
    return Case.model_validate(
        {
            **vars(item),
            "sequence": events[-1].sequence if events else 0,
            "being_checked": item.is_being_checked,
            "ticket": open_one(ticket) if ticket and ticket["state"] == "open" else None,
            "request": ticket["request"] if ticket else "",
            "hits": advice["hits"] if advice else [],
            "images": pictures,
            "advice": advice and event(advice),
            "trace_id": advice and advice["trace_id"],
            "events": events,
            "history": history.history_of(db, item),
            "violations": history.recent_violations(db, item, _VIOLATIONS_SHOWN),
            "complaints": history.complaints_about(db, item),
            "complaint_reasons": history.complaint_reasons(db, item, _COMPLAINTS_SHOWN),
        }
    )
