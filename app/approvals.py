"""Approvals as a person meets them, from the CLI, the API or Python. These functions block."""

from handrail.checkpoints import clock, ledger
from handrail.checkpoints.action import Action
from handrail.checkpoints.errors import Conflict
from handrail.checkpoints.people import AUDITOR, Person
from handrail.checkpoints.sql import Sql, marks
from handrail.graph.actions.decide import Decision, decide, find
from handrail.graph.actions.execute import advance, may_settle, settle
from handrail.graph.services import Services
from handrail.workspace import Workspace


def pending_for(db: Sql, person: Person, limit: int = 1000) -> list[Action]:
    """What they may decide, and their own requests; oldest first."""
    roles = list(person.roles) or [""]
    return ledger.select(
        db,
        "state = 'pending' AND tenant = ? AND expires_at > ?"
        " AND (requester = ? OR approval = 'role'"
        f" AND (role IN ({marks(roles)}) OR escalated = 1 AND escalate_to IN ({marks(roles)})))"
        " ORDER BY created_at LIMIT ?",
        person.tenant,
        clock.now(),
        person.user_id,
        *roles,
        *roles,
        limit,
    )


def unknown_for(db: Sql, person: Person) -> list[Action]:
    unknown = ledger.select(
        db, "state = 'unknown' AND tenant = ? ORDER BY created_at", person.tenant
    )
    return [action for action in unknown if may_see(person, action)]


def may_see(person: Person, action: Action) -> bool:
    is_requester = person.is_(action.tenant, action.requester)
    is_auditor = person.tenant == action.tenant and AUDITOR in person.roles
    return is_requester or is_auditor or may_settle(person, action)


def deliver(workspace: Workspace, person: Person, ref: str, decision: Decision) -> Action:
    """Record a decision, and run the action if that approved it."""
    services = _services_for(workspace, person, ref)
    try:
        return advance(services, decide(services, person, ref, decision))
    except Conflict:
        # Whoever was first may have crashed before it ran, so trying again finishes their work.
        advance(services, find(workspace.db, person, ref))
        raise


def settle_unknown(
    workspace: Workspace, person: Person, ref: str, happened: bool, note: str
) -> Action:
    return settle(_services_for(workspace, person, ref), person, ref, happened, note)


def _services_for(workspace: Workspace, person: Person, ref: str) -> Services:
    return workspace.services(find(workspace.db, person, ref).agent)
