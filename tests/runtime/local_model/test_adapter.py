"""What the adapter lets a model say, and what it makes of the reply."""

import json
import threading
from typing import Annotated

import pytest

from handrail.agents.desk.expenses import EXPENSE_TOOLS
from handrail.agents.desk.orders import ORDER_TOOLS
from handrail.graph.history import note
from handrail.graph.model.client import OpenAICompatibleModel
from handrail.graph.model.exchange import Request
from handrail.graph.model.profiles import PROFILES
from handrail.prompts import tell_model
from handrail.prompts.prompt import Prompt
from handrail.runtime.local_model.adapter import guide
from handrail.tools.definition import tool
from handrail.tools.documents import policy_search
from handrail.tools.general import GENERAL_TOOLS
from handrail.tools.parameters import Param
from handrail.tools.routing import more_tools
from support.scripted_model import Conversation, Reply, ScriptedModelServer

DESK = (*ORDER_TOOLS, *EXPENSE_TOOLS, policy_search(), *GENERAL_TOOLS)
ORDERS = [
    {"order_no": "10248", "status": "PAID", "amount": "99.00", "created_at": "2026-10-09"},
    {"order_no": "10249", "status": "PAID", "amount": "1299.00", "created_at": "2026-10-02"},
    {"order_no": "10250", "status": "SHIPPED", "amount": "488.00", "created_at": "2026-09-20"},
]
INSTRUCTIONS = "The rules of 2019-03-01 apply. The caller is wangwu. Today is 2026-10-14."
ANYTHING_ELSE = "If anything remains to be done, please ask for it."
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
        self.messages = [{"role": "system", "content": INSTRUCTIONS}]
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
        schema = self.prompts[0].provider_options["response_format"]["json_schema"]["schema"]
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
        return await self.client.complete(prompt)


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


@pytest.mark.parametrize(
    "question",
    [
        "Cancel my 2 orders",
        "Cancel the 1299 yuan order",
        "取消昨天的订单",
        "Cancel my dearest order",
    ],
)
async def test_a_record_that_was_not_singled_out_is_asked_for(talk, question):
    await talk.says("Where is order 10248?")
    await talk.gets(ORDERS[0])

    assert await talk.says(question) == ("list_my_orders", {})
    answer = await talk.gets({"orders": ORDERS})

    assert all(order["order_no"] in answer for order in ORDERS)
    assert "I have changed nothing" in answer or "我没有做任何更改" in answer


async def test_it_singles_out_nothing_after_a_list_and_a_number_then_does(talk):
    await talk.says("Show my orders")
    await talk.gets({"orders": ORDERS})

    assert await talk.says("Cancel it") == ("list_my_orders", {})
    await talk.gets({"orders": ORDERS})

    assert await talk.says("10249", picks("cancel_order")) == (
        "cancel_order",
        {"order_no": "10249"},
    )


@pytest.mark.parametrize(
    "question",
    [
        "Can I cancel order 10250?",
        "Do not cancel order 10250",
        "what happens if i cancel 10250",
        "Cancel everything but 10250",
        "先别取消10250",
        "10250是不是取消了",
    ],
)
async def test_a_write_that_is_only_spoken_of_is_not_offered(talk, question):
    assert await talk.says(question) == ("query_order", {"order_no": "10250"})

    answer = await talk.gets(ORDERS[2])

    assert "status: SHIPPED" in answer or "状态: 已发货" in answer


@pytest.mark.parametrize(
    "question", ["Could you cancel 10248?", "能帮我取消10248吗？", "10248不要了"]
)
async def test_a_polite_or_negative_request_is_still_one(talk, question):
    call = await talk.says(question, picks("cancel_order"))

    assert call == ("cancel_order", {"order_no": "10248"})


@pytest.mark.parametrize("question", ["Update the status of 10248", "将订单10248标记为加急"])
async def test_no_new_status_is_proposed_that_the_user_did_not_name(talk, question):
    call = await talk.says(question)

    assert call == ("query_order", {"order_no": "10248"})


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("Show my most expensive order", "The largest of those found: order no: 10249"),
        ("Show my cheapest order", "The smallest of those found: order no: 10248"),
        ("看看我最早的订单", "最早的：订单号: 10250"),
    ],
)
async def test_code_works_out_a_superlative(talk, question, line):
    await talk.says(question)

    assert line in await talk.gets({"orders": ORDERS})


async def test_a_state_that_is_denied_is_no_filter(talk):
    assert await talk.says("List my orders that are not paid") == ("list_my_orders", {})


@pytest.mark.parametrize("question", ["What is the lodging limit in Shanghai?", "打车费可以报销吗"])
async def test_a_rule_is_searched_for_in_the_users_words_and_quoted(talk, question):
    assert await talk.says(question) == ("search_policy", {"query": question})

    passages = [{"text": "The limit is 400 yuan.", "source": "policy.md"}]
    answer = await talk.gets({"passages": passages}, msg="Answer from these alone.")

    assert "The limit is 400 yuan." in answer and "policy.md" in answer
    assert "Answer from" not in answer


@pytest.mark.parametrize("passages", [[{"text": "Quota does not carry over."}], []])
async def test_a_question_that_may_be_about_a_rule_is_searched_for_too(talk, passages):
    talk.tools = [tool for tool in DESK if tool.name != "get_expense_quota"]
    question = "听说剩的额度到期会清零，真的假的"

    assert await talk.says(question) == ("get_my_expense_quota", {})
    assert await talk.gets({"remaining": "12.00"}) == ("search_policy", {"query": question})
    answer = await talk.gets({"passages": passages})

    assert "12.00" in answer
    assert ("相关条文" in answer) == ("does not carry over" in answer) == bool(passages)


async def test_a_choice_is_read_as_the_examples_use_its_words(talk):
    _, arguments = await talk.says("Which of my claims are still waiting on approval?")

    assert arguments["status"] == "PENDING"


async def test_a_narrowed_offer_is_widened_unless_the_tool_is_obvious(talk):
    talk.tools = [*ORDER_TOOLS, more_tools]

    assert await talk.says("Is a taxi covered?") == ("more_tools", {"need": "Is a taxi covered?"})
    assert await talk.says("Show my orders") == ("list_my_orders", {})


async def test_when_the_model_and_the_examples_disagree_both_reads_are_shown_with_a_warning(talk):
    @tool(use_when="Someone asks about rain.", examples={"Will it rain today?": {}}, **PARTS)
    def rain(): ...

    @tool(use_when="Someone asks about wind.", examples={"Will it blow today?": {}}, **PARTS)
    def wind(): ...

    talk.tools = [rain, wind]

    assert await talk.says("Will it rain or blow today? Rain?", picks("wind")) == ("wind", {})
    assert await talk.gets({"wind": "none"}) == ("rain", {})
    answer = await talk.gets({"rain": "heavy"})

    assert answer.startswith("I'm not sure")
    assert "wind: none" in answer and "rain: heavy" in answer


async def test_a_change_that_no_tool_makes_is_declined(talk):
    assert (await talk.says("Reset my password")).startswith("I can't make that change")


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("张三还剩多少报销额度？", "zhangsan 的剩余：1,237.00 CNY。"),
        ("How much quota does 张三 have left?", "Left for zhangsan: 1,237.00 CNY."),
    ],
)
async def test_a_name_is_looked_up_and_its_id_is_used(talk, question, label):
    first = await talk.says(question)
    second = await talk.gets({"matches": [{"user_id": "zhangsan"}]})
    answer = await talk.gets({"user_id": "zhangsan", "remaining": "1237.00", "currency": "CNY"})

    assert first == ("find_user_by_name", {"name": "张三"})
    assert second == ("get_expense_quota", {"user_id": "zhangsan"})
    assert label in answer.splitlines() and "Handrail" in answer.splitlines()[-1]


async def test_namesakes_go_to_the_user_whose_choice_resumes_the_question(talk):
    await talk.says("张伟的额度还剩多少？")
    both = {"matches": [{"user_id": "zhangwei"}, {"user_id": "zhangwei2"}]}

    assert "哪一位" in await talk.gets(both)
    assert await talk.says("zhangwei2") == ("get_expense_quota", {"user_id": "zhangwei2"})


@pytest.mark.parametrize("follow_up", ["cancel it", "那就取消吧"])
async def test_it_means_the_order_just_discussed(talk, follow_up):
    await talk.says("Where is order 10248?")
    await talk.gets(ORDERS[0])

    call = await talk.says(follow_up, picks("cancel_order"))

    assert call == ("cancel_order", {"order_no": "10248"})


async def test_a_new_period_or_person_keeps_the_rest_of_the_question(talk):
    september = {"start_date": "2026-09-01", "end_date": "2026-09-30"}
    july = {"start_date": "2026-07-01", "end_date": "2026-07-31"}
    for question, arguments in [
        ("List my claims from last month", {"user_id": "wangwu", **september}),
        ("What about lisi?", {"user_id": "lisi", **september}),
        ("And in July?", {"user_id": "lisi", **july}),
    ]:
        assert await talk.says(question) == ("query_expense_records", arguments)
        assert "year to date" not in await talk.gets({"records": []})


async def test_a_period_that_code_chose_is_pointed_out(talk):
    await talk.says("Show my expense records since Easter")

    assert "this is the year to date" in await talk.gets({"records": []})


async def test_two_orders_in_one_question_are_both_looked_up(talk):
    await talk.says("Where are orders 10248 and 10249?", picks("query_order", order_no="10248"))
    assert talk.offered["query_order"] == {"order_no": {"enum": ["10248", "10249"]}}

    assert await talk.gets(ORDERS[0]) == ("query_order", {"order_no": "10249"})
    answer = await talk.gets(ORDERS[1])
    assert "amount: 99.00" in answer and "amount: 1299.00" in answer


async def test_a_failure_is_explained_without_the_orders_meant_for_the_model(talk):
    await talk.says("Cancel order 10248", picks("cancel_order"))

    answer = await talk.gets(None, code=409, msg="It has shipped. Use list_my_orders.")

    assert answer == "That didn't work. It has shipped."


async def test_a_write_is_left_to_its_receipt_and_not_asked_for_again(talk):
    await talk.says("Cancel order 10248", picks("cancel_order"))

    assert await talk.gets({"status": "CANCELLED"}) == ANYTHING_ELSE


@pytest.mark.parametrize("spoke_since", [False, True])
async def test_a_task_goes_on_after_a_decision_unless_the_user_has_spoken_since(talk, spoke_since):
    task = "Cancel 10248 and 10249"
    await talk.says(task, picks("cancel_order", order_no="10248"))
    talk.messages.append({"role": "tool", "tool_call_id": "1", "content": '{"code": 202}'})
    go_on = note(tell_model("action.go_on", question=task))["content"]

    if spoke_since:
        await talk.says("Thanks")
        assert await talk.says(go_on) == ANYTHING_ELSE
    else:
        call = await talk.says(go_on, picks("cancel_order"))
        assert call == ("cancel_order", {"order_no": "10249"})


async def test_a_greeting_needs_no_tool_and_a_correction_is_no_new_question(talk):
    greeting = await talk.says("Hello")

    assert "orders, quota, claims, policy" in greeting
    assert await talk.says("[Handrail] Cancel order 12345.") == greeting


async def test_a_choice_that_was_cut_off_is_no_call(talk):
    cut_off = Reply('{"cancel_order":{"reason":"it', finish_reason="length")

    assert await talk.says("Cancel order 10248", cut_off) is None


async def test_tools_without_examples_or_groups_are_offered_with_their_parameters(talk):
    @tool(use_when="Someone asks about the weather.", **PARTS)
    def forecast(city: Annotated[str, "The city's name."]): ...

    @tool(use_when="Someone asks about a room.", **PARTS)
    def room(number: Annotated[int, Param("Its number.", identifier=True)]): ...

    talk.tools = [forecast, room]

    assert await talk.says("7号会议室空着吗", picks("room")) == ("room", {"number": 7})
    assert talk.offered["forecast"] == {"city": {"type": "string", "maxLength": 120}}
    assert "The city's name." in talk.prompts[0].messages[0]["content"]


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
    assert "Buy now" in talk.prompts[1].messages[-1]["content"]
    assert (
        talk.prompts[1].provider_options["response_format"]["json_schema"]["schema"]
        == talk.output_schema
    )


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_the_caller_and_the_date_are_read_from_the_shipped_prompt(talk, language):
    variables = {"user_id": "li.si", "today": "2027-01-05", "last_month": "2026-12-01"}
    talk.messages[0]["content"] = Prompt.shipped("desk/1").render(language, variables)

    _, arguments = await talk.says("List my claims for yesterday")

    assert arguments == {"user_id": "li.si", "start_date": "2027-01-04", "end_date": "2027-01-04"}


async def test_a_status_is_the_one_named_and_a_reason_is_in_the_users_words(talk):
    _, arguments = await talk.says("把订单10248改成已发货", picks("update_order_status"))
    assert arguments == {"order_no": "10248", "status": "SHIPPED"}
    await talk.gets({})

    await talk.says("Cancel 10249 because it is late", picks("cancel_order"))
    assert talk.offered["cancel_order"] == {"reason": {"enum": ["it is late"]}}


async def test_tools_with_only_a_docstring_are_offered_by_it(talk):
    @tool
    def forecast(city: str):
        """Tell tomorrow's weather."""

    @tool(write=True)
    def post_notice(text: str):
        """Post a notice on the board."""

    talk.tools = [forecast, post_notice]

    choice = picks("post_notice", text="Lift is out")
    assert await talk.says("Please post a notice: Lift is out", choice) == (
        "post_notice",
        {"text": "Lift is out"},
    )
    assert (
        "post_notice(text): Post a notice on the board." in talk.prompts[0].messages[0]["content"]
    )
