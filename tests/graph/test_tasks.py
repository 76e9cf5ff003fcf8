"""Tasks of several steps and many items, on a system that is someone else's."""

import pytest

from handrail import Conflict
from handrail.checkpoints import turns
from support.bank import credit, mail
from support.model import call

TASK = "Credit 730 to ann, then tell her"


@pytest.fixture
async def office(open_office, bank):
    return await open_office(bank.agent())


async def start(office, *replies, text=TASK):
    office.model.will(*replies)
    turn = await office.ask(text)
    return [request["id"] for request in turn.approvals]


async def chat(office, text):
    office.model.will("All right.")
    await office.ask(text)


@pytest.mark.parametrize(
    ("verb", "more", "is_sent"),
    [
        ("approve", {}, True),
        ("reject", {"reason": "No"}, False),
        ("edit", {"args": {"amount": 7}}, False),
    ],
)
async def test_a_write_that_needs_no_approval_waits_for_those_before_it(
    office, bank, verb, more, is_sent
):
    ref, _ = await start(office, [credit(730), mail()], "Noted.")
    await office.sweep()
    assert bank.mails == []
    assert [request["id"] for request in (await office.pause())["action_requests"]] == [ref]

    await getattr(office.app, verb)(ref, user="wangwu", **more)

    assert len(bank.mails) == is_sent
    assert office.states()[1] == ("done" if is_sent else "stale")
    assert (await office.said())[-1] == "Noted."


async def test_a_bare_resume_decides_what_is_shown_and_the_rest_follows(office, bank):
    await start(office, [credit(730), mail()], "Noted.")
    assert await office.decide({"type": "approve"}) is None
    assert (bank.amounts, len(bank.mails)) == ([730], 1)


async def test_a_write_that_needs_no_approval_does_not_follow_a_refused_one(office, bank):
    assert await start(office, [credit(73_000), mail()], "It is over the limit.") == []
    assert (bank.mails, office.model.results[-1]["code"]) == ([], 412)


async def test_the_second_step_follows_the_approval_though_the_user_has_chatted(office, bank):
    [ref] = await start(office, credit(730))
    await chat(office, "thanks")

    office.model.will(mail("Your booking is B7001."), "She has been told.")
    await office.approve(ref)

    assert bank.mails == ["Your booking is B7001."]
    heard = [message["content"] for message in office.model.requests[-2]["messages"]]
    assert "thanks" in heard and "B7001" in heard[-2] and TASK in heard[-1]
    assert (await office.said())[-1] == "She has been told."
    recorded = [(turn["status"], turn["rounds"]) for turn in turns.timeline(office.db, "t")]
    assert recorded == [("answered", 3), ("answered", 1)]


async def test_a_task_that_goes_on_cannot_do_a_step_again(office, bank):
    [ref] = await start(office, credit(730))
    await chat(office, "thanks")

    office.model.will(credit(730), "It went through.")
    await office.approve(ref)

    assert (office.states(), bank.amounts) == (["done"], [730])


async def test_a_task_that_used_its_rounds_goes_on_with_fresh_ones(open_office, bank):
    office = await open_office(bank.agent(), max_rounds=2)
    [ref] = await start(office, call("balance", customer="ann"), credit(730), mail(), "All done.")

    await office.approve(ref)

    assert (len(bank.mails), (await office.said())[-1]) == (1, "All done.")


async def test_writes_that_need_no_approval_earn_no_fresh_budget(office):
    office.model.will(*(mail(f"Hello {name}") for name in "abcdefgh"))
    assert (await office.ask("Mail them all")).stop_reason == "round_limit"


async def test_twenty_writes_share_one_pause_and_each_has_its_outcome(office, bank):
    office.model.will([credit(5, f"c{letter}") for letter in "abcdefghijklmnopqrst"], "Noted.")
    turn = await office.ask("Credit 5 to each of these twenty")
    first, *rest = [request["id"] for request in turn.approvals]
    assert turn.answer.startswith("20 requests: 20 waiting.\n- Waiting for approval")
    assert len((await office.pause())["action_requests"]) == 20

    await office.app.reject_many([first], user="wangwu", reason="Not this one")
    outcomes = await office.app.approve_many([first, "A-NONE", *rest], user="wangwu")

    assert [(each["ok"], each["state"]) for each in outcomes] == [
        (False, "rejected"),
        (False, None),
        *[(True, "done")] * 19,
    ]
    assert (len(bank.credits), len(office.model.requests)) == (19, 2)
    assert (await office.said())[-2:] == ["20 requests: 19 done, 1 rejected.", "Noted."]


async def test_a_reply_with_more_writes_than_the_limit_proposes_none(office):
    office.model.will([credit(5, f"c{number}") for number in range(51)])
    turn = await office.ask("Credit 5 to everyone")
    assert (turn.stop_reason, office.actions(), "50" in turn.answer) == ("write_limit", [], True)


@pytest.mark.parametrize("down_for", ["preview", "write", "deps"])
async def test_an_approval_is_kept_while_the_system_is_down(office, bank, down_for):
    ref, _ = await start(office, [credit(730), mail()], "Noted.")
    bank.down_for = {down_for}

    turn = await office.approve(ref)
    await office.sweep()

    assert (turn.status, turn.stop_reason) == ("paused", "awaiting_system")
    assert (await office.said()) == [turn.answer] and "will be tried again" in turn.answer
    assert (office.states(), bank.mails) == (["approved"] * 2, [])

    bank.down_for = set()
    await office.sweep()
    assert (bank.amounts, len(bank.mails), (await office.said())[-1]) == ([730], 1, "Noted.")


@pytest.mark.parametrize("ending", ["failed", "withdrawn"])
async def test_a_request_that_waits_for_its_system_ends_at_its_deadline_or_when_withdrawn(
    office, bank, ending
):
    [ref] = await start(office, credit(730), "Noted.")
    bank.down_for = {"write"}
    await office.approve(ref)
    with pytest.raises(Conflict, match="already approved"):
        await office.approve(ref, user="zhaoliu")

    bank.down_for = set()
    if ending == "failed":
        office.pass_deadlines()
    else:
        await office.app.withdraw(ref, user="zhangsan")
    await office.sweep()

    assert (office.states(), bank.credits) == ([ending], [])


async def test_calls_use_the_requesters_credential_which_is_kept_nowhere(open_office, bank, caplog):
    caplog.set_level("DEBUG", "handrail")
    asking, approving = [await open_office(bank.agent(), log_payloads=True) for _ in range(2)]
    [ref] = await start(asking, call("balance", customer="ann"), credit(730), "Noted.")

    await approving.approve(ref)

    assert bank.signed_by == ["secret-of-zhangsan"] * 2
    stored = b"".join(path.read_bytes() for path in asking.app.home.glob("*.db*"))
    logged = [vars(record) for record in caplog.records]
    assert "secret-of" not in f"{stored}{logged}{asking.model.requests}"


async def test_a_record_that_changes_between_the_check_and_the_write_makes_it_stale(office, bank):
    [ref] = await start(office, credit(730), "Noted.")
    bank.before_write = lambda: setattr(bank, "version", 2)

    await office.approve(ref)

    assert (office.states(), bank.credits) == (["stale"], [])


@pytest.mark.parametrize(
    ("second_try", "sent", "stop_reason"),
    [
        ("We owe you $730.", ["We owe you $730."], "answered"),
        ("We owe you $998.", [], "unsupported_figure"),
    ],
)
async def test_an_invented_figure_in_a_write_that_nobody_reads_is_stopped(
    office, bank, second_try, sent, stop_reason
):
    office.model.will(mail("We owe you $999."), mail(second_try), "She knows.")

    turn = await office.ask("Tell ann that we owe her $730")

    assert (bank.mails, turn.stop_reason) == (sent, stop_reason)
