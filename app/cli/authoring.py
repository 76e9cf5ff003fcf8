"""Commands for people who build agents."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from handrail.cli.common import open_workspace
from handrail.cli.output import AsJson, out, print_result, print_rows, say
from handrail.runtime.shipped import SHIPPED
from handrail.storage.errors import InputError

agents = typer.Typer(help="Where your agents' code is.", no_args_is_help=True)


@agents.command()
def move(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The agent's name.")],
    spec: Annotated[str, typer.Argument(metavar="FILE.py:NAME", help="Where it is now.")],
) -> None:
    """Make an agent's open requests run the code in another file."""
    from handrail.runtime.settings import with_agent_name

    with open_workspace() as workspace:
        moved = workspace.agents.move(name, with_agent_name(spec))
    say(f"{name} is now {spec}. Open requests that follow it: {moved}.")


def new(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: AsJson = False) -> None:
    """Write a working project for an agent of your own."""
    from handrail.authoring.project import write_project

    name = write_project(folder)
    steps = [
        f"Wrote the agent {name}. Its tools are in agent.py. Try it:\n",
        f"  cd {shlex.quote(str(folder))}",
        '  handrail ask "How many K-100 are in stock?" --user zhangsan',
        "  pytest",
    ]
    result = {"folder": str(folder.expanduser().resolve()), "agent": name}
    print_result(result, "\n".join(steps), as_json)


def tools(
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.py:NAME", help="[default: HANDRAIL_AGENTS, or the shipped agents]"
        ),
    ] = None,
    user: Annotated[str | None, typer.Option(help="Only what this user may call.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Fail if a contract is broken.")] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Write the contract, unless that breaks it.")
    ] = False,
    contract: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: NAME.contract.json by the agent]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Who may call what, with schema sizes; or check the tools' contract."""
    from handrail.runtime.settings import Settings

    own = Settings.load().agent_specs
    chosen = [agent] if agent else own or [*SHIPPED]
    if check + update + bool(user) > 1:
        raise InputError("Give only one of --check, --update and --user.")
    if contract and not (len(chosen) == 1 and (check or update)):
        raise InputError("--contract goes with --agent, and with --check or --update.")
    if check or update:
        _keep_contracts(chosen, contract, update, as_json)
    else:
        _list_tools(chosen, user, as_json)


def _keep_contracts(chosen: list[str], given: Path | None, update: bool, as_json: bool) -> None:
    from handrail.authoring import checking
    from handrail.runtime.loading import absolute, load_agent

    rows = []
    for name in chosen:
        spec = absolute(SHIPPED.get(name, name))
        if ":" not in spec:  # only then does it take a data folder, which CI may lack
            with open_workspace() as workspace:
                spec = workspace.agents.spec(workspace.agents.get(name))
        agent = load_agent(spec)
        path = given or checking.contract_file(agent, spec)
        if update:
            checking.update(agent, path)
        unpinned = checking.check(agent, path)
        rows.append({"agent": agent.name, "contract": str(path), "unpinned": unpinned})
    for row in rows:
        line = f"{row['agent']} {'is pinned in' if update else 'keeps'} {row['contract']}."
        if row["unpinned"]:
            line += f" Pin what is new in {', '.join(row['unpinned'])} with --update."
        print_result(row, line, as_json)


def _list_tools(chosen: list[str], user: str | None, as_json: bool) -> None:
    from handrail.authoring.listing import retired_rows, tool_rows

    with open_workspace() as workspace:
        person = workspace.person(user) if user else None
        listed = [
            (services.agent.name, [*tool_rows(services, person)], [*retired_rows(services)])
            for services in map(workspace.services, chosen)
        ]
    for name, rows, retired in listed:
        if as_json:
            print_rows(rows + retired, (), as_json=True)
        else:
            _print_tools(name, rows, retired)


def _print_tools(agent: str, rows: list[dict[str, Any]], retired: list[dict[str, Any]]) -> None:
    tokens = sum(row["schema_tokens"] for row in rows)
    say(f"{agent}: {len(rows)} tools, about {tokens:,} tokens of schema", "bold")
    shown = [
        {
            "tool": row["name"],
            "kind": row["kind"],
            "may_call": ", ".join(row["roles"]) or "everyone",
            "approved_by": row["approval"],
            "tokens": row["schema_tokens"],
        }
        for row in rows
    ]
    print_rows(shown, [*shown[0]] if shown else (), empty="None.")
    for row in rows:
        if row["missing"]:
            line = f"{row['name']} lacks {', '.join(row['missing'])}, which help a model to choose."
            if row["kind"] == "read":
                line += " It runs without approval: add write=True if it changes anything."
            say(line, "yellow")
    for row in retired:
        say(f"{row['name']} is retired. Calls to it: {row['calls']}", "yellow")
    out.print()
