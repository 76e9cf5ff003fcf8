"""From a call to a request in the ledger. Nothing else is changed here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from handrail.approvals import budgets, freezes, ledger, links
from handrail.approvals.action import Action, State, id_in
from handrail.approvals.equality import are_equal, subject_of
from handrail.approvals.host import GovernedTools
from handrail.approvals.matching import IntentRefused, Meaning, has_identity_of, match
from handrail.approvals.origins import Conversation, origins_of
from handrail.approvals.terms import Judgement, Terms, judge, revise, terms_of
from handrail.prompts import tell_model
from handrail.storage import clock, spans
from handrail.storage.errors import Conflict
from handrail.storage.log import logger
from handrail.storage.sql import Row, Sql, to_json
from handrail.tools.calls import CallFailed, ToolCall
from handrail.tools.intent import Intent


@dataclass(frozen=True, kw_only=True)
class CallSetting:
    """What the caller knows about a call, besides its tool and arguments."""

    intent: Intent = field(default_factory=Intent)
    question: str = ""
    """The requester's own words, for the approver."""
    evidence: Sequence[Row] = ()
    """What the caller had looked up, for the approver."""
    conversation: Conversation | None = None
    """What a model had been shown. A call that comes with none is its caller's own word."""
    after: Sequence[str] = ()
    """The requests made just before it. If it needs no approval, it waits until they are done."""
    doubts_of_intent: Sequence[Row] = ()
    """Grounds on which the requester must at least confirm it."""
    objection_if_unattended: CallFailed | None = None
    """Why the write must be refused, if no person is going to see it."""
    preview: Callable[[], Mapping[str, Any]] | None = None
    """Makes the preview of an undo, in place of the tool's plain one."""


@dataclass(frozen=True)
class Proposed:
    action: Action
    is_new: bool = False
    """False if an earlier call had made the request."""
    is_unsent: bool = False
    """The request does not stand for this call as well: the call did nothing."""


def propose(tools: GovernedTools, call: ToolCall, setting: CallSetting) -> Proposed:
    """The request for this call: a new one, or the earlier one that it means.

    Raises `CallFailed` if the call is ambiguous, or if the preview refuses, so that nobody is asked
    about what can't be done.
    """
    while True:
        try:
            with suppress(Conflict):  # someone else asked or decided meanwhile: look again
                return _propose(tools, call, setting)
        except IntentRefused as refusal:
            if refusal.earlier:
                links.note_unsent(tools.db, refusal.earlier, call.context, refusal.kind)
            raise


def _propose(tools: GovernedTools, call: ToolCall, setting: CallSetting) -> Proposed:
    """One try. The preview may be slow, so it runs before the lock, and the match is rechecked."""
    db, context = tools.db, call.context
    found = match(db, call, setting.intent, setting.after)
    earlier = found.earlier
    if earlier and earlier.overdue:
        ledger.end(db, earlier, State.EXPIRED)
        raise Conflict(f"{earlier.ref} has expired.")
    is_retry_by_key = setting.intent.key and found.meaning is Meaning.SAME
    if earlier and earlier.is_open and not is_retry_by_key and not _is_own(tools, call, earlier):
        raise IntentRefused("open_elsewhere", context.language, earlier)

    def check_match_holds(db: Sql) -> None:
        if match(db, call, setting.intent, setting.after) != found:
            raise Conflict("Another run has just asked or decided.")

    subject = subject_of(call)
    locks = [subject, context.trace_id, *([earlier.subject] if earlier else [])]
    locks += filter(None, [setting.intent.undo])
    if earlier and found.meaning is Meaning.SAME:
        with db.locking(*locks) as locked:
            check_match_holds(locked)
            return _join(locked, earlier, call, setting)

    corrected = earlier if found.meaning is Meaning.CORRECTION else None
    try:
        terms = _checked_terms(tools, call, setting)
        with db.locking(*locks, *terms.policy.pools(terms.case())) as locked:
            check_match_holds(locked)
            _check_not_open_under_another_agent(locked, terms, subject)
            judged = judge(locked, terms, corrected)
            if judged.needs.approval == "none" and setting.objection_if_unattended:
                raise setting.objection_if_unattended
            if corrected:
                action = _correct(locked, corrected, terms, judged, subject, setting)
            else:
                action = _add(locked, tools, terms, judged, subject, setting, repeated=earlier)
            links.link(locked, action, context.thread_id, context.trace_id)
            if earlier:
                links.clear_unsent(locked, earlier, context.trace_id)
            return Proposed(_apply(locked, action, judged, setting), is_new=not corrected)
    except CallFailed as failure:
        check_match_holds(db)  # the preview may refuse only because an equal call has just run
        raise _with_standing_request(failure, corrected) if corrected else failure from None


def _is_own(tools: GovernedTools, call: ToolCall, action: Action) -> bool:
    """Only a call with the request's own code and destination may join or change it."""
    approved = action.preview.get("destination")
    return action.agent_spec == tools.spec and (not approved or approved == call.destination())


def _checked_terms(tools: GovernedTools, call: ToolCall, setting: CallSetting) -> Terms:
    context, shown = call.context, setting.conversation
    if context.thread_id and (followed := links.went_on_elsewhere(tools.db, context.trace_id)):
        raise IntentRefused("task_elsewhere", context.language, followed)
    origins = origins_of(call.tool, call.args, shown) if shown else []
    terms = terms_of(tools, call, origins, setting.preview() if setting.preview else None)
    # A task that goes on after a decision is in the same doubt as when it began.
    of_task = links.of_task(tools.db, context.trace_id)
    doubts = [doubt for action in of_task for doubt in action.doubts_of_intent]
    return replace(terms, doubts_of_intent=[*doubts, *setting.doubts_of_intent])


def _apply(db: Sql, action: Action, judged: Judgement, setting: CallSetting) -> Action:
    """Do what policy says, where that needs nobody."""
    if judged.doubts:
        about = {"agent": action.agent, "tool": action.tool, "trace_id": action.trace_id}
        logger.warning("policy_unclear", extra={**about, "detail": " ".join(judged.doubts)})
    if action.approval == "deny":
        return ledger.deny(db, action, judged.denial(action.language))
    budgets.take(db, action, judged.shares)
    if judged.is_frozen:
        return freezes.hold(db, action, action.freeze_grounds[-1])
    if action.needs_a_person:
        return action
    # A corrected request may come after itself in a reply, or after a write that waits for it.
    before = ledger.get_many(db, setting.after) if action.revision > 1 else []
    circular = {each.id for each in before if action.id in map(id_in, [each.id, *each.waits_for])}
    earlier = [ref for ref in setting.after if id_in(ref) not in circular]
    return ledger.move(db, action, State.APPROVED, decided_at=clock.now(), waits_for=earlier)


def _check_not_open_under_another_agent(db: Sql, terms: Terms, subject: str) -> None:
    """Refuse a write that is open under another agent, whose approvers it would go round."""
    call, goes_to = terms.call, terms.preview.get("destination")
    for other in ledger.about(db, subject, call.context.caller, clock.now(), ""):
        if (
            other.agent != call.toolbox.agent
            and other.is_open
            and other.preview.get("destination") in (goes_to, None)
            and has_identity_of(db, call, other)
        ):
            raise IntentRefused("open_elsewhere", call.context.language, other)


def _add(
    db: Sql,
    tools: GovernedTools,
    terms: Terms,
    judged: Judgement,
    subject: str,
    setting: CallSetting,
    repeated: Action | None,
) -> Action:
    context = terms.call.context
    action = Action(
        tenant=context.tenant,
        requester=context.user_id,
        agent=tools.agent,
        agent_spec=tools.spec,
        tool=terms.call.tool.name,
        subject=subject,
        repeats=repeated.id if repeated else None,
        undoes=setting.intent.undo,
        **judged.columns(terms),
        **terms.escalation(),
        expires_at=terms.deadline(),
        thread_id=context.thread_id,
        trace_id=context.trace_id,
        language=context.language,
        question=setting.question,
        evidence=list(setting.evidence),
    )
    ledger.add(db, action, **judged.detail, **spans.stored_place())
    return action


def _correct(
    db: Sql, action: Action, terms: Terms, judged: Judgement, subject: str, setting: CallSetting
) -> Action:
    asked = {"question": setting.question, "evidence": list(setting.evidence)}
    own = {"subject": subject, "edited_subject": None, "edited": 0}
    return revise(db, action, terms, judged, "corrected", action.requester, **own, **asked)


def _join(db: Sql, action: Action, call: ToolCall, setting: CallSetting) -> Proposed:
    """The call means an earlier request. Its task waits for that request, if it is still open."""
    context = call.context
    is_twice = action.id in map(id_in, setting.after)
    is_equal = action.state is State.PENDING or are_equal(call.tool, call.args, action.args)
    if is_twice or not (action.is_open and is_equal):
        links.note_unsent(db, action, context, "same")
        return Proposed(action, is_unsent=True)
    if action.state is State.APPROVED:
        action = _follow_corrections(db, action, setting)
    links.link(db, action, context.thread_id, context.trace_id)
    return Proposed(action)


def _follow_corrections(db: Sql, action: Action, setting: CallSetting) -> Action:
    """A held write that is asked for again, behind a corrected one, waits for that revision."""
    newest = {id_in(ref): ref for ref in setting.after}
    waits_for = [newest.get(id_in(ref), ref) for ref in action.waits_for]
    if waits_for == action.waits_for:
        return action
    return ledger.amend(db, action, "asked_again", action.requester, waits_for=waits_for)


def _with_standing_request(failure: CallFailed, action: Action) -> CallFailed:
    """A correction that is refused leaves the old arguments pending, which the user must hear."""
    envelope = failure.result.envelope
    stands = tell_model("action.still_pending", ref=action.ref, args=to_json(action.args))
    advice = f"{envelope.msg} {stands}"
    failure.result = replace(failure.result, envelope=replace(envelope, msg=advice))
    return failure
