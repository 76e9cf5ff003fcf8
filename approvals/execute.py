"""Running an approved action, at most once, whoever asks and however often."""

import time
from contextlib import suppress
from dataclasses import replace

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.decide import checked_reason, find
from handrail.approvals.policy import may_decide
from handrail.checkpoints import audit, clock, people
from handrail.checkpoints.errors import Conflict, NotAllowed
from handrail.checkpoints.people import APPROVER, Person
from handrail.checkpoints.process import has_died, this_process
from handrail.checkpoints.sql import Sql
from handrail.graph.services import Services
from handrail.prompts import say
from handrail.tools.calls import CallFailed, Outcome, ToolCall
from handrail.tools.definition import InvalidArguments
from handrail.tools.preview import changed_facts
from handrail.tools.results import Code, Envelope


class _Stale(Exception):
    """Its text tells the requester why."""


def advance(services: Services, action: Action, wait: bool = True) -> Action:
    """Take an action as far as it goes without a person. This is the only way a write runs."""
    db = services.db
    while True:
        with suppress(Conflict):  # someone else moved it: look again
            if action.overdue:
                return ledger.move(db, action, State.EXPIRED)
            if action.state is State.APPROVED:
                action = _execute(services, action)
            elif action.state is State.RUNNING and _is_abandoned(action):
                lost = Outcome(Envelope(Code.UNAVAILABLE), "interrupted")
                action = _end(db, None, action, State.UNKNOWN, lost)
            if action.state is State.UNKNOWN:
                return _reconcile(services, action)
            if action.state is not State.RUNNING or not wait:
                return action
            time.sleep(0.1)
        action = ledger.current(db, action)


def settle(services: Services, person: Person, ref: str, happened: bool, note: str) -> Action:
    """A person has looked in the other system, and says how an `unknown` action ended."""
    action = find(services.db, person, ref)
    if not may_settle(person, action):
        raise NotAllowed("Only an approver, and not its requester, can settle a request.")
    if action.state is not State.UNKNOWN:
        raise Conflict(f"{action.ref} is {action.state}, so there is nothing to settle.")
    call = None
    with suppress(_Stale):
        call = _call_for(services, action)
    return _settle(services.db, call, action, happened, checked_reason(note), person.user_id)


def may_settle(person: Person, action: Action) -> bool:
    is_approver = APPROVER in person.roles or may_decide(person, action)
    return person.tenant == action.tenant and is_approver and person.user_id != action.requester


def _execute(services: Services, action: Action) -> Action:
    db, call = services.db, None
    try:
        call = _call_for(services, action)
        if not call.tool.transactional:
            _check_facts(call, action)
            return _run_elsewhere(call, action)
        # The claim, the check, the effect and its record commit together or not at all.
        with db.transaction() as transaction:
            running = ledger.move(transaction, action, State.RUNNING)
            inside = replace(call, context=replace(call.context, db=transaction))
            _check_facts(inside, action)
            return _end(transaction, call, running, State.DONE, Outcome(inside.run()))
    except _Stale as why:
        outcome = Outcome(Envelope(Code.NOT_RUN), "stale", str(why))
        return _end(db, call, action, State.STALE, outcome)
    except CallFailed as failure:  # rolled back, or never started
        with db.transaction() as transaction:
            running = ledger.move(transaction, action, State.RUNNING)
            return _end(transaction, call, running, State.FAILED, failure.outcome)


def _run_elsewhere(call: ToolCall, action: Action) -> Action:
    db = call.services.db
    # Twice the timeout, as a request that we gave up on may still be on its way.
    until = clock.now(2 * call.services.timeout_of(call.tool) + 1)
    ledger.move(db, action, State.RUNNING, process=this_process(), running_until=until)
    try:
        state, outcome = State.DONE, Outcome(call.run())
    except CallFailed as failure:
        outcome = failure.outcome
        state = State.UNKNOWN if outcome.envelope.code is Code.UNAVAILABLE else State.FAILED
    with db.transaction() as transaction:  # it may have been given up as unknown meanwhile
        return _end(transaction, call, ledger.current(transaction, action), state, outcome)


def _call_for(services: Services, action: Action) -> ToolCall:
    """The call as its requester, with their rights as they are now and the row's arguments."""
    tool = services.agent.registry.get(action.tool)
    requester = people.get(services.db, action.tenant, action.requester)
    if tool is None or not tool.is_write:
        raise _Stale(say(action.language, "why.tool_gone"))
    if requester is None:
        raise _Stale(say(action.language, "why.no_longer_allowed"))
    try:
        tool.validator(action.args)
    except InvalidArguments:
        raise _Stale(say(action.language, "why.tool_gone")) from None
    context = services.context(requester, action.thread_id, action.trace_id, action.language)
    context = replace(context, idempotency_key=action.id, approved=action.preview["facts"])
    return ToolCall(services, tool, context, action.args)


def _check_facts(call: ToolCall, action: Action) -> None:
    try:
        changed = changed_facts(action.preview, call.preview())
    except CallFailed as failure:
        if failure.outcome.envelope.code is Code.UNAVAILABLE:
            raise
        raise _Stale(failure.outcome.for_person) from None
    if changed:
        raise _Stale(say(action.language, "why.facts_changed", names=", ".join(changed)))


def _reconcile(services: Services, action: Action) -> Action:
    try:
        call = _call_for(services, action)
        happened = call.through(call.tool.reconcile, lambda answer: answer)
    except (_Stale, CallFailed):
        return action
    if happened is True:
        return _settle(services.db, call, action, True, "")
    if happened is False and _is_past_deadline(action):
        return _settle(services.db, call, action, False, say(action.language, "why.never_arrived"))
    return action


def _settle(
    db: Sql, call: ToolCall | None, action: Action, happened: bool, why: str, by: str | None = None
) -> Action:
    envelope = Envelope(Code.OK if happened else Code.NOT_RUN)
    outcome = Outcome(envelope, "settled" if by else "reconciled", why)
    return _end(db, call, action, State.DONE if happened else State.FAILED, outcome, by)


def _end(
    db: Sql,
    call: ToolCall | None,
    action: Action,
    state: State,
    outcome: Outcome,
    actor: str | None = None,
) -> Action:
    changes = {"reason": outcome.for_person, "result": outcome.envelope.data}
    columns = {"approved_by": action.decided_by, **(call.measured(outcome) if call else {})}
    with db.transaction() as transaction:
        ended = ledger.move(transaction, action, state, actor, **changes)
        audit.add_for(transaction, action, outcome.status, outcome.reason, **columns)
    if call:
        call.log_payload(outcome)
    return ended


def _is_abandoned(action: Action) -> bool:
    return _is_past_deadline(action) or has_died(action.process or "")


def _is_past_deadline(action: Action) -> bool:
    return (action.running_until or "") <= clock.now()
