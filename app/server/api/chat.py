"""The caller's own conversations, in the form that a chat window needs."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from handrail.agents import SHIPPED, part_of
from handrail.checkpoints import threads
from handrail.checkpoints.errors import HandrailError, InputError
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Sql, to_json
from handrail.graph.agent import Agent
from handrail.server.api.common import Body, Language, Limit
from handrail.server.api.transcript import Transcript, transcript
from handrail.server.dependencies import CurrentWorkspace, SignedIn
from handrail.server.hosting import served_agents
from handrail.server.runs import is_server_thread, read_thread, stream_turn
from handrail.tools.executor import off_loop

router = APIRouter(tags=["chat"])

_LINES = "application/x-ndjson"
_TITLE_CHARS = 120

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


class ChatList(BaseModel):
    items: list[Chat]


class Message(Body):
    text: str
    agent: str = Field(max_length=64, description="A chat stays with the agent of its first turn.")
    stream: bool = Field(False, description="Also send the answer, in checked pieces.")


@router.get("/agents")
def list_agents(workspace: CurrentWorkspace, person: SignedIn) -> AgentList:
    """The agents on this server that have a tool for the caller; the company's own come first."""
    names = sorted(served_agents(), key=SHIPPED.__contains__)
    useful = [name for name in names if _serves(workspace.agents.get(name), person)]
    return AgentList(items=[AgentView(name=name) for name in useful])


@router.get("/chats")
def list_chats(workspace: CurrentWorkspace, person: SignedIn, limit: Limit = 50) -> ChatList:
    """The most recently used first."""
    rows = workspace.db.rows(
        "SELECT id, agent, updated_at, (SELECT SUBSTR(question, 1, ?) FROM turns"
        " WHERE thread_id = threads.id ORDER BY started_at LIMIT 1) AS title"
        " FROM threads WHERE tenant = ? AND owner = ? ORDER BY updated_at DESC LIMIT ?",
        _TITLE_CHARS,
        person.tenant,
        person.user_id,
        limit,
    )
    served = served_agents()
    chats = [Chat(**row) for row in rows if row["title"] and row["agent"] in served]
    return ChatList(items=[chat for chat in chats if is_server_thread(chat.id)])


@router.get("/chats/{id}")
async def get_chat(
    id: ChatId,
    http: Request,
    workspace: CurrentWorkspace,
    person: SignedIn,
    language: Language = "en",
) -> Transcript:
    state = await read_thread(http, id)
    return await off_loop(transcript, workspace, person, id, state["messages"], language)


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
    await off_loop(_check_agent, workspace.db, person, id, body.agent)
    events = stream_turn(http, body.agent, id, body.text, body.stream)
    first = await anext(events, None)  # until then, a refusal can still be the response's status
    headers = {"X-Accel-Buffering": "no"}  # or nginx holds the progress back until the end
    return StreamingResponse(_lines(first, events), media_type=_LINES, headers=headers)


def _check_agent(db: Sql, person: Person, chat_id: str, agent: str) -> None:
    if agent not in (served := served_agents()):
        raise InputError(f"There is no agent {agent!r} here: use {', '.join(served)}.")
    thread = threads.get(db, chat_id)
    if thread and person.is_(thread.tenant, thread.owner) and thread.agent != agent:
        raise InputError(f"This chat is with the agent {thread.agent}. Start a new one.")


def _serves(agent: Agent, person: Person) -> bool:
    if api := part_of(agent.name, "api"):
        return bool(api.may_chat(person))
    tools = [tool for tool in agent.registry.values() if tool.name not in agent.general_tools]
    return not tools or any(tool.permits(person) for tool in tools)


async def _lines(
    event: dict[str, Any] | None, rest: AsyncIterator[dict[str, Any]]
) -> AsyncIterator[str]:
    try:
        while event is not None:
            yield to_json(event) + "\n"
            event = await anext(rest, None)
        yield to_json({"type": "done"}) + "\n"
    except HandrailError as error:
        yield to_json({"type": "error", "text": str(error)}) + "\n"
