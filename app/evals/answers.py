"""Run the figure guard over recorded conversations, from Handrail or from any other agent."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from handrail.evals.files import read_rows
from handrail.guards.figures import Evidence, Figure

_PART_TYPES = ("text", "input_text", "output_text", "refusal", "image_url", "input_audio", "file")


class _Function(BaseModel):
    name: str = ""
    arguments: Any = None


class _Call(BaseModel):
    id: str | int | None = None
    function: _Function


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    tool_call_id: str | int | None = None

    @property
    def text(self) -> str:
        content = self.content
        if isinstance(content, list) and all(_is_part(part) for part in content):
            return "\n".join(str(part.get("text") or "") for part in content)
        return _as_text(content)

    @property
    def calls(self) -> list[_Call]:
        return [_Call(function=self.function_call)] if self.function_call else self.tool_calls or []


class Conversation(BaseModel):
    id: str | int
    messages: list[Message]


@dataclass(frozen=True)
class Answer:
    """An assistant text, with all that had been said or returned before it."""

    index: int
    text: str
    evidence: Evidence

    def unsupported(self) -> list[Figure]:
        return [figure for figure in self.evidence.trace(self.text) if figure.source is None]


def read_conversations(path: Path) -> list[Conversation]:
    needs = "an `id` and OpenAI-format `messages`"
    return [row for _, row in read_rows(Conversation, path, "conversations", needs)]


def answers_in(conversation: Conversation, prompt: str = "") -> Iterator[Answer]:
    """Check each answer before taking the next: they share one growing `Evidence`.

    The assistant's own earlier words are no source, or an invention would vouch for itself.
    """
    evidence = Evidence()
    evidence.add_text(prompt, "prompt")
    open_calls: list[_Call] = []
    for index, message in enumerate(conversation.messages):
        source = f"{message.role} message {index}"
        if message.role == "assistant":
            if message.text.strip():
                yield Answer(index, spoken(message.text), evidence)
            open_calls = list(message.calls) or open_calls
        elif message.role in ("tool", "function"):
            evidence.add_result(message.text, source, _arguments(open_calls, message))
        else:
            evidence.add_text(message.text, source)


def _arguments(open_calls: list[_Call], result: Message) -> str:
    """Close the call that a result answers: by id, or in order where ids are missing or reused."""
    if not open_calls:
        return "{}"
    ids = [call.id for call in open_calls]
    call = open_calls.pop(ids.index(result.tool_call_id) if result.tool_call_id in ids else 0)
    return _as_text(call.function.arguments)


def spoken(text: str) -> str:
    """Some agents wrap what they say as {"message": "..."}."""
    try:
        reply = json.loads(text, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return text
    if not isinstance(reply, dict):
        return text
    said, stack = [], [reply]
    while stack:
        node: object = stack.pop()
        if isinstance(node, dict | list):
            stack.extend(reversed(node.values() if isinstance(node, dict) else node))
        else:
            said.append(_as_text(node))
    return "\n".join(said)


def _is_part(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in _PART_TYPES


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
