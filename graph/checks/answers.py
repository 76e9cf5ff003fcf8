"""The checks that an answer must pass before anyone sees it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.action import Action, State
from handrail.graph.checks.context import CheckContext
from handrail.graph.limits import Stop
from handrail.guards.claims import Claim, find_claims
from handrail.guards.figures import identifiers_in
from handrail.prompts import say
from handrail.tools.definition import Tool


@dataclass(frozen=True)
class Objection:
    reason: Stop
    """Why the turn stops, if the model's one correction doesn't help."""
    detail: str = ""
    """For the model and the trace. It quotes the draft, so never for the user."""


@dataclass(frozen=True)
class Passed:
    figures: list[dict[str, Any]]
    """Each with its source."""
    caveats: list[str]
    """Sentences that must follow the answer."""


def claims_are_true(context: CheckContext, answer: str) -> Objection | None:
    tools = [tool for tool in context.run.services.agent.registry.values() if tool.done_words]
    claims = [claim for tool in tools for claim in find_claims(answer, tool.done_words)]
    if not claims:
        return None
    actions = ledger.of_thread(context.run.services.db, context.run.thread.id)
    for claim in claims:
        # Several tools may share a word, and any of them can make it true.
        candidates = [tool for tool in tools if claim.word in tool.done_words]
        if not any(_is_shown(context, claim, tool, actions) for tool in candidates):
            return Objection(Stop.UNSUPPORTED_CLAIM, claim.sentence)
    return None


def figures_have_sources(context: CheckContext, answer: str) -> Objection | None:
    figures = context.figures_in(answer)
    unsourced = [figure.text for figure in figures if figure.source is None]
    return Objection(Stop.UNSUPPORTED_FIGURE, "; ".join(unsourced[:20])) if unsourced else None


def judge_answer(context: CheckContext, answer: str) -> Passed | Objection:
    objection = claims_are_true(context, answer) or figures_have_sources(context, answer)
    return objection or Passed(sources_of(context, answer), caveats(context, answer))


def sources_of(context: CheckContext, answer: str) -> list[dict[str, Any]]:
    calls = {
        result.call_id: {"source": "tool", "call_id": result.call_id, "tool": result.tool}
        for turn in context.history
        for result in turn.results
    }
    return [vars(f) | calls.get(f.source or "", {}) for f in context.figures_in(answer)]


def caveats(context: CheckContext, answer: str) -> list[str]:
    """What the user must be told when the model saw only part of a result."""
    language = context.turn.language
    stated = {figure.text.replace(",", "") for figure in context.figures_in(answer)}
    notes = []
    for result in context.present.results:
        left_out = result.envelope.get("left_out")
        partial = list(_partial_lists(result.data))
        if isinstance(left_out, list) and not partial:
            partial = [(cut["shown"], cut["total_count"]) for cut in left_out if "shown" in cut][:1]
        if left_out and not partial:
            notes.append(say(language, "answer.partial_text"))
        notes += [
            say(language, "answer.partial_list", shown=shown, total=total)
            for shown, total in partial
            if str(total) not in stated
        ]
    return list(dict.fromkeys(notes))


def _partial_lists(data: Any) -> Iterator[tuple[int, int]]:
    if isinstance(data, dict) and isinstance(total := data.get("total_count"), int):
        lengths = [len(value) for value in data.values() if isinstance(value, list)]
        if lengths and max(lengths) < total:
            yield max(lengths), total


def _is_shown(context: CheckContext, claim: Claim, tool: Tool, actions: Sequence[Action]) -> bool:
    """Whether the ledger, or a record that a tool returned, shows what the claim says."""
    words = {word.casefold() for word in tool.done_words}
    own = [action for action in actions if action.tool == tool.name]
    about = [_key(name) for name in claim.identifiers if not name.upper().startswith("A-")]
    done = [_concerned(action, about) for action in own if action.state is State.DONE]
    shown = [
        _values(record)
        for turn in context.history
        for result in turn.results
        if result.ok
        for record in _records(result.data)
        if any(isinstance(value, str) and value.casefold() in words for value in record.values())
    ]
    if about:
        return all(any(name in values for values in done + shown) for name in about)
    # "It is cancelled" is about this turn's request, or else about what the user just named.
    if present := [action for action in own if action.trace_id == context.turn.trace_id]:
        return any(action.state is State.DONE for action in present)
    if asked := [_key(name) for name in identifiers_in(context.present.question)]:
        return any(name in values for values in done + shown for name in asked)
    return bool(shown) or (bool(own) and own[-1].state is State.DONE)


def _concerned(action: Action, about: Sequence[str]) -> set[str]:
    """Beside one of its ids, a claim may name a detail from its summary: a laptop's "i7"."""
    values = _values([action.args, action.preview, action.result])
    if values.isdisjoint(about):
        return values
    return values | (_words(action.preview["summary"]) - _words(action.args))


def _words(value: Any) -> set[str]:
    return {word for text in _values(value) for word in re.findall(r"[\w-]+", text, re.ASCII)}


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _records(item)


def _values(value: Any) -> set[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return {text for item in value for text in _values(item)}
    return {_key(str(value))}


def _key(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().lstrip("#")
