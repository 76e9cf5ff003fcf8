"""Seeded random stories, which must never break the invariants."""

import asyncio
import json
import tempfile
from contextlib import ExitStack, suppress

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from langgraph.errors import EmptyInputError

from handrail import Handrail, HandrailError
from handrail.approvals.decide import Approve, decide
from handrail.checkpoints import people
from handrail.graph import messages
from handrail.graph.limits import Stop
from support import shop
from support.model import ORDER, SECOND, Model, call, cancel
from support.office import Office
from support.scripted_model import Reply

pytestmark = (
    pytest.mark.sqlite
)  # each example needs a new sample, which only a folder gives quickly

SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
ORDERS = st.sampled_from([ORDER, SECOND])
THREADS = st.sampled_from("ab")
APPROVERS = ("wangwu", "zhaoliu")
ANYONE = st.sampled_from([*APPROVERS, "zhangsan", "lisi"])
PICK = st.integers(0, 50)


class World(ExitStack):
    """An office on a loop of its own, as hypothesis calls plain functions."""

    def __init__(self, model_server, agent="desk", **options):
        super().__init__()
        self.run = self.enter_context(asyncio.Runner()).run
        model, home = Model(model_server), self.enter_context(tempfile.TemporaryDirectory())
        app = Handrail(agent, home=home, model="scripted", base_url=model.url, **options)
        self.office = Office(self.run(app.__aenter__()), model)
        self.callback(lambda: self.run(app.__aexit__()))


class Approvals(RuleBasedStateMachine):
    def __init__(self, model_server):
        super().__init__()
        self.world = World(model_server)
        self.office, self.run = self.world.office, self.world.run
        self.approved = set()  # kept apart from the ledger, to check it against
        self.ask(ORDER, "a")

    def pick(self, number):
        actions = self.office.actions()
        return actions[number % len(actions)]

    def note_approval(self, action, user):
        if user in APPROVERS and action.state == "pending" and not action.overdue:
            self.approved.add(action.id)

    @rule(order=ORDERS, thread=THREADS)
    def ask(self, order, thread):
        self.office.model.will(cancel(order), cancel(order), "Noted.")
        self.run(self.office.ask(f"Cancel {order}", thread=thread))

    @rule(number=PICK, user=ANYONE, verb=st.sampled_from(["approve", "reject", "edit", "withdraw"]))
    def decide(self, number, user, verb):
        action = self.pick(number)
        more = {"reject": {"reason": "No"}, "edit": {"args": {"order_no": SECOND}}}.get(verb, {})
        with suppress(HandrailError):
            self.run(getattr(self.office.app, verb)(action.ref, user=user, **more))
            if verb in ("approve", "edit"):
                self.note_approval(action, user)

    @rule(number=PICK, user=ANYONE)
    def resume(self, number, user):
        action = self.pick(number)
        self.note_approval(action, user)
        decision = {"type": "approve", "id": action.ref}
        self.run(self.office.decide(decision, user=user, thread=action.thread_id))

    @rule(number=PICK, thread=THREADS)
    def replay(self, number, thread):
        async def replay():
            graph, config = self.office.graph, self.office.config
            if history := [s async for s in graph.aget_state_history(config(thread=thread))]:
                at = history[number % len(history)].config["configurable"]["checkpoint_id"]
                with suppress(EmptyInputError):  # the empty checkpoint that a thread starts from
                    await graph.ainvoke(None, config(thread=thread, checkpoint_id=at))

        self.run(replay())

    @rule(number=PICK, loses_checkpoints=st.booleans())
    def crash_after_deciding(self, number, loses_checkpoints):
        action, office = self.pick(number), self.office
        with suppress(HandrailError):
            approver = people.named(office.db, "wangwu")
            decide(office.workspace.services("desk"), approver, action.ref, Approve())
            self.note_approval(action, "wangwu")
        if loses_checkpoints:
            self.run(office.graph.checkpointer.adelete_thread(action.thread_id))

    @rule()
    def expire(self):
        self.office.pass_deadlines()

    @invariant()
    def no_effect_is_unapproved_or_doubled(self):
        effects = [row["action_id"] for row in self.office.db.rows("SELECT * FROM refunds")]
        assert len(effects) == len(set(effects))
        assert set(effects) <= self.approved
        assert set(effects) == {a.id for a in self.office.actions() if a.state == "done"}
        # Reopened, so that the ledger alone stands between an order and a second refund.
        self.office.db.execute("UPDATE orders SET status = 'PAID'")

    def teardown(self):
        with self.world:
            self.run(self.office.check_threads_are_usable())
            for action in self.office.actions():
                assert action.state not in ("approved", "running")
                thread = self.run(self.office.state(action.thread_id)).values["messages"]
                receipts = [m for m in thread if m.id == messages.receipt_id(action)]
                assert len(receipts) == action.has_receipt


def test_no_effect_happens_unapproved_or_twice(model_server):
    budget = settings(SEEDED, max_examples=12, stateful_step_count=14)
    run_state_machine_as_test(lambda: Approvals(model_server), settings=budget)


INVENTED = "It costs 987.65 yuan."
FALSE_CLAIM = "I have bought the SKU99X for you."
ITEMS = st.sampled_from(["tea", "broken", "sold out", "essay", "unstorable", "exits"])
CALLS = st.one_of(
    st.builds(call, st.sampled_from(list(shop.shop.registry)), item=ITEMS),
    st.builds(call, st.sampled_from(["buy_here", "buy_outside"]), item=ITEMS),
    st.fixed_dictionaries(
        {
            "name": st.sampled_from(["look", "buy_here", "more_tools"]) | st.text(max_size=70),
            "arguments": st.text(max_size=20) | st.dictionaries(st.text(max_size=5), st.integers()),
            "id": st.sampled_from([None, "", "same"]),
        }
    ),
)
REPLIES = st.builds(
    Reply,
    content=st.sampled_from([None, "Fine.", INVENTED, FALSE_CLAIM, "<tool_call>{"]) | st.text(),
    tool_calls=st.lists(CALLS, max_size=3),
    finish_reason=st.sampled_from([None] * 6 + ["length", "content_filter"]),
    status=st.sampled_from([200] * 9 + [400]),
)


@pytest.mark.parametrize("stream", [False, True])
def test_any_replies_end_in_a_message_with_receipts_and_nothing_unchecked(model_server, stream):
    @settings(SEEDED, max_examples=20)
    @given(st.lists(REPLIES, min_size=3, max_size=8), st.lists(st.booleans(), max_size=3))
    def story(replies, approvals):
        with World(model_server, shop.shop, stream=stream) as world:
            world.run(play(world.office, replies, approvals))

    story()


async def play(office, replies, approvals):
    office.model.will(*replies)
    turn = await office.ask("Do something")
    assert turn.answer
    assert Stop(turn.stop_reason) is not Stop.INTERNAL_ERROR
    for approves in approvals:
        for request in await office.app.pending(user="wangwu"):
            if approves:
                receipt = await office.approve(request["id"])
            else:
                receipt = await office.app.reject(request["id"], user="wangwu", reason="No")
            assert receipt.answer in await office.said()

    state = await office.state()
    assert state.values["turn"]["stop_reason"] != Stop.INTERNAL_ERROR
    assert state.interrupts or state.values["messages"][-1].type == "ai"
    shown = json.dumps([message.text for message in state.values["messages"]])
    assert not [
        text for text in (INVENTED, FALSE_CLAIM, shop.SECRET, "<tool_call>") if text in shown
    ]
    await office.check_threads_are_usable()
