"""Makes LangGraph's `DELETE /threads/ID` remove Handrail's record of the conversation too."""

import asyncio
import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail.server.access import internal_tokens
from handrail.server.access.refusals import refusal_for
from handrail.server.loopback import calling
from handrail.server.runs import delete_thread, own_thread
from handrail.storage.errors import HandrailError, NotFound

_THREAD = re.compile(r"/threads/([0-9a-f-]{36})", re.IGNORECASE)


class ThreadDeletion:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._one_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = scope.get("method") == "DELETE" and _THREAD.fullmatch(scope["path"])
        if not named:
            return await self._app(scope, receive, send)
        request, thread_id = Request(scope), named[1].lower()
        if hasattr(request.state, "caller"):  # else it is Handrail's own call, from `delete_thread`
            try:
                await delete_thread(request, await own_thread(request, thread_id))
                return await Response(status_code=204)(scope, receive, send)
            except NotFound:
                pass  # it never had a turn, or is not the caller's: the server knows which
            except HandrailError as refusal:
                return await refusal_for(refusal, request)(scope, receive, send)
        # The development server answers 500 if it holds no thread. With two deletions at once it
        # fails too, or removes a thread that neither named.
        async with self._one_at_a_time:
            is_missing = await _is_missing(request, thread_id)
            answer = (
                refusal_for(NotFound("Thread not found."), request) if is_missing else self._app
            )
            await answer(scope, receive, send)


async def _is_missing(request: Request, thread_id: str) -> bool:
    user = internal_tokens.read(request.headers["authorization"])  # the internal token, by now
    assert user
    try:
        async with calling(request.app, user.identity, *user.permissions) as client:
            await client.threads.get(thread_id)
    except HandrailError as refusal:
        return isinstance(refusal, NotFound)
    return False
