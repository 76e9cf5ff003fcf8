"""Any OpenAI-compatible endpoint, through OpenAI's SDK.

Replies are read unparsed. LangChain's parser repairs arguments that were cut off (order 123 for
12345), raises on arguments sent as an object, and drops `reasoning_content`.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import openai

from handrail.checkpoints.sql import to_json
from handrail.graph.model.exchange import ModelFailure, Reply, Request
from handrail.graph.model.faults import failure_of
from handrail.graph.model.profiles import Profile
from handrail.graph.model.replies import read_reply, read_stream, text_in
from handrail.graph.model.tracing import traced


@dataclass(kw_only=True)
class OpenAICompatibleModel:
    model: str
    base_url: str
    api_key: str = field(repr=False)
    profile: Profile
    temperature: float = 0.1
    max_output_tokens: int = 1024
    stream: bool = False
    _client: tuple[asyncio.AbstractEventLoop, openai.AsyncOpenAI] | None = field(
        default=None, repr=False
    )

    async def prepare(self) -> None:
        await self._sdk()

    async def complete(self, request: Request) -> Reply:
        return await traced(self.model, request, self._complete)

    async def _complete(self, request: Request) -> Reply:
        sdk, body = await self._sdk(), {"model": self.model, **self._body(request)}
        streams = self.stream or request.on_text is not None
        if streams:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        try:
            raw: Any = await sdk.post(
                "chat/completions",
                content=to_json(body).encode(
                    errors="replace"
                ),  # a prompt may hold half a character
                cast_to=object,
                stream=streams,
                stream_cls=openai.AsyncStream[object],
            )
            if streams:
                chunks = []
                async with raw:
                    async for chunk in raw:
                        chunks.append(chunk)
                        if request.on_text and (text := text_in(chunk)):
                            request.on_text(text)
                return read_stream(chunks)
            if not isinstance(raw, dict):
                raise ValueError("The response is not JSON.")
            if raw.get("error") or not raw.get("choices"):
                raise ValueError(raw.get("error") or "The response holds no choices.")
            return read_reply(raw["choices"][0], raw.get("usage"))
        except ModelFailure:
            raise
        except Exception as error:
            raise failure_of(error, self.profile, self.api_key) from None

    def _body(self, request: Request) -> dict[str, Any]:
        profile = self.profile
        messages = request.messages
        if profile.wants_reasoning_back:  # on every call, though only this turn's is kept
            messages = [
                {"reasoning_content": "", **m} if "tool_calls" in m else m for m in messages
            ]
        else:
            messages = [{k: v for k, v in m.items() if k != "reasoning_content"} for m in messages]
        body = {
            "messages": messages,
            profile.output_limit_field: self.max_output_tokens,
            **profile.options,
        }
        if not (profile.without_temperature and profile.without_temperature.match(self.model)):
            body["temperature"] = self.temperature
        if request.tools:
            body |= {"tools": [tool.wire for tool in request.tools], **profile.options_with_tools}
        return {**body, **request.provider_options}

    async def _sdk(self) -> openai.AsyncOpenAI:
        """A connection pool works only on the loop that opened it."""
        loop = asyncio.get_running_loop()
        client = self._client
        if client is None or client[0] is not loop:
            client = self._client = (loop, await asyncio.to_thread(self._connect))
        return client[1]

    def _connect(self) -> openai.AsyncOpenAI:
        sdk = openai.AsyncOpenAI(
            base_url=self.base_url,
            api_key=self.api_key or "none",
            max_retries=0,  # retries, like the timeout, are the graph's: two layers would multiply
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(),
        )
        sdk.platform_headers()  # it reads files the first time, so not on the loop
        return sdk
