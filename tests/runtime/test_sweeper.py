"""Deadlines, leftovers and notifications, through `handrail sweep`'s own function."""

import asyncio
import base64

import pytest
from standardwebhooks import Webhook

from handrail import Agent, Handrail, NotAllowed, Person, Preview, tool
from handrail.approvals import deadlines
from handrail.approvals.decide import Approve, decide
from handrail.runtime.sweeper import sweep_once
from handrail.runtime.waking import Waker
from handrail.storage import outbox, people
from support.model import LISIS, ORDER, SECOND, cancel


def write(office, name, text):
    (office.app.home / name).write_text(text, encoding="utf-8")


def add_channels(office, endpoint, **channels):
    lines = [f"{n}: {{url: '{endpoint.channel(n)}', {fields}}}" for n, fields in channels.items()]
    write(office, "notify.yaml", "\n".join(lines))


async def test_a_request_expires_without_running_and_its_thread_is_told(office):
    await office.request_cancel()
    assert (await office.sweep())["expired"] == 0

    office.pass_deadlines()
    await office.sweep()

    assert (office.states(), office.refunds()) == (["expired"], [])
    assert (await office.said())[0].startswith("Expired")


async def test_escalation_tells_the_named_role_once_and_lets_it_decide(office, endpoint):
    write(office, "policy.yaml", "desk: {cancel_order: {escalate_to: director}}")
    add_channels(office, endpoint, directors="role: director")
    await office.app.save_user(Person("boss", roles=frozenset({"director"})))
    request = await office.request_cancel()
    await office.sweep()
    with pytest.raises(NotAllowed):
        await office.approve(request, "boss")
    assert endpoint.texts("directors") == []

    office.db.execute("UPDATE actions SET escalate_at = created_at")
    for _ in range(2):
        await office.sweep()

    [told] = endpoint.texts("directors")
    assert told.endswith(f"/console/#/inbox/{request}")
    await office.approve(request, "boss")
    assert office.refunds() == [ORDER]


async def test_several_sweepers_finish_an_approved_action_once(office, endpoint):
    add_channels(office, endpoint, team="events: [outcome]")
    ref = await office.request_cancel()
    decide(office.workspace.host, people.named(office.db, "wangwu"), ref, Approve())

    await asyncio.gather(*(office.sweep() for _ in range(4)))
    await office.sweep()

    assert (office.states(), office.refunds()) == (["done"], [ORDER])
    assert len(endpoint.texts("team")) == 1
    assert sum(ORDER in text for text in await office.said()) == 1


async def test_each_channel_hears_only_what_is_its_own(office, endpoint):
    add_channels(
        office,
        endpoint,
        approvers="role: approver, language: zh",
        requester="user: zhangsan",
        colleague="user: lisi",
        outsiders="tenant: northgate",
    )
    request = await office.request_cancel()
    await office.sweep()
    await office.approve(request)
    await office.sweep()

    heard = [len(endpoint.texts(n)) for n in ("approvers", "requester", "colleague", "outsiders")]
    assert heard == [2, 1, 0, 0]
    assert "取消" in endpoint.texts("approvers")[0]


async def test_a_dead_endpoint_delays_no_approval_and_loses_no_message(office, endpoint):
    add_channels(office, endpoint, team="")
    endpoint.status = 503
    request = await office.request_cancel()
    await office.sweep()
    await office.approve(request)
    await office.sweep()
    assert (office.refunds(), outbox.waiting(office.db)[0]["messages"]) == ([ORDER], 2)

    endpoint.status = 200
    await office.sweep()

    assert (len(set(endpoint.texts("team"))), outbox.waiting(office.db)) == (2, [])


async def test_a_burst_of_denials_is_told_once(office, endpoint):
    add_channels(office, endpoint, security="events: [denials]")
    counts = []
    for _ in range(7):
        await office.call("query_order", order_no=LISIS)
        await office.sweep()
        counts.append(len(endpoint.texts("security")))

    assert counts == [0, 0, 0, 0, 1, 1, 1]
    assert "user=zhangsan" in endpoint.texts("security")[0]


async def test_peoples_words_are_no_mention_link_or_line_in_a_notification(office, endpoint):
    add_channels(office, endpoint, team="events: [outcome]")
    office.model.will(cancel(), "Noted.")
    [request] = (await office.ask(f"Cancel {ORDER}")).approvals
    await office.app.reject(request["id"], user="wangwu", reason="<!here> @all\nhttps://a.example")
    await office.sweep()

    said, _link = endpoint.texts("team")[0].split("\n")
    assert "a.example" in said
    assert not any(live in said for live in ("<", "@", "://"))


@pytest.mark.parametrize(
    "fields", ["url: 'nosuch://s3cret'", "url: 'json://127.0.0.1/s3cret', role: "]
)
async def test_a_faulty_channel_is_named_without_its_secret_and_stops_no_other_job(
    office, caplog, fields
):
    write(office, "notify.yaml", f"team: {{{fields}}}")
    await office.request_cancel()
    office.pass_deadlines()

    done, [failure, *_] = await sweep_once(Waker(office.workspace))

    assert (done["expired"], "team" in failure, "s3cret" in failure) == (1, True, False)
    assert "s3cret" not in caplog.text


async def test_the_embedding_application_gets_each_outcome_signed(office, endpoint, monkeypatch):
    secret = "whsec_" + base64.b64encode(b"k" * 32).decode()
    monkeypatch.setenv("HANDRAIL_WEBHOOK_URL", f"http://{endpoint.address}/")
    monkeypatch.setenv("HANDRAIL_WEBHOOK_SECRET", secret)
    done, rejected = await office.request_cancel(), await office.request_cancel(SECOND, thread="u")
    await office.approve(done)
    await office.app.reject(rejected, user="wangwu", reason="Keep it")

    assert [(await office.sweep())["outcomes_sent"] for _ in range(2)] == [2, 0]

    first, second = (Webhook(secret).verify(*sent) for sent in endpoint.as_sent)
    assert (first["type"], first["data"]["id"], first["data"]["args"]["order_no"]) == (
        "request.done",
        done,
        ORDER,
    )
    assert (second["type"], second["data"]["reason"]) == ("request.rejected", "Keep it")
    assert first["sequence"] < second["sequence"] and first["data"]["result"]


async def test_a_sweep_during_a_batch_does_not_check_its_requests_a_second_time(tmp_path):
    checked, sent = [], []

    def preview(number):
        checked.append(number)
        return Preview(f"Send {number}")

    @tool(preview=preview)
    def send(number: int) -> None:
        """Send a parcel."""
        sent.append(number)
        if number == 0:
            deadlines.finish(app._workspace.host)

    async with Handrail(Agent(name="post", tools=[send]), home=tmp_path / "post") as app:
        asked = [await app.request("send", {"number": n}, user="zhangsan") for n in range(4)]
        checked.clear()
        decided = await app.approve_many([each["id"] for each in asked], user="wangwu")

    assert [each["state"] for each in decided] == ["done"] * 4
    assert sorted(checked) == sorted(sent) == [0, 1, 2, 3]
