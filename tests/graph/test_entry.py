"""A run's way in and out: its lease, its checkpoints and its record."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from typing import Annotated

import pytest
from langchain_core.tracers.context import collect_runs
from langgraph.types import Command
from pydantic import AfterValidator

from handrail import Agent, Conflict, NotAllowed, tool
from handrail.checkpoints import turns
from handrail.graph.journal import Journal
from handrail.prompts import say
from handrail.runtime.settings import Settings
from handrail.runtime.unattended import ask_model
from handrail.storage.errors import StorageError
from support.bank import mail
from support.leases import saves_after_losing_its_lease
from support.model import call
from support.scripted_model import Reply
from support.services import wait_until
from support.shop import DESCRIBED

REFUSE = "CREATE TRIGGER refuse BEFORE INSERT ON checkpoints BEGIN SELECT RAISE(FAIL, 'no'); END"


def leases(office):
    return office.db.rows("SELECT id FROM threads WHERE lease_id IS NOT NULL")


def record_of(office):
    return [(turn["question"], turn["status"]) for turn in turns.timeline(office.db, "t")]


def stops(office):
    return [turn["stop_reason"] for turn in turns.timeline(office.db, "t")]


def in_checkpoints(office, sql):
    with closing(sqlite3.connect(office.workspace.home / "threads.db")) as saved:
        return saved.execute(sql).fetchall()


async def test_a_turn_that_cannot_be_saved_is_ended_later_and_no_receipt_is_lost(open_office):
    office = await open_office(database_url=None)
    request = await office.request_cancel()

    writes = in_checkpoints(office, "SELECT * FROM writes")
    in_checkpoints(office, REFUSE)
    await office.approve(request)
    with pytest.raises(StorageError, match=r"threads\.db"):
        await office.ask("Hello?")

    assert (office.states(), leases(office)) == (["done"], [])
    assert in_checkpoints(office, "SELECT * FROM writes") == writes  # a run is saved whole or not
    assert office.db.value("SELECT owed FROM action_turns") is not None
    in_checkpoints(office, "DROP TRIGGER refuse")
    await office.sweep()
    assert sum(request in text for text in await office.said()) == 1
    assert stops(office)[-1] == "interrupted"


@pytest.mark.parametrize("who_ends_it", ["sweeper", "next turn"])
async def test_a_killed_turn_ends_with_a_message_and_a_stop_reason(office, terminal, who_ends_it):
    office.model.will(Reply(content="Too late.", delay=30))
    asking = terminal.start("ask", "Where is it?", "--user", "zhangsan", "--thread", "t")
    await asyncio.to_thread(wait_until, lambda: office.model.requests, "the model's request")
    asking.kill()
    asking.communicate()

    office.model.will("Hello.")
    if who_ends_it == "sweeper":
        await office.sweep()
    await office.ask("Hi.")

    texts = [message.text for message in (await office.state()).values["messages"]]
    assert texts == ["Where is it?", say("en", "stop.interrupted"), "Hi.", "Hello."]
    assert stops(office) == ["interrupted", "answered"]


async def test_a_cancelled_turn_ends_with_a_message_and_a_stop_reason(office):
    office.model.will(call("get_my_expense_quota"), Reply(content="Too late.", delay=30))
    asking = asyncio.create_task(office.ask("My quota?"))
    await asyncio.to_thread(wait_until, lambda: office.model.requests[1:], "the second request")

    asking.cancel()
    await asyncio.wait([asking])

    [said] = await office.said()
    assert said == say("en", "stop.cancelled")
    assert (stops(office), leases(office)) == (["cancelled"], [])
    assert [m.text for m in (await office.state()).values["messages"]].count("My quota?") == 1


async def test_a_turn_cancelled_in_its_last_step_ends_at_once(office, monkeypatch):
    add = Journal.add

    def add_and_cancel(journal, before, step):
        add(journal, before, step)
        if step.turn.status == "answered" and not asking.done():
            asking.cancel()

    monkeypatch.setattr(Journal, "add", add_and_cancel)
    asking = asyncio.create_task(office.ask("Hi."))
    await asyncio.wait([asking])

    assert (await office.said(), stops(office)) == ([say("en", "stop.cancelled")], ["cancelled"])


async def test_a_lease_cannot_be_lost_between_its_check_and_the_save(office):
    office.model.will(Reply(content="First.", delay=0.5))
    loop = asyncio.get_running_loop()

    def start():
        return asyncio.run_coroutine_threadsafe(office.ask("One?"), loop)

    race = (office.workspace, office.model, "t", start)
    assert not await asyncio.to_thread(saves_after_losing_its_lease, *race)
    office.db.execute("UPDATE threads SET lease_id = NULL")


async def test_a_run_that_lost_its_lease_saves_nothing_over_the_newer_one(open_office, model):
    may_end = threading.Event()

    @tool(**DESCRIBED)
    def ponder():
        return may_end.wait()

    office = await open_office(Agent(name="thinker", tools=[ponder]))
    model.will(call("ponder"), "Second.", "First.")
    slow = asyncio.create_task(office.ask("One?"))
    await asyncio.to_thread(wait_until, lambda: model.requests, "the first request")
    office.db.execute("UPDATE threads SET lease_until = '2000'")
    await office.ask("Two?")

    may_end.set()
    with pytest.raises(Conflict, match="not saved"):
        await slow

    assert (await office.said())[-1] == "Second."
    assert stops(office) == ["interrupted", "answered"]


async def test_a_colleague_gets_none_of_a_threads_messages(office):
    await office.request_cancel()
    modes = ["values", "updates", "messages", "custom", "debug"]

    with pytest.raises(NotAllowed):
        await office.graph.ainvoke({"messages": []}, office.config("lisi"))
    for user in ("lisi", "wangwu"):
        resume = Command(resume={"decisions": [{"type": "approve"}]})
        assert [
            e async for e in office.graph.astream(resume, office.config(user), stream_mode=modes)
        ] == []

    assert office.states() == ["done"]


async def test_a_model_request_is_shown_to_tracers(office):
    events = office.graph.astream_events({"messages": ["Hi."]}, office.config())
    ends = [event async for event in events if event["event"] == "on_chat_model_end"]
    assert [event["data"]["output"].text for event in ends] == ["Hello."]


async def test_a_model_request_outside_a_graph_is_shown_to_tracers(model):
    settings = Settings.load(model="scripted", base_url=model.url)
    with collect_runs() as tracer:
        await ask_model(settings, "scripted", [{"role": "user", "content": "Hi."}], settings.prices)
    assert [run.name for run in tracer.traced_runs] == ["scripted"]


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
    await asyncio.to_thread(wait_until, lambda: office.db.rows("SELECT id FROM threads"), "it")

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


@pytest.mark.parametrize("message_id", ["first", "user_1"])
async def test_a_message_that_is_sent_again_is_no_second_turn(office, message_id):
    for _ in range(2):
        message = {"role": "user", "content": "Hi.", "id": message_id}
        await office.graph.ainvoke({"messages": [message]}, office.config())
    with pytest.raises(Conflict):
        await office.graph.ainvoke({"messages": [message | {"content": "Bye."}]}, office.config())
    assert record_of(office) == [("Hi.", "answered")]


async def test_a_turn_held_at_a_breakpoint_is_recorded_once(office):
    await office.graph.ainvoke({"messages": ["Hi."]}, office.config(), interrupt_before=["intake"])
    await office.graph.ainvoke(None, office.config())
    assert record_of(office) == [("Hi.", "answered")]


async def test_the_recorded_question_is_the_one_that_was_answered(office):
    first = {"role": "user", "content": "One.", "id": "first"}
    await office.graph.ainvoke({"messages": [first]}, office.config())
    await office.graph.ainvoke({"messages": ["Two."]}, office.config(), interrupt_before=["intake"])

    with pytest.raises(Conflict, match="has that id"):
        await office.graph.ainvoke({"messages": [{**first, "content": "Edited."}]}, office.config())
    await office.graph.ainvoke({"messages": [first]}, office.config())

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


@pytest.mark.parametrize(
    ("retried", "lines"),
    [
        ([[mail("a"), mail("b"), mail("c")]], 0),
        ([mail("a"), mail("b"), mail("c")], 0),
        ([[mail("a"), mail("b"), mail("c")], mail("a")], 1),
    ],
    ids=["in one reply", "one by one", "and one of them again"],
)
async def test_a_retried_turn_repeats_no_write_and_reports_only_calls_that_are_further(
    open_office, bank, retried, lines
):
    office = await open_office(bank.agent(), database_url=None)

    async def run():
        await office.graph.ainvoke({"messages": ["Mail them"]}, office.config(run_id="tried twice"))

    office.model.will([mail("a"), mail("b")], "Lost.")
    in_checkpoints(office, REFUSE)
    with pytest.raises(StorageError):
        await run()
    in_checkpoints(office, "DROP TRIGGER refuse")
    office.model.will(*retried, "Sent.")
    await run()

    *receipts, answer = await office.said()
    assert (bank.mails, [text[:4] for text in receipts]) == (["a", "b", "c"], ["Done"] * 3)
    assert (answer[:5], answer.count("A further call")) == ("Sent.", lines)
