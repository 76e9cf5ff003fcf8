"""One request to the small model, laid out so that most of it need not be read again."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.graph.model.exchange import Reply, WireMessage


@dataclass(frozen=True)
class Prompt:
    prefix: Sequence[WireMessage]
    """The opening messages, which stay the same from one question to the next."""
    rest: Sequence[WireMessage]
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields for llama.cpp's request body, which constrain the output."""


Generate = Callable[[Prompt], Awaitable[Reply]]


def system(text: str) -> WireMessage:
    return {"role": "system", "content": text}


def user(text: str) -> WireMessage:
    return {"role": "user", "content": text}


def shown(question: str, reply: str) -> list[WireMessage]:
    """An example, as a finished exchange: a small model copies better than it obeys."""
    return [user(question), {"role": "assistant", "content": reply}]


def fitting(schema: Mapping[str, Any]) -> dict[str, Any]:
    wrapped = {"name": "reply", "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": wrapped}}
