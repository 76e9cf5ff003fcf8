"""Running graphs from a route or the sweeper, so that the server's list of threads stays true.

The production server's queue is shared by its workers, so runs go through it. The development
server looks at its queue only twice a second, so there they run in this process.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request
from langchain_core.messages import HumanMessage
from langgraph_sdk.client import LangGraphClient
from langgraph_sdk.errors import ConflictError, NotFoundError
from langgraph_sdk.schema import Thread as ServerThread

from handrail.approvals import ledger
from handrail.checkpoints import threads, turns
from handrail.checkpoints.threads import Thread
from handrail.graph.auth import WAKE_ONLY, TrustedUser
from handrail.runtime.turns import AnswerPieces, run_turn
from handrail.runtime.upkeep import retention
from handrail.runtime.upkeep.forgetting import forget_thread
from handrail.runtime.waking import Waker
from handrail.runtime.workspace import Workspace
from handrail.server.dependencies import caller_of
from handrail.server.hosting import is_dev_server, served_agents, server_workspace
from handrail.server.local_runs import LocalRuns, cancel
from handrail.server.loopback import calling
from handrail.storage.errors import HandrailError, InputError, NotFound
from handrail.storage.sql import Row
from handrail.tools.executor import off_loop


@dataclass(frozen=True)
class ThreadView:
    """A thread as it was last saved, and the turns that have yet to be saved."""

    messages: list[Row]
    under_way: list[Row]
    """The questions of those turns, as messages."""
    is_busy: bool
    can_stop: bool


async def stream_turn(
    request: Request, agent: str, thread_id: str, message: Row, with_answer: bool
) -> AsyncIterator[Row]:
    """One turn as the caller, yielding the chat route's lines. A new id makes a thread.

    It ends with the answer or the pause. If the caller leaves first, the turn goes on.
    """
    _check_is_server_thread(thread_id)
    person, db = caller_of(request).person, server_workspace().db
    if not (thread := await off_loop(threads.get, db, thread_id)):
        async with calling(request.app, person.identity) as client:
            listed = await _list_thread(client, thread_id, agent)
            if not (listed["metadata"] or {}).get("graph_id"):  # the SDK made it, with no agent
                await client.threads.update(thread_id, metadata={"graph_id": agent})
        # The run would do this too, but the chat must be readable while the run waits.
        thread = await off_loop(threads.bind, db, thread_id, person, agent)
    if not person.is_(thread.tenant, thread.owner):
        raise NotFound.of("no_chat")
    run = _lines_from_here if is_dev_server() else _lines_from_queue
    async for line in run(request.app, thread, message, with_answer):
        yield line


async def _lines_from_here(
    app: FastAPI, thread: Thread, message: Row, with_answer: bool
) -> AsyncIterator[Row]:
    app.state.access.turns.spend(thread.owners_identity)
    lines = asyncio.Queue[Row | None]()

    def on_text(piece: str) -> None:
        lines.put_nowait({"type": "text", "text": piece})

    listeners = {"on_progress": lines.put_nowait, "on_text": on_text if with_answer else None}
    turn = _start(app, thread, TrustedUser(thread.owners_identity), message, **listeners)
    turn.add_done_callback(lambda _: lines.put_nowait(None))
    while line := await lines.get():
        yield line
    if not turn.cancelled() and (error := turn.exception()):
        raise error if isinstance(error, HandrailError) else HandrailError.of("turn_failed")


async def _lines_from_queue(
    app: FastAPI, thread: Thread, message: Row, with_answer: bool
) -> AsyncIterator[Row]:
    question: dict[str, Any] = {"messages": [message]}
    pieces = AnswerPieces()
    async with calling(app, thread.owners_identity) as client:
        async for part in client.runs.stream(
            thread.id,
            thread.agent,
            input=question,
            stream_mode=["custom", "messages-tuple"] if with_answer else ["custom"],
            multitask_strategy="enqueue",
            if_not_exists="create",
            on_disconnect="continue",
            durability="exit",
        ):
            if part.event == "custom":
                yield part.data
            elif part.event == "messages" and (piece := pieces.of(part.data[0])):
                yield {"type": "text", "text": piece}
            elif part.event == "error":
                raise HandrailError(f"The turn failed: {part.data.get('message')}")


def _start(
    app: FastAPI, thread: Thread, user: TrustedUser, message: Row, **listeners: Any
) -> asyncio.Task[None]:
    """A turn in this process, or with an empty `message` a wake."""
    runs: LocalRuns = app.state.runs
    question = HumanMessage(message["content"], id=message["id"]) if message else None

    async def work() -> None:
        try:
            await run_turn(runs.graphs[thread.agent], thread.id, user, question, **listeners)
        finally:
            await show_to_server(app, thread.id)

    return runs.start(thread.id, message, work)


async def show_to_server(app: FastAPI, thread_id: str) -> None:
    """After a run in this process, bring the server's entry for the thread up to date."""
    if not (thread := await off_loop(threads.get, server_workspace().db, thread_id)):
        return
    if is_dev_server() and await app.state.runs.copy_to_dev_server(thread):
        return
    await _relist(app, thread)
    if is_dev_server():
        await app.state.runs.copy_to_dev_server(thread)


async def own_thread(request: Request, thread_id: str) -> Thread:
    thread = await off_loop(lambda: threads.get(server_workspace().db, thread_id))
    if thread is None or not caller_of(request).person.is_(thread.tenant, thread.owner):
        raise NotFound.of("no_chat")
    return thread


async def read_thread(request: Request, thread: Thread) -> ThreadView:
    """A question moves from the queue to a turn's record to the state, so all are read in that
    order, and it is found in at least one."""
    db, here = server_workspace().db, request.app.state.runs.of(thread.id)
    async with calling(request.app, thread.owners_identity) as client:
        await _list_thread(client, thread.id, thread.agent)
        asking = await _runs_to_stop(client, thread.id)
        asking |= {run.task.get_name(): run.question for run in here}
        is_held, begun = await off_loop(
            lambda: (threads.is_busy(db, thread.id), turns.unfinished(db, thread.id))
        )
        values = (await client.threads.get_state(thread.id))["values"]
    state = values if isinstance(values, dict) else {}
    messages, saved_turn = state.get("messages", []), state.get("turn", {}).get("trace_id")
    saved = {message["id"] for message in messages}
    firsts: dict[str | None, Row] = {}  # a message that was sent twice at once has two runs
    for question in asking.values():
        firsts.setdefault(question.get("id"), question)
    queued = [question for id, question in firsts.items() if id not in {None, *saved}]
    others = [  # asked by another client, or in a run that was killed
        {"type": "human", "id": turn["trace_id"], "content": turn["question"]}
        for turn in begun
        if turn["trace_id"] not in {saved_turn, *saved}
        and all(turn["question"] != each["content"] for each in queued)
    ]
    under_way = [*others, *queued]
    is_busy = is_held or bool(under_way)
    return ThreadView(messages, under_way, is_busy, is_busy and bool(asking))


async def stop_turns(request: Request, thread: Thread) -> None:
    """Cancel the runs that answer a question, and the one that is replying to a decision."""
    await off_loop(threads.mark_stopped, server_workspace().db, thread.id)
    here = request.app.state.runs.of(thread.id)
    await cancel([run for run in here if run.question or run is here[0]])
    with suppress(NotFound):  # the server has no such thread, so no runs
        async with calling(request.app, thread.owners_identity) as client:
            for run_id in reversed(await _runs_to_stop(client, thread.id)):
                with suppress(NotFoundError, ConflictError):  # it has just ended
                    await client.runs.cancel(thread.id, run_id, wait=True)


async def delete_thread(request: Request, thread: Thread) -> None:
    """Stop its turns, and remove it from Handrail's tables, the checkpoints and the server."""
    await cancel(request.app.state.runs.of(thread.id))
    await stop_turns(request, thread)
    workspace = server_workspace()
    await off_loop(forget_thread, workspace, thread.id)
    await _unlist(request.app, thread.id, thread.owners_identity)
    await off_loop(retention.mark_unlisted, workspace.db, thread.id, thread.owners_identity)


class ServerWaker(Waker):
    def __init__(self, workspace: Workspace, app: FastAPI) -> None:
        super().__init__(workspace, app.state.runs.saver)
        self._app = app

    async def send(self, thread: Thread, owner: TrustedUser) -> None:
        """Start a run. A thread or an agent that only the CLI knows is run to its end."""
        is_served = is_server_thread(thread.id) and thread.agent in served_agents()
        if is_dev_server() and is_served and not await self._is_run_by_the_sdk(thread):
            _start(self._app, thread, owner, {})
            return None
        with suppress(NotFound, InputError):
            async with calling(self._app, thread.owners_identity, WAKE_ONLY) as client:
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

    async def _is_run_by_the_sdk(self, thread: Thread) -> bool:
        """Its client may be following its stream, which carries only the queue's runs."""
        with suppress(NotFound):
            async with calling(self._app, thread.owners_identity) as client:
                return bool(await client.runs.list(thread.id, limit=1))
        return False


async def relist_paused_threads(app: FastAPI) -> None:
    """The development server saves its list of threads every 10 s, so a crash loses the newest."""

    def paused() -> list[Thread | None]:
        db = server_workspace().db
        newest = ledger.select(db, "state = 'pending' ORDER BY created_at DESC LIMIT 100")
        return [threads.get(db, action.thread_id) for action in newest]

    for thread in filter(None, await off_loop(paused)):
        await _relist(app, thread)


def unlist_dropped_threads(
    app: FastAPI, loop: asyncio.AbstractEventLoop, workspace: Workspace
) -> None:
    """What `prune` or `erase` removed, the server forgets too. It blocks, as a sweeper's job."""
    for row in retention.dropped_threads(workspace.db):
        is_reused = threads.get(workspace.db, row["id"]) is not None
        if is_server_thread(row["id"]) and not is_reused:
            asyncio.run_coroutine_threadsafe(_unlist(app, row["id"], row["owner"]), loop).result()
        retention.mark_unlisted(workspace.db, row["id"], row["owner"])


def is_server_thread(thread_id: str) -> bool:
    """The servers take only UUIDs, and the CLI any name."""
    try:
        return str(uuid.UUID(thread_id)) == thread_id
    except ValueError:
        return False


def _check_is_server_thread(thread_id: str) -> None:
    if not is_server_thread(thread_id):
        raise InputError("A thread's id is a UUID, in lower case.")


async def _list_thread(client: LangGraphClient, thread_id: str, agent: str) -> ServerThread:
    _check_is_server_thread(thread_id)
    return await client.threads.create(thread_id=thread_id, graph_id=agent, if_exists="do_nothing")


async def _relist(app: FastAPI, thread: Thread) -> None:
    with suppress(HandrailError):  # it is the CLI's, or else a wake or the console lists it later
        async with calling(app, thread.owners_identity, WAKE_ONLY) as client:
            await _list_thread(client, thread.id, thread.agent)


async def _unlist(app: FastAPI, thread_id: str, owner: str) -> None:
    with suppress(NotFound):
        async with calling(app, owner) as client:
            await client.threads.delete(thread_id)


async def _runs_to_stop(client: LangGraphClient, thread_id: str) -> dict[str, Row]:
    """The question of each run that waits or is running, by the run's id, oldest first.

    It is empty for a run that brings receipts, and in another client's form, as those vary.
    """
    runs: list[Any] = await client.runs.list(thread_id, status="pending")
    runs += await client.runs.list(thread_id, status="running")
    questions = {}
    for run in sorted(runs, key=lambda run: run["created_at"]):
        match run.get("kwargs", run).get("input"):  # the two servers keep it in different places
            case {"messages": [{"type": "human", "id": str(), "content": str()} as message]}:
                questions[run["run_id"]] = message
            case {"messages": messages} if messages or run["status"] == "running":
                questions[run["run_id"]] = {}
    return questions
