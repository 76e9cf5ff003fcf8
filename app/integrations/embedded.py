"""What the middleware and the node share: an agent inside someone else's LangGraph run."""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime

from handrail.approvals import links
from handrail.checkpoints import turns
from handrail.graph.agent import Agent
from handrail.graph.run import trace_id_of
from handrail.graph.services import Services
from handrail.runtime.settings import Settings
from handrail.runtime.workspace import Workspace
from handrail.storage.errors import NotAllowed, SetupError
from handrail.storage.sql import Sql

WayIn = Literal["langchain", "node"]


class EmbeddedAgent:
    def __init__(self, agent: Agent | str, settings: Mapping[str, Any]) -> None:
        if not isinstance(agent, Agent | str):
            raise SetupError("Handrail takes Agent(name=…, tools=langchain_tools(…)).")
        self._agent, self.settings = agent, Settings.load(**settings)
        self._services: Services | None = None
        self._opening = threading.Lock()

    def services(self) -> Services:
        """Opens the database on first use: an approver imports the module only for its tools."""
        with self._opening:
            if self._services is None:
                self._workspace = workspace = Workspace.open(self.settings)
                self._services = workspace.services(workspace.agents.use(self._agent))
            return self._services

    def earlier_asker(self, messages: Sequence[BaseMessage]) -> str | None:
        """The person as whom another of the parent's agents took up the newest question, if any.

        After an approver's resume, the next agent too works for that person. It is read from
        Handrail's own records, never from what a message says.
        """
        services, question = self.services(), newest_question(messages)
        if question is None or (question is messages[-1] and not question.id):
            return None  # with no id, a new question looks like an old one in the same words
        askers = {
            asker
            for agent in self._workspace.agents.names()
            if agent != services.agent.name
            for way in get_args(WayIn)
            for asker in askers_in(services.db, thread_beside(way, agent), run_id_for(messages))
        }
        if len(askers) > 1:
            raise NotAllowed("Several people's requests follow this message. Send a new one.")
        return next(iter(askers), None)


def askers_in(db: Sql, thread: str, run_id: str) -> set[str]:
    """Who began this run. A node's turn is on record, and of the middleware's only its requests."""
    trace_id = trace_id_of(thread, run_id)
    if turn := turns.get(db, thread, trace_id):
        return {f"{turn['tenant']}/{turn['user_id']}"}
    return {action.requesters_identity for action in links.of_task(db, trace_id)}


def run_id_for(messages: Sequence[BaseMessage]) -> str:
    """An id for the newest question, which each of a parent's agents works out alike."""
    question = newest_question(messages) or HumanMessage("")
    place = question.id or sum(map(is_users, messages))  # only `add_messages` gives ids
    return hashlib.sha256(repr([place, question.content]).encode()).hexdigest()


def newest_question(messages: Sequence[BaseMessage]) -> BaseMessage | None:
    return next(filter(is_users, reversed(messages)), None)


def signed_in_user(runtime: Runtime[Any]) -> str:
    """Whom a LangGraph server signed in, or else the `user` of the run's context."""
    if runtime.server_info:  # where a client can send any context
        user = runtime.server_info.user and runtime.server_info.user.identity
    elif isinstance(context := runtime.context, Mapping):
        user = context.get("user")
    else:
        user = getattr(context, "user", None)
    if not (user and isinstance(user, str)):
        raise NotAllowed('This run has no identity. Sign in, or pass context={"user": …}.')
    return user


def thread_beside(way: WayIn, agent: str) -> str:
    """The parent's thread id with a prefix, so that none of Handrail's own gets its receipts."""
    if not (parent := get_config().get("configurable", {}).get("thread_id")):
        raise SetupError("Handrail needs a checkpointer, and a thread_id in config.")
    return f"{way}:{agent}:{parent}"


def is_users(message: BaseMessage) -> bool:
    """By LangGraph's custom, a node that speaks in the user's role gives its name."""
    return message.type == "human" and not message.name


def nesting() -> int:
    """How many graphs, or earlier calls of graphs in one node, this node's graph is within."""
    return str(get_config()["configurable"]["checkpoint_ns"]).count("|")


def doubt_about(resume: Any, *, is_repeat: bool, is_shared: bool) -> str | None:
    """The sentence for a resume that may not be this sender's, or not for this pause.

    Until its node ends, a graph offers its last resume again to a run that brings none, whoever
    sent that. `is_shared` says that another agent may have paused within that node.
    """
    if is_repeat:
        return "pause.sent_before"
    decisions = resume.get("decisions") if isinstance(resume, dict) else None
    listed = decisions if is_shared and isinstance(decisions, list) else []
    lacks_id = any(isinstance(each, dict) and not each.get("id") for each in listed)
    return "pause.needs_id" if lacks_id else None
