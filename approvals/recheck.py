"""Policy is asked again just before a write. If it now asks for more, the request waits."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from handrail.approvals import budgets, freezes, ledger
from handrail.approvals.action import Action
from handrail.approvals.host import GovernedTools, postponed
from handrail.approvals.policy import PolicyError, Share
from handrail.approvals.rights import standing_votes
from handrail.approvals.rules import Rule
from handrail.approvals.terms import Judgement, Terms, judge, ruling_with_holds, terms_of
from handrail.prompts import say
from handrail.storage import clock
from handrail.storage.errors import Conflict
from handrail.storage.sql import Database, Sql
from handrail.tools.calls import CallFailed, ToolCall

FRESH_SECONDS = 60
"""A budget limits what runs, so a share that is older than this is taken anew for the write."""


class TermsChanged(Exception):
    """The write must not run before `reconsider` has seen to its request."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms


def check_policy(
    tools: GovernedTools, call: ToolCall, action: Action, preview: Mapping[str, Any], fresh: str
) -> None:
    """Raises `TermsChanged`, and changes nothing, as it may run in a tool's own transaction."""
    db = tools.db
    try:
        terms = terms_of(tools, call, action.origins, preview)
        judged = judge(db, terms, action)
    except CallFailed:
        raise postponed("policy_fault", say(action.language, "why.policy_fault")) from None
    if (
        judged.is_frozen
        or not _has_enough(db, action, terms, judged)
        or _lacking(db, action, judged)
        or _holds_older(db, action, terms, fresh)
    ):
        raise TermsChanged(terms)


def reconsider(db: Database, action: Action, terms: Terms) -> Action:
    """Deny the request, send it back to people, or take the shares that it lacks."""
    shares = terms.policy.every_share(terms.case())
    with db.locking(action.subject, *(share.pool for share in shares)) as locked:
        is_old = _holds_older(locked, action, terms, clock.now(-FRESH_SECONDS))
        has_lost_shares = is_old and not budgets.renew(locked, action, shares)
        judged = judge(locked, terms, action)
        if judged.needs.approval == "deny":
            return ledger.deny(locked, action, judged.denial(action.language))
        if judged.is_frozen:
            return freezes.hold(
                locked, action, next(g for g in judged.grounds if g["kind"] == "freeze")
            )
        if _has_enough(locked, action, terms, judged):
            due = judged.shares if has_lost_shares else _lacking(locked, action, judged)
            budgets.take(locked, action, due)
            reopened = None
        else:
            reopened = _reopen(locked, action, terms, judged)
    if reopened is None:  # raised outside the transaction, so that the shares stay taken
        raise Conflict(f"{action.ref} is to be looked at again.")
    return reopened


def _reopen(db: Sql, action: Action, terms: Terms, judged: Judgement) -> Action:
    changes = {**judged.needs.level, **terms.escalation(), "expires_at": terms.deadline()}
    votes = standing_votes(db, replace(action, **changes))
    grounds = [{"kind": "policy"}, *judged.grounds]
    if budgets.pools_held_by(db, action).keys() != {share.pool for share in judged.shares}:
        budgets.give_back(db, action)
        budgets.take(db, action, judged.shares)
    return ledger.reopen(db, action, votes=votes, grounds=grounds, **changes)


def _has_enough(db: Sql, action: Action, terms: Terms, judged: Judgement) -> bool:
    """Whether the request's approvals satisfy the policy as it is now."""
    needs = judged.needs
    if _satisfies(db, action, needs):
        return True
    if needs.approval != "role" or len(action.votes) < needs.people:
        return False
    # The role that a full budget or the hour called for, when the request was made, still counts.
    case, held = terms.case(), budgets.pools_held_by(db, action)
    case = replace(case, at=datetime.fromisoformat(action.created_at).astimezone(case.at.tzinfo))
    try:
        then, _ = ruling_with_holds(
            terms.policy,
            case,
            lambda share: share.pool in held,
            action.origins,
            action.freeze_grounds,
        )
    except PolicyError:
        return False
    return then.needs.approval == "role" and _satisfies(db, action, then.needs)


def _satisfies(db: Sql, action: Action, needs: Rule) -> bool:
    if needs.approval == "role":
        is_same_role = (action.approval, action.role) == ("role", needs.role)
        judged_as = replace(action, **needs.level, escalated=action.escalated * is_same_role)
        return len(standing_votes(db, judged_as)) >= needs.people
    return needs.approval == "none" or (needs.approval == "requester" and bool(action.decided_by))


def _holds_older(db: Sql, action: Action, terms: Terms, fresh: str) -> bool:
    has_budgets = any(rule.budget for rule in terms.policy.rules)
    return has_budgets and any(at < fresh for at in budgets.pools_held_by(db, action).values())


def _lacking(db: Sql, action: Action, judged: Judgement) -> list[Share]:
    """The budget shares still to take. A request that a person approved takes no waiver's."""
    is_waived = judged.needs.approval == "none"
    if not judged.shares or (is_waived and action.decided_by):
        return []
    if not is_waived and judged.needs.level != action.level:
        return []
    held = budgets.pools_held_by(db, action)
    return [share for share in judged.shares if share.pool not in held]
