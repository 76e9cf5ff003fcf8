"""`handrail eval answers`: audit recorded conversations with the guards."""

from pathlib import Path
from typing import Annotated, Any

import typer

from handrail.cli.output import AsJson, out, print_rows


def answers(
    file: Annotated[
        Path, typer.Argument(help="JSON lines, each with an `id` and OpenAI-format `messages`.")
    ],
    as_json: AsJson = False,
    prompt: Annotated[
        Path | None, typer.Option(help="The system prompt, where the recording leaves it out.")
    ] = None,
) -> None:
    """List the figures, statuses and claims in an agent's answers that nothing supports."""
    from handrail.evals.answers import answers_in, read_conversations
    from handrail.evals.files import read_text

    given = read_text(prompt) if prompt else ""
    rows: list[dict[str, Any]] = [
        {
            "id": conversation.id,
            "index": answer.index,
            "unsupported": [objection.text for objection in answer.verdict.objections],
            "objections": [vars(objection) for objection in answer.verdict.objections],
        }
        for conversation in read_conversations(file)
        for answer in answers_in(conversation, given)
    ]
    if as_json:
        return print_rows(rows, (), as_json=True)
    flagged = [
        row | {"unsupported": "  ".join(row["unsupported"])} for row in rows if row["unsupported"]
    ]
    print_rows(flagged, ("id", "index", "unsupported"), empty="No alarms.")
    out.print(f"{len(flagged)} of {len(rows)} answers say something unsupported.")
