"""`handrail policy`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from handrail.cli.common import AgentName, json_object, open_workspace
from handrail.cli.output import AsJson, out, print_json, print_rows, say
from handrail.storage.errors import InputError, SetupError
from handrail.storage.people import Person

if TYPE_CHECKING:
    from handrail.runtime.workspace import Workspace

commands = typer.Typer(help="The approval policy.", no_args_is_help=True)


@commands.command()
def check(
    agent: AgentName = "",
    tool: Annotated[str | None, typer.Option(help="With --facts: the write tool.")] = None,
    facts: Annotated[
        str | None, typer.Option(metavar="JSON", help="Say which rule applies to these facts.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="With --facts: who asks.")] = None,
    as_json: AsJson = False,
) -> None:
    """Name the mistakes in policy.yaml and the agents' own policies, and fail if there are any."""
    from handrail.runtime.policy_check import policy_faults, policy_warnings

    if (tool is None) != (facts is None):
        raise InputError("--tool and --facts go together.")
    with open_workspace() as workspace:
        workspace.agents.get(agent)
        faults, warnings = policy_faults(workspace), policy_warnings(workspace)
        ruling = None
        if tool is not None and facts is not None and not faults:
            ruling = _ruling(workspace, agent, tool, json_object(facts, "--facts"), user)
    if as_json:
        print_json({"faults": faults, "warnings": warnings, "ruling": ruling})
    else:
        for line in (*faults, *warnings):
            say(line, "red" if line in faults else "yellow")
        for line in ruling["said"] if ruling else ():
            say(line)
    if faults:
        raise SetupError("The policy has a fault, so no new request can be made under it.")
    if warnings:
        raise SetupError("The policy has rules that can't work as written.")
    if not (as_json or ruling):
        out.print("The policy has no fault.")


@commands.command("try")
def try_draft(
    draft: Annotated[Path, typer.Argument(metavar="FILE", help="A draft of policy.yaml.")],
    since: Annotated[str | None, typer.Option(help="The first day, or a time.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what a draft would have done with the requests on record. It changes nothing."""
    from handrail.approvals.trail import bound
    from handrail.runtime.policy_check import tried_on_the_past

    with open_workspace() as workspace:
        report = tried_on_the_past(workspace, draft, bound(since, workspace.settings.time_zone))
    if as_json:
        return print_json(report)
    needs, objected = report["would_need"], report["unattended_but_objected_to"]
    say(
        f"Of {report['requests']} requests, {needs['none']} would have needed nobody"
        f" ({report['needed_nobody']} did), {needs['requester'] + needs['role']} a person,"
        f" and {needs['deny']} would have been denied."
    )
    if needs["fault"]:
        say(f"For {needs['fault']}, rules that can't be evaluated disagree.", "red")
    if objected:
        say("A person rejected or edited these, which would have run:", "yellow")
    empty = "No person had rejected or edited any that would have run."
    print_rows(objected, ("id", "objection", "preview", "reason"), empty=empty)


def _ruling(
    workspace: "Workspace", agent: str, name: str, facts: dict[str, Any], user: str | None
) -> dict[str, Any]:
    """The ruling on a request with these facts, made now, with nothing of any budget used."""
    from handrail.approvals.rules import Case

    tools = workspace.services(agent).tools
    if name not in tools.registry or not tools.registry[name].is_write:
        raise InputError(f"{name} is not a write tool of {tools.agent}.")
    requester = workspace.person(user) if user else Person("")
    case = Case(tools.agent, requester, facts, datetime.now(workspace.settings.time_zone))
    ruling = tools.policy_for(tools.registry[name]).ruling(
        case, lambda share: share.amount <= share.budget.max
    )
    matched = f"Rule {ruling.matched} matches." if ruling.matched else "No rule matches."
    return {
        "rule": ruling.matched,
        **ruling.needs.level,
        "said": [*ruling.doubts, f"{matched} It needs {ruling.needs}."],
    }
