"""Which request a call means. The caller's stated intent decides, and a doubt is refused aloud.

Calls are matched only against the requests of the same person and agent. Nothing is changed here.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from handrail.approvals import ledger, links
from handrail.approvals.action import Action, State, id_in
from handrail.approvals.equality import are_equal, have_same_identity, subject_of
from handrail.approvals.receipts import about
from handrail.prompts import say, tell_model
from handrail.storage import clock
from handrail.storage.people import Person
from handrail.storage.sql import Sql
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.intent import Intent
from handrail.tools.results import Code, Envelope

RETRY_SECONDS = 3600
"""For so long after a request was done or rejected, an equal call may be a retry of it."""


class Meaning(Enum):
    NEW = auto()
    REPEAT = auto()
    """A new request, which does the earlier one again on purpose."""
    SAME = auto()
    """The earlier request, as it stands."""
    CORRECTION = auto()
    """The earlier request, with the call's arguments."""


@dataclass(frozen=True)
class Match:
    meaning: Meaning
    earlier: Action | None = None


class IntentRefused(CallFailed):
    """No request was made, as the call is ambiguous or contradicts the request that it names."""

    def __init__(
        self, reason: str, language: str, earlier: Action | None = None, named: str = ""
    ) -> None:
        def values(language: str) -> dict[str, str]:
            return about(earlier, language) if earlier else {"ref": repr(named[:40])}

        for_model = tell_model(f"intent.{reason}", **values("en"))
        for_person = say(language, f"intent.{reason}", **values(language))
        super().__init__(Code.NOT_RUN, reason, for_model, for_person)
        self.earlier = earlier
        if earlier:
            data = {"request": earlier.ref, "state": earlier.state.value, "is_new": False}
            self.result = replace(self.result, envelope=Envelope(Code.NOT_RUN, data, for_model))


def task_of_key(caller: Person, agent: str, key: str) -> str:
    """The trace id of the calls with one key. They count as one task, which has one request."""
    return hashlib.sha256("\0".join([caller.identity, agent, key]).encode()).hexdigest()[:32]


def match(db: Sql, call: ToolCall, intent: Intent, same_reply: Sequence[str] = ()) -> Match:
    """`same_reply` names the requests of the calls before this one in a model's reply."""
    if intent.undo:
        return _undo(db, call, intent.undo)
    if intent.repeat and intent.replace:
        raise IntentRefused("repeat_and_replace", call.context.language)
    if intent.key is not None and (under_key := links.of_task(db, call.context.trace_id)):
        return _same_or_refused(
            db, call, under_key, "repeated_already" if intent.repeat else "key_reused"
        )
    if intent.replace:
        return _replacement(db, call, _named(db, call, intent.replace))
    if intent.repeat:
        return _repeat(db, call, _named(db, call, intent.repeat))
    if intent.key is not None:
        return Match(Meaning.NEW)
    return _unstated(db, call, same_reply)


def with_same_identity(db: Sql, call: ToolCall) -> list[Action]:
    """The requests that the call could mean, newest first: open, recent, or of its own task."""
    context, since = call.context, clock.now(-RETRY_SECONDS)
    found = ledger.about(db, subject_of(call), context.caller, since, context.trace_id)
    return [
        action
        for action in found
        if action.agent == call.toolbox.agent
        and not action.undoes  # no other call may mean an undo, or revise one
        and has_identity_of(db, call, action)
    ]


def has_identity_of(db: Sql, call: ToolCall, action: Action) -> bool:
    return action.tool == call.tool.name and any(
        have_same_identity(call.tool, call.args, args) for args in _arguments_of(db, action)
    )


def own_request(db: Sql, person: Person, agent: str, ref: str, language: str) -> Action:
    action = ledger.get(db, ref)
    if action and person.is_(action.tenant, action.requester) and action.agent == agent:
        return action
    raise IntentRefused("no_such_request", language, named=ref)


def _unstated(db: Sql, call: ToolCall, same_reply: Sequence[str]) -> Match:
    candidates = with_same_identity(db, call)
    if still_open := [action for action in candidates if action.is_open]:
        equal = [action for action in still_open if _is_equal(db, call, action)]
        earlier = (equal or still_open)[0]
        if earlier.id in map(id_in, same_reply):
            return _twice_in_reply(call, earlier, same_reply, is_equal=bool(equal))
        if equal or earlier.state is not State.PENDING:
            return Match(Meaning.SAME, earlier)
        if len(still_open) > 1:
            raise IntentRefused("several_open", call.context.language, earlier)
        return Match(Meaning.CORRECTION, earlier)

    of_task = links.of_task(db, call.context.trace_id) if candidates else []
    for earlier in candidates:
        # Another task may ask anew for one that failed, lapsed, or was withdrawn or denied.
        is_final = earlier.state in (State.DONE, State.REJECTED) and earlier.approval != "deny"
        if is_final or earlier in of_task:
            if _is_equal(db, call, earlier) and not ledger.has_later_write(db, earlier):
                return Match(Meaning.SAME, earlier)
            _check_not_rejected_in_task(call, candidates, of_task)
            raise IntentRefused("ambiguous", call.context.language, earlier)
    return Match(Meaning.NEW)


def _twice_in_reply(
    call: ToolCall, earlier: Action, same_reply: Sequence[str], *, is_equal: bool
) -> Match:
    if is_equal and earlier.id == id_in(same_reply[-1]):
        return Match(Meaning.SAME, earlier)
    raise IntentRefused("twice_in_reply", call.context.language, earlier)


def _repeat(db: Sql, call: ToolCall, earlier: Action) -> Match:
    if repeats := ledger.select(db, "repeats = ?", earlier.id):  # the named id acts as a key
        return _same_or_refused(db, call, repeats, "repeated_already")
    if earlier.is_open:
        raise IntentRefused("repeat_of_open", call.context.language, earlier)
    if not has_identity_of(db, call, earlier):
        raise IntentRefused("repeat_of_other", call.context.language, earlier)
    candidates = with_same_identity(db, call)
    for other in candidates:  # naming an older request must not resend what may have been sent
        if other.state is State.UNKNOWN and _is_equal(db, call, other):
            raise IntentRefused("repeat_of_open", call.context.language, other)
    _check_not_rejected_in_task(call, candidates, links.of_task(db, call.context.trace_id))
    return Match(Meaning.REPEAT, earlier)


def _undo(db: Sql, call: ToolCall, first: str) -> Match:
    """A retry gets the standing undo. One that has lapsed may be asked for anew, by a new task."""
    context = call.context
    own = [action for action in links.of_task(db, context.trace_id) if action.undoes == first]
    earlier = ledger.undo_of(db, first) or next(iter(own), None)
    if earlier and not context.caller.is_(earlier.tenant, earlier.requester):
        raise IntentRefused("undone_already", context.language, named=first)
    return Match(Meaning.SAME, earlier) if earlier else Match(Meaning.NEW)


def _replacement(db: Sql, call: ToolCall, earlier: Action) -> Match:
    language = call.context.language
    is_pending = earlier.state is State.PENDING
    if earlier.tool != call.tool.name:
        raise IntentRefused("replace_other_tool", language, earlier)
    if is_pending and not are_equal(call.tool, call.args, earlier.args):
        for other in with_same_identity(db, call):
            if other.is_open and other.id != earlier.id:
                raise IntentRefused("open_already", language, other)
        return Match(Meaning.CORRECTION, earlier)
    return _same_or_refused(db, call, [earlier], "too_late")


def _same_or_refused(db: Sql, call: ToolCall, actions: Sequence[Action], reason: str) -> Match:
    """A stated retry is the request that once had exactly these arguments."""
    for action in actions:
        asked = [action.args, *ledger.arguments_asked(db, action)]
        if action.tool == call.tool.name and any(are_equal(call.tool, call.args, a) for a in asked):
            return Match(Meaning.SAME, action)
    raise IntentRefused(reason, call.context.language, actions[-1])


def _check_not_rejected_in_task(
    call: ToolCall, candidates: Sequence[Action], of_task: Sequence[Action]
) -> None:
    for action in candidates:
        if action.state is State.REJECTED and action in of_task:
            raise IntentRefused("rejected_in_task", call.context.language, action)


def _named(db: Sql, call: ToolCall, ref: str) -> Action:
    language = call.context.language
    action = own_request(db, call.context.caller, call.toolbox.agent, ref, language)
    if action.undoes:
        raise IntentRefused("is_an_undo", language, action)
    return action


def _is_equal(db: Sql, call: ToolCall, action: Action) -> bool:
    return any(are_equal(call.tool, call.args, args) for args in _arguments_of(db, action))


def _arguments_of(db: Sql, action: Action) -> list[dict[str, Any]]:
    """An approver's edit doesn't make the requester's retry another call, so both count."""
    return [action.args, *(ledger.arguments_asked(db, action)[-1:] if action.edited else ())]
