"""Asks recorded questions again, on the recorded tool results. No tool or preview runs."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import convert_to_messages
from pydantic_core import to_jsonable_python

from handrail.checkpoints import turns
from handrail.evals.questions.cases import Case, Question
from handrail.evals.questions.rehearsal import never, rehearsal_of
from handrail.evals.recorded import Recorded, arguments_of
from handrail.graph.services import Services
from handrail.storage import people
from handrail.storage.errors import NotFound
from handrail.storage.sql import Row, to_json
from handrail.tools.definition import Tool
from handrail.tools.errors import BusinessError, Denied, Unavailable
from handrail.tools.executor import off_loop
from handrail.tools.preview import showing_arguments
from handrail.tools.registry import Registry
from handrail.tools.results import Code, Noted

_FAILURES = {Code.BUSINESS_FAILURE: BusinessError, Code.DENIED: Denied}


def recorded_turns(services: Services, threads: Sequence[str], last: int) -> list[Recorded]:
    """Those of the named threads or trace ids, or else the agent's newest."""
    db, agent = services.db, services.agent.name
    newest = "SELECT trace_id FROM turns WHERE agent = ? AND thread_id NOT LIKE 'side-%'"
    newest += " ORDER BY started_at DESC LIMIT ?"
    names = threads or [row["trace_id"] for row in reversed(db.rows(newest, agent, last))]
    found = [
        Recorded(row)
        for name in names
        for row in turns.timeline(db, name, full=True)
        if row["agent"] == agent and people.get(db, row["tenant"], row["user_id"])
    ]
    if with_texts := [turn for turn in found if turn.drafts]:
        return with_texts
    raise NotFound(f"No such turn of the agent {agent} is recorded with the model's replies.")


async def replay(
    services: Services, recorded: Sequence[Recorded], on_progress: Callable[[str], object]
) -> list[Row]:
    """For each turn: how it went `before` and `after`, and the names of what `changed`."""
    registry, results, compared = services.agent.registry, dict[str, Row](), list[Row]()
    offline = replace(services, tools=replace(services.tools, deps=None))
    async with rehearsal_of(offline, partial(_from_record, results)) as rehearsal:
        for number, turn in enumerate(recorded, 1):
            on_progress(f"Turn {number} of {len(recorded)}…")
            results.clear()
            results.update(_results_in(turn, registry))
            row, history = turn.row, turn.exchanges[0]["sent"][1:-1]
            asker = await off_loop(people.named, services.db, f"{row['tenant']}/{row['user_id']}")
            case = Case(row["trace_id"], Question(question=row["question"], tools=[]), asker, {})
            seen = await rehearsal.ask(case, convert_to_messages(history))
            again = Recorded({"events": seen.events, "stop_reason": seen.turn.stop_reason})
            before, after = _course(turn, registry), _course(again, registry)
            changed = [name for name in before if before[name] != after[name]]
            about = {"trace_id": row["trace_id"], "question": row["question"]}
            compared.append({**about, "changed": changed, "before": before, "after": after})
    return compared


def _course(turn: Recorded, registry: Registry) -> Row:
    calls = turn.calls(registry)
    writes = any(registry[name].is_write for name, _ in calls)
    return {
        "calls": sorted({_key(*call) for call in calls}),
        "ending": "asks for a write" if writes else turn.stop_reason,
        "answer": "" if writes or not turn.drafts else turn.drafts[-1]["content"],
    }


def _results_in(turn: Recorded, registry: Registry) -> dict[str, Row]:
    sent = [message for exchange in turn.exchanges for message in exchange["sent"]]
    calls = {call["id"]: call["function"] for m in sent for call in m.get("tool_calls", ())}
    return {
        _key(call["name"], arguments_of(registry, call)): result
        for message in sent
        if (call := calls.get(message.get("tool_call_id"))) and call["name"] in registry
        # A call that was made twice is refused the second time, which is no result of the tool's.
        if (result := json.loads(message["content"]))["code"] != Code.NOT_RUN
    }


def _from_record(results: dict[str, Row], tool: Tool) -> Tool:
    def recorded(**arguments: Any) -> Noted:
        result = results.get(_key(tool.name, tool.normalise(to_jsonable_python(arguments))))
        if result is None:
            raise Unavailable("This call was not recorded.")
        if result["code"] != Code.OK:
            raise _FAILURES.get(result["code"], Unavailable)(result["msg"])
        return Noted(result["data"], result["msg"])

    if tool.is_write:
        return replace(tool, function=never, preview=showing_arguments(tool.name), reconcile=None)
    return replace(tool, function=recorded)


def _key(name: str, args: Row) -> str:
    return f"{name}({to_json(dict(sorted(args.items())))})"
