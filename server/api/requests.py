"""A ledger row as the API shows it to one person."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from handrail.approvals import inbox, ledger
from handrail.approvals.action import Action, Approval, State
from handrail.approvals.changes import changes_of, edits_of
from handrail.approvals.decide import last_actor
from handrail.approvals.plans import table_of
from handrail.approvals.receipts import grounds_of, receipt_for, summary_of, why_irreversible
from handrail.approvals.rights import may_decide, may_settle, standing_votes, unused_right
from handrail.prompts.wording import translated
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import Directory, Who
from handrail.storage.errors import SetupError
from handrail.storage.people import Person
from handrail.storage.sql import Row
from handrail.tools.definition import Tool


class Change(BaseModel):
    before: Any
    after: Any
    diff: list[str] | None = Field(
        None,
        exclude_if=lambda diff: diff is None,
        description="Only for a long text: lines that begin with -, +, a space, or @ for a gap.",
    )


class PlanRow(BaseModel):
    kind: Literal["insert", "update", "delete"]
    cells: list[dict[Literal["before", "after"], str]] = Field(
        description="One for each column. Only a value that is new or changes has an `after`."
    )


class PlanTable(BaseModel):
    """The rows that the write changes, and no others."""

    table: str
    columns: list[str]
    key: list[str]
    rows: list[PlanRow]
    also: list[str] = Field(description="What else it sets off, such as triggers and cascades.")


class Needs(BaseModel):
    """Who must approve, by policy."""

    approval: Approval
    role: str
    people: int


class Origin(BaseModel):
    """Where a value among the arguments came from."""

    argument: str
    value: str
    type: Literal["id", "address", "link", "amount"]
    origin: Literal["user", "field", "text", "nowhere"] = Field(
        description="The user's words, a result's field, a result's free text, or nothing."
    )
    tool: str | None = Field(None, description="Whose result holds it.")


class Proposal(BaseModel):
    """What would run, and what code says it would do."""

    args: dict[str, Any]
    summary: str
    facts: dict[str, Any]
    changes: dict[str, Change]
    destination: str | None = Field(description="Where the write goes, if its tool says.")
    irreversible: str | None = Field(description="Why it can't be undone. Null if it can.")
    needs: Needs
    why: list[str] = Field(description="Why it needs more than a rule alone would ask.")
    origins: list[Origin]

    @classmethod
    def of(cls, action: Action, language: str | None) -> Self:
        return cls(
            args=action.args,
            summary=summary_of(action, language or "en"),
            facts=action.preview["facts"],
            changes=changes_of(action, language or "en"),
            destination=action.preview.get("destination"),
            irreversible=why_irreversible(action, language or "en") or None,
            needs=Needs(approval=action.approval, role=action.role, people=action.people),
            why=grounds_of(action, language or "en"),
            origins=[Origin(**each) for each in action.origins],
        )


class EditedProposal(Proposal):
    edits: dict[str, Change] = Field(description="The arguments that the edit changes.")
    plan: PlanTable | None


class Escalation(BaseModel):
    role: str
    at: str
    happened: bool


class Rights(BaseModel):
    """What the caller can do with it now."""

    decide: bool = Field(description="Reject or edit; and approve, unless they have.")
    approve: bool
    withdraw: bool
    settle: bool
    undo: bool


class MyDecision(BaseModel):
    step: str = Field(description="voted, approved, edited, rejected; done or failed if settled.")
    at: str


class OtherRequest(BaseModel):
    id: str
    summary: str
    state: State
    question: str
    created_at: str

    @classmethod
    def of(cls, action: Action, language: str | None) -> Self:
        summary = summary_of(action, language or "en")
        return cls.model_validate(vars(action) | {"id": action.ref, "summary": summary})


class RequestView(Proposal):
    id: str = Field(description="It names the revision, so it can't approve a later edit.")
    revision: int
    state: State
    agent: str
    tool: str
    requester: Who
    followed_by: OtherRequest | None = Field(
        None, description="Only in the pending list: a later request that may replace this one."
    )
    question: str = Field(description="The requester's own words.")
    votes: list[Who] = Field(description="While it is pending, only those that still count.")
    covered: dict[str, Who] = Field(description="By voter: the colleague whom they covered for.")
    frozen: bool = Field(description="A freeze holds it, and its deadline does not run.")
    escalation: Escalation | None
    created_at: str
    expires_at: str
    decided_at: str | None
    decided_by: list[Who]
    reason: str
    receipt: str = Field(description="How it ended, or what it is waiting for.")
    trace_id: str
    undoes: str | None = Field(description="The request that this one reverses.")
    undone_by: str | None = Field(description="Its undo, if one is open, unknown or done.")
    can: Rights
    my_decision: MyDecision | None = Field(None, description="Left out of lists, except `mine`.")


class Evidence(BaseModel):
    """A tool result that the model had seen when it asked."""

    tool: str
    args: dict[str, Any]
    data: Any


class Step(BaseModel):
    at: str
    step: str
    revision: int
    actor: Who | None
    detail: dict[str, Any]
    edits: dict[str, Change] = Field(description="The arguments that this step changed.")
    lapsed: bool = Field(description="An approval that an edit, or a lost right, has undone.")


class RequestWithPlan(RequestView):
    plan: PlanTable | None


class RequestDetail(RequestWithPlan):
    others: list[OtherRequest] = Field(description="The requester's, in the same conversation.")
    evidence: list[Evidence]
    steps: list[Step]
    edited_by: Who | None
    settled_by: Who | None
    args_schema: dict[str, Any] | None = Field(description="Null if the tool is gone.")


def view(
    action: Action, reader: Person, names: Directory, language: str | None, mine: Row | None = None
) -> RequestView:
    """`mine` is the reader's last decision on it."""
    if action.state is State.PENDING:
        action = replace(action, votes=standing_votes(names.db, action))
    action = replace(action, grounds=[_with_names(ground, names) for ground in action.grounds])
    is_open = action.state is State.PENDING and not action.overdue
    decides = is_open and may_decide(reader, action)
    is_reversible = action.state is State.DONE and bool(action.preview.get("reversible"))
    undo = ledger.undo_of(names.db, action.id) if is_reversible else None
    rights = Rights(
        decide=decides,
        approve=decides and not action.frozen_at and bool(unused_right(reader, action)),
        withdraw=(is_open or action.is_delayed) and reader.is_(action.tenant, action.requester),
        settle=action.state is State.UNKNOWN and may_settle(reader, action),
        undo=is_reversible and not undo,
    )
    shown = {
        "id": action.ref,
        "state": State.EXPIRED if action.overdue else action.state,  # before the sweeper comes by
        "requester": names[action.requester],
        "votes": [names[voter] for voter in action.votes],
        "covered": {voter: names[absent] for voter, absent in action.covered.items()},
        "my_decision": mine,
        "frozen": is_open and bool(action.frozen_at),
        "escalation": _escalation(action, is_open),
        "decided_by": names.each(action.decided_by),
        "receipt": named_receipt(action, names, language),
        "undone_by": undo and undo.ref,
        "can": rights,
    }
    # The view's other fields are the ledger's columns of the same names.
    return RequestView.model_validate(vars(action) | dict(Proposal.of(action, language)) | shown)


def _with_names(ground: Row, names: Directory) -> Row:
    """A freeze names who made it, and a requester's budget whose it is, by their ids."""
    if ground["kind"] == "freeze":
        return {**ground, "by": names[ground["by"]].name}
    if ground["kind"] == "budget" and ground["per"] == "requester":
        return {**ground, "whose": names[ground["whose"]].name}
    return ground


def _escalation(action: Action, is_open: bool) -> Escalation | None:
    role, at = action.escalate_to, action.escalate_at
    if not (role and at and action.approval == "role"):
        return None
    is_true = action.escalated or (is_open and at < action.expires_at)
    return Escalation(role=role, at=at, happened=bool(action.escalated)) if is_true else None


def detail(
    workspace: Workspace, action: Action, reader: Person, language: str | None
) -> RequestDetail:
    names, tool = Directory(workspace.db, action.tenant), tool_of(workspace, action)
    shown = view(action, reader, names, language, inbox.last_decision(names.db, reader, action))
    shown.can.undo &= bool(tool and tool.permits(reader))
    steps, others = ledger.steps(names.db, action), inbox.others_in_conversation(names.db, action)
    editor, settler = last_actor(steps, "edited", "corrected"), last_actor(steps, "done", "failed")
    return RequestDetail(
        **dict(shown),
        edited_by=names[editor] if editor else None,
        settled_by=names[settler] if settler else None,
        plan=table_of(action, language or "en"),
        others=[OtherRequest.of(other, language) for other in others],
        evidence=[Evidence(**result) for result in action.evidence],
        steps=list(_steps(steps, shown, names, language)),
        args_schema=dict(tool.parameters) if tool else None,
    )


def _steps(
    steps: list[Row], now: RequestView, names: Directory, language: str | None
) -> Iterator[Step]:
    args: Row = {}
    standing = {(now.revision, who.user_id) for who in (*now.votes, *now.decided_by)}
    for step in steps:
        earlier, args = args, step["detail"].get("args", args)
        edits = edits_of(earlier, args, language or "en") if earlier else {}
        actor = step["actor"]
        if language and (reason := step["detail"].get("reason")):
            step["detail"]["reason"] = translated(reason, language)
        is_vote = bool(actor) and step["step"] in ("voted", "approved")
        lapsed = is_vote and (step["revision"], actor) not in standing
        yield Step(**{**step, "actor": actor and names[actor]}, edits=edits, lapsed=lapsed)


def tool_of(workspace: Workspace, action: Action) -> Tool | None:
    try:
        return workspace.agents.of_request(action).registry.get(action.tool)
    except SetupError:  # its agent is gone, and the record must stay readable
        return None


def named_receipt(action: Action, names: Directory, language: str | None) -> str:
    """The receipt, with people's names for their ids. With no language, it keeps the ids."""
    if language is None:
        return receipt_for(action, "en")
    comma = "、" if language == "zh" else ", "
    deciders = comma.join(who.name for who in names.each(action.decided_by))
    covered = {voter: names[absent].name for voter, absent in action.covered.items()}
    reason = translated(action.reason, language)
    return receipt_for(
        replace(action, decided_by=deciders, covered=covered, reason=reason), language
    )
