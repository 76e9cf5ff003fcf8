"""The health figures of the caller's tenant."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from handrail.runtime import notifications
from handrail.runtime.notifications.channels import read_channels
from handrail.server.api.common import Directory, Overseer, Who, Zone
from handrail.server.dependencies import CurrentWorkspace
from handrail.storage import health, outbox
from handrail.storage.errors import SetupError
from handrail.storage.health import Measure, Totals
from handrail.storage.sql import Sql

router = APIRouter(tags=["health"])

Span = Literal["24h", "7d", "30d"]

CATCH_UP_SECONDS = 2
_USERS_SHOWN = 10
_BY_PERIOD = (Measure.TURN, Measure.SPENT, Measure.FALLBACK, Measure.REQUEST)
_ENDS_OF_WAITING = ("approved", "rejected", "expired", "withdrawn")


class Bucket(BaseModel):
    up_to: int | None = Field(description="Null for the last, which has no bound.")
    count: int


class Spread(BaseModel):
    count: int
    mean: float | None
    p95_up_to: int | None = Field(description="The bound of the 95th percentile's bucket.")
    buckets: list[Bucket]


class Activity(BaseModel):
    """Shares and means are null where there was no turn."""

    turns: int
    tool_share: float | None = Field(description="A fall is the sign of silent failure.")
    widened_share: float | None = Field(description="Turns that needed a tool not offered.")
    fallback_share: float | None
    tokens_per_turn: float | None
    cached_share: float | None = Field(description="Input tokens that the provider had cached.")
    cost_per_turn: float | None


class Period(Activity):
    start: str = Field(description="An hour in UTC, or a date in `time_zone`.")
    backlog: int = Field(description="Requests that were waiting at its end.")


class ToolHealth(BaseModel):
    tool: str
    calls: int
    system_failures: int
    latency_ms: Spread
    mean_result_bytes: float | None


class Denials(BaseModel):
    user: Who
    count: int


class FailingChannel(BaseModel):
    kind: Literal["notification", "webhook"]
    name: str
    messages: int = Field(description="Those that wait for it.")
    since: str = Field(description="When the oldest was queued.")
    error: str | None


class Health(BaseModel):
    complete: bool = Field(description="False while a long history is still being counted.")
    time_zone: str = Field(description="The viewer's, or else the server's.")
    total: Activity
    periods: list[Period]
    fallbacks: dict[str, int]
    corrections: dict[str, int]
    denials: list[Denials] = Field(description=f"The {_USERS_SHOWN} people with most.")
    tools: list[ToolHealth]
    retired_calls: dict[str, int]
    approval_seconds: Spread
    backlog: int
    oldest_waiting_since: str | None
    failing_channels: list[FailingChannel]
    channels_readable: bool = Field(description="False while a fault in notify.yaml stops all.")


@router.get("/health")
def get_health(
    workspace: CurrentWorkspace, person: Overseer, zone: Zone, span: Span = "7d"
) -> Health:
    db, tenant, ours = workspace.db, person.tenant, workspace.settings.time_zone
    complete = health.catch_up(db, ours, CATCH_UP_SECONDS)
    bounds = _bounds_of_periods(span, zone)
    totals = health.between(db, tenant, bounds[0], bounds[-1], ours)
    parts = [health.between(db, tenant, *each, ours, *_BY_PERIOD) for each in pairwise(bounds)]
    if zone != ours and sum(map(_events, parts)) < _events(totals):
        # Days that an earlier release counted have no quarter-hours, so they can't be cut anew.
        return get_health(workspace, person, ours, span)

    backlog = waiting = backlog_change(health.all_time(db, tenant, Measure.REQUEST))
    waiting -= sum(map(backlog_change, parts))
    periods = []
    for start, part in zip(bounds, parts, strict=False):
        waiting += backlog_change(part)
        name = f"{start:%Y-%m-%dT%H:00:00Z}" if span == "24h" else str(start.date())
        periods.append(Period(**dict(_activity(part)), start=name, backlog=waiting))
    names, channels = Directory(db, tenant), _channel_names(workspace.home)
    denied = totals.times[Measure.DENIAL].most_common(_USERS_SHOWN)
    return Health(
        complete=complete,
        time_zone=str(zone),
        total=_activity(totals),
        periods=periods,
        fallbacks=dict(totals.times[Measure.FALLBACK].most_common()),
        corrections=dict(totals.times[Measure.CORRECTION].most_common()),
        denials=[Denials(user=names[user], count=count) for user, count in denied],
        tools=[_tool(totals, tool) for tool, _ in totals.times[Measure.CALL].most_common()],
        retired_calls=dict(totals.times[Measure.RETIRED].most_common()),
        approval_seconds=_spread(totals, Measure.WAIT, "approved", health.SECONDS),
        backlog=backlog,
        oldest_waiting_since=oldest_waiting_since(db, tenant),
        failing_channels=list(_failing_channels(db, tenant, channels or ())),
        channels_readable=channels is not None,
    )


def backlog_change(totals: Totals) -> int:
    steps = totals.times[Measure.REQUEST]
    return steps["requested"] - sum(steps[end] for end in _ENDS_OF_WAITING)


def oldest_waiting_since(db: Sql, tenant: str) -> str | None:
    sql = "SELECT MIN(created_at) FROM actions WHERE state = 'pending' AND tenant = ?"
    since: str | None = db.value(sql, tenant)
    return since


def _channel_names(home: Path) -> Collection[str] | None:
    """None if they can't be read. The fault is not shown, as it may name another tenant's."""
    try:
        return read_channels(home).keys()
    except SetupError:
        return None


def _failing_channels(db: Sql, tenant: str, names: Collection[str]) -> Iterator[FailingChannel]:
    for row in outbox.failing(db, tenant):
        if row["kind"] != notifications.KIND:
            yield FailingChannel(**row | {"kind": "webhook", "name": row["kind"]})
        elif row["destination"] in names:  # taking a dead channel away ends its warning
            yield FailingChannel(**row, name=row["destination"])


def _bounds_of_periods(span: Span, zone: tzinfo) -> list[datetime]:
    """The start of each hour or local day, oldest first, and the end of the present one."""
    now = datetime.now(UTC)
    if span == "24h":
        latest, step = now.replace(minute=0, second=0, microsecond=0), timedelta(hours=1)
    else:
        latest, step = health.midnight_before(now, zone), timedelta(days=1)
    return [latest + number * step for number in range(1 - int(span[:-1]), 2)]


def _events(totals: Totals) -> int:
    return totals.times[Measure.TURN]["all"] + totals.times[Measure.REQUEST].total()


def _activity(totals: Totals) -> Activity:
    turns, spent = totals.times[Measure.TURN], totals.amounts[Measure.SPENT]
    return Activity(
        turns=turns["all"],
        tool_share=_ratio(turns["called_tool"], turns["all"]),
        widened_share=_ratio(turns["widened"], turns["all"]),
        fallback_share=_ratio(totals.times[Measure.FALLBACK].total(), turns["all"]),
        tokens_per_turn=_ratio(spent["input_tokens"] + spent["output_tokens"], turns["all"]),
        cached_share=_ratio(spent["cached_tokens"], spent["input_tokens"]),
        cost_per_turn=_ratio(spent["cost_micros"] / 1_000_000, turns["all"]),
    )


def _tool(totals: Totals, tool: str) -> ToolHealth:
    latency = _spread(totals, Measure.LATENCY, tool, health.MILLISECONDS)
    return ToolHealth(
        tool=tool,
        calls=totals.times[Measure.CALL][tool],
        system_failures=totals.times[Measure.FAILURE][tool],
        latency_ms=latency,
        mean_result_bytes=_ratio(totals.amounts[Measure.CALL][tool], latency.count),
    )


def _spread(totals: Totals, measure: Measure, name: str, bounds: tuple[int, ...]) -> Spread:
    times = totals.buckets[measure, name]
    buckets = [Bucket(up_to=None if b == health.BEYOND else b, count=times[b]) for b in bounds]
    count, seen, p95 = times.total(), 0, None
    for bucket in buckets:
        if seen < 0.95 * count:
            seen, p95 = seen + bucket.count, bucket.up_to
    mean = _ratio(totals.amounts[measure][name], count)
    return Spread(count=count, mean=mean, p95_up_to=p95, buckets=buckets)


def _ratio(amount: float, count: int) -> float | None:
    return amount / count if count else None
