"""What every node gets for free: its turn as an object, a clock, and a net under it."""

import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, cast

from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Command
from pydantic import ValidationError

from handrail.checkpoints.errors import HandrailError
from handrail.checkpoints.log import log_error
from handrail.graph.limits import Stop
from handrail.graph.run import Run
from handrail.graph.state import State, Turn, Update
from handrail.tools.executor import off_loop

Node = Callable[[State, Turn, Run], Update | Awaitable[Update]]
"""It changes the turn in place, and returns the rest of its update. A plain function may block."""
Router = Callable[[Turn], str]


class Step(Protocol):
    async def __call__(self, state: State, runtime: Runtime[Run]) -> Command[Any]: ...


def _turn_of(state: State, run: Run) -> Turn:
    stored = state.get("turn")
    if run.turn and run.last_step and stored is run.last_step[1]["turn"]:  # as that step left it
        return run.turn
    try:
        return Turn.model_validate(stored or {})
    except ValidationError:  # edited into nonsense, which must not wedge the thread
        return Turn()


def step(node: Node, router: Router) -> Step:
    """It routes by `Command`, as a conditional edge would copy the state at every step."""
    blocks = not inspect.iscoroutinefunction(node)

    async def run_node(state: State, runtime: Runtime[Run]) -> Command[Any]:
        run, started = runtime.context, time.monotonic()
        turn = _turn_of(state, run)
        try:
            running = off_loop(node, state, turn, run) if blocks else node(state, turn, run)
            update = await cast(Awaitable[Update], running)
        except GraphBubbleUp:  # the pause
            raise
        except Exception as error:
            with_text = run.services.log_payloads or isinstance(error, HandrailError)
            log_error("node_failed", error, with_text, node=node.__name__, trace_id=turn.trace_id)
            run.trace("error", node=node.__name__, error=type(error).__name__)
            turn.stop_reason, turn.ended, update = Stop.INTERNAL_ERROR, False, Update()
            turn.behind_ledger = False
        turn.busy_ms += round((time.monotonic() - started) * 1000)
        update["turn"] = turn.model_dump(mode="json")
        run.turn, run.last_step = turn, (state, update)
        return Command(update=update, goto=router(turn))

    return run_node
