"""What a model's own errors have taught about it. No list of model names is kept: it would always
be late, and a gateway hides the provider."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.graph.model.exchange import ATTACHED, Request, WireMessage
from handrail.storage.sql import to_json

Fields = Mapping[str, Any]

# The values to try in turn. None leaves the field out, which is all that is tried for any other.
_VALUES: dict[str, Sequence[Any]] = {
    "enable_thinking": (False, None, True),
    "reasoning_effort": ("none", None),
    "stream": (True, None),
}
# The output limit is a guard, so it may change its name and is never left out.
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_UNKNOWN = re.compile(r"unsupported|unrecognized|unknown|not (supported|permitted|allowed)", re.I)
_MISSING = re.compile(r"passed back|missing|required", re.I)
_SIGNED = re.compile(r"signature|encrypted", re.I)
_REASONING = "reasoning_content"
_ALIAS = "{}_tool"


@dataclass
class Quirks:
    fields: dict[str, Any] = field(default_factory=dict)
    limit_name: str | None = None
    refused_attachments: set[str] = field(default_factory=set)
    reserved_names: set[str] = field(default_factory=set)
    needs_reasoning: bool = False
    """The model wants reasoning on every assistant message, also on those that code wrote."""
    has_stale_attachments: bool = False
    """Earlier turns' signatures are refused, as after a change of model. This is never kept."""
    thinks_unmarked: bool | None = None
    """The model's reasoning has no opening tag, so no text can be shown until the reply has ended.
    None until the model has replied once."""

    def adapt(
        self, error: str, request: Request, tried: Sequence[Fields], chosen: Collection[str]
    ) -> bool:
        """Change one thing that the error names, apart from the fields that the user has chosen."""
        return (
            self._adapt_attachments(error, request)
            or self._adapt_names(error, request)
            or self._adapt_fields(error, tried, {*chosen, *request.provider_options})
        )

    def learn(self, other: "Quirks") -> None:
        self.fields |= other.fields
        self.limit_name = other.limit_name or self.limit_name
        self.refused_attachments |= other.refused_attachments
        self.reserved_names |= other.reserved_names
        self.needs_reasoning |= other.needs_reasoning

    def describe(self) -> list[str]:
        """For `handrail doctor`."""
        return [
            *(
                f"{name} is left out" if value is None else f"{name} is set to {to_json(value)}"
                for name, value in self.fields.items()
            ),
            *[f"the output limit is sent as {self.limit_name}"] * bool(self.limit_name),
            *(f"{name} is not sent back" for name in sorted(self.refused_attachments)),
            *(f"the tool {name} is sent as {_ALIAS.format(name)}" for name in self.reserved_names),
            *[f"{_REASONING} is sent with every reply"] * self.needs_reasoning,
            *["its reasoning has no opening tag, so answers come whole"]
            * bool(self.thinks_unmarked),
        ]

    def fields_for(self, ours: Fields) -> dict[str, Any]:
        named = {(self.limit_name or k) if k in _LIMITS else k: v for k, v in ours.items()}
        return named | self.fields

    def messages_for(self, messages: Sequence[WireMessage]) -> list[WireMessage]:
        asked = [at for at, message in enumerate(messages) if message["role"] == "user"]
        stale = asked[-1] if asked and self.has_stale_attachments else 0
        return [self._message(message, at < stale) for at, message in enumerate(messages)]

    def _message(self, message: WireMessage, is_stale: bool) -> WireMessage:
        message = self._accepted(message, is_stale)
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [self.renamed(self._accepted(call, is_stale)) for call in calls]
        if self.needs_reasoning and message["role"] == "assistant":
            message[ATTACHED] = {_REASONING: " ", **message[ATTACHED]}  # some refuse an empty one
        return message

    def renamed(self, tool_or_call: dict[str, Any]) -> dict[str, Any]:
        function = tool_or_call["function"]
        if function["name"] not in self.reserved_names:
            return tool_or_call
        return {**tool_or_call, "function": {**function, "name": _ALIAS.format(function["name"])}}

    def own_name(self, called: str) -> str:
        return next((name for name in self.reserved_names if _ALIAS.format(name) == called), called)

    def _accepted(self, part: dict[str, Any], is_stale: bool) -> dict[str, Any]:
        attached = () if is_stale else part.get(ATTACHED, {}).items()
        return {**part, ATTACHED: {k: v for k, v in attached if k not in self.refused_attachments}}

    def _adapt_attachments(self, error: str, request: Request) -> bool:
        if _MISSING.search(error):
            is_news = _REASONING in error and not self.needs_reasoning
            self.needs_reasoning |= is_news
            return is_news
        parts = [part for m in request.messages for part in (m, *m.get("tool_calls", ()))]
        sent = {name for part in parts for name in part.get(ATTACHED, ())}
        if sent and _SIGNED.search(error) and not self.has_stale_attachments:
            self.has_stale_attachments = True
            return True
        refused = _named_in(error, sent - self.refused_attachments)
        self.refused_attachments.update(refused)
        return bool(refused)

    def _adapt_names(self, error: str, request: Request) -> bool:
        about_names = re.search(r"(?:tool|function) names?\b([^.\n]*)", error, re.I)
        names = {tool.name for tool in request.tools}
        names |= {c["function"]["name"] for m in request.messages for c in m.get("tool_calls", ())}
        free = {name for name in names - self.reserved_names if _ALIAS.format(name) not in names}
        reserved = _named_in(about_names[1], free) if about_names else []
        self.reserved_names.update(reserved)
        return bool(reserved)

    def _adapt_fields(self, error: str, tried: Sequence[Fields], chosen: set[str]) -> bool:
        error = re.sub(r"\bstreaming\b", "stream", error, flags=re.I)
        for name in _named_in(error, {*tried[-1], *_VALUES} - chosen):
            if name in _LIMITS:
                untried = [n for n in _LIMITS[:2] if not any(n in fields for fields in tried)]
                if untried and _UNKNOWN.search(error):
                    self.limit_name = untried[0]
                    return True
                continue
            for value in _VALUES.get(name, [None]):
                if all(fields.get(name) != value for fields in tried):
                    self.fields[name] = value
                    return True
        return False


def _named_in(error: str, names: Collection[str]) -> list[str]:
    """In the error's own order, as it names the culprit first."""
    return [word for word in dict.fromkeys(re.findall(r"\w+", error, re.ASCII)) if word in names]
