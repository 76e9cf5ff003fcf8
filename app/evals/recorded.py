"""A recorded turn, read from its full timeline, and written out as a test or as a question."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from handrail.checkpoints.texts import FULL
from handrail.storage.errors import InputError
from handrail.storage.people import Person
from handrail.storage.sql import Row
from handrail.tools.calls import CallFailed, parse_arguments, valid_arguments
from handrail.tools.intent import split_intent
from handrail.tools.registry import Registry

_TEST = """\
from handrail import Person
from handrail.testing import ScriptedHandrail, call


async def test_turn_{name}():
    # The tools run for real, in a new sample company. Add any records that they need.
    async with ScriptedHandrail({agent!r}) as app:
        await app.save_user({person})
"""
_TURN = """
        app.model_will({replies})
        turn = await app.ask({question!r}, user={user!r}, thread="recorded")
        assert turn.stop_reason == {stop!r}
"""


@dataclass(frozen=True)
class Recorded:
    """A turn up to its answer or its first pause. What came after a decision is left out."""

    row: Row

    @property
    def events(self) -> list[Row]:
        events: list[Row] = self.row["events"]
        before = list(takewhile(lambda event: event.get("state") != "pending", events))
        return events[: len(before) + 1]

    @property
    def stop_reason(self) -> str:
        has_paused = any(event.get("state") == "pending" for event in self.events)
        return "awaiting_approval" if has_paused else str(self.row["stop_reason"])

    @property
    def exchanges(self) -> list[Row]:
        """Each with what was `sent`, the `tools` and the `draft`."""
        return [e[FULL] for e in self.events if e["event"] == "model" and FULL in e]

    @property
    def drafts(self) -> list[Row]:
        return [draft for exchange in self.exchanges for draft in exchange["draft"]]

    def calls(self, registry: Registry) -> list[tuple[str, dict[str, Any]]]:
        """Of the agent's tools, up to the first reply that asks for a write."""
        found = []
        for draft in self.drafts:
            known = [call for call in draft["calls"] if call["name"] in registry]
            found += [(call["name"], arguments_of(registry, call)) for call in known]
            if any(registry[call["name"]].is_write for call in known):
                break
        return found


def arguments_of(registry: Registry, call: Row) -> dict[str, Any]:
    """In one spelling, with defaults filled in. Empty if the tool would refuse them."""
    tool = registry[call["name"]]
    with suppress(CallFailed):
        given, _ = split_intent(parse_arguments(call["arguments"], tool.parameters))
        return valid_arguments(tool, given)
    return {}


def as_question(turns: Sequence[Recorded], registry: Registry, asker: Person) -> Row:
    """The last of a thread's turns, as a line for `handrail eval`."""
    *before, last = turns
    calls = _with_texts(last).calls(registry)
    return {
        "question": last.row["question"],
        "tools": list(dict.fromkeys(name for name, _ in reversed(calls)))[::-1],
        "args": {k: v for _, args in calls[-1:] for k, v in args.items() if v not in (None, "")},
        "user": asker.identity,
        "before": [turn.row["question"] for turn in before],
    }


def as_test(turns: Sequence[Recorded], agent: str, asker: Person) -> str:
    """A thread's turns, with the model's drafts as the script."""
    given = (asker.user_id, asker.tenant, asker.name)
    person = f"Person(*{given!r}, frozenset({sorted(asker.roles)!r}), {asker.department!r})"
    test = _TEST.format(name=_with_texts(turns[-1]).row["trace_id"][:8], agent=agent, person=person)
    for turn in filter(lambda turn: turn.drafts, turns):
        replies = (
            f"[{', '.join(map(_as_code, draft['calls']))}]"
            if draft["calls"]
            else repr(draft["content"])
            for draft in turn.drafts
        )
        asked = {"question": turn.row["question"], "user": asker.identity}
        test += _TURN.format(replies=", ".join(replies), stop=turn.stop_reason, **asked)
    return f"from dataclasses import replace\n\n{test}" if "replace(call(" in test else test


def _as_code(call: Row) -> str:
    with suppress(ValueError, TypeError):
        return f"call({call['name']!r}, **{ {**json.loads(call['arguments'])}!r})"
    return f"replace(call({call['name']!r}), arguments={call['arguments']!r})"


def _with_texts(turn: Recorded) -> Recorded:
    if not turn.drafts:
        raise InputError(f"Turn {turn.row['trace_id']} has no recorded reply of the model.")
    return turn
