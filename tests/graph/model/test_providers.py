"""Each provider gets the request that its documentation asks for."""

import asyncio

import pytest

from handrail import Agent
from handrail.graph.model.profiles import address_of, profile_for
from handrail.runtime.settings import Settings
from handrail.storage.errors import SetupError
from support.model import call
from support.scripted_model import Reply

QUOTA = call("get_my_expense_quota")
ALWAYS = ("messages", "tools", "model", "stream", "stream_options")


async def first_request(open_office, **settings):
    office = await open_office(**settings)
    await office.ask("How much quota is left?")
    request = office.model.requests[0]
    return {k: v for k, v in request.items() if k not in ALWAYS}


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        ("dashscope", {"enable_thinking": False, "parallel_tool_calls": True}),
        ("deepseek", {"thinking": {"type": "disabled"}}),
        ("vllm", {"chat_template_kwargs": {"enable_thinking": False}}),
        ("llama.cpp", {"parallel_tool_calls": True}),
        ("ollama", {"reasoning_effort": "none"}),
        (None, {}),
    ],
)
async def test_a_provider_is_sent_its_own_fields_and_no_others(open_office, provider, fields):
    sent = await first_request(open_office, provider=provider, max_output_tokens=300)
    assert sent == {"max_tokens": 300, "temperature": 0.1, **fields}


async def test_a_setting_adds_fields_and_its_null_removes_one(open_office, monkeypatch):
    fields = '{"top_k": 5, "temperature": null, "enable_thinking": true, "max_tokens": null}'
    monkeypatch.setenv("HANDRAIL_EXTRA_BODY", fields)
    sent = await first_request(open_office, provider="dashscope")
    assert sent == {"top_k": 5, "enable_thinking": True, "parallel_tool_calls": True}


@pytest.mark.parametrize("written", ["{top_k: 5}", "[1]", '{"tools": []}'])
def test_unusable_extra_fields_are_refused_by_name(monkeypatch, written):
    monkeypatch.setenv("HANDRAIL_EXTRA_BODY", written)
    with pytest.raises(SetupError, match="HANDRAIL_EXTRA_BODY"):
        Settings.load()


async def test_an_agent_without_tools_sends_no_tool_fields(open_office):
    bare = Agent(name="bare", tools=[], general_tools=[])
    office = await open_office(bare, provider="dashscope")
    await office.ask("Hello")
    assert not office.model.requests[0].keys() & {"tools", "parallel_tool_calls"}


@pytest.mark.parametrize(
    ("cached", "price", "cost"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 800}}, 1, 0.0048),
        ({"prompt_cache_hit_tokens": 800}, 1, 0.0048),
        ({"cached_tokens": 800}, 0, 0.004),
        ({"cached_tokens": 800}, None, 0.012),
        ({"prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 100}}, 1, 0.0053),
        ({"cache_creation_input_tokens": 1000}, 1, 0.017),
    ],
)
async def test_cached_input_has_its_own_price(open_office, cached, price, cost):
    prices = {"input_price": 10, "output_price": 20, "cache_write_price": 15}
    office = await open_office(**prices, cached_input_price=price)
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, **cached}
    office.model.will(Reply(content="Hello.", usage=usage))
    assert float((await office.ask("Hello")).usage["cost"]) == cost


@pytest.mark.parametrize(
    "target",
    [
        "openai/deployments/prod/chat/completions?api-version=2025-01-01-preview",
        "openai/responses?api-version=2025-04-01-preview",
    ],
)
async def test_azures_target_uri_works_as_copied(open_office, model, target):
    office = await open_office(base_url=model.url.removesuffix("v1") + target, api_key="k")
    assert (await office.ask("Hello")).answer == "Hello."
    [seen] = model.conversation.log
    assert (seen["path"].split("/", 2)[2], seen["api_key"]) == (target, "k")


@pytest.mark.parametrize("path", ["", "/", "/openai/v1/", "/api/projects/desk"])
def test_the_address_of_an_azure_resource_leads_to_its_api(path):
    url = f"https://acme.services.ai.azure.com{path}"
    address = address_of(url, profile_for(url), "k")
    assert address["base_url"] == "https://acme.services.ai.azure.com/openai/v1"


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
        ("https://acme.openai.azure.com/", "azure"),
        ("https://acme.cognitiveservices.azure.com/openai/v1", "azure"),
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


async def test_the_key_and_its_project_reach_the_provider(open_office, model, monkeypatch):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_7")
    await first_request(open_office, api_key="sk-7")
    [seen] = model.conversation.log
    assert (seen["bearer"], seen["project"]) == ("Bearer sk-7", "proj_7")


async def test_more_conversations_than_one_client_takes_are_all_answered(office, model):
    model.will(*[Reply(content="Hello.", delay=0.5)] * 10)

    turns = await asyncio.gather(*(office.ask("Hello", thread=str(n)) for n in range(10)))

    assert [turn.answer for turn in turns] == ["Hello."] * 10
