"""Time the console's pages on a large history, and on a tenth of it.

    python benchmarks/pages.py [AUDIT_ROWS] [--postgres]

The large one has a million audit rows by default, and a tenth as many requests and turns. Both
cover 90 days, so the large one is ten times as busy, with ten times the backlog. A page is the API
calls that the console makes for it, in this process: no network or sign-in evens the ratio out.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from fastapi import FastAPI
from fastapi.testclient import TestClient

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.checkpoints import audit, clock, handovers, health, people, turns
from handrail.checkpoints.audit import Status
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Sql
from handrail.checkpoints.threads import Thread
from handrail.runtime.workspace import Workspace
from handrail.server import api, dependencies
from handrail.settings import Settings
from support.services import Postgres

DAYS = 90
ROUNDS = 40
TOOLS = [f"tool_{number}" for number in range(20)]
STAFF = [Person(f"user{number}", roles=frozenset({"employee"})) for number in range(100)]
APPROVER = Person("approver", roles=frozenset({"approver"}))
OUTCOMES = {Status.OK: 90, Status.BIZ_FAIL: 7, Status.DENIED: 2, Status.SYS_FAIL: 1}
ENDINGS = {  # the steps after "requested", and their weights
    (): 2,
    (State.APPROVED, State.RUNNING, State.DONE): 85,
    (State.APPROVED, State.RUNNING, State.UNKNOWN): 0.05,
    (State.REJECTED,): 10,
    (State.EXPIRED,): 3,
}
PAGES = {
    "Inbox, an approver": (APPROVER, "/inbox", "/approvals", "/approvals/A-0"),
    "Inbox, an employee": (STAFF[0], "/inbox", "/approvals"),
    "Inbox, decided": (APPROVER, "/inbox", "/approvals?state=decided"),
    "Inbox, an employee's decided": (STAFF[0], "/inbox", "/approvals?state=decided"),
    "Inbox, hand-overs": (APPROVER, "/inbox", "/handovers"),
    "Audit": (APPROVER, "/audit"),
    "Audit, 80 days back": (APPROVER, f"/audit?cursor={clock.now(-80 * 86400)}_0"),
    "Audit, by person": (APPROVER, "/audit?user=user7"),
    "Audit, by tool and outcome": (APPROVER, "/audit?tool=tool_3&status=SYS_FAIL"),
    "Audit, by person and outcome": (APPROVER, "/audit?user=user7&status=DENIED"),
    "Audit, three filters, no match": (APPROVER, "/audit?user=user7&tool=tool_19&status=SYS_FAIL"),
    "Audit, by tool": (APPROVER, "/audit?tool=tool_3"),
    "Audit, two filters, no match": (APPROVER, "/audit?user=user7&tool=retired"),
    "Audit, a timeline": (APPROVER, "/turns/turn0"),
    "Health, 24 hours": (APPROVER, "/health?span=24h"),
    "Health, 30 days": (APPROVER, "/health?span=30d"),
    "Metrics": (APPROVER, "/metrics"),
}


def moments(count: int) -> Iterator[tuple[int, str]]:
    for number in range(count):
        yield number, clock.now(-DAYS * 86400 * (1 - number / count))


def pick(dice: random.Random, weights: dict) -> object:
    return dice.choices(list(weights), list(weights.values()))[0]


def add_calls(db: Sql, dice: random.Random, count: int) -> None:
    for number, at in moments(count):
        user, tool, status = dice.choice(STAFF).user_id, dice.choice(TOOLS), pick(dice, OUTCOMES)
        entry = audit.Entry(
            at=at,
            tenant=APPROVER.tenant,
            trace_id=f"turn{number // 10}",
            user_id=user,
            tool=tool,
            status=Status.OK if (user, tool) == ("user7", "tool_19") else status,
            cost_ms=round(dice.lognormvariate(3, 1)),
            result_bytes=dice.randrange(100, 4000),
        )
        audit.add(db, entry)


def add_turns_with_requests(db: Sql, dice: random.Random, count: int) -> None:
    for number, at in moments(count):
        user, trace_id = dice.choice(STAFF), f"turn{number}"
        thread = Thread(f"thread{number}", user.tenant, user.user_id, "desk")
        turns.begin(db, thread, trace_id, "Please cancel my order", "desk/1")
        totals = {"started_at": at, "status": "answered", "tool_calls": 10, "input_tokens": 2000}
        turns.record(db, thread.id, trace_id, totals, [])
        if dice.random() < 0.01:
            handovers.file(db, user, thread.id, trace_id, "unsure", "Please cancel my order")
        action = request(number, at, thread, trace_id)
        ledger.add(db, action)
        for state in pick(dice, ENDINGS) if number else ():
            action = ledger.move(db, action, state, APPROVER.user_id, decided_at=at)
    db.execute("UPDATE action_steps SET at = (SELECT created_at FROM actions WHERE id = action_id)")


def request(number: int, at: str, thread: Thread, trace_id: str) -> Action:
    return Action(
        id=f"A-{number}",
        tenant=thread.tenant,
        requester=thread.owner,
        agent=thread.agent,
        tool="cancel_order",
        subject=str(number),
        args={"order_no": f"SO{number}", "reason": ""},
        preview={"summary": f"Cancel order SO{number}", "facts": {"refund": "9.00"}, "changes": {}},
        approval="role",
        role="approver",
        people=1,
        escalate_to=None,
        escalate_at=None,
        expires_at=clock.now(86400),
        thread_id=thread.id,
        trace_id=trace_id,
        language="en",
        question="Please cancel my order",
        evidence=[],
        created_at=at,
    )


class Site:
    def __init__(self, home: Path, audit_rows: int, database_url: str | None) -> None:
        workspace = Workspace.create(Settings.load(home=home, database_url=database_url))
        self.workspace, dice = workspace, random.Random(0)
        with workspace.db.transaction() as transaction:
            for person in (APPROVER, *STAFF):
                people.save(transaction, person)
            add_calls(transaction, dice, audit_rows)
            add_turns_with_requests(transaction, dice, audit_rows // 10)
        if database_url:
            workspace.db.execute("ANALYZE")  # as autovacuum would have, over 90 days
        started = time.perf_counter()
        health.catch_up(workspace.db, workspace.settings.time_zone)
        print(f"{audit_rows:,} audit rows: counted once in {time.perf_counter() - started:.1f} s")

        app = FastAPI()
        app.include_router(api.router)
        app.dependency_overrides = {
            dependencies._workspace: lambda: workspace,
            dependencies._signed_in: lambda: self.person,
            dependencies._decider: lambda: self.person,
        }
        self.client = TestClient(app)

    def milliseconds(self, person: Person, *paths: str) -> float:
        self.person, started = person, time.perf_counter()
        for path in paths:
            self.client.get(f"/api{path}").raise_for_status()
        return 1000 * (time.perf_counter() - started)


def compare(small: Site, large: Site) -> None:
    print("\n| Page | ms at a tenth | at full size | Ratio |\n|---|---|---|---|")
    for name, page in PAGES.items():
        pairs = [(small.milliseconds(*page), large.milliseconds(*page)) for _ in range(ROUNDS)]
        tenth, full = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {name} | {tenth:.1f} | {full:.1f} | {full / tenth:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audit_rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--postgres", action="store_true", help="start one, and store there")
    options = parser.parse_args()
    with ExitStack() as exits:
        folder = exits.enter_context(tempfile.TemporaryDirectory())
        postgres = exits.enter_context(Postgres()) if options.postgres else None
        sites = []
        for rows in (options.audit_rows // 10, options.audit_rows):
            sites.append(
                site := Site(Path(folder, str(rows)), rows, postgres and postgres.create())
            )
            exits.enter_context(site.workspace)
            exits.enter_context(site.client)
        compare(*sites)


if __name__ == "__main__":
    main()
