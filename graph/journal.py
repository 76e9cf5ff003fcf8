"""Collects what a run's steps did, and writes it to the turns' records when the run ends."""

from collections import defaultdict
from dataclasses import dataclass, field

from handrail.approvals import links
from handrail.approvals.action import Action
from handrail.checkpoints import turns
from handrail.graph.limits import Stop
from handrail.graph.state import Event, Step
from handrail.graph.turn import Phase, Turn
from handrail.storage.log import logger
from handrail.storage.sql import Row, Sql

_SPENT = ("rounds", "input_tokens", "output_tokens", "cost_micros", "busy_ms")
_NEW_TURN = Turn()


@dataclass
class _Entry:
    turn: Turn | None = None
    """None if the run only added to its timeline."""
    spent: dict[str, int] = field(default_factory=lambda: _totals(_NEW_TURN))
    events: list[Event] = field(default_factory=list)


class Journal:
    def __init__(self) -> None:
        # By trace id, as a run may go on with an older task.
        self._entries: dict[str, _Entry] = defaultdict(_Entry)
        self._told: list[Action] = []
        self.last: Turn | None = None
        self.is_saved = False
        """Without its checkpoint, the turn stays unfinished and its receipts stay owed."""

    def add(self, before: Turn, step: Step) -> None:
        self.last = turn = step.turn
        entry = self._entries[turn.trace_id]
        entry.turn = turn
        for event in map(dict, step.events):
            self._entries[event.pop("trace_id", turn.trace_id)].events.append(event)
        if turn.trace_id == before.trace_id:
            earlier = _totals(before)
            for name, total in _totals(turn).items():
                entry.spent[name] += max(total - earlier[name], 0)  # a fresh budget starts at 0
        self._told += step.told

    def write(self, db: Sql, thread_id: str) -> None:
        for trace_id, entry in self._entries.items():
            ending = _ending(entry.turn) if self.is_saved and entry.turn else {}
            turns.record(db, thread_id, trace_id, ending, entry.spent, entry.events)
            ids = {"trace_id": trace_id, "thread_id": thread_id}
            logger.info("turn", extra={**ids, **ending, **entry.spent})
        if self.is_saved:
            links.mark_told(db, thread_id, self._told)


def _totals(turn: Turn) -> dict[str, int]:
    spent = {name: getattr(turn, name) for name in _SPENT}
    return spent | {"tool_calls": sum(turn.called.values()), "corrections": len(turn.corrections)}


def _ending(turn: Turn) -> Row:
    own = turn.without_pauses().at_rest() if turn.is_over else turn  # without another task's pause
    stop = Stop.AWAITING_APPROVAL if own.phase is Phase.PAUSED else own.stop_reason
    return {
        # A run that ends in the middle of a turn has stopped at a developer's breakpoint.
        "status": "paused" if own.status == "running" else own.status,
        "stop_reason": stop and stop.value,
        **({"widened": 1} if turn.widened else {}),
    }
