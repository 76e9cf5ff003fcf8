"""What code says about an action: to the requester, to the model and to programs."""

from typing import Any

from handrail.approvals.action import Action, State
from handrail.prompts import say, tell_model
from handrail.tools.calls import Outcome
from handrail.tools.results import Code, Envelope
from handrail.tools.words import in_language


def summary_of(action: Action, language: str) -> str:
    return in_language(action.preview["summary"], language).rstrip(".。")


def receipt_for(action: Action, language: str | None = None) -> str:
    """How it ended, or, until then, what it is waiting for."""
    language = language or action.language
    named = {"summary": summary_of(action, language), "ref": action.ref}
    if not action.has_receipt:
        waits_for = action.approval if action.state is State.PENDING else "running"
        return say(language, f"waiting.{waits_for}", **named)
    approval = "receipt.edited_by" if action.revision > 1 else "receipt.approved_by"
    return say(
        language,
        f"receipt.{action.state}",
        decided_by=action.decided_by,
        approval=say(
            language,
            approval if action.decided_by else "receipt.by_policy",
            people=action.decided_by,
        ),
        reason=action.reason and say(language, "receipt.reason", reason=action.reason),
        **named,
    )


def outcome_for_model(action: Action) -> Outcome:
    summary = summary_of(action, "en")
    data: Any = {"request": action.ref, "state": action.state.value}
    if not action.has_receipt:
        code, advice = Code.AWAITING_APPROVAL, tell_model("action.waiting", summary=summary)
    elif action.state is State.DONE:
        key = "action.edited" if action.revision > 1 else "action.done"
        code, data, advice = Code.OK, action.result, tell_model(key, summary=summary)
    elif action.state is State.UNKNOWN:
        code, advice = Code.AWAITING_APPROVAL, tell_model("action.unknown", summary=summary)
    else:
        reason = action.reason and f"Reason: {action.reason}"
        advice = tell_model("action.not_done", state=action.state, summary=summary, reason=reason)
        code = Code.NOT_RUN
    return Outcome(Envelope(code, data, advice))


def view_of(action: Action, language: str | None = None) -> dict[str, Any]:
    """An action as the CLI's JSON and the API show it."""
    return {
        "id": action.ref,
        "tool": action.tool,
        "args": action.args,
        "preview": summary_of(action, language or action.language),
        "state": action.state.value,
        "facts": action.preview["facts"],
        "changes": action.preview["changes"],
        "requester": action.requester,
        "question": action.question,
        "thread": action.thread_id,
        "created_at": action.created_at,
        "expires_at": action.expires_at,
        "approved_by": action.votes,
    }
