"""The real graph, model and read tools, with nothing left behind and no write that can run.

The ledger, the audit log and hand-overs go to a scratch database that nobody reads.
"""

import time
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver

from handrail.approvals.host import Host
from handrail.approvals.policy import Policy
from handrail.checkpoints import turns
from handrail.evals.questions.cases import Case
from handrail.graph.auth import TrustedUser
from handrail.graph.entry import build_graph
from handrail.graph.history import Result, recent_turns
from handrail.graph.limits import Stop
from handrail.graph.services import Services
from handrail.graph.turn import Turn
from handrail.runtime.turns import run_turn
from handrail.runtime.workspace import TABLES
from handrail.storage import people
from handrail.storage.errors import SetupError
from handrail.storage.sqlite import SqliteDatabase
from handrail.tools.context import ToolContext
from handrail.tools.definition import Tool
from handrail.tools.executor import off_loop
from handrail.tools.invoke import invoke

_BAD_SETUP = (Stop.MODEL_BAD_KEY, Stop.MODEL_UNPAID, Stop.MODEL_BAD_REQUEST, Stop.MODEL_UNAVAILABLE)


@dataclass(frozen=True)
class Observed:
    turn: Turn
    calls: Sequence[Result]
    events: Sequence[dict[str, Any]]
    seconds: float


class Rehearsal:
    def __init__(self, services: Services) -> None:
        self._db = services.db
        self._graph = build_graph(services.agent.name, lambda: services, InMemorySaver())
        self._is_first = True

    async def ask(self, case: Case, history: Sequence[BaseMessage] = ()) -> Observed:
        """In a thread of its own, up to the answer or the first request for approval."""
        await off_loop(people.save, self._db, case.asker)
        thread, asker = uuid.uuid4().hex, TrustedUser(case.asker.identity)
        if history:
            config: RunnableConfig = {"configurable": {"thread_id": thread}}
            await self._graph.aupdate_state(config, {"messages": history}, as_node="fallback")
        for text in [*case.question.before, case.question.question]:
            started = time.monotonic()
            ended = await run_turn(self._graph, thread, asker, text, page=case.question.page)
        turn = ended.turn
        [present] = recent_turns(ended.messages, max_turns=1, max_chars=0)
        [record] = await off_loop(lambda: turns.timeline(self._db, turn.trace_id, full=True))
        failures = [event for event in record["events"] if event["event"] == "model_failed"]
        # A wrong key is said once, not scored a hundred times.
        if self._is_first and failures and turn.stop_reason in _BAD_SETUP:
            raise SetupError(
                f"The model gave no reply ({turn.stop_reason}): {failures[-1]['detail']} "
                "`handrail doctor` checks the settings."
            )
        self._is_first = False
        return Observed(turn, present.results, record["events"], time.monotonic() - started)


@asynccontextmanager
async def rehearsal_of(
    real: Services, stand_in: Callable[[Tool], Tool] | None = None
) -> AsyncIterator[Rehearsal]:
    """`stand_in` gives what runs in place of each tool. By default only writes are disarmed."""
    await real.prepare()
    agent = real.agent
    harmless = replace(
        agent,
        tools=[stand_in(tool) if stand_in else _harmless(tool, real) for tool in agent.tools],
        check_output=_on_real_data(agent.check_output, real, real.limits.tool_timeout),
        conclude=_on_real_data(agent.conclude, real, real.limits.tool_timeout),
    )
    with (
        TemporaryDirectory(prefix="handrail-eval-") as folder,
        closing(SqliteDatabase(Path(folder) / "scratch.db")) as scratch,
    ):
        for tables in TABLES:
            scratch.migrate(tables)
        # By the default policy every write waits for an approver, and there is none.
        tools = replace(
            real.tools, registry=harmless.registry, db=scratch, policy_for=lambda _: Policy()
        )
        yield Rehearsal(
            replace(real, agent=harmless, tools=tools, host=Host(scratch, lambda _: tools))
        )


def _harmless(tool: Tool, real: Services) -> Tool:
    seconds = real.tools.timeout_of(tool)
    if tool.is_write:
        preview = _on_real_data(tool.preview, real, seconds)
        return replace(tool, function=never, preview=preview, reconcile=None)
    return replace(tool, function=_on_real_data(tool.function, real, seconds))


def never() -> None:
    raise RuntimeError("An evaluation performs no write.")


def _on_real_data(function: Callable[..., Any] | None, real: Services, seconds: float) -> Any:
    if function is None:
        return None

    async def lent(context: ToolContext, **arguments: Any) -> Any:
        return await off_loop(invoke, function, replace(context, db=real.db), arguments, seconds)

    return lent
