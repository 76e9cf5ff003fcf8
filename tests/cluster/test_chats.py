"""The console's chat routes, with the turn on one worker and its owner on the other."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.postgres import contents
from support.scripted_model import Reply
from support.services import wait_until

pytestmark = pytest.mark.cluster


def test_a_message_that_reaches_both_workers_at_once_is_one_turn(cluster):
    chat, message = (
        str(uuid.uuid4()),
        {"text": "look tea", "agent": "shop", "id": str(uuid.uuid4())},
    )
    clients = [worker.http("zhangsan") for worker in cluster.workers]

    with ThreadPoolExecutor() as pool:
        sent = [
            pool.submit(each.post, f"/api/chats/{chat}/messages", json=message) for each in clients
        ]

    assert [each.result().text.splitlines()[-1] for each in sent] == ['{"type":"done"}'] * 2
    wait_until(lambda: not clients[0].get(f"/api/chats/{chat}").json()["busy"], "the turn's end")
    entries = clients[0].get(f"/api/chats/{chat}").json()["entries"]
    assert [entry["kind"] for entry in entries] == ["question", "answer"]
    assert cluster.db.value("SELECT COUNT(*) FROM turns WHERE thread_id = ?", chat) == 1


def test_a_chat_is_seen_stopped_found_and_deleted_from_another_worker(cluster):
    one, other = (worker.http("zhangsan") for worker in cluster.workers)
    chat, finish = str(uuid.uuid4()), threading.Event()
    path, message = f"/api/chats/{chat}", {"text": "look a-rare-word", "agent": "shop"}
    cluster.model.conversation.answer_with = Reply(content="Noted.", ends_after=finish)
    asked_before = len(cluster.model.requests)

    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(one.post, f"{path}/messages", json=message | {"stream": True})
            wait_until(
                lambda: len(cluster.model.requests) == asked_before + 2, "the answer's start"
            )
            during = other.get(path).json()
            assert other.post(f"{path}/stop").status_code == 204
            wait_until(lambda: not other.get(path).json()["busy"], "the turn's end")
        finally:
            finish.set()

    assert ([each["text"] for each in during["entries"]], during["can_stop"]) == (
        [message["text"]],
        True,
    )
    assert other.get(path).json()["entries"][-1]["stop_reason"] == "cancelled"
    [found] = other.get("/api/chats", params={"q": "A-RARE"}).json()["items"]
    assert found["id"] == chat

    assert other.delete(f"/threads/{chat}").status_code == 204
    assert [one.get(each).status_code for each in (path, f"/threads/{chat}")] == [404, 404]
    assert b"look a-rare-word" not in contents(cluster.url)
