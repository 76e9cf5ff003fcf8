"""A LangGraph client that calls this very server, in the process, with an internal token.

The SDK's in-process client skips sign-in, so the graph would see no user; and httpx's transport
holds a response back until its end, so progress would come too late.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from langgraph_sdk.client import LangGraphClient
from langgraph_sdk.errors import APIStatusError
from starlette.types import ASGIApp, Message

from handrail.server.access import internal_tokens
from handrail.server.access.refusals import TooOften
from handrail.storage.errors import Conflict, HandrailError, InputError, NotAllowed, NotFound
from handrail.storage.log import log_error

_REFUSALS = {400: InputError, 403: NotAllowed, 404: NotFound, 409: Conflict, 422: InputError}
_calls: set[asyncio.Task[None]] = set()  # the loop keeps no hold on a task


@asynccontextmanager
async def calling(app: ASGIApp, identity: str, *permissions: str) -> AsyncIterator[LangGraphClient]:
    """A client that acts as this person. What the server refuses is raised as Handrail's error."""
    headers = {"Authorization": internal_tokens.issue(identity, permissions)}
    http = httpx.AsyncClient(
        transport=_Transport(app), base_url="http://localhost", headers=headers, trust_env=False
    )
    try:
        async with LangGraphClient(http) as client:
            yield client
    except APIStatusError as error:
        if error.status_code == 429:
            raise TooOften(error.message, int(error.response.headers["Retry-After"])) from None
        raise _REFUSALS.get(error.status_code, HandrailError)(error.message) from None


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        call = _Call(await request.aread())
        _calls.add(task := asyncio.create_task(call.run(self._app, request)))
        task.add_done_callback(_calls.discard)
        start = await call.sent.get()
        if start is None:
            raise HandrailError("The server gave no answer. Its log says why.")
        return httpx.Response(start["status"], headers=start.get("headers"), stream=call)


class _Call(httpx.AsyncByteStream):
    def __init__(self, body: bytes) -> None:
        self.sent: asyncio.Queue[Message | None] = asyncio.Queue()
        self._unread: list[Message] = [{"type": "http.request", "body": body}]
        self._closed = asyncio.Event()

    async def run(self, app: ASGIApp, request: httpx.Request) -> None:
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "path": request.url.path,
            "raw_path": request.url.raw_path.partition(b"?")[0],
            "query_string": request.url.query,
            "root_path": "",
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            "client": ("127.0.0.1", 0),
            "server": ("localhost", 80),
        }
        try:
            await app(scope, self._receive, self.sent.put)
        except Exception as error:
            log_error("internal_call_failed", error, False)
        finally:
            self.sent.put_nowait(None)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while message := await self.sent.get():
            yield message.get("body", b"")

    async def aclose(self) -> None:
        self._closed.set()

    async def _receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        await self._closed.wait()
        return {"type": "http.disconnect"}
