import sqlite3
from contextlib import closing

from support.model import call


async def test_a_thread_takes_no_more_room_for_a_late_turn_than_for_an_early_one(open_office):
    office = await open_office(database_url=None)

    async def stored_after(turns):
        for _ in range(turns):
            office.model.will(call("get_my_expense_quota"), "1,237.00 CNY is left.")
            await office.ask("How much quota is left?")
        with closing(sqlite3.connect(office.workspace.home / "threads.db")) as saved:
            sql = "SELECT SUM(LENGTH(checkpoint)) + (SELECT SUM(LENGTH(value)) FROM writes)"
            return saved.execute(f"{sql} FROM checkpoints").fetchone()[0]

    assert await stored_after(10) * 3.1 > await stored_after(20)


async def test_a_thread_reads_the_same_whichever_process_wrote_its_turns(open_office):
    here, elsewhere = await open_office(), await open_office()
    writers = [here, here, here, elsewhere, here, elsewhere, elsewhere, here, here]
    answers = [f"Answer {letter}." for letter in "abcdefghi"]

    for count, (office, answer) in enumerate(zip(writers, answers, strict=True), 1):
        office.model.will(answer)
        await office.ask("Go on.")
        assert await here.said() == answers[:count]

    assert await (await open_office()).said() == answers


async def test_a_fork_holds_nothing_that_was_said_after_it(office):
    office.model.will("First.")
    await office.ask("Go on.")
    at = (await office.state()).config["configurable"]["checkpoint_id"]
    office.model.will("Abandoned.")
    await office.ask("Go on.")

    office.model.will("Instead.")
    await office.graph.ainvoke({"messages": ["Again."]}, office.config(checkpoint_id=at))

    assert await office.said() == ["First.", "Instead."]
