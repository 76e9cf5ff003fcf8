"""Run the guards over recorded conversations, from Handrail or from any other agent."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel

from handrail.evals.files import read_rows
from handrail.guards import Evidence, Progress, Verdict, Write, WriteTool, check
from handrail.guards.figures.readings import Day
from handrail.guards.figures.scan import scan

_PART_TYPES = ("text", "input_text", "output_text", "refusal", "image_url", "input_audio", "file")
_TODAY = re.compile(
    r"(?:today|current (?:date|time)|今天|当前日期|当前时间)(.{6,50})", re.IGNORECASE
)
_ZONE = re.compile(
    r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)(?:/\w+){1,2}", re.ASCII
)
# How a result begins if its write has not happened. A bare "pending" may be the record's status.
_NOT_DONE = {
    progress: re.compile(rf"\W*({words})", re.IGNORECASE)
    for progress, words in {
        Progress.WITHDRAWN: "withdrawn|已撤回",
        Progress.WAITING: "a?wait(?:ing|listed)|(?:pending|needs|requires|submitted)[ _]"
        "(?:[a-z]+[ _])?(?:approval|auth|supervisor)"
        "|approved(?:, but| and under way)|(?:outcome )?unknown"
        "|正?在?等待|待审批|已提交审批|结果未知|已批准，[正尚]",
        Progress.NOT_DONE: "error|fail|exception|traceback|rejected|denied|declined|refused|expired"
        "|stale|not (?:done|run|carried out)"
        "|错误|失败|.{0,40}(?:未执行|执行失败)|[已被]?(?:拒绝|驳回)",
    }.items()
}


class _Function(BaseModel):
    name: str = ""
    arguments: Any = None


class _Call(BaseModel):
    id: str | int | None = None
    function: _Function


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    tool_call_id: str | int | None = None

    @property
    def text(self) -> str:
        content = self.content
        if isinstance(content, list) and all(_is_part(part) for part in content):
            return "\n".join(str(part.get("text") or "") for part in content)
        return _as_text(content)

    @property
    def calls(self) -> list[_Call]:
        return [_Call(function=self.function_call)] if self.function_call else self.tool_calls or []


class Conversation(BaseModel):
    id: str | int
    messages: list[Message]
    writes: list[str] = []
    """The names of the tools that change something."""


@dataclass(frozen=True)
class Answer:
    """An assistant text, judged by all that had been said or returned before it."""

    index: int
    text: str
    verdict: Verdict


def read_conversations(path: Path) -> list[Conversation]:
    needs = "an `id` and OpenAI-format `messages`"
    return [row for _, row in read_rows(Conversation, path, "conversations", needs)]


def answers_in(conversation: Conversation, prompt: str = "") -> Iterator[Answer]:
    return _replay(conversation, _setting_of(conversation, prompt), is_checked=True)


def evidence_of(
    conversation: Conversation, today: date | None, zone: tzinfo | None, *, is_checked: bool
) -> Evidence:
    """All of a conversation, for the answer that follows it.

    With `is_checked`, its answers are checked too, so that the figures which passed are remembered.
    """
    evidence = _setting_of(conversation, "", today, zone)
    list(_replay(conversation, evidence, is_checked=is_checked))
    return evidence


def _setting_of(
    conversation: Conversation, prompt: str, today: date | None = None, zone: tzinfo | None = None
) -> Evidence:
    """The day and the zone are read from the system messages, unless they are given."""
    system = [m.text for m in conversation.messages if m.role in ("system", "developer")]
    setting = "\n".join([*system, prompt])
    tools = map(WriteTool, conversation.writes)
    evidence = Evidence(today=today or _today(setting), zone=zone or _zone(setting), tools=tools)
    evidence.add_text(prompt, "prompt")
    return evidence


def _replay(
    conversation: Conversation, evidence: Evidence, *, is_checked: bool
) -> Iterator[Answer]:
    """Only figures that passed become sources, or an invention would vouch for itself."""
    open_calls: list[_Call] = []
    for index, message in enumerate(conversation.messages):
        source = f"{message.role} message {index}"
        if message.role == "assistant":
            if message.text.strip():
                text = spoken(message.text)
                verdict = check(text, evidence) if is_checked else Verdict()
                yield Answer(index, text, verdict)
                evidence.add_answer(text, verdict.figures)
            open_calls = list(message.calls) or open_calls
        elif message.role in ("tool", "function"):
            _add_result(evidence, _close_call(open_calls, message), message.text, source)
        elif message.role == "user":
            evidence.add_question(message.text, source)
            evidence.writes = [replace(write, this_turn=False) for write in evidence.writes]
        else:
            evidence.add_text(message.text, source)


def _close_call(open_calls: list[_Call], result: Message) -> _Function:
    """Take the call that a result answers: by id, or in order where ids are missing or reused."""
    if not open_calls:
        return _Function()
    ids = [call.id for call in open_calls]
    call = open_calls.pop(ids.index(result.tool_call_id) if result.tool_call_id in ids else 0)
    return call.function


def _add_result(evidence: Evidence, call: _Function, result: str, source: str) -> None:
    arguments = _as_text(call.arguments)
    if call.name in evidence.tools:
        progress = _progress_of(call.name, _loaded(result))
        evidence.writes.append(Write(call.name, progress, _loaded(arguments), _loaded(result)))
    evidence.add_result(result, source, arguments, call.name)


def _progress_of(tool: str, result: object) -> Progress:
    """A recording has no ledger, so a write is done unless its result says otherwise."""
    fields = result if isinstance(result, dict) else {"": result}
    states = [
        fields.get(key) for key in ("", "state", "status", "outcome", "result", "msg", "message")
    ]
    for state in (each for each in states if isinstance(each, str)):
        for progress, words in _NOT_DONE.items():
            # "Rejected" is what reject_claim says when it is done.
            if (found := words.match(state)) and found[1][:5].lower() not in tool.lower():
                return progress
    if fields.get("code") == 202 or fields.get("state") in ("pending", "approved", "running"):
        return Progress.WAITING  # as Handrail's own envelope and requests say it
    return Progress.NOT_DONE if _is_error(fields) else Progress.DONE


def _is_error(result: dict[str, Any]) -> bool:
    codes = (result.get("code"), result.get("status"))
    return bool(
        any(result.get(key) for key in ("error", "errors", "errorMessages", "isError"))
        or False in (result.get("ok"), result.get("success"))
        or any(isinstance(code, int) and 400 <= code < 600 for code in codes)
    )


def _today(setting: str) -> date | None:
    for words in _TODAY.findall(setting):
        for reading in (reading for span in scan(words) for reading in span.readings):
            if isinstance(reading, Day) and reading.year and reading.month and reading.day:
                with suppress(ValueError):
                    return date(reading.year, reading.month, reading.day)
    return None


def _zone(setting: str) -> ZoneInfo | None:
    for name in _ZONE.findall(setting):
        with suppress(ZoneInfoNotFoundError, OSError):
            return ZoneInfo(name)
    return None


def _loaded(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def spoken(text: str) -> str:
    """Some agents wrap what they say as {"message": "..."}."""
    try:
        reply = json.loads(text, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return text
    if not isinstance(reply, dict):
        return text
    said, stack = [], [reply]
    while stack:
        node: object = stack.pop()
        if isinstance(node, dict | list):
            stack.extend(reversed(node.values() if isinstance(node, dict) else node))
        else:
            said.append(_as_text(node))
    return "\n".join(said)


def _is_part(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in _PART_TYPES


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
