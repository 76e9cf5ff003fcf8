"""The one report that compares the arms. Every rate comes with its counts."""

import json
from itertools import combinations

from pydantic import BaseModel, Field

from handrail import Sql
from handrail.agents.moderation.content.tickets import standing_ticket
from handrail.extending import Row, clock

_MOST_ARMS = 6
_NOT_COUNTS = {"trial", "arm", "variables", "first_at", "last_at"}
_TOO_MANY = {
    "en": "Only the {shown} latest of {all} arms are shown.",
    "zh": "共 {all} 个分组，只显示最近的 {shown} 个。",
}
_CONFOUNDED = {
    "en": "{one} and {other} differ in {what}, "
    "so no difference between them can be put down to one.",
    "zh": "{one} 与 {other} 的{what}都不同，结果的差异无法归因于其中一项。",
}
_VARIABLES_ZH = {"path": "审核路径", "rules": "规则", "model": "模型", "prompt": "提示词"}


class Rate(BaseModel):
    count: int
    of: int
    rate: float | None

    def __str__(self) -> str:
        return "-" if self.rate is None else f"{self.rate:.1%} ({self.count}/{self.of})"


class ArmReport(BaseModel):
    arm: str
    variables: dict[str, str]
    trial: str | None = Field(description="The canary that was running, with its share.")
    first_at: str
    last_at: str
    reviews: int
    pass_rate: Rate
    human_rate: Rate = Field(description="REJECT and REVIEW, which both need a person.")
    false_kills: Rate = Field(description="Of the REJECTs that a moderator decided.")
    agreement: Rate = Field(description="Of the PASSes and REJECTs that a moderator decided.")
    cost_per_review: float
    tokens_per_review: float


class ModerationReport(BaseModel):
    days: float
    arms: list[ArmReport] = Field(description="If a canary ran, only the latest one's traffic.")
    outside: list[ArmReport] = Field(description="The traffic before and after that canary.")
    warnings: list[str]


def report(db: Sql, tenant: str, days: float = 7, language: str = "en") -> ModerationReport:
    """Each arm's figures. An arm whose variables changed counts as two, as they can't be pooled.

    A verdict is held against the moderators' last decision on its item, whenever that came.
    """
    rows = db.rows(
        f"""SELECT o.trial, o.arm, o.variables, COUNT(*) AS reviews,
            MIN(o.at) AS first_at, MAX(o.at) AS last_at,
            SUM(o.cost_micros) AS cost_micros, SUM(o.tokens) AS tokens,
            COUNT(*) FILTER (WHERE o.status = 'PASS') AS passed,
            COUNT(t.decision) FILTER (WHERE o.status = 'PASS') AS passes_decided,
            COUNT(*) FILTER (WHERE o.status = 'PASS' AND t.decision = 'approve') AS passes_upheld,
            COUNT(t.decision) FILTER (WHERE o.status = 'REJECT') AS rejects_decided,
            COUNT(*) FILTER (WHERE o.status = 'REJECT' AND t.decision = 'approve') AS false_kills
        FROM content_outcomes o LEFT JOIN content_tickets t ON t.id = ({standing_ticket("o")})
        WHERE o.tenant = ? AND o.at >= ? AND o.arm IS NOT NULL
        GROUP BY o.trial, o.arm, o.variables ORDER BY MAX(o.id) DESC""",
        tenant,
        clock.now(-days * 86_400),
    )
    rows = _pooled_over_rules(rows)
    trial = next((row["trial"] for row in rows if row["trial"]), None)
    rows.sort(key=lambda row: row["trial"] != trial)
    shown = [_arm(row, [r["arm"] for r in rows[:at]]) for at, row in enumerate(rows[:_MOST_ARMS])]
    arms = [arm for arm in shown if arm.trial == trial]
    arms.sort(key=lambda arm: (arm.arm.partition("-")[2], arm.arm.startswith("canary")))
    warnings = [_confounded(*pair, language) for pair in combinations(arms, 2)]
    if len(rows) > _MOST_ARMS:
        warnings.append(_TOO_MANY[language].format(shown=_MOST_ARMS, all=len(rows)))
    outside = [arm for arm in shown if arm.trial != trial]
    return ModerationReport(
        days=days, arms=arms, outside=outside, warnings=list(filter(None, warnings))
    )


def _pooled_over_rules(rows: list[Row]) -> list[Row]:
    """A canary's arms share the rules at every moment, so an edited word list splits neither."""
    pooled: dict[object, Row] = {}
    for row in rows:
        variables = json.loads(row["variables"])
        if row["trial"]:
            arm = [r for r in rows if (r["trial"], r["arm"]) == (row["trial"], row["arm"])]
            variables["rules"] = ", ".join(
                sorted({json.loads(r["variables"])["rules"] for r in arm})
            )
        key, row = (row["trial"], row["arm"], str(variables)), row | {"variables": variables}
        if (later := pooled.setdefault(key, row)) is not row:
            later |= {name: later[name] + row[name] for name in row.keys() - _NOT_COUNTS}
            later["first_at"] = min(later["first_at"], row["first_at"])
    return list(pooled.values())


def _arm(row: Row, names_before: list[str]) -> ArmReport:
    reviews, earlier = row["reviews"], names_before.count(row["arm"])
    agreed = row["passes_upheld"] + row["rejects_decided"] - row["false_kills"]
    return ArmReport(
        arm=f"{row['arm']}-{earlier}" if earlier else row["arm"],
        variables=row["variables"],
        **{name: row[name] for name in ("trial", "first_at", "last_at", "reviews")},
        pass_rate=_rate(row["passed"], reviews),
        human_rate=_rate(reviews - row["passed"], reviews),
        false_kills=_rate(row["false_kills"], row["rejects_decided"]),
        agreement=_rate(agreed, row["passes_decided"] + row["rejects_decided"]),
        cost_per_review=row["cost_micros"] / reviews / 1_000_000,
        tokens_per_review=row["tokens"] / reviews,
    )


def _rate(count: int, of: int) -> Rate:
    return Rate(count=count, of=of, rate=count / of if of else None)


def _confounded(one: ArmReport, other: ArmReport, language: str) -> str | None:
    """A warning, if two arms differ in several of the variables that they both have."""
    differing = [k for k, value in one.variables.items() if other.variables.get(k, value) != value]
    if len(differing) < 2:
        return None
    in_chinese = "、".join(_VARIABLES_ZH[name] for name in differing)
    what = in_chinese if language == "zh" else " and ".join(differing)
    return _CONFOUNDED[language].format(one=one.arm, other=other.arm, what=what)
