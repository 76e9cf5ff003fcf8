"""Races and kills, with real processes; and writes that fail or hang half way."""

import asyncio
import signal

import pytest

from handrail import Conflict, NotAllowed
from handrail.approvals.execute import advance
from handrail.tools.executor import off_loop
from support import shop
from support.model import ORDER, call, cancel
from support.scripted_model import Reply


@pytest.fixture
async def store(open_office):
    return await open_office(shop.SPEC, tool_timeout=0.4, model_timeout=100)


async def request(store, tool, item="tea"):
    store.model.will(call(tool, item=item), "Noted.")
    turn = await store.ask(f"Buy {item}")
    return turn.approvals[-1]["id"]


def purchases(store):
    return [row["item"] for row in store.db.rows("SELECT item FROM purchases")]


def approve_and_die(terminal, ref, point):
    done = terminal.run("approvals", "approve", ref, "--user", "wangwu", SHOP_FAULT=point)
    assert done.returncode == -signal.SIGKILL, done.stderr


async def test_approvals_from_several_processes_at_once_have_one_effect(office, terminal):
    ref = await office.request_cancel()

    approvers = ["wangwu", "zhaoliu", "wangwu"]
    racers = [terminal.start("approvals", "approve", ref, "--user", user) for user in approvers]
    outputs = [racer.communicate() for racer in racers]

    assert sorted(racer.returncode for racer in racers) == [0, 1, 1]
    assert office.refunds() == [ORDER]
    [action] = office.actions()
    for stdout, stderr in outputs:
        assert f"by {action.decided_by}" in stdout + stderr
    assert [text.startswith("Done") for text in await office.said()] == [True, False]


async def test_many_approvals_in_one_process_have_one_effect(office):
    ref = await office.request_cancel()

    racers = [office.approve(ref, user) for user in ["wangwu", "zhaoliu"] * 8]
    outcomes = await asyncio.gather(*racers, return_exceptions=True)

    assert sum(isinstance(outcome, Conflict) for outcome in outcomes) == 15
    assert (office.refunds(), len(office.audit())) == ([ORDER], 1)


async def test_two_threads_asking_at_once_share_one_request(office):
    office.model.will(cancel())

    turns = await asyncio.gather(*(office.ask(f"Cancel {ORDER}", thread=name) for name in "abcd"))

    assert len({turn.approvals[0]["id"] for turn in turns}) == len(office.actions()) == 1


async def test_two_turns_at_once_on_one_thread_lose_no_answer(office):
    office.model.will(Reply(content="First.", delay=0.3), "Second.")

    await asyncio.gather(office.ask("One"), office.ask("Two"))

    assert await office.said() == ["First.", "Second."]


@pytest.mark.parametrize("point", ["preview", "after the effect"])
async def test_a_write_to_our_database_happens_once_across_a_kill(store, terminal, point):
    ref = await request(store, "buy_here")
    approve_and_die(terminal, ref, point)
    assert (purchases(store), store.states()) == ([], ["approved"])

    store.model.will("Yes.")
    turn = await store.ask("Any news?")

    assert purchases(store) == ["tea", "receipt for tea"]
    assert turn.answer.startswith("Done: Buy tea")


async def test_a_kill_after_the_write_costs_neither_the_receipt_nor_the_thread(office, terminal):
    ref = await office.request_cancel(then=Reply(content="Late.", delay=60))
    process = terminal.start("approvals", "approve", ref, "--user", "wangwu")
    while len(office.model.requests) < 2 and process.poll() is None:
        await asyncio.sleep(0.05)
    process.kill()  # while it holds the thread's lease
    process.communicate()

    office.model.will("Noted.")
    with pytest.raises(Conflict, match="wangwu"):
        await office.approve(ref)

    assert office.refunds() == [ORDER]
    assert [text.startswith("Done") for text in await office.said()] == [True, False]


async def test_a_write_elsewhere_is_unknown_after_a_kill_until_a_person_settles_it(store, terminal):
    ref = await request(store, "buy_outside")
    approve_and_die(terminal, ref, "after the effect")

    store.model.will(call("buy_outside", item="tea"), "Nobody knows yet.")
    turn = await store.ask("Buy tea, again")
    assert turn.answer.startswith("Outcome unknown")
    assert [approval["id"] for approval in turn.approvals] == [ref]

    with pytest.raises(NotAllowed):
        await store.app.settle(ref, user="zhangsan", happened=False)
    store.model.will("Good.")
    await store.app.settle(ref, user="wangwu", happened=True)
    assert shop.sent(terminal.home) == [ref]
    assert (await store.said())[-2].startswith("Done")
    assert [row["status"] for row in store.audit()] == ["SYS_FAIL", "OK"]


async def test_a_reconcile_hook_says_no_only_once_nothing_can_be_on_its_way(store, terminal):
    ref = await request(store, "buy_tracked")
    approve_and_die(terminal, ref, "before the effect")

    await store.ask("Any news?")
    assert store.states() == ["unknown"]

    store.pass_deadlines()
    turn = await store.ask("And now?")
    assert (store.states(), shop.sent(terminal.home)) == (["failed"], [])
    assert "no record" in turn.answer


@pytest.mark.parametrize("item", ["slow", "hung", "broken", "exits", "sold out"])
async def test_a_write_to_our_database_that_fails_leaves_nothing(store, item):
    receipt = await store.approve(await request(store, "buy_here", item))
    await asyncio.sleep(0.4 if item == "slow" else 0)  # it wakes, and tries to go on writing

    assert (purchases(store), store.states()) == ([], ["failed"])
    assert receipt.answer.startswith("Failed")
    assert shop.SECRET not in receipt.answer + store.model.heard


@pytest.mark.parametrize(
    ("tool", "item", "state", "times_sent"),
    [
        ("buy_outside", "tea", "done", 1),
        ("buy_outside", "sold out", "failed", 0),
        ("buy_outside", "hung", "unknown", 1),
        ("buy_outside", "broken", "unknown", 1),
        ("buy_tracked", "hung", "done", 1),
    ],
)
async def test_a_write_elsewhere_is_never_retried(store, tool, item, state, times_sent):
    ref = await request(store, tool, item)

    await store.approve(ref)
    await store.ask("Well?")

    assert (store.states(), shop.sent(store.workspace.home)) == ([state], [ref] * times_sent)


def test_the_process_exits_though_its_tools_hang(terminal, model):
    model.will([call("look", item="hung"), call("peek", item="hung")], "They are down.")

    [turn] = terminal.json(
        "ask", "Look", "--user", "lisi", "--agent", shop.SPEC, HANDRAIL_TOOL_TIMEOUT="0.2"
    )

    assert turn["answer"] == "They are down."
    assert [result["code"] for result in model.results] == [503, 503]


async def test_a_write_to_another_system_is_not_sent_once_its_facts_have_changed(
    store, monkeypatch
):
    ref = await request(store, "buy_outside")
    monkeypatch.setenv("SHOP_PRICE", "99.00")

    await store.approve(ref)

    assert (store.states(), shop.sent(store.app.home)) == (["stale"], [])


@pytest.mark.parametrize("tool", ["buy_here", "buy_outside"])
async def test_of_two_workers_that_both_read_approved_only_one_runs_it(store, tool):
    await request(store, tool)
    store.db.execute(
        "UPDATE actions SET state = 'approved', decided_by = 'wangwu', votes = ?", '["wangwu"]'
    )
    [as_both_read_it], host = store.actions(), store.workspace.host

    for _ in range(2):
        assert (await off_loop(advance, host, as_both_read_it)).state == "done"

    assert purchases(store).count("tea") + len(shop.sent(store.app.home)) == 1
