"""Each provider gets the request that its documentation asks for."""

import pytest

from handrail import Agent
from handrail.graph.model.profiles import profile_for
from support.model import call
from support.scripted_model import Reply

QUOTA = call("get_my_expense_quota")


async def first_request(open_office, **settings):
    office = await open_office(**settings)
    await office.ask("How much quota is left?")
    request = office.model.requests[0]
    return {k: v for k, v in request.items() if k not in ("messages", "tools", "model", "stream")}


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        ("dashscope", {"enable_thinking": False, "parallel_tool_calls": True}),
        ("deepseek", {"thinking": {"type": "disabled"}}),
        ("vllm", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("llama.cpp", {"parallel_tool_calls": True}),
        ("ollama", {}),
        (None, {}),
    ],
)
async def test_a_provider_is_sent_its_own_fields_and_no_others(open_office, provider, fields):
    sent = await first_request(open_office, provider=provider, max_output_tokens=300)
    assert sent == {"max_tokens": 300, "temperature": 0.1, **fields}


@pytest.mark.parametrize(("name", "more"), [("gpt-4.1", {"temperature": 0.1}), ("o4-mini", {})])
async def test_openais_reasoning_models_get_no_temperature(open_office, name, more):
    sent = await first_request(open_office, provider="openai", model=name, max_output_tokens=300)
    assert sent == {"max_completion_tokens": 300, **more}


async def test_an_agent_without_tools_sends_no_tool_fields(open_office):
    bare = Agent(name="bare", tools=[], general_tools=[])
    office = await open_office(bare, provider="dashscope")
    await office.ask("Hello")
    assert not office.model.requests[0].keys() & {"tools", "parallel_tool_calls"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("provider", "returned"), [("deepseek", "Hmm."), ("dashscope", None)])
async def test_reasoning_goes_back_to_who_wants_it_and_to_no_user(open_office, provider, returned):
    office = await open_office(provider=provider)
    office.model.will(Reply(tool_calls=[QUOTA], extra={"reasoning_content": "Hmm."}), "Fine.")
    await office.ask("How much quota is left?")
    [asked] = [m for m in office.model.requests[-1]["messages"] if m.get("tool_calls")]
    assert asked.get("reasoning_content") == returned
    assert "Hmm." not in str((await office.state()).values)


@pytest.mark.parametrize(
    ("provider", "status", "code", "stop_reason"),
    [
        ("dashscope", 429, "insufficient_quota", "answered"),  # throttling there, so retried
        ("openai", 429, "insufficient_quota", "model_unpaid"),
        ("dashscope", 400, "Arrearage", "model_unpaid"),
        ("dashscope", 403, "AllocationQuota.FreeTierOnly", "model_unpaid"),
        ("deepseek", 402, "invalid_request_error", "model_unpaid"),
        ("dashscope", 400, "DataInspectionFailed", "content_filter"),
    ],
)
async def test_an_error_means_what_its_provider_says(
    open_office, provider, status, code, stop_reason
):
    office = await open_office(provider=provider)
    office.model.will(Reply(status=status, error={"code": code}), "Fine.")
    assert (await office.ask("Hello")).stop_reason == stop_reason


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "dashscope"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "dashscope"),
        ("https://api.openai.com/v1", "openai"),
        ("https://api.deepseek.com", "deepseek"),
        ("http://gpu-box:11434/v1", "ollama"),
        ("https://api.openai.com.example.org/v1", "generic"),
    ],
)
def test_the_url_names_the_provider(url, name):
    assert profile_for(url).name == name


async def test_a_key_that_the_provider_quotes_back_is_neither_logged_nor_stored(
    open_office, caplog
):
    key = "sk-0123456789abcdef"
    office = await open_office(api_key=key)
    office.model.will(Reply(status=401, error={"message": f"Incorrect API key: {key}"}))

    turn = await office.ask("How much quota is left?")

    kept = [turn.answer, office.db.value("SELECT events FROM turns"), *map(vars, caplog.records)]
    assert (turn.stop_reason, "Incorrect API key" in str(kept)) == ("model_bad_key", True)
    assert key not in str(kept)
