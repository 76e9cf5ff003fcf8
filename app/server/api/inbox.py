"""How much is waiting for the caller."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from handrail.approvals import inbox, ledger
from handrail.approvals.policy import may_decide, may_settle
from handrail.checkpoints import handovers
from handrail.server.dependencies import CurrentWorkspace, Decider

router = APIRouter(tags=["approvals"])

MOST = 100
_LOOKED_AT = 2 * MOST  # the lists also hold what the caller asked for, or has approved already


class Waiting(BaseModel):
    pending: int
    delayed: int = Field(0, description="Left out if there are none.")
    unknown: int
    handovers: int


@router.get("/inbox", response_model_exclude_defaults=True)
def count_waiting(workspace: CurrentWorkspace, person: Decider) -> Waiting:
    """What the caller can approve, settle and close, and what is delayed; up to 100 of each."""
    db = workspace.db
    pending = sum(
        may_decide(person, action) and person.user_id not in action.votes
        for action in map(ledger.from_row, inbox.pending(person).page(db, _LOOKED_AT).rows)
    )
    unknown = sum(may_settle(person, action) for action in inbox.all_in(db, inbox.unknown(person)))
    tickets = sum(
        handovers.may_close(person, ticket)
        for ticket in handovers.worklist(person).page(db, _LOOKED_AT).rows
    )
    return Waiting(
        pending=min(pending, MOST),
        delayed=min(inbox.delayed(person).count(db), MOST),
        unknown=min(unknown, MOST),
        handovers=min(tickets, MOST),
    )
