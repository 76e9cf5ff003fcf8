"""Any OpenAI-compatible endpoint, through langchain-openai."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import openai
import pydantic_core
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompt_values import ChatPromptValue
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.constants import TAG_NOSTREAM
from pydantic import Field, SecretStr

from handrail.checkpoints.sql import to_json
from handrail.graph.model.exchange import ModelFailure, Reply, Request
from handrail.graph.model.faults import failure_of
from handrail.graph.model.profiles import Profile
from handrail.graph.model.replies import read_reply, read_stream

_UNSEEN: RunnableConfig = {"tags": [TAG_NOSTREAM]}  # a reply is a draft until the guardrail
# All goes in extra_body: the SDK would otherwise walk every message to check its type.
_NOTHING = ChatPromptValue(messages=[])


class _Verbatim(ChatOpenAI):
    """Passes replies on unparsed.

    The stock parser repairs arguments that were cut off (order 123 for 12345), raises on
    arguments sent as an object, and drops `reasoning_content`.
    """

    unsent_headers: dict[str, Any] = Field(default_factory=dict, exclude=True)

    async def _agenerate(self, *_: Any, **options: Any) -> ChatResult:
        sdk = self.root_async_client
        raw: Any = await sdk.post(
            f"{sdk.base_url}chat/completions",
            # Ready-made JSON, or the SDK walks the whole history twice, and the reply once.
            content=_encoded({"model": self.model_name, **options["extra_body"]}),
            cast_to=object,
            options={"headers": self.unsent_headers},
        )
        if not isinstance(raw, dict):
            raise ValueError("The response is not JSON.")
        if raw.get("error") or not raw.get("choices"):
            raise ValueError(raw.get("error") or "The response holds no choices.")
        message = AIMessage("", response_metadata={"raw": [raw]})
        return ChatResult(generations=[ChatGeneration(message=message)])

    _agenerate_with_cache = _agenerate  # no looking for a global cache of replies first

    def _get_invocation_params(self, stop: Any = None, **options: Any) -> dict[str, Any]:
        """For traces. The stock one lists settings that `extra_body` overrides, and slowly."""
        return {"model": self.model_name, "_type": self._llm_type, **options}

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: Any
    ) -> ChatGenerationChunk:
        message = AIMessageChunk(content="", response_metadata={"raw": [chunk]})
        return ChatGenerationChunk(message=message)


@dataclass(kw_only=True)
class OpenAICompatibleModel:
    model: str
    base_url: str
    api_key: str = field(repr=False)
    profile: Profile
    temperature: float = 0.1
    max_output_tokens: int = 1024
    stream: bool = False
    _client: tuple[asyncio.AbstractEventLoop, _Verbatim] | None = field(default=None, repr=False)

    async def prepare(self) -> None:
        await self._chat()

    async def complete(self, request: Request) -> Reply:
        chat = await self._chat()
        body = self._body(request)
        try:
            if self.stream:
                chunks = chat.astream(_NOTHING, _UNSEEN, extra_body=body, stream_usage=True)
                return read_stream(
                    [
                        raw
                        async for chunk in chunks
                        for raw in chunk.response_metadata.get("raw", ())
                    ]
                )
            message = await chat.ainvoke(_NOTHING, _UNSEEN, extra_body=body)
            [raw] = message.response_metadata["raw"]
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

    async def _chat(self) -> _Verbatim:
        """A connection pool works only on the loop that opened it."""
        loop = asyncio.get_running_loop()
        client = self._client
        if client is None or client[0] is not loop:
            client = self._client = (loop, await asyncio.to_thread(self._connect))
        return client[1]

    def _connect(self) -> _Verbatim:
        chat = _Verbatim(
            model=self.model,
            base_url=self.base_url,
            api_key=SecretStr(self.api_key or "none"),
            max_retries=0,  # retries, like the timeout, are the graph's: two layers would multiply
            stream_chunk_timeout=None,
            disable_streaming=not self.stream,
            use_responses_api=False,
            http_async_client=openai.DefaultAsyncHttpxClient(),
        )
        # A provider has no use for the SDK's notes on itself and this machine.
        unsent = [
            *chat.root_async_client.platform_headers(),
            "X-Stainless-Async",
            "x-stainless-retry-count",
        ]
        chat.unsent_headers = dict.fromkeys(unsent, openai.omit)
        return chat


def _encoded(body: dict[str, Any]) -> bytes:
    try:
        return pydantic_core.to_json(body)
    except pydantic_core.PydanticSerializationError:  # half a character, as in a damaged prompt
        return to_json(body).encode(errors="replace")
