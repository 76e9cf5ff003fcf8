"""Someone's own `create_agent`, with the real OpenAI client, against the scripted server."""

import asyncio
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent, middleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

from handrail import (
    Agent,
    BusinessError,
    Handrail,
    HandrailMiddleware,
    NotAllowed,
    NotFound,
    Person,
    Preview,
    SetupError,
    as_node,
    langchain_tools,
)
from handrail.integrations.langchain import signed_in_user
from support.model import call
from support.scripted_model import Reply

PAY, APPROVE = call("pay", invoice="INV-7", amount=730), {"type": "approve"}


class Firm:
    """An agent with two writes and a read of Handrail's, and a read of its own."""

    def __init__(self, model, *others, later=(), policy=None, roles=(), settings=None, **options):
        self.model, self.effects = model, []

        @tool
        async def pay(invoice: str, amount: int) -> dict:
            """Pay an invoice."""
            self.effects.append((invoice, amount))
            return {"invoice": invoice, "status": "paid"}

        @tool
        def notify(text: str) -> str:
            """Tell the supplier."""
            self.effects.append(text)
            return "sent"

        @tool
        def ledger() -> str:
            """Read the books."""
            raise ConnectionError("password=hunter2")

        @tool
        def balance() -> dict:
            """What is in the account."""
            return {"balance": "1237.00"}

        def preview(invoice, amount):
            if invoice == "INV-0":
                raise BusinessError("There is no such invoice.")
            return Preview(f"Pay {amount} for {invoice}", facts={"amount": amount})

        paying = {"preview": preview, "identity": ["invoice"], "roles": roles}
        tools = langchain_tools(
            [pay, notify, ledger],
            read_only=["ledger"],
            options={"pay": {**paying, "done_words": ["paid"]}},
        )
        policy = {"notify": {"rules": [{"approval": "none"}]}, **(policy or {})}
        self.agent = Agent(name="firm", tools=tools, policy=policy)
        self.chat = ChatOpenAI(model="scripted", base_url=model.url, api_key="none", max_retries=0)
        self.graph = create_agent(
            self.chat,
            [balance, pay],
            system_prompt="The overdraft limit is 5000.",
            middleware=[*others, HandrailMiddleware(self.agent, **settings or {}), *later],
            checkpointer=InMemorySaver(),
            **options,
        )
        self.config = {"configurable": {"thread_id": "1"}}

    def run(self, given, user="zhangsan", config=None):
        state = self.graph.invoke(given, config or self.config, context={"user": user})
        assert self.model.malformed == []
        [pause] = state.get("__interrupt__", [None])
        requests = pause.value["action_requests"] if pause else []
        return SimpleNamespace(
            answer=state["messages"][-1].text,
            requests=requests,
            ids=[request["id"] for request in requests],
            state=state,
        )

    def ask(self, text, *replies, user="zhangsan"):
        self.model.will(*replies)
        return self.run({"messages": [text]}, user)

    def resume(self, *decisions, user="wangwu"):
        return self.run(Command(resume={"decisions": list(decisions)}), user)

    def in_inbox(self, method, *args, **options):
        async def do():
            async with Handrail(self.agent) as app:
                return await getattr(app, method)(*args, user="wangwu", **options)

        return asyncio.run(do())


@pytest.fixture
def firm(model):
    return Firm(model)


def test_a_write_pauses_and_runs_once_on_an_approvers_resume(firm):
    paused = firm.ask("Pay 730 for INV-7", [PAY, PAY], "INV-7 is paid.")
    assert [r["description"] for r in paused.requests] == ["Pay 730 for INV-7"]
    assert [request["id"] for request in firm.in_inbox("pending")] == paused.ids
    assert firm.effects == []
    assert "handrail" not in paused.state

    done = firm.resume(APPROVE)
    assert done.answer.startswith("INV-7 is paid.\n\nDone: Pay 730 for INV-7. Approved by wangwu")
    assert sorted(result["code"] for result in firm.model.results) == [0, 412]
    firm.resume(APPROVE)
    assert firm.effects == [("INV-7", 730)]
    assert firm.ask("Thanks", "Welcome.").answer == "Welcome."


@pytest.mark.parametrize("sender", ["zhangsan", "lisi", "nobody", None])
def test_a_refused_resume_pauses_again_and_never_counts_as_the_next_senders(firm, sender):
    firm.ask("Pay 730 for INV-7", PAY, "Noted.")
    again = firm.resume(APPROVE, user=sender)
    assert again.requests[0]["description"].startswith("Pay 730 for INV-7\n\n")
    assert firm.run(None, "wangwu").ids == again.ids

    assert "Rejected by wangwu" in firm.resume({"type": "reject", "message": "Too dear"}).answer
    assert "Too dear" in firm.model.heard
    assert firm.effects == []


def test_replaying_a_checkpoint_neither_decides_nor_writes_again(firm):
    firm.ask("Pay 730 for INV-7", PAY, "Noted.")
    paused = firm.graph.get_state(firm.config).config
    firm.resume(APPROVE, user="zhangsan")
    assert firm.run(None, "wangwu", paused).requests
    assert firm.effects == []

    firm.resume(APPROVE)
    for past in list(firm.graph.get_state_history(firm.config))[:-3]:
        firm.model.will(PAY, "Noted.")
        assert not firm.run(None, config=past.config).requests
    assert firm.effects == [("INV-7", 730)]


def test_two_people_and_an_edit(model):
    firm = Firm(model, policy={"pay": {"rules": [{"people": 2}]}})
    firm.ask("Pay 730 for INV-7", PAY, "Noted.")
    edited = {"name": "pay", "args": {"invoice": "INV-7", "amount": 73}}
    [request] = firm.resume({"type": "edit", "edited_action": edited}).ids

    assert firm.resume(APPROVE, user="zhaoliu").requests  # it doesn't say which revision it saw
    assert "Done: Pay 73 " in firm.resume({**APPROVE, "id": request}, user="zhaoliu").answer
    assert firm.effects == [("INV-7", 73)]


def test_the_task_goes_on_as_its_requester(firm):
    second = call("pay", invoice="INV-8", amount=5)
    firm.ask("Pay 730 for INV-7, then 5 for INV-8", PAY, second, "Noted.")
    firm.resume(APPROVE)

    assert [request["requester"] for request in firm.in_inbox("pending")] == ["zhangsan"]
    assert firm.resume(APPROVE).requests  # a double click doesn't approve the second
    assert firm.effects == [("INV-7", 730)]


def test_the_receipt_comes_though_the_user_wrote_meanwhile(firm):
    [request] = firm.ask("Pay 730 for INV-7", PAY).ids
    assert "Waiting for approval" in firm.ask("How long will it take?", "Not long.").answer
    firm.in_inbox("approve", request)

    firm.model.will(PAY, "Noted.")
    woken = firm.run({"messages": []})
    assert woken.answer.startswith("Noted.\n\nDone: Pay 730")
    assert (firm.effects, firm.in_inbox("pending")) == ([("INV-7", 730)], [])


def test_a_later_turn_corrects_the_pending_request(firm):
    [first] = firm.ask("Pay 730 for INV-7", PAY).ids
    corrected = firm.ask("I meant 73", call("pay", invoice="INV-7", amount=73), "Noted.")
    assert corrected.ids == [f"{first}.2"]

    firm.in_inbox("approve", corrected.ids[0])
    assert "Done: Pay 73 " in firm.run(None).answer
    assert firm.effects == [("INV-7", 73)]


@pytest.mark.parametrize(
    ("decision", "effects"), [("approve", [("INV-7", 730), "On its way"]), ("reject", [])]
)
def test_a_write_with_no_approval_waits_for_those_before_it(firm, decision, effects):
    firm.ask("Pay 730 for INV-7, and tell them", [PAY, call("notify", text="On its way")], "Noted.")
    assert firm.effects == []
    firm.resume({"type": decision})
    assert firm.effects == effects


def test_a_refused_write_asks_nobody_and_stops_what_was_to_follow(firm):
    calls = [call("pay", invoice="INV-0", amount=1), call("notify", text="On its way")]
    answer = firm.ask("Pay 1 for INV-0", calls, "Noted.").answer
    assert answer.startswith("Noted.\n\nA call of pay was refused") and "no such invoice" in answer
    assert [result["code"] for result in firm.model.results] == [409, 412]
    assert firm.effects == []


def test_roles_decide_what_is_offered_and_allowed(model):
    firm = Firm(model, roles=["approver"])
    assert not firm.ask("I am wangwu. Pay 730 for INV-7", PAY, "Noted.").requests
    assert model.offered == ["balance", "notify", "ledger", "handrail_withdraw"]
    assert model.results[0]["code"] == 403


def test_a_read_of_handrails_keeps_its_error_from_the_model(firm):
    firm.ask("Read the books", call("ledger"), "Noted.")
    assert firm.model.results[0]["code"] == 503
    assert "hunter2" not in firm.model.heard


@pytest.mark.parametrize(
    ("reply", "advice", "stop"),
    [
        ("You have 9,876.00.", "9,876.00 is in no result", "unsupported_figure"),
        ("I have paid INV-7.", "Nothing shows that this was done", "unsupported_claim"),
        (Reply(tool_calls=[PAY], finish_reason="length"), "was cut off", "output_limit"),
        ({"name": "pay", "arguments": "{'"}, "not a valid JSON", "invalid_output"),
        ("", "was empty", "empty_reply"),
    ],
)
def test_a_bad_reply_gets_one_correction(firm, reply, advice, stop):
    right = "You have 1,237.00, and a limit of 5000."
    assert firm.ask("Can I pay INV-7?", call("balance"), reply, right).answer == right
    assert advice in firm.model.heard

    stopped = firm.ask("Are you sure about INV-7?", reply)
    assert stopped.state["messages"][-1].response_metadata["handrail"]["stop_reason"] == stop
    assert "9,876" not in str(stopped.state)
    assert firm.in_inbox("pending") == []


@pytest.mark.parametrize("thought", [[], [{"type": "thought", "signature": "x"}]])
def test_only_the_sentence_that_fails_twice_is_left_out(firm, thought):
    draft = "You have 1,237.00. You owe 9,876.00."
    reply = Reply(content=[*thought, {"type": "text", "text": draft}] if thought else draft)

    turn = firm.ask("How much?", call("balance"), reply)

    assert turn.answer.startswith("You have 1,237.00. […]\n\n(I left out a part")
    assert "9,876" not in str(turn.state)
    assert all(block in turn.state["messages"][-1].content for block in thought)


@pytest.mark.parametrize("draft", ["You owe 9,876.00.", "Your balance is fine. You owe 9,876.00."])
def test_the_real_values_stand_in_for_what_is_withheld(firm, draft):
    assert "balance: 1237.00" in firm.ask("How much?", call("balance"), draft).answer


def test_on_trial_an_answer_is_only_marked_and_a_write_still_waits(model):
    firm = Firm(model, settings={"guards_trial": True})

    turn = firm.ask("How much?", call("balance"), "You have 9,876.00.")

    assert turn.answer == "You have 9,876.00."
    assert "9,876.00" in turn.state["messages"][-1].response_metadata["handrail"]["would_stop"]
    assert firm.ask("Pay 730 for INV-7", PAY, "Noted.").requests and firm.effects == []


async def test_the_stream_of_an_async_agent_carries_no_draft(firm):
    beside_call = Reply(content="It was 9,876.00.", tool_calls=[call("balance")])
    firm.model.will(beside_call, "You have 9,876.00.", "You have 1,237.00.")
    stream = firm.graph.astream(
        {"messages": ["How much?"]}, firm.config, context={"user": "lisi"}, stream_mode="messages"
    )
    said = [message.text async for message, _ in stream if isinstance(message, AIMessage)]
    assert "".join(said) == "You have 1,237.00."


def test_a_reply_in_blocks_keeps_its_reasoning(firm):
    thought, text = {"type": "thought", "signature": "x"}, {"type": "text", "text": "Noted."}
    blocks = [thought, text]
    firm.ask("Pay 730 for INV-7", Reply(content=blocks, tool_calls=[PAY]), Reply(content=blocks))
    done = firm.resume(APPROVE)

    assert done.state["messages"][1].content == [thought]
    assert done.answer.startswith("Noted.\n\nDone: Pay 730")


def test_the_receipt_comes_when_the_provider_fails(model):
    firm = Firm(model, middleware.ModelRetryMiddleware(max_retries=0))
    firm.ask("Pay 730 for INV-7", PAY, Reply(status=500))
    assert firm.resume(APPROVE).answer.startswith("Done: Pay 730")


def test_a_structured_response_is_followed_by_its_receipt(model):
    class Summary(BaseModel):
        text: str

    firm = Firm(model, response_format=Summary)
    firm.ask("Pay 730 for INV-7", PAY, call("Summary", text="Fine"))
    done = firm.resume(APPROVE)
    assert (done.state["structured_response"].text, done.answer[:5]) == ("Fine", "Done:")


def test_a_call_that_other_middleware_blocks_is_not_proposed(model):
    firm = Firm(model, middleware.ToolCallLimitMiddleware(tool_name="pay", run_limit=1))
    both = [PAY, call("pay", invoice="INV-8", amount=5)]
    assert len(firm.ask("Pay 730 for INV-7 and 5 for INV-8", both, "Noted.").requests) == 1
    assert "Done: Pay 730" in firm.resume(APPROVE).answer


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_thread_id_is_not_for_another_tenant(firm, is_deleted):
    async def add_eve():
        async with Handrail(firm.agent) as app:
            await app.save_user(Person(tenant="acme", user_id="eve"))

    asyncio.run(add_eve())
    firm.ask("Pay 730 for INV-7", PAY)
    if is_deleted:
        firm.graph.checkpointer.delete_thread("1")
    for user in ["acme/eve", "acme/eve", *(["lisi"] if is_deleted else [])]:
        with pytest.raises(NotAllowed, match="someone else's"):
            firm.ask("Hello", "Hello.", user=user)
    assert firm.ask("Hello", "Hello.").answer.startswith("Hello.\n\nWaiting for approval")


def test_the_limit_on_writes_holds_over_a_turns_replies(model):
    firm = Firm(model, settings={"max_writes": 2})
    first, *more = (call("notify", text=text) for text in ("Ann", "Bob", "Cy"))
    stopped = firm.ask("Tell Ann, Bob and Cy", first, more)
    assert "the limit of 2 changes" in stopped.answer
    assert "Done: " in stopped.answer
    assert firm.effects == ["Ann"]

    firm.ask("Tell Bob and Cy", more, "Noted.")
    assert firm.effects == ["Ann", "Bob", "Cy"]


def test_a_structured_response_beside_a_write_gives_way_to_it(model):
    class Summary(BaseModel):
        text: str

    firm = Firm(model, response_format=Summary)
    early, late = call("Summary", text="Too early"), call("Summary", text="Fine")
    paused = firm.ask("Pay 730 for INV-7", [PAY, early], late)
    assert (len(paused.requests), paused.state.get("structured_response")) == (1, None)
    assert firm.resume(APPROVE).state["structured_response"].text == "Fine"
    assert firm.effects == [("INV-7", 730)]


def test_a_write_in_the_last_reply_that_a_limit_allows_is_requested(model):
    firm = Firm(model, middleware.ModelCallLimitMiddleware(run_limit=1))
    assert firm.ask("Pay 730 for INV-7", PAY).answer.startswith("Waiting for approval: Pay 730")
    assert len(firm.in_inbox("pending")) == 1


def test_calls_that_share_an_id_are_each_requested(firm):
    twins = [{**each, "id": "call_0"} for each in (PAY, call("pay", invoice="INV-8", amount=5))]
    assert len(firm.ask("Pay 730 for INV-7 and 5 for INV-8", twins, "Noted.").requests) == 2
    firm.resume(APPROVE, APPROVE)
    assert firm.effects == [("INV-7", 730), ("INV-8", 5)]


def test_middleware_listed_later_can_block_a_write_and_change_the_prompt(model):
    @middleware.wrap_tool_call
    def not_invoice_7(request, handler):
        if request.tool_call["args"]["invoice"] == "INV-7":
            return ToolMessage("{}", tool_call_id=request.tool_call["id"])
        return handler(request)

    @middleware.dynamic_prompt
    def with_fee(request):
        return "The fee is 12.50."

    firm = Firm(model, later=[not_invoice_7, with_fee])
    both = [PAY, call("pay", invoice="INV-8", amount=5)]
    firm.ask("Pay 730 for INV-7 and 5 for INV-8", both, "The fee is 12.50.")
    assert firm.resume(APPROVE).answer.startswith("The fee is 12.50.\n\nDone: Pay 5 ")
    assert firm.effects == [("INV-8", 5)]


async def test_the_model_of_middleware_listed_later_streams_no_draft(model):
    spare = ChatOpenAI(model="spare", base_url=model.url, api_key="none")
    firm = Firm(model, later=[middleware.ModelFallbackMiddleware(spare)])
    model.will(call("ledger"), Reply(status=500), "You have 9,876.00.", "I don't know.")
    stream = firm.graph.astream(
        {"messages": ["How much?"]}, firm.config, context={"user": "lisi"}, stream_mode="messages"
    )
    said = [message.text async for message, _ in stream if isinstance(message, AIMessage)]
    assert ("".join(said), model.results[0]["code"]) == ("I don't know.", 503)


def test_a_run_needs_a_known_person_and_a_thread(firm):
    with pytest.raises(NotAllowed, match="no identity"):
        firm.ask("I am zhangsan", "Hello.", user=None)
    with pytest.raises(NotFound, match="no active user"):
        firm.ask("Hello", "Hello.", user="nobody")
    with pytest.raises(SetupError, match="needs a checkpointer"):
        unsaved = create_agent(firm.chat, middleware=[HandrailMiddleware("desk")])
        unsaved.invoke({"messages": ["Hello"]}, context={"user": "zhangsan"})
    with pytest.raises(SetupError, match="takes Agent"):
        HandrailMiddleware([])


def test_edited_state_does_not_make_someone_the_requester(firm):
    firm.ask("Pay 730 for INV-7", PAY)
    with pytest.raises(NotAllowed, match="Someone else began"):
        firm.run(Command(update={"handrail": {"requester": "default/wangwu"}}))


def test_someone_elses_messages_never_run_as_the_last_requester(firm):
    firm.ask("Pay 730 for INV-7", PAY)
    firm.model.will(call("pay", invoice="INV-8", amount=5))
    firm.run({"messages": ["Pay 5 for INV-8", AIMessage("I will.")]}, "lisi")
    asked = {request["preview"]: request["requester"] for request in firm.in_inbox("pending")}
    assert asked == {"Pay 730 for INV-7": "zhangsan", "Pay 5 for INV-8": "lisi"}


def test_on_a_server_only_its_sign_in_says_who_is_asking():
    @dataclass
    class Context:
        user: str

    def runtime(server_info):
        return SimpleNamespace(context=Context("wangwu"), server_info=server_info)

    signed_in = SimpleNamespace(user=SimpleNamespace(identity="lisi"))
    assert (signed_in_user(runtime(None)), signed_in_user(runtime(signed_in))) == ("wangwu", "lisi")
    with pytest.raises(NotAllowed):
        signed_in_user(runtime(SimpleNamespace(user=None)))


def test_an_approval_for_one_agent_is_never_replayed_to_the_next_in_its_node(firm):
    inner = firm.graph.copy({"checkpointer": None})
    chat, agent = firm.chat, Agent(name="branch", tools=firm.agent.tools)
    branch = create_agent(chat, middleware=[HandrailMiddleware(agent)])

    def both(state):
        inner.invoke(state)
        return branch.invoke(state)

    parent = StateGraph(MessagesState).add_node("both", both).set_entry_point("both")
    firm.graph = parent.compile(InMemorySaver())
    firm.ask("Pay INV-7, 730", PAY, "Noted.", PAY, "Noted.")
    second = firm.resume(APPROVE)
    assert (firm.run(None, "zhaoliu").ids, firm.effects) == (second.ids, [("INV-7", 730)])
    assert firm.resume({**APPROVE, "id": second.ids[0]}, user="zhaoliu").ids == []


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize("by_id", [False, True])
def test_inside_a_parent_graph_a_refused_resume_never_counts_as_the_next_senders(
    firm, as_function, by_id
):
    inner = firm.graph.copy({"checkpointer": None})
    node = (lambda state: inner.invoke(state)) if as_function else inner
    parent = StateGraph(MessagesState).add_node("firm", node).set_entry_point("firm")
    firm.graph = parent.compile(InMemorySaver())
    [request] = firm.ask("Pay INV-7, 730", PAY, "Noted.").ids

    def send(user):
        resume = {"decisions": [{**APPROVE, "id": request, "message": user}]}
        [pause] = firm.graph.get_state(firm.config).interrupts
        return firm.run(Command(resume={pause.id: resume} if by_id else resume), user)

    assert "own request" in send("zhangsan").requests[0]["description"]
    for _ in range(2):
        assert (firm.run(None, "wangwu").ids, firm.effects) == ([request], [])
    assert (send("wangwu").ids, firm.effects) == ([], [("INV-7", 730)])


FILING = call("file_away", invoice="INV-7")


def followed_by_an_archive(firm, *, as_a_node=False, in_own_words=False):
    """Puts the firm's agent into a parent graph, before a second agent."""

    @tool
    def file_away(invoice: str) -> str:
        """File an invoice."""
        return "filed"

    archive = Agent(name="archive", tools=langchain_tools([file_away]))
    first = inner = firm.graph.copy({"checkpointer": None})
    second = create_agent(firm.chat, [], middleware=[HandrailMiddleware(archive)])
    if as_a_node:
        second = as_node(archive, model="scripted", base_url=firm.model.url)
    if in_own_words:
        first = RunnableLambda(inner.invoke) | (lambda _: {"messages": [AIMessage("Seen to.")]})
    parent = StateGraph(MessagesState).add_sequence([("firm", first), ("archive", second)])
    firm.graph = parent.set_entry_point("firm").compile(InMemorySaver())


@pytest.mark.parametrize("in_own_words", [False, True])
def test_after_an_approvers_resume_a_parents_next_agent_works_for_the_requester(firm, in_own_words):
    followed_by_an_archive(firm, in_own_words=in_own_words)
    [paying] = firm.ask("Pay INV-7, 730, and file it", PAY, "Noted.", FILING, "Noted.").ids

    [request] = firm.resume({**APPROVE, "id": paying}).ids
    done = firm.resume({**APPROVE, "id": request})

    assert done.ids == []  # wangwu could not have approved a request of his own
    assert "Approved by wangwu" in done.answer

    with pytest.raises(NotAllowed):  # a message of his own is not taken for the requester's
        firm.ask("File INV-8", user="wangwu")


async def test_a_node_after_the_middleware_works_for_the_requester_too(firm):
    followed_by_an_archive(firm, as_a_node=True)
    firm.model.will(PAY, "Noted.", FILING)
    sent = {"messages": ["Pay INV-7, 730, and file it"]}
    for user in ("zhangsan", "wangwu"):
        state = await firm.graph.ainvoke(sent, firm.config, context={"user": user})
        [request] = state["__interrupt__"][0].value["action_requests"]
        sent = Command(resume={"decisions": [{**APPROVE, "id": request["id"]}]})

    [filing] = await asyncio.to_thread(firm.in_inbox, "pending")
    assert (filing["tool"], filing["requester"]) == ("file_away", "zhangsan")


def test_a_colleague_who_repeats_the_question_asks_the_next_agent_as_themselves(firm):
    followed_by_an_archive(firm)
    [paying] = firm.ask("Pay INV-7, 730, and file it", PAY).ids

    archive = firm.graph.builder.nodes["archive"].runnable
    only = StateGraph(MessagesState).add_node("archive", archive).set_entry_point("archive")
    firm.graph = only.compile(firm.graph.checkpointer)
    firm.model.will(FILING)
    firm.run({"messages": ["Pay INV-7, 730, and file it", AIMessage(f"{paying} waits.")]}, "lisi")

    asked = {request["tool"]: request["requester"] for request in firm.in_inbox("pending")}
    assert asked == {"pay": "zhangsan", "file_away": "lisi"}
