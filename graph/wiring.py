"""The whole loop. Every agent runs this graph."""

from typing import Literal

from langgraph.graph import START, StateGraph

from handrail.graph.nodes.fallback import fallback
from handrail.graph.nodes.guardrail import guardrail
from handrail.graph.nodes.human_interrupt import human_interrupt
from handrail.graph.nodes.intake import intake
from handrail.graph.nodes.reason import reason
from handrail.graph.nodes.tool_execute import tool_execute
from handrail.graph.run import Run
from handrail.graph.state import Input, Output, State
from handrail.graph.step import step, turn_of


def wire() -> StateGraph[State, Run, Input, Output]:
    graph = StateGraph(State, Run, input_schema=Input, output_schema=Output)
    for node in (intake, reason, guardrail, human_interrupt, tool_execute, fallback):
        graph.add_node(node.__name__, step(node))
    graph.add_edge(START, "intake")
    graph.add_conditional_edges("intake", after_intake)
    graph.add_conditional_edges("reason", after_reason)
    graph.add_conditional_edges("guardrail", after_guardrail)
    graph.add_conditional_edges("human_interrupt", after_human_interrupt)
    graph.add_conditional_edges("tool_execute", after_tool_execute)
    graph.set_finish_point("fallback")
    return graph


# The routers are async only so that LangGraph doesn't send each to a thread.


async def after_intake(state: State) -> Literal["reason", "tool_execute", "fallback"]:
    turn = turn_of(state)
    if turn.behind_ledger:
        return "tool_execute"
    return "fallback" if turn.must_stop else "reason"


async def after_reason(state: State) -> Literal["guardrail", "fallback"]:
    return "fallback" if turn_of(state).must_stop else "guardrail"


async def after_guardrail(
    state: State,
) -> Literal["__end__", "reason", "tool_execute", "human_interrupt", "fallback"]:
    turn = turn_of(state)
    if turn.must_stop:
        return "fallback"
    if turn.open_calls:
        return "human_interrupt" if turn.status == "paused" else "tool_execute"
    return "__end__" if turn.ended else "reason"


async def after_human_interrupt(
    state: State,
) -> Literal["tool_execute", "human_interrupt", "fallback"]:
    turn = turn_of(state)
    if turn.must_stop:
        return "fallback"
    return "human_interrupt" if turn.status == "paused" else "tool_execute"


async def after_tool_execute(
    state: State,
) -> Literal["reason", "human_interrupt", "fallback", "__end__"]:
    turn = turn_of(state)
    if turn.must_stop:
        return "fallback"
    if turn.open_calls:
        return "human_interrupt"
    return "__end__" if turn.ended else "reason"  # ended: it was woken only for a receipt
