"""What code says about an action: to the requester, to the model and to programs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from handrail.approvals.action import Action, State
from handrail.prompts import say, tell_model
from handrail.storage.sql import to_json
from handrail.tools.calls import CallResult
from handrail.tools.results import Code, Envelope, is_accepted
from handrail.tools.visible import visible, visible_line
from handrail.tools.words import in_language

MANY = 3


def summary_of(action: Action, language: str) -> str:
    summary = visible_line(in_language(action.preview["summary"], language).strip().rstrip(".。"))
    if action.undoes:
        return say(language, "receipt.undo", summary=summary, earlier=action.undoes)
    if action.repeats:
        return say(language, "receipt.repeat", summary=summary, earlier=action.repeats)
    return summary


def why_irreversible(action: Action, language: str) -> str:
    """Empty if the write can be undone. It is known before anyone approves."""
    why = action.preview.get("irreversible") or say(language, "undo.no_way")
    return "" if action.preview.get("reversible") else in_language(why, language)


def receipt_for(action: Action, language: str | None = None) -> str:
    """How a request ended, or, until then, what it is waiting for."""
    language = language or action.language
    reason, people = visible(action.reason), action.decided_by
    if absent := ", ".join(action.covered.values()):
        people = say(language, "receipt.covering", people=people, absent=absent)
    is_quoted = reason and action.result is not None  # else it is a person's note
    return say(
        language,
        f"receipt.{ending_of(action)}" if action.has_receipt else f"waiting.{waiting_for(action)}",
        summary=summary_of(action, language),
        ref=action.ref,
        decided_by=people,
        approval=say(language, f"receipt.{_approved_how(action)}", people=people),
        freeze=" ".join(grounds_of(replace(action, grounds=action.freeze_grounds), language)),
        reason=reason and say(language, "receipt.reason", reason=reason),
        quote=say(language, "receipt.quote", words=reason) if is_quoted else "",
    )


def ending_of(action: Action) -> str:
    """Its state; or `denied` by policy; or `accepted`, if the service has only queued it."""
    if action.approval == "deny":
        return "denied"
    return "accepted" if is_accepted(action.result) else action.state.value


def waiting_for(action: Action) -> str:
    """What a request waits for: `role`, `requester`, `frozen`, `system`, `earlier` or `running`."""
    if action.state is State.PENDING:
        return "frozen" if action.frozen_at else action.approval
    if action.is_delayed:
        return "system" if action.attempts else "earlier"
    return "running"


def grounds_of(action: Action, language: str) -> list[str]:
    """Why the request came to a person, where a rule alone doesn't say it."""
    sentences = []
    for ground in action.grounds:
        key, values = ground["kind"], {name: visible_line(str(v)) for name, v in ground.items()}
        if key == "budget":
            key += "_sum" if ground["sum"] else "_count"
            values |= {"hours": f"{ground['hours']:g}", "unit": f" {ground['currency']}".rstrip()}
        elif key == "origin":
            key += f"_{ground['origin']}"
        elif key == "freeze" and not action.frozen_at:
            key += "_lifted"
        sentences.append(say(language, f"ground.{key}", **values))
    return sentences


def tally_of(actions: Sequence[Action], language: str) -> str:
    """One line for many requests: "20 requests: 18 done, 2 rejected"."""
    counts = Counter(ending_of(action) if action.has_receipt else "waiting" for action in actions)
    parts = [say(language, f"tally.{state}", count=count) for state, count in counts.most_common()]
    return say(
        language, "tally", count=len(actions), parts=say(language, "tally.comma").join(parts)
    )


def report_on(actions: Sequence[Action], language: str | None = None) -> str:
    """Each request's receipt. Many become a list under their tally."""
    receipts = [receipt_for(action, language) for action in actions]
    if len(actions) < MANY:
        return "\n\n".join(receipts)
    return "\n- ".join([tally_of(actions, language or actions[0].language), *receipts])


def about(action: Action, language: str) -> dict[str, str]:
    """The values with which a sentence names a request."""
    state = say(language, f"state.{action.state}")
    return {"ref": action.ref, "summary": summary_of(action, language), "state": state}


def state_words(action: Action) -> dict[str, str]:
    """Its state for a refusal, in each language."""
    return {"en": action.state.value, "zh": say("zh", f"state.{action.state}")}


def unsent_line(action: Action, why: str, language: str) -> str:
    """For a call that did nothing because of this earlier request. It never reads as "Done"."""
    is_match = why in ("same", "ambiguous", "twice_in_reply", "repeated_already")
    key = "receipt.unsent" if is_match else f"intent.{why}"
    return say(language, key, **about(action, language))


def unsent_result(action: Action, asked: Mapping[str, Any]) -> CallResult:
    """What the model is told of a call that did nothing because of this earlier request."""
    key = "intent.same_open" if action.is_open else "intent.same_ended"
    advice = tell_model(key, **about(action, "en")) + _other_arguments(action, asked)
    data = {"request": action.ref, "state": action.state.value, "is_new": False}
    return CallResult(Envelope(Code.NOT_RUN, data, advice), "repeated")


def withdrawn_result(action: Action) -> CallResult:
    data = {"request": action.ref, "state": action.state.value}
    return CallResult(Envelope(Code.OK, data, receipt_for(action, "en")))


def result_for_model(action: Action, asked: Mapping[str, Any]) -> CallResult:
    """The answer to a call with the arguments `asked`, for which this action stands."""
    summary = summary_of(action, "en")
    data: Any = {"request": action.ref, "state": action.state.value}
    if not action.has_receipt:
        key = "action.delayed" if action.is_delayed else "action.waiting"
        code, advice = Code.AWAITING_APPROVAL, tell_model(key, summary=summary)
        advice = " ".join(
            [advice, *grounds_of(replace(action, grounds=action.freeze_grounds), "en")]
        )
    elif action.state is State.DONE:
        key = "action.edited" if action.edited else "action.done"
        key = "action.accepted" if is_accepted(action.result) else key
        code, data = Code.OK, action.result
        advice = tell_model(key, summary=summary, ref=action.ref)
    elif action.state is State.UNKNOWN:
        reason = action.reason and f"Reason: {action.reason} "
        advice = tell_model("action.unknown", summary=summary, reason=reason)
        code = Code.AWAITING_APPROVAL
    else:
        reason = action.reason and f"Reason: {action.reason}"
        advice = tell_model("action.not_done", state=action.state, summary=summary, reason=reason)
        code = Code.NOT_RUN
    return CallResult(Envelope(code, data, advice + _other_arguments(action, asked)))


def _other_arguments(action: Action, asked: Mapping[str, Any]) -> str:
    differing = {name: value for name, value in action.args.items() if asked.get(name) != value}
    if action.undoes or not differing:  # an undo's arguments were never the caller's
        return ""
    return " " + tell_model("action.other_arguments", args=to_json(differing))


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
        "destination": action.preview.get("destination"),
        "plan": action.preview.get("plan"),
        "irreversible": why_irreversible(action, language or action.language) or None,
        "undoes": action.undoes,
        "why": grounds_of(action, language or action.language),
        "origins": action.origins,
        "requester": action.requester,
        "question": action.question,
        "thread": action.thread_id,
        "created_at": action.created_at,
        "expires_at": action.expires_at,
        "approved_by": action.votes,
        "receipt": receipt_for(action, language),
    }


def _approved_how(action: Action) -> str:
    if action.decided_by:
        return "edited_by" if action.edited else "approved_by"
    # A restored backup lacks the approval of a request that was decided after it was made.
    return "by_policy" if action.approval == "none" else "not_on_record"
