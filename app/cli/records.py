"""`audit` and `trace`."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.padding import Padding

from handrail.cli.common import open_workspace
from handrail.cli.output import AsJson, out, plain, print_json, say
from handrail.storage.errors import Conflict, InputError, NotFound
from handrail.storage.sql import Row

if TYPE_CHECKING:
    from handrail.approvals.action import Action
    from handrail.runtime.workspace import Workspace

_ON_A_SCREEN = 50
_MOST_ROWS = 2**62  # the database takes no larger limit


def audit(
    user: Annotated[str | None, typer.Option(help="Only this user's calls.")] = None,
    person: Annotated[str | None, typer.Option(help="A name: who asked, or decided.")] = None,
    subject: Annotated[str | None, typer.Option(help="Such as an order number, whole.")] = None,
    tool: Annotated[str | None, typer.Option(help="Only this tool.")] = None,
    status: Annotated[
        str | None,
        typer.Option(help="OK, BIZ_FAIL, SYS_FAIL or DENIED; WAITING for open requests."),
    ] = None,
    since: Annotated[str | None, typer.Option(help="The first day, or a time.")] = None,
    until: Annotated[str | None, typer.Option(help="The last day, or a time.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"The newest N. [default: {_ON_A_SCREEN}; JSON: all]")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that no sealed row was changed or removed.")
    ] = False,
    head: Annotated[
        str | None, typer.Option(help="With --verify: a head that it printed earlier.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Every tool call, denials included, and every end of a request; oldest first."""
    from handrail.approvals import ledger, trail
    from handrail.storage.audit import COLUMNS, Status

    if verify or head:
        return _verify(head, as_json)
    statuses = [*Status, trail.WAITING, *trail.NEVER_RAN]
    status = status and {each.lower(): each for each in statuses}.get(status.lower(), status)
    if status and status not in statuses:
        raise InputError(f"--status is one of {', '.join(statuses)}.")
    tenant, _, user_id = (user or "").rpartition("/")
    with open_workspace() as workspace:
        db, zone = workspace.db, workspace.settings.time_zone
        wanted = trail.Filters(
            tenant=tenant,
            user_id=user_id,
            person=person,
            subject=subject,
            tool=tool,
            status=status,
            since=trail.bound(since, zone),
            until=trail.bound(until, zone, is_end=True),
        )
        if as_json and not limit:
            rows: Iterable[Row] = trail.every_logged(db, wanted)
        else:
            found = trail.search(db, wanted, with_waiting=False)
            rows = found.page(db, min(limit or _ON_A_SCREEN, _MOST_ROWS)).rows[::-1]
        for row in rows:
            if as_json:
                print_json({name: row[name] for name in COLUMNS})
            else:
                _print_call(row, ledger.get(db, row["action_id"] or ""), zone)
    if not (rows or as_json):
        say("No tool call matches.")


def _verify(kept_head: str | None, as_json: bool) -> None:
    from handrail.approvals import seals

    with open_workspace() as workspace:
        verified = seals.verify(workspace.db, kept_head)
    if as_json:
        print_json(vars(verified))
    if verified.fault:
        raise Conflict(f"The audit log is not as it was sealed. {verified.fault}")
    if not as_json:
        out.print(f"{verified.rows} sealed rows are whole. {verified.unsealed} await a sweep.")
        out.print(f"Head: {verified.head or 'none yet'}", soft_wrap=True)


def trace(
    thread: Annotated[str, typer.Argument(metavar="THREAD", help="A thread, or a trace id.")],
    full: Annotated[
        bool, typer.Option("--full", help="With each request, draft and objection.")
    ] = False,
    written_as: Annotated[
        Literal["test", "question"] | None,
        typer.Option("--as", help="Write the last turn as a test, or as a line for `eval`."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """A thread's turns as a timeline."""
    from handrail.checkpoints import turns

    with open_workspace() as workspace:
        timeline = turns.timeline(workspace.db, thread, full=full)
        if not timeline:
            raise NotFound(f"No turn is recorded for {thread!r}.")
        if written_as:
            return _write_out(workspace, timeline[-1], written_as)
    for turn in timeline:
        if as_json:
            print_json(turn)
        else:
            _print_timeline(turn)


def _write_out(workspace: "Workspace", last: Row, form: str) -> None:
    """With the thread's earlier turns, which lead up to it."""
    from handrail.checkpoints import turns
    from handrail.evals.recorded import Recorded, as_question, as_test

    rows = turns.timeline(workspace.db, last["thread_id"], full=True)
    recorded = [Recorded(row) for row in rows if row["started_at"] <= last["started_at"]]
    agent = workspace.agents.get(last["agent"])
    asker = workspace.person(f"{last['tenant']}/{last['user_id']}")
    if form == "test":
        print(as_test(recorded, workspace.agents.spec(agent) or agent.name, asker), end="")
    else:
        print_json(as_question(recorded, agent.registry, asker))


def _print_call(row: Row, request: "Action | None", zone: tzinfo) -> None:
    """A line for who did what, and the rest below it: as columns they don't fit a terminal."""
    at = f"{datetime.fromisoformat(row['at']).astimezone(zone):%Y-%m-%d %H:%M:%S}"
    call = plain(f" {row['status']:8}  {row['user_id']}  {row['tool']}")
    out.print(plain(at, "dim"), call, soft_wrap=True)
    outcome = [row["reason"], row["approved_by"] and f"approved by {row['approved_by']}"]
    if request and row["reason"] in ("rejected", "withdrawn"):
        outcome = [f"{row['reason']} by {request.decided_by}"]
    arguments = [
        f"{name}={value}" for name, value in json.loads(row["args_digest"]).items() if value != ""
    ]
    for line in ("  ".join(arguments), "  ".join(filter(None, [row["action_id"], *outcome]))):
        if line:
            out.print(Padding.indent(plain(line), 4))


def _print_timeline(turn: Row) -> None:
    say(f"{turn['user_id']}: {turn['question'][:200]}", "bold")
    about = f"{turn['started_at']} · trace {turn['trace_id']} · prompt {turn['prompt_version']}"
    say(about, "dim")
    started = datetime.fromisoformat(turn["started_at"])
    for event in turn["events"]:
        seconds = (datetime.fromisoformat(event.pop("at")) - started).total_seconds()
        kind, full = event.pop("event"), event.pop("full", {})
        details = "  ".join(
            f"{name}={', '.join(value) if isinstance(value, list) else value}"
            for name, value in event.items()
            if value not in (None, "", [])
        )
        out.print(plain(f"{seconds:9.2f}s", "dim"), plain(f"{kind:10}", "cyan"), plain(details))
        for label, text in _lines_of(full):
            out.print(plain(f"{label:>21}", "dim"), plain(text), soft_wrap=True)
    out.print(
        f"{turn['status']} ({turn['stop_reason']}) · {turn['rounds']} rounds · "
        f"{turn['input_tokens']} tokens in, {turn['output_tokens']} out · "
        f"cost {turn['cost_micros'] / 1_000_000:g}\n"
    )


def _lines_of(full: dict[str, list[Any]]) -> Iterator[tuple[str, str]]:
    if tools := full.get("tools"):
        yield "tools", ", ".join(tool["function"]["name"] for tool in tools)
    for message in [*full.get("sent", ()), *full.get("draft", ())]:
        calls = message.get("calls") or [c["function"] for c in message.get("tool_calls", ())]
        parts = [message["content"], *(f"{c['name']}({c['arguments']})" for c in calls)]
        yield message.get("role", "DRAFT"), " ".join(filter(None, parts))
    for objection in full.get("objections", ()):
        evidence = objection["truth"] or "nothing"
        yield (
            "OBJECTION",
            f"{objection['fault']}: {objection['text']!r}; the evidence has {evidence}",
        )
