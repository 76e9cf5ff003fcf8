"""A thread's messages as its owner reads them, completed from the ledger."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from langchain_core.messages import BaseMessage, convert_to_messages
from pydantic import BaseModel, Field

from handrail.approvals import links
from handrail.approvals.action import Action, State
from handrail.approvals.plans import table_of
from handrail.approvals.receipts import summary_of, tally_of
from handrail.checkpoints.threads import Thread
from handrail.graph.agent import Agent
from handrail.graph.findings import worth_showing
from handrail.graph.history import Result, recent_turns
from handrail.graph.limits import Limits, Stop
from handrail.graph.messages import notes_on, receipt, receipt_id
from handrail.prompts import LANGUAGES, say
from handrail.prompts.wording import translated
from handrail.runtime.workspace import Workspace
from handrail.server.api.common import Directory, Who
from handrail.server.api.requests import Evidence, RequestWithPlan, named_receipt, view
from handrail.server.runs import ThreadView
from handrail.storage import handovers
from handrail.storage.errors import NotFound
from handrail.storage.people import Person
from handrail.storage.sql import Sql


class Figure(BaseModel):
    start: int = Field(description="Its place in the text, in code points.")
    end: int
    source: Literal["tool", "user", "receipt", "prompt"] | None
    record: str | None = Field(None, description="The id or name of the record that holds it.")
    field: str | None = None
    derived: str | None = Field(None, description="How code worked it out, if no source states it.")
    call_id: str | None = Field(None, description="For a tool: the key in `results`.")


class Finding(Evidence):
    failure: str = Field(description="Why the call gave no data, if it gave none.")


class Asked(BaseModel):
    id: str
    summary: str
    state: State


class Entry(BaseModel):
    id: str
    kind: Literal["question", "answer", "receipt", "summary", "notice", "fallback", "closing"]
    text: str
    requests: list[Asked] = Field([], description="What a question led to, and how each stands.")
    figures: list[Figure] = []
    output: Any = Field(None, description="The answer, of an agent that has an output schema.")
    request: str | None = Field(None, description="A receipt's request.")
    state: State | None = Field(None, description="How that request ended.")
    stop_reason: str | None = None
    why: str | None = Field(None, description="The sentence with which a fallback's text starts.")
    findings: list[Finding] = Field([], description="The tool results in that text, as data.")
    ticket: str | None = Field(None, description="The hand-over that was filed, or closed.")
    closed_by: Who | None = None


class Transcript(BaseModel):
    id: str
    agent: str
    busy: bool = Field(
        description="A run is under way. Its question is here, and the rest follows."
    )
    can_stop: bool
    entries: list[Entry]
    results: dict[str, Evidence] = Field(description="The tool results that figures come from.")
    requests: list[RequestWithPlan] = Field(description="Those that have no receipt yet.")


def transcript(
    workspace: Workspace, owner: Person, thread: Thread, seen: ThreadView, language: str | None
) -> Transcript:
    """With a `language`, code's sentences are worded anew. Otherwise they are as stored."""
    db, names = workspace.db, Directory(workspace.db, owner.tenant)
    agent, actions = workspace.agents.get(thread.agent), links.of_thread(db, thread.id)
    # A receipt is known before the thread wakes and the model has had its say, so it doesn't wait.
    receipts = [receipt(action) for action in actions if action.has_receipt]
    present = {message["id"] for message in seen.messages}
    messages: list[Any] = [
        *convert_to_messages(seen.messages),
        *(each for each in receipts if each.id not in present),
    ]

    entries = []
    last_about = {notes_on(message).get("ticket"): message for message in messages}
    for place, message in enumerate(messages):
        if entry := _entry(message, is_structured=agent.output is not None):
            entries.append(entry)
            if last_about[entry.ticket] is message:
                entries += _closing(db, owner, entry.ticket, names)
            if entry.kind == "fallback":
                [turn] = recent_turns(messages[:place], max_turns=1, max_chars=0)
                entry.why = entry.text.partition("\n")[0]
                if entry.stop_reason != Stop.CANCELLED:
                    entry.findings = [*_findings(turn.results, agent)]
    _add_requests(db, thread, entries, actions, language or "en")
    if language:
        _reword(entries, actions, names, workspace.services(thread.agent).limits, language)
    entries += [Entry(id=m["id"], kind="question", text=m["content"]) for m in seen.under_way]

    cited = {figure.call_id for entry in entries for figure in entry.figures}
    return Transcript(
        id=thread.id,
        agent=thread.agent,
        busy=seen.is_busy,
        can_stop=seen.can_stop,
        entries=entries,
        results={
            result.call_id: Evidence(tool=result.tool, args=result.args, data=result.data)
            for result in _results(messages)
            if result.call_id in cited
        },
        requests=[
            RequestWithPlan(
                **dict(view(a, owner, names, language)), plan=table_of(a, language or "en")
            )
            for a in actions
            if not a.has_receipt
        ],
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


def _findings(results: Sequence[Result], agent: Agent) -> Iterator[Finding]:
    for result in worth_showing(results, agent):
        data = result.data if result.ok else None
        yield Finding(tool=result.tool, args=result.args, data=data, failure=result.for_person)


def _add_requests(
    db: Sql, thread: Thread, entries: Sequence[Entry], actions: Sequence[Action], language: str
) -> None:
    """Gives each question the requests of its turn.

    A message has no trace id, so questions and turns are paired by their text, from the newest.
    """
    if not actions:
        return
    tasks, traces = links.tasks_of_thread(db, thread.id), defaultdict(list)
    ended = "thread_id = ? AND status <> 'running' ORDER BY started_at"
    for turn in db.rows(f"SELECT trace_id, question FROM turns WHERE {ended}", thread.id):
        traces[turn["question"]].append(turn["trace_id"])
    for entry in reversed(entries):
        if entry.kind == "question" and traces[entry.text]:
            ids = tasks.get(traces[entry.text].pop(), links.TaskLinks()).ids
            entry.requests = [
                Asked(id=action.ref, summary=summary_of(action, language), state=action.state)
                for action in actions
                if action.id in ids
            ]


def _reword(
    entries: Sequence[Entry],
    actions: Sequence[Action],
    names: Directory,
    limits: Limits,
    language: str,
) -> None:
    """Code's sentences are stored in the language of their question, and name people by id."""
    by_receipt = {receipt_id(action): action for action in actions}
    tasks = defaultdict(list)
    for each in actions:
        tasks[each.trace_id].append(each)
    tallies = {
        tally_of(task, other): tally_of(task, language)
        for task in tasks.values()
        for other in LANGUAGES
    }
    for entry in entries:
        parts = entry.text.split("\n\n")
        if action := by_receipt.get(entry.id):
            entry.text = named_receipt(action, names, language)
            if translated(parts[-1], language) == (added := say(language, "task.no_model")):
                entry.text += f"\n\n{added}"
        elif entry.kind in ("summary", "notice"):
            entry.text = "\n\n".join(tallies.get(p) or translated(p, language) for p in parts)
        elif entry.kind == "fallback":
            for finding in entry.findings:
                finding.failure = translated(finding.failure, language)
            with suppress(KeyError):  # a reason that this release no longer has
                entry.why = say(language, f"stop.{entry.stop_reason}", **vars(limits))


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
