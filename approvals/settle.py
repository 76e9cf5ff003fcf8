"""Recording how a write ended, also when that becomes known only later.

An `unknown` write is settled by its tool's `reconcile`, by a person, or by its own late end. While
it can still land, nobody may say that it did not happen: the user would ask again, and get two.
"""

from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from handrail.approvals import freezes, ledger
from handrail.approvals.action import NEXT_STATES, SENDING, Action, State
from handrail.approvals.decide import checked_reason, find, last_actor
from handrail.approvals.host import Host
from handrail.approvals.receipts import state_words
from handrail.approvals.rights import may_settle
from handrail.prompts import say
from handrail.storage import clock, people
from handrail.storage.claims import is_alive
from handrail.storage.errors import Conflict, NotAllowed, SetupError, StorageError
from handrail.storage.log import log_error
from handrail.storage.people import Person
from handrail.storage.sql import Sql
from handrail.tools.calls import CallFailed, CallResult, ToolCall
from handrail.tools.results import Code, Envelope

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 10, 600


def record(
    db: Sql,
    call: ToolCall | None,
    action: Action,
    state: State,
    result: CallResult,
    actor: str | None = None,
) -> Action:
    """End the action, with its audit row."""
    audited = (
        call.audit_columns(result) if call else {"status": result.status, "reason": result.reason}
    )
    audited["approved_by"] = action.deciders
    data = result.envelope.data
    changes = {
        "reason": result.for_person or (call.tool.quote(data) if call else ""),
        "result": data,
    }
    ended = ledger.end(db, action, state, actor, audited, **changes)
    if call:
        call.log_payload(result)
    return ended


def not_done(db: Sql, call: ToolCall | None, action: Action, failure: CallFailed) -> Action:
    """Nothing was changed. If its system was only unavailable, the action keeps its approval."""
    result = failure.result
    if failure.never_sent:
        return _postpone(db, call, action, result)
    state = State.STALE if result.reason == "stale" else State.FAILED
    return record(db, call, action, state, result)


def record_end(db: Sql, call: ToolCall, action: Action, state: State, result: CallResult) -> Action:
    """How a call to another system ended. `approved` means that it was certainly not sent.

    Meanwhile the action may have been given up as unknown, and even settled.
    """
    now = ledger.current(db, action)
    if now.state is State.UNKNOWN and state is State.STALE:
        state = State.FAILED
    if state not in NEXT_STATES.get(now.state, ()):
        return now
    if state is State.APPROVED:
        return _postpone(db, call, now, result)
    return record(db, call, now, state, result)


def _postpone(db: Sql, call: ToolCall | None, action: Action, result: CallResult) -> Action:
    wait = min(FIRST_RETRY_SECONDS * 2 ** min(action.attempts, 10), LONGEST_RETRY_SECONDS)
    with db.locking(action.subject) as transaction:
        ledger.add_audit(
            transaction, action, **call.audit_columns(result) if call else {"reason": result.reason}
        )
        action = ledger.amend(
            transaction,
            action,
            "postponed",
            None,
            state=State.APPROVED,
            attempts=action.attempts + 1,
            retry_at=min(clock.now(max(wait, result.retry_after)), action.expires_at),
            reason=result.for_person,
        )
        # A freeze that began while the write was under way could not hold it then.
        freeze = freezes.covering(transaction, action.tenant, action.agent, action.tool)
        return freezes.hold(transaction, action, freezes.ground(freeze)) if freeze else action


def settle(host: Host, person: Person, ref: str, happened: bool, note: str) -> Action:
    """A person has looked in the other system, and says how an `unknown` action ended."""
    action, call = find(host.db, person, ref), None
    if not may_settle(person, action):
        raise NotAllowed.of("approver_settles")
    _check_is_unknown(host.db, action)
    with suppress(CallFailed, SetupError):
        call = host.call_for(action)
    return _settle(host.db, call, action, happened, checked_reason(note), person.user_id)


def reconcile(host: Host, action: Action) -> Action:
    """Ask the tool's own hook. If it has none, or can't tell, the action stays unknown."""
    try:
        call = host.call_for(action)
        could_land = _can_land(action)  # read first: it may land just after the hook has looked
        happened = call.run_hook(call.tool.reconcile, lambda answer: answer)
    except (CallFailed, SetupError):
        return action
    if happened is True:
        return _settle(host.db, call, action, True, "")
    if happened is False and not could_land:
        return _settle(host.db, call, action, False, say(action.language, "why.never_arrived"))
    return action


def landing_seconds(call: ToolCall) -> float:
    """How long a write can land: twice its timeout, as one given up may still be on its way."""
    return 2 * call.timeout + 1


def wait_for_late_end(call: ToolCall, action: Action, holder: str, running: Future[Any]) -> None:
    """Hold the claim for as long as a call outlives its timeout, and record how it ends."""
    db, key = call.toolbox.db, {"id": action.id}
    try:
        while not wait([running], call.timeout).done:
            with suppress(StorageError):
                SENDING.renew(db, key, holder, landing_seconds(call))
        try:
            state, result = State.DONE, CallResult(call.late_result(running), "landed_late")
        except CallFailed as failure:
            state, result = State.UNKNOWN, failure.result
            if failure.never_sent:
                state = State.APPROVED
            elif result.envelope.code is not Code.UNAVAILABLE:
                state = State.FAILED
        with db.locking(action.subject) as transaction:
            SENDING.release(transaction, key, holder, running_until=clock.now(call.timeout + 1))
            record_end(transaction, call, action, state, result)
    except Exception as error:  # nobody waits for this thread
        log_error(
            "late_end_not_recorded", error, isinstance(error, StorageError), request=action.ref
        )


def _can_land(action: Action) -> bool:
    """Whether a write may yet take effect: its claim stands, or its process is still alive.

    A process that is suspended, or cut off from the database, can't renew its claim.
    """
    return (action.running_until or "") > clock.now() or bool(is_alive(action.process or ""))


def _settle(
    db: Sql, call: ToolCall | None, action: Action, happened: bool, why: str, by: str | None = None
) -> Action:
    result = CallResult(
        Envelope(Code.OK if happened else Code.NOT_RUN), "settled" if by else "reconciled", why
    )
    with db.locking(action.subject) as transaction:
        now = ledger.current(transaction, action)
        if by:
            _check_is_unknown(transaction, now)
        if by and not happened and _can_land(now):
            key = "still_running" if is_alive(now.process or "") else "can_land"
            raise Conflict.of(key, ref=now.ref, until=max(now.running_until or "", clock.now()))
        return record(
            transaction, call, action, State.DONE if happened else State.FAILED, result, by
        )


def _check_is_unknown(db: Sql, action: Action) -> None:
    if action.state is State.UNKNOWN:
        return
    if settler := last_actor(ledger.steps(db, action), "done", "failed"):
        who = people.spelt_out(db, action.tenant, settler)
        raise Conflict.of(f"settled_{action.state}", ref=action.ref, who=who)
    raise Conflict.of("not_unknown", ref=action.ref, state=state_words(action))
