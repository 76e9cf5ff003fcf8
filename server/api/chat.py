"""The caller's own conversations, in the form that a chat window needs."""

import uuid
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from handrail.checkpoints import threads
from handrail.checkpoints.threads import Thread
from handrail.graph.agent import Agent
from handrail.runtime.served import extension_of
from handrail.runtime.shipped import SHIPPED
from handrail.server.access.refusals import language_asked
from handrail.server.api.common import Body, Listing, Paging, ReceiptLanguage
from handrail.server.api.transcript import Transcript, transcript
from handrail.server.dependencies import CurrentWorkspace, SignedIn
from handrail.server.hosting import served_agents
from handrail.server.runs import delete_thread, own_thread, read_thread, stop_turns, stream_turn
from handrail.storage.errors import Conflict, HandrailError, InputError
from handrail.storage.handovers import QUESTIONS
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql, marks, to_json
from handrail.storage.worklists import Worklist
from handrail.tools.executor import off_loop

router = APIRouter(tags=["chat"])

_LINES = "application/x-ndjson"
_TITLE_CHARS = 120
_TURNS = "FROM turns WHERE thread_id = threads.id"
_IS_UUID = "id LIKE '________-____-____-____-____________' AND id = LOWER(id)"

ChatId = Annotated[str, Path(max_length=36, description="A UUID in lower case: the thread's id.")]


class AgentView(BaseModel):
    name: str


class AgentList(BaseModel):
    items: list[AgentView]


class Chat(BaseModel):
    id: str
    agent: str
    title: str = Field(description="The start of its first question.")
    updated_at: str


class Message(Body):
    text: str
    agent: str = Field(max_length=64, description="A chat stays with the agent of its first turn.")
    stream: bool = Field(False, description="Also send the answer, in checked pieces.")
    id: uuid.UUID = Field(
        default_factory=uuid.uuid4,
        description="The id of its entry. Sent again with the same id, it starts no second turn.",
    )


@router.get("/agents")
def list_agents(workspace: CurrentWorkspace, person: SignedIn) -> AgentList:
    """The agents on this server that have a tool for the caller; the company's own come first."""
    names = sorted(served_agents(), key=SHIPPED.__contains__)
    useful = [name for name in names if _serves(workspace.agents.get(name), person)]
    return AgentList(items=[AgentView(name=name) for name in useful])


@router.get("/chats")
def list_chats(workspace: CurrentWorkspace, person: SignedIn, paging: Paging) -> Listing[Chat]:
    """The most recently used first. `q` searches all that the caller asked in each."""
    db, served = workspace.db, served_agents()
    theirs = ("tenant = ? AND owner = ?", [person.tenant, person.user_id])
    found = (
        Worklist("threads", [theirs], ("updated_at", "id"), newest_first=True)
        .where(f"agent IN ({marks(served)})", *served)
        .where(f"{_IS_UUID} AND EXISTS (SELECT 1 {_TURNS})")  # the CLI's threads have any name
        .search(db, paging.q, QUESTIONS.through(f"EXISTS (SELECT 1 {_TURNS} AND {{}})"))
    )
    return paging.of(db, found, lambda thread: _chat(db, thread))


@router.get("/chats/{id}")
async def get_chat(
    id: ChatId,
    http: Request,
    workspace: CurrentWorkspace,
    person: SignedIn,
    language: ReceiptLanguage = None,
) -> Transcript:
    thread = await own_thread(http, id)
    seen = await read_thread(http, thread)
    return await off_loop(transcript, workspace, person, thread, seen, language)


@router.delete("/chats/{id}", status_code=204)
async def delete_chat(id: ChatId, http: Request) -> None:
    """For good. Its requests and hand-overs stay, with their turns, and so does the audit log."""
    await delete_thread(http, await own_thread(http, id))


@router.post("/chats/{id}/stop", status_code=204)
async def stop_chat(id: ChatId, http: Request) -> None:
    """Cancel the turn under way. A question that was still queued is dropped."""
    await stop_turns(http, await own_thread(http, id))


@router.post(
    "/chats/{id}/messages",
    response_class=StreamingResponse,
    responses={200: {"content": {_LINES: {}}}},
)
async def send_message(
    id: ChatId, body: Message, http: Request, workspace: CurrentWorkspace, person: SignedIn
) -> StreamingResponse:
    """Run a turn. A new id starts a chat.

    Each line is `{type: "progress", text, tool}` or, with `stream`, `{type: "text", text}`. The
    last is `{type: "done"}`, after which the chat holds the answer or the request, or
    `{type: "error", text}`.
    """
    message = {"type": "human", "id": str(body.id), "content": body.text}
    thread = await off_loop(_thread_for, workspace.db, person, id, body.agent)
    events = stream_turn(http, body.agent, id, message, body.stream)
    is_repeat = thread and "id" in body.model_fields_set and await _has(http, thread, message)
    # Until the first line, a refusal can still be the response's status.
    first = None if is_repeat else await anext(events, None)
    headers = {"X-Accel-Buffering": "no"}  # or nginx holds the progress back until the end
    return StreamingResponse(
        _lines(first, events, language_asked(http)), media_type=_LINES, headers=headers
    )


def _chat(db: Sql, thread: Row) -> Chat:
    first = "SELECT SUBSTR(question, 1, ?) FROM turns WHERE thread_id = ? ORDER BY started_at"
    return Chat(**thread, title=db.value(f"{first} LIMIT 1", _TITLE_CHARS, thread["id"]) or "")


def _thread_for(db: Sql, person: Person, chat_id: str, agent: str) -> Thread | None:
    """The person's thread, unless it is new. Raises if the agent can't take a turn in it."""
    if agent not in (served := served_agents()):
        raise InputError.of("no_agent", name=agent, known=", ".join(served))
    thread = threads.get(db, chat_id)
    if not (thread and person.is_(thread.tenant, thread.owner)):
        return None
    if thread.agent != agent:
        raise InputError.of("other_agent", agent=thread.agent)
    return thread


async def _has(http: Request, thread: Thread, message: Row) -> bool:
    seen = await read_thread(http, thread)
    texts = [m["content"] for m in (*seen.messages, *seen.under_way) if m["id"] == message["id"]]
    if texts and texts != [message["content"]]:
        raise Conflict.of("message_id")
    return bool(texts)


def _serves(agent: Agent, person: Person) -> bool:
    if may_chat := extension_of(agent).may_chat:
        return may_chat(person)
    tools = [tool for tool in agent.registry.values() if tool.name not in agent.general_tools]
    return not tools or any(tool.permits(person) for tool in tools)


async def _lines(
    event: dict[str, Any] | None, rest: AsyncIterator[dict[str, Any]], language: str
) -> AsyncIterator[str]:
    try:
        while event is not None:
            yield to_json(event) + "\n"
            event = await anext(rest, None)
        yield to_json({"type": "done"}) + "\n"
    except HandrailError as error:
        yield to_json({"type": "error", "text": error.said_in(language)}) + "\n"
