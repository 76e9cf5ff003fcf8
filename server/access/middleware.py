"""The check on every request: to the console, to the JSON API and to LangGraph's own API.

A route needs a caller unless `_PUBLIC` names it, so a new route is closed from the start.
"""

import re

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from handrail.graph.auth import WAKE_ONLY
from handrail.server.access import agent_api, discovery, internal_tokens, replays
from handrail.server.access.callers import SignIn
from handrail.server.access.limits import RateLimit, read_body, read_json
from handrail.server.access.origins import check_is_local
from handrail.server.access.refusals import OPENAI, NotSignedIn, refusal_for
from handrail.server.config import cors_options
from handrail.server.hosting import served_extensions
from handrail.storage.errors import HandrailError, InputError
from handrail.storage.sql import to_json
from handrail.tools.executor import off_loop

_PUBLIC = re.compile(
    rf"(GET|HEAD) /(ok|livez|readyz|console(/.*)?)?|GET {re.escape(discovery.METADATA)}(/.*)?"
)
_SIGNING_IN = re.compile("(POST|DELETE) /api/session|GET /api/session/oidc(/start|/callback|/end)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; object-src 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Access:
    """One server's sign-in and its counts. The app's lifespan makes it."""

    def __init__(self, sign_in: SignIn) -> None:
        self.sign_in = sign_in
        self._requests = RateLimit(sign_in.settings.requests_per_minute, "requests")
        self.turns = RateLimit(sign_in.settings.turns_per_minute, "turns")
        self._largest_bodies = [
            (compile_path(f"/{route}")[0], size)  # without the slash, it would be read as a host
            for extension in served_extensions().values()
            for route, size in extension.largest_bodies.items()
        ]

    async def admit(self, request: Request) -> bytes | None:
        """Returns the body if it had to read it, and leaves the caller in `request.state`."""
        is_sample, path = self.sign_in.workspace.is_sample, request.scope["path"]
        route = f"{request.method} {path}"
        if is_sample:
            check_is_local(request, self.sign_in.settings.allowed_origins)
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise InputError("An address can't hold a NUL character.")
        if _PUBLIC.fullmatch(route):
            return None
        if ours := internal_tokens.read(request.headers.get("authorization")):
            identity = ours.identity
        elif _SIGNING_IN.fullmatch(route):
            self._requests.spend(identity := _address_of(request))
        else:
            self._requests.spend(identity := await self._identify(request))
        sizes = (size for pattern, size in self._largest_bodies if pattern.match(f"/{route}"))
        body = await read_body(request, max([self.sign_in.settings.max_body_bytes, *sizes]))
        sent = read_json(body)
        if not (is_sample or path.startswith("/api/")):
            agent_api.check_is_offered(request, sent)
        if route == f"POST {OPENAI}chat/completions":
            self.turns.spend(identity)
        if agent_api.starts_a_run(request) and not (ours and WAKE_ONLY in ours.permissions):
            self.turns.spend(identity)
            if not is_sample and replays.names_a_checkpoint(sent):
                body = to_json(await replays.without_checkpoint(request, identity, sent)).encode()
                MutableHeaders(scope=request.scope)["content-length"] = str(len(body))
        return body

    async def _identify(self, request: Request) -> str:
        try:
            caller = await off_loop(self.sign_in.caller_of, request)
        except NotSignedIn:
            # Only failures count against an address, so nobody can lock out those who share it.
            self._requests.spend(_address_of(request))
            raise
        request.state.caller = caller
        headers = MutableHeaders(scope=request.scope)
        del headers["x-api-key"], headers["x-auth-scheme"]
        headers["authorization"] = caller.as_internal_token()
        return caller.person.identity


class AccessMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":  # no browser asks before it opens one to another site
            return await WebSocketClose()(scope, receive, send)
        sign_in: SignIn = scope["app"].state.access.sign_in
        # The development server's own CORS layer is inside ours, so a page couldn't read a refusal.
        options = cors_options(sign_in.settings)
        cors = CORSMiddleware(self._admit, **options, allow_private_network=True)
        await cors(scope, receive, _with_headers(send, Request(scope), sign_in.workspace.is_sample))

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        access: Access = request.app.state.access
        try:
            body = await access.admit(request)
        except HandrailError as refusal:
            response = refusal_for(refusal, request)
            if isinstance(refusal, NotSignedIn):
                response.headers["WWW-Authenticate"] = discovery.challenge(access.sign_in, request)
            return await response(scope, receive, send)
        except ClientDisconnect:
            return None
        await self._app(scope, receive if body is None else _replaying(body, receive), send)


def _address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _with_headers(send: Send, request: Request, is_sample: bool) -> Send:
    path = request.scope["path"]
    added = {**_HEADERS, "Cache-Control": "no-cache" if path.startswith("/console") else "no-store"}
    if is_sample and path == "/docs":  # LangGraph's own page, which loads a script from the web
        del added["Content-Security-Policy"]
    if request.scope["scheme"] == "https":
        added["Strict-Transport-Security"] = "max-age=31536000"

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in added.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers
