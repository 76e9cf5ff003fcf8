"""Naming a provider's error, so that only what may pass is retried."""

import re
from typing import Any

from handrail.graph.model.exchange import Fault, ModelFailure
from handrail.graph.model.profiles import Profile
from handrail.storage.clock import seconds_to_wait


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


# A gateway passes a provider's words on, but not always its status or the shape of its error.
_FILTERED = _any_of(
    r"content_filter|content_policy|content management policy|usage polic",  # OpenAI, Azure
    r"data_?inspection_?failed|inappropriate content",  # DashScope
    r"content exists risk",  # DeepSeek
    r"code\W{1,9}1301\b|unsafe or sensitive|不安全或敏感",  # GLM
    r"considered high risk",  # Kimi
    r"input was flagged",  # OpenRouter
)
_UNPAID = _any_of(
    r"billing_(hard_limit|not_active)",  # OpenAI
    r"arrearage|freetieronly",  # DashScope
    r"insufficient[_ ](balance|credit)|credit balance",  # DeepSeek, OpenRouter, Anthropic
    r"code\W{1,9}1113\b|欠费|余额不足",  # GLM
    r"exceeded_current_quota",  # Kimi
    r"key limit exceeded",  # OpenRouter
)
_BAD_KEY = _any_of(r"invalid_api_key|api_key_invalid|api key not valid|incorrect api key")
_TOO_LONG = _any_of(
    r"context[_ ](length|size|window)|maximum model length|prompt is too long",
    r"range of input length",  # DashScope
    r"code\W{1,9}1261\b|prompt (exceeds max length|超长)",  # GLM
    r"exceeded model token limit",  # Kimi
)


class ProviderError(Exception):
    """An error in a provider's words. With no `response`, it came in the body of an HTTP 200."""

    def __init__(self, error: object, response: Any = None) -> None:
        if isinstance(error, dict) and isinstance(error.get("error"), dict):
            error = error["error"]
        words = _explanation_in(error)
        super().__init__(words if response is None else f"HTTP {response.status_code}: {words}")
        self.code = error.get("code") if isinstance(error, dict) else None
        self.response, self.status_code = response, getattr(response, "status_code", None)


def _explanation_in(error: object) -> str:
    """An error's other fields may quote the conversation, which is no cause and not for the log."""
    if not (isinstance(error, dict) and error.get("message")):
        return str(error)
    metadata = error.get("metadata")
    passed_on = metadata.get("raw") if isinstance(metadata, dict) else None  # by OpenRouter
    parts = error["message"], error.get("type"), error.get("param"), passed_on
    return " ".join(str(part) for part in parts if part)


def status_of(error: Exception) -> int | None:
    """After an HTTP 200 has gone out, a gateway can only put the status in the error's code."""
    given = (str(getattr(error, name, None)) for name in ("status_code", "code"))
    return next((int(code) for code in given if re.fullmatch(r"[45]\d\d", code)), None)


def failure_of(error: Exception, profile: Profile, api_key: str) -> ModelFailure:
    status, code = status_of(error), getattr(error, "code", None)
    detail = f"{type(error).__name__}: {error}" + (f" (code {code})" if code else "")
    text = detail.lower()
    out_of_quota = "insufficient_quota" in text and not profile.quota_error_is_throttling
    is_refused = status and status < 500 and status not in (408, 409, 429)
    if "Timeout" in type(error).__name__:  # each provider's SDK has a class of its own
        fault = Fault.TIMEOUT
    elif _FILTERED.search(text):
        fault = Fault.CONTENT_FILTER
    elif status == 402 or _UNPAID.search(text) or out_of_quota:
        fault = Fault.UNPAID
    elif status in (401, 403) or _BAD_KEY.search(text):
        fault = Fault.BAD_KEY
    elif status == 413 or _TOO_LONG.search(text):
        fault = Fault.CONTEXT_OVERFLOW
    elif is_refused or isinstance(error, NotImplementedError):  # a LangChain model without tools
        fault = Fault.BAD_REQUEST
    else:
        fault = Fault.UNAVAILABLE
    if len(api_key) >= 8:
        # Some providers quote a bad key back, and HTTP clients quote a bad header, with escapes.
        detail = detail.replace(api_key, "<key>").replace(repr(api_key)[1:-1], "<key>")
    return ModelFailure(fault, detail[:500].strip(), _retry_after(error))


def _retry_after(error: Exception) -> float | None:
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    return seconds_to_wait(header)
