"""Which requests a person sees."""

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.policy import may_settle
from handrail.checkpoints import clock
from handrail.checkpoints.people import APPROVER, AUDITOR, Person
from handrail.checkpoints.sql import Condition, Sql, marks
from handrail.checkpoints.worklists import Worklist

_OLDEST_FIRST = ("created_at", "id")


def pending(person: Person) -> Worklist:
    """What they may decide, their own requests, and none that is past its deadline."""
    waiting = "state = 'pending' AND tenant = ? AND expires_at > ?"
    values = [person.tenant, clock.now()]
    own = (f"{waiting} AND requester = ?", [*values, person.user_id])
    return Worklist("actions", [own, *_by_role(person, waiting, values)], _OLDEST_FIRST)


def unknown(person: Person) -> Worklist:
    """Those whose outcome is unknown."""
    return _seen_by(person, "state = 'unknown' AND tenant = ?")


def delayed(person: Person) -> Worklist:
    """Those that are approved, and wait for their system to come back."""
    return _seen_by(person, "state = 'approved' AND attempts > 0 AND tenant = ?")


def decided(person: Person) -> Worklist:
    """Their own, or the tenant's if they oversee it; newest first, by decision or else deadline."""
    own = [] if oversees(person) else [person.user_id]
    theirs = f"tenant = ? {'AND requester = ?' * len(own)} AND state <> 'pending'"
    order = ("COALESCE(decided_at, expires_at)", "id")
    return Worklist("actions", [(theirs, [person.tenant, *own])], order, newest_first=True)


def all_in(db: Sql, requests: Worklist) -> list[Action]:
    return list(map(ledger.from_row, requests.every(db)))


def oversees(person: Person) -> bool:
    """Whether they see the whole tenant's records, and not only their own."""
    return not person.roles.isdisjoint({APPROVER, AUDITOR})


def may_see(person: Person, action: Action) -> bool:
    is_requester = person.is_(action.tenant, action.requester)
    is_auditor = person.tenant == action.tenant and AUDITOR in person.roles
    return is_requester or is_auditor or may_settle(person, action)


def _seen_by(person: Person, condition: str) -> Worklist:
    tenant = [person.tenant]
    own = (f"{condition} AND (requester = ? OR ?)", [*tenant, person.user_id, oversees(person)])
    return Worklist("actions", [own, *_by_role(person, condition, tenant)], _OLDEST_FIRST)


def _by_role(person: Person, condition: str, values: list[str]) -> list[Condition]:
    roles, by_role = list(person.roles) or [""], f"{condition} AND approval = 'role'"
    return [
        (f"{by_role} AND role IN ({marks(roles)})", [*values, *roles]),
        (f"{by_role} AND escalated = 1 AND escalate_to IN ({marks(roles)})", [*values, *roles]),
    ]
