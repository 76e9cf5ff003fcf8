"""From a thread's messages to what the model reads: recent whole turns, in a valid order.

`messages` is in the order that things happened, so a receipt or a new question may stand between
a call and its result, and a client may have edited it. Providers accept neither.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from handrail.graph.limits import Stop
from handrail.graph.messages import notes_on
from handrail.graph.model.exchange import ATTACHED, WireMessage
from handrail.prompts import tell_model
from handrail.storage.sql import to_json
from handrail.tools.general import hand_over
from handrail.tools.results import Code, Envelope

_NEVER_RESENT = (Stop.CONTENT_FILTER, Stop.MESSAGE_TOO_LONG, Stop.EMPTY_MESSAGE)


@dataclass(frozen=True)
class Result:
    """A call and what it returned."""

    call_id: str
    tool: str
    args: dict[str, Any]
    text: str
    for_person: str = ""

    @cached_property
    def envelope(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.text))
        except (ValueError, TypeError):  # edited by a client
            return {}

    @property
    def ok(self) -> bool:
        return self.envelope.get("code") == Code.OK

    @property
    def data(self) -> Any:
        return self.envelope.get("data")


@dataclass
class PastTurn:
    question: str
    id: str = ""
    """The id of the turn's first message."""
    wire: list[WireMessage] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    receipts: list[str] = field(default_factory=list)
    figures: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each answer's text, the figures that passed the guards."""
    stop_reason: str | None = None
    ids: list[str] = field(default_factory=list)
    """The ids of the model's messages and calls."""
    said_before: list[str] = field(default_factory=list)
    """The user's own words in the talk that led up to the question, outside the thread."""

    @property
    def was_handed_over(self) -> bool:
        return any(result.tool == hand_over.name and result.ok for result in self.results)

    @cached_property
    def chars(self) -> int:
        calls = sum(len(str(result.args)) for result in self.results)
        return calls + sum(len(message["content"] or "") for message in self.wire)


def recent_turns(
    messages: Sequence[AnyMessage],
    max_turns: int,
    max_chars: int,
    attached: Mapping[str, Any] | None = None,
    since: str = "",
) -> list[PastTurn]:
    """The turns from the message `since` on, oldest first, and the present one whatever its size.

    Past a limit the older half goes at once, as a provider's cache is lost whenever a turn goes.
    """
    turns: list[PastTurn] = []
    chars, in_half = 0, 2  # the question before the present one is kept whenever it fits
    for turn in _newest_first(messages, attached or {}):
        chars += turn.chars
        if turns and (chars > max_chars or len(turns) == max_turns):
            return turns[:in_half][::-1]
        turns.append(turn)
        if 2 * chars <= max_chars and len(turns) <= max_turns // 2 + 1:
            in_half = max(in_half, len(turns))
        if since and turn.id == since:
            break
    return turns[::-1] or [PastTurn("")]


def _newest_first(
    messages: Sequence[AnyMessage], attached: Mapping[str, Any]
) -> Iterator[PastTurn]:
    """The present turn, and those before it that may be sent again."""
    answers: dict[str, ToolMessage] = {}
    end, filtered_in_a_row = len(messages), 0
    for start in reversed(range(end)):
        message = messages[start]
        if isinstance(message, ToolMessage):
            answers[message.tool_call_id] = message
        if message.type != "human" and "resumes" not in notes_on(message):
            continue
        is_present = end == len(messages)
        turn, end = _read_turn(messages[start:end], answers, attached), start
        filtered_in_a_row = filtered_in_a_row + 1 if turn.stop_reason == Stop.CONTENT_FILTER else 0
        if filtered_in_a_row == 2:  # so the passage that the filter objects to is further back
            return
        if is_present or turn.stop_reason not in _NEVER_RESENT:
            yield turn


def note(text: str) -> WireMessage:
    """Code's words to the model. Many chat templates allow no second system message."""
    return {"role": "user", "content": tell_model("note", text=text)}


def _read_turn(
    messages: Sequence[AnyMessage], answers: Mapping[str, ToolMessage], attached: Mapping[str, Any]
) -> PastTurn:
    """From a question, or from the receipt at which an earlier question's task goes on."""
    resumes = notes_on(messages[0]).get("resumes")
    turn = PastTurn(resumes or messages[0].text, messages[0].id or "")
    asked = (
        note(tell_model("action.go_on", question=resumes))
        if resumes
        else {"role": "user", "content": turn.question}
    )
    if earlier := notes_on(messages[0]).get("earlier"):
        turn.said_before = [text for speaker, text in earlier if speaker == "user"]
        turn.wire.append(note(tell_model("earlier", talk=to_json(earlier))))
    turn.wire.append(asked)
    for message in messages:
        if not isinstance(message, AIMessage):
            continue
        notes = notes_on(message)
        turn.ids += [str(message.id), *(str(call["id"]) for call in message.tool_calls)]
        said = {"role": "assistant", "content": message.text, **_sent_back(message.id, attached)}
        if message.tool_calls:
            results = [_result_of(call, answers) for call in message.tool_calls]
            turn.results += results
            turn.wire += _calls_with_results(said, results, attached)
        elif notes.get("kind") in ("receipt", "summary"):
            _add_receipt(
                turn, message, is_before_question=turn.wire[-1] is asked, in_task=bool(resumes)
            )
        elif notes.get("kind") == "fallback":
            turn.stop_reason = notes.get("stop_reason")
            turn.wire.append({"role": "assistant", "content": message.text.partition("\n")[0]})
        elif notes.get("kind") == "notice":
            turn.wire.insert(-1, note(tell_model("left_out")))
        elif message.text and not notes.get("unfinished"):
            turn.wire.append(said)
            turn.figures[message.text] = notes.get("figures") or []
    return turn


def _add_receipt(
    turn: PastTurn, message: AIMessage, *, is_before_question: bool, in_task: bool
) -> None:
    notes, said = notes_on(message), [str(message.text)]
    turn.receipts.append(message.text)
    if "result" in notes:
        result = Result(str(message.id), notes["tool"], notes["args"], notes["result"])
        said += [tell_model("action.result", result=to_json(result.data))] * result.ok
        if in_task:
            turn.results.append(result)
        else:
            turn.receipts.append(to_json(result.data))
    if is_before_question:
        turn.wire.insert(-1, note(" ".join(said)))
    elif "result" in notes or turn.wire[-1]["role"] != "tool":  # else the call's result has said it
        turn.wire.append(note(" ".join(said)))


def _result_of(call: Mapping[str, Any], answers: Mapping[str, ToolMessage]) -> Result:
    named = (call["id"] or "call", call["name"], call["args"])
    if answer := answers.get(call["id"]):
        return Result(*named, answer.text, notes_on(answer).get("for_person", ""))
    return Result(*named, Envelope(Code.NOT_RUN, None, tell_model("call.not_run")).text())


def _sent_back(part_id: str | None, attached: Mapping[str, Any]) -> dict[str, Any]:
    return {ATTACHED: attached[part_id]} if part_id and part_id in attached else {}


def _calls_with_results(
    said: WireMessage, results: Sequence[Result], attached: Mapping[str, Any]
) -> list[WireMessage]:
    calls = [
        {
            "id": result.call_id,
            "type": "function",
            "function": {"name": result.tool, "arguments": to_json(result.args)},
            **_sent_back(result.call_id, attached),
        }
        for result in results
    ]
    return [
        {**said, "content": "", "tool_calls": calls},
        *({"role": "tool", "tool_call_id": r.call_id, "content": r.text} for r in results),
    ]
