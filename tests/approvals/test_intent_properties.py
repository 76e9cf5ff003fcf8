"""Seeded stories of what a user means, amid budgets, freezes, outages and changes of policy.

Each write that they mean is done once, when it is allowed, or they read that it was not done.
"""

import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from handrail import Agent, Conflict, Preview, ToolContext, Unavailable, tool
from handrail.approvals import freezes
from handrail.storage import people
from support.model import call
from support.shop import DESCRIBED
from support.stories import PICK, SEEDED, World

pytestmark = pytest.mark.sqlite

AMOUNTS = st.sampled_from([40, -40, 15, 730])
THREADS = st.sampled_from(["first", "second"])
APPROVERS = ["wangwu", "zhaoliu"]
BUDGET = 100
WAIVER = {"under": {"amount": 50}, "approval": "none", "budget": [{"sum": "amount", "max": BUDGET}]}
# Each policy, with the approvals that a small and a large amount need under it.
POLICIES = {
    "waives": ([WAIVER], 0, 1),
    "one": ([], 1, 1),
    "two": ([{"people": 2}], 2, 2),
    "denies": ([WAIVER, {"approval": "deny"}], 0, 99),
}


@dataclass
class Meant:
    """A payment that the user wants, and the request that they were told stands for it."""

    amount: int
    request: str
    key: str | None = None
    repeats: str | None = None


def id_of(request):
    return request["id"].partition(".")[0]


class Story(RuleBasedStateMachine):
    """The oracle is kept from what people said, did and read, apart from the ledger."""

    def __init__(self, model_server):
        super().__init__()
        self.paid, self.meant, self.gave_up, self.denied = [], [], [], []
        self.votes, self.held, self.violations = defaultdict(set), set(), []
        self.is_down = self.is_frozen = False
        self.unattended = 0

        @tool(**DESCRIBED, preview=lambda amount: Preview(f"Pay {amount}", {"amount": amount}))
        def pay(context: ToolContext, amount: int):
            if self.is_down:
                raise Unavailable("The bank is down.")
            self.judge(context.idempotency_key, amount)

        self.world = World(model_server, Agent(name="payer", tools=[pay]))
        self.run, self.office = self.world.run, self.world.office
        self.office.model.will("Noted.")
        self.change_policy("waives")

    def judge(self, request, amount):
        votes = len(self.votes[request, amount])
        needed = POLICIES[self.policy][1 + (abs(amount) >= 50)]
        self.unattended += 0 if votes else abs(amount)
        faults = {
            "twice": request in dict(self.paid),
            "frozen": self.is_frozen,
            "too few votes": votes < max(needed, request in self.held),
            "over the budget": self.unattended > BUDGET,
        }
        self.violations += [(request, fault) for fault, found in faults.items() if found]
        self.paid.append((request, amount))

    def say(self, thread, *calls):
        self.office.model.will(*calls, "Noted.")
        turn = self.run(self.office.ask("Please do", thread=thread))
        self.office.model.will("Noted.")
        return turn

    def request(self, amount, key):
        asking = self.office.app.request("pay", {"amount": amount}, user="zhangsan", key=key)
        return self.run(asking)

    def pending(self):
        return self.run(self.office.app.pending(user="wangwu"))

    def new_requests(self, turn):
        known = {each.request for each in self.meant + self.gave_up}
        return [id_of(each) for each in turn.approvals if id_of(each) not in known]

    def pick(self, number):
        return self.meant[-1 - number % min(len(self.meant), 3)]

    def is_waiting(self, meant):
        return meant.request not in dict(self.paid)

    def mean(self, meant):
        self.meant.append(meant)
        self.held |= {meant.request} if self.is_frozen else set()

    def give_up(self, request):
        [meant] = [each for each in self.meant if each.request == request]
        self.meant.remove(meant)
        self.gave_up.append(meant)

    def approve(self, request, user):
        if not self.is_frozen:
            self.votes[id_of(request), request["args"]["amount"]].add(user)
        with suppress(Conflict):  # it is frozen, or they have voted
            self.run(self.office.approve(request["id"], user))

    @initialize(is_down=st.booleans(), is_frozen=st.booleans(), amount=AMOUNTS)
    def begin_with_requests_in_several_states(self, is_down, is_frozen, amount):
        self.ask_with_a_key(730)
        self.ask_with_a_key(40)
        self.is_down = is_down
        self.ask_with_a_key(amount)
        if is_frozen:
            self.freeze_or_lift()

    @rule(amount=AMOUNTS, thread=THREADS, times=st.sampled_from([1, 1, 2]))
    def ask_without_stating_an_intent(self, amount, thread, times):
        turn = self.say(thread, [call("pay", amount=amount)] * times)
        new = self.new_requests(turn)
        assert len(new) <= 1
        if new:
            self.mean(Meant(amount, new[0]))
        else:  # it is an earlier request, or is refused: either way the user reads which
            assert any(each.request in turn.answer for each in self.meant + self.gave_up)

    @rule(amount=AMOUNTS)
    def ask_with_a_key(self, amount):
        key = f"key-{len(self.meant) + len(self.gave_up)}"
        asked = self.request(amount, key)
        assert asked["is_new"]
        self.mean(Meant(amount, asked["id"], key=key))

    @rule(number=PICK, thread=THREADS)
    def retry(self, number, thread):
        """The same call again, as after a lost answer. It must make no request."""
        meant = self.pick(number)
        if meant.key:
            assert id_of(self.request(float(meant.amount), meant.key)) == meant.request
        else:
            again = call("pay", amount=meant.amount, handrail_repeat=meant.repeats)
            assert self.new_requests(self.say(thread, again)) == []

    @rule(number=PICK, thread=THREADS, of_done=st.sampled_from([True, True, False]))
    def repeat(self, number, thread, of_done):
        done = [each for each in self.meant if not self.is_waiting(each)]
        earlier = done[number % len(done)] if of_done else self.pick(number)
        was_waiting = self.is_waiting(earlier)
        turn = self.say(thread, call("pay", amount=earlier.amount, handrail_repeat=earlier.request))
        was_repeated = any(each.repeats == earlier.request for each in self.meant + self.gave_up)
        if was_waiting or was_repeated:
            assert self.new_requests(turn) == []
            assert "A-" in turn.answer
        else:
            [new] = self.new_requests(turn)
            self.mean(Meant(earlier.amount, new, repeats=earlier.request))
            self.retry(0, thread)

    @rule(number=PICK, amount=AMOUNTS, thread=THREADS)
    def replace(self, number, amount, thread):
        meant = self.pick(number)
        turn = self.say(thread, call("pay", amount=amount, handrail_replace=meant.request))
        assert self.new_requests(turn) == []
        assert meant.request in turn.answer or "Not replaced" in turn.answer
        stands = re.search(rf"Pay {amount}\b.*\(request {meant.request}\.\d", turn.answer)
        if stands and amount != meant.amount:
            self.votes[meant.request, meant.amount].clear()
            meant.amount = amount

    @rule(number=PICK, thread=THREADS)
    def withdraw(self, number, thread):
        meant = self.pick(number)
        was_waiting = self.is_waiting(meant)
        turn = self.say(thread, call("handrail_withdraw", request=meant.request))
        assert meant.request in turn.answer
        if was_waiting:
            assert "Withdrawn" in turn.answer
            self.give_up(meant.request)

    @rule(number=PICK, user=st.sampled_from(APPROVERS), approves=st.sampled_from([1, 1, 1, 0]))
    def decide(self, number, user, approves):
        if waiting := self.pending():
            request = waiting[number % len(waiting)]
            if approves:
                self.approve(request, user)
            else:
                self.run(self.office.app.reject(request["id"], user=user, reason="No"))
                self.give_up(id_of(request))

    @rule(name=st.sampled_from([*POLICIES, "waives"]))
    def change_policy(self, name):
        self.policy = name
        written = json.dumps({"payer": {"pay": {"rules": POLICIES[name][0]}}})
        (self.office.app.home / "policy.yaml").write_text(written)

    @rule()
    def freeze_or_lift(self):
        db, approver = self.office.db, people.named(self.office.db, "wangwu")
        if self.is_frozen:
            freezes.unfreeze(db, approver)
        else:
            self.held |= {each.request for each in self.meant if self.is_waiting(each)}
            freezes.freeze(db, approver, "A story")
        self.is_frozen = not self.is_frozen

    @rule(is_down=st.booleans())
    def sweep(self, is_down):
        self.is_down = is_down
        self.run(self.office.sweep())

    @invariant()
    def every_write_was_allowed_when_it_ran(self):
        assert self.violations == []

    @invariant()
    def only_a_policy_that_denies_ends_a_request_by_itself(self):
        """Denials are taken from the ledger, so the end of the story checks that each was told."""
        denied = {action.id for action in self.office.actions() if action.approval == "deny"}
        for meant in [each for each in self.meant if each.request in denied]:
            assert self.policy == "denies"
            self.denied.append(meant)
            self.give_up(meant.request)

    def teardown(self):
        """Nothing is lost: all that waits can run, but only with the votes that policy now asks."""
        with self.world:
            if self.is_frozen:
                self.freeze_or_lift()
            self.change_policy("waives")
            self.sweep(is_down=False)
            self.change_policy("two")
            for user in APPROVERS:
                for request in self.pending():
                    self.approve(request, user)
            self.sweep(is_down=False)
            assert self.violations == []
            assert Counter(self.paid) == Counter((m.request, m.amount) for m in self.meant)
            for meant in self.denied:
                assert re.search(f"Denied by policy.*{meant.request}", self.read_of(meant))
            self.run(self.office.check_threads_are_usable())

    def read_of(self, meant):
        if meant.key:
            return self.request(meant.amount, meant.key)["receipt"]
        said = (self.run(self.office.said(thread)) for thread in self.office.threads)
        return "\n".join(text for texts in said for text in texts)


def test_each_meant_write_is_done_once_and_as_allowed_or_the_user_is_told(model_server):
    budget = settings(SEEDED, max_examples=10, stateful_step_count=18)
    run_state_machine_as_test(lambda: Story(model_server), settings=budget)
