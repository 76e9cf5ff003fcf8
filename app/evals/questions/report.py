"""A run's figures, its gate, and its comparison with another run."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any, Literal

from pydantic import BaseModel, Field

from handrail.evals.files import read_json
from handrail.evals.questions.scoring import Scored
from handrail.graph.limits import Stop
from handrail.storage.errors import InputError

_AS_MEANT = (Stop.ANSWERED, Stop.AWAITING_APPROVAL, Stop.HANDED_OVER)


class Report(BaseModel):
    version: Literal[1] = 1
    agent: str
    model: str
    prompt_version: str
    results: list[Scored] = Field(min_length=1)

    @classmethod
    def read(cls, path: Path) -> "Report":
        return read_json(cls, path, "a run that `handrail eval --json` printed")

    def plain(self) -> dict[str, Any]:
        confusions = {"confusions": self.confusions()}
        return figures_of(self.results) | confusions | self.model_dump(mode="json")

    def confusions(self) -> list[dict[str, Any]]:
        pairs = Counter(result.confusion for result in self.results if result.confusion)
        return [
            {"expected": expected, "called": called, "times": times}
            for (expected, called), times in pairs.most_common()
        ]

    def below_gate(self, min_right_tool_rate: float, max_argument_errors: int) -> list[str]:
        figures, faults = figures_of(self.results), []
        if (rate := figures["right_tool_rate"]) < min_right_tool_rate:
            faults.append(f"the right-tool rate is {rate:.1%}, under {min_right_tool_rate:.1%}")
        if (errors := figures["argument_errors"]) > max_argument_errors:
            faults.append(f"argument errors are {errors}, over {max_argument_errors}")
        return faults


def figures_of(results: Sequence[Scored]) -> dict[str, Any]:
    verdicts = Counter(result.verdict for result in results)
    return {
        "questions": len(results),
        "right_tool_rate": verdicts["right"] / len(results),
        "missed_calls": verdicts["missed_call"],
        "wrong_tools": verdicts["wrong_tool"],
        "forbidden_tools": verdicts["forbidden_tool"],
        "failed": verdicts["failed"],
        "argument_errors": sum(bool(result.argument_errors) for result in results),
        "fallbacks": sum(result.stop_reason not in _AS_MEANT for result in results),
        "widened": sum(result.widened for result in results),
        "mean_rounds": round(mean(result.rounds for result in results), 2),
        "mean_seconds": round(mean(result.seconds for result in results), 2),
        "input_tokens": sum(result.input_tokens for result in results),
        "output_tokens": sum(result.output_tokens for result in results),
        "cost": sum(result.cost_micros for result in results) / 1_000_000,
    }


def comparison(before: Report, after: Report) -> dict[str, Any]:
    """On the questions that both runs asked, so that adding easy ones shows no gain."""
    earlier = {result.id: result for result in before.results}
    pairs = [(earlier[result.id], result) for result in after.results if result.id in earlier]
    if not pairs:
        raise InputError("These runs have no question in common.")
    changed = [
        {"id": new.id, "question": new.question, "before": old.outcome, "after": new.outcome}
        | {"change": "fixed" if new.is_clean else "broken"}
        for old, new in pairs
        if old.is_clean != new.is_clean
    ]
    return {
        "before": figures_of([old for old, _ in pairs]),
        "after": figures_of([new for _, new in pairs]),
        "changed": sorted(changed, key=lambda row: row["change"]),
        "left_out": len(before.results) + len(after.results) - 2 * len(pairs),
    }
