"""pydantic-ai. It has no storage: history stays in memory, or in a file once a thread pauses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import pydantic_ai as ai
from pydantic_ai.capabilities import Hooks, RetryOnModelErrors
from pydantic_ai.messages import repair_messages
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from shop import MAX_ROUNDS, ROLE, TOOL_TIMEOUT, Outcome, Setup, Shop


@dataclass
class Desk:
    agent: ai.Agent[None, Any]
    setup: Setup
    histories: dict[str, list[ai.ModelMessage]] = field(default_factory=dict)

    async def ask(self, thread: str, text: str) -> Outcome:
        history = self._saved(thread) or self.histories.get(thread, [])
        return await self._run(
            thread, text, repair_messages(history) if self.setup.hardened else history
        )

    async def decide(self, thread: str, rejection: str | None) -> Outcome:
        history = self._saved(f"{thread}.paused")
        verdict = ai.ToolDenied(rejection) if rejection else True
        results = ai.DeferredToolResults(
            approvals={call.tool_call_id: verdict for call in history[-1].tool_calls}
        )
        return await self._run(thread, None, history, deferred_tool_results=results)

    def _saved(self, name: str) -> Any:
        if (file := self.setup.folder / name).exists():
            return ai.ModelMessagesTypeAdapter.validate_json(file.read_bytes())

    async def _run(self, thread: str, text: str | None, history: Any, **options: Any) -> Outcome:
        if self.setup.hardened:
            options["usage_limits"] = ai.UsageLimits(request_limit=MAX_ROUNDS)
        result = await self.agent.run(text, message_history=history, **options)
        self.histories[thread] = result.all_messages()
        paused = isinstance(result.output, ai.DeferredToolRequests)
        if (file := self.setup.folder / thread).exists() or paused:
            file.write_bytes(result.all_messages_json())
        if paused:  # kept apart, as repairing the history abandons the open call
            (self.setup.folder / f"{thread}.paused").write_bytes(result.all_messages_json())
        return Outcome("" if paused else result.output, paused)


@asynccontextmanager
async def open_desk(setup: Setup) -> AsyncIterator[Desk]:
    shop = Shop(setup.folder)

    def may_cancel(context: ai.RunContext[None], order_no: str, reason: str = "") -> None:
        if objection := shop.objection(order_no):
            raise ai.ToolFailed(objection)

    async def unavailable(*_: Any, **__: Any) -> str:
        return "The tool is unavailable."

    async def stopped(*_: Any, **__: Any) -> ai.AgentRunResult[str]:
        return ai.AgentRunResult("I had to stop.")

    validator = may_cancel if setup.hardened else None
    tools = [
        *shop.reads,
        ai.Tool(shop.cancel_order, requires_approval=True, args_validator=validator),
    ]
    provider = OpenAIProvider(base_url=setup.model_url, api_key="none")
    switches = {
        "tool_timeout": TOOL_TIMEOUT,
        "capabilities": [
            Hooks(tool_execute_error=unavailable, run_error=stopped),
            RetryOnModelErrors(max_attempts=2),
        ],
    }
    agent = ai.Agent(
        OpenAIChatModel("scripted", provider=provider),
        instructions=ROLE,
        tools=tools,
        output_type=[str, ai.DeferredToolRequests],
        **switches if setup.hardened else {},
    )
    yield Desk(agent, setup)
