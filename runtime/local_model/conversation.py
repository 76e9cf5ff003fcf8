"""A request's messages, read as turns: what was asked, what was called and what came back."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from handrail.graph.model.exchange import WireMessage
from handrail.prompts import tell_model
from handrail.tools.results import Code

_FROM_GUARDRAIL = "[Handrail]"
_GO_ON = tell_model("action.go_on", question="\0").partition("\0")[2]
_LONGEST_QUESTION = 1500  # characters; the model reads a few dozen tokens a second
# As prompts/base words them. An agent's own prompt may name other people and dates.
_CALLER = re.compile(r"(?:The caller is|当前用户是) ([\w.@-]*\w)")
_TODAY = re.compile(r"(?:Today is|今天是) (\d{4}-\d\d-\d\d)")


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: dict[str, Any]
    data: Any
    message: str
    failed: bool

    def values(self, key: str) -> list[str]:
        """What the result holds under this key, at any depth."""
        return list(dict.fromkeys(_values(self.data, key)))


@dataclass
class Turn:
    question: str
    steps: list[Step] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What the guardrail has said since the last result."""


@dataclass(frozen=True)
class Conversation:
    instructions: str
    today: date
    caller: str | None
    earlier: Sequence[Turn]
    """The latest first."""
    turn: Turn

    @classmethod
    def read(cls, messages: Sequence[WireMessage]) -> "Conversation":
        instructions = "\n".join(_text(m) for m in messages if m["role"] == "system")
        turns = [Turn("")]
        calls: dict[str, dict[str, str]] = {}
        for message in messages:
            text = _text(message)
            if message["role"] == "assistant":
                calls = {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
            elif message["role"] == "tool":
                turns[-1].steps.append(_step(calls[message["tool_call_id"]], text))
                turns[-1].remarks.clear()
            elif message["role"] == "user" and text.startswith(_FROM_GUARDRAIL):
                if text.endswith(_GO_ON) and turns[-1].question not in text:
                    turns.append(Turn(""))  # the user has spoken since, and may have called it off
                turns[-1].remarks.append(text.removeprefix(_FROM_GUARDRAIL).strip())
            elif message["role"] == "user":
                turns.append(Turn(_shorten(text)))
        stated = _TODAY.search(instructions)
        today = date.fromisoformat(stated[1]) if stated else datetime.now().astimezone().date()
        caller = _CALLER.search(instructions)
        return cls(instructions, today, caller[1] if caller else None, turns[-2:0:-1], turns[-1])


def _text(message: WireMessage) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)


def _shorten(question: str) -> str:
    half = _LONGEST_QUESTION // 2
    return f"{question[:half]} … {question[-half:]}" if question[2 * half :] else question.strip()


def _step(call: dict[str, str], result: str) -> Step:
    envelope = _object(result)
    if "code" not in envelope:
        envelope = {"code": 0, "data": result}
    return Step(
        tool=call["name"],
        arguments=_object(call["arguments"]),
        data=envelope.get("data"),
        message=envelope.get("msg") or "",
        failed=envelope["code"] >= Code.INVALID,
    )


def _object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, parse_float=str)  # 259.80 keeps its spelling
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _values(data: Any, key: str) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _values(item, key)
    elif isinstance(data, dict):
        for name, value in data.items():
            if name == key and isinstance(value, str | int):
                yield str(value)
            else:
                yield from _values(value, key)
