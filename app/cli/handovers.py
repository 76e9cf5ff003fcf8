"""`handrail handovers`."""

from typing import Annotated

import typer

from handrail.cli.common import User, open_workspace
from handrail.cli.output import AsJson, print_result, print_rows
from handrail.storage import handovers

commands = typer.Typer(help="Tickets for turns that need a person.", no_args_is_help=True)


@commands.command("list")
def list_tickets(
    user: User,
    closed: Annotated[bool, typer.Option("--closed", help="The closed ones instead.")] = False,
    search: Annotated[str, typer.Option(help="A number, a name or words.")] = "",
    as_json: AsJson = False,
) -> None:
    """The open tickets that you own or raised; for an approver, all of them."""
    with open_workspace() as workspace:
        person = workspace.person(user)
        theirs = handovers.search(
            workspace.db, handovers.worklist(person, "closed" if closed else "open"), search
        )
        tickets = list(map(handovers.HANDOVERS.numbered, theirs.every(workspace.db)))
    by_state = ("closed_by", "note") if closed else ("owner", "reason", "thread_id")
    columns = ("number", "state", "requester", "summary", *by_state)
    print_rows(tickets, columns, as_json=as_json, empty="There are no such tickets.")


@commands.command()
def close(
    number: Annotated[str, typer.Argument(metavar="NUMBER")],
    user: User,
    note: Annotated[str, typer.Option(help="What was done.")] = "",
    as_json: AsJson = False,
) -> None:
    """Close a ticket."""
    with open_workspace() as workspace:
        ticket = handovers.close(workspace.db, workspace.person(user), number, note)
    print_result(ticket, f"Closed {ticket['number']}.", as_json)
