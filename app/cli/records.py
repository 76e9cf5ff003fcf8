"""`audit` and `trace`."""

import sys
from datetime import datetime
from typing import Annotated, Any

import typer

from handrail.checkpoints.errors import InputError, NotFound
from handrail.cli.common import open_workspace
from handrail.cli.output import AsJson, out, plain, print_json, print_rows

_ON_A_SCREEN = 50


def audit(
    user: Annotated[str | None, typer.Option(help="Only this user's calls.")] = None,
    tool: Annotated[str | None, typer.Option(help="Only this tool.")] = None,
    status: Annotated[str | None, typer.Option(help="OK, BIZ_FAIL, SYS_FAIL or DENIED.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"The newest N. [default: {_ON_A_SCREEN}; JSON: all]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Every tool call, denials included, oldest first."""
    from handrail.checkpoints import audit as log

    status = status and status.upper()
    if status and status not in log.Status.__members__:
        raise InputError(f"--status is one of {', '.join(log.Status)}.")
    limit = limit or (sys.maxsize if as_json else _ON_A_SCREEN)
    tenant, _, user_id = (user or "").rpartition("/")
    with open_workspace() as workspace:
        rows = log.search(
            workspace.db,
            tenant=tenant or None,
            user_id=user_id or None,
            tool=tool,
            status=status,
            limit=limit,
        )
    entries = ({name: row[name] for name in log.COLUMNS} for row in reversed(rows))
    columns = ("at", "user_id", "tool", "args_digest", "status", "reason", "approved_by")
    print_rows(entries, columns, as_json=as_json, empty="No tool call matches.")


def trace(
    thread: Annotated[str, typer.Argument(metavar="THREAD", help="A thread, or a trace id.")],
    as_json: AsJson = False,
) -> None:
    """A thread's turns as a timeline."""
    from handrail.checkpoints import turns

    with open_workspace() as workspace:
        timeline = turns.timeline(workspace.db, thread)
    if not timeline:
        raise NotFound(f"No turn is recorded for {thread!r}.")
    for turn in timeline:
        if as_json:
            print_json(turn)
        else:
            _print_timeline(turn)


def _print_timeline(turn: dict[str, Any]) -> None:
    out.print(plain(f"{turn['user_id']}: {turn['question'][:200]}", "bold"))
    about = f"{turn['started_at']} · trace {turn['trace_id']} · prompt {turn['prompt_version']}"
    out.print(plain(about, "dim"), soft_wrap=True)
    started = datetime.fromisoformat(turn["started_at"])
    for event in turn["events"]:
        seconds = (datetime.fromisoformat(event.pop("at")) - started).total_seconds()
        kind = event.pop("event")
        details = "  ".join(
            f"{name}={', '.join(value) if isinstance(value, list) else value}"
            for name, value in event.items()
            if value not in (None, "", [])
        )
        out.print(plain(f"{seconds:9.2f}s", "dim"), plain(f"{kind:10}", "cyan"), plain(details))
    out.print(
        f"{turn['status']} ({turn['stop_reason']}) · {turn['rounds']} rounds · "
        f"{turn['input_tokens']} tokens in, {turn['output_tokens']} out · "
        f"cost {turn['cost_micros'] / 1_000_000:g}\n"
    )
