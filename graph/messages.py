"""The messages that code adds to a thread, and how to know them again."""

import secrets
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from handrail.approvals.action import Action
from handrail.approvals.receipts import receipt_for
from handrail.tools.calls import CallResult

Message = TypeVar("Message", bound=BaseMessage)


def new_id(prefix: str) -> str:
    """Unique within a thread, and short, as each request to the model repeats a call's id twice."""
    return f"{prefix}_{secrets.token_hex(6)}"


def said(kind: str, text: str, message_id: str | None = None, **notes: Any) -> AIMessage:
    """An `answer`, a `receipt`, a `summary` of many receipts, a `notice` or a `fallback`."""
    return AIMessage(
        text, id=message_id or new_id(kind), response_metadata={"handrail": {"kind": kind, **notes}}
    )


def notes_on(message: BaseMessage) -> dict[str, Any]:
    return dict(message.response_metadata.get("handrail", {}))


def receipt_id(action: Action) -> str:
    """With the state, as an `unknown` action gets a second receipt when it is settled."""
    return f"receipt_{action.id}_{action.state}"


def receipt(action: Action, **notes: Any) -> AIMessage:
    notes |= {"request": action.ref, "state": action.state.value}
    return said("receipt", receipt_for(action), receipt_id(action), **notes)


def with_notes(message: Message, **notes: Any) -> Message:
    """`resumes` is the question of the task that goes on from this message, after other talk.

    `unattended` says that it came while the requester was away. `earlier`, on a question, is
    the talk that led up to it outside the thread.
    """
    metadata = {**message.response_metadata, "handrail": notes_on(message) | notes}
    return message.model_copy(update={"response_metadata": metadata})


def result(call_id: str, tool: str, ended: CallResult, max_chars: int) -> ToolMessage:
    failed = ended.envelope.code != 0
    return ToolMessage(
        ended.envelope.text(max_chars),
        id=f"result_{call_id}",
        tool_call_id=call_id,
        name=tool,
        status="error" if failed else "success",
        response_metadata={"handrail": {"for_person": ended.for_person}} if failed else {},
    )
