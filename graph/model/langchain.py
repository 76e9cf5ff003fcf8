"""Any LangChain chat model, and through one of them OpenAI's Responses API."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM
from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from handrail.graph.model.client import aconfine_key
from handrail.graph.model.exchange import (
    ATTACHED,
    CACHE_POINT,
    LANGCHAIN,
    Call,
    Fault,
    ModelFailure,
    Reply,
    Request,
    WireMessage,
)
from handrail.graph.model.faults import ProviderError
from handrail.graph.model.hosted import HostedModel, Outgoing
from handrail.graph.model.profiles import address_of
from handrail.graph.model.replies import ended, storable

_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "max_completion_tokens", "num_predict")
_FINISH_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
_PLAIN = ("text", "refusal", "tool_use", "tool_call", "tool_calls", "function_call")


@dataclass(kw_only=True)
class _ThroughLangChain(HostedModel[BaseChatModel]):
    max_output_tokens: int

    @abstractmethod
    def _arguments(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The request's optional fields, as the model takes them."""

    async def _send(self, connection: BaseChatModel, outgoing: Outgoing) -> Reply:
        streams = "stream" in outgoing.fields
        # Otherwise a client's stream mode makes LangChain stream, and repair cut-off arguments.
        model = connection if streams else connection.model_copy(update={"disable_streaming": True})
        bound = model.bind_tools(outgoing.tools) if outgoing.tools else model
        config = RunnableConfig(tags=[TAG_NOSTREAM])  # a reply is a draft until the guardrail
        messages, pieces = _as_langchain(outgoing.messages), list[Any]()
        fields = {name: value for name, value in outgoing.fields.items() if name != "stream"}
        async for piece in bound.astream(messages, config, **self._arguments(fields)):
            pieces.append(piece)
            if streams and piece.text:
                outgoing.on_text(str(piece.text))
        return _read(pieces[0] + pieces[1:] if pieces[1:] else pieces[0])


@dataclass(kw_only=True)
class LangChainModel(_ThroughLangChain):
    """The author's own model, with its own options. Only its output limit is lowered to ours."""

    model: BaseChatModel

    def __post_init__(self) -> None:
        keys = (v for k, v in self.model if isinstance(v, SecretStr) and k.endswith("api_key"))
        self.api_key = next(keys, SecretStr("")).get_secret_value()  # to keep it out of the log

    def _connect(self) -> BaseChatModel:
        most = self.max_output_tokens
        limits = {
            name: own if own and 0 < own < most else most
            for name, own in self.model
            if name in _LIMIT_FIELDS
        }
        return self.model.model_copy(update=limits)

    def _fields(self, request: Request) -> dict[str, Any]:
        return CACHE_POINT if "anthropic" in self.model.get_lc_namespace() else {}

    def _arguments(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: fields[name] for name in CACHE_POINT if name in fields}


@dataclass(kw_only=True)
class ResponsesModel(_ThroughLangChain):
    model: str
    base_url: str
    temperature: float

    def _connect(self) -> BaseChatModel:
        from langchain_openai import ChatOpenAI
        from openai import DefaultAsyncHttpxClient

        model = ChatOpenAI(
            model=self.model,
            **address_of(self.base_url, self.profile, self.api_key),
            use_responses_api=True,
            store=False,  # the thread is ours to keep, so reasoning travels with it, encrypted
            max_retries=0,
            http_async_client=DefaultAsyncHttpxClient(event_hooks={"request": [aconfine_key]}),
        )
        model.root_async_client.platform_headers()  # it reads files the first time
        return model

    def _fields(self, request: Request) -> dict[str, Any]:
        return {
            "max_output_tokens": self.max_output_tokens,
            "temperature": self.temperature,
            "include": ["reasoning.encrypted_content"],
        }

    def _arguments(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"extra_body": fields}


def _read(message: AIMessage) -> Reply:
    notes = message.response_metadata
    if notes.get("error"):
        raise ProviderError(notes["error"])
    finish = (notes.get("incomplete_details") or {}).get("reason")
    finish = finish or next(filter(None, map(notes.get, _FINISH_FIELDS)), None)
    written: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    if isinstance(message, AIMessageChunk):
        written = message.tool_call_chunks  # its `tool_calls` have been repaired
        if not finish and notes.get("model_provider"):  # a home-made model may never name its end
            raise ModelFailure(Fault.UNAVAILABLE, "the stream ended before the reply did")

    blocks = [block for block in message.content if isinstance(block, dict)]
    kinds = {block.get("type") for block in blocks}
    kinds |= {name for name, value in message.additional_kwargs.items() if value}
    original = {
        "content": message.content,
        "additional_kwargs": message.additional_kwargs,
        "response_metadata": {
            k: notes[k] for k in notes.keys() & {"model_provider", "output_version"}
        },
    }
    kept = {"message": original, "ids": [call["id"] for call in written]}
    has_more = bool(kinds.difference(_PLAIN))
    usage: dict[str, Any] = dict(message.usage_metadata or {})
    details = usage.get("input_token_details", {})
    reply = Reply(
        content=storable(str(message.text)),
        calls=[_call(call) for call in written],
        refused="refusal" in kinds,
        attached={LANGCHAIN: storable(to_jsonable_python(kept, fallback=str, bytes_mode="base64"))}
        if has_more
        else {},
        input_tokens=usage.get("input_tokens", 0),
        cached_tokens=details.get("cache_read") or 0,
        cache_write_tokens=sum(details.get(name) or 0 for name in _CACHE_WRITES),
        output_tokens=usage.get("output_tokens", 0),
    )
    return ended(reply, finish)


def _call(call: dict[str, Any]) -> Call:
    arguments = call["args"] or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Call(storable(call["name"] or ""), storable(text), {LANGCHAIN: call["id"]})


def _as_langchain(wire: Sequence[WireMessage]) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    ids: dict[str, str] = {}
    for message in wire:
        if message["role"] == "assistant":
            said = _as_said(message)
            pairs = zip(message.get("tool_calls", ()), said.tool_calls, strict=True)
            ids = {ours["id"]: theirs["id"] or "" for ours, theirs in pairs}
            messages.append(said)
        elif message["role"] == "tool":
            answers = ids[message["tool_call_id"]]
            messages.append(ToolMessage(message["content"], tool_call_id=answers))
        else:
            messages += convert_to_messages([(message["role"], message["content"])])
    return messages


def _as_said(message: WireMessage) -> AIMessage:
    """A reply that carried reasoning goes back as it came, as signatures refer to its call ids."""
    kept = message[ATTACHED].get(LANGCHAIN)
    calls = [
        {
            "id": (kept and call[ATTACHED].get(LANGCHAIN)) or call["id"],
            "name": call["function"]["name"],
            "args": json.loads(call["function"]["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    if kept:
        said = AIMessage(**kept["message"], tool_calls=calls)
        if isinstance(said.content, list):  # a call that was made twice has only one result
            dropped = set(kept["ids"]) - {call["id"] for call in calls}
            said.content = [block for block in said.content if _call_id(block) not in dropped]
        if calls or said.text.strip() == message["content"]:
            return said
    return AIMessage(message["content"], tool_calls=calls)


def _call_id(block: str | dict[str, Any]) -> str:
    return "" if isinstance(block, str) else block.get("call_id") or block.get("id") or ""
