"""A reply on the wire, whole and streamed: Chat Completions, Responses and Anthropic's Messages."""

import json
import time
import uuid
from collections.abc import Iterator

from support.scripted_model.script import Json, Reply


def _envelope(kind: str, request: Json) -> Json:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": request.get("model", "mock"),
    }


def completion(reply: Reply, request: Json) -> Json:
    """The non-streaming response body."""
    message: Json = {"role": "assistant", "content": reply.content, **reply.extra}
    if reply.tool_calls:
        message["tool_calls"] = reply.wire_calls()
    choice = {"index": 0, "message": message, "finish_reason": reply.finish}
    return {**_envelope("chat.completion", request), "choices": [choice], "usage": reply.usage}


def chunks(reply: Reply, request: Json) -> Iterator[Json]:
    """The streaming response, with text and arguments split into small pieces."""
    envelope = _envelope("chat.completion.chunk", request)

    def chunk(delta: Json, finish: str | None = None) -> Json:
        return {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant", "content": None if reply.tool_calls else "", **reply.extra})
    for piece in reply.pieces(reply.content or ""):
        time.sleep(reply.pace)
        yield chunk({"content": piece})
    if reply.ends_after:
        reply.ends_after.wait()
    for index, call in enumerate(reply.wire_calls()):
        opening = {"name": call["function"]["name"], "arguments": ""}
        yield chunk({"tool_calls": [{**call, "index": index, "function": opening}]})
        arguments = call["function"]["arguments"]
        for piece in reply.pieces(arguments) if isinstance(arguments, str) else [arguments]:
            later = {
                "index": index,
                "id": "",
                "function": {"arguments": piece},
            }
            yield chunk({"tool_calls": [later]})
    if reply.error:
        yield {"error": reply.error}
    if reply.error or reply.dropped:
        return
    yield chunk({}, reply.finish)
    if (request.get("stream_options") or {}).get("include_usage"):
        yield {**envelope, "choices": [], "usage": reply.usage}


def response(reply: Reply, request: Json) -> Json:
    """The Responses API's body."""
    output: list[Json] = []
    if reply.thought:
        output += [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": reply.thought}
        ]
    if reply.content:
        text = {"type": "output_text", "text": reply.content, "annotations": []}
        output += [{"type": "message", "id": "msg_1", "role": "assistant", "content": [text]}]
    for call in reply.wire_calls():
        ids = {"id": f"fc_{call['id']}", "call_id": call["id"]}
        output += [{"type": "function_call", **ids, **call["function"]}]
    usage = {"input_tokens": 10, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 4}}
    end: Json = {"status": "completed"}
    if reply.finish_reason:
        end = {"status": "incomplete", "incomplete_details": {"reason": reply.finish_reason}}
    return {**_envelope("response", request), "output": output, "usage": usage, **end}


def response_events(reply: Reply, request: Json) -> Iterator[Json]:
    whole = response(reply, request)
    yield {"type": "response.created", "response": {**whole, "output": []}}
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        opening = {**item, "arguments": ""} if "arguments" in item else item
        opening = {k: v for k, v in opening.items() if k != "encrypted_content"}
        yield {"type": "response.output_item.added", "item": opening, **at}
        for piece in reply.pieces(reply.content or "") if item["type"] == "message" else ():
            yield {"type": "response.output_text.delta", "delta": piece, **at}
        for piece in reply.pieces(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", "delta": piece, **at}
        yield {"type": "response.output_item.done", "item": item, **at}
    if not reply.dropped:
        yield {"type": f"response.{whole['status']}", "response": whole}


def anthropic_message(reply: Reply, request: Json) -> Json:
    blocks: list[Json] = []
    if reply.thought:
        blocks += [{"type": "thinking", "thinking": "Hmm.", "signature": reply.thought}]
    if reply.content:
        blocks += [{"type": "text", "text": reply.content}]
    for call in reply.wire_calls():
        name, arguments = call["function"].values()
        blocks += [
            {"type": "tool_use", "id": call["id"], "name": name, "input": json.loads(arguments)}
        ]
    stop = reply.finish_reason or ("tool_use" if reply.tool_calls else "end_turn")
    usage = {"input_tokens": 6, "cache_read_input_tokens": 4, "output_tokens": 5}
    said = {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}
    return {**_envelope("message", request), **said, "usage": usage}


def anthropic_events(reply: Reply, request: Json) -> Iterator[Json]:
    whole = anthropic_message(reply, request)
    yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
    for index, block in enumerate(whole["content"]):
        parts = {name: block[name] for name in ("thinking", "signature", "text") if name in block}
        opening = {**block, **dict.fromkeys(parts, "")}
        deltas = [
            {"type": f"{k}_delta", k: piece} for k in parts for piece in reply.pieces(parts[k])
        ]
        if "input" in block:
            opening["input"], pieces = {}, reply.pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    if not reply.dropped:
        delta = {"stop_reason": whole["stop_reason"]}
        yield {"type": "message_delta", "delta": delta, "usage": whole["usage"]}
        yield {"type": "message_stop"}


# By the last segment of the path: how a reply is sent whole, and streamed.
APIS = {
    "completions": (completion, chunks),
    "responses": (response, response_events),
    "messages": (anthropic_message, anthropic_events),
}
