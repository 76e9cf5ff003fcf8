"""One intent is one write: none is doubled, and none is dropped in silence."""

import asyncio
from decimal import Decimal

import pytest

from handrail import Agent, Conflict, Preview, SetupError, tool
from support.bank import UNATTENDED, credit, mail
from support.model import call
from support.shop import DESCRIBED

SMALL_ONES_PASS = {"rules": [{"under": {"amount": 100}, "approval": "none"}]}


@pytest.fixture
async def office(open_office, bank):
    return await open_office(bank.agent())


@pytest.fixture
async def unattended(open_office, bank):
    return await open_office(bank.agent(credit_policy=UNATTENDED))


def stating(write, **intent):
    stated = {f"handrail_{name}": ref for name, ref in intent.items()}
    return {**write, "arguments": write["arguments"] | stated}


def withdraw(ref):
    return call("handrail_withdraw", request=ref)


async def say(office, text, *replies, **options):
    office.model.will(*replies)
    return await office.ask(text, **options)


async def pending(office, write, **options):
    return (await say(office, "Please do it", write, "Noted.", **options)).approvals[-1]["id"]


def request(office, amount=5, customer="ann", user="zhangsan", **intent):
    return office.app.request(
        "credit", {"customer": customer, "amount": amount}, user=user, **intent
    )


async def test_the_model_withdraws_a_request_and_code_says_so(office, bank):
    ref = await pending(office, credit(730))

    turn = await say(office, "Never mind", withdraw(ref), "I have withdrawn the request.")
    await office.sweep()

    assert turn.answer.split("\n\n") == [
        f"Withdrawn, and not carried out: Credit 730 to ann (request {ref}).",
        "I have withdrawn the request.",
    ]
    assert (office.states(), len(office.model.requests)) == (["withdrawn"], 3)
    assert "handrail_withdraw" in office.model.offered


async def test_each_answer_says_what_still_waits_whatever_the_model_says(office):
    ref = await pending(office, credit(730))

    await say(office, "Never mind", "All right.")

    line = f"Waiting for approval: Credit 730 to ann (request {ref})."
    assert (await office.said())[-1] == f"All right.\n\n{line}"


@pytest.mark.parametrize(
    ("calls", "line"),
    [
        ([credit(73_000)], "was refused, and changed nothing. Reason: That is over the limit."),
        ([credit("much")], "A call of credit was refused, and changed nothing."),
        ([credit("much"), credit(5)], None),
        ([credit(73_000), credit(5, "bo")], "over the limit"),
    ],
)
async def test_code_reports_a_refused_write_unless_it_was_put_right(unattended, calls, line):
    turn = await say(unattended, "Credit ann and bo", *calls, "Noted.")
    assert line in turn.answer if line else "refused" not in turn.answer


async def test_the_model_cannot_withdraw_what_is_done_or_someone_elses(office, bank):
    done = await pending(office, credit(730))
    await office.approve(done)
    theirs = (await request(office, user="lisi"))["id"]

    await say(office, "Never mind", [withdraw(done), withdraw(theirs), mail()], "Sorry.")

    too_late, not_theirs, follower = office.model.results[-3:]
    assert "no longer" in too_late["msg"] and "no request" in not_theirs["msg"]
    assert (office.states(), follower["code"], bank.mails) == (["done", "pending"], 412, [])


async def test_a_replacement_needs_no_identity_and_the_old_id_approves_nothing(office, bank):
    ref = await pending(office, credit(730))

    turn = await say(office, "Sorry, to bo", stating(credit(730, "bo"), replace=ref), "Noted.")

    assert [each["id"] for each in turn.approvals] == [f"{ref}.2"]
    with pytest.raises(Conflict):
        await office.approve(ref)
    await office.approve(f"{ref}.2")
    assert [(customer, amount) for _, customer, amount in bank.credits] == [("bo", 730)]


async def test_a_replacement_that_comes_too_late_pays_nothing_more(open_office, bank):
    office = await open_office(bank.agent(credit_policy=SMALL_ONES_PASS))
    await office.approve(ref := await pending(office, credit(730)))

    await say(office, "Sorry, 73", stating(credit(73), replace=ref), "It is too late.")

    assert bank.amounts == [730] and "no longer" in office.model.results[-1]["msg"]


async def test_a_forgotten_replacement_misleads_neither_user_nor_approver(office):
    first = await pending(office, credit(730))

    turn = await say(office, "Sorry, to bo", credit(730, "bo"))

    second = turn.approvals[-1]["id"]
    assert first in turn.answer and second in turn.answer
    assert first in (await office.pause())["action_requests"][0]["description"]
    listed = await office.app.pending(user="wangwu")
    assert [[other["id"] for other in each["others"]] for each in listed] == [[second], [first]]


async def test_a_write_that_a_later_one_may_have_undone_is_refused_aloud(office, bank):
    steps = [mail("Closed"), mail("Open"), mail("Closed")]
    turn = await say(office, "Close, reopen, close", *steps, "Noted.")

    first = office.actions()[0].id
    assert bank.mails == ["Closed", "Open"]
    assert f"handrail_repeat set to {first}" in office.model.results[-1]["msg"]
    assert f"not sent, as it matches request {first}" in turn.answer


async def test_the_model_can_repeat_on_purpose_and_a_retry_of_that_is_no_third(office, bank):
    await say(office, "Mail her", mail("Hello"), "Noted.")
    first = office.actions()[0].id
    again = stating(mail("Hello"), repeat=first)

    turn = await say(office, "Once more", mail("Hello"), again, "Noted.")
    assert f"once more, after request {first}" in turn.answer and "not sent" not in turn.answer
    await say(office, "Did it go?", again, "Noted.")

    assert bank.mails == ["Hello", "Hello"]


async def test_an_equal_call_soon_after_is_never_read_as_a_fresh_done(office, bank):
    await say(office, "Mail her", mail(), "Noted.")

    turn = await say(office, "Mail her", mail(), "Noted.", thread="other")

    assert (len(bank.mails), office.model.results[-1]["data"]["is_new"]) == (1, False)
    assert "Done" not in turn.answer and "not sent" in turn.answer


@pytest.mark.parametrize("between", [[], [mail("Open")]])
async def test_twice_in_one_reply_is_one_request_and_both_are_told(office, bank, between):
    turn = await say(office, "Twice", [mail("Closed"), *between, mail("Closed")], "Noted.")

    assert bank.mails.count("Closed") == 1
    assert "handrail_repeat" in office.model.results[-1]["msg"] and "not sent" in turn.answer


async def test_a_rejected_request_can_be_repeated_but_not_by_its_own_task(office):
    ref = await pending(office, credit(730))
    office.model.will(stating(credit(730), repeat=ref), credit(731), "It was rejected.")
    await office.app.reject(ref, user="wangwu", reason="No")
    assert office.states() == ["rejected"]

    turn = await say(office, "Ask again", stating(credit(730), repeat=ref))

    assert f"once more, after request {ref}" in turn.approvals[-1]["preview"]


async def test_a_task_asked_for_in_two_threads_goes_on_in_the_first(office, bank):
    ref = await pending(office, credit(730))
    assert await pending(office, credit(730), thread="other") == ref

    office.model.will(mail("One"), "Told.", mail("Two"), "Told.")
    await office.approve(ref)
    await office.sweep()

    receipt, elsewhere = await office.said("other")
    assert (bank.mails, (await office.said())[-1]) == (["One"], "Told.")
    assert receipt.startswith("Done") and "another conversation" in elsewhere
    assert await office.pause("other") is None


async def test_a_program_is_refused_an_ambiguous_call_and_can_state_a_repeat(unattended, bank):
    first = await request(unattended)
    retry = await request(unattended)
    await request(unattended, customer="bo")

    assert (retry["id"], retry["is_new"]) == (first["id"], False)
    assert retry["receipt"].startswith("Nothing new was done")
    for amount in (5, 6):
        with pytest.raises(Conflict, match=f"repeat of {first['id']}"):
            await request(unattended, amount)
    repeats = await asyncio.gather(*(request(unattended, repeat=first["id"]) for _ in range(6)))
    assert len({each["id"] for each in repeats}) == 1 and bank.amounts == [5, 5, 5]


async def test_an_older_request_is_not_repeated_while_an_equal_one_is_unknown(unattended, bank):
    def lose_the_connection():
        raise ConnectionResetError

    first = await request(unattended)
    bank.before_write = lose_the_connection
    lost = await request(unattended, key="second")
    bank.before_write = lambda: None

    assert lost["state"] == "unknown"
    with pytest.raises(Conflict, match=f"{lost['id']} has not ended"):
        await request(unattended, repeat=first["id"])
    assert bank.amounts == [5]


async def test_what_is_open_or_for_something_else_cannot_be_repeated(office):
    ref = (await request(office))["id"]
    with pytest.raises(Conflict, match="has not ended"):
        await request(office, repeat=ref)
    await office.approve(ref)

    with pytest.raises(Conflict, match="something else"):
        await request(office, customer="bo", repeat=ref)
    with pytest.raises(Conflict, match="no request"):
        await request(office, user="lisi", repeat=ref)
    assert office.states() == ["done"]


async def test_each_key_is_a_request_of_its_own_and_holds_to_its_arguments(office):
    first, second = [await request(office, key=key) for key in "ab"]
    await office.app.edit(first["id"], user="wangwu", args={"amount": 3})

    assert (second["is_new"], (await request(office, key="a"))["id"]) == (True, f"{first['id']}.2")
    with pytest.raises(Conflict, match="other arguments"):
        await request(office, 6, key="b")
    assert office.states() == ["done", "pending"]


@pytest.mark.parametrize("key", [None, "click"])
@pytest.mark.parametrize("policy", [UNATTENDED, {}])
async def test_a_retry_is_equal_by_value_and_across_a_deploy(open_office, key, policy):
    def before(amount: Decimal):
        pass

    def after(amount: Decimal, notify: bool = True, copies: int = 2):
        pass

    asked = []
    for function, amount in ((before, 40), (before, "40.00"), (after, 40.0)):
        pay = tool(**DESCRIBED, name="pay", preview=lambda: Preview("Pay"))(function)
        office = await open_office(Agent(name="billing", tools=[pay], policy={"pay": policy}))
        asked.append(await office.app.request("pay", {"amount": amount}, user="zhangsan", key=key))

    assert [each["id"] for each in asked] == [asked[0]["id"]] * 3


@pytest.mark.parametrize("stated", [{"fee": "1.50"}, {"fee": 1.5}, {"tags": ["b", "a", "b"]}])
async def test_a_default_in_another_spelling_makes_no_second_write(open_office, stated):
    @tool(**DESCRIBED, preview=lambda: Preview("Pay"))
    def pay(fee: Decimal = Decimal("1.5"), tags: frozenset[str] = frozenset("ab")):
        pass

    office = await open_office(Agent(name="billing", tools=[pay], policy={"pay": UNATTENDED}))
    asked = [await office.app.request("pay", args, user="zhangsan") for args in ({}, stated)]

    assert [each["is_new"] for each in asked] == [True, False]


async def test_agents_that_write_to_different_places_do_not_share_requests(open_office):
    ids = set()
    for name in ("staging", "production"):

        @tool(**DESCRIBED, preview=lambda: Preview("Deploy"), destination=name)
        def deploy():
            pass

        office = await open_office(Agent(name=name, tools=[deploy]))
        ids.add((await office.app.request("deploy", user="zhangsan"))["id"])

    assert len(ids) == 2


def test_a_tool_cannot_take_a_reserved_parameter():
    def pay(handrail_repeat: str):
        pass

    with pytest.raises(SetupError, match="handrail_repeat is taken"):
        tool(**DESCRIBED, preview=lambda: Preview("Pay"))(pay)


async def test_a_call_for_another_destination_neither_joins_nor_corrects_a_request(open_office):
    async def deploying_to(place):
        @tool(**DESCRIBED, preview=lambda: Preview("Deploy"), destination=place, identity=[])
        def deploy(version: int):
            pass

        return (await open_office(Agent(name="ops", tools=[deploy]))).app

    staging, production = await deploying_to("staging"), await deploying_to("production")
    asked = await staging.request("deploy", {"version": 1}, user="zhangsan")

    for version, intent in ((1, {}), (2, {}), (2, {"key": "click", "replace": asked["id"]})):
        with pytest.raises(Conflict, match=f"destination, as request {asked['id']}"):
            await production.request("deploy", {"version": version}, user="zhangsan", **intent)


@pytest.mark.parametrize("before", [credit(730), mail()])
async def test_a_corrected_write_waits_neither_for_itself_nor_for_its_followers(
    open_office, bank, before
):
    office = await open_office(bank.agent(credit_policy=SMALL_ONES_PASS))
    ref = (await say(office, "Credit ann 730, and mail", [credit(730), mail()])).approvals[0]["id"]

    await say(office, "Sorry, 73", [before, stating(credit(73), replace=ref)], "Noted.")

    assert (bank.amounts, office.states()) == ([73], ["done", "stale"])
