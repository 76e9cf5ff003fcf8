"""`create_agent` with `HandrailMiddleware`, and its own two switches for limits and failures."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent, middleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from shop import MAX_ROUNDS, ROLE, TOOL_TIMEOUT, Outcome, Setup, Shop

from handrail import (
    Agent,
    BusinessError,
    Conflict,
    Handrail,
    HandrailMiddleware,
    Preview,
    langchain_tools,
)

CONTEXT = {"user": "zhangsan"}


@dataclass
class Desk:
    graph: Any
    inbox: Handrail
    setup: Setup

    async def ask(self, thread: str, text: str) -> Outcome:
        return await self._run(thread, {"messages": [{"role": "user", "content": text}]})

    async def decide(self, thread: str, rejection: str | None) -> Outcome:
        """In Handrail's inbox. Then the agent is run with no input, to get the receipt."""
        for request in (self.setup.folder / thread).read_text().split():
            try:
                if rejection:
                    await self.inbox.reject(request, user="wangwu", reason=rejection)
                else:
                    await self.inbox.approve(request, user="wangwu")
            except Conflict as refusal:  # it says who decided first
                return Outcome(str(refusal))
        return await self._run(thread, None)

    async def _run(self, thread: str, given: Any) -> Outcome:
        config = {"configurable": {"thread_id": thread}}
        state = await self.graph.ainvoke(given, config, context=CONTEXT)
        for pause in state.get("__interrupt__", ()):
            requests = [request["id"] for request in pause.value["action_requests"]]
            (self.setup.folder / thread).write_text(" ".join(requests))
        return Outcome(str(state["messages"][-1].text), "__interrupt__" in state)


@asynccontextmanager
async def open_desk(setup: Setup) -> AsyncIterator[Desk]:
    shop, home = Shop(setup.folder), setup.folder / "storage"

    def preview(order_no: str) -> Preview:
        if objection := shop.objection(order_no):
            raise BusinessError(objection)
        return Preview(f"Cancel order {order_no}")

    tools = langchain_tools(
        [tool(function) for function in (*shop.reads, shop.cancel_order)],
        read_only=[read.__name__ for read in shop.reads],
        options={"cancel_order": {"preview": preview, "identity": ["order_no"]}},
    )
    agent = Agent(name="shop", tools=tools)
    switches = [
        middleware.ModelCallLimitMiddleware(run_limit=MAX_ROUNDS, exit_behavior="end"),
        middleware.ModelRetryMiddleware(max_retries=1, on_failure="continue"),
        HandrailMiddleware(agent, home=home, tool_timeout=TOOL_TIMEOUT),
    ]
    model = ChatOpenAI(model="scripted", base_url=setup.model_url, api_key="none")
    async with (
        AsyncSqliteSaver.from_conn_string(str(home / "theirs.db")) as saver,
        Handrail(agent, home=home) as inbox,
    ):
        graph = create_agent(model, system_prompt=ROLE, middleware=switches, checkpointer=saver)
        yield Desk(graph, inbox, setup)
