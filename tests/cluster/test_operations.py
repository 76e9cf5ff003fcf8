import subprocess
import sys

import pytest

from handrail.checkpoints import clock, people
from handrail.data.backups import back_up, restore
from handrail.data.forgetting import erase, prune
from handrail.settings import Settings
from support.cluster import ask, new_thread, said
from support.postgres import contents
from support.services import free_port, wait_until

pytestmark = pytest.mark.cluster


def refusal(cluster, **env):
    worker = cluster.new_worker("refused", **env)
    command = [sys.executable, "-m", "handrail", "serve", "--port", str(worker.port)]
    done = subprocess.run(command, env=worker.env, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_it_does_not_start_on_what_it_cant_trust(cluster):
    assert "handrail init" in refusal(cluster, HANDRAIL_DATABASE_URL=cluster.postgres.create())
    assert "options" in refusal(cluster, HANDRAIL_DATABASE_URL=f"{cluster.url}?sslrootcert=ca.pem")
    assert "Redis" in refusal(cluster, HANDRAIL_REDIS_URL=f"redis://127.0.0.1:{free_port()}")

    cluster.db.insert("alembic_version", {"version_num": "future"})
    try:
        assert "newer release" in refusal(cluster)
    finally:
        cluster.db.execute("DELETE FROM alembic_version WHERE version_num = 'future'")


async def test_erasing_covers_aegras_copies(cluster):
    worker, person = cluster.workers[0], people.Person("leaver")
    people.save(cluster.db, person)
    ask(worker, new_thread(worker, "leaver"), "look my-private-words", "leaver")
    worker.sdk("leaver").threads.create(metadata={"title": "my-private-words, never sent"})
    assert b"my-private-words" in contents(cluster.url)

    assert await erase(cluster.workspace, person) == 1

    assert b"my-private-words" not in contents(cluster.url)
    assert worker.sdk("leaver").threads.search() == []


async def test_pruning_covers_aegras_threads_and_runs(cluster):
    worker, long_ago = cluster.workers[0], clock.now(-100 * 86_400)
    old, unused, pending, in_use = (new_thread(worker) for _ in range(4))
    for thread, text in {old: "look tea", pending: "buy_here figs", in_use: "look tea"}.items():
        ask(worker, thread, text)
    for thread in (old, unused, pending, in_use):
        cluster.db.execute("UPDATE threads SET updated_at = ? WHERE id = ?", long_ago, thread)
        for table, column in (
            ("thread", "updated_at"),
            ("runs", "updated_at"),
            ("turns", "started_at"),
        ):
            sql = f"UPDATE {table} SET {column} = ? WHERE thread_id = ?"
            cluster.db.execute(sql, long_ago, thread)
    ask(worker, in_use, "look jam")

    assert vars(await prune(cluster.workspace, 90)) == {"removed": 1, "compacted": 1, "kept": 1}

    found = [
        worker.http("zhangsan").get(f"/threads/{t}").status_code for t in (old, unused, pending)
    ]
    assert found == [404, 404, 200]
    assert len(worker.sdk("zhangsan").runs.list(in_use)) == 1
    ask(worker, in_use, "look rice")
    assert said(worker, in_use) == ["Noted."] * 3


def test_a_backup_is_served_by_a_new_worker_without_redis(cluster, tmp_path):
    thread = new_thread(cluster.workers[0])
    ask(cluster.workers[0], thread, "buy_here dates")
    cluster.workers[0].token("wangwu")  # so that the backup has it
    back_up(cluster.workspace, tmp_path / "backup")

    url = cluster.postgres.create()
    restore(Settings.load(database_url=url), tmp_path / "backup")
    env = {"HANDRAIL_HOME": str(tmp_path / "home"), "HANDRAIL_REDIS_URL": ""}
    worker = cluster.new_worker("restored", HANDRAIL_DATABASE_URL=url, **env)
    try:
        worker.launch()
        ref = cluster.requests_of(thread)[0].id
        worker.http("wangwu").post(f"/api/approvals/{ref}/approve").raise_for_status()
        wait_until(lambda: "Done: Buy dates" in str(said(worker, thread)), "the receipt")
    finally:
        worker.kill()
    assert cluster.purchases("dates") == 0  # that was the copy
