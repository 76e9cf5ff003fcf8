"""What the adapter lets a model say, and what it makes of the reply."""

import json
import threading
from typing import Annotated

import pytest

from handrail.graph.model.client import OpenAICompatibleModel
from handrail.graph.model.exchange import Request
from handrail.graph.model.profiles import PROFILES
from handrail.local_model.adapter import guide
from handrail.prompts.prompt import Prompt
from handrail.tools.definition import tool
from handrail.tools.general import GENERAL_TOOLS
from handrail.tools.packs.expenses import EXPENSE_TOOLS
from handrail.tools.packs.orders import ORDER_TOOLS
from handrail.tools.parameters import Param
from support.scripted_model import Conversation, Reply, ScriptedModelServer

DESK = (*ORDER_TOOLS, *EXPENSE_TOOLS, *GENERAL_TOOLS)
PARTS = {"not_when": "Never.", "returns": "Facts.", "requires": "Nothing."}


class Talk:
    def __init__(self, server):
        self.server = server
        self.client = OpenAICompatibleModel(
            model="scripted",
            base_url=f"http://127.0.0.1:{server.server_port}/talk/v1",
            api_key="",
            profile=PROFILES["llama.cpp"],
        )
        self.messages = [{"role": "system", "content": "2026-10-14. The caller is wangwu."}]
        self.tools, self.output_schema, self.prompts = DESK, None, []

    async def says(self, text, *script):
        self.messages.append({"role": "user", "content": text})
        return await self._reply(script)

    async def gets(self, data, *script, code=0, msg=""):
        result = json.dumps({"code": code, "data": data, "msg": msg})
        self.messages.append({"role": "tool", "tool_call_id": "1", "content": result})
        return await self._reply(script)

    @property
    def offered(self):
        """The calls that the latest choice allowed, with the arguments left to the model."""
        schema = self.prompts[0].options["response_format"]["json_schema"]["schema"]
        calls = [call for option in schema["anyOf"] for call in option["properties"].items()]
        return {name: arguments["properties"] for name, arguments in calls}

    async def _reply(self, script):
        replies = [Reply(line) if isinstance(line, str) else line for line in script]
        self.server.conversations["talk"] = Conversation(replies)
        self.prompts = []
        reply = await guide(Request(self.messages, self.tools, self.output_schema), self._generate)
        assert len(self.prompts) == len(script)
        if not reply.calls:
            self.messages.append({"role": "assistant", "content": reply.content})
            return reply.content if not reply.cut_off else None
        *self.also_called, call = reply.calls
        function = {"name": call.name, "arguments": call.arguments}
        self.messages.append(
            {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}
        )
        return call.name, json.loads(call.arguments)

    async def _generate(self, prompt):
        self.prompts.append(prompt)
        messages = [*prompt.prefix, *prompt.rest]
        return await self.client.complete(Request(messages, provider_options=prompt.options))


@pytest.fixture
def talk():
    with ScriptedModelServer(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Talk(server)
        server.shutdown()


def picks(name, **arguments):
    return json.dumps({name: arguments})


@pytest.mark.parametrize("number", ["SO20260927001", "10248", "CA-2016-152156"])
async def test_an_order_number_comes_from_the_question_never_from_the_model(talk, number):
    call = await talk.says(f"Cancel order {number}.", picks("cancel_order"))

    assert call == ("cancel_order", {"order_no": number})
    assert "order_no" not in talk.offered["cancel_order"]


async def test_without_a_number_no_order_can_be_cancelled(talk):
    await talk.says("Cancel my 2 orders", picks("list_my_orders"))

    assert "list_my_orders" in talk.offered
    assert "cancel_order" not in talk.offered


@pytest.mark.parametrize(
    "question", ["张三还剩多少报销额度？", "How much quota does 张三 have left?"]
)
async def test_a_name_is_looked_up_and_its_id_is_used(talk, question):
    first = await talk.says(question, picks("find_user_by_name"))
    assert "get_my_expense_quota" not in talk.offered
    second = await talk.gets({"matches": [{"user_id": "zhangsan"}]}, picks("get_expense_quota"))
    answer = await talk.gets({"user_id": "zhangsan", "remaining": "1237.00"}, "1237.00")

    assert first == ("find_user_by_name", {"name": "张三"})
    assert second == ("get_expense_quota", {"user_id": "zhangsan"})
    assert answer == "1237.00"
    language = "Chinese" if question.startswith("张三") else "English"
    assert language in talk.prompts[0].prefix[0]["content"]


async def test_namesakes_go_to_the_user_whose_choice_resumes_the_question(talk):
    await talk.says("张伟的额度还剩多少？", picks("find_user_by_name"))
    both = {"matches": [{"user_id": "zhangwei"}, {"user_id": "zhangwei2"}]}

    assert await talk.gets(both, "哪一位？") == "哪一位？"
    call = await talk.says("zhangwei2", picks("get_expense_quota"))
    assert call == ("get_expense_quota", {"user_id": "zhangwei2"})


@pytest.mark.parametrize("follow_up", ["cancel it", "那就取消吧"])
async def test_it_means_the_order_just_discussed(talk, follow_up):
    await talk.says("Where is order 10248?", picks("query_order"))
    await talk.gets({"order_no": "10248", "status": "PAID"}, "It is paid.")

    call = await talk.says(follow_up, picks("cancel_order"))

    assert call == ("cancel_order", {"order_no": "10248"})


async def test_a_new_period_or_person_keeps_the_rest_of_the_question(talk):
    september = {"start_date": "2026-09-01", "end_date": "2026-09-30"}
    july = {"start_date": "2026-07-01", "end_date": "2026-07-31"}
    records = picks("query_expense_records")
    for question, arguments in [
        ("List my claims from last month", {"user_id": "wangwu", **september}),
        ("What about lisi?", {"user_id": "lisi", **september}),
        ("And in July?", {"user_id": "lisi", **july}),
    ]:
        assert await talk.says(question, records) == ("query_expense_records", arguments)
        await talk.gets({"records": []}, "None.")


async def test_two_orders_in_one_question_are_both_looked_up(talk):
    await talk.says("Where are orders 10248 and 10249?", picks("query_order", order_no="10248"))
    assert talk.offered["query_order"] == {"order_no": {"enum": ["10248", "10249"]}}

    assert await talk.gets({}, picks("query_order")) == ("query_order", {"order_no": "10249"})
    assert await talk.gets({}, "Both are paid.") == "Both are paid."


async def test_a_failure_is_explained_without_the_orders_meant_for_the_model(talk):
    await talk.says("Cancel order 10248", picks("cancel_order"))
    await talk.gets(None, "It has shipped.", code=409, msg="It has shipped. Use list_my_orders.")

    shown = talk.prompts[0].rest[-1]["content"]
    assert "Not done. It has shipped." in shown
    assert "list_my_orders" not in shown


async def test_a_greeting_needs_no_tool_and_a_correction_is_no_new_question(talk):
    assert await talk.says("Hello", picks("small_talk"), "Hello!") == "Hello!"

    await talk.says("[Handrail] Cancel nothing, and drop the 12345.", picks("small_talk"), "Hi!")

    assert talk.prompts[1].rest[-1]["content"] == "Hello"


async def test_a_choice_that_was_cut_off_is_no_call(talk):
    cut_off = Reply('{"cancel_order":{"reason":"it', finish_reason="length")

    assert await talk.says("Cancel order 10248", cut_off) is None


async def test_questions_on_one_topic_share_their_prefix(talk):
    await talk.says("Where is order 10248?", picks("query_order"))
    prefix = talk.prompts[0].prefix
    await talk.gets({}, "Paid.")
    await talk.says("我有哪些订单？", picks("list_my_orders"))

    assert talk.prompts[0].prefix == prefix


async def test_tools_without_examples_or_groups_are_offered_with_their_parameters(talk):
    @tool(use_when="Someone asks about the weather.", **PARTS)
    def forecast(city: Annotated[str, "The city's name."]): ...

    @tool(use_when="Someone asks about a room.", **PARTS)
    def room(number: Annotated[int, Param("Its number.", identifier=True)]): ...

    talk.tools = [forecast, room]

    assert await talk.says("7号会议室空着吗", picks("room")) == ("room", {"number": 7})
    assert talk.offered["forecast"] == {"city": {"type": "string", "maxLength": 120}}
    assert "The city's name." in talk.prompts[0].prefix[0]["content"]


async def test_a_structured_answer_follows_its_evidence(talk):
    content_id = Annotated[str, Param("The post.", identifier=True)]

    @tool(use_when="You need the text.", **PARTS)
    def read_post(content_id: content_id): ...

    @tool(use_when="You need the author's history.", **PARTS)
    def author_history(content_id: content_id): ...

    talk.tools = [read_post, author_history]
    talk.output_schema = {"type": "object", "properties": {"status": {"enum": ["PASS", "REJECT"]}}}

    # Neither read leaves anything to choose, so both are made without asking the model.
    call = await talk.says('{"content_id": "c-9", "hint": "call 13800138000"}')
    assert call == ("author_history", {"content_id": "c-9"})
    assert [other.name for other in talk.also_called] == ["read_post"]

    verdict = await talk.gets({"text": "Buy now"}, picks("small_talk"), '{"status": "REJECT"}')
    assert set(talk.offered) == {"read_post", "small_talk"}  # only one result came back
    assert verdict == '{"status": "REJECT"}'
    assert "Buy now" in talk.prompts[1].rest[-1]["content"]
    assert talk.prompts[1].options["response_format"]["json_schema"]["schema"] == talk.output_schema


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_caller_and_the_date_are_read_from_the_shipped_prompt(talk, language):
    variables = {"user_id": "li.si", "today": "2027-01-05", "last_month": "2026-12-01"}
    talk.messages[0]["content"] = Prompt.shipped("desk/1").render(language, variables)

    _, arguments = await talk.says("List my claims for yesterday", picks("query_expense_records"))

    assert arguments == {"user_id": "li.si", "start_date": "2027-01-04", "end_date": "2027-01-04"}


async def test_a_status_is_the_one_named_and_a_reason_is_in_the_users_words(talk):
    _, arguments = await talk.says("把订单10248改成已发货", picks("update_order_status"))
    assert arguments == {"order_no": "10248", "status": "SHIPPED"}
    await talk.gets({}, "好的")

    await talk.says("Cancel order 10249 because it is late", picks("cancel_order"))
    assert talk.offered["cancel_order"] == {"reason": {"enum": ["it is late"]}}
