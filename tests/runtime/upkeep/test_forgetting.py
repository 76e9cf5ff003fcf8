import asyncio
import subprocess

import pytest

from handrail import Conflict
from handrail.checkpoints import turns
from handrail.runtime.upkeep import retention
from handrail.runtime.upkeep.forgetting import Pruned, erase, prune
from handrail.storage import clock, handovers, health, people
from support.model import ORDER, SECOND, call
from support.postgres import contents
from support.scripted_model import Reply

SECRET = "my-private-words"


def let_days_pass(office, days=100):
    then = clock.now(-days * 86_400)
    office.db.execute("UPDATE threads SET updated_at = ?", then)
    office.db.execute("UPDATE turns SET started_at = ?", then)


def threads_left(office):
    return [row["id"] for row in office.db.rows("SELECT id FROM threads ORDER BY id")]


async def checkpoints_of(office, thread):
    return [state async for state in office.graph.aget_state_history(office.config(thread=thread))]


async def test_old_threads_go_and_their_ledger_audit_and_totals_stay(office):
    await office.approve(await office.request_cancel(thread="old"))
    let_days_pass(office)
    await office.ask("Hello", thread="new")

    assert prune(office.workspace, 90, dry_run=True) == Pruned(removed=1)
    assert threads_left(office) == ["new", "old"]
    assert prune(office.workspace, 90) == Pruned(removed=1)

    assert threads_left(office) == ["new"]
    assert await checkpoints_of(office, "old") == turns.timeline(office.db, "old") == []
    assert (office.states(), len(office.audit(status="OK"))) == (["done"], 1)
    assert health.all_time(office.db, "default").times[health.Measure.TURN]["all"] == 2


async def test_a_thread_that_waits_for_anyone_is_never_pruned(office):
    pending = await office.request_cancel(thread="pending")
    await office.approve(await office.request_cancel(SECOND, thread="owed"))
    office.db.execute("UPDATE action_turns SET owed = 'done' WHERE thread_id = 'owed'")
    turn = await office.ask("Help", thread="handed over")
    zhangsan = people.named(office.db, "zhangsan")
    handovers.file(office.db, zhangsan, turn.thread, turn.trace_id, "unsure", "Help")
    let_days_pass(office)

    assert prune(office.workspace, 90) == Pruned(kept=3)

    assert await office.decide({"type": "approve", "id": pending}, thread="pending") is None
    assert office.refunds() == [SECOND, ORDER]


async def test_a_thread_with_a_turn_running_is_neither_pruned_nor_erased(office):
    await office.ask("Hello")
    let_days_pass(office)
    office.model.will(Reply(content="Late.", delay=120))
    running = asyncio.create_task(office.ask("Again"))
    while len(office.model.requests) < 2:
        await asyncio.sleep(0.02)

    assert prune(office.workspace, 90) == Pruned(kept=1)
    with pytest.raises(Conflict, match="turn running"):
        erase(office.workspace, people.named(office.db, "zhangsan"))

    running.cancel()
    await asyncio.wait([running])


async def test_a_thread_in_use_loses_its_old_checkpoints_and_no_message(office):
    await office.approve(await office.request_cancel())
    for round_ in range(2):
        let_days_pass(office)
        office.model.will(f"Answer {'AB'[round_]}.")
        await office.ask("And?")
        before = (await office.state()).values

        assert prune(office.workspace, 90) == Pruned(compacted=1)

        assert [state.values for state in await checkpoints_of(office, "t")] == [before]
        assert len(turns.timeline(office.db, "t")) == 1

    ref = await office.request_cancel(SECOND, then="Both.")
    await office.decide({"type": "approve", "id": ref})
    said = [text.partition(":")[0] for text in await office.said()]
    assert said == ["Done", "Noted.", "Answer A.", "Answer B.", "Done", "Both."]


async def test_the_next_owner_of_a_pruned_name_gets_nothing_of_the_last(office):
    await office.approve(await office.request_cancel())
    let_days_pass(office)
    prune(office.workspace, 90)
    office.threads.clear()

    office.model.will("Hello.")
    turn = await office.ask("Hello", user="lisi")

    assert (turn.answer, office.actions()[0].thread_id) == ("Hello.", "")
    assert ORDER not in str((await office.state()).values)


async def test_erasing_leaves_no_byte_of_what_one_person_said(office):
    office.model.will(call("cancel_order", order_no=ORDER), "Noted.")
    turn = await office.ask(f"Cancel {ORDER}, {SECRET}")
    zhangsan, wangwu = (people.named(office.db, name) for name in ("zhangsan", "wangwu"))
    ticket = handovers.file(office.db, zhangsan, "t", turn.trace_id, "unsure", SECRET)["number"]
    ref = turn.approvals[0]["id"]
    await office.ask("Mine stays", user="lisi", thread="lisi's")

    with pytest.raises(Conflict, match=f"{ref}, {ticket}"):
        erase(office.workspace, zhangsan)
    await office.approve(ref)
    handovers.close(office.db, wangwu, ticket, "")
    assert SECRET.encode() in everything_stored(office)
    assert erase(office.workspace, zhangsan) == 1

    assert SECRET.encode() not in everything_stored(office)
    assert (await office.said("lisi's"), office.states()) == (["Noted."], ["done"])


def everything_stored(office):
    if office.workspace.settings.postgres_url:
        return contents(office.workspace.settings.postgres_url)
    # In another process, since closing a file here would drop SQLite's locks on it.
    return subprocess.check_output(["cat", *office.workspace.home.glob("*.db*")])


async def test_someone_who_has_left_can_be_named(office):
    office.db.execute("UPDATE people SET active = 0 WHERE user_id = 'lisi'")
    assert retention.anyone_named(office.db, "default/lisi").user_id == "lisi"
