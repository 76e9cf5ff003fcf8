"""`handrail eval FILE`, the gate, and `handrail eval compare` and `replay`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from handrail.cli.common import AgentName, progress
from handrail.cli.output import AsJson, err, out, print_json, print_rows

if TYPE_CHECKING:
    from handrail.evals.questions.report import Report


class FileOrCommand(TyperGroup):
    """Reads `handrail eval FILE` as `handrail eval questions FILE`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["questions", *args]
        return super().parse_args(ctx, args)


def questions(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="JSON lines, each with a `question` and its `tool`. "
            "By default, the agent's own questions, on a fresh sample company."
        ),
    ] = None,
    agent: AgentName = "",
    user: Annotated[str | None, typer.Option(help="Who asks, where a line doesn't say.")] = None,
    min_right_tool_rate: Annotated[float, typer.Option(min=0, max=1, help="The gate.")] = 0.95,
    max_argument_errors: Annotated[int, typer.Option(min=0, help="The gate.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Ask the model labelled questions, and fail below the gate. It performs no write."""
    from handrail.evals.questions.running import evaluate

    # The log in the data folder is for real turns, and the report names each failure.
    logging.getLogger("handrail").addHandler(logging.NullHandler())
    with progress() as show:
        report = evaluate(file, agent, user, show)
    faults = report.below_gate(min_right_tool_rate, max_argument_errors)
    if as_json:
        print_json({"passed": not faults, **report.plain()})
    else:
        _print_report(report)
    if faults:
        err.print(f"Below the gate: {'; '.join(faults)}.", soft_wrap=True)
        raise typer.Exit(1)
    if not as_json:
        out.print("Passed the gate.")


def compare(
    before: Annotated[Path, typer.Argument(help="A run, saved from `handrail eval --json`.")],
    after: Annotated[Path, typer.Argument(help="A later run.")],
    as_json: AsJson = False,
) -> None:
    """Set two runs side by side, and list the questions that broke or were fixed."""
    from handrail.evals.questions.report import Report, comparison

    compared = comparison(Report.read(before), Report.read(after))
    if as_json:
        return print_json(compared)
    columns = ("change", "question", "before", "after")
    print_rows(compared["changed"], columns, empty="No question broke or was fixed.")
    _print_figures({run: compared[run] for run in ("before", "after")})
    if compared["left_out"]:
        out.print(f"Left out, as only one run asked them: {compared['left_out']}.")


def replay(
    threads: Annotated[list[str] | None, typer.Argument(help="Threads, or trace ids.")] = None,
    agent: AgentName = "",
    last: Annotated[int, typer.Option(min=1, max=10**6, help="Else, the newest N turns.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Ask recorded questions again on the recorded results. Fail if calls or endings change."""
    import asyncio

    from handrail.evals import replay
    from handrail.runtime.loading import load_agent
    from handrail.runtime.workspace import Workspace

    logging.getLogger("handrail").addHandler(logging.NullHandler())
    with Workspace.open() as workspace, progress() as show:
        services = workspace.services(load_agent(agent) if ":" in agent else agent)
        recorded = replay.recorded_turns(services, threads or [], last)
        compared = asyncio.run(replay.replay(services, recorded, show))
    changes = [
        {**turn, "changed": name, "before": turn["before"][name], "after": turn["after"][name]}
        for turn in compared
        for name in turn["changed"]
    ]
    columns = ("question", "changed", "before", "after")
    print_rows(compared if as_json else changes, columns, as_json=as_json, empty="Nothing changed.")
    differing = sum(turn["changed"] not in ([], ["answer"]) for turn in compared)
    err.print(f"{differing} of {len(compared)} turns made other calls or ended otherwise.")
    raise typer.Exit(1 if differing else 0)


def _print_report(report: "Report") -> None:
    from handrail.evals.questions.report import figures_of

    results = report.results
    faulty = [{"question": r.question, "outcome": r.outcome} for r in results if not r.is_clean]
    print_rows(faulty, ("question", "outcome"), empty="Every question was right.")
    if confusions := report.confusions():
        out.print()
        print_rows(confusions, ("expected", "called", "times"))
    columns = {"all": figures_of(results)}
    if len(languages := sorted({result.language for result in results})) > 1:
        for language in languages:
            columns[language] = figures_of([r for r in results if r.language == language])
    _print_figures(columns)
    out.print(f"Agent {report.agent}, model {report.model}, prompt {report.prompt_version}.")


def _print_figures(columns: dict[str, dict[str, Any]]) -> None:
    rows = [
        {"figure": name.replace("_", " ")}
        | {
            title: format(figures[name], ".1%" if name.endswith("_rate") else ",")
            for title, figures in columns.items()
        }
        for name in next(iter(columns.values()))
    ]
    out.print()
    print_rows(rows, ("figure", *columns))
