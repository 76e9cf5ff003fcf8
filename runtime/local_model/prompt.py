"""One request to the small model."""

from collections.abc import Mapping, Sequence
from typing import Any

from handrail.graph.model.exchange import Request


def prompt(
    instructions: str,
    question: str,
    schema: Mapping[str, Any] | None,
    examples: Sequence[tuple[str, str]] = (),
) -> Request:
    """With a schema, llama.cpp lets the model write nothing that doesn't fit it.

    Each example is shown as a finished exchange, as a small model copies better than it obeys.
    """
    messages = [{"role": "system", "content": instructions}]
    for asked, reply in examples:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]
    messages.append({"role": "user", "content": question})
    fitting = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    return Request(messages, provider_options={"response_format": fitting} if schema else {})
