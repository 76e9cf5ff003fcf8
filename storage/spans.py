"""OpenTelemetry spans. They cost next to nothing until the application sets up an SDK."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from opentelemetry import trace
from opentelemetry.trace import Span, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

tracer = trace.get_tracer("handrail")

_CAPTURE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ASKED = ("true", "span_only", "span_and_event")


@contextmanager
def span(name: str, attributes: Mapping[str, Any], **options: Any) -> Iterator[Span]:
    """An error is recorded by its `kind` or its type, as its text may quote a user or a record."""
    current = tracer.start_span(name, attributes=attributes, **options)
    try:
        with inside(current):
            yield current
    except Exception as error:
        mark_failed(current, getattr(error, "kind", type(error).__name__))
        raise
    finally:
        current.end()


def inside(current: Span) -> AbstractContextManager[object]:
    """Makes the span current. With no SDK set up there is no span, and nothing to do."""
    if current is trace.INVALID_SPAN:
        return nullcontext()
    return trace.use_span(current, record_exception=False, set_status_on_exception=False)


def mark_failed(failed: Span, kind: str) -> None:
    failed.set_attribute("error.type", kind)
    failed.set_status(StatusCode.ERROR)


def add_text(current: Span, attribute: str, value: object) -> None:
    """What users, models and tools said goes in only if the operator has asked for it."""
    if current.is_recording() and os.environ.get(_CAPTURE_TEXT, "").lower() in _ASKED:
        current.set_attribute(attribute, json.dumps(value, ensure_ascii=False, default=str))


def stored_place() -> dict[str, str]:
    """The current span's `traceparent`, for a later process to link to. Empty if none records."""
    place: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(place)
    return place


def link(current: Span, place: Mapping[str, Any]) -> None:
    """Link to the span that `stored_place` described, if one was recording then."""
    earlier = trace.get_current_span(TraceContextTextMapPropagator().extract(place))
    if earlier.get_span_context().is_valid:
        current.add_link(earlier.get_span_context())
