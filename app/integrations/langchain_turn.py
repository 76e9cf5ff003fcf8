"""A turn of someone else's agent, in the form that the graph's checks take. Everything blocks."""

import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage
from pydantic import BaseModel, Field

from handrail.approvals import links
from handrail.approvals.action import Action
from handrail.checkpoints.threads import Thread
from handrail.graph.checks.context import CheckContext
from handrail.graph.history import recent_turns
from handrail.graph.messages import receipt, receipt_id
from handrail.graph.run import Run, trace_id_of
from handrail.graph.state import Options
from handrail.graph.turn import Turn
from handrail.integrations.embedded import EmbeddedAgent, nesting, run_id_for, thread_beside
from handrail.prompts import language_of
from handrail.storage import people
from handrail.storage.errors import NotAllowed
from handrail.storage.people import Person

Update = dict[str, Any]


class Memory(BaseModel, frozen=True):
    """What the middleware keeps in the agent's state, under `handrail`."""

    requester: str = ""
    turn: Turn = Turn()
    prompt: str = ""
    """The last system prompt, which is evidence for a call's arguments too."""
    told: list[str] = Field(default_factory=list)
    """The ids of what a thread gets only once: receipts, and resumes from a parent graph."""
    held: dict[str, Any] | None = None
    """A tool message that is taken out for one step: see `settle_writes`."""


@dataclass(frozen=True, kw_only=True)
class _Run(Run):
    prompt: str

    def system_prompt(self, turn: Turn) -> str:
        return self.prompt


class ForeignTurn:
    def __init__(
        self, embedded: EmbeddedAgent, state: Mapping[str, Any], user: Callable[[], str]
    ) -> None:
        self._embedded, self.services, self._user = embedded, embedded.services(), user
        self.messages: list[AnyMessage] = state["messages"]
        self.memory = Memory.model_validate(state.get("handrail", {}))
        self.thread_id = thread_beside("langchain", self.services.agent.name)

    def begin(self) -> Update:
        """A requester who brings no message only fetches receipts, and stays in their turn."""
        memory, db, sender = self.memory, self.services.db, self._asker()
        self._admit(sender)
        brings_none = self.messages and self.messages[-1].type in ("ai", "tool")
        if brings_none and sender.identity == memory.requester:
            for action in self.untold():  # so that the model can't ask for them a second time
                links.link(db, action, self.thread_id, memory.turn.trace_id)
            return {}
        language = language_of(self.messages[-1].text if self.messages else "", self.language)
        offered = [tool.name for tool in self.services.agent.tools if tool.permits(sender)]
        turn = Turn().but(trace_id=self._new_trace_id(), language=language, offered=offered)
        return self.remember(requester=sender.identity, turn=turn, held=None)

    def _new_trace_id(self) -> str:
        """Inside a parent it follows from the question, so that the next agent finds this turn."""
        derived = trace_id_of(self.thread_id, run_id_for(self.messages))
        return derived if nesting() and derived != self.memory.turn.trace_id else uuid.uuid4().hex

    def _asker(self) -> Person:
        """The sender, unless an approver's resume has carried a question on to this agent."""
        sender = self.sender()
        earlier = self._embedded.earlier_asker(self.messages) if nesting() else None
        asker = people.named(self.services.db, earlier) if earlier else sender
        return asker if asker.tenant == sender.tenant else sender

    def _admit(self, sender: Person) -> None:
        """A thread stays its tenant's, and its receipts outlive its messages.

        So once the messages are deleted, only the person who made its requests can use its id.
        """
        last = self.memory.requester
        owners = {action.requesters_identity for action in self.actions()}
        tenants = {owner.partition("/")[0] for owner in [*owners, last] if owner}
        if tenants - {sender.tenant} or (not last and owners - {sender.identity}):
            raise NotAllowed("This thread id is someone else's. Use a new one.")

    def remember(self, **changes: Any) -> Update:
        return {"handrail": self.memory.model_copy(update=changes).model_dump(mode="json")}

    @property
    def language(self) -> str:
        return self.memory.turn.language

    def sender(self) -> Person:
        return people.named(self.services.db, self._user())

    @cached_property
    def requester(self) -> Person:
        """Who began the turn. State can be edited, so the ledger or the runtime must agree."""
        named = self.memory.requester
        if any(action.requesters_identity == named for action in self.actions()):
            return people.named(self.services.db, named)
        if (sender := self._asker()).identity != named:
            raise NotAllowed("Someone else began this turn. Send a new message.")
        return sender

    def actions(self) -> list[Action]:
        return links.of_thread(self.services.db, self.thread_id)

    def untold(self) -> list[Action]:
        return [action for action in self.actions() if receipt_id(action) not in self.memory.told]

    def run(self, prompt: str | None = None, sender: Person | None = None) -> Run:
        who = self.requester
        return _Run(
            services=self.services,
            thread=Thread(self.thread_id, who.tenant, who.user_id, self.services.agent.name),
            requester=who,
            sender=sender or who,
            options=Options.model_validate({}),
            prompt=self.memory.prompt if prompt is None else prompt,
        )

    def checks(self, shown: Sequence[AnyMessage], prompt: str | None = None) -> CheckContext:
        """`shown` is what the model reads. The thread's receipts are evidence too."""
        receipts = [receipt(action) for action in self.actions()]
        start = HumanMessage("")  # a history is read by turns, and may begin with no question
        history = recent_turns([start, *shown, *receipts], sys.maxsize, sys.maxsize)
        return CheckContext(self.run(prompt), self.memory.turn, history)
