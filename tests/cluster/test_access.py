"""Aegra's sign-in hooks differ from the development server's. The guarantees don't."""

import json
import uuid

import httpx
import pytest

from handrail import Handrail
from support import shop
from support.cluster import ask, message, new_thread, said
from support.scripted_model import Reply
from support.services import PASSWORD, wait_until

pytestmark = pytest.mark.cluster

APPROVE = {"resume": {"decisions": [{"type": "approve"}]}}


@pytest.fixture
def worker(cluster):
    return cluster.workers[0]


@pytest.fixture
def paused(worker):
    thread = new_thread(worker)
    ask(worker, thread, f"buy_here {uuid.uuid4().hex[:8]}")
    return thread


def test_nothing_but_the_probes_and_the_consoles_files_is_open(worker):
    stranger = worker.http()
    for path in ("/livez", "/readyz", "/console/"):
        assert stranger.get(path).status_code == 200
    for path in ("/threads", "/assistants", "/health", "/info", "/api/approvals"):
        assert stranger.get(path).status_code == 401
    for headers in ({"X-Handrail-User": "wangwu"}, {"x-auth-scheme": "langsmith"}):
        assert stranger.post("/threads/search", json={}, headers=headers).status_code == 401


def test_state_edits_jumps_and_debug_streams_are_refused(cluster, worker, paused):
    owner, runs = worker.http("zhangsan"), f"/threads/{paused}/runs"
    refused = [
        (f"/threads/{paused}/state", {"values": {"turn": {}}}),
        (f"/threads/{paused}/commands", {"method": "run.start"}),
        (f"/threads/{paused}/stream/events", {}),
        (runs, {"command": {"goto": "tool_execute"}}),
        (runs, {"command": {"update": {"turn": {}}}}),
        (runs, {"checkpoint_id": str(uuid.uuid4())}),
        (runs, {"command": APPROVE, "config": {"configurable": {"langgraph_auth_user_id": "x"}}}),
        (f"{runs}/stream", {"input": message("Hi"), "stream_mode": ["debug"]}),
        (f"{runs}/stream", {"input": message("Hi"), "stream_mode": "events"}),
        ("/runs/wait", {"input": message("Hi")}),
        ("/runs/crons", {"schedule": "* * * * *"}),
        ("/assistants", {"graph_id": "shop"}),
    ]
    for path, body in refused:
        assert owner.post(path, json={"assistant_id": "shop", **body}).status_code == 403, body

    state = worker.sdk("zhangsan").runs.wait(paused, "shop", command=APPROVE)  # their own request
    assert state["__interrupt__"]
    assert [action.state for action in cluster.requests_of(paused)] == ["pending"]


def test_nobody_reaches_anothers_thread(worker, paused):
    for user in ("lisi", "wangwu"):
        other, thread = worker.http(user), f"/threads/{paused}"
        for path in ("", "/state", "/history", "/runs"):
            assert other.get(thread + path).status_code == 404
        run = {"assistant_id": "shop", "command": APPROVE}
        assert other.post(f"{thread}/runs", json=run).status_code == 404
        assert other.delete(thread).status_code == 404
        assert paused not in other.post("/threads/search", json={}).text


async def test_a_thread_from_the_cli_cant_be_claimed_through_the_server(cluster, worker):
    thread = str(uuid.uuid4())
    settings = {"home": cluster.home, "database_url": cluster.url, "model": "scripted"}
    async with Handrail(shop.SPEC, base_url=cluster.model.url, **settings) as app:
        await app.ask("look tea", user="zhangsan", thread=thread)

    claim = {"thread_id": thread, "metadata": {"graph_id": "shop"}}
    assert worker.http("lisi").post("/threads", json=claim).status_code == 404
    assert worker.http("zhangsan").post("/threads", json=claim).status_code == 200
    assert said(worker, thread) == ["Noted."]


def test_a_draft_that_the_guardrail_refused_is_nowhere_to_be_read(cluster, worker):
    cluster.model.conversation.answer_with = Reply(content="It costs 987.65, my-draft.")
    thread, sdk = new_thread(worker), worker.sdk("zhangsan")
    modes = ["values", "updates", "messages-tuple", "custom"]

    parts = list(
        sdk.runs.stream(
            thread, "shop", input=message("look tea"), stream_mode=modes, durability="sync"
        )
    )

    state = sdk.threads.get_state(thread)
    assert state["values"]["turn"]["status"] == "fallback"
    readable = [parts, state, sdk.threads.get_history(thread, limit=99), sdk.runs.list(thread)]
    assert "my-draft" not in json.dumps(readable)


def test_the_console_signs_in_on_one_worker_and_works_on_the_other(cluster):
    one, other = cluster.workers
    thread = str(uuid.uuid4())
    with httpx.Client(headers={"X-Handrail-Console": "1"}, timeout=120, trust_env=False) as browser:
        browser.post(f"{one.url}/api/session", json={"token": one.token("lisi")}).raise_for_status()
        chat = f"{other.url}/api/chats/{thread}"
        sent = browser.post(f"{chat}/messages", json={"agent": "shop", "text": "buy_here jam"})
        assert sent.is_success, sent.text
        [action] = cluster.requests_of(thread)

        assert action.id in one.http("wangwu").get("/api/approvals").text
        one.http("wangwu").post(f"/api/approvals/{action.id}/approve").raise_for_status()

        wait_until(lambda: "Done: Buy jam" in browser.get(chat).text, "the receipt")


def test_no_secret_is_logged(cluster, worker, paused):
    log = "".join(each.log for each in cluster.workers)
    assert paused in log
    assert PASSWORD not in log
    assert worker.token("zhangsan") not in log
