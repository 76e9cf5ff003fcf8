"""A model request as an OpenTelemetry span, by the GenAI conventions."""

from collections.abc import Sequence
from typing import Any

from opentelemetry.trace import SpanKind

from handrail.graph.model.exchange import ChatModel, Reply, Request, WireMessage
from handrail.storage import spans

# The conventions' names for our profiles' and LangChain's, where they differ.
_CONVENTIONAL = {
    "azure": "azure.ai.openai",
    "AzureChatOpenAI": "azure.ai.openai",
    "ChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatBedrock": "aws.bedrock",
    "ChatBedrockConverse": "aws.bedrock",
    "ChatCohere": "cohere",
    "ChatDeepSeek": "deepseek",
    "ChatGoogleGenerativeAI": "gcp.gen_ai",
    "ChatVertexAI": "gcp.vertex_ai",
    "ChatGroq": "groq",
    "ChatMistralAI": "mistral_ai",
    "ChatXAI": "x_ai",
}


async def complete_in_span(model: ChatModel, request: Request, provider: str, name: str) -> Reply:
    about = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _CONVENTIONAL.get(provider, provider),
        "gen_ai.request.model": name,
    }
    with spans.span(f"chat {name}", about, kind=SpanKind.CLIENT) as span:
        if not span.is_recording():
            return await model.complete(request)
        spans.add_text(span, "gen_ai.input.messages", list(map(_sent, request.messages)))
        reply = await model.complete(request)
        ending = "length" if reply.cut_off else "tool_call" if reply.calls else "stop"
        span.set_attributes(
            {
                "gen_ai.response.finish_reasons": [ending],
                "gen_ai.usage.input_tokens": reply.input_tokens,
                "gen_ai.usage.output_tokens": reply.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": reply.cached_tokens,
            }
        )
        parts = _parts(reply.content, reply.bare_calls)
        said = {"role": "assistant", "parts": parts, "finish_reason": ending}
        spans.add_text(span, "gen_ai.output.messages", [said])
        return reply


def _sent(message: WireMessage) -> dict[str, Any]:
    if message["role"] == "tool":
        response = {"id": message["tool_call_id"], "response": message["content"]}
        return {"role": "tool", "parts": [{"type": "tool_call_response", **response}]}
    calls = [{"id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": _parts(message["content"], calls)}


def _parts(text: object, calls: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    said = [{"type": "text", "content": text}] if text else []
    return [*said, *({"type": "tool_call", **call} for call in calls)]
