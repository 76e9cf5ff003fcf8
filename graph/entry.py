"""The way into the graph. Every run, from any client, passes here.

It settles who is calling and whose thread this is, and holds the thread's lease from before the
checkpoint is read until after it is saved, which no node could do.
"""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import HumanMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from handrail.checkpoints import people, threads
from handrail.checkpoints.errors import InputError, NotAllowed
from handrail.checkpoints.saver import LOAN_KEY, FileSaver
from handrail.checkpoints.sql import Sql
from handrail.graph.lease import Lease
from handrail.graph.messages import new_id
from handrail.graph.run import Run
from handrail.graph.services import Services
from handrail.graph.state import Input, Options, Output, State
from handrail.graph.wiring import wire
from handrail.tools.executor import off_loop

# The key from which LangGraph fills `runtime.server_info.user`. Servers put an object there, and
# a client's JSON can only ever be a dict, which has no `.identity`.
USER_KEY = "langgraph_auth_user"
DECIDES_AS = "decides_as:"
WAKE_ONLY = "wake_only"

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class TrustedUser:
    """What a server's sign-in provides, for callers inside the process."""

    identity: str
    permissions: tuple[str, ...] = ()


class Graph(CompiledStateGraph[State, Run, Input, Output]):
    """The compiled graph behind its gate. `ainvoke` and the servers all come through `astream`."""

    def __init__(self, *, services: Callable[[], Services], **fields: Any) -> None:
        super().__init__(**fields)
        self.services = services  # LangGraph copies a graph by passing its attributes back in

    async def astream(
        self,
        input: Any,
        config: RunnableConfig | None = None,
        *,
        on_saved: Callable[[Run, Sql], object] | None = None,
        **options: Any,
    ) -> AsyncIterator[Any]:
        """`on_saved` may block. It sees the database as this run left it, before the next."""
        configurable = (config or {}).get("configurable", {})
        chosen = Options.model_validate(options.get("context") or {})
        if self.checkpointer or configurable.get("__pregel_checkpointer"):
            # One checkpoint a run is enough, as the ledger holds what a crash must not lose.
            # With no saver, as in a moderation review, LangGraph warns of any durability.
            options["durability"] = options.get("durability") or "exit"
        saver = self.checkpointer if options.get("durability") == "exit" else None
        lease = Lease(saver if isinstance(saver, FileSaver) else None)
        finished = False
        try:
            run, input = await off_loop(_admit, self.services, input, configurable, chosen, lease)
            await lease.wait_until_taken(run)
            options["context"] = run
            bounded: RunnableConfig = {
                **(config or {}),
                "configurable": {**configurable, LOAN_KEY: lease.loan},
                "recursion_limit": 8 * run.services.limits.rounds + 20,  # the round cap comes first
            }
            with lease.renewed(run):
                async with aclosing(super().astream(input, bounded, **options)) as events:  # type: ignore[type-var]
                    async for event in events:
                        yield event
            finished = True
        finally:
            await off_loop(lease.release, finished, on_saved)


def build_graph(
    name: str, services: Callable[[], Services], saver: BaseCheckpointSaver[Any] | None = None
) -> Graph:
    """`services` is called for each run, off the loop, so importing a graph opens nothing."""
    compiled = wire().compile(saver, name=name)
    fields = {key: value for key, value in vars(compiled).items() if key != "__orig_class__"}
    fields["stream_channels"] = ["messages", "turn"]  # not the draft
    fields["context_schema"] = Options  # what a client may send, and so what Studio's form shows
    return Graph(services=services, **fields)


def _admit(
    get_services: Callable[[], Services],
    input: Any,
    config: Mapping[str, Any],
    options: Options,
    lease: Lease,
) -> tuple[Run, Any]:
    services, user = get_services(), config.get(USER_KEY)
    if not getattr(user, "identity", None):
        raise NotAllowed("This run has no identity. Sign in, or use handrail.Handrail in Python.")
    if not config.get("thread_id"):
        raise InputError("A run needs a thread.")
    db, permissions = services.db, getattr(user, "permissions", None) or ()
    caller = sender = people.named(db, user.identity)  # type: ignore[union-attr]
    thread = threads.bind(db, str(config["thread_id"]), caller, services.agent.name)

    resume, question, is_wake = None, None, False
    if isinstance(input, Command):
        resume = input.resume
        only_decides = not (input.update or input.goto)
        if other := next((p for p in permissions if p.startswith(DECIDES_AS)), None):
            sender = people.named(db, other.removeprefix(DECIDES_AS))
    elif input is not None:
        input = {"messages": _users_messages(input, services.limits.message_chars)}
        only_decides = is_wake = not input["messages"]
        question = None if is_wake else input["messages"][0].text
    else:
        only_decides = False
    if WAKE_ONLY in permissions and not is_wake:
        raise NotAllowed("This credential can only wake a thread.")
    is_owner = caller.is_(thread.tenant, thread.owner)
    if not (is_owner or (only_decides and caller.tenant == thread.tenant)):
        raise NotAllowed(f"Thread {thread.id} is someone else's.")
    if thread.agent != services.agent.name:
        raise InputError(f"Thread {thread.id} belongs to the agent {thread.agent}.")

    by_interrupt_id = (
        isinstance(resume, dict)
        and bool(resume)
        and all(map(_INTERRUPT_ID.fullmatch, map(str, resume)))
    )
    run = Run(
        services=services,
        thread=thread,
        requester=caller if is_owner else people.named(db, f"{thread.tenant}/{thread.owner}"),
        sender=sender,
        options=options,
        is_wake=is_wake,
        question=question,
        resumes=list(resume.values()) if resume and by_interrupt_id else [resume],
        addressed=by_interrupt_id or bool(config.get("checkpoint_id")),
        server_id=str(config.get("run_id") or ""),
    )
    lease.take(run)
    return run, input


def _users_messages(input: Any, max_chars: int) -> list[HumanMessage]:
    """The user's newest message. Clients also send made-up tool results, to tidy a history."""
    try:
        sent = input["messages"]
        parsed = convert_to_messages(sent if isinstance(sent, list) else [sent])
    except (KeyError, TypeError, ValueError, NotImplementedError):
        raise InputError('Send {"messages": [{"role": "user", "content": "…"}]}.') from None
    said = [message for message in parsed if message.type == "human"][-1:]
    if parsed and not said:
        raise InputError("Only a user's message can start a turn.")
    # One character over the limit is kept: enough for `intake` to refuse, and little to store.
    texts = [message.text[: max_chars + 1].encode(errors="replace").decode() for message in said]
    return [
        HumanMessage(text.replace("\0", ""), id=message.id or new_id("user"))
        for message, text in zip(said, texts, strict=True)
    ]
