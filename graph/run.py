"""One run of the graph: what the gate has established, and what the nodes leave for it to save."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.messages import AnyMessage
from langgraph.config import get_stream_writer

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.checkpoints import clock, turns
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Sql
from handrail.checkpoints.threads import Thread
from handrail.graph.services import Services
from handrail.graph.state import Options, State, Turn, Update, with_added
from handrail.tools.context import ToolContext


@dataclass(kw_only=True)
class Run:
    services: Services
    thread: Thread
    requester: Person
    """The thread's owner, from the database. Every tool runs as them, whoever sent this run."""
    sender: Person
    """Whose decision a resume is."""
    options: Options
    is_wake: bool
    """It brings no message: it only catches up with the ledger."""
    question: str | None = None
    """The message that it brings, and with which it starts a turn."""
    resumes: Sequence[Any] = ()
    addressed: bool = False
    """The resume names the interrupt or the checkpoint that it answers."""

    server_id: str = ""
    """The server's id for this run. It stays the same if a crash makes the server try again."""

    actions_at_start: Sequence[Action] = ()
    """The thread's, when its lease was taken."""

    turn: Turn | None = None
    last_step: tuple[State, Update] | None = None
    """What the newest node was given, and what it wrote."""
    events: list[dict[str, Any]] = field(default_factory=list)
    told: list[Action] = field(default_factory=list)

    @cached_property
    def new_trace_id(self) -> str:
        """A run that is tried again is the same turn, so none of its writes can run twice."""
        name = f"{self.thread.id} {self.server_id or uuid.uuid4()}"
        return uuid.uuid5(uuid.NAMESPACE_OID, name).hex

    @property
    def messages(self) -> list[AnyMessage]:
        """The thread's, as this run has left them."""
        if self.last_step is None:
            return []
        state, update = self.last_step
        return list(with_added(state["messages"], [update.get("messages", [])]))

    def record_question(self, db: Sql, question: str) -> None:
        prompt_version = self.services.agent.versioned_prompt.version
        turns.begin(db, self.thread, self.new_trace_id, question, prompt_version)

    def context(self, turn: Turn) -> ToolContext:
        return self.services.context(self.requester, self.thread.id, turn.trace_id, turn.language)

    def action(self, ref: str | None) -> Action | None:
        """The action that state points to, unless that is somebody else's."""
        action = ledger.get(self.services.db, ref) if ref else None
        if action and self.requester.is_(action.tenant, action.requester):
            return action if action.agent == self.thread.agent else None
        return None

    def system_prompt(self, turn: Turn) -> str:
        today = self.context(turn).today
        return self.services.agent.system_prompt(turn.language, self.requester.user_id, today)

    def trace(self, event: str, **detail: Any) -> None:
        self.events.append({"at": clock.now(), "event": event, **detail})

    def progress(self, text: str, tool: str | None = None) -> None:
        get_stream_writer()({"type": "progress", "text": text, "tool": tool})
