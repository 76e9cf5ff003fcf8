"""Shows a model request to LangChain's callbacks, and so to Studio and LangSmith."""

from collections.abc import Awaitable, Callable

from langchain_core.messages import AIMessage, ChatMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import ensure_config
from langchain_core.runnables.config import get_async_callback_manager_for_config
from langgraph.constants import TAG_NOSTREAM

from handrail.graph.model.exchange import Reply, Request


async def traced(
    model: str, request: Request, complete: Callable[[Request], Awaitable[Reply]]
) -> Reply:
    manager = get_async_callback_manager_for_config(ensure_config())
    if not manager.handlers:
        return await complete(request)
    manager.add_tags([TAG_NOSTREAM], inherit=False)  # a reply is a draft until the guardrail
    sent = [
        ChatMessage(role=each["role"], content=each["content"] or str(each.get("tool_calls", "")))
        for each in request.messages
    ]
    options = {"model": model, "tools": [tool.wire for tool in request.tools]}
    [span] = await manager.on_chat_model_start({}, [[*sent]], name=model, invocation_params=options)
    try:
        reply = await complete(request)
    except BaseException as error:
        await span.on_llm_error(error)
        raise
    said = AIMessage(reply.content, response_metadata={"calls": reply.bare_calls})
    await span.on_llm_end(LLMResult(generations=[[ChatGeneration(message=said)]]))
    return reply
