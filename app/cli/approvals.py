"""`handrail approvals`."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from rich.table import Column, Table

from handrail.cli.common import User, json_object, open_workspace, print_turn, with_app
from handrail.cli.output import AsJson, out, plain, print_json, print_result, print_rows, say
from handrail.storage.errors import Conflict, NotAllowed
from handrail.tools.visible import visible_line

if TYPE_CHECKING:
    from handrail.runtime.client import Handrail

T = TypeVar("T")

commands = typer.Typer(help="See and decide requests.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="The request, as `list` shows it.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="One request, or several.")]

_DIFF_STYLES = {"-": "red", "+": "green", "@": "dim", " ": ""}


@commands.command("list")
def list_pending(
    user: User,
    unknown: Annotated[bool, typer.Option("--unknown", help="Those to settle instead.")] = False,
    delayed: Annotated[
        bool, typer.Option("--delayed", help="Those that wait for their system instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """The pending requests that you may decide, and your own."""
    from handrail.approvals import inbox

    with open_workspace() as workspace:
        db, person = workspace.db, workspace.person(user)
        queue = inbox.unknown if unknown else inbox.delayed if delayed else inbox.pending
        views, held_up = inbox.views_of(db, queue(person)), inbox.delayed(person).count(db)
    columns = ("id", "requester", "receipt" if delayed else "preview", "expires_at")
    print_rows(views, columns, as_json=as_json, empty="Nothing is waiting.")
    listed = {view["id"] for view in views}
    for view in () if as_json else views:
        for other in view["others"][-1:]:  # the newest, which may have been meant to replace it
            if other["id"] not in listed:
                beside = f"{other['id']} ({other['state']}): {other['preview']}"
                say(f"In the conversation of {view['id']} is also {beside}", "yellow")
    if held_up and not (delayed or as_json):
        say(f"Approved, and waiting for their system: {held_up}. See --delayed.", "yellow")


@commands.command()
def show(request: Id, user: User, as_json: AsJson = False) -> None:
    """One request: its exact arguments, what it changes, and each step that it took."""
    from handrail.approvals import ledger
    from handrail.approvals.changes import changes_of
    from handrail.approvals.decide import find
    from handrail.approvals.inbox import may_see, others_in_conversation, view_with_others
    from handrail.approvals.plans import table_of

    with open_workspace() as workspace:
        person = workspace.person(user)
        action = find(workspace.db, person, request)
        if not may_see(person, action):
            raise NotAllowed("That request is neither yours nor one that you may decide.")
        view = view_with_others(action, others_in_conversation(workspace.db, action))
        steps = ledger.steps(workspace.db, action)
    if as_json:
        return print_json({**view, "steps": steps})
    changes = changes_of(action, "en")
    diffs = {name: change for name, change in changes.items() if change["diff"]}
    texts = [change[side] for change in diffs.values() for side in ("before", "after")]
    fields = Table("", Column(overflow="fold"), box=None, show_header=False, pad_edge=False)
    del view["plan"]
    view["undo"] = view.pop("irreversible") or "It can be undone."
    for name, value in view.items():
        fields.add_row(plain(name, "dim"), plain(_briefly(value, texts)))
    out.print(fields, "")
    if plan := table_of(action, "en"):
        _print_plan(plan)
    rows = [{**step, "detail": _briefly(step["detail"], texts)} for step in steps]
    print_rows(rows, ("at", "step", "revision", "actor", "detail"))
    for name, change in diffs.items():
        say(f"\n{name}", "bold")
        for line in change["diff"]:
            say(f"{line[0]} {line[1:]}", _DIFF_STYLES[line[0]])


def _print_plan(plan: dict[str, Any]) -> None:
    columns = [Column(plain(name), overflow="fold") for name in plan["columns"]]
    table = Table("", *columns, box=None, header_style="bold", pad_edge=False)
    for row in plan["rows"]:
        cells = (
            plain(visible_line(" → ".join(cell.values())), "yellow" * ("after" in cell))
            for cell in row["cells"]
        )
        table.add_row(row["kind"], *cells)
    out.print(table, *(plain(line, "yellow") for line in plan["also"]), "", sep="\n")


def _briefly(value: Any, in_diffs: list[str | None]) -> str:
    """The value as JSON, less the texts that a diff shows."""
    if not isinstance(value, dict | list):
        return str(value or "")
    written = json.dumps(value, ensure_ascii=False)
    for text in filter(None, in_diffs):
        note = f"({len(text):,} characters: see the diff below, or --json)"
        written = written.replace(json.dumps(text, ensure_ascii=False), note)
    return written


@commands.command()
def approve(request: Ids, user: User, as_json: AsJson = False) -> None:
    """Approve requests, and run them."""
    if len(request) == 1:
        print_turn(_deciding(request, lambda app: app.approve(request[0], user=user)), as_json)
    else:
        _print_each(_deciding(request, lambda app: app.approve_many(request, user=user)), as_json)


@commands.command()
def reject(
    request: Ids,
    user: User,
    reason: Annotated[str, typer.Option(help="The requester reads this.")],
    as_json: AsJson = False,
) -> None:
    """Reject requests."""
    why = {"user": user, "reason": reason}
    if len(request) == 1:
        print_turn(_deciding(request, lambda app: app.reject(request[0], **why)), as_json)
    else:
        _print_each(_deciding(request, lambda app: app.reject_many(request, **why)), as_json)


@commands.command()
def edit(
    request: Id,
    user: User,
    args: Annotated[str, typer.Option(metavar="JSON", help="The arguments to change.")],
    as_json: AsJson = False,
) -> None:
    """Approve a request with other arguments."""
    changed = json_object(args, "--args")
    print_turn(
        _deciding([request], lambda app: app.edit(request, user=user, args=changed)), as_json
    )


@commands.command()
def withdraw(request: Id, user: User, as_json: AsJson = False) -> None:
    """Take back your own request."""
    print_turn(_deciding([request], lambda app: app.withdraw(request, user=user)), as_json)


@commands.command()
def undo(
    request: Id,
    user: User,
    note: Annotated[str, typer.Option(help="Why, for the approver.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a new request, which reverses a done one."""
    asked = _deciding([request], lambda app: app.undo(request, user=user, note=note))
    print_result(asked, asked["receipt"], as_json)


@commands.command()
def settle(
    request: Id,
    user: User,
    happened: Annotated[
        bool, typer.Option("--happened/--did-not-happen", help="What the other system shows.")
    ],
    note: Annotated[str, typer.Option(help="How you know.")] = "",
    as_json: AsJson = False,
) -> None:
    """Say how a request whose outcome is unknown ended."""
    turn = _deciding(
        [request], lambda app: app.settle(request, user=user, happened=happened, note=note)
    )
    print_turn(turn, as_json)


def _deciding(refs: list[str], work: Callable[["Handrail"], Awaitable[T]]) -> T:
    """Open the application, which starts only the MCP servers that these requests go to."""
    from handrail.approvals import ledger
    from handrail.approvals.batch import MAX_AT_ONCE
    from handrail.approvals.decide import OwnRequest
    from handrail.approvals.policy_file import NAME
    from handrail.tools.foreign.mcp_upstream import NEEDED

    with open_workspace() as workspace:
        actions = ledger.get_many(workspace.db, refs[:MAX_AT_ONCE])
    needing = NEEDED.set({action.preview.get("destination", "") for action in actions})
    try:
        return with_app(work)
    except OwnRequest as refusal:
        if not actions[0].agent_spec:  # a shipped agent's tools have rules of their own
            raise
        line = f'{actions[0].agent}: {{"*": {{rules: [{{approval: requester}}]}}}}'
        raise NotAllowed(
            f"{refusal} If you work alone, withdraw it, add this line to {workspace.home / NAME},"
            f" and ask again: {line}"
        ) from None
    finally:
        NEEDED.reset(needing)


def _print_each(outcomes: list[dict[str, Any]], as_json: bool) -> None:
    for outcome in outcomes:
        if outcome["ok"]:
            print_result(outcome, outcome["message"], as_json)
        else:
            print_result(outcome, f"{outcome['id']}: {outcome['message']}", as_json, "red")
    states = Counter(outcome["state"] if outcome["ok"] else "refused" for outcome in outcomes)
    tally = ", ".join(f"{count} {state}" for state, count in states.most_common())
    if "refused" in states:
        raise Conflict(f"{len(outcomes)} decisions: {tally}.")
    if not as_json:
        out.print(f"{len(outcomes)} requests: {tally}.")
