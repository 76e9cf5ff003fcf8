"""A team's own front end on the production server, which has its own CORS layer and state."""

import uuid

import pytest

from support.cluster import ask, message, new_thread, said

pytestmark = pytest.mark.cluster


def test_the_newest_checkpoint_is_no_replay_on_any_worker(cluster):
    one, other = cluster.workers
    (cluster.home / "policy.yaml").write_text("shop: {buy_here: {rules: [{approval: requester}]}}")
    thread, items = new_thread(one), [uuid.uuid4().hex[:8] for _ in range(2)]
    approve = {"resume": {"decisions": [{"type": "approve"}]}}

    def newest():
        return one.sdk("zhangsan").threads.get_state(thread)["checkpoint"]

    def run(checkpoint, **sent):
        body = {"assistant_id": "shop", "checkpoint": checkpoint, **sent}
        origin = {"Origin": "http://localhost:3000"}
        response = other.http("zhangsan").post(
            f"/threads/{thread}/runs/wait", json=body, headers=origin
        )
        assert response.headers.get_list("access-control-allow-origin") == [origin["Origin"]]
        return response.status_code

    ask(one, thread, f"buy_here {items[0]}")
    first = newest()
    statuses = [run(first, command=approve), run(newest(), input=message(f"buy_here {items[1]}"))]
    statuses += [run(first, command=approve), run(newest(), command=approve)]

    assert statuses == [200, 200, 403, 200]
    assert [cluster.purchases(item) for item in items] == [1, 1]
    assert said(one, thread).count("Noted.") == 2
