import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail import Conflict, NotAllowed, NotFound
from handrail.agents.moderation import lists, queue, samples
from handrail.agents.moderation.content.history import history_of
from handrail.agents.moderation.jobs import escalate_content
from handrail.agents.moderation.reasons import Reason
from handrail.storage import clock, people
from support.moderation import CLEAN, GREY, HIGH, checks, says


def numbers(site, user="wangwu"):
    return [ticket["number"] for ticket in queue.waiting(site.db, site.person(user))]


@pytest.mark.parametrize(
    ("decision", "state", "action"),
    [
        ("approve", "live", "publish"),
        ("remove", "removed", "remove"),
        ("penalise", "removed", "penalise"),
    ],
)
async def test_only_a_moderator_ends_a_hold(site, decision, state, action):
    await site.post(HIGH)
    with pytest.raises(NotAllowed):
        site.decide(decision, user="lisi")
    assert site.item().state == "held"

    outcome = site.decide(decision)

    assert (site.item().state, outcome["suggested_action"]) == (state, action)
    assert site.number() not in numbers(site)
    with pytest.raises(Conflict, match=f"wangwu .*has already decided M-.*: {decision}"):
        site.decide("approve", user="zhaoliu")


async def test_another_tenants_moderator_sees_nothing(site):
    await site.post(HIGH)
    people.save(site.db, people.Person("mod", "northgate", roles=frozenset({"moderator"})))
    assert numbers(site, "mod") == []
    with pytest.raises(NotFound):
        site.decide("approve", user="mod")


async def test_of_many_who_reach_for_a_ticket_one_gets_it(site):
    await site.post(HIGH)
    team = [people.Person(f"mod{n}", roles=frozenset({"moderator"})) for n in range(8)]

    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(queue.take, site.db, person, site.number()) for person in team]

    assert sorted(type(each.exception()).__name__ for each in tries) == [
        *["Conflict"] * 7,
        "NoneType",
    ]


async def test_moderators_who_ask_at_once_are_given_different_tickets(site):
    for n in range(5):  # and the sample has three
        await site.post(HIGH, f"X-{n}")
    team = [people.Person(f"mod{n}", roles=frozenset({"moderator"})) for n in range(9)]

    with ThreadPoolExecutor(9) as pool:
        given = list(pool.map(lambda person: queue.take_next(site.db, person), team))

    assert given.count(None) == 1
    assert len({ticket["id"] for ticket in given if ticket}) == 8


async def test_a_penalty_is_taken_back_with_its_sample_and_the_log_keeps_both(site, command):
    await site.post(HIGH, author_id="ann")
    await site.post(HIGH, "X-2", author_id="ann")
    wrong = site.decide("penalise", note="Spam")
    assert history_of(site.db, site.item("X-2")).penalties == 1

    [held] = command.json("moderation", "reopen", "X-1", "--user", "zhaoliu", "--note", "Appeal")

    assert (held["state"], held["penalised"], held["reasons"]) == ("held", False, ["Appeal"])
    assert history_of(site.db, site.item("X-2")).model_dump(exclude_defaults=True) == {
        "other_items": 1
    }
    assert HIGH not in dict(samples.learnable(site.db, "default"))
    with pytest.raises(Conflict, match="already open"):
        queue.reopen(site.db, site.person(), "X-1")
    with pytest.raises(Conflict, match=r"zhaoliu .*is looking at"):
        site.decide("remove")

    right = site.decide("approve", user="zhaoliu")

    assert wrong["id"] < held["sequence"] < right["id"]
    assert dict(samples.learnable(site.db, "default"))[HIGH] == 0
    log = [
        row | json.loads(row["args_digest"]) for row in command.json("audit", "--subject", "X-1")
    ]
    assert [(row["user_id"], row["reason"], row["decision"], row["note"]) for row in log] == [
        ("wangwu", "ticket_closed", "penalise", "Spam"),
        ("zhaoliu", "ticket_reopened", "reopened", "Appeal"),
        ("zhaoliu", "ticket_closed", "approve", ""),
    ]
    with pytest.raises(Conflict, match="changed since you saw it"):
        queue.reopen(site.db, site.person(), "X-1", seen=wrong["id"])


async def test_what_no_person_saw_can_be_reopened_and_only_the_last_decision_is_a_sample(site):
    site.restart(with_model=False)
    await site.post(CLEAN)
    with pytest.raises(NotAllowed):
        queue.reopen(site.db, site.person("lisi"), "X-1")

    assert queue.reopen(site.db, site.person(), "X-1")["state"] == "held"

    site.decide("approve")
    site.complain("ann", "bo", "cy")
    await site.funnel.finish(site.funnel.next_due())
    site.decide("remove")
    decided = samples.from_decisions(site.db, "default")
    assert [sample["label"] for sample in decided if sample["id"] == "X-1"] == [1]


async def test_a_lease_keeps_others_off_until_it_is_given_back_or_runs_out(site):
    await site.post(HIGH)
    number = site.number()
    queue.take(site.db, site.person(), number)
    queue.release(site.db, site.person("zhaoliu"), number)  # not theirs to give back

    assert number in numbers(site) and number not in numbers(site, "zhaoliu")
    with pytest.raises(Conflict, match=r"wangwu .*is looking at"):
        site.decide("approve", user="zhaoliu")

    queue.release(site.db, site.person(), number)
    queue.take(site.db, site.person("zhaoliu"), number)
    site.db.execute("UPDATE content_tickets SET lease_until = '2000'")
    assert site.decide("remove")["state"] == "removed"


async def test_after_a_day_a_hold_escalates_once_and_never_lapses(site):
    (site.workspace.home / "notify.yaml").write_text(
        "mods: {url: 'json://127.0.0.1:9/', role: moderator}"
    )
    await site.post(HIGH)
    age = "UPDATE content_tickets SET created_at = ? WHERE content_id = 'X-1'"
    site.db.execute(age, clock.now(-23 * 3600))
    assert escalate_content(site.workspace) == 0

    site.db.execute(age, clock.now(-25 * 3600))

    assert [escalate_content(site.workspace) for _ in range(2)] == [1, 0]
    assert (numbers(site)[0], site.item().state) == (site.number(), "held")
    [message] = site.db.rows("SELECT payload FROM outbox")
    assert "waited over 24 hours" in message["payload"]


async def test_three_people_hold_a_live_item_for_a_person_whom_the_agent_advises(site, model):
    model.will(checks(), says("PASS"))
    await site.post(CLEAN)
    site.complain("ann", "ann", "ann", "bo")
    assert site.item().state == "live"

    site.complain("cy", reason="It is a code word.")

    assert (site.item().state, site.outcome()["decided_by"]) == ("held", "complaints")
    model.will(checks(), says("PASS"))
    advice = await site.funnel.finish(site.funnel.next_due())
    assert model.results[1]["data"]["complaint_reasons"] == ["It is a code word."]
    assert (advice["state"], advice["reasons"]) == ("held", [Reason.REPORTED(), "It reads so."])
    assert site.decide("approve")["state"] == "live"
    site.complain("ann", "bo", "cy", "di")  # three of them have had their say
    assert site.item().state == "live"


async def test_complaints_count_within_their_window(site, setting):
    setting(complaints=2, complaint_minutes=10)
    site.restart(with_model=False)
    await site.post(CLEAN)
    site.complain("ann")
    site.db.execute("UPDATE content_complaints SET at = ?", clock.now(-11 * 60))
    site.complain("bo")
    assert site.item().state == "live"

    site.complain("cy")

    # With no agent, the rules that passed it once may not pass it again.
    assert (await site.funnel.finish(site.funnel.next_due()))["status"] == "REVIEW"
    assert site.number() in numbers(site)


async def test_complaints_do_not_bring_back_what_was_removed(site):
    await site.post(HIGH)
    site.decide("remove")
    site.complain("ann", "bo", "cy")
    assert (site.item().state, site.funnel.next_due()) == ("removed", None)


async def test_a_share_of_passes_is_checked_by_a_person_while_it_stays_live(site, setting):
    setting(audit_share=0.5)
    site.restart(with_model=False)
    for n in range(60):
        assert (await site.post(CLEAN, f"X-{n}"))["state"] == "live"

    audits = site.db.rows("SELECT content_id FROM content_tickets WHERE kind = 'audit'")

    assert 8 < len(audits) < 52
    assert site.decide("remove", audits[0]["content_id"])["state"] == "removed"


async def test_a_reported_item_that_awaits_a_spot_check_keeps_that_one_ticket(site, model, setting):
    setting(audit_share=1)
    model.will(checks(), says("PASS"), checks(), says("PASS"))
    await site.post(CLEAN)
    site.complain("ann", "bo", "cy")
    with pytest.raises(Conflict, match="changed since you saw it"):
        queue.decide(site.db, site.person(), site.number(), "approve", seen=0)

    assert (await site.funnel.finish(site.funnel.next_due()))["status"] == "REVIEW"
    assert [ticket["kind"] for ticket in site.tickets()] == ["review"]


async def test_each_decision_becomes_a_sample(site, command):
    site.restart(with_model=False)
    await site.post(GREY)
    command.text("moderation", "decide", site.number(), "approve", "--user", "wangwu")

    lines = command.text("moderation", "samples").splitlines()

    assert '"advice": "REVIEW"' in lines[-1] and '"label": 0' in lines[-1]
    assert samples.learnable(site.db, "default") == [("刷单返利，加我扣扣", 1), (GREY, 0)]
    waiting = command.json("moderation", "queue", "--user", "wangwu")
    assert [ticket["content_id"] for ticket in waiting] == ["C-1001", "C-1003", "C-1005"]


async def test_a_sample_has_the_later_of_two_verdicts_in_a_round(site):
    site.restart(with_model=False)
    await site.post(GREY)
    site.db.execute("UPDATE content_items SET due = 'api' WHERE content_id = 'X-1'")  # as upgraded
    (words := site.workspace.home / "moderation/words").mkdir(parents=True)
    (words / "mine.txt").write_text("channel")
    await site.funnel.finish(site.funnel.next_due())
    site.decide("remove")

    assert list(samples.from_decisions(site.db, "default"))[-1]["advice"] == "REJECT"


async def test_a_complained_of_item_is_decided_at_once_and_then_only_new_complaints_count(site):
    site.restart(with_model=False)
    await site.post(CLEAN)
    site.complain("ann", "bo", "cy", "di", "ed")
    under_review = site.funnel.next_due()
    assert site.number() in numbers(site)

    site.decide("approve")

    assert (await site.funnel.finish(under_review))["decided_by"] == "moderator"
    site.complain("fay", "gus")
    assert site.item().state == "live"
    site.complain("hal")
    assert site.item().state == "held"


async def test_a_decision_that_no_longer_stands_says_so_and_is_no_sample(site):
    def decided():
        tickets = lists.decided(site.db, "default", "X-1").every(site.db)
        return [tuple(lists.standing(site.db, ticket).values()) for ticket in tickets]

    await site.post(HIGH)
    site.decide("approve")
    assert decided() == [("live", True, False)]
    site.complain("ann", "bo", "cy")
    assert decided() == [("held", False, False)]
    site.decide("penalise")
    assert decided() == [("removed", True, True), ("removed", False, False)]

    queue.reopen(site.db, site.person(), "X-1")

    assert HIGH not in dict(samples.learnable(site.db, "default"))


async def test_an_items_own_id_comes_before_longer_ones_and_those_that_quote_it(site):
    for content_id, text in [("X-3", HIGH), ("X-31", HIGH), ("X-4", f"{HIGH} x-3")]:
        await site.post(text, content_id)

    found = lists.items(site.db, "default", "#x-3,").every(site.db)

    assert [item["content_id"] for item in found] == ["X-3", "X-4", "X-31"]
    first = queue.take_next(site.db, site.person(), "x-3")
    assert queue.take_next(site.db, site.person(), "x-3", first["number"])["content_id"] == "X-4"
