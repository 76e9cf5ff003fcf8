"""The compiled graph as clients get it. Every run, from any client, passes through `astream`.

It does what no node could, as LangGraph loads the state before the first node and saves it after
the last: it checks the caller, holds the thread's lease, and ends a turn whose run did not.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import StateSnapshot
from opentelemetry.trace import Span

from handrail.checkpoints.histories import LastRead, RememberingSaver
from handrail.graph.auth import authorize
from handrail.graph.journal import Journal
from handrail.graph.lease import Lease
from handrail.graph.leased_saver import LeasedSaver
from handrail.graph.limits import Stop
from handrail.graph.messages import new_id
from handrail.graph.run import Run, Unfinished
from handrail.graph.services import Services
from handrail.graph.state import Input, Options, Output, State
from handrail.graph.step import RunContext, turn_in
from handrail.graph.streaming import AnswerStream
from handrail.graph.turn import Turn
from handrail.graph.wiring import wire
from handrail.storage import spans
from handrail.storage.errors import Conflict, HandrailError
from handrail.tools.executor import off_loop


class _Turnstile:
    """Starts the runs of a burst one after another. A run that comes alone never waits.

    Runs that start together share the CPU, so all reach the model late and then all wait for it.
    Spaced out, the early ones wait for the model while the later ones work.
    """

    GAP_SECONDS = 0.003  # a little less than the CPU that a run needs before its first request

    def __init__(self) -> None:
        self._free_at = 0.0

    async def pass_through(self) -> None:
        now = time.monotonic()
        wait, self._free_at = self._free_at - now, max(self._free_at, now) + self.GAP_SECONDS
        if wait > 0:
            await asyncio.sleep(wait)


class Graph(CompiledStateGraph[State, RunContext, Input, Output]):
    def __init__(
        self,
        *,
        services: Callable[[], Services],
        last_read: LastRead,
        turnstile: _Turnstile,
        **fields: Any,
    ) -> None:
        super().__init__(**fields)
        # LangGraph copies a graph by passing its attributes back in.
        self.services, self.last_read, self.turnstile = services, last_read, turnstile

    async def aget_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        remembering = partial(RememberingSaver, last_read=self.last_read)
        graph, config = self.with_savers(config, remembering)
        return await CompiledStateGraph.aget_state(graph, config, **options)

    def with_savers(
        self, config: RunnableConfig, wrap: Callable[[BaseCheckpointSaver[Any]], RememberingSaver]
    ) -> tuple[Self, RunnableConfig]:
        """One server sets its saver on the graph, and another passes it in the config."""

        def wrapped(value: Any) -> Any:
            return wrap(value) if isinstance(value, BaseCheckpointSaver) else value

        given = {key: wrapped(value) for key, value in config.get("configurable", {}).items()}
        graph = self.copy({"checkpointer": wrapped(self.checkpointer)})
        return graph, {**config, "configurable": given}

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        await self.turnstile.pass_through()
        config = config or {}
        chosen = Options.model_validate(options.pop("context", None) or {})
        configurable = config.get("configurable", {})
        run, input = await off_loop(lambda: authorize(self.services(), input, configurable, chosen))
        modes = options.get("stream_mode") or ()
        if run.is_owners and "messages" in modes and not run.services.agent.output:
            run = replace(run, answer=AnswerStream(is_heard=True))
        lease = Lease(run.services.db, run.thread.id)
        async with lease.held(run.services.limits.turn_seconds):
            leased = _LeasedGraph(self, config, run, lease)
            if isinstance(input, dict):  # before a resume, this would drop the pause that it is for
                await leased.end_unfinished_turns()
                input = await leased.without_repeat(input)
            async with aclosing(leased.stream(input, options)) as events:
                async for event in events:
                    if run.is_owners:
                        yield event


class _LeasedGraph:
    """The graph for one run, with every saver replaced by one that needs the run's lease."""

    def __init__(self, graph: Graph, config: RunnableConfig, run: Run, lease: Lease) -> None:
        leased = partial(LeasedSaver, last_read=graph.last_read, hold=lease.hold)
        self._graph, config = graph.with_savers(config, leased)
        savers = [*config["configurable"].values(), self._graph.checkpointer]  # as LangGraph looks
        self._saver = next((saver for saver in savers if isinstance(saver, LeasedSaver)), None)
        steps = 8 * run.services.limits.rounds + 20  # so that the round cap comes first
        self._config: RunnableConfig = {**config, "recursion_limit": steps}
        self._run, self._lease = run, lease

    async def stream(self, input: Any, options: dict[str, Any]) -> AsyncGenerator[Any]:
        journal = Journal()
        try:
            async with aclosing(self._steps(self._run, journal, input, options)) as events:
                async for event in events:
                    yield event
        except (asyncio.CancelledError, GeneratorExit):
            with suppress(HandrailError):  # then the next run or the sweeper ends it
                await self._end_cancelled_turn(input, journal)
            raise

    async def end_unfinished_turns(self) -> None:
        for row in self._lease.unfinished:
            if row["trace_id"] == self._run.new_trace_id:  # the server is trying that run again
                continue
            saved = await self._graph.aget_state(self._config) if self._saver else None
            is_in_thread = saved and turn_in(cast(State, saved.values)).trace_id == row["trace_id"]
            lost = [] if is_in_thread else [HumanMessage(row["question"], id=row["trace_id"])]
            await self._end(Unfinished(row["trace_id"], row["question"], Stop.INTERRUPTED), lost)

    async def without_repeat(self, input: dict[str, Any]) -> dict[str, Any]:
        """A message that the thread already has starts no second turn, and replaces nothing."""
        if not (self._saver and self._run.names_its_message):
            return input
        [sent], saved = input["messages"], await self._graph.aget_state(self._config)
        texts = [each.text for each in saved.values.get("messages", ()) if each.id == sent.id]
        if texts and texts != [sent.text]:
            raise Conflict.of("message_id")
        return {"messages": []} if texts else input

    async def _end_cancelled_turn(self, input: Any, journal: Journal) -> None:
        if self._run.is_unattended and not await off_loop(self._lease.hold.was_stopped):
            return  # an approver who hangs up cancels no task: its news stays owed, so it is woken
        asked = input["messages"] if isinstance(input, dict) else []
        if journal.last and await self._is_left_running(journal.last):
            await self._end(Unfinished(journal.last.trace_id, "", Stop.CANCELLED), asked)
        elif asked and not journal.last:
            not_begun = Unfinished(self._run.new_trace_id, asked[0].text, Stop.CANCELLED)
            await self._end(not_begun, asked)

    async def _is_left_running(self, turn: Turn) -> bool:
        """A cancel may come after the turn's last step, but before LangGraph has kept that step."""
        if turn.status == "running" or not self._saver:
            return turn.status == "running"
        saved = turn_in(cast(State, (await self._graph.aget_state(self._config)).values))
        return saved.trace_id == turn.trace_id and saved.status == "running"

    async def _end(self, turn: Unfinished, messages: list[HumanMessage]) -> None:
        run = replace(self._run, ends=turn)
        async for _ in self._steps(run, Journal(), {"messages": messages}, {}):
            pass

    async def _steps(
        self, run: Run, journal: Journal, input: Any, options: dict[str, Any]
    ) -> AsyncGenerator[Any]:
        span = _start_span(run)
        options = {**options, "context": RunContext(run, journal, span)}
        if self._saver:
            # One checkpoint a run is enough, as the ledger holds what a crash must not lose.
            options["durability"] = options.get("durability") or "exit"
        saver = self._saver if options.get("durability") == "exit" else None
        config = self._config
        if run.ends:
            # LangGraph ignores the input, and resumes, if the checkpoint has this run's id.
            config = {**config, "metadata": {**config.get("metadata", {}), "run_id": new_id("end")}}
        self._lease.journals.append(journal)
        try:
            stream = CompiledStateGraph.astream(self._graph, input, config, **options)
            async with (
                saver.saving_at_end() if saver else nullcontext(),
                aclosing(cast(AsyncGenerator[Any], stream)) as events,
            ):
                async for event in events:
                    yield event
            journal.is_saved = True
        finally:
            _end_span(span, journal.last if journal.is_saved else None)


def _start_span(run: Run) -> Span:
    """The span is current only inside nodes, as a generator would leak it to its reader."""
    about = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": run.thread.agent,
        "gen_ai.conversation.id": run.thread.id,
    }
    return spans.tracer.start_span(f"invoke_agent {run.thread.agent}", attributes=about)


def _end_span(span: Span, turn: Turn | None) -> None:
    stop = (turn.stop_reason or Stop.AWAITING_APPROVAL) if turn else Stop.INTERRUPTED
    span.set_attribute("handrail.stop_reason", stop.value)
    span.set_attribute("handrail.trace_id", turn.trace_id if turn else "")
    if turn is None or turn.status == "fallback":
        spans.mark_failed(span, stop.value)
    span.end()


def build_graph(
    name: str, services: Callable[[], Services], saver: BaseCheckpointSaver[Any] | None = None
) -> Graph:
    """`services` is called for each run, off the loop, so importing a graph opens nothing."""
    compiled = wire().compile()
    return Graph(  # `compile` can't make a subclass, so its parts go to the constructor
        name=name,
        services=services,
        last_read=LastRead(),
        turnstile=_Turnstile(),
        checkpointer=saver,
        stream_channels=["messages", "turn"],  # not the draft
        context_schema=Options,  # what a client may send, and so what Studio's form shows
        builder=compiled.builder,
        schema_to_mapper=compiled.schema_to_mapper,
        nodes=compiled.nodes,
        channels=compiled.channels,
        input_channels=compiled.input_channels,
        output_channels=compiled.output_channels,
        stream_mode=compiled.stream_mode,
    )
