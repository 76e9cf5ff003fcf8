"""Running a turn in this process. The CLI, Python, evaluations and wakes all do it here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command

from handrail.approvals.action import Action
from handrail.approvals.receipts import receipt_for, report_on
from handrail.graph.auth import FRAMING_KEY, USER_KEY, TrustedUser
from handrail.graph.entry import Graph, build_graph
from handrail.graph.messages import notes_on
from handrail.graph.run import Framing
from handrail.graph.turn import Turn
from handrail.runtime.workspace import Workspace


@dataclass(frozen=True)
class Ended:
    """A thread as a run left it."""

    messages: Sequence[AnyMessage]
    turn: Turn

    def unread(self) -> list[AnyMessage]:
        """This turn's words, after any receipts that landed while the user was away."""
        found, questions = list[AnyMessage](), 0
        for message in reversed(self.messages):
            questions += message.type == "human"
            if questions == 2:
                break
            is_unread = not questions or notes_on(message).get("unattended")
            if message.type == "ai" and message.text and is_unread:
                found.append(message)
        return found[::-1]

    def paragraphs(self, actions: Sequence[Action]) -> list[str]:
        """All that the user should read, given the thread's requests."""
        texts = [str(message.text) for message in self.unread()]
        said = "\n".join(texts)
        if unsaid := [a for a in actions if not a.has_receipt and receipt_for(a) not in said]:
            texts.append(report_on(unsaid))  # a pause has no answer to carry these lines
        # A fallback quotes its receipts, for clients that show the last message alone.
        return [text for text in texts[:-1] if text not in texts[-1]] + texts[-1:]


class AnswerPieces:
    """Picks the model's checked words out of a `messages` stream."""

    def __init__(self) -> None:
        self._last_id: str | None = None

    def of(self, message: Mapping[str, Any]) -> str:
        kind = (message.get("response_metadata") or {}).get("handrail", {}).get("kind")
        if message.get("type") != "AIMessageChunk" and kind != "answer":
            return ""
        is_another = self._last_id not in (None, message["id"])
        self._last_id = message["id"]
        return "\n\n" * is_another + str(message["content"])


def _is_for_user(message: AnyMessage) -> bool:
    """A piece of an answer, or a whole message that is neither a call nor a result."""
    return isinstance(message, AIMessage) and not message.tool_calls


def graph_of(workspace: Workspace, agent: str, saver: BaseCheckpointSaver[Any]) -> Graph:
    return build_graph(agent, lambda: workspace.services(agent), saver)


async def run_turn(
    graph: Graph,
    thread_id: str,
    user: TrustedUser,
    text: str | HumanMessage | Command[Any] | None,
    *,
    page: str | None = None,
    framing: Framing | None = None,
    run_id: str | None = None,
    on_progress: Callable[[dict[str, Any]], object] | None = None,
    on_text: Callable[[str], object] | None = None,
    on_message: Callable[[AnyMessage], object] | None = None,
) -> Ended:
    """Run to the answer or the pause. With no text, the thread only gets the ledger's news."""
    values: dict[str, Any] = {}
    pieces = AnswerPieces()
    given = {USER_KEY: user, FRAMING_KEY: framing} | ({"run_id": run_id} if run_id else {})
    # Each further mode costs LangGraph some work at every step.
    modes = ["values", *["custom"] * bool(on_progress), *["messages"] * bool(on_text or on_message)]
    async for mode, data in graph.astream(
        text if isinstance(text, Command) else {"messages": [] if text is None else [text]},
        {"configurable": {"thread_id": thread_id, **given}},
        context={"page": page},
        stream_mode=modes,
    ):
        if mode == "values":
            values |= data
        elif mode == "custom" and on_progress:
            on_progress(data)
        elif mode == "messages" and on_text and (piece := pieces.of(data[0].model_dump())):
            on_text(piece)
        elif mode == "messages" and on_message and _is_for_user(data[0]):
            on_message(data[0])
    return Ended(values.get("messages", []), Turn.model_validate(values.get("turn", {})))
