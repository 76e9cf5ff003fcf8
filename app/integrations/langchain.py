"""Handrail's approvals and guards as middleware for LangChain's `create_agent`.

This file only connects LangChain's hooks to the steps that do the work:

    before_agent      a turn begins, as the person that the runtime names  (langchain_turn.py)
    wrap_model_call   the reply is checked, and gets its receipts          (langchain_replies.py)
    wrap_tool_call    a read runs; a write is only queued                  (langchain_calls.py)
    before_model      queued writes are proposed, and the agent pauses     (langchain_calls.py)
    after_agent       writes and receipts that are left over are handled   (langchain_calls.py)
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NotRequired, TypeVar

from handrail.storage.extras import missing_extra

try:
    from langchain.agents.middleware import (
        AgentMiddleware,
        AgentState,
        ExtendedModelResponse,
        ModelRequest,
        ModelResponse,
        ToolCallRequest,
        hook_config,
    )
    from langchain.agents.middleware.types import PrivateStateAttr
except ImportError as missing:
    raise missing_extra("langchain", "HandrailMiddleware") from missing
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from handrail.graph.agent import Agent
from handrail.integrations.embedded import EmbeddedAgent, signed_in_user
from handrail.integrations.langchain_calls import answer_call, finish, put_back, settle_writes
from handrail.integrations.langchain_replies import Review
from handrail.integrations.langchain_turn import ForeignTurn, Update
from handrail.tools.executor import in_thread, off_loop
from handrail.tools.general import with_ledger_tools

T = TypeVar("T")
ToolAnswer = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    handrail: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]


class _StandIn(BaseTool):
    """What LangChain runs in place of one of Handrail's tools. `answer` takes the whole call."""

    answer: Callable[[Any], ToolMessage]

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> ToolMessage:
        return self._run(input)

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> ToolMessage:
        return await off_loop(self.answer, input)

    def _run(self, call: Any) -> ToolMessage:
        return _wait(self.answer, call)


class HandrailMiddleware(AgentMiddleware[_State, Any, Any]):
    """Gives the model the tools of `agent`, and checks its answers.

    Assign `agent` to a name in a module, so that an approver's process can load its tools.
    `user` names the person behind a run. Other keyword arguments override settings.
    """

    state_schema = _State

    def __init__(
        self,
        agent: Agent | str,
        *,
        user: Callable[[Runtime[Any]], str] = signed_in_user,
        **settings: Any,
    ) -> None:
        self._embedded, self._user = EmbeddedAgent(agent, settings), user

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        return _wait(self._step, ForeignTurn.begin, state)

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        return await off_loop(self._step, ForeignTurn.begin, state)

    @hook_config(can_jump_to=["tools"])
    def before_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        return _wait(self._step, settle_writes, state)

    @hook_config(can_jump_to=["tools"])
    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> Update:
        return await off_loop(self._step, settle_writes, state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        review: Review = _wait(self._step, Review, request.state, request)
        while True:
            response = RunnableLambda(handler).invoke(review.request, review.config())
            if checked := _wait(review.judge, response):
                return checked

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        review: Review = await off_loop(self._step, Review, request.state, request)
        while True:
            response = await RunnableLambda(handler).ainvoke(review.request, review.config())
            if checked := await off_loop(review.judge, response):
                return checked

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolAnswer]
    ) -> ToolAnswer:
        return put_back(request.state, request.tool_call) or handler(self._routed(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolAnswer]]
    ) -> ToolAnswer:
        held = put_back(request.state, request.tool_call)
        return held or await handler(await off_loop(self._routed, request))

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        return _wait(self._step, finish, state)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> Update:
        return await off_loop(self._step, finish, state)

    def _routed(self, request: ToolCallRequest) -> ToolCallRequest:
        """A call of Handrail's tool still passes the middleware that is listed after this one."""
        name = request.tool_call["name"]
        ours = with_ledger_tools(self._embedded.services().agent.tools)
        if all(tool.name != name for tool in ours):
            return request
        answer = partial(self._step, answer_call, request.state)
        return replace(request, tool=_StandIn(name=name, description=name, answer=answer))

    def _step(self, step: Callable[..., T], state: Mapping[str, Any], *args: Any) -> T:
        runtime: Runtime[Any] = get_runtime()
        return step(ForeignTurn(self._embedded, state, lambda: self._user(runtime)), *args)


def _wait(function: Callable[..., T], *args: Any) -> T:
    """`off_loop` for a sync agent, which has no event loop for an async tool to run on."""
    return in_thread(lambda: asyncio.run(off_loop(function, *args)), daemon=False).result()
