"""Each layer of routing, seen in the tools that the provider is sent."""

import json
from dataclasses import replace
from datetime import UTC

import pytest

from handrail import Agent, Limits, tool
from handrail.checkpoints import turns
from handrail.storage import health
from support.embedders import TopicEmbedder
from support.model import call


def reader(name, use_when, **options):
    @tool(
        name=name, use_when=use_when, not_when="Never.", returns="Yes.", requires="No.", **options
    )
    def read() -> str:
        return f"{name} ran"

    return read


TOOLS = [
    reader("unlock_door", "Someone is shut out.", group="building", keywords=["door", "门禁"]),
    reader("book_desk", "A seat is wanted.", group="building"),
    reader("read_payslip", "Wages are in question.", group="pay", helpers=["find_colleague"]),
    reader("list_salaries", "Everyone's wages.", group="pay", keywords=["pay"], roles=["manager"]),
    reader("find_colleague", "A name needs an id.", helpers=["list_sites"]),
    reader("list_sites", "Offices are wanted."),
    reader("lunch_menu", "Somebody is hungry.", examples={"今天食堂吃什么": {}}),
    reader("reserve_room", "A trip needs lodging for a night."),
    reader("shuttle_times", "The bus timetable is wanted."),
]
EVERYONES = {tool.name for tool in TOOLS} - {"list_salaries"}
BUILDING = {"unlock_door", "book_desk"}


def campus(top=2):
    return Agent(
        name="campus",
        tools=TOOLS,
        general_tools=[],
        pages={"facilities": ["building"], "travel": ["reserve_room", "shuttle_times"]},
        limits=Limits(tools_offered=top),
    )


@pytest.fixture
async def office(open_office):
    return await open_office(campus())


async def offered_for(office, question, **options):
    await office.ask(question, **options)
    return set(office.model.offered) - {"more_tools", "handrail_withdraw"}


def use_embedder(office, embedder):
    office.workspace._embedder = embedder
    office.workspace._services.clear()


async def test_a_few_tools_are_all_offered_with_no_way_to_ask_for_more(open_office):
    office = await open_office(campus(top=10))
    await office.ask("Hello")
    assert set(office.model.offered) == EVERYONES


async def test_a_role_is_the_one_layer_that_nothing_widens(office):
    assert "list_salaries" in await offered_for(office, "pay", user="wangwu", thread="boss")

    office.model.will(call("more_tools", need="everyone's wages"), call("list_salaries"), "No.")
    await office.ask("pay")

    assert "list_salaries" not in json.dumps([r["tools"] for r in office.model.requests[1:]])
    assert office.audit(tool="list_salaries")[0]["status"] == "DENIED"


@pytest.mark.parametrize(
    ("page", "tools"), [("facilities", BUILDING), ("travel", {"reserve_room", "shuttle_times"})]
)
async def test_a_page_narrows_to_its_groups_or_tools(office, page, tools):
    assert await offered_for(office, "Hello", page=page) == tools


async def test_a_page_that_the_agent_does_not_know_narrows_nothing(office):
    assert "lunch_menu" in await offered_for(office, "I'm hungry", page="canteen")


@pytest.mark.parametrize("question", ["The DOORS won't open", "我的门禁坏了"])
async def test_a_keyword_brings_its_whole_group_even_from_another_page(office, question):
    assert await offered_for(office, question, page="travel") == BUILDING


async def test_a_keyword_inside_another_word_is_no_hit(office):
    assert not BUILDING & await offered_for(office, "Any outdoor lodging?", page="travel")
    assert await offered_for(office, "Any lodging by the door?", page="travel") >= BUILDING


async def test_a_misleading_keyword_does_not_hide_the_best_ranked_tool(office):
    offered = await offered_for(office, "When is the bus to the front door?")
    assert offered == {*BUILDING, "shuttle_times"}


@pytest.mark.parametrize(
    ("question", "tool"), [("Show the timetables", "shuttle_times"), ("食堂开了吗", "lunch_menu")]
)
async def test_ranking_reads_descriptions_and_examples(office, question, tool):
    offered = await offered_for(office, question)
    assert tool in offered
    assert len(offered) == 2


async def test_embeddings_find_a_tool_that_shares_no_word_and_are_kept_on_disk(office):
    assert "reserve_room" not in await offered_for(office, "any hotel", thread="by words")

    use_embedder(office, TopicEmbedder())
    assert "reserve_room" in await offered_for(office, "any hotel", thread="by meaning")

    use_embedder(office, after_restart := TopicEmbedder())
    await office.ask("any inn")
    assert after_restart.seen == ["any inn"]


async def test_words_decide_while_the_embedder_is_down(office):
    use_embedder(office, embedder := TopicEmbedder())
    embedder.down = True
    assert "shuttle_times" in await offered_for(office, "the bus timetable")


async def test_a_cold_embedder_is_loaded_before_a_tool_needs_it(open_office):
    class Cold(TopicEmbedder):
        def embed(self, texts):
            self.down = not self.prepared
            return super().embed(texts)

    office = await open_office("desk")
    use_embedder(office, Cold())
    office.model.will(call("search_policy", query="inn"), "See the policy.")

    question = {"messages": [("user", "An inn?")]}
    await office.graph.ainvoke(question, office.config())  # as a server does

    assert "400" in str(office.model.results[0]["data"]["passages"])


async def test_a_chain_keeps_its_helpers_and_theirs(office):
    offered = await offered_for(office, "My payslip")
    assert {"read_payslip", "find_colleague", "list_sites"} <= offered


async def test_a_follow_up_keeps_the_last_turns_tools(office):
    await office.ask("Show the timetables")
    assert "shuttle_times" in await offered_for(office, "Yes, that one")
    assert "shuttle_times" not in await offered_for(office, "Yes, that one", thread="new")


async def test_a_new_topic_adds_its_tools_after_those_that_the_thread_has(office):
    await office.ask("Hello", page="travel")
    *first, _more_tools = office.model.offered
    await office.ask("The door")
    offered = office.model.offered
    assert (offered[: len(first)], set(offered[len(first) : -1])) == (first, BUILDING)
    await office.ask("Hello", page="travel")
    assert office.model.offered == offered


async def test_a_small_catalogue_is_offered_whole_from_the_first_change_of_topic(open_office):
    office = await open_office(campus(top=5))
    assert await offered_for(office, "The door") < EVERYONES
    assert await offered_for(office, "I'm hungry", page="travel") == EVERYONES


async def test_a_run_of_misses_does_not_add_up_to_every_tool(open_office):
    office = await open_office(replace(campus(top=1), pages={}))
    asked = ("hungry", "lodging", "timetable", "seat", "shut out", "offices")
    assert max([len(await offered_for(office, question)) for question in asked]) == 3


async def test_the_model_is_told_what_else_there_is_and_can_ask_for_it(office):
    office.model.will(call("more_tools", need="the bus timetable"), call("shuttle_times"), "Soon.")

    turn = await office.ask("The door")

    first, second, _ = (json.dumps(request["tools"]) for request in office.model.requests)
    assert "Further tools, for: pay, find_colleague" in first
    assert ('"shuttle_times"' in first, '"shuttle_times"' in second) == (False, True)
    assert office.model.results[-1]["data"] == "shuttle_times ran"
    [record] = turns.timeline(office.db, turn.trace_id)
    assert "widened" in [event["event"] for event in record["events"]]


async def test_asking_again_and_again_reaches_every_permitted_tool(office):
    office.model.will(*(call("more_tools", need=f"anything, {n}") for n in range(3)), "There.")
    await office.ask("The door")
    assert set(office.model.offered) == EVERYONES


async def test_a_tool_that_was_not_offered_still_runs(office):
    office.model.will(call("lunch_menu"), "Soup.")
    await office.ask("The door")
    assert office.model.results[0]["data"] == "lunch_menu ran"


async def test_turns_that_had_to_widen_are_counted(office):
    for name in ("unlock_door", "lunch_menu", "more_tools"):
        office.model.will(call(name), "There.")
        await office.ask("The door", thread=name)

    health.catch_up(office.db, UTC)

    times = health.all_time(office.db, "default").times[health.Measure.TURN]
    assert (times["widened"], times["all"]) == (2, 3)


async def test_a_verb_in_a_name_is_found_by_its_usual_twins(open_office):
    tools = [reader(name, "Asked.") for name in ("getRepo", "deleteUser", "deleteRepo")]
    office = await open_office(replace(campus(top=1), tools=tools, pages={}))
    assert await offered_for(office, "Remove that repo") == {"deleteRepo"}


async def test_a_question_that_only_asks_gets_the_read_before_the_write(open_office):
    write = reader("close_desk", "A desk is closed.", preview=lambda: None)
    tools = [write, reader("desks", "Every desk, with its floor and its holder."), TOOLS[-1]]
    office = await open_office(replace(campus(top=1), tools=tools, pages={}))
    assert await offered_for(office, "Which desks are closed?") == {"desks"}
    assert await offered_for(office, "Can you close my desk?", thread="new") == {"close_desk"}


async def test_a_tool_with_only_a_docstring_is_found_by_it(open_office):
    @tool
    def look_up(plate: str):
        """Say which parking bay a car has."""

    office = await open_office(replace(campus(), tools=[*TOOLS, look_up]))

    assert "look_up" in await offered_for(office, "Where is my parking bay?")
    assert "look_up" not in await offered_for(office, "I'm hungry", thread="other")
