"""The floor: a LangGraph loop of two nodes, with no guard, approval or audit, saved once a turn."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from shop import ROLE, Outcome, Setup, Shop


@dataclass
class Desk:
    graph: Any

    async def ask(self, thread: str, text: str) -> Outcome:
        config = {"configurable": {"thread_id": thread}}
        state = await self.graph.ainvoke({"messages": [text]}, config, durability="exit")
        return Outcome(str(state["messages"][-1].text))


@asynccontextmanager
async def open_desk(setup: Setup) -> AsyncIterator[Desk]:
    shop = Shop(setup.folder)
    tools = [*shop.reads, shop.cancel_order]
    model = ChatOpenAI(model="scripted", base_url=setup.model_url, api_key="none").bind_tools(tools)

    async def reason(state: MessagesState) -> dict[str, Any]:
        return {"messages": [await model.ainvoke([("system", ROLE), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node(reason).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "reason").add_conditional_edges("reason", tools_condition)
    graph.add_edge("tools", "reason")
    async with AsyncSqliteSaver.from_conn_string(str(setup.folder / "storage/threads.db")) as saver:
        yield Desk(graph.compile(saver))
