"""From a model's call to a ledger row. Nothing is changed here but the ledger."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.approvals.receipts import outcome_for_model
from handrail.checkpoints import clock, turns
from handrail.checkpoints.sql import Sql
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.results import Code


def subject_of(call: ToolCall) -> str:
    names = call.args if call.tool.identity is None else call.tool.identity
    identifying = {name: call.args.get(name) for name in names}
    parts = [call.context.tenant, call.context.user_id, call.tool.name, identifying]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def propose(call: ToolCall, evidence: Sequence[dict[str, Any]] = ()) -> Action:
    """The action for this call: the one that already stands for it, or a new one.

    Raises `CallFailed` if the preview refuses, so that nobody is asked about what can't be done.
    """
    db, context, subject = call.services.db, call.context, subject_of(call)
    if earlier := _earlier(db, call, subject):
        return earlier
    preview = call.preview()
    policy = call.services.policy_for(call.tool)
    escalation_hours = policy.escalate_after_hours or policy.deadline_hours / 2
    action = Action(
        tenant=context.tenant,
        requester=context.user_id,
        agent=call.services.agent.name,
        tool=call.tool.name,
        subject=subject,
        args=dict(call.args),
        preview=preview,
        **policy.requirement(preview["facts"]),
        escalate_to=policy.escalate_to,
        escalate_at=clock.now(escalation_hours * 3600) if policy.escalate_to else None,
        expires_at=clock.now(policy.deadline_hours * 3600),
        thread_id=context.thread_id,
        trace_id=context.trace_id,
        language=context.language,
        question=turns.question_of(db, context.thread_id, context.trace_id),
        evidence=list(evidence),
    )
    with db.transaction() as transaction:
        if earlier := _earlier(transaction, call, subject):  # another thread asked meanwhile
            return earlier
        ledger.add(transaction, action)
        if action.approval == "none":
            return ledger.move(transaction, action, State.APPROVED, decided_at=clock.now())
        return action


def _earlier(db: Sql, call: ToolCall, subject: str) -> Action | None:
    context = call.context
    with db.transaction() as transaction:
        if action := ledger.asked_in_turn(transaction, context.trace_id, subject):
            return action
        action = ledger.open_for(transaction, subject)
        if action and action.overdue:
            ledger.move(transaction, action, State.EXPIRED)
            return None
        if action and action.agent != call.services.agent.name:  # only that agent can run it
            raise CallFailed(Code.NOT_RUN, "open_elsewhere", outcome_for_model(action).envelope.msg)
        if action:
            ledger.link(transaction, action, context.thread_id, context.trace_id)
        return action
