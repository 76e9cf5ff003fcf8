"""Makes a small model behave like one that calls tools, so that the graph is the same for all.

Code shortlists the calls that fit the question, the model picks one, and code shows the results.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from handrail.graph.model.exchange import Call, Reply, Request
from handrail.runtime.local_model.answering import own_words_prompt, present
from handrail.runtime.local_model.choosing import choice_prompt, read_choice
from handrail.runtime.local_model.conversation import Conversation
from handrail.runtime.local_model.shortlist import shortlist
from handrail.storage.sql import to_json
from handrail.tools.intent import REPEAT
from handrail.tools.ranking import Embedder

Generate = Callable[[Request], Awaitable[Reply]]


async def guide(request: Request, generate: Generate, embedder: Embedder | None = None) -> Reply:
    conversation, schema = Conversation.read(request.messages), request.output_schema
    choice = Reply()
    if repeat := _asked_again_after_rejection(conversation):
        return Reply(calls=[repeat])
    if request.tools:
        listed = await asyncio.to_thread(shortlist, request, conversation, embedder)
        if calls := [option.call({}) for option in listed.needed if not option.open]:
            return Reply(calls=calls)
        if listed.options:
            choice = await generate(choice_prompt(listed, conversation.today))
            if choice.cut_off:
                return replace(choice, content="")
            if call := read_choice(choice.content, listed.options):
                return replace(choice, content="", calls=[call])
        if schema is None:
            return replace(choice, content=present(conversation, listed))
    answer = await generate(own_words_prompt(conversation, schema))
    read = choice.input_tokens + answer.input_tokens
    written = choice.output_tokens + answer.output_tokens
    return replace(answer, content=answer.content.strip(), input_tokens=read, output_tokens=written)


def _asked_again_after_rejection(conversation: Conversation) -> Call | None:
    """The repeat of a rejected write that the user asks for anew. A small model can't state it."""
    steps = conversation.turn.steps
    if not steps or any(step.tool == steps[-1].tool for step in steps[:-1]):
        return None
    last = steps[-1]
    earlier = last.data if last.failed and isinstance(last.data, dict) else {}
    if earlier.get("is_new") is False and earlier.get("state") == "rejected":
        return Call(last.tool, to_json(last.arguments | {REPEAT: earlier["request"]}))
    return None
