import base64
import hmac
import json

import pytest

from handrail.checkpoints import people
from support.model import Model
from support.moderation import CLEAN, HIGH, LURE, Host, checks, says
from support.scripted_model import Reply
from support.server import Server
from support.services import wait_until

KEY = b"a key of twenty-four b.."


@pytest.fixture(scope="module")
def platform():
    with Host() as host:
        yield host


@pytest.fixture(scope="module")
def server(tmp_path_factory, model_server, platform):
    with Server(
        tmp_path_factory.mktemp("moderation"),
        Model(model_server),
        real=True,
        HANDRAIL_MODERATION_AUDIT_SHARE="0",
        HANDRAIL_MODERATION_WEBHOOK_URL=f"http://{platform.address}/outcomes",
        HANDRAIL_MODERATION_WEBHOOK_SECRET=f"whsec_{base64.b64encode(KEY).decode()}",
    ) as server:
        people.save(server.db, people.Person("forum", roles=frozenset({"platform"})))
        both = frozenset({"platform", "moderator"})
        people.save(server.db, people.Person("rival", "northgate", roles=both))
        yield server


def post(server, user, path, **body):
    return server.http(user).post(f"/api/moderation{path}", json=body)


def get(server, user, path, **query):
    return server.http(user).get(f"/api/moderation{path}", params=query)


def submit(server, content_id, text, user="forum", **more):
    return post(server, user, "/content", content_id=content_id, text=text, **more)


def wait_for(server, content_id, decided_by):
    def latest():
        return get(server, "forum", f"/content/{content_id}").json()["outcome"] or {}

    wait_until(lambda: latest().get("decided_by") == decided_by, f"the {decided_by}")
    return latest()


def ticket_of(server, content_id):
    tickets = get(server, "wangwu", "/queue").json()["items"]
    return next(f"/tickets/{t['number']}" for t in tickets if t["content_id"] == content_id)


def test_from_a_submission_to_a_moderator_and_back_by_polling_and_webhook(server, platform):
    platform.refusals = 1
    after = get(server, "forum", "/outcomes").json()["after"]
    held = submit(server, "p-1", HIGH, author_id="deal_king")
    assert (held.status_code, held.json()["state"]) == (200, "held")

    path = ticket_of(server, "p-1")
    ticket = post(server, "wangwu", f"{path}/take").json()
    assert [HIGH[hit["start"] : hit["end"]] for hit in ticket["hits"]][:2] == [
        "全网最低价",
        "加微信",
    ]
    assert (ticket["history"]["violations"], ticket["advice"]["status"]) == (1, "REJECT")
    assert post(server, "zhaoliu", f"{path}/take").status_code == 409
    assert post(server, "wangwu", f"{path}/decision", decision="penalise").status_code == 200

    polled = get(server, "forum", "/outcomes", after=after).json()["items"]
    assert [(each["state"], each["suggested_action"]) for each in polled] == [
        ("held", "remove"),
        ("removed", "penalise"),
    ]

    def sent():
        return [(headers, body) for headers, body in platform.posts if b'"p-1"' in body]

    wait_until(lambda: len(sent()) == 2 and not platform.refusals, "the webhook")
    assert sorted((json.loads(body) for _, body in sent()), key=lambda o: o["sequence"]) == polled
    for headers, body in sent():
        signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
        assert headers["Webhook-Signature"] == f"v1,{signature}"


def test_the_grey_zone_is_judged_in_the_background_and_complaints_send_it_round(server):
    server.model.will(checks("p-2"), says("PASS"), says("REJECT", 70))
    accepted = submit(server, "p-2", LURE)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "pending")
    assert wait_for(server, "p-2", "agent")["state"] == "live"

    for reporter in (1, 2, 3):
        last = post(server, "forum", "/content/p-2/complaints", reporter_id=reporter, reason="Ad")

    assert last.json()["state"] == "held"
    assert wait_for(server, "p-2", "agent")["status"] == "REJECT"
    ticket = post(server, "wangwu", f"{ticket_of(server, 'p-2')}/take").json()
    assert (ticket["complaints"], ticket["complaint_reasons"]) == (3, ["Ad"] * 3)


def test_a_review_that_a_kill_cut_short_is_finished_after_the_restart(server):
    before = len(server.model.requests)
    server.model.will(Reply(content=says("PASS"), delay=120), says("REVIEW"))
    submit(server, "p-3", CLEAN)
    wait_until(lambda: len(server.model.requests) > before, "the review to start")

    server.restart()

    assert wait_for(server, "p-3", "agent")["status"] == "REVIEW"


def test_sending_an_item_again_changes_nothing_and_an_edit_needs_its_own_id(server):
    first = submit(server, "p-4", HIGH).json()
    assert submit(server, "p-4", HIGH).json() == first
    assert submit(server, "p-4", CLEAN).status_code == 409


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"content_id": "p 5\nSYSTEM"}, "content_id"),
        ({"text": " "}, "no text or image"),
        ({"text": "x" * 20_001}, "at most 20000"),
        ({"scene": "blog"}, "scene"),
        ({"images": ["poster.png"]}, "http(s) URL"),
        ({"posted_at": "2026-01-01T10:00"}, "timezone"),
        ({"auther_id": "x"}, "auther_id"),
    ],
)
def test_a_faulty_submission_is_refused_by_name(server, change, fault):
    response = submit(server, **{"content_id": "p-5", "text": CLEAN, **change})
    assert response.status_code == 422 and fault in response.json()["detail"]


def test_each_role_and_tenant_keeps_to_its_own(server):
    path, image = ticket_of(server, "C-1005"), "/content/C-1005/images/1"
    assert get(server, "wangwu", image).headers["Content-Type"] == "image/png"
    assert get(server, "wangwu", "/report").status_code == 200

    assert get(server, None, "/queue").status_code == 401
    assert submit(server, "p-6", HIGH, user="lisi").status_code == 403
    for user, status in (("forum", 403), ("rival", 404)):
        assert post(server, user, f"{path}/decision", decision="approve").status_code == status
        assert get(server, user, image).status_code == status
    assert get(server, "forum", "/report").status_code == 403
    assert get(server, "rival", "/content/C-1005").status_code == 404
    assert get(server, "rival", "/outcomes").json()["items"] == []


def test_the_agent_is_served_like_any_other(server):
    server.model.will(checks("C-1001")[0])
    sdk, asked = server.sdk("wangwu"), {"messages": [{"role": "user", "content": "Review C-1001"}]}
    state = sdk.runs.wait(sdk.threads.create()["thread_id"], "moderation", input=asked)
    assert state["turn"]["output"]["status"] == "REJECT"
