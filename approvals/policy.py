"""Who must approve a write, as data, by the facts of its preview."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from handrail.approvals.action import Action, Approval
from handrail.checkpoints.errors import SetupError
from handrail.checkpoints.people import APPROVER, Person
from handrail.tools.definition import describe_faults

Hours = Annotated[float, Field(gt=0, le=24 * 366)]


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    under: dict[str, Decimal] = {}
    when: dict[str, str | int | bool] = {}
    approval: Approval = "role"
    role: str = APPROVER
    people: int = Field(1, ge=1, le=5)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.approval != "role" and self.model_fields_set & {"role", "people"}:
            raise ValueError(f"role and people don't go with approval: {self.approval}")
        return self

    def matches(self, facts: Mapping[str, Any]) -> bool:
        """A fact that is missing or no number matches nothing, so a typo can't waive approval."""
        try:
            small = all(abs(Decimal(str(facts[k]))) < limit for k, limit in self.under.items())
            return small and all(facts[name] == value for name, value in self.when.items())
        except (KeyError, InvalidOperation):
            return False


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rules: tuple[Rule, ...] = ()
    """The first that matches applies. If none does, one approver decides."""
    deadline_hours: Hours = 24
    escalate_to: str | None = None
    escalate_after_hours: Hours | None = None
    """By default, half way to the deadline."""

    @model_validator(mode="after")
    def _escalates_in_time(self) -> Self:
        if self.escalate_after_hours and not self.escalate_to:
            raise ValueError("escalate_after_hours needs escalate_to")
        if (self.escalate_after_hours or 0) >= self.deadline_hours:
            raise ValueError("escalation must come before the deadline")
        return self

    def requirement(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        rule = next((rule for rule in self.rules if rule.matches(facts)), Rule())
        return rule.model_dump(include={"approval", "role", "people"})


def read_policies(written: Mapping[str, Any], source: str) -> dict[str, Policy]:
    policies = {}
    for tool_name, policy in written.items():
        try:
            policies[tool_name] = Policy.model_validate(policy)
        except ValidationError as error:
            raise SetupError(f"{source}, {tool_name}: {describe_faults(error)}.") from None
    return policies


def may_decide(person: Person, action: Action) -> bool:
    if person.tenant != action.tenant:
        return False
    is_requester = person.user_id == action.requester
    if action.approval == "requester":
        return is_requester
    escalated_to_them = bool(action.escalated) and action.escalate_to in person.roles
    return not is_requester and (action.role in person.roles or escalated_to_them)
