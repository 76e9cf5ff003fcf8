"""Undoing a done write: a new request, made from the ledger's record of the first.

Whoever asks only names the first request. Its tool and the ledger supply every value.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from handrail.approvals import ledger, links
from handrail.approvals.action import Action, State
from handrail.approvals.host import GovernedTools, stale
from handrail.approvals.inbox import may_see
from handrail.approvals.matching import IntentRefused
from handrail.approvals.propose import CallSetting, Proposed, propose
from handrail.prompts import say, tell_model
from handrail.storage import clock
from handrail.storage.log import log_error
from handrail.tools.calls import CallFailed, ToolCall, valid_arguments
from handrail.tools.context import ToolContext
from handrail.tools.errors import BusinessError
from handrail.tools.intent import Intent
from handrail.tools.plan import Done, Reversal, plan_in
from handrail.tools.results import Code
from handrail.tools.words import Words, in_language, sentence


def propose_undo(
    tools: GovernedTools, context: ToolContext, ref: str, setting: CallSetting
) -> Proposed:
    """The request that undoes `ref`, as the caller's own. Raises `CallFailed` if there is none."""
    first = ledger.get(tools.db, ref)
    if not (first and (first.tenant, first.agent) == (context.tenant, tools.agent)):
        raise IntentRefused("no_such_request", context.language, named=ref)
    call, reversal = _reversing_for_caller(tools, context, first)
    setting = replace(
        setting,
        intent=Intent(undo=first.id),
        preview=lambda: _preview(call, first, reversal),
        conversation=None,  # no argument is a model's
    )
    try:
        return propose(tools, call, setting)
    except CallFailed as failure:
        if failure.result.reason != "stale":
            raise
        return Proposed(_stale_at_once(tools, call, first, setting, failure), is_new=True)


def _reversing_for_caller(
    tools: GovernedTools, context: ToolContext, first: Action
) -> tuple[ToolCall, Reversal]:
    """The reversing call. Someone who may not see the request learns nothing from a refusal.

    They may undo it only if the tool's own preview lets them at the record.
    """
    if may_see(context.caller, first):
        return _reversing(tools, context, first)
    denial = _refusal(first, context, sentence("why.not_allowed"), Code.DENIED)
    try:
        call, reversal = _reversing(tools, context, first)
    except CallFailed:
        raise denial from None
    try:
        call.preview(reversal.plan)
    except CallFailed as failure:
        if failure.result.reason != "stale":
            raise denial from None
    return call, reversal


def _reversing(
    tools: GovernedTools, context: ToolContext, first: Action
) -> tuple[ToolCall, Reversal]:
    tool, preview = tools.registry.get(first.tool), first.preview
    if tool and not tool.permits(context.caller):
        raise _refusal(first, context, sentence("why.not_allowed"), Code.DENIED)
    if first.state is not State.DONE:
        raise _refusal(first, context, sentence("undo.not_done"))
    if not preview.get("reversible"):
        raise _refusal(first, context, preview.get("irreversible") or sentence("undo.no_way"))
    if not (tool and tool.undo):
        raise _refusal(first, context, sentence("why.tool_gone"))
    changes = {name: (it["before"], it["after"]) for name, it in preview["changes"].items()}
    recorded = {"args": first.args, "facts": preview["facts"], "result": first.result}
    try:
        reversal = tool.undo(Done(**recorded, changes=changes, plan=plan_in(preview)))
    except BusinessError as error:
        raise _refusal(first, context, error.message) from None
    except Exception as error:  # the author's fault, which must not end the caller's turn
        log_error("undo_failed", error, tools.log_payloads, request=first.id)
        raise _refusal(first, context, sentence("why.unavailable"), Code.UNAVAILABLE) from None
    reverser = tools.registry.get(reversal.tool or tool.name)
    if not (reverser and reverser.is_write):
        raise _refusal(first, context, sentence("why.tool_gone"))
    if reversal.expects is None:
        reversal = replace(reversal, expects={name: new for name, (_, new) in changes.items()})
    return ToolCall(tools, reverser, context, valid_arguments(reverser, reversal.args)), reversal


def _preview(call: ToolCall, first: Action, reversal: Reversal) -> Mapping[str, Any]:
    """The undo's own preview, which must find the record as the first write left it."""
    went_to = first.preview.get("destination")
    if went_to and call.destination() not in (went_to, ""):
        raise _refusal(first, call.context, sentence("why.other_destination", approved=went_to))
    preview = call.preview(reversal.plan)
    found = preview["facts"] | {name: it["before"] for name, it in preview["changes"].items()}
    expected = to_jsonable_python(reversal.expects)
    for name in call.args.keys() & expected.keys() - preview["changes"].keys():
        if expected[name] is None and found.get(name) == call.args[name]:
            found[name] = None  # a removed field is found only as the argument that puts it back
    if moved := [name for name, value in expected.items() if found.get(name) != value]:
        raise stale(say(call.context.language, "undo.moved_on", names=", ".join(moved)))
    return preview


def _stale_at_once(
    tools: GovernedTools, call: ToolCall, first: Action, setting: CallSetting, failure: CallFailed
) -> Action:
    """Record an undo that can't run as stale, with none of its values. Nobody is asked."""
    context = call.context
    action = Action(
        **{
            name: getattr(first, name) for name in ("tenant", "agent", "approval", "role", "people")
        },
        requester=context.user_id,
        agent_spec=tools.spec,
        tool=call.tool.name,
        subject=first.id,
        undoes=first.id,
        state=State.APPROVED,
        args={},
        preview={"summary": call.tool.name, "facts": {}, "changes": {}},
        escalate_to=None,
        escalate_at=None,
        expires_at=clock.now(),
        thread_id=context.thread_id,
        trace_id=context.trace_id,
        language=context.language,
        question=setting.question,
        evidence=[],
    )
    with tools.db.locking(first.id) as locked:
        if ledger.undo_of(locked, first.id):  # asked for meanwhile
            raise IntentRefused("undone_already", context.language, named=first.id)
        ledger.add(locked, action)
        links.link(locked, action, context.thread_id, context.trace_id)
        return ledger.end(locked, action, State.STALE, reason=failure.result.for_person)


def _refusal(
    first: Action, context: ToolContext, why: Words, code: Code = Code.BUSINESS_FAILURE
) -> CallFailed:
    advice = tell_model("undo.refused", ref=first.id, why=in_language(why, "en"))
    words = say(
        context.language, "undo.refused", ref=first.id, why=in_language(why, context.language)
    )
    return CallFailed(code, "no_undo", advice, words)
