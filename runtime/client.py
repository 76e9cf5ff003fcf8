"""Running agents from Python, in this process. The CLI is built on it."""

import asyncio
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from handrail.approvals import inbox, links
from handrail.approvals.action import Action, State
from handrail.approvals.batch import Decided, decide_and_run
from handrail.approvals.decide import Approve, Decision, Edit, Reject, Withdraw
from handrail.approvals.receipts import receipt_for, view_of
from handrail.approvals.settle import settle
from handrail.graph.agent import Agent
from handrail.graph.limits import Stop
from handrail.graph.model.exchange import ChatModel
from handrail.graph.turn import Turn
from handrail.runtime.requests import refusing, request_undo, request_write, view_for_caller
from handrail.runtime.settings import Settings
from handrail.runtime.waking import Waker
from handrail.runtime.workspace import Workspace
from handrail.storage import people
from handrail.storage.errors import HandrailError, InputError
from handrail.storage.people import Person
from handrail.storage.sql import Sql
from handrail.tools.direct import call_directly
from handrail.tools.executor import off_loop
from handrail.tools.intent import Intent

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from handrail.graph.entry import Graph
    from handrail.runtime.turns import Ended

MAX_THREAD_NAME = 200


@dataclass(frozen=True, kw_only=True)
class TurnResult:
    thread: str
    status: str
    """`answered`, `paused` or `fallback`."""
    answer: str
    """All that the user should read: receipts first, then the answer."""
    stop_reason: str
    approvals: list[dict[str, Any]]
    usage: dict[str, Any] = field(default_factory=lambda: _usage(Turn()))
    trace_id: str
    figures: list[dict[str, Any]] = field(default_factory=list)
    output: Any = None


class Handrail:
    """`async with Handrail(agent) as app:`. Keyword arguments override settings.

    It trusts the `user` that it is given, as its caller already holds the data folder.
    """

    _model: ChatModel | None = None

    def __init__(self, agent: Agent | str = "", **settings: Any) -> None:
        self._agent, self._settings = agent, settings
        self._exits = AsyncExitStack()
        self._is_prepared = False

    async def __aenter__(self) -> Self:
        self._workspace = self._exits.enter_context(await off_loop(self._open))
        self._graph: Graph | None = None
        self._saver: BaseCheckpointSaver[Any] | None = None
        self._opening_graph = asyncio.Lock()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.aclose()

    async def ask(
        self,
        text: str,
        *,
        user: str,
        thread: str | None = None,
        page: str | None = None,
        on_progress: Callable[[str], object] | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> TurnResult:
        """One turn, up to its answer or its pause. With no thread, it starts one.

        `on_text` gets the model's answer in pieces, each as soon as it has passed the guards.
        """
        thread = str(uuid.uuid4()) if thread is None else thread
        if not (0 < len(thread) <= MAX_THREAD_NAME and thread.isprintable()):
            raise InputError(f"A thread's name is 1 to {MAX_THREAD_NAME} printable characters.")
        workspace = self._workspace
        if not self._is_prepared:
            await off_loop(people.named, workspace.db, user)  # before a model is fetched for nobody
            await (await off_loop(workspace.services, self._name)).prepare()
            self._is_prepared = True
        graph = await self._open_graph()
        from handrail.graph.auth import TrustedUser
        from handrail.runtime.turns import run_turn

        sender = TrustedUser(user)
        report = (lambda step: on_progress(step["text"])) if on_progress else None
        ended = await run_turn(
            graph, thread, sender, text, page=page, on_progress=report, on_text=on_text
        )
        actions = await off_loop(links.of_thread, workspace.db, thread)
        return _result(thread, ended, actions)

    async def call(
        self, tool: str, *, user: str, args: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """A read tool with no model. Returns its `{code, data, msg}`."""
        services = await off_loop(self._workspace.services, self._name)
        caller = await off_loop(people.named, self.db, user)
        return (await off_loop(call_directly, services.tools, caller, tool, args or {})).plain()

    async def request(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        user: str,
        note: str = "",
        key: str | None = None,
        repeat: str | None = None,
        replace: str | None = None,
    ) -> dict[str, Any]:
        """Ask for a write with no model. Returns the request, which has run if policy lets it.

        The approver reads the `note`. With the same `key`, a call always gets the same request.
        `repeat` names an ended request to do once more, and `replace` a pending one to correct.
        """
        services = await off_loop(self._workspace.services, self._name)
        caller = await off_loop(people.named, self.db, user)
        intent = Intent(key, repeat, replace)
        with refusing():
            asked = await off_loop(request_write, services, caller, tool, args or {}, intent, note)
        return view_for_caller(asked)

    async def undo(self, request: str, *, user: str, note: str = "") -> dict[str, Any]:
        """Ask to reverse a done request. Returns the new request, as `request` does."""
        caller = await off_loop(self._workspace.person, user)
        with refusing():
            asked = await off_loop(request_undo, self._workspace.host, caller, request, note)
        return view_for_caller(asked)

    async def save_user(self, person: Person) -> None:
        """Add a person, or replace the one with that tenant and id."""
        await off_loop(people.save, self.db, person)

    @property
    def home(self) -> Path:
        return self._workspace.home

    @property
    def db(self) -> Sql:
        """The database, for filling and reading the agent's own tables. Its calls block."""
        return self._workspace.db

    async def pending(self, *, user: str) -> list[dict[str, Any]]:
        """The requests that this user may decide, and their own."""
        person = await off_loop(people.named, self.db, user)
        return await off_loop(inbox.views_of, self.db, inbox.pending(person))

    async def approve(self, request: str, *, user: str) -> TurnResult:
        return await self._decide(request, user, Approve())

    async def reject(self, request: str, *, user: str, reason: str) -> TurnResult:
        return await self._decide(request, user, Reject(reason))

    async def edit(self, request: str, *, user: str, args: Mapping[str, Any]) -> TurnResult:
        """Approve, with these arguments changed."""
        return await self._decide(request, user, Edit(args))

    async def withdraw(self, request: str, *, user: str) -> TurnResult:
        return await self._decide(request, user, Withdraw())

    async def settle(
        self, request: str, *, user: str, happened: bool, note: str = ""
    ) -> TurnResult:
        """Say how an `unknown` action ended."""
        person = await off_loop(people.named, self.db, user)
        action = await off_loop(settle, self._workspace.host, person, request, happened, note)
        await self._wake_for([action])
        return _receipt(action)

    async def approve_many(self, requests: Sequence[str], *, user: str) -> list[dict[str, Any]]:
        """Each request's `id`, `ok`, `state` and `message`. One refusal stops no other."""
        return await self._decide_each(requests, user, Approve())

    async def reject_many(
        self, requests: Sequence[str], *, user: str, reason: str
    ) -> list[dict[str, Any]]:
        return await self._decide_each(requests, user, Reject(reason))

    async def _decide_each(
        self, refs: Sequence[str], user: str, decision: Decision
    ) -> list[dict[str, Any]]:
        return [each.view() for each in await self._decided(refs, user, decision)]

    async def _decide(self, ref: str, user: str, decision: Decision) -> TurnResult:
        [decided] = await self._decided([ref], user, decision)
        return _receipt(decided.or_raise())

    async def _decided(self, refs: Sequence[str], user: str, decision: Decision) -> list[Decided]:
        person = await off_loop(people.named, self.db, user)
        decided = await off_loop(decide_and_run, self._workspace.host, person, refs, decision)
        await self._wake_for([each.action for each in decided if each.action])
        return decided

    async def _wake_for(self, actions: Sequence[Action]) -> None:
        owed = await off_loop(links.threads_owed_news, self.db, actions) if actions else []
        if owed:
            with suppress(HandrailError):  # the waker logs it, and the decider gets the receipt
                await self._open_graph()
            await Waker(self._workspace, self._saver).wake_for(actions)

    async def _open_graph(self) -> "Graph":
        """On first use: LangGraph takes a second to load, and only a thread needs it."""
        async with self._opening_graph:
            if self._graph is None:
                await off_loop(import_module, "handrail.runtime.turns")
                from handrail.checkpoints.saver import open_saver
                from handrail.runtime.turns import graph_of

                saver = open_saver(self.home, self._workspace.settings.postgres_url)
                self._saver = await self._exits.enter_async_context(saver)
                self._graph = graph_of(self._workspace, self._name, self._saver)
            return self._graph

    def _open(self) -> Workspace:
        with ExitStack() as on_failure:
            workspace = on_failure.enter_context(Workspace.open(Settings.load(**self._settings)))
            workspace.model = self._model
            self._name = workspace.agents.use(self._agent).name
            workspace.services(self._name)  # so that a contradiction in the settings is refused now
            on_failure.pop_all()
        return workspace


def _receipt(action: Action) -> TurnResult:
    """What a decider gets: the receipt alone, as the conversation is the requester's."""
    waits_for = Stop.AWAITING_SYSTEM if action.is_delayed else Stop.AWAITING_APPROVAL
    return TurnResult(
        thread=action.thread_id,
        status="answered" if action.has_receipt else "paused",
        answer=receipt_for(action),
        stop_reason=(Stop.ANSWERED if action.has_receipt else waits_for).value,
        approvals=[view_of(action)],
        trace_id=action.trace_id,
    )


def _result(thread: str, ended: "Ended", actions: Sequence[Action]) -> TurnResult:
    turn = ended.turn
    return TurnResult(
        thread=thread,
        status=turn.status,
        answer="\n\n".join(ended.paragraphs(actions)),
        stop_reason=(turn.stop_reason or Stop.AWAITING_APPROVAL).value,
        approvals=[
            view_of(action)
            for action in actions
            if action.trace_id == turn.trace_id
            or action.state is State.UNKNOWN
            or not action.has_receipt
        ],
        usage=_usage(turn),
        trace_id=turn.trace_id,
        figures=turn.figures,
        output=turn.output,
    )


def _usage(turn: Turn) -> dict[str, Any]:
    return {
        "rounds": turn.rounds,
        "input_tokens": turn.input_tokens,
        "output_tokens": turn.output_tokens,
        "cost": turn.cost_micros / 1_000_000,
    }
