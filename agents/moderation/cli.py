"""Commands for content moderation."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from handrail import InputError
from handrail.cli import (
    DEFAULT_TENANT,
    AsJson,
    User,
    err,
    open_workspace,
    out,
    plain,
    print_json,
    print_result,
    print_rows,
    say,
    warn,
)

if TYPE_CHECKING:
    from handrail.extending import Workspace

Tenant = Annotated[str, typer.Option(help="Whose content it is.")]
Column = Annotated[str | None, typer.Option(help="The column or key with the text.")]
Sheet = Annotated[str | None, typer.Option(help="Which sheet of a workbook.")]
Encoding = Annotated[str | None, typer.Option(help="If not UTF-8, UTF-16 or GBK.")]
Note = Annotated[str, typer.Option(help="The reason, for the platform and the audit log.")]

_COLOURS = {"REJECT": "red", "REVIEW": "yellow"}

commands = typer.Typer(help="The moderators' queue, training and the report.", no_args_is_help=True)
top_level = typer.Typer()
top_level.add_typer(commands, name="moderation")


@top_level.command()
def moderate(
    file: Annotated[Path, typer.Argument(help="CSV, XLSX, JSONL, or one text a line.")],
    scene: Annotated[str, typer.Option(help="post, comment, message or product.")] = "comment",
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Rules and scorer alone: the grey zone is REVIEW.")
    ] = False,
    column: Column = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: AsJson = False,
) -> None:
    """Moderate a file of texts. Run it again to pick up where it stopped."""
    import asyncio

    from handrail.agents.moderation.batch import FIELDS, moderate_records
    from handrail.agents.moderation.funnel import Funnel
    from handrail.agents.moderation.screen.screen import scene_named
    from handrail.importing import RecordFile

    chosen, records = scene_named(scene), RecordFile(file, FIELDS, column, encoding, sheet)
    total = sum(1 for _ in records)  # so a file that can't be read is refused before any verdict
    if not total:
        raise InputError(f"{file} holds no rows.")
    if not encoding and not records.encoding.startswith("utf-8"):
        err.print(f"Reading it as {records.encoding}.")
    with _open(tenant) as workspace:
        funnel = Funnel(workspace, with_model=not no_model)
        if funnel.unchosen_model:
            warn(f"{funnel.unchosen_model} Or pass --no-model.")
        results = moderate_records(funnel, records, tenant, chosen)
        counts = asyncio.run(_print_results(results, total, as_json))
    summary = ", ".join(f"{counts[status]:,} {status}" for status in ("PASS", *_COLOURS))
    notes = [f"{total:,} {'row' if total == 1 else 'rows'}: {summary}."]
    notes += [f"Unreadable, so not judged: {counts['input']:,}."] * bool(counts["input"])
    notes += [f"The agent gave no verdict on {counts['fallback']:,}."] * bool(counts["fallback"])
    (err if as_json else out).print(" ".join(notes), soft_wrap=True)


async def _print_results(
    results: AsyncIterator[dict[str, Any]], total: int, as_json: bool
) -> Counter[str]:
    from rich.progress import MofNCompleteColumn, Progress

    counts: Counter[str] = Counter()
    # With both on one terminal, results are printed above the bar. Otherwise stdout is left alone.
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=err,
        redirect_stdout=out.is_terminal,
        disable=not err.is_terminal,
    )
    with bar:
        task = bar.add_task("Moderating", total=total)
        async for result in results:
            counts.update([result["decided_by"], *[result["status"]] * ("error" not in result)])
            if "error" in result:
                warn(result["error"], "red")
            if as_json:
                print_json(result)
            elif result["status"] != "PASS" and "error" not in result:
                _print_held(result)
            bar.advance(task)
    return counts


def _print_held(result: dict[str, Any]) -> None:
    line = plain(f"{result['status']} {result['risk_score']:>3}", _COLOURS[result["status"]])
    reasons = " ".join("; ".join(result["reasons"]).split())
    out.print(line + plain(f"  {result['id']}  {reasons}"), soft_wrap=True)


@commands.command()
def train(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Rows of text and label: 1 is flagged, 0 clean.")
    ] = None,
    column: Column = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: AsJson = False,
) -> None:
    """Train the scorer on these files and on moderators' decisions, and adopt it if it's better."""
    from dataclasses import asdict
    from itertools import chain

    from handrail.agents.moderation import samples, screen
    from handrail.agents.moderation.settings import folder_in

    with _open(tenant) as workspace:
        decided = samples.learnable(workspace.db, tenant)
        labelled = [samples.from_file(file, column, encoding, sheet) for file in files or ()]
        with err.status("Training…"):
            report = screen.train(chain(decided, *labelled), folder_in(workspace.home))
    lines = [
        report.summary,
        f"{report.rows:,} rows used and {report.skipped:,} skipped; {len(decided):,} came from "
        "moderators' decisions.",
        f"Held back: {report.held_back}.",
        *(f"Warning: {warning}" for warning in report.warnings),
    ]
    print_result({**asdict(report), "decisions": len(decided)}, "\n".join(lines), as_json)


@commands.command()
def queue(user: User, as_json: AsJson = False) -> None:
    """List the tickets that wait, and that no other moderator has open."""
    from handrail.agents.moderation.queue import waiting

    with _open() as workspace:
        tickets = waiting(workspace.db, workspace.person(user))
    shown = ("number", "kind", "risk_score", "escalated", "content_id", "excerpt")
    rows = [{name: ticket[name] for name in (*shown, "scene", "created_at")} for ticket in tickets]
    print_rows(rows, shown, as_json=as_json, empty="Nothing is waiting.")


@commands.command()
def decide(
    ticket: str,
    decision: Literal["approve", "remove", "penalise"],
    user: User,
    note: Note = "",
    as_json: AsJson = False,
) -> None:
    """Approve a ticket's item, remove it, or remove it and penalise its author."""
    from handrail.agents.moderation import queue

    with _open() as workspace:
        outcome = queue.decide(workspace.db, workspace.person(user), ticket, decision, note)
    _print_outcome(outcome, as_json)


@commands.command()
def reopen(content_id: str, user: User, note: Note = "", as_json: AsJson = False) -> None:
    """Take back an item's decision and any penalty. It is held until it is decided again."""
    from handrail.agents.moderation import queue

    with _open() as workspace:
        outcome = queue.reopen(workspace.db, workspace.person(user), content_id, note)
    _print_outcome(outcome, as_json)


def _print_outcome(outcome: dict[str, Any], as_json: bool) -> None:
    from handrail.agents.moderation.outcomes import public

    told = public(outcome)
    print_result(told.model_dump(mode="json"), f"{told.content_id} is {told.state}.", as_json)


@commands.command()
def secret() -> None:
    """Print a new secret for HANDRAIL_MODERATION_WEBHOOK_SECRET."""
    from handrail.extending import new_secret

    say(new_secret())


@commands.command()
def samples(tenant: Tenant = DEFAULT_TENANT) -> None:
    """Print moderators' decisions as labelled JSON lines, which `moderate` and `train` read."""
    from handrail.agents.moderation.samples import from_decisions

    with _open(tenant) as workspace:
        for sample in from_decisions(workspace.db, tenant):
            print_json(sample)


@commands.command()
def report(
    days: Annotated[float, typer.Option(min=0.001, max=3660)] = 7,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: AsJson = False,
) -> None:
    """Compare the canary's arms."""
    from handrail.agents.moderation.report import report

    with _open(tenant) as workspace:
        found = report(workspace.db, tenant, days)
    if as_json:
        return print_json(found.model_dump())
    arms = {arm.arm: {**arm.variables, **dict(arm)} for arm in (*found.arms, *found.outside)}
    for figures in arms.values():
        figures["trial"] = figures["trial"] or "-"
        figures["cost_per_review"] = f"{figures['cost_per_review']:.6f}"
        figures["tokens_per_review"] = f"{figures['tokens_per_review']:.0f}"
    names = dict.fromkeys(name for figures in arms.values() for name in figures)
    rows = [
        {"": name.replace("_", " "), **{arm: arms[arm].get(name, "-") for arm in arms}}
        for name in names
        if name not in ("arm", "variables")
    ]
    print_rows(rows, ["", *arms], as_json=False, empty=f"No reviews in the last {days:g} days.")
    for warning in found.warnings:
        say(f"Warning: {warning}", "yellow")


@contextmanager
def _open(tenant: str = DEFAULT_TENANT) -> Iterator["Workspace"]:
    """A misspelt tenant is refused, as its items would fill a queue that nobody sees."""
    from handrail.agents.moderation.content.store import CONTENT_TABLES

    with open_workspace(CONTENT_TABLES) as workspace:
        known = workspace.db.row("SELECT 1 FROM people WHERE tenant = ? LIMIT 1", tenant)
        if not known and tenant != DEFAULT_TENANT:
            raise InputError(f"There is no tenant {tenant!r}.")
        yield workspace
