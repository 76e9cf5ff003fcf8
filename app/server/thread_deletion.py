"""Makes LangGraph's `DELETE /threads/ID` remove Handrail's record of the conversation too."""

import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail.checkpoints.errors import HandrailError, NotFound
from handrail.server.access.refusals import refusal_for
from handrail.server.runs import delete_thread, own_thread

_THREAD = re.compile(r"/threads/([0-9a-f-]{36})", re.IGNORECASE)


class ThreadDeletion:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = scope.get("method") == "DELETE" and _THREAD.fullmatch(scope["path"])
        # A call from Handrail itself has no caller. It is the one that deletes the server's copy.
        if not (named and hasattr((request := Request(scope)).state, "caller")):
            return await self._app(scope, receive, send)
        answer: ASGIApp = Response(status_code=204)
        try:
            await delete_thread(request, await own_thread(request, named[1].lower()))
        except NotFound:  # it never had a turn, or is not the caller's: the server knows which
            answer = self._app
        except HandrailError as refusal:
            answer = refusal_for(refusal)
        await answer(scope, receive, send)
