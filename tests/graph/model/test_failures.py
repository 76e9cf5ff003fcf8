"""Only a normal end is an answer, and each provider's words for a failure are understood."""

import pytest

from handrail import Handrail
from handrail.graph import asking
from handrail.graph.model.faults import ProviderError, failure_of
from handrail.graph.model.profiles import PROFILES
from support.model import ORDER, cancel
from support.scripted_model import Reply


async def test_a_reply_that_was_broken_off_is_no_answer_and_runs_nothing(
    open_office, both_ways, monkeypatch
):
    monkeypatch.setattr(asking, "ATTEMPTS", 1)  # the waits between attempts take seconds
    office = await open_office(**both_ways)
    ends = {
        "sensitive": "content_filter",
        "content_filter: SAFETY": "content_filter",
        "network_error": "model_unavailable",
        "error": "model_unavailable",
        "abort": "model_unavailable",
        "never_heard_of": "model_unavailable",
        "model_context_window_exceeded": "history_limit",
        "MAX_TOKENS": "output_limit",
        "refusal": "refusal",
    }
    for finish, stop_reason in ends.items():
        for calls in ([], [cancel()]):
            office.model.will(Reply(content="Half of a", tool_calls=calls, finish_reason=finish))
            turn = await office.ask(f"Cancel {ORDER}")
            assert (turn.stop_reason, "Half of" in turn.answer) == (stop_reason, False), finish
    assert office.actions() == []


FILTERS = [
    (400, "content_policy_violation", "Rejected by our safety system."),
    (400, "invalid_prompt", "Your prompt was flagged as potentially violating our usage policy."),
    (400, None, "Filtered due to the prompt triggering Azure's content management policy."),
    (400, None, "Input data may contain inappropriate content."),
    (400, None, "Content Exists Risk"),
    (400, "1301", "系统检测到输入或生成内容可能包含不安全或敏感内容"),
    (400, None, "The request was rejected because it was considered high risk"),
    (403, 403, 'This model requires moderation on OpenAI. Your input was flagged for "violence"'),
]
OTHERS = [
    (401, "invalid_api_key", "Incorrect API key provided", "model_bad_key"),
    (401, "401", "Access denied due to invalid subscription key", "model_bad_key"),
    (401, "1002", "Authentication Token 非法", "model_bad_key"),
    (400, 400, "API key not valid. Please pass a valid API key.", "model_bad_key"),
    (429, "1113", "Please recharge.", "model_unpaid"),
    (403, "exceeded_current_quota_error", "Your account is not active", "model_unpaid"),
    (403, 403, "Key limit exceeded", "model_unpaid"),
    (None, 402, "This request requires more credits, or fewer max_tokens.", "model_unpaid"),
    (400, None, "Your credit balance is too low", "model_unpaid"),
    (400, "context_length_exceeded", "Too long.", "context_overflow"),
    (400, None, "This model's maximum context length is 65536 tokens.", "context_overflow"),
    (400, None, "Range of input length should be [1, 30720]", "context_overflow"),
    (400, "1261", "Prompt 超长", "context_overflow"),
    (400, None, "Your request exceeded model token limit: 262144", "context_overflow"),
    (429, "1302", "Too many requests, 1301 in this minute", "model_unavailable"),
]


@pytest.mark.parametrize(("status", "code", "words", "fault"), OTHERS)
def test_a_failure_is_known_by_its_providers_words(status, code, words, fault):
    error = ProviderError({"code": code, "message": words})
    error.status_code = status
    assert failure_of(error, PROFILES["generic"], "").fault == fault


async def test_a_passage_that_any_filter_refuses_is_not_sent_again(open_office, model, both_ways):
    office = await open_office(**both_ways)
    for status, code, words in FILTERS:
        for sent_as in (status, 200):
            model.will(Reply(status=sent_as, error={"code": code, "message": words}), "Fine.")

            assert (await office.ask("something rude")).stop_reason == "content_filter", words
            assert (await office.ask("Sorry")).answer == "Fine."
            assert "rude" not in model.heard


@pytest.mark.parametrize("status", [400, 200])
async def test_what_an_error_quotes_is_neither_logged_nor_read_as_its_cause(
    open_office, model, both_ways, status, caplog
):
    office = await open_office(**both_ways)
    quoted = {"failed_generation": 'My credit balance: {"temperature": 20}'}
    error = {"code": 400, "message": "Failed to call a function.", **quoted}
    model.will(Reply(status=status, error=error), "Fine.")

    assert (await office.ask("Hi.")).stop_reason == "model_bad_request"
    [logged] = [record.detail for record in caplog.records if record.msg == "model_failed"]
    assert "Failed to call a function." in logged
    assert "credit" not in logged


async def test_the_cause_that_a_gateway_passes_on_is_understood(office):
    passed_on = {"raw": "This model's maximum context length is 65536 tokens."}
    error = {"message": "Provider returned error", "metadata": passed_on}
    office.model.will(Reply(status=400, error=error))
    assert (await office.ask("Hi.")).stop_reason == "history_limit"


async def test_a_key_with_a_line_break_in_it_is_not_logged(model, monkeypatch, caplog):
    monkeypatch.setattr(asking, "ATTEMPTS", 1)
    async with Handrail("desk", model="m", base_url=model.url, api_key="sk-first\nsecond") as app:
        await app.ask("Hi.", user="zhangsan")

    [logged] = [record.detail for record in caplog.records if record.msg == "model_failed"]
    assert "<key>" in logged
    assert "sk-first" not in logged
