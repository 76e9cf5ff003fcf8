"""A thread's messages as its owner reads them, completed from the ledger."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from langchain_core.messages import BaseMessage, convert_to_messages
from pydantic import BaseModel, Field

from handrail.approvals import ledger
from handrail.approvals.action import State
from handrail.checkpoints import handovers
from handrail.checkpoints.errors import NotFound
from handrail.checkpoints.people import Person
from handrail.checkpoints.sql import Row, Sql
from handrail.checkpoints.threads import LEASE
from handrail.graph.history import Result
from handrail.graph.messages import notes_on, receipt
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import Directory, Who
from handrail.server.api.requests import Evidence, RequestView, view


class Figure(BaseModel):
    start: int = Field(description="Its place in the text, in code points.")
    end: int
    source: Literal["tool", "user", "receipt", "prompt"] | None
    record: str | None = Field(None, description="The id or name of the record that holds it.")
    field: str | None = None
    derived: str | None = Field(None, description="How code worked it out, if no source states it.")
    call_id: str | None = Field(None, description="For a tool: the key in `results`.")


class Entry(BaseModel):
    id: str
    kind: Literal["question", "answer", "receipt", "summary", "notice", "fallback", "closing"]
    text: str
    figures: list[Figure] = []
    output: Any = Field(None, description="The answer, of an agent that has an output schema.")
    request: str | None = Field(None, description="A receipt's request.")
    state: State | None = Field(None, description="How that request ended.")
    stop_reason: str | None = None
    ticket: str | None = Field(None, description="The hand-over that was filed, or closed.")
    closed_by: Who | None = None


class Transcript(BaseModel):
    id: str
    agent: str
    busy: bool = Field(description="A run is under way, and its entries come when it ends.")
    entries: list[Entry]
    results: dict[str, Evidence] = Field(description="The tool results that figures come from.")
    requests: list[RequestView] = Field(description="Those that have no receipt yet.")


def transcript(
    workspace: Workspace, owner: Person, thread_id: str, stored: Sequence[Row], language: str
) -> Transcript:
    db, names = workspace.db, Directory(workspace.db, owner.tenant)
    [thread] = db.rows("SELECT * FROM threads WHERE id = ?", thread_id)
    actions = ledger.of_thread(db, thread_id)
    # A receipt is known before the thread wakes and the model has had its say, so it doesn't wait.
    receipts = [receipt(action, unattended=True) for action in actions if action.has_receipt]
    present = {message["id"] for message in stored}
    messages = [*convert_to_messages(stored), *(r for r in receipts if r.id not in present)]

    is_structured = workspace.agents.get(thread["agent"]).output is not None
    entries = []
    for entry in filter(None, (_entry(message, is_structured) for message in messages)):
        entries += [entry, *_closing(db, owner, entry.ticket, names)]
    cited = {figure.call_id for entry in entries for figure in entry.figures}
    return Transcript(
        id=thread_id,
        agent=thread["agent"],
        busy=LEASE.is_held(thread),
        entries=entries,
        results={
            result.call_id: Evidence(tool=result.tool, args=result.args, data=result.data)
            for result in _results(messages)
            if result.call_id in cited
        },
        requests=[view(a, owner, names, language) for a in actions if not a.has_receipt],
    )


def _entry(message: BaseMessage, is_structured: bool) -> Entry | None:
    notes = {"kind": "question"} if message.type == "human" else notes_on(message)
    if "kind" not in notes:  # a call or its result
        return None
    entry = Entry(id=str(message.id), text=message.text, **notes)
    if is_structured and entry.kind == "answer":
        with suppress(ValueError):  # said before the agent had its schema
            entry.output = json.loads(entry.text)
    return entry


def _closing(db: Sql, owner: Person, number: str | None, names: Directory) -> Iterator[Entry]:
    """What the person who took a hand-over said, once they have closed it."""
    with suppress(NotFound):
        ticket = handovers.find(db, owner, number) if number else None
        if ticket and ticket["state"] == "closed":
            yield Entry(
                id=f"closing_{number}",
                kind="closing",
                text=ticket["note"],
                ticket=number,
                closed_by=names[ticket["closed_by"]],
            )


def _results(messages: Sequence[BaseMessage]) -> Iterator[Result]:
    calls = {call["id"]: call for m in messages for call in getattr(m, "tool_calls", ())}
    for message in messages:
        if call := calls.get(getattr(message, "tool_call_id", "")):
            yield Result(call["id"], call["name"], call["args"], message.text)
