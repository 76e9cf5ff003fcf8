"""A verdict, whichever layer gives it."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

Status = Literal["PASS", "REJECT", "REVIEW"]
Action = Literal["publish", "remove", "penalise", "review"]

MOST_REASONS = 8

_ACTIONS: dict[str, tuple[Action, ...]] = {
    "PASS": ("publish",),
    "REJECT": ("remove", "penalise"),
    "REVIEW": ("review",),
}


class DecidedBy(StrEnum):
    RULES = "rules"
    SCORER = "scorer"
    AGENT = "agent"
    FALLBACK = "fallback"  # the agent was asked, and gave no verdict
    COMPLAINTS = "complaints"
    MODERATOR = "moderator"


class Verdict(BaseModel):
    status: Status
    risk_score: int = Field(ge=0, le=100, description="HIGH from 80, MEDIUM from 40.")
    reasons: list[Annotated[str, Field(max_length=300)]] = Field(max_length=MOST_REASONS)
    suggested_action: Action

    @model_validator(mode="before")
    @classmethod
    def _action_follows_status(cls, given: Any) -> Any:
        """The status is what counts, so an action that contradicts it gives way."""
        fitting = _ACTIONS.get(str(given.get("status"))) if isinstance(given, dict) else None
        if fitting and given.get("suggested_action") not in fitting:
            return {**given, "suggested_action": fitting[0]}
        return given

    @classmethod
    def of(cls, status: Status, risk_score: int, reasons: Iterable[str], action: str = "") -> Self:
        kept = [reason[:300] for reason in dict.fromkeys(reasons)][:MOST_REASONS]
        given = {"status": status, "risk_score": risk_score, "suggested_action": action}
        return cls.model_validate(given | {"reasons": kept})
