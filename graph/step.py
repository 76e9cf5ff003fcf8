"""Wraps a node: loads the turn, times the step, and sends any exception to `fallback`."""

import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.errors import GraphBubbleUp
from langgraph.graph import END
from langgraph.runtime import Runtime
from langgraph.types import Command
from opentelemetry.trace import Span
from pydantic import ValidationError

from handrail.graph.journal import Journal
from handrail.graph.limits import Stop
from handrail.graph.messages import notes_on, with_notes
from handrail.graph.run import Run
from handrail.graph.state import State, Step, event
from handrail.graph.turn import Phase, Turn
from handrail.storage import spans
from handrail.storage.errors import HandrailError
from handrail.storage.log import log_error
from handrail.tools.executor import off_loop

Node = Callable[[State, Turn, Run], Step | Awaitable[Step]]
"""A node changes nothing that it is given. A plain function may block, and runs off the loop."""


@dataclass(frozen=True)
class RunContext:
    run: Run
    journal: Journal
    span: Span


class GraphNode(Protocol):
    async def __call__(self, state: State, runtime: Runtime[RunContext]) -> Command[Any]: ...


def as_graph_node(node: Node, edges: Mapping[Phase, str]) -> GraphNode:
    blocks = not inspect.iscoroutinefunction(node)

    async def run_node(state: State, runtime: Runtime[RunContext]) -> Command[Any]:
        run, span = runtime.context.run, runtime.context.span
        turn, started = turn_in(state), time.monotonic()
        try:
            with spans.inside(span):
                running = off_loop(node, state, turn, run) if blocks else node(state, turn, run)
                step = await cast(Awaitable[Step], running)
            goto = edges[step.turn.phase]
        except GraphBubbleUp:  # the pause
            raise
        except Exception as error:
            with_text = run.services.tools.log_payloads or isinstance(error, HandrailError)
            log_error("node_failed", error, with_text, node=node.__name__, trace_id=turn.trace_id)
            failure = event("error", node=node.__name__, error=type(error).__name__)
            step = Step(turn.stopping(Stop.INTERNAL_ERROR), events=[failure])
            goto = edges.get(Phase.STOPPING, END)  # `fallback` has nowhere to fall back to
        busy_ms = step.turn.busy_ms + round((time.monotonic() - started) * 1000)
        step = replace(step, turn=step.turn.but(busy_ms=busy_ms))
        runtime.context.journal.add(turn, step)
        return Command(update=_update(step, run), goto=goto)

    return run_node


def turn_in(state: State) -> Turn:
    try:
        return Turn.model_validate(state.get("turn") or {})
    except (ValidationError, AttributeError, TypeError):
        return Turn()  # a client edited it into nonsense, which must not wedge the thread


def _kept_for_requester(message: AnyMessage, turn: Turn) -> AnyMessage:
    """Marks a message for the requester's next visit, unless it only rewords a receipt."""
    only_rewords = notes_on(message).get("kind") == "answer" and not turn.called
    if isinstance(message, AIMessage) and message.text and not only_rewords:
        return with_notes(message, unattended=True)
    return message


def _update(step: Step, run: Run) -> dict[str, Any]:
    update: dict[str, Any] = {"turn": step.turn.model_dump(mode="json")}
    if step.messages:
        update["messages"] = [
            _kept_for_requester(message, step.turn) if run.is_unattended else message
            for message in step.messages
        ]
    if step.draft is not None:
        update["draft"] = step.draft
    if step.attached is not None:
        update["attached"] = step.attached
    return update
