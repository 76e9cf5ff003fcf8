"""The terms of a request: what it would do, who must approve it, and why it comes to them.

`judge` is asked when a request is made or changed, and again just before its write.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from handrail.approvals import budgets, freezes, ledger
from handrail.approvals.action import DOUBTS_OF_INTENT, Action
from handrail.approvals.host import GovernedTools
from handrail.approvals.origins import is_doubtful
from handrail.approvals.policy import HasRoom, Policy, PolicyError, Ruling, Share
from handrail.approvals.rules import Case, Rule
from handrail.prompts import say
from handrail.storage import clock
from handrail.storage.log import logger
from handrail.storage.sql import Row, Sql
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.preview import facts_for_policy
from handrail.tools.results import Code
from handrail.tools.words import in_language


@dataclass(frozen=True)
class Terms:
    call: ToolCall
    preview: Mapping[str, Any]
    policy: Policy
    origins: Sequence[Row]
    doubts_of_intent: Sequence[Row] = ()

    def case(self) -> Case:
        context, facts = self.call.context, facts_for_policy(self.preview)
        return Case(self.call.toolbox.agent, context.caller, facts, datetime.now(context.time_zone))

    def escalation(self) -> Row:
        """The columns of a request that begins to wait now."""
        policy = self.policy
        hours = policy.escalate_after_hours or policy.deadline_hours / 2
        at = clock.now(hours * 3600) if policy.escalate_to else None
        return {"escalate_to": policy.escalate_to, "escalate_at": at, "escalated": 0}

    def deadline(self) -> str:
        return clock.now(self.policy.deadline_hours * 3600)


@dataclass(frozen=True)
class Judgement:
    needs: Rule
    grounds: list[Row] = field(default_factory=list)
    """Why it needs more than an earlier rule asks: see `Action.grounds`."""
    shares: Sequence[Share] = ()
    doubts: Sequence[str] = ()
    is_frozen: bool = False

    def columns(self, terms: Terms) -> Row:
        asked = {"args": dict(terms.call.args), "preview": terms.preview, "origins": terms.origins}
        return {**asked, **self.needs.level, "grounds": self.grounds}

    @property
    def detail(self) -> Row:
        """For the request's history: the rules that could not be evaluated."""
        return {"policy_warning": " ".join(self.doubts)} if self.doubts else {}

    def denial(self, language: str) -> str:
        return in_language(self.needs.reason, language) if self.needs.reason else ""


def terms_of(
    tools: GovernedTools,
    call: ToolCall,
    origins: Sequence[Row],
    preview: Mapping[str, Any] | None = None,
) -> Terms:
    """Raises `CallFailed` if the preview refuses, or if the policy has a fault."""
    try:
        policy = tools.policy_for(call.tool)
    except PolicyError as error:
        raise _policy_fault(call, error) from None
    return Terms(call, call.preview() if preview is None else preview, policy, list(origins))


def judge(db: Sql, terms: Terms, action: Action | None = None) -> Judgement:
    """Who must approve now, and why. If the request exists as `action`, its shares are room."""
    seen: dict[Share, Decimal] = {}

    def has_room(share: Share) -> bool:
        seen[share] = budgets.used(db, share.pool, share.budget.hours, action)
        return budgets.fits(share, seen[share])

    call, case = terms.call, terms.case()
    freeze = freezes.covering(db, case.requester.tenant, case.agent, call.tool.name)
    # What a freeze has once held never runs unattended.
    held_before = action.freeze_grounds if action else []
    held = [freezes.ground(freeze)] if freeze else held_before
    doubts = [*terms.doubts_of_intent, *(action.doubts_of_intent if action else ())]
    held += {doubt["kind"]: doubt for doubt in doubts}.values()
    try:
        ruling, holds = ruling_with_holds(terms.policy, case, has_room, terms.origins, held)
    except PolicyError as error:
        raise _policy_fault(call, error) from None
    full = [
        {"kind": "budget", **budgets.described(share), "used": f"{seen[share]:f}"}
        for share in ruling.exceeded
    ]
    return Judgement(ruling.needs, full + holds, ruling.shares, ruling.doubts, bool(freeze))


def ruling_with_holds(
    policy: Policy, case: Case, has_room: HasRoom, origins: Sequence[Row], held: list[Row]
) -> tuple[Ruling, list[Row]]:
    """The ruling, and any grounds for passing over a waiver. The next rule then applies."""
    ruling = policy.ruling(case, has_room)
    if ruling.needs.approval != "none":
        return ruling, held
    doubtful = [each for each in origins if is_doubtful(each)] if policy.check_origins else []
    if not (holds := [*held, *({"kind": "origin", **each} for each in doubtful)]):
        return ruling, []
    if all(hold["kind"] in DOUBTS_OF_INTENT for hold in holds):  # the waiver's budget still binds
        return replace(ruling, needs=Rule(approval="requester")), holds
    ruling = policy.ruling(case, has_room, may_waive=False)
    if ruling.needs.approval == "deny":  # policy allows the write, so a hold only adds an approver
        ruling = Ruling(Rule(), None, ruling.doubts)
    return ruling, holds


def revise(
    db: Sql, action: Action, terms: Terms, judged: Judgement, step: str, actor: str, **more: Any
) -> Action:
    """Make the next revision. Earlier votes lapse, as they were for other arguments."""
    changes = {**judged.columns(terms), "revision": action.revision + 1, "votes": [], "covered": {}}
    if judged.needs.role != action.role:  # the new role has not had its time yet
        changes |= terms.escalation()
    detail = {**judged.detail, "facts_before": facts_for_policy(action.preview)}
    budgets.give_back(db, action)
    return ledger.amend(db, action, step, actor, detail, **changes, **more)


def _policy_fault(call: ToolCall, error: PolicyError) -> CallFailed:
    about = {"agent": call.toolbox.agent, "tool": call.tool.name, "trace_id": call.context.trace_id}
    logger.error("policy_fault", extra={**about, "detail": str(error)})
    words = say(call.context.language, "stop.policy_fault")
    return CallFailed(Code.NOT_RUN, "policy_fault", say("en", "stop.policy_fault"), words)
