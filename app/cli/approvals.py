"""`handrail approvals`."""

from typing import Annotated

import typer

from handrail.checkpoints.errors import NotAllowed
from handrail.cli.common import User, json_object, open_workspace, print_turn, with_app
from handrail.cli.output import AsJson, out, plain, print_json, print_rows

commands = typer.Typer(help="See and decide requests.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="The request, as `list` shows it.")]


@commands.command("list")
def list_pending(
    user: User,
    unknown: Annotated[bool, typer.Option("--unknown", help="Those to settle instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """The pending requests that you may decide, and your own."""
    from handrail.approvals.inbox import pending_for, unknown_for
    from handrail.approvals.receipts import view_of
    from handrail.checkpoints import people

    with open_workspace() as workspace:
        queue = unknown_for if unknown else pending_for
        actions = queue(workspace.db, people.named(workspace.db, user))
    columns = ("id", "requester", "preview", "expires_at")
    print_rows(map(view_of, actions), columns, as_json=as_json, empty="Nothing is waiting.")


@commands.command()
def show(request: Id, user: User, as_json: AsJson = False) -> None:
    """One request: its exact arguments, what it changes, and each step that it took."""
    from handrail.approvals import ledger
    from handrail.approvals.decide import find
    from handrail.approvals.inbox import may_see
    from handrail.approvals.receipts import view_of
    from handrail.checkpoints import people

    with open_workspace() as workspace:
        person = people.named(workspace.db, user)
        action = find(workspace.db, person, request)
        if not may_see(person, action):
            raise NotAllowed("That request is neither yours nor one that you may decide.")
        view, steps = view_of(action), ledger.steps(workspace.db, action)
    if as_json:
        return print_json({**view, "steps": steps})
    for name, value in view.items():
        out.print(plain(f"{name:12}", "dim"), plain(value))
    out.print()
    return print_rows(steps, ("at", "step", "revision", "actor", "detail"), as_json=False, empty="")


@commands.command()
def approve(request: Id, user: User, as_json: AsJson = False) -> None:
    """Approve a request, and run it."""
    print_turn(with_app(lambda app: app.approve(request, user=user)), as_json)


@commands.command()
def reject(
    request: Id,
    user: User,
    reason: Annotated[str, typer.Option(help="The requester reads this.")],
    as_json: AsJson = False,
) -> None:
    """Reject a request."""
    print_turn(with_app(lambda app: app.reject(request, user=user, reason=reason)), as_json)


@commands.command()
def edit(
    request: Id,
    user: User,
    args: Annotated[str, typer.Option(metavar="JSON", help="The arguments to change.")],
    as_json: AsJson = False,
) -> None:
    """Approve a request with other arguments."""
    changed = json_object(args, "--args")
    print_turn(with_app(lambda app: app.edit(request, user=user, args=changed)), as_json)


@commands.command()
def withdraw(request: Id, user: User, as_json: AsJson = False) -> None:
    """Take back your own request."""
    print_turn(with_app(lambda app: app.withdraw(request, user=user)), as_json)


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
    turn = with_app(lambda app: app.settle(request, user=user, happened=happened, note=note))
    print_turn(turn, as_json)
