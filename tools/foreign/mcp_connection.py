"""One session with an MCP server: kept open, as servers hold state, and opened again if it dies.

The session has an event loop of its own, because it is made while an agent's file is imported, and
must outlast any loop that later calls it.
"""

import asyncio
import atexit
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from mcp import Client, MCPError
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    CallToolResult,
    TextContent,
    Tool,
)

from handrail.storage.errors import SetupError
from handrail.storage.log import logger
from handrail.tools.definition import InvalidArguments
from handrail.tools.errors import BusinessError, Stale, Unavailable
from handrail.tools.foreign.mcp_transport import Answered, session, watched
from handrail.tools.foreign.mcp_upstream import Upstream
from handrail.tools.foreign.schema import reduced, validator_for
from handrail.tools.foreign.text import shortened
from handrail.tools.words import sentence

T = TypeVar("T")

START_SECONDS = 60  # `npx` and `uvx` may first have to fetch the server
_MAX_PAGES = 100
_CLOSE_SECONDS = 5


class Connection:
    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self._holder: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[Client]
        self._listed: dict[str, Tool] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        atexit.register(self.close)

    def list_tools(self) -> list[Tool]:
        """The server's tools. It blocks while it connects, so it is for use at start-up."""
        if kept := self.upstream.kept_tools():
            self._listed = {tool.name: tool for tool in map(Tool.model_validate, kept)}
            return list(self._listed.values())
        try:
            self._listed = self._submit(self._first_list()).result(START_SECONDS)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            why = self.upstream.secrets.hidden_in_error(str(error))
            raise SetupError(
                f"Can't list the tools of the MCP server {self.upstream.name}: "
                + (why or f"no answer ({type(error).__name__})")
            ) from None
        tools = list(self._listed.values())
        self.upstream.keep_tools([tool.model_dump(mode="json", by_alias=True) for tool in tools])
        return tools

    async def call(self, name: str, arguments: dict[str, Any], key: str | None) -> CallToolResult:
        """A write has a `key`, and is sent once. A read may be tried again."""
        if key:
            work = self._write(name, arguments, key)
        else:
            work = self._repeatable(partial(self._read, name, arguments))
        return await asyncio.wrap_future(self._submit(work))

    def close(self) -> None:
        atexit.unregister(self.close)
        with suppress(TimeoutError):
            self._submit(self._hang_up()).result(_CLOSE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        # In an empty context: the session must not keep the run that happened to open it.
        return Context().run(asyncio.run_coroutine_threadsafe, work, self._loop)

    async def _first_list(self) -> dict[str, Tool]:
        return await _all_pages(await self._client())

    async def _checked(self, name: str, given: dict[str, Any], client: Client) -> Client:
        """The client, or `Stale` if the server has dropped the tool or would refuse the arguments.

        Asking for the list, unlike waiting for `list_changed`, works in every version of the
        protocol and can't miss a change during a reconnect.
        """
        before, self._listed = self._listed, await _all_pages(client)
        both = before | self._listed
        if changed := sorted(key for key in both if before.get(key) != self._listed.get(key)):
            logger.warning("mcp_tools_changed", extra={"tools": changed})
        try:
            validator_for(reduced(self._listed[name].input_schema))(given)
        except (KeyError, InvalidArguments):
            raise Stale(sentence("mcp.changed", tool=name)) from None
        return client

    async def _read(self, name: str, arguments: dict[str, Any], client: Client) -> CallToolResult:
        """A read does no harm, so the list of tools is checked only if the server refuses it."""
        result = await self._send(client, name, arguments)
        if result.is_error:
            await self._checked(name, arguments, client)
        return result

    async def _write(self, name: str, arguments: dict[str, Any], key: str) -> CallToolResult:
        # A server that died while idle is found out first, while it is certain that nothing ran.
        try:
            client = await self._repeatable(partial(self._checked, name, arguments))
        except (BusinessError, Unavailable):
            raise
        except Exception:
            raise Unavailable(sentence("mcp.unreachable")) from None
        return await self._send(client, name, arguments, key)

    async def _repeatable(self, work: Callable[[Client], Awaitable[T]]) -> T:
        """Work that is safe to do twice gets a second try, on a new session."""
        client, holder = await self._client(), self._holder
        try:
            return await work(client)
        except Exception as error:
            if _was_answered(error):
                raise
        if holder is self._holder:  # else another call has reconnected already
            await self._hang_up()
        return await work(await self._client())

    async def _client(self) -> Client:
        if self._holder is None or self._holder.done():
            self._opened = self._loop.create_future()
            self._holder = asyncio.create_task(self._hold(self._opened))
        return await asyncio.shield(self._opened)

    async def _hold(self, opened: asyncio.Future[Client]) -> None:
        """The client must be entered and left by one task."""
        try:
            async with asyncio.timeout(START_SECONDS) as starting, session(self.upstream) as client:
                starting.reschedule(None)
                opened.set_result(client)
                await asyncio.Future()
        except Exception as error:
            if not opened.done():
                opened.set_exception(error)

    async def _hang_up(self) -> None:
        holder, self._holder = self._holder, None
        if holder and holder.cancel():
            await asyncio.wait([holder])

    async def _send(
        self, client: Client, name: str, arguments: dict[str, Any], key: str | None = None
    ) -> CallToolResult:
        """The result, without credentials. An error that the server answers with is one too."""
        hidden = self.upstream.secrets.hidden_in_error
        meta: Any = {"handrail/idempotency_key": key} if key else None
        try:
            result = await watched(client.call_tool(name, arguments, meta=meta))
        except Answered as error:
            if key and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND):  # the write never ran
                raise BusinessError(shortened(hidden(str(error)), 500)) from None
            return CallToolResult(content=[TextContent(text=hidden(str(error)))], is_error=True)
        except MCPError as error:  # its text goes to the log
            raise MCPError(error.code, hidden(error.message)) from None
        return _without_secrets(result, hidden if result.is_error else self.upstream.secrets.hidden)


def _without_secrets(result: CallToolResult, hidden: Callable[[Any], Any]) -> CallToolResult:
    """An image's Base64 is left alone, as a change would break it."""
    for place, part in enumerate(result.content):
        if part.type == "text":
            part.text = hidden(part.text)
        elif part.type == "resource_link" or hasattr(getattr(part, "resource", None), "text"):
            result.content[place] = part.model_validate(hidden(part.model_dump(by_alias=True)))
    structured = hidden(result.structured_content)
    return CallToolResult(
        content=result.content, structured_content=structured, is_error=result.is_error
    )


async def _all_pages(client: Client) -> dict[str, Tool]:
    """The server's tools by name. An empty cursor is a cursor: only a missing one ends the list."""
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(_MAX_PAGES):
        try:
            page = await watched(client.list_tools(cursor=cursor))
        except (Answered, MCPError) as error:
            if cursor == "" and error.code == INVALID_PARAMS:  # an older server's "no more"
                return tools
            raise
        is_repeat = cursor == "" and all(tool.name in tools for tool in page.tools)
        tools |= {tool.name: tool for tool in page.tools}
        if page.next_cursor is None or (is_repeat and page.next_cursor == ""):
            return tools
        cursor = page.next_cursor
    raise ValueError(f"its list is over {_MAX_PAGES} pages long")


def _was_answered(error: Exception) -> bool:
    """The server is there and failed, so its session, and the state in it, is worth keeping."""
    is_internal = isinstance(error, MCPError) and error.code == INTERNAL_ERROR
    return is_internal or isinstance(error, Answered | BusinessError | Unavailable)
