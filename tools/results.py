"""The `{code, data, msg}` envelope, and cutting it to a budget without breaking its JSON."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Generic

from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from handrail.storage.sql import to_json

T = TypeVar("T", default=Any)


class Code(IntEnum):
    OK = 0
    AWAITING_APPROVAL = 202
    INVALID = 400
    DENIED = 403
    BUSINESS_FAILURE = 409
    NOT_RUN = 412
    UNAVAILABLE = 503


@dataclass(frozen=True)
class Noted(Generic[T]):
    """A result with a note for the model, such as "narrow the dates to see the rest"."""

    data: T
    note: str


def accepted(reply: Any) -> dict[str, Any]:
    """The result of a write that a service has only queued, as HTTP 202 says."""
    return {"outcome": "accepted", "reply": reply}


def is_accepted(result: Any) -> bool:
    return isinstance(result, dict) and result == accepted(result.get("reply"))


@dataclass(frozen=True)
class Envelope:
    code: Code
    data: Any = None
    msg: str = ""

    @classmethod
    def of(cls, returned: object) -> "Envelope":
        noted = returned if isinstance(returned, Noted) else Noted(returned, "")
        envelope = cls(Code.OK, to_jsonable_python(noted.data, inf_nan_mode="null"), noted.note)
        envelope.text().encode()  # so that text which can't be stored fails as the tool's fault
        return envelope

    def plain(self) -> dict[str, Any]:
        return {"code": int(self.code), "data": self.data, "msg": self.msg}

    def text(self, max_chars: int | None = None) -> str:
        """The envelope as JSON. Past the budget, lists and texts are cut; `left_out` says which."""
        text = to_json(self.plain())
        if max_chars is None or len(text) <= max_chars:
            return text
        keep = max_chars
        while keep:
            left_out: list[dict[str, Any]] = []
            data = _cut(self.data, keep, "data", left_out)
            cut = {"data": data, "msg": self.msg[: max_chars // 4], "left_out": left_out[:10]}
            if len(text := to_json({**self.plain(), **cut})) <= max_chars:
                return text
            keep = keep * 3 // 4
        return to_json({"code": int(self.code), "data": None, "msg": "", "left_out": "everything"})


def _cut(value: Any, keep: int, path: str, left_out: list[dict[str, Any]]) -> Any:
    """Keep `keep` characters of each text, and an item for every 40 of them in each collection."""
    if not isinstance(value, str | list | dict):
        return value
    if isinstance(value, str):
        # Short texts are ids and amounts, where a part would be a wrong value.
        if len(value) <= max(keep, 80):
            return value
        left_out.append({"at": path, "characters_shown": keep, "characters": len(value)})
        return value[:keep] + "…"
    count = max(keep // 40, 1) if isinstance(value, list) else max(keep // 40, min(keep, 24))
    if len(value) > count:
        left_out.append({"at": path, "shown": count, "total_count": len(value)})
    if isinstance(value, list):
        return [_cut(item, keep, f"{path}[]", left_out) for item in value[:count]]
    items = list(value.items())[:count]
    return {key: _cut(item, keep, f"{path}.{key}"[:80], left_out) for key, item in items}
