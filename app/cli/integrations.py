"""`request` and `mcp`."""

import os
from functools import partial
from typing import Annotated

import typer

from handrail.cli.common import AgentName, User, json_object, open_workspace, with_app
from handrail.cli.output import AsJson, print_result


def request(
    tool: Annotated[str, typer.Argument(metavar="TOOL")],
    user: User,
    args: Annotated[str, typer.Option(metavar="JSON", help="The tool's arguments.")] = "{}",
    note: Annotated[str, typer.Option(help="Why, for the approver.")] = "",
    key: Annotated[
        str | None, typer.Option(help="With the same key, a call always gets the same request.")
    ] = None,
    repeat: Annotated[
        str | None, typer.Option(metavar="ID", help="An ended request, to do once more on purpose.")
    ] = None,
    replace: Annotated[
        str | None, typer.Option(metavar="ID", help="A pending request, which this one corrects.")
    ] = None,
    agent: AgentName = "",
    as_json: AsJson = False,
) -> None:
    """Ask for a write without a model."""
    arguments = json_object(args, "--args")
    intent = {"key": key, "repeat": repeat, "replace": replace}
    asked = with_app(
        lambda app: app.request(tool, arguments, user=user, note=note, **intent), agent
    )
    earlier = "" if asked["is_new"] else "This was asked for before. "
    print_result(asked, earlier + asked["receipt"], as_json)


def mcp(user: User, agent: AgentName = "") -> None:
    """Serve an agent's tools over MCP, on stdin and stdout."""
    import asyncio

    from handrail.server.mcp_server import Gateway

    # From here on, whatever an agent's file, a tool or a child process prints goes to stderr.
    protocol = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    with protocol, open_workspace() as workspace:
        identity = workspace.person(user).identity
        services = workspace.services(workspace.agents.use(agent))
        gateway = Gateway(services, partial(workspace.person, identity))
        asyncio.run(gateway.serve_stdio(workspace, protocol))
