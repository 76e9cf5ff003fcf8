"""Running an approved action, at most once, whoever asks and however often."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.action import SENDING, Action, State
from handrail.approvals.commit import commit
from handrail.approvals.host import GovernedTools, Host, before_sending, postponed, stale
from handrail.approvals.recheck import FRESH_SECONDS, TermsChanged, check_policy, reconsider
from handrail.approvals.rights import standing_votes
from handrail.approvals.settle import (
    landing_seconds,
    not_done,
    reconcile,
    record,
    record_end,
    wait_for_late_end,
)
from handrail.prompts import say
from handrail.storage import clock
from handrail.storage.claims import new_holder
from handrail.storage.errors import Conflict, SetupError
from handrail.storage.log import log_error
from handrail.storage.sql import Sql
from handrail.tools.calls import CallFailed, CallResult, ToolCall
from handrail.tools.definition import InvalidArguments
from handrail.tools.executor import in_thread
from handrail.tools.preview import changed_facts
from handrail.tools.results import Code, Envelope


def advance(host: Host, action: Action, wait: bool = True) -> Action:
    """Take an action as far as it goes without a person. This is the only way a write runs."""
    while True:
        with suppress(Conflict):  # someone else moved it: look again
            if action.overdue:
                return ledger.end(host.db, action, State.EXPIRED)
            if action.state is State.APPROVED and _is_due(host.db, action):
                action = _execute(host, action)
            elif action.state is State.RUNNING and not SENDING.is_held(vars(action)):
                lost = CallResult(Envelope(Code.UNAVAILABLE), "interrupted")
                action = record(host.db, None, action, State.UNKNOWN, lost)
            if action.state is State.UNKNOWN:
                return reconcile(host, action)
            if action.state is not State.RUNNING or not wait:
                return action
            time.sleep(0.1)
        action = ledger.current(host.db, action)


def _is_due(db: Sql, action: Action) -> bool:
    """Whether the writes that a request waits for have ended, and its time to retry has come.

    A revision that was replaced is not waited for, so no two requests wait for each other.
    """
    awaited = ledger.get_many(db, action.waits_for)
    is_unsettled = any(earlier.is_open and earlier.ref in action.waits_for for earlier in awaited)
    return not is_unsettled and (action.retry_at or "") <= clock.now()


def _execute(host: Host, action: Action) -> Action:
    db, call = host.db, None
    if action.attempts and action.expires_at <= clock.now():
        why = say(action.language, "why.never_came_back")
        return record(
            db, None, action, State.FAILED, CallResult(Envelope(Code.NOT_RUN), "deadline", why)
        )
    try:
        _check_approval_stands(db, action)
        call = _call_for(host, action)
        recheck = partial(_recheck, host.tools_of(action))
        if call.tool.transactional:
            return commit(call, action, recheck)
        recheck(call, action)
        return _send(call, action)
    except TermsChanged as changed:
        return reconsider(db, action, changed.terms)
    except CallFailed as failure:  # rolled back, or never started
        return not_done(db, call, action, failure)


def _send(call: ToolCall, action: Action) -> Action:
    """A write to another system. Once it may have gone out, it is never sent again."""
    db, holder = call.toolbox.db, new_holder()
    until = clock.now(landing_seconds(call))
    running = ledger.move(db, action, State.RUNNING, process=holder, running_until=until)
    try:
        state, result = State.DONE, CallResult(call.run())
    except CallFailed as failure:
        state, result = State.UNKNOWN, failure.result
        if failure.still_running:
            waiting = partial(wait_for_late_end, call, running, holder, failure.still_running)
            try:
                return record(db, call, running, state, result)
            finally:
                in_thread(waiting, daemon=True)
        if failure.never_sent:
            state = State.APPROVED
        elif result.envelope.code is not Code.UNAVAILABLE:
            state, result = _refusal(call, action, result)
    with db.locking(action.subject) as transaction:
        SENDING.release(transaction, {"id": action.id}, holder)
        return record_end(transaction, call, action, state, result)


def _refusal(call: ToolCall, action: Action, result: CallResult) -> tuple[State, CallResult]:
    """The other system said no. If the record changed after the re-check, that is why."""
    try:
        _check_facts(call, action)
    except CallFailed as failure:
        if failure.result.reason == "stale":
            return State.STALE, failure.result
    return State.STALE if result.reason == "stale" else State.FAILED, result


def _check_approval_stands(db: Sql, action: Action) -> None:
    if action.approval != "none" and standing_votes(db, action) != action.votes:
        raise stale(say(action.language, "why.approver_gone"))
    for earlier in ledger.get_many(db, action.waits_for):
        # After an edit too, as this write was worded for the arguments that the edit replaced.
        if earlier.state is not State.DONE or earlier.ref not in action.waits_for:
            raise stale(say(action.language, "why.earlier_not_done", ref=earlier.ref))


def _call_for(host: Host, action: Action) -> ToolCall:
    try:
        call = host.call_for(action)
        call.tool.validator(action.args)
    except InvalidArguments:
        raise stale(say(action.language, "why.tool_gone")) from None
    except SetupError as error:  # its file may be put back, or be on another worker
        log_error("agent_missing", error, True, request=action.ref)
        raise postponed("agent_missing", say(action.language, "why.agent_missing")) from None
    return call


def _recheck(tools: GovernedTools, call: ToolCall, action: Action) -> None:
    """What runs is what was approved, and is still allowed."""
    fresh = clock.now(-FRESH_SECONDS)  # first, or a slow preview would outlast every renewal
    check_policy(tools, call, action, _check_facts(call, action), fresh)


def _check_facts(call: ToolCall, action: Action) -> dict[str, Any]:
    """Returns the preview as it is now. A write that has a plan compares its rows itself."""
    if call.context.plan:
        return action.preview
    with before_sending():
        preview = call.preview()
    if changed := changed_facts(action.preview, preview):
        raise stale(say(action.language, "why.facts_changed", names=", ".join(changed)))
    return preview
