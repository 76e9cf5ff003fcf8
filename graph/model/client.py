"""Any OpenAI-compatible Chat Completions endpoint.

Replies are read as plain JSON. LangChain's parser repairs arguments that were cut off (order 123
for 12345), raises on arguments sent as an object, and drops `reasoning_content`. OpenAI's SDK would
add a tenth to a turn's CPU.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import httpx2

from handrail.graph.model.exchange import ATTACHED, LANGCHAIN, Reply, Request
from handrail.graph.model.faults import ProviderError
from handrail.graph.model.hosted import HostedModel, Outgoing
from handrail.graph.model.profiles import address_of
from handrail.graph.model.replies import read_reply, read_stream, text_in
from handrail.graph.model.tracing import traced
from handrail.storage.sql import to_json

# For a key that belongs to several accounts. OpenAI's own clients read these variables too.
_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_CLOSING_SECONDS = 0.25
_REQUESTS_PER_CLIENT = 8


class _Clients:
    """Lends HTTP clients, each to a few requests at a time.

    A client looks through all its connections twice for each request. With one client for 200
    conversations, that took a seventh of their CPU.
    """

    def __init__(self, headers: dict[str, str]) -> None:
        self._new = partial(
            httpx2.AsyncClient,
            headers=headers,
            verify=httpx2.create_ssl_context(),  # shared, as making one reads files
            timeout=None,  # the timeout, like the retries, is the graph's
            follow_redirects=True,
            event_hooks={"request": [aconfine_key]},
        )
        self._free = [self._new()] * _REQUESTS_PER_CLIENT

    @contextmanager
    def borrowed(self) -> Iterator[httpx2.AsyncClient]:
        self._free = self._free or [self._new()] * _REQUESTS_PER_CLIENT
        client = self._free.pop()
        try:
            yield client
        finally:
            self._free.append(client)


@dataclass(kw_only=True)
class OpenAICompatibleModel(HostedModel[_Clients]):
    model: str
    base_url: str
    temperature: float = 0.1
    max_output_tokens: int = 1024

    async def complete(self, request: Request) -> Reply:
        return await traced(self.model, request, super().complete)

    def _connect(self) -> _Clients:
        return _Clients(headers_for(address_of(self.base_url, self.profile, self.api_key)))

    @cached_property
    def _url(self) -> httpx2.URL:
        return url_of(address_of(self.base_url, self.profile, self.api_key), "chat/completions")

    def _fields(self, request: Request) -> dict[str, Any]:
        return {
            self.profile.output_limit_field: self.max_output_tokens,
            "temperature": self.temperature,
            "stream_options": {"include_usage": True},
            **self.profile.options,
            **(self.profile.options_with_tools if request.tools else {}),
        }

    async def _send(self, connection: _Clients, outgoing: Outgoing) -> Reply:
        messages = [_with_attachments(message) for message in outgoing.messages]
        tools = {"tools": outgoing.tools} if outgoing.tools else {}
        body = {"model": self.model, "messages": messages, **tools, **outgoing.fields}
        content = to_json(body).encode(errors="replace")  # a prompt may hold half a character
        with connection.borrowed() as client:
            async with client.stream("POST", self._url, content=content) as response:
                if "stream" in body and response.is_success:
                    return await _streamed_reply(response, outgoing)
                await response.aread()
        whole = body_of(response, "choices")
        return read_reply(whole["choices"][0], whole.get("usage"))


def url_of(address: dict[str, Any], operation: str) -> httpx2.URL:
    return httpx2.URL(f"{address['base_url']}/{operation}", params=address["default_query"] or None)


def headers_for(address: dict[str, Any]) -> dict[str, str]:
    return {
        "Authorization": f"Bearer {address['api_key']}",
        "Content-Type": "application/json",
        **address["default_headers"],
        **{name: value for name, key in _ACCOUNT_HEADERS.items() if (value := os.getenv(key))},
    }


def confine_key(request: httpx2.Request) -> None:
    """A redirect to another origin loses `Authorization`. This hook drops Azure's key with it."""
    if "Authorization" not in request.headers:
        request.headers.pop("api-key", None)


async def aconfine_key(request: httpx2.Request) -> None:
    confine_key(request)


def body_of(response: httpx2.Response, field: str) -> dict[str, Any]:
    """The JSON of a response that holds `field`. Any other response raises, in its own words."""
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if not response.is_success:
        raise ProviderError(body, response)
    if not isinstance(body, dict):
        raise ValueError("The response is not JSON.")
    if body.get("error") or not body.get(field):
        raise ProviderError(body.get("error") or f"The response holds no {field}.")
    return body


async def _streamed_reply(response: httpx2.Response, outgoing: Outgoing) -> Reply:
    response.headers["Content-Type"] = "text/event-stream"  # which some gateways don't say
    chunks, events = [], aiter(httpx2.EventSource(response, max_event_size=None))
    async for event in events:
        if event.data.startswith("[DONE]"):
            break
        if event.data and isinstance(chunk := event.json(), dict):
            if chunk.get("error"):
                raise ProviderError(chunk["error"])
            chunks.append(chunk)
            if text := text_in(chunk):
                outgoing.on_text(text)
    # Only a response that is read to its end leaves its connection open for the next request.
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_CLOSING_SECONDS):
            async for _ in events:
                pass
    return read_stream(chunks)


def _with_attachments(part: dict[str, Any]) -> dict[str, Any]:
    """A message or a call, with what the provider attached back among its own fields."""
    whole = {k: v for k, v in (part[ATTACHED] | part).items() if k not in (ATTACHED, LANGCHAIN)}
    if "tool_calls" in part:
        whole["tool_calls"] = [_with_attachments(call) for call in part["tool_calls"]]
    return whole
