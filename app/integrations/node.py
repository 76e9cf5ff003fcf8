"""An agent as a node in someone else's graph.

The agent runs its own graph in a thread of its own, beside the parent's. So the parent's state
grants nothing, and a decision in the inbox wakes the task as it does anywhere else.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.config import get_stream_writer
from langgraph.func import task
from langgraph.graph.message import push_message
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, interrupt

from handrail.checkpoints.saver import open_saver
from handrail.graph.agent import Agent
from handrail.graph.auth import DECIDES_AS, WAKE_ONLY, TrustedUser
from handrail.graph.entry import Graph, build_graph
from handrail.graph.run import Framing
from handrail.graph.turn import Phase
from handrail.integrations.embedded import (
    EmbeddedAgent,
    askers_in,
    doubt_about,
    is_users,
    nesting,
    newest_question,
    run_id_for,
    signed_in_user,
    thread_beside,
)
from handrail.prompts import say
from handrail.runtime.turns import Ended, run_turn
from handrail.storage.errors import HandrailError, InputError
from handrail.tools.executor import off_loop

T = TypeVar("T")


def as_node(
    agent: Agent | str, *, user: Callable[[Runtime[Any]], str] = signed_in_user, **settings: Any
) -> Callable[[Any], Awaitable[dict[str, Any]]]:
    """For `StateGraph.add_node`. It answers the user's newest message in `messages`.

    `user` names the person behind a run. Other keyword arguments override settings.
    """
    embedded = EmbeddedAgent(agent, settings)
    graph = build_graph("handrail", embedded.services)  # Studio finds it in the node's closure

    async def node(state: Any) -> dict[str, Any]:
        given = state["messages"] if isinstance(state, dict) else state.messages
        messages, services = convert_to_messages(given), await off_loop(embedded.services)
        name, sender = services.agent.name, partial(user, get_runtime())
        async with open_saver(embedded.settings.home, embedded.settings.postgres_url) as saver:
            own_graph, thread = graph.copy({"checkpointer": saver}), thread_beside("node", name)
            visit = _Visit(own_graph, name, thread, sender)
            ended = await visit.answer(embedded, messages)
        present = {message.id for message in messages}
        return {"messages": [visit.named(m) for m in ended.unread() if m.id not in present]}

    return node


@dataclass(frozen=True)
class _Visit:
    """One run of the node. After a pause LangGraph runs it again from the top."""

    graph: Graph
    agent: str
    thread: str
    sender: Callable[[], str]

    async def answer(self, embedded: EmbeddedAgent, messages: Sequence[BaseMessage]) -> Ended:
        question, run_id = newest_question(messages), run_id_for(messages)
        if question is None:
            raise InputError(f"The agent {self.agent} needs a user's message in `messages`.")
        if began := await off_loop(lambda: askers_in(embedded.services().db, self.thread, run_id)):
            [requester] = began
            ended = await self._run(TrustedUser(requester, (WAKE_ONLY,)), None)
        else:
            earlier = await off_loop(embedded.earlier_asker, messages)
            requester = earlier or self.sender()
            framing = Framing(self._said_by_others(messages, question))
            asked = HumanMessage(question.content)
            ended = await self._run(TrustedUser(requester), asked, framing=framing, run_id=run_id)

        @task  # its result is kept, so an earlier resume is never taken for this sender's
        async def deliver(resume: object) -> str:
            try:
                decider = TrustedUser(requester, (DECIDES_AS + self.sender(),))
                await self._run(decider, Command(resume=resume))
            except HandrailError as refusal:
                return f"\n\n{refusal}"
            return ""

        refusal, taken = "", list[object]()
        while ended.turn.phase is Phase.PAUSED and not ended.turn.is_over:
            config: Any = {"configurable": {"thread_id": self.thread}}
            pause = (await _apart(self.graph.aget_state(config))).interrupts[0].value
            asks = [
                r | {"description": r["description"] + refusal} for r in pause["action_requests"]
            ]
            resume = interrupt(pause | {"action_requests": asks})
            if doubt := doubt_about(resume, is_repeat=resume in taken, is_shared=nesting() > 0):
                refusal = "\n\n" + say(ended.turn.language, doubt)
                continue
            taken.append(resume)
            refusal = await deliver(resume)
            ended = await self._run(TrustedUser(requester, (WAKE_ONLY,)), None)
        return ended

    def named(self, message: AnyMessage) -> AnyMessage:
        return message.model_copy(update={"name": self.agent})

    def _said_by_others(
        self, messages: Sequence[BaseMessage], question: BaseMessage
    ) -> list[tuple[str, str]]:
        """Since this agent last spoke."""
        start = max((n + 1 for n, m in enumerate(messages) if m.name == self.agent), default=0)
        return [
            ("user" if is_users(m) else f"node {m.name or m.type}", str(m.text))
            for m in messages[start:]
            if m is not question and m.text and m.type != "system"
        ]

    async def _run(self, user: TrustedUser, sent: Any, **options: Any) -> Ended:
        in_parent, write = copy_context().run, get_stream_writer()
        return await _apart(
            run_turn(
                self.graph,
                self.thread,
                user,
                sent,
                on_progress=lambda text: in_parent(write, {"type": "progress", "text": text}),
                on_message=lambda said: in_parent(push_message, self.named(said), state_key=None),
                **options,
            )
        )


async def _apart(work: Coroutine[Any, Any, T]) -> T:
    """Without the parent's config, whose saver and callbacks would get the model's drafts."""
    context = copy_context()
    context.run(var_child_runnable_config.set, None)
    return await asyncio.create_task(work, context=context)
