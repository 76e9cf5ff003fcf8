"""`handrail eval routing`: is the right tool among those offered?"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from handrail.cli.output import AsJson, err, out, print_json, print_rows

_WORST_SHOWN = 10


def routing(
    tools: Annotated[
        Path, typer.Argument(help="A JSON list of tools: `name`, `description`, `parameters`.")
    ],
    questions: Annotated[
        Path, typer.Argument(help="JSON lines, each with a `question` and its `tool`.")
    ],
    examples: Annotated[
        Path | None, typer.Option(help="Example questions for the tools, in the same format.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many tools to offer.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Measure how often ranking offers the right tool, and list the tools that it misses most."""
    from handrail.evals.routing import read_questions, read_tools, route, summary
    from handrail.runtime.embeddings import embedder_for
    from handrail.runtime.settings import Settings

    catalogue = read_tools(tools)
    asked = read_questions(questions, catalogue)
    taught = read_questions(examples, catalogue) if examples else []
    if seen := {row.question for row in asked} & {row.question for row in taught}:
        err.print(f"Questions that are also examples flatter the recall: {len(seen)} here.")
    settings = Settings.load()
    base_url = str(settings.base_url or settings.profile.default_url or "")
    embedder = embedder_for(settings.embedding_model or "local", base_url, settings.key)
    outcomes = route(catalogue, asked, taught, embedder, top)
    figures = summary(outcomes)
    if as_json:
        return print_json(figures)
    misses = defaultdict(list)
    for outcome in outcomes:
        for name in outcome.missed:
            misses[name].append(outcome.question.question)
    worst = sorted(misses.items(), key=lambda item: -len(item[1]))[:_WORST_SHOWN]
    rows = [
        {"tool": name, "missed": len(texts), "such_as": texts[0][:120]} for name, texts in worst
    ]
    print_rows(rows, ("tool", "missed", "such_as"), empty="No tool was missed.")
    out.print(
        f"The right tool was among the {figures['mean_offered']:g} offered for "
        f"{figures['recall']:.1%} of {len(outcomes)} questions, "
        f"ranked by words {f'and {embedder.name}' if embedder else 'alone'}."
    )
