"""Reading a provider's reply, whole or streamed, in all the forms that providers send."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from handrail.graph.model.exchange import Call, Fault, ModelFailure, Reply

Json = Mapping[str, Any]

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_CALL_AS_TEXT = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]{1,64})"|<function=([^>]{1,64})>')
_XML_ARGUMENT = re.compile(r"<parameter=([^>]{1,64})>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)


def read_reply(choice: Json, usage: Json | None) -> Reply:
    message = choice.get("message") or {}
    finish = choice.get("finish_reason")
    if finish == "content_filter":
        raise ModelFailure(Fault.CONTENT_FILTER, "finish_reason is content_filter")
    if finish == "insufficient_system_resource":
        raise ModelFailure(Fault.UNAVAILABLE, "the provider ran out of resources mid-reply")
    content = _THINKING.sub("", _text(message.get("content")))
    calls = [_call(call.get("function") or {}) for call in message.get("tool_calls") or ()]
    calls = calls or [_call_in_text(text) for text in _CALL_AS_TEXT.findall(content)]
    return Reply(
        content=_CALL_AS_TEXT.sub("", content).strip(),
        calls=calls,
        cut_off=finish == "length",
        refused=bool(message.get("refusal")),
        reasoning=_text(message.get("reasoning_content")),
        input_tokens=(usage or {}).get("prompt_tokens") or 0,
        output_tokens=(usage or {}).get("completion_tokens") or 0,
    )


def read_stream(chunks: Iterable[Json]) -> Reply:
    texts = dict.fromkeys(("content", "refusal", "reasoning_content"), "")
    calls: list[dict[str, str]] = []
    by_index: dict[object, dict[str, str]] = {}
    finish = usage = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or {}
            for part in texts:
                texts[part] += _text(delta.get(part))
            for piece in delta.get("tool_calls") or ():
                function, index = piece.get("function") or {}, piece.get("index")
                call, call_id = by_index.get(index), piece.get("id") or ""
                # Some providers number every call 0, and tell them apart by a new id.
                if call is None or (function.get("name") and call_id not in ("", call["id"])):
                    call = by_index[index] = {"id": call_id, "name": "", "arguments": ""}
                    calls.append(call)
                call["name"] = call["name"] or function.get("name") or ""
                call["arguments"] += _arguments(function.get("arguments"))
    if finish is None:
        raise ModelFailure(Fault.UNAVAILABLE, "the stream ended before the reply did")
    message = {**texts, "tool_calls": [{"function": call} for call in calls]}
    return read_reply({"message": message, "finish_reason": finish}, usage)


def text_in(chunk: Json) -> str:
    deltas = (choice.get("delta") or {} for choice in chunk.get("choices") or ())
    return "".join(_text(delta.get("content")) for delta in deltas)


def _call(function: Json) -> Call:
    return Call(_text(function.get("name")), _arguments(function.get("arguments")))


def _call_in_text(text: str) -> Call:
    """Qwen's two forms, which a server without a tool parser passes on as they are."""
    try:
        written = json.loads(text)
        return _call({"arguments": written.get("parameters"), **written})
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
    return str(content or "").encode(errors="replace").decode()  # half an emoji can't be stored
