"""The one report that compares the arms. Every rate comes with its counts."""

import json
from itertools import combinations

from pydantic import BaseModel, Field

from handrail.checkpoints import clock
from handrail.checkpoints.sql import Row, Sql

_MOST_ARMS = 6


class Rate(BaseModel):
    count: int
    of: int
    rate: float | None

    def __str__(self) -> str:
        return "-" if self.rate is None else f"{self.rate:.1%} ({self.count}/{self.of})"


class ArmReport(BaseModel):
    arm: str
    variables: dict[str, str]
    reviews: int
    pass_rate: Rate
    human_rate: Rate = Field(description="REJECT and REVIEW, which both need a person.")
    false_kills: Rate = Field(description="Of the REJECTs that a moderator decided.")
    agreement: Rate = Field(description="Of the PASSes and REJECTs that a moderator decided.")
    cost_per_review: float
    tokens_per_review: float


class ModerationReport(BaseModel):
    days: float
    arms: list[ArmReport]
    warnings: list[str]


def report(db: Sql, tenant: str, days: float = 7) -> ModerationReport:
    """An arm whose variables changed is two arms, as its figures can't be pooled."""
    rows = db.rows(
        """SELECT o.arm, o.variables, COUNT(*) AS reviews,
            SUM(o.cost_micros) AS cost_micros, SUM(o.tokens) AS tokens,
            COUNT(*) FILTER (WHERE o.status = 'PASS') AS passed,
            COUNT(t.decision) FILTER (WHERE o.status = 'PASS') AS passes_decided,
            COUNT(*) FILTER (WHERE o.status = 'PASS' AND t.decision = 'approve') AS passes_upheld,
            COUNT(t.decision) FILTER (WHERE o.status = 'REJECT') AS rejects_decided,
            COUNT(*) FILTER (WHERE o.status = 'REJECT' AND t.decision = 'approve') AS false_kills
        FROM content_outcomes o LEFT JOIN content_tickets t USING (tenant, content_id, round)
        WHERE o.tenant = ? AND o.at >= ? AND o.arm IS NOT NULL
        GROUP BY o.arm, o.variables ORDER BY MAX(o.id) DESC""",
        tenant,
        clock.now(-days * 86_400),
    )
    recent = sorted(rows[:_MOST_ARMS], key=lambda row: row["arm"] != "main")
    arms = [_arm(row, [other["arm"] for other in recent[:at]]) for at, row in enumerate(recent)]
    warnings = [warning for pair in combinations(arms, 2) if (warning := _confounded(*pair))]
    if len(rows) > _MOST_ARMS:
        warnings.append(f"Only the {_MOST_ARMS} latest of {len(rows)} arms are shown.")
    return ModerationReport(days=days, arms=arms, warnings=warnings)


def _arm(row: Row, names_before: list[str]) -> ArmReport:
    reviews, earlier = row["reviews"], names_before.count(row["arm"])
    agreed = row["passes_upheld"] + row["rejects_decided"] - row["false_kills"]
    return ArmReport(
        arm=f"{row['arm']}-{earlier}" if earlier else row["arm"],
        variables=json.loads(row["variables"]),
        reviews=reviews,
        pass_rate=_rate(row["passed"], reviews),
        human_rate=_rate(reviews - row["passed"], reviews),
        false_kills=_rate(row["false_kills"], row["rejects_decided"]),
        agreement=_rate(agreed, row["passes_decided"] + row["rejects_decided"]),
        cost_per_review=row["cost_micros"] / reviews / 1_000_000,
        tokens_per_review=row["tokens"] / reviews,
    )


def _rate(count: int, of: int) -> Rate:
    return Rate(count=count, of=of, rate=count / of if of else None)


def _confounded(one: ArmReport, other: ArmReport) -> str | None:
    """An arm with no agent has no model or prompt to differ in."""
    differing = [k for k, value in one.variables.items() if other.variables.get(k, value) != value]
    if len(differing) < 2:
        return None
    return (
        f"{one.arm} and {other.arm} differ in {' and '.join(differing)}, "
        "so no difference between them can be put down to one."
    )
