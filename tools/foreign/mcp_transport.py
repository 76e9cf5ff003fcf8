"""Opening a session with an MCP server: over a pipe, Streamable HTTP, or the older HTTP+SSE.

The SDK keeps a reply's HTTP status to itself, and the status says whether a call ran. So each
request is `watched`, and a hook on the HTTP client tells its watcher.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TextIO, TypeVar, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, PARSE_ERROR, REQUEST_TIMEOUT

from handrail.storage.clock import seconds_to_wait
from handrail.tools.errors import Denied, Unavailable
from handrail.tools.foreign.mcp_upstream import Upstream
from handrail.tools.words import sentence

T = TypeVar("T")

# No cache, or the check before a write would not reach the server. And no check of results, which
# would report a write that worked as failed.
_client = partial(Client, cache=None, validate_tool_results=False)
_NOT_RUN = (401, 403, 429)
_MESSAGE_TYPES = ("application/json", "text/event-stream")

_first_reply: ContextVar[asyncio.Future[httpx2.Response]] = ContextVar("first_reply")


class Answered(Exception):
    """The server itself answered a request with this error, so its session is in good order."""

    def __init__(self, error: MCPError) -> None:
        super().__init__(error.message)
        self.code = error.code


@asynccontextmanager
async def session(upstream: Upstream) -> AsyncIterator[Client]:
    async with AsyncExitStack() as exits:
        if isinstance(upstream.server, str):
            yield await _over_http(upstream.server, dict(upstream.headers), exits)
            return
        command, *args = map(str, upstream.server)
        started = StdioServerParameters(command=command, args=args, env=dict(upstream.env))
        # The real stderr: a notebook's or a test runner's stand-in has no file behind it.
        piped = stdio_client(started, errlog=cast(TextIO, sys.__stderr__))
        yield await exits.enter_async_context(_client(piped))


async def watched(request: Coroutine[Any, Any, T]) -> T:
    """One request. Raises `Denied` or `Unavailable` if HTTP turned it away before it ran."""
    reply: asyncio.Future[httpx2.Response] = asyncio.get_running_loop().create_future()
    watching = _first_reply.set(reply)
    try:
        async with asyncio.timeout(None) as giving_up:
            # Over HTTP+SSE, the SDK would go on waiting for the answer to a request that failed.
            def give_up_soon(_: object) -> None:
                if reply.result().is_error:
                    giving_up.reschedule(asyncio.get_running_loop().time() + 1)

            reply.add_done_callback(give_up_soon)
            try:
                return await request
            finally:
                reply.remove_done_callback(give_up_soon)
    except (MCPError, TimeoutError) as error:
        response = reply.result() if reply.done() else None
        if response and response.status_code in _NOT_RUN:
            raise _refusal(response) from None
        if isinstance(error, MCPError) and _is_servers_own(error, response):
            raise Answered(error) from None
        raise
    finally:
        _first_reply.reset(watching)


def _is_servers_own(error: MCPError, response: httpx2.Response | None) -> bool:
    """The SDK makes errors of its own for a lost connection, a lost session or a proxy's page."""
    if error.code in (CONNECTION_CLOSED, REQUEST_TIMEOUT, PARSE_ERROR):
        return False
    if response is None or "text/event-stream" not in response.request.headers.get("accept", ""):
        return True  # it came through a pipe, or through the stream of HTTP+SSE
    has_session = "mcp-session-id" in response.request.headers
    is_message = response.headers.get("content-type", "").lower().startswith(_MESSAGE_TYPES)
    return is_message and response.status_code in ((200,) if has_session else (200, 400, 404))


async def _over_http(url: str, headers: dict[str, str], exits: AsyncExitStack) -> Client:
    last = httpx2.Response(0)

    async def note(response: httpx2.Response) -> None:
        nonlocal last
        last, reply = response, _first_reply.get(None)
        if reply and not (reply.done() or response.is_redirect):
            reply.set_result(response)

    def http(**_: Any) -> httpx2.AsyncClient:
        """A client with no timeout, as the tool's own applies."""
        return httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note]})

    streamable = streamable_http_client(url, http_client=await exits.enter_async_context(http()))
    older = _client(sse_client(url, httpx_client_factory=cast(Any, http)), mode="legacy")
    for client in (_client(streamable), older):
        try:
            return await exits.enter_async_context(client)
        except Exception:
            if last.status_code in _NOT_RUN:
                raise _refusal(last) from None
            if not last.is_client_error:
                raise
    raise ConnectionError(f"it speaks no MCP at that address (HTTP {last.status_code})")


def _refusal(response: httpx2.Response) -> Exception:
    status, wait = response.status_code, seconds_to_wait(response.headers.get("Retry-After", ""))
    words = sentence("mcp.turned_away", status=status)
    return Unavailable(words, wait) if status == 429 else Denied(words)
