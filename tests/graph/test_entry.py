"""A run's way in and out: its lease, its checkpoints and its record."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from typing import Annotated

import pytest
from pydantic import AfterValidator

from handrail import Agent, tool
from handrail.checkpoints import turns
from handrail.checkpoints.errors import StorageError
from handrail.tools import executor as threads
from support.model import call
from support.shop import DESCRIBED

REFUSE = "CREATE TRIGGER refuse BEFORE INSERT ON checkpoints BEGIN SELECT RAISE(FAIL, 'no'); END"


def leases(office):
    return office.db.rows("SELECT id FROM threads WHERE lease_id IS NOT NULL")


def record_of(office):
    return [(turn["question"], turn["status"]) for turn in turns.timeline(office.db, "t")]


def in_checkpoints(office, sql):
    with closing(sqlite3.connect(office.workspace.home / "threads.db")) as saved:
        return saved.execute(sql).fetchall()


async def test_a_save_that_fails_half_way_keeps_nothing_and_the_receipt_stays_owed(open_office):
    office = await open_office(database_url=None)
    request = await office.request_cancel()
    writes = in_checkpoints(office, "SELECT * FROM writes")

    in_checkpoints(office, REFUSE)  # a run's messages are saved first, and its checkpoint last
    await office.approve(request)
    with pytest.raises(StorageError, match=r"threads\.db"):
        await office.ask("Hello?")

    assert in_checkpoints(office, "SELECT * FROM writes") == writes
    assert (office.states(), leases(office)) == (["done"], [])
    assert office.db.value("SELECT owed FROM action_turns") is not None
    in_checkpoints(office, "DROP TRIGGER refuse")
    assert request in (await office.ask("Hello?")).answer


async def test_a_disk_too_full_for_the_checkpoint_is_named(open_office):
    office = await open_office(database_url=None)
    saved = office.graph.checkpointer.conn

    saved.execute("PRAGMA max_page_count = 1").fetchall()  # no page more than it has
    with pytest.raises(StorageError, match=r"threads\.db: the disk is full\. Free some space"):
        await office.ask("张三" * 2000)

    saved.execute("PRAGMA max_page_count = 100000").fetchall()
    assert leases(office) == []


async def test_a_run_cancelled_on_its_way_in_leaves_no_lease_behind(office):
    arrived, may_go_on = threading.Event(), threading.Event()
    services = office.graph.services

    def slow_services():
        arrived.set()
        may_go_on.wait()
        return services()

    graph = office.graph.copy({"services": slow_services})
    run = asyncio.create_task(graph.ainvoke({"messages": ["Hello?"]}, office.config()))
    await asyncio.to_thread(arrived.wait)
    run.cancel()
    await asyncio.wait([run])
    may_go_on.set()
    while threads._unfinished:
        await asyncio.sleep(0.01)

    assert office.db.rows("SELECT id FROM threads") == [{"id": "t"}]
    assert (leases(office), record_of(office)) == ([], [])


async def test_a_caller_that_asks_for_every_step_to_be_saved_can_read_each_at_once(office):
    saved = []
    steps = office.graph.astream({"messages": ["Hi."]}, office.config(), durability="sync")
    async for _ in steps:
        saved.append(
            len([state async for state in office.graph.aget_state_history(office.config())])
        )
    assert 0 < saved[0] < saved[-1]


async def test_a_turn_replayed_from_its_start_is_recorded_with_its_question(office):
    await office.graph.ainvoke({"messages": ["Hi."]}, office.config(), durability="sync")
    history = office.graph.aget_state_history(office.config())
    [start] = [state.config["configurable"] async for state in history if "intake" in state.next]

    await office.graph.ainvoke(None, office.config(checkpoint_id=start["checkpoint_id"]))

    assert record_of(office) == [("Hi.", "answered")] * 2


async def test_a_message_that_is_sent_again_is_no_second_turn(office):
    for _ in range(2):
        message = {"role": "user", "content": "Hi.", "id": "first"}
        await office.graph.ainvoke({"messages": [message]}, office.config())
    assert record_of(office) == [("Hi.", "answered")]


async def test_a_turn_held_at_a_breakpoint_is_recorded_once(office):
    await office.graph.ainvoke({"messages": ["Hi."]}, office.config(), interrupt_before=["intake"])
    await office.graph.ainvoke(None, office.config())
    assert record_of(office) == [("Hi.", "answered")]


async def test_the_recorded_question_is_the_one_that_was_answered(office):
    first = {"role": "user", "content": "One.", "id": "first"}
    await office.graph.ainvoke({"messages": [first]}, office.config())
    await office.graph.ainvoke({"messages": ["Two."]}, office.config(), interrupt_before=["intake"])

    await office.graph.ainvoke({"messages": [{**first, "content": "Edited."}]}, office.config())

    assert record_of(office) == [("One.", "answered"), ("Two.", "answered")]


async def test_half_a_character_in_the_prompt_costs_no_answer(open_office):
    office = await open_office(
        Agent(name="cafe", tools=[], prompt="You run a caf\udce9."), stream=False
    )
    assert (await office.ask("Hi.")).answer == "Hello."


async def test_an_authors_validator_may_block(open_office, model):
    ran_in = set()

    def look_up(name):
        ran_in.add(threading.current_thread())
        return name

    @tool(**DESCRIBED)
    def greet(names: Annotated[list[Annotated[str, AfterValidator(look_up)]], "Whom."]):
        return {"greeted": names}

    office = await open_office(Agent(name="greeter", tools=[greet]))
    model.will(call("greet", names=["Ann"]), "Hello, Ann.")
    await office.ask("Greet Ann.")

    assert model.results[0]["data"] == {"greeted": ["Ann"]}
    assert ran_in and threading.current_thread() not in ran_in
