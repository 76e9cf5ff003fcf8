"""Holds an answer to the guards, and words their verdict for the model and the user."""

from dataclasses import dataclass
from typing import Any

from handrail.graph.checks.context import CheckContext
from handrail.graph.limits import Stop
from handrail.guards import Fault, Objection, Omission, check
from handrail.prompts import say, tell_model

_MOST_OBJECTIONS = 20  # told to the model in one correction


@dataclass(frozen=True)
class Failed:
    reason: Stop
    """Why the turn stops, if the model's one correction doesn't help."""
    detail: str = ""
    """For the model and the trace. It quotes the draft, so never for the user."""


@dataclass(frozen=True)
class Passed:
    figures: list[dict[str, Any]]
    """Each with its source."""
    caveats: list[str]
    """Sentences that must follow the answer."""


def judge_answer(context: CheckContext, answer: str) -> Passed | Failed:
    verdict = check(answer, context.evidence)
    if verdict.objections:
        is_claim = any(each.fault is Fault.NOT_DONE for each in verdict.objections)
        lines = list(dict.fromkeys(map(_for_model, verdict.objections)))[:_MOST_OBJECTIONS]
        reason = Stop.UNSUPPORTED_CLAIM if is_claim else Stop.UNSUPPORTED_FIGURE
        return Failed(reason, "\n".join(lines))
    calls = {
        result.call_id: {"source": "tool", "call_id": result.call_id, "tool": result.tool}
        for turn in context.history
        for result in turn.results
    }
    figures = [vars(figure) | calls.get(figure.source or "", {}) for figure in verdict.figures]
    return Passed(figures, [_caveat(each, context.turn.language) for each in verdict.omissions])


def _for_model(objection: Objection) -> str:
    truth = objection.truth or tell_model("correct.no_request")
    return tell_model(f"correct.{objection.fault}", text=objection.text, truth=truth)


def _caveat(omission: Omission, language: str) -> str:
    if omission.total is None:
        return say(language, "answer.partial_text")
    return say(language, "answer.partial_list", shown=omission.shown, total=omission.total)
