"""Reading a provider's reply, whole or streamed, in all the forms that providers send."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from handrail.graph.model.exchange import Call, Fault, ModelFailure, Reply, Request
from handrail.graph.model.faults import ProviderError
from handrail.storage.sql import to_json

Json = Mapping[str, Any]
Data = TypeVar("Data")

# How a reply ended, in the words of OpenAI, Anthropic, Gemini, Bedrock, GLM and open servers.
_NORMAL = re.compile(r"|stop(_sequence)?|tool_(calls?|use)|function_call|end_turn|eos.*|completed?")
_CUT_OFF = re.compile(r"(model_)?length|max_(output_)?tokens")
_FILTERED = re.compile(r"content_filter|sensitive|safety|prohibited|blocklist|recitation|guardrail")

# Any other field of a message or a call is the provider's own, and goes back to it.
_MESSAGE_FIELDS = ("role", "content", "refusal", "tool_calls", "function_call", "annotations")
_CALL_FIELDS = ("id", "index", "type", "function")
_LABELS = ("id", "index", "type", "format", "name", "role")  # a stream repeats these whole

_THINKING = re.compile(r"\A(?:.*</think>|\s*<think>.*)", re.DOTALL)
_CALL_AS_TEXT = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_BARE_CALL = re.compile(
    r'\{\s*("name"\s*:\s*"[\w.-]+"\s*,\s*"(arguments|parameters)"|"arguments"\s*:.*"name")\s*:',
    re.DOTALL,
)
_NAME = re.compile(r'"name"\s*:\s*"([^"]{1,64})"|<function=([^>]{1,64})>')
_XML_ARGUMENT = re.compile(r"<parameter=([^>]{1,64})>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)


def read_reply(choice: Json, usage: Json | None) -> Reply:
    if choice.get("error"):
        raise ProviderError(choice["error"])
    message, usage = storable(choice.get("message") or {}), usage or {}
    counts = {**usage, **(usage.get("prompt_tokens_details") or {})}
    written = counts.get("cache_write_tokens") or counts.get("cache_creation_input_tokens")
    reply = Reply(
        content=_text(message.get("content")),
        calls=[
            _call(call.get("function") or {}, _attached(call, _CALL_FIELDS))
            for call in message.get("tool_calls") or ()
        ],
        refused=bool(message.get("refusal")),
        attached=_attached(message, _MESSAGE_FIELDS),
        input_tokens=usage.get("prompt_tokens") or 0,
        cached_tokens=counts.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0,
        cache_write_tokens=written or 0,
        output_tokens=usage.get("completion_tokens") or 0,
    )
    return ended(reply, choice.get("finish_reason"))


def read_stream(chunks: Iterable[Json]) -> Reply:
    message: dict[str, Any] = {}
    calls: list[dict[str, Any]] = []
    by_index: dict[object, dict[str, Any]] = {}
    finish = usage = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            if choice.get("error"):
                raise ProviderError(choice["error"])
            finish, usage = choice.get("finish_reason") or finish, choice.get("usage") or usage
            delta = choice.get("delta") or {}
            _add(message, {**delta, "content": _text(delta.get("content")), "tool_calls": None})
            for piece in delta.get("tool_calls") or ():
                function, index = piece.get("function") or {}, piece.get("index")
                call, call_id = by_index.get(index), piece.get("id")
                # Some providers number every call 0, and tell them apart by a new id.
                if call is None or (function.get("name") and call_id and call_id != call.get("id")):
                    call = by_index[index] = {}
                    calls.append(call)
                arguments = _arguments(function.get("arguments"))
                _add(call, {**piece, "function": {**function, "arguments": arguments}})
    if finish is None:
        raise ModelFailure(Fault.UNAVAILABLE, "the stream ended before the reply did")
    return read_reply({"message": message | {"tool_calls": calls}, "finish_reason": finish}, usage)


def ended(reply: Reply, finish_reason: object) -> Reply:
    """Only a normal end is an answer. A reason that nobody has heard of is a failure too."""
    finish = str(finish_reason or "").lower()
    if _NORMAL.fullmatch(finish):
        return reply
    if _CUT_OFF.fullmatch(finish):
        return replace(reply, cut_off=True)
    if finish == "refusal":
        return replace(reply, content="", calls=(), refused=True)
    fault = Fault.CONTEXT_OVERFLOW if "context" in finish else Fault.UNAVAILABLE
    fault = Fault.CONTENT_FILTER if _FILTERED.search(finish) else fault
    raise ModelFailure(fault, f"the reply ended with {finish[:100]}")


def with_text_read(reply: Reply, request: Request) -> Reply:
    """Takes the reasoning and the calls out of the text, where a server has left them in it."""
    content = _THINKING.sub("", reply.content).strip()
    written, content = _CALL_AS_TEXT.findall(content), _CALL_AS_TEXT.sub("", content).strip()
    may_be_output = "name" in (request.output_schema or {}).get("properties", ())
    if request.tools and not may_be_output and _BARE_CALL.match(content):
        written, content = [*written, content], ""
    return replace(reply, content=content, calls=reply.calls or [*map(_call_in_text, written)])


def has_lone_think_tag(content: str) -> bool:
    """Some chat templates put the opening tag in the prompt."""
    return "</think>" in content and not content.lstrip().startswith("<think>")


def text_in(chunk: Json) -> str:
    deltas = (choice.get("delta") or {} for choice in chunk.get("choices") or ())
    return storable("".join(_text(delta.get("content")) for delta in deltas))


def storable(data: Data) -> Data:
    """Half an emoji can't be stored."""
    whole: Data = json.loads(to_json(data).encode(errors="replace"))
    return whole


def _add(whole: dict[str, Any], piece: Json) -> None:
    """Joins a streamed piece to what came before it. An item of a list goes on under its index."""
    for name, value in piece.items():
        if isinstance(value, dict):
            _add(whole.setdefault(name, {}), value)
        elif isinstance(value, list):
            items = whole.setdefault(name, [])
            for item in value:
                if items and _is_continued(items[-1], item):
                    _add(items[-1], item)
                else:
                    items.append(item)
        elif isinstance(value, str) and name not in _LABELS:
            whole[name] = (whole.get(name) or "") + value
        elif value is not None and whole.get(name) in (None, ""):
            whole[name] = value


def _is_continued(earlier: object, item: object) -> bool:
    if not (isinstance(earlier, dict) and isinstance(item, dict) and "index" in item):
        return False
    return all(item.get(label) in (None, earlier.get(label)) for label in ("index", "type", "id"))


def _attached(part: Json, usual: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in part.items() if value and name not in usual}


def _call(function: Json, attached: dict[str, Any]) -> Call:
    return Call(_text(function.get("name")), _arguments(function.get("arguments")), attached)


def _call_in_text(text: str) -> Call:
    """Qwen's two forms, which a server without a tool parser passes on as they are."""
    try:
        written = json.loads(text)
        return _call(storable({"arguments": written.get("parameters"), **written}), {})
    except (ValueError, AttributeError, RecursionError):
        name = _NAME.search(text)
        if name and name[2]:
            return Call(name[2], json.dumps(dict(_XML_ARGUMENT.findall(text))))
        return Call(name[1] if name else "", text)


def _arguments(arguments: object) -> str:
    return _text(arguments) if isinstance(arguments, str | None) else json.dumps(arguments)


def _text(content: object) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if isinstance(part, dict))
    return str(content or "")
