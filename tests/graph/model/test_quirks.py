"""Stand-ins enforce what providers are reported to, behind a URL that names none of them."""

import pytest

from handrail import Agent, tool
from handrail.graph.model.exchange import Request
from handrail.runtime.models import LazyModel
from handrail.runtime.settings import Settings
from support.model import ORDER, SECOND, call, cancel
from support.scripted_model import Reply

QUOTA = call("get_my_expense_quota")
HELLO = [{"role": "user", "content": "Hello"}]


def gpt(body):
    if "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if "temperature" in body:
        return "Unsupported value: 'temperature' does not support 0.1 with this model."
    if "tools" in body and body.get("reasoning_effort") != "none":
        return "Function tools with reasoning_effort are not supported in /v1/chat/completions."


def refusing(name, words):
    return lambda body: words if name in body else None


def thinking_only_qwen(body):
    if body.get("enable_thinking") is False:
        return "The value of the enable_thinking parameter is restricted to True."
    if not body.get("stream"):
        return "This model only support stream mode, please enable the stream parameter."


def open_qwen(body):
    if body.get("enable_thinking") is not False:
        return "parameter.enable_thinking must be set to false for non-streaming calls"


def assistants(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def deepseek(body):
    if not all(message.get("reasoning_content") for message in assistants(body)):
        return "The `reasoning_content` in the thinking mode must be passed back to the API."


def groq(body):
    if any("reasoning_content" in message for message in assistants(body)):
        return "'messages.2' : property 'reasoning_content' is unsupported"


STAND_INS = {
    "gpt": (gpt, {}),
    "claude": (refusing("temperature", "`temperature` is deprecated for this model."), {}),
    "kimi": (refusing("temperature", "invalid temperature: only 1 is allowed"), {}),
    "thinking-only qwen": (thinking_only_qwen, {"provider": "dashscope"}),
    "open qwen": (open_qwen, {}),
    "old azure": (
        refusing("max_completion_tokens", "Unrecognized request argument: max_completion_tokens"),
        {"provider": "azure"},
    ),
    "no streams": (refusing("stream", "You must be verified to stream this"), {"stream": True}),
    "no usage": (refusing("stream_options", "Unknown field 'stream_options'"), {"stream": True}),
    "old ollama": (refusing("reasoning_effort", "bad reasoning_effort"), {"provider": "ollama"}),
    "deepseek": (deepseek, {}),
    "groq": (groq, {}),
}


def refusals(model):
    return sum(entry["status"] == 400 for entry in model.conversation.log)


@pytest.mark.parametrize("name", STAND_INS)
async def test_a_refusal_is_adapted_to_and_is_paid_for_once(open_office, model, name):
    model.conversation.refuses, settings = STAND_INS[name]
    script = Reply(tool_calls=[QUOTA], extra={"reasoning_content": "Hmm."}), "Fine."
    office = await open_office(**settings)
    for _ in range(2):
        model.will(*script)
        assert (await office.ask("How much quota is left?")).answer == "Fine."
    learnt_from = refusals(model)

    another = await open_office(**settings)
    model.will(*script)

    assert (await another.ask("And my quota now?")).answer == "Fine."
    assert refusals(model) == learnt_from > 0
    assert model.requests[-1].keys() & {"max_tokens", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("words", "settings", "requests"),
    [
        ("Range of max_tokens should be [1, 100]", {}, 1),
        ("temperature is too high", {"extra_body": {"temperature": 9}}, 1),
        ("Can't read: what is the temperature?", {}, 2),
    ],
    ids=["the output limit", "the user's own field", "a quotation"],
)
async def test_what_must_not_be_adapted_is_a_named_failure(
    open_office, model, words, settings, requests
):
    office = await open_office(**settings)
    model.will(Reply(status=400, error={"message": words}))

    assert (await office.ask("Hello")).stop_reason == "model_bad_request"
    assert len(model.requests) == requests

    model.will("Fine.")
    await office.ask("Hello again")
    assert model.requests[-1].keys() >= {"temperature", "max_tokens"}


async def test_a_tool_with_a_reserved_name_is_sent_under_another(open_office, model):
    @tool(use_when="Asked.", not_when="Not asked.", returns="Hits.", requires="Nothing.")
    def search() -> dict:
        return {"hits": "some"}

    def dashscope(body):
        calls = [each for message in assistants(body) for each in message.get("tool_calls", ())]
        if any(each["function"]["name"] == "search" for each in body["tools"] + calls):
            return "InternalError.Algo.InvalidParameter: Tool names are not allowed to be [search]"

    model.conversation.refuses = dashscope
    office = await open_office(Agent(name="finder", tools=[search]))
    model.will(call("search_tool"), "Found.")

    assert (await office.ask("Look for it")).answer == "Found."
    assert [row["tool"] for row in office.db.rows("SELECT tool FROM audit")] == ["search"]


async def test_attachments_go_back_after_other_talk_and_a_restart(open_office, model, both_ways):
    signed = {"extra_content": {"google": {"thought_signature": "secret-1"}}}
    thought = {"reasoning_content": "secret-2", "reasoning_details": [{"data": "secret-3"}]}
    look = call("query_order", order_no=SECOND)
    office = await open_office(**both_ways)
    model.will(Reply(tool_calls=[look, look, {**cancel(), "extra": signed}], extra=thought))
    [request] = (await office.ask(f"Cancel {ORDER}, and where is {SECOND}?")).approvals
    model.will(Reply(content="Hello.", extra={"reasoning_content": "secret-4"}))
    seen = [
        event
        async for event in office.graph.astream(
            {"messages": ["Hello"]},
            office.config(),
            stream_mode=["values", "updates", "messages", "custom", "checkpoints"],
        )
    ]

    restarted = await open_office(**both_ways)
    model.will("That is all.")
    await restarted.approve(request["id"])

    calls, greeting = assistants(model.requests[-1])
    assert [each.get("extra_content") for each in calls["tool_calls"]] == [None, *signed.values()]
    assert calls.items() >= thought.items() and greeting["reasoning_content"] == "secret-4"
    assert "secret" not in str([seen, (await restarted.state()).values])


async def test_each_call_keeps_its_own_signature(office, model):
    calls = [cancel(), cancel(), cancel(SECOND), call("no such.tool")]
    model.will([{**each, "extra": {"signed": str(at)}} for at, each in enumerate(calls)])
    await office.ask(f"Cancel {ORDER} and {SECOND}")
    model.will("Hello.")
    await office.ask("Hello")

    sent_back = assistants(model.requests[-1])[0]["tool_calls"]
    assert [each.get("signed") for each in sent_back] == ["0", "1", "2", "3"]


async def test_another_models_signature_does_not_wedge_the_thread(office, model):
    model.will({**QUOTA, "extra": {"extra_content": "by-the-old"}}, "Fine.")
    await office.ask("How much quota is left?")
    model.conversation.refuses = lambda body: "by-the-old" in str(body) and "Corrupted signature."
    model.will({**QUOTA, "extra": {"extra_content": "by-the-new"}}, "Still fine.")

    assert (await office.ask("And my quota now?")).answer == "Still fine."
    assert "by-the-new" in model.heard


async def test_attachments_are_dropped_with_the_turns_that_they_belong_to(open_office, model):
    office = await open_office(max_history_turns=2)
    for turn in "abcd":
        model.will(Reply(content="Hello.", extra={"reasoning_content": f"thought {turn}"}))
        await office.ask("Hello")

    saved = await office.graph.checkpointer.aget(office.config())

    kept = [fields["reasoning_content"] for fields in saved["channel_values"]["attached"].values()]
    assert kept == ["thought c", "thought d"]


async def test_text_is_not_followed_once_the_model_is_known_to_think_unmarked(model):
    client, pieces = LazyModel(Settings.load(base_url=model.url), "scripted", 0, 100), []
    model.will("They greet me.</think>Hello.")
    await client.complete(Request(HELLO))

    reply = await client.complete(Request(HELLO, on_text=pieces.append))

    assert (reply.content, pieces) == ("Hello.", [])


async def test_a_server_that_may_think_unmarked_is_followed_from_its_second_reply(model):
    settings, pieces = Settings.load(base_url=model.url, provider="vllm"), []
    client = LazyModel(settings, "scripted", 0, 100)
    for text in ("First.", "Second."):
        model.will(text)
        await client.complete(Request(HELLO, on_text=pieces.append))

    assert pieces == ["Second."]


def test_doctor_sends_reasoning_back_and_says_what_it_adapted(command, model):
    def strict(body):
        if results := [m["content"] for m in body["messages"] if m["role"] == "tool"]:
            model.will(results[0])
            return None if assistants(body)[0].get("reasoning_content") == "Hmm." else "No."
        return gpt(body)

    model.conversation.refuses = strict
    model.will(Reply(tool_calls=[call("get_door_code")], extra={"reasoning_content": "Hmm."}))

    detail = command.json("doctor")[-1]["detail"]

    assert 'temperature is left out; reasoning_effort is set to "none"' in detail
    assert "sent as max_completion_tokens" in detail
