"""Running totals by quarter-hour, by day and for all time, so that no health figure scans history.

`catch_up` adds what is new in the audit log, the ledger's steps and the turns. Each batch commits
with its place, so a row counts once, however many processes do this.
"""

import json
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum

from handrail.storage import clock
from handrail.storage.audit import NOT_CALLS
from handrail.storage.sql import Row, Sql, Tables, marks, to_json

HEALTH_TABLES = Tables(
    "health",
    {
        "001_totals": """
CREATE TABLE health_totals (
    tenant TEXT NOT NULL, grain TEXT NOT NULL, measure TEXT NOT NULL, period TEXT NOT NULL,
    name TEXT NOT NULL, bucket BIGINT NOT NULL, times BIGINT NOT NULL, total BIGINT NOT NULL,
    PRIMARY KEY (tenant, grain, measure, period, name, bucket)
);
CREATE INDEX health_hours ON health_totals (period) WHERE grain = 'hour';
CREATE TABLE health_places (source TEXT PRIMARY KEY, last_id BIGINT NOT NULL)
"""
    },
)

# Every time zone's days are made of quarter-hours. Their grain keeps the name "hour" in storage.
_QUARTER, _DAY, _ALL = "hour", "day", "all"
_QUARTERS_KEPT_DAYS = 32

BATCH_ROWS = 2000  # small enough that a turn never waits long for the database
BEYOND = 2**62
MILLISECONDS = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000, BEYOND)
SECONDS = (60, 300, 900, 3600, 4 * 3600, 12 * 3600, 24 * 3600, BEYOND)
UNKNOWN_TOOL = "(unknown)"


class Measure(StrEnum):
    """What is counted. The comment says what its rows are named after."""

    TURN = "turn"  # "all", "called_tool", "widened"
    SPENT = "spent"  # "input_tokens", "cached_tokens", "output_tokens", "cost_micros"
    FALLBACK = "fallback"  # the stop reason
    CORRECTION = "correction"  # the guard's verdict
    CALL = "call"  # the tool; the total is result bytes
    FAILURE = "failure"  # the tool
    LATENCY = "latency"  # the tool; in buckets of milliseconds
    RETIRED = "retired"  # the tool
    DENIAL = "denial"  # the user
    REQUEST = "request"  # the ledger's step
    WAIT = "wait"  # "approved"; in buckets of seconds


Count = tuple[Measure, str, int, int]
"""A measure, a name, a bucket's upper bound (or 0), and an amount for the total."""


def catch_up(db: Sql, zone: tzinfo, seconds: float = float("inf")) -> bool:
    """Count what is new. False if time ran out first; the next call goes on from there."""
    give_up_at = time.monotonic() + seconds
    while _is_behind(db):
        if time.monotonic() > give_up_at:
            return False
        with db.locking("health") as transaction:
            tally = _Tally(zone)
            _count_log(transaction, tally, "audit", _NEW_CALLS, _of_call)
            _count_log(transaction, tally, "action_steps", _NEW_STEPS, _of_step)
            _count_turns(transaction, tally)
            tally.save(transaction)
    return True


class Totals:
    """One tenant's sums. A range is a grain, its first period, and the period after its last."""

    def __init__(
        self, db: Sql, tenant: str, ranges: Sequence[tuple[str, str, str]], measures: Sequence[str]
    ) -> None:
        self.times = defaultdict[str, Counter[str]](Counter)
        """By measure and name."""
        self.amounts = defaultdict[str, Counter[str]](Counter)
        self.buckets = defaultdict[tuple[str, str], Counter[int]](Counter)
        """The times of a measure and a name, by their bucket's upper bound."""
        sql = (
            "SELECT measure, name, bucket, SUM(times) AS times, SUM(total) AS total"
            f" FROM health_totals WHERE tenant = ? AND measure IN ({marks(measures)})"
            " AND grain = ? AND period >= ? AND period < ?"
            " GROUP BY measure, name, bucket HAVING SUM(times) <> 0 ORDER BY name"
        )
        for row in (row for each in ranges for row in db.rows(sql, tenant, *measures, *each)):
            self.times[row["measure"]][row["name"]] += int(row["times"])
            self.amounts[row["measure"]][row["name"]] += int(row["total"])
            self.buckets[row["measure"], row["name"]][row["bucket"]] += int(row["times"])


def all_time(db: Sql, tenant: str, *measures: Measure) -> Totals:
    """With no `measures`, all of them."""
    return Totals(db, tenant, [(_ALL, "", "0")], [*map(str, measures or Measure)])


def between(
    db: Sql, tenant: str, start: datetime, end: datetime, zone: tzinfo, *measures: Measure
) -> Totals:
    """The whole days of the server's `zone` in that time, and the quarter-hours around them."""
    day = timedelta(days=1)
    first, last = (
        midnight_before(start.astimezone(UTC) - timedelta.resolution, zone) + day,
        midnight_before(end, zone),
    )
    ranges = [(_QUARTER, _quarter_of(start), _quarter_of(end))]
    if first < last:
        ranges = [
            (_QUARTER, _quarter_of(start), _quarter_of(first)),
            (_DAY, str(first.date()), str(last.date())),
            (_QUARTER, _quarter_of(last), _quarter_of(end)),
        ]
    ranges = [(grain, since, until) for grain, since, until in ranges if since < until]
    return Totals(db, tenant, ranges, [*map(str, measures or Measure)])


def midnight_before(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def _quarter_of(moment: datetime) -> str:
    """A quarter-hour is named by its start in UTC."""
    stamp = clock.stamp(moment)
    return f"{stamp[:14]}{int(stamp[14:16]) // 15 * 15:02}:00Z"


class _Tally:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._oldest_quarter = clock.now(-_QUARTERS_KEPT_DAYS * 86400)
        self._sums: dict[tuple[str | int, ...], list[int]] = defaultdict(lambda: [0, 0])

    def add(self, tenant: str, at: str, counts: list[Count], sign: int = 1) -> None:
        moment = datetime.fromisoformat(at)
        periods = {_ALL: "", _DAY: str(moment.astimezone(self._zone).date())}
        if at > self._oldest_quarter:
            periods[_QUARTER] = _quarter_of(moment)
        for grain, period in periods.items():
            for measure, name, bucket, amount in counts:
                sums = self._sums[tenant, grain, str(measure), period, name, bucket]
                sums[0] += sign
                sums[1] += sign * amount

    def save(self, db: Sql) -> None:
        for key, sums in self._sums.items():
            db.execute(
                f"INSERT INTO health_totals VALUES ({marks([*key, *sums])})"
                " ON CONFLICT (tenant, grain, measure, period, name, bucket) DO UPDATE SET"
                " times = health_totals.times + excluded.times,"
                " total = health_totals.total + excluded.total",
                *key,
                *sums,
            )
        db.execute(
            "DELETE FROM health_totals WHERE grain = 'hour' AND period < ?", self._oldest_quarter
        )


_NEW_CALLS = "SELECT * FROM audit WHERE id > ? AND id <= ? ORDER BY id LIMIT ?"
_NEW_STEPS = (
    "SELECT step.id, step.tenant, at, step, actor, created_at FROM action_steps step"
    " LEFT JOIN actions ON actions.id = action_id"
    " WHERE step.id > ? AND step.id <= ? ORDER BY step.id LIMIT ?"
)


def _place(db: Sql, source: str) -> int:
    return db.value("SELECT last_id FROM health_places WHERE source = ?", source) or 0


def _is_behind(db: Sql) -> bool:
    return db.row("SELECT trace_id FROM turns WHERE uncounted = 1 LIMIT 1") is not None or any(
        (db.value(f"SELECT MAX(id) FROM {source}") or 0) > _place(db, source)
        for source in ("audit", "action_steps")
    )


def _count_log(
    db: Sql, tally: _Tally, source: str, query: str, counts: Callable[[Row], Iterator[Count]]
) -> None:
    rows = db.rows(query, _place(db, source), db.last_id(source), BATCH_ROWS)
    for row in rows:
        tally.add(row["tenant"], row["at"], list(counts(row)))
    if rows:
        db.upsert("health_places", {"source": source}, {"last_id": rows[-1]["id"]})


def _count_turns(db: Sql, tally: _Tally) -> None:
    """Count new and changed turns. What was counted for a turn before is taken back first."""
    for turn in db.rows("SELECT * FROM turns WHERE uncounted = 1 LIMIT ?", BATCH_ROWS // 4):
        counts = list(_of_turn(turn))
        tally.add(turn["tenant"], turn["started_at"], json.loads(turn["counted"] or "[]"), -1)
        tally.add(turn["tenant"], turn["started_at"], counts)
        db.execute(
            # It stays uncounted if it has gone on since it was read.
            "UPDATE turns SET counted = ?, uncounted ="
            " CASE WHEN events = ? AND status = ? THEN 0 ELSE 1 END WHERE trace_id = ?",
            to_json(counts),
            turn["events"],
            turn["status"],
            turn["trace_id"],
        )


def _of_turn(turn: Row) -> Iterator[Count]:
    yield Measure.TURN, "all", 0, 0
    if turn["tool_calls"]:
        yield Measure.TURN, "called_tool", 0, 0
    if turn["widened"]:
        yield Measure.TURN, "widened", 0, 0
    if turn["status"] == "fallback" and turn["stop_reason"] != "cancelled":  # Stop is no failure
        yield Measure.FALLBACK, turn["stop_reason"], 0, 0
    for name in ("input_tokens", "output_tokens", "cost_micros"):
        yield Measure.SPENT, name, 0, turn[name]
    for event in json.loads(turn["events"]):
        if "cached_tokens" in event:
            yield Measure.SPENT, "cached_tokens", 0, event["cached_tokens"]
        if event["event"] == "guard" and event["verdict"] != "passed":
            yield Measure.CORRECTION, event["verdict"], 0, 0


def _of_call(call: Row) -> Iterator[Count]:
    if call["status"] == "DENIED":
        yield Measure.DENIAL, call["user_id"], 0, 0
    if call["reason"] == "retired_tool":
        yield Measure.RETIRED, call["tool"], 0, 0
    elif call["reason"] not in NOT_CALLS:
        # A model can make up any number of names, and each would be a row and a metric for good.
        tool = UNKNOWN_TOOL if call["reason"] == "unknown_tool" else call["tool"]
        yield Measure.CALL, tool, 0, call["result_bytes"]
        if call["status"] == "SYS_FAIL":
            yield Measure.FAILURE, tool, 0, 0
        if call["result_bytes"]:  # a call that was refused before it ran has no latency
            yield Measure.LATENCY, tool, _bucket(MILLISECONDS, call["cost_ms"]), call["cost_ms"]


def _of_step(step: Row) -> Iterator[Count]:
    yield Measure.REQUEST, step["step"], 0, 0
    if step["step"] == "approved" and step["actor"]:  # by a person, not let through by policy
        waited = datetime.fromisoformat(step["at"]) - datetime.fromisoformat(step["created_at"])
        seconds = max(round(waited.total_seconds()), 0)
        yield Measure.WAIT, "approved", _bucket(SECONDS, seconds), seconds


def _bucket(bounds: tuple[int, ...], amount: int) -> int:
    return bounds[bisect_left(bounds, amount)]
