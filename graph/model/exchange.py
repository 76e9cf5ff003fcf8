"""What the graph sends to a model and what it gets back, whichever model it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from handrail.tools.definition import Tool

WireMessage = dict[str, Any]  # a message in OpenAI's chat format

CACHE_POINT = {"cache_control": {"type": "ephemeral"}}  # Claude caches nothing unless it is asked
ATTACHED = "attached"  # on a wire message or call: what its provider attached, to be sent back
LANGCHAIN = "langchain"  # among those: what only a LangChain model can take back


@dataclass(frozen=True)
class Request:
    messages: Sequence[WireMessage]
    tools: Sequence[Tool] = ()
    output_schema: Mapping[str, Any] | None = None
    """The JSON schema that the final answer must fit, for an agent with structured output."""
    provider_options: Mapping[str, Any] = field(default_factory=dict)
    """Further fields for the request body."""
    on_text: Callable[[str], None] | None = None
    """Gets each piece of the reply's text as it is written. A model may ignore it."""

    def recorded(self, reply: "Reply | None" = None) -> dict[str, list[Any]]:
        """For the full timeline. What a provider attached, such as reasoning, is left out."""
        record = {"sent": list(map(_bare, self.messages)), "tools": [t.wire for t in self.tools]}
        if reply is None:
            return record
        return {**record, "draft": [{"content": reply.content, "calls": reply.bare_calls}]}


def _bare(part: WireMessage) -> WireMessage:
    bare = {key: value for key, value in part.items() if key != ATTACHED}
    if "tool_calls" in part:
        bare["tool_calls"] = list(map(_bare, part["tool_calls"]))
    return bare


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str
    """Exactly as the model wrote them, so that broken JSON is never repaired into a call."""
    attached: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Reply:
    content: str = ""
    calls: Sequence[Call] = ()
    cut_off: bool = False
    refused: bool = False
    attached: dict[str, Any] = field(default_factory=dict, repr=False)
    """Reasoning, signatures and the like. They go back to the provider, and never to a user."""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """Those of the input tokens that the provider read from its cache."""
    cache_write_tokens: int = 0
    """Those that it wrote to its cache, for which some providers charge more."""

    @property
    def bare_calls(self) -> list[dict[str, str]]:
        """The calls for a trace, without what the provider attached."""
        return [{"name": call.name, "arguments": call.arguments} for call in self.calls]


class Fault(StrEnum):
    UNAVAILABLE = "model_unavailable"
    TIMEOUT = "model_timeout"
    BAD_KEY = "model_bad_key"
    UNPAID = "model_unpaid"
    CONTENT_FILTER = "content_filter"
    CONTEXT_OVERFLOW = "context_overflow"
    BAD_REQUEST = "model_bad_request"


class ModelFailure(Exception):
    """The provider gave no reply. The text is for the log alone."""

    def __init__(self, fault: Fault, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.fault, self.kind = fault, fault.value
        self.retry_after = retry_after


class ChatModel(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Make one attempt, or raise `ModelFailure`. The caller times it and retries it."""

    async def prepare(self) -> None:
        """Do slow one-off work, such as a download, before any timeout starts."""
