"""Approvals as a person meets them, from the CLI, the API or Python. These functions block."""

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.decide import Decision, decide, find
from handrail.approvals.execute import advance, may_settle, settle
from handrail.checkpoints import clock
from handrail.checkpoints.errors import Conflict
from handrail.checkpoints.people import APPROVER, AUDITOR, Person
from handrail.checkpoints.sql import Sql, first_of_any, marks
from handrail.graph.services import Services
from handrail.runtime.workspace import Workspace


def pending_for(
    db: Sql, person: Person, limit: int = 1000, after: tuple[str, str] = ("", "")
) -> list[Action]:
    """What they may decide, and their own requests; oldest first.

    For the next page, pass the last one's `created_at` and `id` as `after`.
    """
    waiting = "state = 'pending' AND tenant = ? AND expires_at > ? AND (created_at, id) > (?, ?)"
    roles, bounds = list(person.roles) or [""], (person.tenant, clock.now(), *after)
    by_role = f"{waiting} AND approval = 'role'"
    conditions = [
        (f"{waiting} AND requester = ?", [*bounds, person.user_id]),
        (f"{by_role} AND role IN ({marks(roles)})", [*bounds, *roles]),
        (f"{by_role} AND escalated = 1 AND escalate_to IN ({marks(roles)})", [*bounds, *roles]),
    ]
    oldest, values = first_of_any("actions", conditions, "created_at, id", limit)
    return ledger.select(db, oldest, *values)


def unknown_for(db: Sql, person: Person) -> list[Action]:
    unknown = ledger.select(
        db, "state = 'unknown' AND tenant = ? ORDER BY created_at, id", person.tenant
    )
    return [action for action in unknown if may_see(person, action)]


def decided_for(db: Sql, person: Person, limit: int, before: tuple[str, str]) -> list[Action]:
    """Their own, or the tenant's if they oversee it; newest first, by decision or else deadline."""
    own = [] if oversees(person) else [person.user_id]
    at = "COALESCE(decided_at, expires_at)"
    return ledger.select(
        db,
        f"tenant = ? {'AND requester = ?' * len(own)} AND state <> 'pending'"
        f" AND {at} <= ? AND ({at}, id) < (?, ?) ORDER BY {at} DESC, id DESC LIMIT ?",
        person.tenant,
        *own,
        before[0],  # said twice, as SQLite seeks in an index of expressions by a plain bound only
        *before,
        limit,
    )


def oversees(person: Person) -> bool:
    """Whether they see the whole tenant's records, and not only their own."""
    return not person.roles.isdisjoint({APPROVER, AUDITOR})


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
