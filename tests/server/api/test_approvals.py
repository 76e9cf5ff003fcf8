from concurrent.futures import ThreadPoolExecutor

from handrail.prompts.wording import say, translated
from handrail.storage import clock
from support.company import LARGE, SMALL, Company
from support.model import ORDER, SECOND, call, cancel

NOTHING = {"pending": 0, "unknown": 0, "handovers": 0}


def ids(page):
    return [item["id"] for item in page["items"]]


def test_an_approver_sees_who_asked_what_would_change_and_the_evidence(company):
    looks = call("query_order", order_no=ORDER)
    chat = company.say(f"{ORDER} is the wrong size", looks, cancel(), "Noted.")

    request = company.get("wangwu", f"/approvals/{chat['requests'][0]['id']}", language="zh")

    assert request["requester"] == {"user_id": "zhangsan", "name": "张三", "department": "Sales"}
    assert request["question"] == f"{ORDER} is the wrong size"
    assert request["summary"] == f"取消订单 {ORDER}，退款 259.80 CNY"
    assert request["changes"] == {"status": {"before": "PAID", "after": "CANCELLED"}}
    assert [(e["tool"], e["data"]["amount"]) for e in request["evidence"]] == [
        ("query_order", "259.80")
    ]
    assert list(request["args_schema"]["properties"]) == ["order_no", "reason"]
    assert request["can"] == {
        "decide": True,
        "approve": True,
        "withdraw": False,
        "settle": False,
        "undo": False,
    }


def test_the_queue_is_oldest_first_in_pages_and_decisions_newest_first(company):
    first, second, third = map(company.request_cancel, (ORDER, SECOND, LARGE))

    page = company.get("wangwu", "/approvals", limit=2)
    rest = company.get("wangwu", "/approvals", limit=2, cursor=page["next"])
    assert (ids(page), ids(rest), rest["next"]) == ([first, second], [third], None)
    assert company.get("wangwu", "/inbox") == NOTHING | {"pending": 3}
    assert company.get("zhangsan", "/inbox") == NOTHING

    for request in (second, third, first):
        company.post("wangwu", f"/approvals/{request}/reject", reason="No.")
    page = company.get("zhangsan", "/approvals", state="decided", limit=2)
    rest = company.get("zhangsan", "/approvals", state="decided", cursor=page["next"])
    assert ids(page) + ids(rest) == [first, third, second]
    assert ids(company.get("lisi", "/approvals", state="decided")) == []


def test_of_two_approvers_at_once_one_gets_409_and_it_runs_once(company):
    request = company.request_cancel()

    with ThreadPoolExecutor() as pool:
        tries = pool.map(
            lambda user: company.post(user, f"/approvals/{request}/approve"), ["wangwu", "zhaoliu"]
        )
    won, lost = sorted(tries, key=lambda response: response.status_code)

    assert (won.status_code, won.json()["state"], lost.status_code) == (200, "done", 409)
    assert f"already approved by {won.json()['decided_by'][0]['user_id']}" in lost.json()["detail"]
    assert company.refunds() == [(ORDER, "")]


def test_a_large_refund_needs_two_people_and_an_edit_voids_the_first_vote(company):
    request = company.request_cancel(LARGE)

    voted = company.post("wangwu", f"/approvals/{request}/approve").json()
    assert (voted["state"], voted["can"]["approve"]) == ("pending", False)
    assert company.get("wangwu", "/inbox") == NOTHING
    assert company.post("wangwu", f"/approvals/{request}/approve").status_code == 409

    edited = company.post("zhaoliu", f"/approvals/{request}/edit", args={"reason": "Late"}).json()
    assert [who["user_id"] for who in edited["votes"]] == ["zhaoliu"]
    assert company.post("wangwu", f"/approvals/{request}/approve").status_code == 409
    assert company.refunds() == []

    assert company.post("wangwu", f"/approvals/{edited['id']}/approve").json()["state"] == "done"
    assert company.refunds() == [(LARGE, "Late")]


def test_an_edit_can_be_previewed_and_a_bad_one_changes_nothing(company):
    request = company.request_cancel()
    path = f"/approvals/{request}"

    preview = company.post("wangwu", f"{path}/preview", args={"order_no": LARGE}).json()
    assert (preview["facts"]["refund"], preview["needs"]["people"]) == ("8450.00", 2)
    for args, cause in [({"order_no": "SO1"}, "no order SO1"), ({"colour": "red"}, "colour")]:
        refused = company.post("wangwu", f"{path}/edit", args=args)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)
    for body in ({}, {"reason": "  "}, {"reason": "x" * 2001}, {"reason": "No", "force": True}):
        assert company.post("wangwu", f"{path}/reject", **body).status_code == 422

    assert company.get("wangwu", path)["id"] == request
    assert company.action(request).state == "pending"


def test_only_those_concerned_see_a_request_or_act_on_it(company):
    request, elsewhere = company.request_cancel(), Company(company.server)
    path = f"/approvals/{request}"

    assert company.get("sunqi", path)["can"]["decide"] is False
    assert company.http("lisi").get(f"/api{path}").status_code == 404
    assert ids(company.get("lisi", "/approvals")) == []
    assert elsewhere.http("wangwu").get(f"/api{path}").status_code == 404
    assert elsewhere.post("wangwu", f"{path}/approve").status_code == 404
    for user in ("zhangsan", "lisi", "sunqi"):
        assert company.post(user, f"{path}/approve").status_code == 403
    assert company.post("zhangsan", f"{path}/preview", args={}).status_code == 403
    assert company.post("wangwu", f"{path}/withdraw").status_code == 403

    assert company.post("zhangsan", f"{path}/withdraw").json()["state"] == "withdrawn"
    assert company.refunds() == []


def test_where_policy_says_so_the_requester_alone_confirms(company):
    request = company.request_cancel(SMALL)

    assert ids(company.get("wangwu", "/approvals")) == []
    assert company.get("zhangsan", "/inbox") == NOTHING | {"pending": 1}
    assert company.post("zhangsan", f"/approvals/{request}/approve").json()["state"] == "done"


def test_a_request_past_its_deadline_is_expired_and_stays_on_record(company):
    request = company.request_cancel()
    company.db.execute("UPDATE actions SET expires_at = ? WHERE id = ?", clock.now(-1), request)

    assert company.get("wangwu", f"/approvals/{request}")["state"] == "expired"
    assert ids(company.get("wangwu", "/approvals")) == []
    assert company.post("wangwu", f"/approvals/{request}/approve").status_code == 409
    assert ids(company.get("wangwu", "/approvals", state="decided")) == [request]
    assert company.refunds() == []


def test_an_unknown_outcome_is_settled_once_and_not_by_its_requester(company):
    request = company.lose_track_of_a_purchase()
    settle = f"/approvals/{request}/settle"
    assert ids(company.get("wangwu", "/approvals", state="unknown")) == [request]
    assert company.get("wangwu", "/inbox") == NOTHING | {"unknown": 1}

    assert company.post("zhangsan", settle, happened=True).status_code == 403
    assert "can still land" in company.post("wangwu", settle, happened=False).json()["detail"]
    company.db.execute("UPDATE actions SET running_until = '2000'")
    assert company.post("wangwu", settle, happened=False).json()["state"] == "failed"
    assert company.post("zhaoliu", settle, happened=True).status_code == 409


def test_hand_overs_queue_up_and_the_requester_reads_the_closing_note(company):
    chat, _ = company.hand_over("Get me a person"), company.hand_over()

    page = company.get("wangwu", "/handovers", limit=1)
    [first], [second] = (
        page["items"],
        company.get("wangwu", "/handovers", cursor=page["next"])["items"],
    )
    assert (first["question"], first["owner"]["name"]) == ("Get me a person", "王五")
    assert second["number"] > first["number"]
    path = f"/handovers/{first['number']}"
    assert company.http("lisi").get(f"/api{path}").status_code == 404
    assert company.post("zhangsan", f"{path}/close").status_code == 403

    assert company.post("wangwu", f"{path}/close", note="I rang them.").json()["state"] == "closed"
    assert company.post("zhaoliu", f"{path}/close").status_code == 409
    closing = company.get("zhangsan", f"/chats/{chat['id']}")["entries"][-1]
    assert (closing["text"], closing["closed_by"]["name"]) == ("I rang them.", "王五")


def test_a_bad_query_is_refused_in_one_sentence(company):
    for query in ("limit=0", "limit=501", "state=all", "cursor=nonsense", "language=fr"):
        refused = company.http("wangwu").get(f"/api/approvals?{query}")
        assert refused.status_code == 422
        assert query.partition("=")[0] in refused.json()["detail"]


def test_the_schema_describes_a_lost_race_and_every_refusal(company):
    paths = company.get("wangwu", "/openapi.json")["paths"]

    responses = paths["/api/approvals/{id}/approve"]["post"]["responses"]
    for status in ("401", "403", "404", "409", "422"):
        assert responses[status]["content"]["application/json"]["schema"]["$ref"].endswith(
            "Refusal"
        )


def test_several_requests_are_decided_at_once_with_an_outcome_for_each(company):
    first, second = (company.request_cancel(order_no=order) for order in (ORDER, SECOND))
    company.post("zhaoliu", "/approvals/reject", ids=[second], reason="Keep it")

    decided = company.post("wangwu", "/approvals/approve", ids=[first, second, "A-NONE"]).json()

    assert [(each["ok"], each["state"]) for each in decided["items"]] == [
        (True, "done"),
        (False, "rejected"),
        (False, None),
    ]
    assert "already rejected by zhaoliu" in decided["items"][1]["message"]
    assert company.refunds() == [(ORDER, "")]


def test_codes_stored_reason_and_its_refusals_are_in_the_readers_language(company):
    request = company.lose_track_of_a_purchase()
    chinese = {"json": {"reason": "x", "tool": "nope"}, "headers": {"Accept-Language": "zh"}}

    shown = company.get("wangwu", f"/approvals/{request}", language="zh")
    refused = company.http("wangwu").post("/api/freeze", **chinese)

    why = say("zh", "why.unavailable")
    assert why in shown["receipt"] and shown["steps"][-1]["detail"]["reason"] == why
    assert refused.json()["detail"].startswith("没有写操作工具“nope”")
    stored = say("zh", "why.facts_changed", names="refund")
    assert translated(stored, "en") == "These are no longer as approved: refund."
    assert translated("Wrong size.", "zh") == "Wrong size."
