"""A person's decision, checked and written to the ledger. It never runs the action."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from handrail.approvals import budgets, ledger, links
from handrail.approvals.action import Action, State
from handrail.approvals.equality import are_equal, have_same_identity, subject_of
from handrail.approvals.host import Host
from handrail.approvals.matching import IntentRefused, own_request, with_same_identity
from handrail.approvals.origins import still_in
from handrail.approvals.receipts import receipt_for, state_words
from handrail.approvals.rights import may_decide, rights_of, standing_votes, unused_right
from handrail.approvals.terms import Judgement, Terms, judge, revise, terms_of
from handrail.prompts import LANGUAGES, say
from handrail.prompts.wording import faults_in
from handrail.storage import audit, clock, people, spans
from handrail.storage.errors import Conflict, InputError, NotAllowed, NotFound
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.context import ToolContext
from handrail.tools.definition import InvalidArguments

MAX_REASON_CHARS = 2000


class OwnRequest(NotAllowed):
    """A requester tried to decide a request that needs someone else."""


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
        raise NotFound.of("no_request", ref=ref)
    return action


def decide(host: Host, person: Person, ref: str, decision: Decision) -> Action:
    """Raises `NotFound`, `NotAllowed`, `InputError`, or `Conflict`, which says who was first.

    Rejecting and withdrawing need neither the agent's code nor its policy.
    """
    action = find(host.db, person, ref)
    about = {
        "handrail.request": action.id,
        "handrail.decision": type(decision).__name__.lower(),
        "handrail.trace_id": action.trace_id,
        "gen_ai.tool.name": action.tool,
    }
    with spans.span(f"decide {action.tool}", about) as span:
        if span.is_recording():
            spans.link(span, ledger.steps(host.db, action)[0]["detail"])
        decided = _decide(host, person, action, ref, decision)
        span.set_attribute("handrail.state", decided.state.value)
        return decided


def withdraw_named(host: Host, context: ToolContext, agent: str, ref: str) -> Action:
    """A model takes back a request of its requester's. Raises `CallFailed` if that can't be."""
    action = own_request(host.db, context.caller, agent, ref, context.language)
    with suppress(Conflict):
        decide(host, context.caller, action.ref, Withdraw())
    action = ledger.current(host.db, action)
    if action.state is not State.WITHDRAWN:
        links.note_unsent(host.db, action, context, "too_late")
        raise IntentRefused("too_late", context.language, action)
    if context.thread_id:
        links.link(host.db, action, context.thread_id, context.trace_id, links.Part.OWNS)
    return action


def _decide(host: Host, person: Person, action: Action, ref: str, decision: Decision) -> Action:
    db = host.db
    _check_right(db, person, action, decision)
    if action.overdue:
        with suppress(Conflict):
            ledger.end(db, action, State.EXPIRED)
    terms = None
    if isinstance(decision, Approve | Edit):
        _check_still_open(db, ledger.current(db, action), ref)
        host.tools_of(action)  # so that no vote is taken for code that is gone
    if isinstance(decision, Edit):
        terms = terms_of_edit(host, person, action, decision)  # may be slow, so before the lock
    new_subject = subject_of(terms.call) if terms else action.subject
    pools = terms.policy.pools(terms.case()) if terms else []
    with db.locking(action.subject, new_subject, *pools) as transaction:
        action = ledger.current(transaction, action)
        if isinstance(decision, Withdraw):
            return _withdraw(transaction, action)
        _check_still_open(transaction, action, ref)
        if not may_decide(person, action):  # `ref` named a revision newer than the first look
            raise Conflict.of("changed", ref=ref)
        if isinstance(decision, Reject):
            reason, decided = checked_reason(decision.reason), _decided_by(person.user_id)
            decided["covered"] = _covered(person, rights_of(person, action)[0])
            return ledger.end(
                transaction, action, State.REJECTED, person.user_id, reason=reason, **decided
            )
        if action.frozen_at:
            raise Conflict(receipt_for(action, "en")).in_chinese(receipt_for(action, "zh"))
        if terms:
            _check_subject_is_free(transaction, action, terms.call)
            edited = {"edited": 1, "edited_subject": new_subject}
            judged = judge_edit(transaction, action, terms)
            action = revise(transaction, action, terms, judged, "edited", person.user_id, **edited)
            budgets.take(transaction, action, judged.shares)
            if action.needs_a_person and "plan" in action.preview:  # nobody has seen the new rows
                return action
        return _vote(transaction, person, action)


def terms_of_edit(host: Host, editor: Person, action: Action, edit: Edit) -> Terms | None:
    """An edit's terms, by the request's own code and policy. None if it changes nothing."""
    if edit.tool not in (None, action.tool):
        raise InputError(f"An edit can't change the tool: {action.ref} is for {action.tool}.")
    if action.undoes:
        raise InputError.of("undo_edited", ref=action.ref)
    try:
        call = host.call_for(action)
        call = replace(call, args=call.tool.normalise({**action.args, **edit.args}))
    except CallFailed as failure:
        raise InputError.of("no_edit", ref=action.ref, why=failure.result.for_person) from None
    except InvalidArguments as faults:
        raise InputError(f"Invalid arguments. {faults}.").in_chinese(
            faults_in("zh", faults.errors) or say("zh", "invalid.arguments", why=faults)
        ) from None
    if are_equal(call.tool, call.args, action.args):
        return None
    try:
        return terms_of(host.tools_of(action), call, still_in(action.origins, call.tool, call.args))
    except CallFailed as failure:
        ledger.add_audit(
            host.db, action, user_id=editor.user_id, **call.audit_columns(failure.result)
        )
        raise InputError.of("edit_refused", why=failure.result.for_person) from None


def judge_edit(db: Sql, action: Action, terms: Terms) -> Judgement:
    try:
        judged = judge(db, terms, action)
    except CallFailed as failure:
        raise InputError.of("edit_refused", why=failure.result.for_person) from None
    if judged.needs.approval == "deny":
        en, zh = (
            say(each, "refused.denies", why=judged.denial(each)).strip() for each in LANGUAGES
        )
        raise InputError(en).in_chinese(zh)
    return judged


def checked_reason(reason: str) -> str:
    if len(reason) > MAX_REASON_CHARS:
        raise InputError.of("long_reason", most=MAX_REASON_CHARS)
    return reason.strip()


def _vote(db: Sql, person: Person, action: Action) -> Action:
    votes = standing_votes(db, action)
    covered = {voter: who for voter, who in action.covered.items() if voter in votes}
    if may_decide(person, action):  # an edit may have raised it above its editor's authority
        right = unused_right(person, replace(action, votes=votes))
        if right is None:
            raise Conflict.of("voted", ref=action.ref)
        votes, covered = [*votes, person.user_id], covered | _covered(person, right)
    cast: Row = {"votes": votes, "covered": covered}
    detail = {"for": covered[person.user_id]} if person.user_id in covered else {}
    if len(votes) >= action.people or action.approval == "none":
        cast |= {"state": State.APPROVED, **_decided_by(", ".join(votes) or person.user_id)}
        return ledger.amend(db, action, State.APPROVED.value, person.user_id, detail, **cast)
    if votes == action.votes:
        return action
    return ledger.amend(db, action, "voted", person.user_id, detail, **cast)


def _covered(person: Person, in_right_of: str) -> dict[str, str]:
    return {} if in_right_of == person.user_id else {person.user_id: in_right_of}


def _withdraw(db: Sql, action: Action) -> Action:
    """A requester may take back a pending request in any revision, or a delayed approved one."""
    if not action.is_delayed:
        _check_still_open(db, action, action.ref)
    who = action.requester
    return ledger.end(db, action, State.WITHDRAWN, who, reason="", **_decided_by(who))


def _decided_by(who: str) -> Row:
    return {"decided_at": clock.now(), "decided_by": who}


def _check_right(db: Sql, person: Person, action: Action, decision: Decision) -> None:
    is_requester = person.user_id == action.requester
    if isinstance(decision, Withdraw):
        refusal = "" if is_requester else "requester_withdraws"
    elif may_decide(person, action):
        refusal = ""
    elif is_requester:
        refusal = "own_request"
    elif action.approval == "requester":
        refusal = "requester_confirms"
    else:
        refusal = "role_decides"
    if refusal:
        denial = {"status": audit.Status.DENIED, "reason": "may_not_decide"}
        ledger.add_audit(db, action, user_id=person.user_id, **denial)
        raise (OwnRequest if is_requester else NotAllowed).of(refusal, role=action.role)


def _check_still_open(db: Sql, action: Action, ref: str) -> None:
    who = action.decided_by
    match action.state:
        case State.PENDING if action.ref == ref.strip().upper():
            return
        case State.PENDING:
            key, who = "edited", last_actor(ledger.steps(db, action), "edited", "corrected")
        case State.REJECTED if action.approval == "deny":
            key = "denied"
        case State.EXPIRED | State.REJECTED | State.WITHDRAWN:
            key = action.state.value
        case _ if not who:
            key = "let_through" if action.approval == "none" else "restored"
        case _:
            key = "approved"
    who = people.spelt_out(db, action.tenant, who or action.requester)
    raise Conflict.of(key, asked=ref, ref=action.ref, who=who, state=state_words(action))


def last_actor(steps: Sequence[Row], *names: str) -> str | None:
    """Who took the last step that has one of these names. None if code did."""
    return next((step["actor"] for step in reversed(steps) if step["step"] in names), None)


def _check_subject_is_free(db: Sql, action: Action, edited: ToolCall) -> None:
    """An edit may not make a request the twin of an open one, or of another in its task."""
    if have_same_identity(edited.tool, edited.args, action.args):
        return
    for other in with_same_identity(db, edited):
        if other.id != action.id and (other.is_open or other.trace_id == action.trace_id):
            raise Conflict.of("twin", ref=other.ref, state=state_words(other))
