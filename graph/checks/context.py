"""What the checks judge a reply by: the run, the turn, and all that the model was shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from handrail.checkpoints.sql import to_json
from handrail.graph.history import PastTurn
from handrail.graph.run import Run
from handrail.graph.state import Turn
from handrail.guards.figures import Evidence, Figure


@dataclass(frozen=True)
class CheckContext:
    run: Run
    turn: Turn
    history: Sequence[PastTurn]
    """What the model was shown, the present turn last."""

    @property
    def present(self) -> PastTurn:
        return self.history[-1]

    @cached_property
    def figures_in(self) -> Callable[[str], list[Figure]]:
        """Each with its source. Several checks ask about the same answer."""
        return cache(self.evidence.trace)

    @cached_property
    def evidence(self) -> Evidence:
        """A result's source is its call's id. The model's earlier answers are no source."""
        evidence = Evidence()
        evidence.add_text(self.run.system_prompt(self.turn), "prompt")
        for turn in self.history:
            evidence.add_text(turn.question, "user")
            for receipt in turn.receipts:
                evidence.add_text(receipt, "receipt")
            for result in turn.results:
                evidence.add_result(result.text, result.call_id, to_json(result.args))
        return evidence
