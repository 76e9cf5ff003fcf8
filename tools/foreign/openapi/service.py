"""Sending one request with the requester's credentials, and sorting out how it ended."""

import json
import re
import ssl
import time
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlencode

import httpx

from handrail.storage.clock import seconds_to_wait
from handrail.storage.log import log_error
from handrail.tools.context import ToolContext
from handrail.tools.definition import InvalidArguments
from handrail.tools.errors import BusinessError, Denied, ReportedError, Stale, Unavailable
from handrail.tools.foreign.adoption import as_data
from handrail.tools.foreign.credentials import Secrets, without_credentials
from handrail.tools.foreign.nulls import is_empty
from handrail.tools.foreign.openapi.body import is_json, kind_of
from handrail.tools.foreign.openapi.operation import Given, Operation
from handrail.tools.foreign.text import plain_text, shortened
from handrail.tools.words import sentence

Headers = Mapping[str, str] | Callable[[ToolContext], Mapping[str, str]]

MAX_RESPONSE_BYTES = 5_000_000
_MAX_ERROR_CHARS = 500
_MAX_READ_WAIT = 5
# Connecting gives up well before the tool's timeout, while it is certain that nothing was sent.
_TIMEOUT = httpx.Timeout(300, connect=5)
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:(?:[!-~](?:[ -~]*[!-~])?)?", re.ASCII)


class TooLarge(Exception):
    """A body is over its limit."""


class Missing(BusinessError):
    """The service has no such record, or hides it from this person."""


class Gone(Missing):
    """The service says that the record was removed. A 404 may also come from a proxy."""


@dataclass(frozen=True)
class Reply:
    data: Any
    headers: httpx.Headers
    next_page: str | None
    """The address in its `Link` header. It is never requested."""
    status: int
    secrets: Secrets
    is_masked: bool
    """It quoted a credential, so `data` is not quite what the service holds."""

    @property
    def is_linked(self) -> bool:
        """Its `Link` header is about pages, so the lack of a next one means something."""
        return bool(re.search(r'rel="?(next|prev|first|last)', self.headers.get("Link", "")))

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("Content-Type", "").lower()

    @property
    def words(self) -> str:
        """What the service said, as one short line for an error."""
        data = self.secrets.hidden_in_error(self.data)
        if isinstance(data, dict):
            data = {k: v for k, v in data.items() if not (is_empty(v) or k.endswith("url"))}
            is_one_text = len(data) == 1 and isinstance(only := next(iter(data.values())), str)
            data = only if is_one_text else data
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        said = shortened(plain_text(text) if self.is_html else text, _MAX_ERROR_CHARS)
        said = said if data else httpx.codes.get_reason_phrase(self.status)
        return f"{said} (HTTP {self.status})"


class _WithoutQuery(httpx.URL):
    """Written without its query, as httpx logs each request's URL."""

    def __str__(self) -> str:
        return str(self.copy_with(query=None))


@dataclass(frozen=True, repr=False)
class _Login(httpx.Auth):
    """The credentials that are no headers: a login in the server's URL, and keys for the query."""

    server: httpx.URL
    keys: Mapping[str, str]

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        if self.keys:
            query = b"&".join(filter(None, [request.url.query, urlencode(self.keys).encode()]))
            request.url = _WithoutQuery(request.url, query=query)
        basic = httpx.BasicAuth(self.server.username, self.server.password)
        yield from (basic if self.server.userinfo else httpx.Auth()).auth_flow(request)


@dataclass(frozen=True)
class Service:
    headers: Headers = field(repr=False)
    keys: Collection[str] = ()
    """The names that the spec declares as credentials."""
    query_keys: Collection[str] = ()
    """Those of them that go in the query."""

    def credentials(self, context: ToolContext) -> dict[str, str]:
        try:
            headers = dict(self.headers(context) if callable(self.headers) else self.headers)
            if not all(_HEADER.fullmatch(name + ":" + value) for name, value in headers.items()):
                raise ValueError("A header's name or value can't be sent.")
        except (BusinessError, Unavailable):
            raise
        except Exception as error:
            log_error("headers_failed", error, False, trace_id=context.trace_id)
            raise Unavailable(sentence("api.no_credentials")) from None
        return headers

    def read(self, context: ToolContext, operation: Operation, arguments: Given) -> Reply:
        """A read waits once, if it is told to and the wait is brief. The ledger retries a write."""
        try:
            return self.send(context, operation, arguments)
        except Unavailable as outage:
            if outage.retry_after is None or outage.retry_after > _MAX_READ_WAIT:
                raise
            time.sleep(outage.retry_after)
        return self.send(context, operation, arguments)

    def send(
        self,
        context: ToolContext,
        operation: Operation,
        arguments: Given,
        write_headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """One request. With `write_headers` it is a write, which a late failure leaves unknown."""
        credentials, content = self.credentials(context), operation.content(arguments)
        # Uncompressed, as proxies change the ETag of what they compress.
        headers = httpx.Headers({"Accept": "application/json, */*", "Accept-Encoding": "identity"})
        if content is not None:
            headers["Content-Type"] = content[0]
        secrets = Secrets(credentials, operation.address, self.keys)
        in_query = {key: credentials.pop(key) for key in self.query_keys if key in credentials}
        headers.update({**credentials, **(write_headers or {})})
        try:
            # A client for each request: no cookie passes from one person to the next, and no
            # write is lost on a kept connection that the server has closed.
            with httpx.stream(
                operation.method,
                without_credentials(operation.address) + operation.target(arguments),
                auth=_Login(httpx.URL(operation.address), in_query),
                headers=headers,
                content=content and content[1],
                timeout=_TIMEOUT,
                verify=_tls(),
            ) as response:
                data = _data(response)
        except _NOT_SENT:
            raise Unavailable(sentence("api.unreachable")) from None
        except httpx.ProtocolError as error:  # it quotes what it could not read
            raise type(error)(secrets.hidden_in_error(str(error))) from None
        except (httpx.InvalidURL, InvalidArguments) as fault:
            raise BusinessError(f"The arguments make no request: {fault}.") from None
        except TooLarge:
            data = f"(over {MAX_RESPONSE_BYTES // 1_000_000} MB, left out)"
            if write_headers is None:
                raise BusinessError(f"The result is too large {data}.", "Ask for less.") from None
        next_page = secrets.hidden(response.links.get("next", {}).get("url"))
        safe, status = secrets.hidden(data), response.status_code
        reply = Reply(safe, response.headers, next_page, status, secrets, safe != data)
        if not response.is_success:
            raise _failure(reply, write_headers)
        return reply


def read_body(response: httpx.Response, max_bytes: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > max_bytes:
            raise TooLarge
    return bytes(content)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _data(response: httpx.Response) -> Any:
    if not (content := read_body(response, MAX_RESPONSE_BYTES)):
        return None
    kind = kind_of(response.headers.get("Content-Type", "text/plain"))
    if is_json(kind):
        with suppress(ValueError, RecursionError):
            return json.loads(content)
    elif not (kind.startswith("text/") or kind.endswith(("xml", "yaml"))):
        return f"({kind}, left out)"
    return as_data(content.decode(response.encoding or "utf-8", errors="replace"))


def _failure(reply: Reply, write_headers: Mapping[str, str] | None) -> Exception:
    status, message = reply.status, reply.words
    wait = seconds_to_wait(reply.headers.get("Retry-After", ""))
    is_throttled = status == 429 or (status == 403 and wait is not None)
    if is_throttled or (status >= 500 and write_headers is None):
        return Unavailable(message, wait)
    if status in (401, 403):
        return Denied(message)
    if status in (404, 410):
        return Missing(message) if status == 404 else Gone(message)
    if status == 412 and "If-Match" in (write_headers or {}):
        return Stale(message)
    # Many services answer a write that worked with a 302 or a 303.
    if status >= 500 or (status in (302, 303) and write_headers is not None):
        return ReportedError(message)
    if status < 400:
        return BusinessError(f"The service sent a redirect, which is not followed (HTTP {status}).")
    return BusinessError(message)
