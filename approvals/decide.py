"""A person's decision, checked and written to the ledger. It never runs the action."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.policy import may_decide
from handrail.approvals.propose import subject_of
from handrail.checkpoints import audit, clock, people
from handrail.checkpoints.errors import Conflict, InputError, NotAllowed, NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Sql
from handrail.graph.services import Services
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.definition import InvalidArguments

MAX_REASON_CHARS = 2000


@dataclass(frozen=True)
class Approve:
    pass


@dataclass(frozen=True)
class Reject:
    reason: str


@dataclass(frozen=True)
class Edit:
    """Approve with these arguments changed."""

    args: Mapping[str, Any]
    tool: str | None = None


@dataclass(frozen=True)
class Withdraw:
    pass


Decision = Approve | Reject | Edit | Withdraw


def find(db: Sql, person: Person, ref: str) -> Action:
    action = ledger.get(db, ref)
    if action is None or action.tenant != person.tenant:
        raise NotFound(f"There is no request {ref!r}.")
    return action


def decide(services: Services, person: Person, ref: str, decision: Decision) -> Action:
    """Raises `NotFound`, `NotAllowed`, `InputError`, or `Conflict`, which says who was first."""
    db = services.db
    action = find(db, person, ref)
    _check_right(db, person, action, decision)
    if action.overdue:
        with suppress(Conflict):
            ledger.move(db, action, State.EXPIRED)
    revision = None
    if isinstance(decision, Edit):
        _check_still_open(ledger.current(db, action), ref)
        revision = revise(services, person, action, decision)  # may be slow, so before the lock
    with db.transaction() as transaction:
        action = ledger.current(transaction, action)
        # Its requester may take back any revision; everyone else decides on the one they saw.
        _check_still_open(action, action.ref if isinstance(decision, Withdraw) else ref)
        decided = {"decided_at": clock.now(), "decided_by": person.user_id}
        if isinstance(decision, Withdraw):
            return ledger.move(transaction, action, State.WITHDRAWN, person.user_id, **decided)
        if isinstance(decision, Reject):
            decided["reason"] = checked_reason(decision.reason)
            return ledger.move(transaction, action, State.REJECTED, person.user_id, **decided)
        if revision:
            _check_subject_is_free(transaction, action, revision["subject"])
            action = ledger.amend(transaction, action, "edited", person.user_id, **revision)
        return _vote(transaction, person, action)


def revise(services: Services, editor: Person, action: Action, edit: Edit) -> dict[str, Any] | None:
    """The columns of the next revision, or None if the edit changes nothing."""
    if edit.tool not in (None, action.tool):
        raise InputError(f"An edit can't change the tool: {action.ref} is for {action.tool}.")
    tool = services.agent.registry.get(action.tool)
    requester = people.get(services.db, action.tenant, action.requester)
    if tool is None or requester is None:
        raise InputError(f"{action.ref} can't be edited: its tool or its requester is gone.")
    try:
        args = tool.normalise({**action.args, **edit.args})
    except InvalidArguments as faults:
        raise InputError(f"Invalid arguments. {faults}.") from None
    if args == action.args:
        return None
    context = services.context(requester, action.thread_id, action.trace_id, action.language)
    call = ToolCall(services, tool, context, args)  # as the requester: an approver lends no rights
    try:
        preview = call.preview()
    except CallFailed as failure:
        refusal = failure.outcome
        columns = {"user_id": editor.user_id, **call.measured(refusal)}
        audit.add_for(services.db, action, refusal.status, refusal.reason, **columns)
        raise InputError(f"The edit was refused: {refusal.for_person}") from None
    return {
        "revision": action.revision + 1,
        "args": args,
        "subject": subject_of(call),
        "preview": preview,
        "votes": [],
        **services.policy_for(tool).requirement(preview["facts"]),
    }


def checked_reason(reason: str) -> str:
    if len(reason) > MAX_REASON_CHARS:
        raise InputError(f"A reason is at most {MAX_REASON_CHARS} characters.")
    return reason.strip()


def _vote(db: Sql, person: Person, action: Action) -> Action:
    if person.user_id in action.votes:
        raise Conflict(f"You have already approved {action.ref}. It needs another person.")
    # An edit may have raised the request above its editor's authority.
    votes = [*action.votes, person.user_id] if may_decide(person, action) else action.votes
    if len(votes) >= action.people or action.approval == "none":
        decided_by = ", ".join(votes) or person.user_id
        decided = {"votes": votes, "decided_at": clock.now(), "decided_by": decided_by}
        return ledger.move(db, action, State.APPROVED, person.user_id, **decided)
    if votes == action.votes:
        return action
    return ledger.amend(db, action, "voted", person.user_id, votes=votes)


def _check_right(db: Sql, person: Person, action: Action, decision: Decision) -> None:
    is_requester = person.user_id == action.requester
    if isinstance(decision, Withdraw):
        refusal = "" if is_requester else "Only its requester can withdraw a request."
    elif may_decide(person, action):
        refusal = ""
    elif is_requester:
        refusal = "You can't decide your own request, but you can withdraw it."
    elif action.approval == "requester":
        refusal = "Only its requester can confirm this request."
    else:
        refusal = f"Only someone with the role {action.role} can decide this request."
    if refusal:
        audit.add_for(db, action, audit.Status.DENIED, "may_not_decide", user_id=person.user_id)
        raise NotAllowed(refusal)


def _check_still_open(action: Action, ref: str) -> None:
    match action.state:
        case State.PENDING if action.ref == ref.strip().upper():
            return
        case State.PENDING:
            raise Conflict(f"{ref} has been edited. Look at it again: it is now {action.ref}.")
        case State.EXPIRED:
            raise Conflict(f"{action.ref} expired at {action.expires_at}.")
        case State.REJECTED | State.WITHDRAWN:
            raise Conflict(f"{action.ref} was already {action.state} by {action.decided_by}.")
        case _:
            approver = action.decided_by or "policy"
            raise Conflict(f"{action.ref} was already approved by {approver} ({action.state}).")


def _check_subject_is_free(db: Sql, action: Action, subject: str) -> None:
    for other in (ledger.open_for(db, subject), ledger.asked_in_turn(db, action.trace_id, subject)):
        if other and other.id != action.id:
            raise Conflict(f"Request {other.ref} ({other.state}) is already for those arguments.")
