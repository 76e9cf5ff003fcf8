"""Naming a provider's error, so that only what may pass is retried."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import openai

from handrail.graph.model.exchange import Fault, ModelFailure
from handrail.graph.model.profiles import Profile

_FILTERED = re.compile(
    r"data_?inspection_?failed|content_filter|content_policy|content exists risk"
)
_UNPAID = re.compile(r"arrearage|freetieronly")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|range of input length|maximum model length|prompt is too long"
)


def failure_of(error: Exception, profile: Profile, api_key: str) -> ModelFailure:
    status = getattr(error, "status_code", None)
    detail = f"{type(error).__name__}: {error} {getattr(error, 'code', None) or ''}"
    text = detail.lower()
    out_of_quota = "insufficient_quota" in text and not profile.quota_error_is_throttling
    if isinstance(error, TimeoutError | openai.APITimeoutError):
        fault = Fault.TIMEOUT
    elif _FILTERED.search(text):
        fault = Fault.CONTENT_FILTER
    elif status == 402 or _UNPAID.search(text) or out_of_quota:
        fault = Fault.UNPAID
    elif status in (401, 403):
        fault = Fault.BAD_KEY
    elif status == 413 or _TOO_LONG.search(text):
        fault = Fault.CONTEXT_OVERFLOW
    elif status and status < 500 and status not in (408, 409, 429):
        fault = Fault.BAD_REQUEST
    else:
        fault = Fault.UNAVAILABLE
    if len(api_key) >= 8:
        detail = detail.replace(api_key, "<key>")  # some providers quote a bad key back
    return ModelFailure(fault, detail[:500].strip(), _retry_after(error))


def _retry_after(error: Exception) -> float | None:
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
