"""Who must approve a write, as data: the first rule that matches, and never less by a slip."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError, model_validator

from handrail.approvals.rules import Budget, Case, Hours, Rule, as_number, size_of
from handrail.storage.errors import SetupError
from handrail.storage.sql import to_json
from handrail.tools.definition import describe_faults

ANY_TOOL = "*"
"""The name under which a policy covers each write tool that has none of its own."""

_STRICTNESS = {"none": 0, "requester": 1, "role": 2, "deny": 3}


class PolicyError(SetupError):
    """The policy can't be understood, so no request is made or run under it."""


@dataclass(frozen=True)
class Share:
    """What one request would take of one budget."""

    pool: str
    """A digest that all the requests which draw on the same budget have in common."""
    amount: Decimal
    budget: Budget
    tool: str
    whose: str
    currency: str


HasRoom = Callable[[Share], bool]


@dataclass(frozen=True)
class Ruling:
    """What a policy requires in one case."""

    needs: Rule
    matched: int | None
    """The number of the first rule that matches, from 1."""
    doubts: Sequence[str]
    """For the policy's author: a sentence on each earlier rule that could not be evaluated."""
    shares: Sequence[Share] = ()
    """To take from the budgets of the rule that matches."""
    exceeded: Sequence[Share] = ()
    """Of the earlier rules that would have matched, but for their budgets."""


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rules: tuple[Rule, ...] = ()
    """The first that matches applies. If none does, one approver decides."""
    deadline_hours: Hours = 24
    escalate_to: str | None = None
    escalate_after_hours: Hours | None = None
    """By default, half way to the deadline."""
    check_origins: bool = True
    """Whether a write waits for a person if an id, address or link in it has no sound origin."""

    _tool: str = PrivateAttr("")

    @model_validator(mode="after")
    def _escalates_in_time(self) -> Self:
        if self.escalate_after_hours and not self.escalate_to:
            raise ValueError("escalate_after_hours needs escalate_to")
        if (self.escalate_after_hours or 0) >= self.deadline_hours:
            raise ValueError("escalation must come before the deadline")
        return self

    def ruling(
        self, case: Case, has_room: HasRoom = lambda _: True, *, may_waive: bool = True
    ) -> Ruling:
        """The first rule that matches. An earlier one that can't be evaluated adds to the need."""
        possible, doubts, exceeded = list[Rule](), list[str](), list[Share]()
        for number, rule in enumerate(self.rules, 1):
            conditions = rule.conditions(case)
            if any(holds is False for _, holds in conditions):
                continue
            if rule.approval == "none" and not may_waive:
                continue
            if doubt := doubt_about(number, conditions, case):
                possible.append(rule)
                doubts.append(doubt)
                continue
            shares = self.shares(number, case)
            if full := [share for share in shares if not has_room(share)]:
                exceeded += full
                continue
            needs = _strictest([rule, *possible], doubts)
            # A write that a person must approve takes nothing from a waiver's budget.
            is_overruled_waiver = rule.approval == "none" and needs is not rule
            return Ruling(needs, number, doubts, () if is_overruled_waiver else shares, exceeded)
        return Ruling(_strictest([*possible, Rule()], doubts), None, doubts, (), exceeded)

    def pools(self, case: Case) -> list[str]:
        """Every budget that a ruling may draw on, so that all can be locked beforehand."""
        return [share.pool for share in self.every_share(case)]

    def every_share(self, case: Case) -> list[Share]:
        numbers = range(1, len(self.rules) + 1)
        return [share for number in numbers for share in self.shares(number, case)]

    def shares(self, number: int, case: Case) -> list[Share]:
        """What a case takes of a rule's budgets. A pool outlasts a change of numbers or order."""
        rule, shares = self.rules[number - 1], []
        for budget in rule.budget:
            owners = {"requester": case.requester.user_id, "tenant": case.requester.tenant}
            whose = owners.get(budget.per) or _spelling(case.facts.get(budget.per))
            currency = _spelling(case.facts.get("currency")).upper() if budget.sum else ""
            amount = size_of(case.facts.get(budget.sum)) if budget.sum else Decimal(1)
            alike_before = sum(_kind(each) == _kind(rule) for each in self.rules[: number - 1])
            parts = [case.requester.tenant, case.agent, self._tool, _kind(rule), alike_before]
            parts += [budget.sum, budget.per, whose, currency]
            pool = hashlib.sha256(to_json(parts).encode()).hexdigest()[:32]
            shares.append(Share(pool, amount or Decimal(0), budget, self._tool, whose, currency))
        return shares


def doubt_about(number: int, conditions: Sequence[tuple[str, bool | None]], case: Case) -> str:
    """A sentence for the policy's author if a rule's conditions can't all be told, or else ""."""
    unclear = ", ".join(dict.fromkeys(name for name, holds in conditions if holds is None))
    return unclear and (
        f"Rule {number} can't be evaluated: the preview lacks {unclear}, or has it in"
        f" another form. Its facts are: {', '.join(case.facts) or 'none'}."
    )


def read_policies(written: Mapping[str, Any], source: str) -> dict[str, Policy]:
    policies = {}
    for tool_name, policy in written.items():
        try:
            policies[tool_name] = Policy.model_validate(policy).model_copy()
        except ValidationError as error:
            raise PolicyError(f"{source}, {tool_name}: {describe_faults(error)}.") from None
        policies[tool_name]._tool = tool_name
    return policies


def policy_of(tool: str, policies: Mapping[str, Policy]) -> Policy:
    return policies.get(tool) or policies.get(ANY_TOOL) or Policy()


def _strictest(rules: Sequence[Rule], doubts: Sequence[str]) -> Rule:
    """The most that any of them asks for. Roles have no order, so two of them are a fault."""
    strictest = max(rules, key=lambda rule: (_STRICTNESS[rule.approval], rule.people))
    roles = sorted({rule.role for rule in rules if rule.approval == "role"})
    if len(roles) > 1 and strictest.approval != "deny":
        raise PolicyError(" ".join([*doubts, f"It may need {' or '.join(roles)}."]))
    return strictest


def _kind(rule: Rule) -> list[Any]:
    """What tells one rule's budgets from another's, without the numbers that get tuned."""
    when = sorted([name, sorted(map(str, among))] for name, among in rule.when.items())
    return [bool(rule.budget), rule.approval, rule.role, when, sorted(rule.requester_role)]


def _spelling(fact: object) -> str:
    """One spelling for a fact, so that "ann" and "Ann " draw on one budget."""
    if (number := as_number(fact)) is not None and number == number.to_integral_value():
        return f"{number.to_integral_value():f}"
    return "" if fact is None else str(fact).strip().casefold()
