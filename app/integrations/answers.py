"""The guards for a plain program. It loads no LangGraph, and needs no model or data folder."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, tzinfo
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from handrail.evals.answers import Conversation, evidence_of
from handrail.guards import Verdict, check
from handrail.storage.errors import InputError
from handrail.tools.definition import describe_faults


def check_answer(
    text: str,
    *results: Any,
    question: str = "",
    messages: Iterable[Any] = (),
    writes: Sequence[str] = (),
    today: date | None = None,
    time_zone: tzinfo | None = None,
) -> Verdict:
    """Hold the figures, statuses and claims of an answer against what its model was given.

    `messages` is the conversation before the answer, in OpenAI's chat format. The user's `question`
    and the tools' `results` (objects, JSON or text) come after it. `writes` names the tools that
    change something: a claim that one was done needs its call and its result in `messages`.
    """
    if not (isinstance(text, str) and isinstance(question, str)):
        raise InputError("check_answer takes the answer and the question as text.")
    if isinstance(messages, str | Mapping):
        raise InputError("check_answer takes messages as a list.")
    given = {"id": "", "messages": list(messages), "writes": writes}
    try:
        # From attributes too, as OpenAI's SDK returns its messages as objects.
        conversation = Conversation.model_validate(given, from_attributes=True)
    except ValidationError as error:
        raise InputError(f"check_answer can't read {describe_faults(error)}.") from None
    texts = [_as_text(result, index) for index, result in enumerate(results)]

    def verdict_with(*, memory: bool) -> Verdict:
        evidence = evidence_of(conversation, today, time_zone, is_checked=memory)
        if question:
            evidence.add_question(question, "question")
        for index, result in enumerate(texts):
            evidence.add_result(result, f"result {index}")
        return check(text, evidence)

    # Checking the earlier answers is slow, so it is done only if the answer fails without them.
    verdict = verdict_with(memory=False)
    has_earlier = any(each.role == "assistant" and each.text for each in conversation.messages)
    return verdict_with(memory=True) if has_earlier and not verdict.passed else verdict


def _as_text(result: Any, index: int) -> str:
    try:
        if isinstance(result, str | bytes):
            return result if isinstance(result, str) else result.decode()
        return to_json(result, inf_nan_mode="null").decode()
    except ValueError as error:
        raise InputError(f"check_answer can't read result {index}: {error}") from None
