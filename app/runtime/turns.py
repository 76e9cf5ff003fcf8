"""Running a turn in this process. The CLI, Python, evaluations and wakes all do it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver

from handrail.graph.auth import USER_KEY, TrustedUser
from handrail.graph.entry import Graph, build_graph
from handrail.graph.state import Turn
from handrail.runtime.workspace import Workspace


@dataclass(frozen=True)
class Ended:
    """A thread as a run left it."""

    messages: Sequence[AnyMessage]
    turn: Turn


def graph_of(workspace: Workspace, agent: str, saver: BaseCheckpointSaver[Any]) -> Graph:
    return build_graph(agent, lambda: workspace.services(agent), saver)


async def run_turn(
    graph: Graph,
    thread_id: str,
    user: TrustedUser,
    text: str | None,
    *,
    page: str | None = None,
    on_progress: Callable[[str], object] | None = None,
) -> Ended:
    """Up to the answer or the pause. With no text, the thread only catches up with the ledger."""
    values: dict[str, Any] = {}
    async for mode, data in graph.astream(
        {"messages": [] if text is None else [HumanMessage(text)]},
        {"configurable": {"thread_id": thread_id, USER_KEY: user}},
        context={"page": page},
        stream_mode=["values", "custom"],
    ):
        if mode == "values":
            values |= data
        elif on_progress:
            on_progress(data["text"])
    return Ended(values.get("messages", []), Turn.model_validate(values.get("turn", {})))
