"""The whole loop. Every agent runs this graph."""

from typing import Literal, get_args, get_type_hints

from langgraph.graph import StateGraph

from handrail.graph.nodes.fallback import fallback
from handrail.graph.nodes.guardrail import guardrail
from handrail.graph.nodes.human_interrupt import human_interrupt
from handrail.graph.nodes.intake import intake
from handrail.graph.nodes.reason import reason
from handrail.graph.nodes.tool_execute import tool_execute
from handrail.graph.state import Input, Output, State, Turn
from handrail.graph.step import Node, Router, RunContext, as_graph_node


def wire() -> StateGraph[State, RunContext, Input, Output]:
    graph = StateGraph(State, RunContext, input_schema=Input, output_schema=Output)

    def add(node: Node, router: Router) -> None:
        """The router's return type is the edges that Studio draws."""
        edges = get_args(get_type_hints(router)["return"])
        graph.add_node(node.__name__, as_graph_node(node, router), destinations=edges)

    add(intake, after_intake)
    add(reason, after_reason)
    add(guardrail, after_guardrail)
    add(human_interrupt, after_human_interrupt)
    add(tool_execute, after_tool_execute)
    add(fallback, after_fallback)
    return graph.set_entry_point("intake")


def after_intake(turn: Turn) -> Literal["reason", "tool_execute", "fallback"]:
    if turn.behind_ledger:
        return "tool_execute"
    return "fallback" if turn.must_stop else "reason"


def after_reason(turn: Turn) -> Literal["guardrail", "fallback"]:
    return "fallback" if turn.must_stop else "guardrail"


def after_guardrail(
    turn: Turn,
) -> Literal["__end__", "reason", "tool_execute", "human_interrupt", "fallback"]:
    if turn.must_stop:
        return "fallback"
    if turn.open_calls:
        return "human_interrupt" if turn.is_paused else "tool_execute"
    return "__end__" if turn.ended else "reason"


def after_human_interrupt(turn: Turn) -> Literal["tool_execute", "human_interrupt", "fallback"]:
    if turn.must_stop:
        return "fallback"
    return "human_interrupt" if turn.is_paused else "tool_execute"


def after_tool_execute(turn: Turn) -> Literal["reason", "human_interrupt", "fallback", "__end__"]:
    if turn.must_stop:
        return "fallback"
    if turn.open_calls:
        return "human_interrupt"
    return "__end__" if turn.ended else "reason"  # ended: no task is ready to go on


def after_fallback(turn: Turn) -> Literal["__end__"]:
    return "__end__"
