"""Races, kills and restarts across two workers."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from handrail.checkpoints import threads
from support.cluster import Obedient, ask, is_ready, message, new_thread, said
from support.leases import saves_after_losing_its_lease
from support.scripted_model import Reply
from support.services import wait_until

pytestmark = pytest.mark.cluster


def request(cluster, item):
    thread = new_thread(cluster.workers[0])
    ask(cluster.workers[0], thread, f"buy_here {item}")
    return thread, cluster.requests_of(thread)[0].id


def approve(worker, ref, user="wangwu"):
    return worker.http(user).post(f"/api/approvals/{ref}/approve").status_code


def ended(worker, thread):
    """The first word of all that was said, once the model has had the last."""

    def first_words():
        return [text.split()[0].rstrip(":") for text in said(worker, thread)]

    wait_until(lambda: "Noted." in first_words(), "the answer", 200)
    return first_words()


def start_slow_turn(cluster, item, seconds):
    """Its write needs no approval, and has run. Returns the worker that waits for the model."""
    (cluster.home / "policy.yaml").write_text("shop: {buy_here: {rules: [{approval: none}]}}")
    cluster.model.conversation.answer_with = Reply(content="Noted.", delay=seconds)
    thread, asked_before = new_thread(cluster.workers[0]), len(cluster.model.requests)
    cluster.workers[0].sdk("zhangsan").runs.create(
        thread, "shop", input=message(f"buy_here {item}")
    )
    wait_until(lambda: len(cluster.model.requests) >= asked_before + 2, "the write")
    cluster.model.conversation.answer_with = Obedient.answer_with
    holder = cluster.db.value("SELECT lease_id FROM threads WHERE id = ?", thread)
    pid = int(re.match(r".* (\d+)\S*#", holder)[1])
    busy, idle = sorted(cluster.workers, key=lambda worker: worker.pid != pid)
    assert busy.pid == pid
    return thread, busy, idle


def test_approvals_on_both_workers_at_once_have_one_effect(cluster):
    thread, ref = request(cluster, "tea")

    with ThreadPoolExecutor(4) as pool:
        approvers = ["wangwu", "wangwu", "zhaoliu", "zhaoliu"]
        statuses = list(pool.map(approve, cluster.workers * 2, [ref] * 4, approvers))

    assert sorted(statuses) == [200, 409, 409, 409]
    assert ended(cluster.workers[1], thread) == ["Done", "Noted."]
    assert cluster.purchases("tea") == 1


def test_a_lease_cannot_be_lost_between_its_check_and_the_save(cluster):
    thread = new_thread(cluster.workers[0])
    with ThreadPoolExecutor() as pool:
        start = partial(pool.submit, ask, cluster.workers[0], thread, "buy_here sage")
        assert not saves_after_losing_its_lease(cluster.workspace, cluster.model, thread, start)
    assert cluster.requests_of(thread)


def test_two_resumes_at_once_have_one_effect(cluster):
    (cluster.home / "policy.yaml").write_text("shop: {buy_here: {rules: [{approval: requester}]}}")
    thread, _ = request(cluster, "rice")

    def resume(worker):
        run = {"assistant_id": "shop", "command": {"resume": {"decisions": [{"type": "approve"}]}}}
        return worker.http("zhangsan").post(f"/threads/{thread}/runs/wait", json=run).status_code

    with ThreadPoolExecutor(2) as pool:
        assert 200 in list(pool.map(resume, cluster.workers))

    assert ended(cluster.workers[0], thread) == ["Done", "Noted."]
    assert cluster.purchases("rice") == 1


def test_the_sweepers_of_both_workers_finish_each_request_once(cluster):
    (lapsed, lapsed_ref), (cut_off, cut_off_ref) = request(cluster, "milk"), request(cluster, "oil")

    with cluster.db.transaction() as db:
        db.execute("UPDATE actions SET expires_at = '2000' WHERE id = ?", lapsed_ref)
        db.execute(
            "UPDATE actions SET state = 'approved', decided_by = 'wangwu',"
            " decided_at = '2000-01-01T00:00:00.000Z', votes = ? WHERE id = ?",
            '["wangwu"]',
            cut_off_ref,
        )

    assert ended(cluster.workers[0], lapsed) == ["Expired", "Noted."]
    assert ended(cluster.workers[0], cut_off) == ["Done", "Noted."]
    assert (cluster.purchases("milk"), cluster.purchases("oil")) == (0, 1)
    steps = "SELECT COUNT(*) FROM action_steps WHERE action_id = ? AND step = 'expired'"
    assert cluster.db.value(steps, lapsed_ref) == 1


def test_a_killed_workers_turn_ends_on_the_other_and_its_write_is_not_repeated(cluster):
    thread, busy, idle = start_slow_turn(cluster, "salt", 200)

    busy.restart()

    assert ended(idle, thread).count("Done") == 1
    assert said(idle, thread)[-1] == "Noted."
    assert cluster.purchases("salt") == 1


def test_a_worker_that_is_told_to_stop_ends_its_turn_first(cluster):
    thread, busy, idle = start_slow_turn(cluster, "corn", 5)

    busy.terminate()
    status = busy.wait()

    try:
        assert (status, said(idle, thread)[-1]) == (0, "Noted.")
        assert not threads.is_busy(cluster.db, thread)
    finally:
        busy.start()


@pytest.mark.parametrize(("service", "named"), [("postgres", "database"), ("redis", "redis")])
def test_workers_outlive_a_restart_of(cluster, service, named):
    thread, ref = request(cluster, service)
    one, other = cluster.workers

    getattr(cluster, service).stop()
    try:
        ready, live = one.http().get("/readyz"), one.http().get("/livez")
    finally:
        getattr(cluster, service).start()

    assert (ready.status_code, ready.json()["failing"], live.status_code) == (503, [named], 200)
    wait_until(lambda: is_ready(one) and is_ready(other), "both workers")
    assert approve(other, ref) == 200
    assert ended(one, thread) == ["Done", "Noted."]
