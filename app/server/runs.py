"""Running graphs from a route or the sweeper. It all goes through the server's own API, so the
server's queue, its list of threads and its clients' streams stay true."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import FastAPI, Request
from langgraph_sdk.client import LangGraphClient
from langgraph_sdk.errors import APIStatusError

from handrail.approvals import ledger
from handrail.checkpoints import threads
from handrail.checkpoints.errors import Conflict, HandrailError, InputError, NotAllowed, NotFound
from handrail.checkpoints.threads import Thread
from handrail.data import retention
from handrail.graph.auth import WAKE_ONLY, TrustedUser
from handrail.runtime.turns import AnswerPieces
from handrail.runtime.waking import Waker
from handrail.runtime.workspace import Workspace
from handrail.server.access import internal_tokens
from handrail.server.access.refusals import TooOften
from handrail.server.dependencies import caller_of
from handrail.server.hosting import server_workspace
from handrail.server.loopback import client_for
from handrail.tools.executor import off_loop

_REFUSALS = {400: InputError, 403: NotAllowed, 404: NotFound, 409: Conflict, 422: InputError}


async def stream_turn(
    request: Request, agent: str, thread_id: str, text: str, with_answer: bool
) -> AsyncIterator[dict[str, Any]]:
    """One turn as the caller, yielding the chat route's lines. A new id makes a thread.

    It ends with the answer or the pause. If the caller leaves first, the turn goes on.
    """
    question: dict[str, Any] = {"messages": [{"role": "user", "content": text}]}
    pieces = AnswerPieces()
    async with _as_caller(request) as client:
        with _refusals():
            await _list_thread(client, thread_id, agent)
            async for part in client.runs.stream(
                thread_id,
                agent,
                input=question,
                stream_mode=["custom", "messages-tuple"] if with_answer else ["custom"],
                multitask_strategy="enqueue",
                on_disconnect="continue",
                durability="exit",
            ):
                if part.event == "custom":
                    yield part.data
                elif part.event == "messages" and (piece := pieces.of(part.data[0])):
                    yield {"type": "text", "text": piece}
                elif part.event == "error":
                    raise HandrailError(f"The turn failed: {part.data.get('message')}")


async def read_thread(request: Request, thread_id: str) -> dict[str, Any]:
    """The caller's own thread: `messages`, as dicts, and `turn`."""
    thread = await off_loop(lambda: threads.get(server_workspace().db, thread_id))
    if thread is None or not caller_of(request).person.is_(thread.tenant, thread.owner):
        raise NotFound("There is no such chat.")
    async with _as_caller(request) as client:
        with _refusals():
            await _list_thread(client, thread.id, thread.agent)
            values = (await client.threads.get_state(thread.id))["values"]
    return {"messages": [], "turn": {}, **(values if isinstance(values, dict) else {})}


class ServerWaker(Waker):
    def __init__(self, workspace: Workspace, app: FastAPI) -> None:
        super().__init__(workspace)
        self._app = app

    async def send(self, thread: Thread, owner: TrustedUser) -> None:
        """Queue a run. A thread or an agent that only the CLI knows is run in this process."""
        async with _as_waker(self._app, thread) as client:
            with suppress(NotFound, InputError), _refusals():
                await _list_thread(client, thread.id, thread.agent)
                await client.runs.create(
                    thread.id,
                    thread.agent,
                    input={"messages": []},
                    stream_mode=["values", "custom"],
                    multitask_strategy="enqueue",
                    durability="exit",
                )
                return None
        return await super().send(thread, owner)


async def relist_paused_threads(app: FastAPI) -> None:
    """The development server saves its list of threads every 10 s, so a crash loses the newest."""

    def paused() -> list[Thread | None]:
        db = server_workspace().db
        newest = ledger.select(db, "state = 'pending' ORDER BY created_at DESC LIMIT 100")
        return [threads.get(db, action.thread_id) for action in newest]

    for thread in filter(None, await off_loop(paused)):
        async with _as_waker(app, thread) as client:
            with suppress(HandrailError), _refusals():  # it is the CLI's
                await _list_thread(client, thread.id, thread.agent)


def unlist_dropped_threads(
    app: FastAPI, loop: asyncio.AbstractEventLoop, workspace: Workspace
) -> None:
    """What `prune` or `erase` removed, the server forgets too. It blocks, as a sweeper's job."""

    async def unlist(thread_id: str, owner: str) -> None:
        async with client_for(app, internal_tokens.issue(owner)) as client:
            with suppress(NotFound), _refusals():
                await client.threads.delete(thread_id)

    for row in retention.dropped_threads(workspace.db):
        is_reused = threads.get(workspace.db, row["id"]) is not None
        if is_server_thread(row["id"]) and not is_reused:
            asyncio.run_coroutine_threadsafe(unlist(row["id"], row["owner"]), loop).result()
        retention.mark_unlisted(workspace.db, row["id"], row["owner"])


def is_server_thread(thread_id: str) -> bool:
    """The servers take only UUIDs, and the CLI any name."""
    try:
        return str(uuid.UUID(thread_id)) == thread_id
    except ValueError:
        return False


async def _list_thread(client: LangGraphClient, thread_id: str, agent: str) -> None:
    if not is_server_thread(thread_id):
        raise InputError("A thread's id is a UUID, in lower case.")
    await client.threads.create(thread_id=thread_id, graph_id=agent, if_exists="do_nothing")


def _as_caller(request: Request) -> LangGraphClient:
    return client_for(request.app, caller_of(request).as_internal_token())


def _as_waker(app: FastAPI, thread: Thread) -> LangGraphClient:
    return client_for(app, internal_tokens.issue(thread.owners_identity, [WAKE_ONLY]))


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except APIStatusError as error:
        if error.status_code == 429:
            raise TooOften(error.message, int(error.response.headers["Retry-After"])) from None
        raise _REFUSALS.get(error.status_code, HandrailError)(error.message) from None
