"""The health figures for Prometheus."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from handrail.server.api.common import Overseer
from handrail.server.api.health import CATCH_UP_SECONDS, backlog_change, oldest_waiting_since
from handrail.server.dependencies import CurrentWorkspace
from handrail.storage import health
from handrail.storage.health import Measure, Totals

router = APIRouter(tags=["health"])

_COUNTERS = (  # name, label, measure, help
    ("fallbacks", "reason", Measure.FALLBACK, "Turns that ended in a fallback."),
    ("guard_corrections", "reason", Measure.CORRECTION, "Replies that the guardrail refused."),
    ("denials", "user", Measure.DENIAL, "Calls and decisions that were denied."),
    ("tool_calls", "tool", Measure.CALL, "Tool calls."),
    ("tool_failures", "tool", Measure.FAILURE, "Calls that ended in a system failure."),
    ("retired_tool_calls", "tool", Measure.RETIRED, "Calls to tools that have been retired."),
    ("request_steps", "step", Measure.REQUEST, "Steps of requests for approval."),
)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(workspace: CurrentWorkspace, person: Overseer) -> PlainTextResponse:
    """The caller's tenant, for all time. It comes from the database, so any server will do."""
    db, tenant = workspace.db, person.tenant
    health.catch_up(db, workspace.settings.time_zone, CATCH_UP_SECONDS)
    collector = _Collector(health.all_time(db, tenant), oldest_waiting_since(db, tenant))
    return PlainTextResponse(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Collector:
    totals: Totals
    waiting_since: str | None

    def collect(self) -> Iterator[Metric]:
        times, amounts = self.totals.times, self.totals.amounts
        turns, spent = times[Measure.TURN], amounts[Measure.SPENT]
        for name, value, meaning in (
            ("turns", turns["all"], "Turns."),
            ("turns_with_tool", turns["called_tool"], "Turns that called a tool."),
            ("turns_widened", turns["widened"], "Turns that needed a tool that was not offered."),
            ("input_tokens", spent["input_tokens"], "Tokens sent to the model."),
            ("cached_tokens", spent["cached_tokens"], "Input tokens that the provider had cached."),
            ("output_tokens", spent["output_tokens"], "Tokens received from the model."),
            ("cost", spent["cost_micros"] / 1_000_000, "Model cost, in the provider's currency."),
        ):
            yield CounterMetricFamily(f"handrail_{name}", meaning, value=value)
        for name, label, measure, meaning in _COUNTERS:
            yield _counter(name, meaning, label, times[measure])
        yield _counter("tool_result_bytes", "Size of tool results.", "tool", amounts[Measure.CALL])

        latency = HistogramMetricFamily("handrail_tool_seconds", "Time in a tool.", labels=["tool"])
        for tool in times[Measure.LATENCY]:
            latency.add_metric(
                [tool], *self._spread(Measure.LATENCY, tool, health.MILLISECONDS, 1000)
            )
        waits = HistogramMetricFamily("handrail_approval_seconds", "From request to approval.")
        waits.add_metric([], *self._spread(Measure.WAIT, "approved", health.SECONDS, 1))
        yield from (latency, waits)

        now, since = datetime.now(UTC), self.waiting_since
        age = (now - datetime.fromisoformat(since)).total_seconds() if since else 0
        yield GaugeMetricFamily(
            "handrail_backlog", "Requests waiting.", backlog_change(self.totals)
        )
        yield GaugeMetricFamily("handrail_backlog_age_seconds", "The longest wait now.", age)

    def _spread(
        self, measure: Measure, name: str, bounds: tuple[int, ...], per_second: int
    ) -> tuple[list[tuple[str, int]], float]:
        """A histogram's running counts, and its sum, in seconds."""
        names = ["+Inf" if bound == health.BEYOND else str(bound / per_second) for bound in bounds]
        running = accumulate(self.totals.buckets[measure, name][bound] for bound in bounds)
        return list(zip(names, running, strict=True)), self.totals.amounts[measure][
            name
        ] / per_second


def _counter(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"handrail_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
