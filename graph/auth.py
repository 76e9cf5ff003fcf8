"""Who sent a run, and whether they may. Identity comes from the server, never from the input."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langgraph.types import Command

from handrail.checkpoints import threads
from handrail.graph.messages import new_id, with_notes
from handrail.graph.run import Framing, Run
from handrail.graph.services import Services
from handrail.graph.state import Options
from handrail.storage import people
from handrail.storage.errors import InputError, NotAllowed

# The key from which LangGraph fills `runtime.server_info.user`. Servers put an object there, and
# a client's JSON can only ever be a dict, which has no `.identity`.
USER_KEY = "langgraph_auth_user"
FRAMING_KEY = "handrail_framing"
DECIDES_AS = "decides_as:"
WAKE_ONLY = "wake_only"

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class TrustedUser:
    """What a server's sign-in provides, for callers inside the process."""

    identity: str
    permissions: tuple[str, ...] = ()


def authorize(
    services: Services, input: Any, config: Mapping[str, Any], options: Options
) -> tuple[Run, Any]:
    """The run, and its input with all but the user's newest message removed. This blocks."""
    user: Any = config.get(USER_KEY)
    if not getattr(user, "identity", None):
        raise NotAllowed("This run has no identity. Sign in, or use handrail.Handrail in Python.")
    if not config.get("thread_id"):
        raise InputError("A run needs a thread.")
    db, permissions = services.db, getattr(user, "permissions", None) or ()
    caller = sender = people.named(db, user.identity)
    thread = threads.bind(db, str(config["thread_id"]), caller, services.agent.name)

    framing = given if isinstance(given := config.get(FRAMING_KEY), Framing) else Framing()
    resume, only_decides, is_wake, is_named = None, False, False, False
    if isinstance(input, Command):
        resume, only_decides = input.resume, not (input.update or input.goto)
        if other := next((p for p in permissions if p.startswith(DECIDES_AS)), None):
            sender = people.named(db, other.removeprefix(DECIDES_AS))
    elif input is not None:
        input = {"messages": _users_messages(input, services.limits.message_chars)}
        is_wake = not input["messages"]
        for message in input["messages"]:
            is_named, message.id = bool(message.id), message.id or new_id("user")
        if earlier := _newest(framing.earlier, services.limits.history_chars // 4):
            input["messages"] = [with_notes(each, earlier=earlier) for each in input["messages"]]
    if WAKE_ONLY in permissions and not is_wake:
        raise NotAllowed("This credential can only wake a thread.")
    is_owner = caller.is_(thread.tenant, thread.owner)
    if not (is_owner or (only_decides and caller.tenant == thread.tenant)):
        raise NotAllowed(f"Thread {thread.id} is someone else's.")
    if thread.agent != services.agent.name:
        raise InputError(f"Thread {thread.id} belongs to the agent {thread.agent}.")

    keys = list(map(str, resume)) if isinstance(resume, dict) else []
    by_interrupt_id = bool(keys) and all(map(_INTERRUPT_ID.fullmatch, keys))
    run = Run(
        services=services,
        thread=thread,
        requester=caller if is_owner else people.named(db, thread.owners_identity),
        sender=sender,
        options=options,
        framing=framing,
        is_owners=is_owner,
        is_wake=is_wake,
        names_its_message=is_named,
        resumes=list(resume.values()) if resume and by_interrupt_id else [resume],
        addressed=by_interrupt_id or bool(config.get("checkpoint_id")),
        server_id=str(config.get("run_id") or ""),
    )
    return run, input


def _newest(talk: Sequence[tuple[str, str]], max_chars: int) -> list[list[str]]:
    """The last messages that fit whole, as a figure that is cut short would be another figure."""
    kept = []
    for speaker, text in reversed(talk):
        if (max_chars := max_chars - len(speaker) - len(text)) < 0:
            break
        kept.append([speaker, _storable(text)])
    return kept[::-1]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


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
    return [_as_text(message, max_chars) for message in said]


def _as_text(message: BaseMessage, max_chars: int) -> HumanMessage:
    """Images and files are left out, as no guard could check a figure that was read from one."""
    blocks = [message.content] if isinstance(message.content, str) else message.content
    texts = [block if isinstance(block, str) else _text_of(block) for block in blocks]
    # One character over the limit is kept: enough for `intake` to refuse, and little to store.
    text = _storable("\n\n".join(filter(None, texts))[: max_chars + 1])
    notes = {"handrail": {"left_out": True}} if None in texts else {}
    return HumanMessage(text, id=message.id, response_metadata=notes)


def _text_of(block: Mapping[str, Any]) -> str | None:
    text = block.get("text") if block.get("type") in ("text", "input_text") else None
    return text if isinstance(text, str) else None
