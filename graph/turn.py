"""Where a turn stands. A client can edit all of it, so none of it grants anything."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, computed_field, model_validator

from handrail.graph.limits import Stop
from handrail.graph.turn_migration import with_phase


class Phase(StrEnum):
    """What the turn needs next. The wiring sends each phase to one node."""

    REASONING = "reasoning"
    CHECKING = "checking"
    EXECUTING = "executing"
    CATCHING_UP = "catching_up"
    PAUSED = "paused"
    STOPPING = "stopping"
    ENDED = "ended"


class _Record(BaseModel, frozen=True):
    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class OpenCall(BaseModel, frozen=True):
    """A call that passed the guardrail and has no result yet."""

    id: str
    tool: str
    args: dict[str, Any]
    request: str | None = None
    """For a write, the ledger's id for it."""


class Task(_Record, frozen=True):
    """A task that its writes have suspended. It is kept until it has gone on to its end."""

    trace_id: str
    """Of the turn that began it."""
    waits_for: list[str] = Field(default_factory=list)
    """The pending requests, at the revisions that its pause shows. With none, it can go on."""
    note: str = ""
    """Why the last resume was refused."""
    confirm_by_edit: bool = False
    """The last resume named no request, so the next must give the arguments."""


class Turn(_Record, frozen=True):
    trace_id: str = ""
    language: Literal["en", "zh"] = "en"
    phase: Phase = Phase.ENDED
    stop_reason: Stop | None = None

    offered: list[str] = Field(default_factory=list)
    history_from: str = ""
    """The id of the oldest message that the model is sent."""
    open_calls: list[OpenCall] = Field(default_factory=list)
    tasks: list[Task] = Field(default_factory=list)
    """The thread's suspended tasks: this turn's, and others that wait for it to end."""

    rounds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_micros: int = 0
    busy_ms: int = 0
    called: dict[str, int] = Field(default_factory=dict)
    corrections: list[Stop] = Field(default_factory=list)
    repeats: int = 0
    widened: bool = False

    figures: list[dict[str, Any]] = Field(default_factory=list)
    """Each figure in the answer, with its source."""
    output: Any = None

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return with_phase(stored) if isinstance(stored, dict) and "ended" in stored else stored

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Literal["running", "paused", "answered", "fallback"]:
        if self.phase is Phase.PAUSED:
            return "paused"
        if self.phase is not Phase.ENDED and not self.is_over:
            return "running"
        if self.stop_reason in (Stop.AWAITING_APPROVAL, Stop.AWAITING_SYSTEM):
            return "paused"
        return "answered" if self.stop_reason in (Stop.ANSWERED, None) else "fallback"

    @property
    def is_over(self) -> bool:
        """The turn has said its last word. Its thread may yet catch up, or show an older pause."""
        has_stopped = self.stop_reason is not None and self.phase is not Phase.STOPPING
        return has_stopped or not self.trace_id

    @property
    def own_task(self) -> Task | None:
        return next((task for task in self.tasks if task.trace_id == self.trace_id), None)

    @property
    def paused_task(self) -> Task | None:
        """The task whose pause the thread shows: the last to be suspended."""
        return next((task for task in reversed(self.tasks) if task.waits_for), None)

    def next(self, **fields: Any) -> Self:
        """A fresh turn whose requests begin as this turn's did, so that they stay cached."""
        return type(self)(offered=self.offered, history_from=self.history_from).but(**fields)

    def with_task(self, task: Task) -> Self:
        others = [other for other in self.tasks if other.trace_id != task.trace_id]
        return self.but(tasks=[*others, task])

    def pausing(self, requests: list[str]) -> Self:
        task = (self.own_task or Task(trace_id=self.trace_id)).but(waits_for=requests)
        return self.with_task(task).but(phase=Phase.PAUSED)

    def stopping(self, reason: Stop) -> Self:
        return self.but(phase=Phase.STOPPING, stop_reason=reason)

    def ending(self, reason: Stop) -> Self:
        """The turn is over. If it had set another task's pause aside, that pause comes back."""
        others = [task for task in self.tasks if task.trace_id != self.trace_id]
        return self.but(stop_reason=reason, open_calls=[], tasks=others).at_rest()

    def at_rest(self) -> Self:
        return self.but(phase=Phase.PAUSED if self.paused_task else Phase.ENDED)

    def without_pauses(self) -> Self:
        """Drops the paused tasks. Their requests stay pending, and wake them when they end."""
        return self.but(tasks=[task for task in self.tasks if not task.waits_for])
