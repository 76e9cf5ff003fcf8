"""The script: which reply a request gets, and which requests a strict provider refuses."""

import json
import re
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


@dataclass(frozen=True)
class Reply:
    """One scripted model reply."""

    content: str | None = None
    tool_calls: list[Json] = field(default_factory=list)
    finish_reason: str | None = None
    status: int = 200
    delay: float = 0.0
    error: Json = field(default_factory=dict)  # the body's "error", with a status or mid-stream
    headers: dict[str, str] = field(default_factory=dict)
    extra: Json = field(default_factory=dict)  # further message fields, such as "refusal"
    dropped: bool = False  # the connection closes before the reply ends
    pace: float = 0.0  # seconds between the chunks of a stream
    chunk_chars: int = 12  # the length of each chunk
    ends_after: threading.Event | None = None  # a stream holds back its end until this is set
    thought: str | None = None  # signed reasoning, in the Responses and Anthropic formats
    usage: Json | None = field(default_factory=lambda: USAGE)

    @property
    def finish(self) -> str:
        return self.finish_reason or ("tool_calls" if self.tool_calls else "stop")

    def pieces(self, text: str) -> Iterator[str]:
        """The text, cut up as a stream sends it."""
        return (text[at : at + self.chunk_chars] for at in range(0, len(text), self.chunk_chars))

    def wire_calls(self) -> list[Json]:
        """The tool calls in wire format, with fresh ids unless the script fixed them."""
        return [
            {
                "id": call.get("id", f"call_{uuid.uuid4().hex[:24]}"),
                "type": "function",
                "function": {
                    "name": call["name"],
                    "arguments": call["arguments"]
                    if call.get("as_object")
                    else _as_text(call["arguments"]),
                },
                **call.get("extra", {}),
            }
            for call in self.tool_calls
        ]


@dataclass
class Conversation:
    """A script, how far it has been played, and the requests received."""

    replies: list[Reply]
    then: Literal["repeat_last", "by_round"] = "repeat_last"  # by_round: from the top, each turn
    keep_log: bool = True
    forbidden: str | None = None  # a passage that the content filter rejects
    context_chars: int | None = None
    refuses: Callable[[Json], str | None] | None = None  # a provider's own reason for a 400
    served: int = 0
    log: list[Json] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, body: Json, **seen: Any) -> tuple[Reply, str | None]:
        """Return the reply to ``body`` and, for an error, its message."""
        error = find_violation(body) if seen.get("api", "completions") == "completions" else None
        with self.lock:
            reply = Reply(status=400) if error else self._objection(body) or self._next_reply(body)
            entry = {"status": reply.status, "malformed": error, "body": body, **seen}
            if reply.status != 200:
                error = error or "scripted failure"
            if self.keep_log:
                self.log.append({**entry, "error": error})
        return reply, error

    def _objection(self, body: Json) -> Reply | None:
        text = json.dumps(body.get("messages") or body["input"], ensure_ascii=False)
        if why := self.refuses and self.refuses(body):
            return Reply(status=400, error={"message": why})
        if self.forbidden and self.forbidden in text:
            return Reply(status=400, error={"code": "data_inspection_failed"})
        if self.context_chars and len(text) > self.context_chars:
            return Reply(status=400, error={"code": "context_length_exceeded"})
        return None

    def _next_reply(self, body: Json) -> Reply:
        index = self.served
        if self.then == "by_round":
            roles = [message["role"] for message in reversed(body["messages"])]
            index = roles[: roles.index("user")].count("assistant")
        self.served += 1
        return self.replies[min(index, len(self.replies) - 1)]


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def find_violation(body: Json) -> str | None:
    """Say why a strict provider would refuse this request, or return ``None``."""
    if body.get("tools") == []:
        return "'tools' must not be an empty list"
    if not body.get("messages"):
        return "'messages' must not be empty"
    waiting: list[str] = []
    for message in body["messages"]:
        if message.get("role") == "tool":
            if message.get("tool_call_id") not in waiting:
                return "a tool message must answer an open call of the preceding assistant message"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        if message.get("tool_calls") == []:
            return "'tool_calls' must not be an empty list"
        for call in message.get("tool_calls") or ():
            try:
                json.loads(call["function"]["arguments"])
            except (KeyError, TypeError, ValueError):
                return "tool call arguments in the history must be valid JSON"
            if not call.get("id") or call["id"] in waiting:
                return "each tool call needs an id of its own"
            if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call["function"].get("name") or ""):
                return "invalid function name in the history"
            waiting.append(call["id"])
    if waiting:
        return f"assistant tool_calls must be followed by one tool message per id: {waiting}"
    return None
