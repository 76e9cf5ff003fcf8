"""Policy with a memory: budgets, denial, the other conditions, and the check at the write."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from handrail import (
    Agent,
    BusinessError,
    Conflict,
    InputError,
    Person,
    Preview,
    SetupError,
    Unavailable,
    tool,
)
from handrail.approvals import budgets, ledger
from handrail.approvals.policy import read_policies
from handrail.approvals.rules import Case
from handrail.storage import clock
from support import shop
from support.model import ORDER, SECOND, call
from support.shop import DESCRIBED

SMALL = {"under": {"amount": 50}, "approval": "none"}


def within(**budget):
    return {**SMALL, "budget": [{"sum": "amount", "max": 200, **budget}]}


class Till:
    def __init__(self):
        self.paid, self.fault, self.total_so_far, self._keys = [], None, 0, iter(range(10**6))

    async def open(self, open_office, *rules):
        def preview(amount, customer, currency):
            facts = {"amount": amount, "customer": customer, "currency": currency}
            return Preview(f"Refund {amount}", facts, for_policy={"so_far": self.total_so_far})

        @tool(**DESCRIBED, preview=preview)
        def refund(amount: int, customer: str = "ann", currency: str = "USD"):
            if self.fault:
                raise self.fault
            self.paid.append(amount)

        self.office = await open_office(Agent(name="till", tools=[refund]))
        self.has_rules(*rules)
        return self.office

    def has_rules(self, *rules):
        written = json.dumps({"till": {"refund": {"rules": rules}}})
        (self.office.app.home / "policy.yaml").write_text(written)

    def refund(self, amount, user="zhangsan", **more):
        key = str(next(self._keys))
        return self.office.app.request("refund", {"amount": amount, **more}, user=user, key=key)

    async def states(self, *amounts, **options):
        return [(await self.refund(amount, **options))["state"] for amount in amounts]


@pytest.fixture
def till():
    return Till()


async def test_twelve_refunds_at_once_pass_no_budget(open_office, till):
    await till.open(open_office, within())

    asked = await asyncio.gather(*(till.refund(49) for _ in range(12)))

    waiting = [each for each in asked if each["state"] == "pending"]
    assert (till.paid, len(waiting)) == ([49] * 4, 8)
    assert "196 of 200 USD used in the last 24 hours" in waiting[0]["why"][0]
    assert await till.states(4, 1) == ["done", "pending"]
    await till.refund(7, user="lisi")
    own = budgets.in_use(till.office.db, "default", "zhangsan", most=1)
    assert [each["used"] for each in own] == ["200"]


@pytest.mark.slow
def test_eight_processes_race_for_one_budget(command, terminal, tmp_path):
    command.text("users", "list")
    rule = {"approval": "none", "budget": [{"max": 3, "per": "tenant"}]}
    (terminal.home / "policy.yaml").write_text(json.dumps({"shop": {"*": {"rules": [rule]}}}))
    asking = ("request", "buy_outside", "--agent", f"{shop.__file__}:shop", "--user", "zhangsan")
    racing = [
        terminal.start(*asking, "--json", "--args", f'{{"item": "tea {n}"}}') for n in range(8)
    ]

    states = sorted(json.loads(each.communicate()[0])["state"] for each in racing)
    assert (states, len(shop.sent(terminal.home))) == (["done"] * 3 + ["pending"] * 5, 3)


async def test_no_sign_currency_or_spelling_refills_a_budget(open_office, till):
    await till.open(open_office, within(max=60, per="customer"))

    assert await till.states(40, -40, -20, 1) == ["done", "pending", "done", "pending"]
    assert await till.states(1, customer=" Ann", currency="usd", user="lisi") == ["pending"]
    assert await till.states(40, currency="EUR") == ["done"]
    assert await till.states(40, customer="bo") == ["done"]


async def test_only_an_end_without_an_effect_gives_a_share_back(open_office, till):
    await till.open(open_office, within(max=50))
    till.fault = BusinessError("The card is closed.")
    assert await till.states(40, 40) == ["failed", "failed"]
    till.fault = ConnectionError()
    unknown = await till.refund(40)
    till.fault = None
    assert (unknown["state"], await till.states(40)) == ("unknown", ["pending"])

    till.office.pass_deadlines()
    await till.office.app.settle(unknown["id"], user="wangwu", happened=False)
    assert await till.states(40) == ["done"]


async def test_the_window_slides_and_tuning_a_rule_forgets_nothing(open_office, till):
    office = await till.open(open_office, within(max=100))
    await till.states(40, 45)
    till.has_rules(
        {"over": {"amount": 999}, "people": 2}, {**within(max=110), "under": {"amount": 45}}
    )
    assert await till.states(30) == ["pending"]

    office.db.execute("UPDATE budget_shares SET at = '2000' WHERE amount = '40'")
    assert await till.states(44, 21, 1) == ["done", "done", "pending"]


def let_hours_pass(office, hours):
    for share in office.db.rows("SELECT id, at FROM budget_shares"):
        at = clock.stamp(datetime.fromisoformat(share["at"]) - timedelta(hours=hours))
        office.db.execute("UPDATE budget_shares SET at = ? WHERE id = ?", at, share["id"])


CAPPED = {"budget": {"sum": "amount", "max": 60}}


@pytest.mark.parametrize("waited", [23, 72])
async def test_a_request_that_waited_counts_from_when_it_ran(open_office, till, waited):
    office = await till.open(open_office, CAPPED, {"approval": "deny"})
    ref = (await till.refund(40))["id"]
    let_hours_pass(office, waited)
    await office.approve(ref)

    let_hours_pass(office, 23)
    assert (till.paid, await till.states(21, 20)) == ([40], ["rejected", "pending"])


@pytest.mark.parametrize(
    ("next_rule", "state"), [({"approval": "deny"}, "rejected"), ({"role": "finance"}, "pending")]
)
async def test_requests_of_several_days_pass_no_budget_together(
    open_office, till, next_rule, state
):
    office, refs = await till.open(open_office, CAPPED, next_rule), []
    for _ in range(3):
        refs.append((await till.refund(40))["id"])
        let_hours_pass(office, 25)

    await asyncio.gather(*map(office.approve, refs))

    assert (till.paid, sorted(office.states())) == ([40], ["done", state, state])


async def test_a_request_that_lost_its_share_draws_on_the_rule_it_runs_under(open_office, till):
    office = await till.open(open_office, within(max=40), CAPPED, {"approval": "deny"})
    refs = []
    for _ in range(3):
        refs.append([await till.refund(40), await till.refund(40)][1]["id"])
        let_hours_pass(office, 25)
    till.paid.clear()

    for ref in refs:
        await office.approve(ref)

    assert till.paid == [40, 40]  # one from each budget


async def test_a_late_write_that_landed_after_all_counts_once(open_office, till):
    office = await till.open(open_office, CAPPED)
    ref = (await till.refund(40))["id"]
    let_hours_pass(office, 1)
    till.fault = BusinessError("The card is closed.")
    await office.approve(ref)

    budgets.take_again(office.db, *ledger.select(office.db, "state = 'failed'"))

    assert [each["used"] for each in budgets.in_use(office.db, "default")] == ["40"]


async def test_a_denied_write_says_why_and_nobody_can_approve_it(open_office, till):
    deny = {"over": {"amount": 500}, "approval": "deny", "reason": "Finance pays these."}
    office = await till.open(open_office, deny)
    office.model.will(call("refund", amount=730), "Noted.")

    turn = await office.ask("Refund 730")

    assert turn.answer.startswith("Denied by policy") and "Finance pays these." in turn.answer
    with pytest.raises(Conflict, match="denied by policy"):
        await office.approve(turn.approvals[0]["id"])
    with pytest.raises(InputError, match="Finance pays"):
        await office.app.edit((await till.refund(5))["id"], user="wangwu", args={"amount": -730})
    assert (till.paid, office.audit()[0]["status"]) == ([], "DENIED")


async def test_a_rule_can_name_roles_several_values_and_moving_facts(open_office, till):
    rule = {"requester_role": "approver", "when": {"currency": ["USD", "EUR"]}, "approval": "none"}
    office = await till.open(open_office, {"over": {"so_far": 100}, "approval": "deny"}, rule)
    assert await till.states(1, user="wangwu", currency="EUR") == ["done"]
    assert await till.states(1, user="wangwu", currency="CNY") == ["pending"]
    first, second = await till.refund(2), await till.refund(3)

    till.total_so_far = 50
    assert (await office.approve(first["id"])).answer.startswith("Done")
    till.total_so_far = 150
    assert (await office.approve(second["id"])).answer.startswith("Denied by policy")


@pytest.mark.parametrize(
    ("period", "inside", "outside"),
    [
        ("Mon-Fri 09:00-18:00", ["04 09:00", "08 17:59"], ["04 18:00", "09 10:00", "04 08:59"]),
        ("sat-sun", ["09 00:00", "10 23:59"], ["08 23:59"]),
        ("Fri 22:00-06:00", ["08 23:00", "09 05:00"], ["08 05:00", "09 23:00"]),
        ("9:30-24:00", ["05 23:59"], ["05 00:00"]),
    ],
)
def test_working_hours(period, inside, outside):
    policy = read_policies({"t": {"rules": [{"during": period, "approval": "none"}]}}, "")["t"]

    def is_waived(day_and_time):
        at = datetime.fromisoformat(f"2027-01-{day_and_time}").replace(tzinfo=UTC)
        return policy.ruling(Case("a", Person("u"), {}, at)).needs.approval == "none"

    assert all(map(is_waived, inside)) and not any(map(is_waived, outside))


@pytest.mark.parametrize(
    "slip",
    [
        {"budget": [{"sum": "amount"}]},
        {"budget": [{"max": 1, "hour": 2}]},
        {"budget": [{"max": -1}]},
        {"budget": []},
        {"during": "weekdays"},
        {"during": "09:00-25:00"},
        {"when": {"currency": []}},
        {"over": {"amount": 50}},
        {"over": {"amount": -5}},
        {"reason": "Too dear"},
    ],
)
async def test_a_slip_in_a_new_key_stops_requests(open_office, till, slip):
    await till.open(open_office, SMALL | slip)
    with pytest.raises(SetupError):
        await till.refund(1)


@pytest.mark.parametrize("budget", [{"sum": "amout"}, {"per": "client"}])
async def test_a_budget_on_a_fact_that_is_missing_waives_nothing(open_office, till, budget):
    await till.open(open_office, within(**budget))
    assert await till.states(1) == ["pending"]


async def test_a_rule_that_cannot_be_evaluated_lifts_no_cap(open_office, till):
    unclear, capped = {"over": {"risk": 5}, "people": 2}, {"budget": {"sum": "amount", "max": 200}}
    await till.open(open_office, unclear, capped, {"approval": "deny"})
    assert await till.states(150, 150) == ["pending", "rejected"]


async def test_a_tightened_policy_makes_a_request_wait_for_the_rest(open_office, till):
    office = await till.open(open_office, {})
    ref = (await till.refund(730))["id"]
    till.has_rules({"people": 2})

    turn = await office.approve(ref)

    assert (till.paid, turn.approvals[0]["approved_by"]) == ([], ["wangwu"])
    assert "Policy now asks for more" in turn.approvals[0]["why"][0]
    assert (await office.approve(ref, user="zhaoliu")).answer.startswith("Done")


@pytest.mark.parametrize(
    ("rules", "state"),
    [
        ([{}], "pending"),
        ([{"approval": "deny"}], "rejected"),
        ([within(max=10)], "pending"),
        ([within()], "done"),
    ],
)
async def test_a_delayed_write_does_not_run_under_the_old_terms(open_office, till, rules, state):
    office = await till.open(open_office, SMALL)
    till.fault = Unavailable("The bank is down.")
    await till.refund(40)
    till.fault = None
    till.has_rules(*rules)

    await office.sweep()

    assert (office.states(), len(till.paid)) == ([state], state == "done")
    assert office.db.value("SELECT COUNT(*) FROM budget_shares") == (state == "done")


async def test_an_approval_waits_while_the_policy_is_broken(open_office, till):
    office = await till.open(open_office, {})
    ref = (await till.refund(730))["id"]
    till.has_rules({"peple": 2})
    assert "policy has a fault" in (await office.approve(ref)).answer

    till.has_rules({})
    await office.sweep()
    assert till.paid == [730]


async def test_the_role_that_decided_while_a_budget_was_full_still_counts(open_office, till):
    office = await till.open(open_office, {"budget": [{"max": 1}]}, {"role": "finance"})
    await office.app.save_user(Person("sunqi", roles=frozenset({"finance"})))
    first, second = await till.refund(1), await till.refund(2)
    await office.app.withdraw(first["id"], user="zhangsan")

    assert (await office.approve(second["id"], user="sunqi")).answer.startswith("Done")


def test_a_draft_is_tried_on_the_requests_on_record(command, tmp_path):
    def ask(order):
        args = json.dumps({"order_no": order})
        return command.json("request", "cancel_order", "--user", "zhangsan", "--args", args)[0][
            "id"
        ]

    rejected, _ = ask(ORDER), ask(SECOND)
    command.text("approvals", "reject", rejected, "--user", "wangwu", "--reason", "Too late")
    draft = tmp_path / "draft.yaml"
    draft.write_text("desk: {cancel_order: {rules: [{approval: none, budget: [{max: 1}]}]}}")

    [report] = command.json("policy", "try", str(draft))

    assert (report["would_need"]["none"], report["would_need"]["role"]) == (1, 1)
    assert [(r["id"], r["objection"]) for r in report["unattended_but_objected_to"]] == [
        (rejected, "rejected")
    ]
    assert "Too late" in command.text("policy", "try", str(draft))
    draft.write_text("desk: {cancel: {}}")
    assert "draft.yaml: cancel is not" in command.refusal("policy", "try", str(draft))


async def test_an_edit_into_a_waiver_draws_on_its_budget(open_office, till):
    drafts = {"when": {"customer": "nobody"}, "approval": "requester"}
    office = await till.open(open_office, drafts, within(max=50))
    for _ in range(2):
        ref = (await till.refund(49, customer="nobody"))["id"]
        await office.app.edit(ref, user="zhangsan", args={"customer": "ann"})

    assert (till.paid, office.states()) == ([49], ["done", "pending"])


@pytest.mark.parametrize(
    ("tool_name", "rule", "slip"),
    [
        ("*", {"budget": [{"sum": "refnd", "max": 9}]}, "Rule 2 can't be evaluated"),
        ("cancel_order", {"requester_role": "approver", "over": {"refnd": 9}}, "lacks refnd"),
        (
            "cancel_order",
            {"under": {"refund": 1}, "budget": {"max": 9, "per": "shop"}},
            "lacks shop",
        ),
        ("*", {"under": {"balance": 0}, "approval": "deny"}, "Rule 2 never matches"),
        ("*", {"budget": {"max": 9, "per": "requestor"}}, "Did you mean requester"),
    ],
)
async def test_the_check_names_a_slip_in_a_rule_that_did_not_apply(
    office, command, tool_name, rule, slip
):
    await office.request_cancel()
    rules = [{"over": {"refund": 0}}, rule]
    (office.app.home / "policy.yaml").write_text(
        json.dumps({"desk": {tool_name: {"rules": rules}}})
    )

    status, said, _ = command.run("policy", "check")

    assert (status, slip in said) == (1, True), said
