"""How much is waiting for the caller."""

from fastapi import APIRouter
from pydantic import BaseModel

from handrail.approvals import inbox
from handrail.approvals.execute import may_settle
from handrail.approvals.policy import may_decide
from handrail.checkpoints import handovers
from handrail.server.dependencies import CurrentWorkspace, Decider

router = APIRouter(tags=["approvals"])

MOST = 100
_LOOKED_AT = 2 * MOST  # the lists also hold what the caller asked for, or has approved already


class Waiting(BaseModel):
    pending: int
    unknown: int
    handovers: int


@router.get("/inbox")
def count_waiting(workspace: CurrentWorkspace, person: Decider) -> Waiting:
    """What the caller can approve, settle and close, each counted up to 100."""
    db = workspace.db
    pending = sum(
        may_decide(person, action) and person.user_id not in action.votes
        for action in inbox.pending_for(db, person, _LOOKED_AT)
    )
    unknown = sum(may_settle(person, action) for action in inbox.unknown_for(db, person))
    tickets = sum(
        handovers.may_close(person, ticket)
        for ticket in handovers.visible_to(db, person, limit=_LOOKED_AT)
    )
    return Waiting(
        pending=min(pending, MOST), unknown=min(unknown, MOST), handovers=min(tickets, MOST)
    )
