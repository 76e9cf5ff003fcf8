"""What is settled about a run before its first node starts: who asks, in which thread, for what."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from langgraph.config import get_stream_writer

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.checkpoints.threads import Thread
from handrail.graph.history import PastTurn, recent_turns
from handrail.graph.limits import Stop
from handrail.graph.services import Services
from handrail.graph.state import Options, State
from handrail.graph.streaming import AnswerStream
from handrail.graph.turn import Turn
from handrail.prompts import say
from handrail.storage.people import Person
from handrail.tools.context import ToolContext
from handrail.tools.words import in_language


class Unfinished(NamedTuple):
    """A turn whose run was killed or cancelled."""

    trace_id: str
    question: str
    stop: Stop


@dataclass(frozen=True)
class Framing:
    """What a caller inside the process knows of a question, besides its text."""

    earlier: Sequence[tuple[str, str]] = ()
    """Talk that took place outside the thread, as speaker and text. Only `user` is a source."""
    doubts_of_intent: Sequence[dict[str, Any]] = ()
    """Grounds on which the requester must at least confirm each write."""


def trace_id_of(thread_id: str, run_id: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{thread_id} {run_id}").hex


@dataclass(frozen=True, kw_only=True)
class Run:
    services: Services
    thread: Thread
    requester: Person
    """The thread's owner, from the database. Every tool runs as them, whoever sent this run."""
    sender: Person
    """Whose decision a resume is."""
    options: Options
    framing: Framing = field(default_factory=Framing)
    is_owners: bool = True
    """The thread's owner sent the run. Anyone else can only decide, and sees nothing."""
    is_wake: bool = False
    """The run brings no message, and only catches up with the ledger."""
    names_its_message: bool = False
    """The client chose its message's id, so the message may be one that it has sent before."""
    resumes: Sequence[Any] = ()
    addressed: bool = False
    """The resume names the interrupt or the checkpoint that it answers."""
    server_id: str = ""
    """The server's id for this run. It stays the same if a crash makes the server try again."""
    answer: AnswerStream = field(default_factory=AnswerStream)
    """Sends an answer to the client in pieces, if the client asked for that."""
    ends: Unfinished | None = None
    """The turn that this run is only here to end."""

    @cached_property
    def new_trace_id(self) -> str:
        """A run that is tried again is the same turn, so none of its writes can run twice."""
        return trace_id_of(self.thread.id, self.server_id or str(uuid.uuid4()))

    @property
    def is_unattended(self) -> bool:
        """The requester did not send this run, so they have not seen what it says."""
        return self.is_wake or self.sender != self.requester

    def context(self, turn: Turn) -> ToolContext:
        tools = self.services.tools
        return tools.context(self.requester, self.thread.id, turn.trace_id, turn.language)

    def history(self, state: State, turn: Turn) -> list[PastTurn]:
        """The turns that the model is shown, the present one last."""
        limits = self.services.limits
        most = limits.history_turns, limits.history_chars
        return recent_turns(state["messages"], *most, state.get("attached"), turn.history_from)

    def action(self, ref: str | None) -> Action | None:
        """The action that state points to, unless that is somebody else's."""
        action = ledger.get(self.services.db, ref) if ref else None
        if action and self.requester.is_(action.tenant, action.requester):
            return action if action.agent == self.thread.agent else None
        return None

    def system_prompt(self, turn: Turn) -> str:
        today = self.context(turn).today
        return self.services.agent.system_prompt(turn.language, self.requester.user_id, today)

    def progress(self, text: str, tool: str | None = None) -> None:
        get_stream_writer()({"type": "progress", "text": text, "tool": tool})

    def announce(self, name: str, args: Mapping[str, Any], turn: Turn) -> None:
        """Tell the user that a tool is starting."""
        tool = self.services.agent.registry.get(name)
        template = in_language(tool.progress, turn.language) if tool else ""
        text = template.format_map(defaultdict(str, args))
        self.progress(text or say(turn.language, "progress.tool", tool=name), name)
