"""Makes a small model behave like one that calls tools, so that the graph is the same for all.

Code shortlists the calls that fit the question; the model picks one, shown the nearest examples;
and when nothing is left to call, a second prompt has it word the answer from the results.
"""

import asyncio
import json
from dataclasses import replace

from handrail.graph.model.exchange import Call, Reply, Request
from handrail.local_model.answering import answer_prompt, structured_prompt
from handrail.local_model.choosing import choice_prompt, read_choice
from handrail.local_model.conversation import Conversation
from handrail.local_model.options import Option
from handrail.local_model.prompt import Generate, Prompt
from handrail.local_model.shortlist import MOST_CALLS, shortlist
from handrail.local_model.toolbox import Toolbox


async def guide(request: Request, generate: Generate) -> Reply:
    conversation = Conversation.read(request.messages)
    choice = Reply()
    if choosing := await asyncio.to_thread(_choosing, request, conversation):
        prompt, options = choosing
        if request.output_schema and not conversation.turn.steps and (reads := _certain(options)):
            return Reply(calls=reads)
        choice = await generate(prompt)
        if choice.cut_off:
            return replace(choice, content="")
        if call := read_choice(choice.content, options):
            return replace(choice, content="", calls=[call])
    if request.output_schema is None:
        answer = await generate(answer_prompt(conversation, request.tools))
    else:
        answer = await generate(structured_prompt(conversation, request.output_schema))
    return replace(
        answer,
        content=answer.content.strip(),
        input_tokens=choice.input_tokens + answer.input_tokens,
        output_tokens=choice.output_tokens + answer.output_tokens,
    )


def _choosing(request: Request, conversation: Conversation) -> tuple[Prompt, list[Option]] | None:
    if not request.tools:
        return None
    toolbox = Toolbox(request.tools, conversation.today)
    gathering = request.output_schema is not None
    question, options = shortlist(toolbox, conversation, gathering=gathering)
    if not options:
        return None
    must_call = gathering and not conversation.turn.steps  # no verdict without evidence
    prompt = choice_prompt(toolbox, question, options, conversation.today, must_call=must_call)
    return prompt, options


def _certain(options: list[Option]) -> list[Call]:
    """Evidence that costs less to fetch than to ask about: a few reads with nothing to choose."""
    reads = [o for o in options if o.settled and not (o.open or o.tool.is_write)]
    calls = [Call(o.tool.name, json.dumps(o.settled, ensure_ascii=False)) for o in reads]
    return calls if 1 < len(calls) <= MOST_CALLS else []
