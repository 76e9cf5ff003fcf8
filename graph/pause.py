"""The pause and its resume, in the shapes that LangChain's approval screens use."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from handrail.approvals import links
from handrail.approvals.action import Action
from handrail.approvals.decide import Approve, Decision, Edit, Reject, Withdraw
from handrail.approvals.equality import are_equal, have_same_identity
from handrail.approvals.plans import described
from handrail.approvals.receipts import report_on, summary_of
from handrail.graph.run import Run
from handrail.graph.turn import Task
from handrail.prompts import say
from handrail.storage.sql import to_json
from handrail.tools.definition import InvalidArguments, describe_faults
from handrail.tools.visible import visible


class Malformed(Exception):
    """The resume has the wrong shape. The error's text says how."""


class Sent(NamedTuple):
    ref: str
    decision: Decision
    is_named: bool
    """The decision names its request, or can do no harm if it was meant for another."""


class _EditedAction(BaseModel):
    name: str
    args: dict[str, Any]


class _Decision(BaseModel):
    type: Literal["approve", "reject", "edit", "withdraw"]
    # A refusal quotes the id in the next pause, so it must not be able to carry a sentence.
    id: str | None = Field(None, pattern=r"^\s*[Aa]-[A-Za-z0-9]{1,10}(\.[0-9]{1,6})?\s*$")
    message: str | None = None
    edited_action: _EditedAction | None = None


class _Resume(BaseModel):
    decisions: list[_Decision] = Field(min_length=1, max_length=1000)


def describe(actions: Sequence[Action], task: Task, language: str, run: Run) -> dict[str, Any]:
    """Each request's description also names the thread's other open ones, which it may correct."""
    ids = {action.id for action in actions}
    of_thread = links.of_thread(run.services.db, run.thread.id)
    others = [a for a in of_thread if a.is_open and not a.waits_for and a.id not in ids]
    also = others and say(language, "pause.also_open", requests=report_on(others, language))
    notes = "".join(f"\n\n{note}" for note in (also, task.note) if note)
    registry = run.services.agent.registry
    allowed = ["edit"] if task.confirm_by_edit else ["approve", "edit", "reject"]
    return {
        "action_requests": [
            {
                "id": action.ref,
                "name": action.tool,
                "args": action.args,
                "description": _description(action, language) + notes,
            }
            for action in actions
        ],
        "review_configs": [
            {
                "action_name": action.tool,
                "allowed_decisions": allowed,
                "args_schema": registry[action.tool].parameters if action.tool in registry else {},
            }
            for action in actions
        ],
    }


def _description(action: Action, language: str) -> str:
    """Other screens draw `args` as they are, so any hidden characters in them are shown here."""
    args = to_json(action.args)
    revealed = "" if visible(args) == args else visible(args)
    return "\n\n".join(
        filter(None, [summary_of(action, language), described(action, language), revealed])
    )


def read_decisions(resume: object, shown: Mapping[str, Action], run: Run) -> list[Sent]:
    try:
        decisions = _Resume.model_validate(resume).decisions
    except ValidationError as error:
        raise Malformed(describe_faults(error)) from None
    in_order = list(shown) if len(decisions) == len(shown) else [None] * len(decisions)
    return [_read(*pair, shown, run) for pair in zip(decisions, in_order, strict=True)]


def _read(sent: _Decision, at_place: str | None, shown: Mapping[str, Action], run: Run) -> Sent:
    decision: Decision
    named = sent.id
    match sent.type, sent.edited_action:
        case "edit", None:
            raise Malformed("an edit needs edited_action")
        case "edit", _EditedAction(name=name, args=args):
            decision = Edit(args, name)
            same = (ref for ref, action in shown.items() if _has_subject_of(decision, action, run))
            named = named or next(same, None)
        case "reject", _:
            decision = Reject(sent.message or "")
        case other, _:
            decision = Approve() if other == "approve" else Withdraw()
    ref = named or at_place
    if ref is None:
        raise Malformed(f"send one decision for each of the {len(shown)} requests, or give ids")
    return Sent(ref, decision, bool(named) or isinstance(decision, Reject | Withdraw))


def _has_subject_of(edit: Decision, action: Action, run: Run) -> bool:
    tool = run.services.agent.registry.get(action.tool)
    # After someone's edit, the same subject may mean the old revision: only equal arguments do.
    if isinstance(edit, Edit) and tool and edit.tool == action.tool:
        with suppress(InvalidArguments):
            args = tool.normalise(edit.args)
            is_same = have_same_identity if action.revision == 1 else are_equal
            return is_same(tool, args, action.args)
    return False
