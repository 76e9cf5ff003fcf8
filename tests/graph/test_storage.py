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
