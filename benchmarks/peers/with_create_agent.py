"""LangChain's `create_agent`, with its approval middleware and the SQLite saver."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent, middleware
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from shop import MAX_ROUNDS, ROLE, Outcome, Setup, Shop

WRITE = "cancel_order"


@dataclass
class Desk:
    graph: Any

    async def ask(self, thread: str, text: str) -> Outcome:
        return await self._run(thread, {"messages": [{"role": "user", "content": text}]})

    async def decide(self, thread: str, rejection: str | None) -> Outcome:
        state = await self.graph.aget_state({"configurable": {"thread_id": thread}})
        decision = {"type": "reject", "message": rejection} if rejection else {"type": "approve"}
        decisions = [decision for pause in state.interrupts for _ in pause.value["action_requests"]]
        return await self._run(thread, Command(resume={"decisions": decisions}))

    async def _run(self, thread: str, given: Any) -> Outcome:
        state = await self.graph.ainvoke(given, {"configurable": {"thread_id": thread}})
        return Outcome(str(state["messages"][-1].text), "__interrupt__" in state)


@asynccontextmanager
async def open_desk(setup: Setup) -> AsyncIterator[Desk]:
    shop = Shop(setup.folder)

    def objection_to(request: middleware.ToolCallRequest) -> str | None:
        call = request.tool_call
        return shop.objection(call["args"].get("order_no")) if call["name"] == WRITE else None

    @middleware.wrap_tool_call
    async def may_cancel(request: middleware.ToolCallRequest, run: Any) -> Any:
        if objection := objection_to(request):
            return ToolMessage(objection, tool_call_id=request.tool_call["id"])
        return await run(request)

    switches = [middleware.HumanInTheLoopMiddleware({WRITE: True})]
    if setup.hardened:
        asking = {"allowed_decisions": ["approve", "reject"], "when": lambda r: not objection_to(r)}
        switches = [
            middleware.HumanInTheLoopMiddleware({WRITE: asking}),
            middleware.ToolCallLimitMiddleware(tool_name=WRITE, run_limit=1),
            may_cancel,
            middleware.ModelCallLimitMiddleware(run_limit=MAX_ROUNDS, exit_behavior="end"),
            middleware.ModelRetryMiddleware(max_retries=1, on_failure="continue"),
            middleware.ToolErrorMiddleware(lambda *_: "The tool is unavailable."),
            middleware.ContextEditingMiddleware(
                edits=[middleware.ClearToolUsesEdit(trigger=10_000, keep=0)]
            ),
        ]
    model = ChatOpenAI(model="scripted", base_url=setup.model_url, api_key="none")
    tools = [*shop.reads, shop.cancel_order]
    async with AsyncSqliteSaver.from_conn_string(str(setup.folder / "storage/threads.db")) as saver:
        yield Desk(
            create_agent(model, tools, system_prompt=ROLE, middleware=switches, checkpointer=saver)
        )
