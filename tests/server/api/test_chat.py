import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.model import ORDER, SECOND, call, cancel
from support.scripted_model import Reply
from support.services import wait_until


def kinds(chat):
    return [entry["kind"] for entry in chat["entries"]]


def test_a_turn_reports_progress_and_each_figure_has_its_source(company):
    answer = "📦 It cost 259.80 CNY, not 300."
    chat = company.say(f"Was {ORDER} 300?", call("query_order", order_no=ORDER), answer)

    assert "query_order" in [event["tool"] for event in chat["progress"]]
    assert (kinds(chat), chat["busy"]) == (["question", "answer"], False)
    amount, guess = chat["entries"][1]["figures"]
    assert "259.80" in answer[amount["start"] : amount["end"]]
    assert chat["results"][amount["call_id"]]["data"]["amount"] == "259.80"
    assert guess["source"] == "user"


def test_a_withheld_answer_is_nowhere_in_what_its_requester_can_read(company):
    chat = company.say("What did I spend?", "You spent 77,123.45 CNY.")
    [ticket] = company.get("zhangsan", "/handovers")["items"]
    timeline = f"/turns/{ticket['trace_id']}"

    assert chat["entries"][-1]["stop_reason"] == "unsupported_figure"
    assert "77,123" not in str([chat, ticket, company.get("zhangsan", timeline)])
    assert "77,123" in str(company.get("wangwu", timeline))


def test_the_receipt_does_not_wait_for_the_model_and_is_there_once(company):
    chat = company.say(f"Cancel {ORDER}", cancel(), Reply(content="Noted.", delay=1))
    path = f"/chats/{chat['id']}"

    company.post("wangwu", f"/approvals/{chat['requests'][0]['id']}/approve")
    at_once = company.get("zhangsan", path)
    company.rest()

    assert (at_once["entries"][1]["state"], at_once["requests"]) == ("done", [])
    assert kinds(company.get("zhangsan", path)) == ["question", "receipt", "answer"]


def test_chats_are_their_owners_alone_and_stay_with_their_agent(company):
    older = company.say("First question", "Hello.")
    newer = company.say("Price of tea?", call("look", item="tea"), "It is 12.50.", agent="shop")

    listed = company.get("zhangsan", "/chats")["items"]
    assert [(chat["id"], chat["agent"], chat["title"]) for chat in listed] == [
        (newer["id"], "shop", "Price of tea?"),
        (older["id"], "desk", "First question"),
    ]
    path = f"/chats/{older['id']}"
    assert company.get("wangwu", "/chats")["items"] == []
    assert company.http("wangwu").get(f"/api{path}").status_code == 404
    assert company.post("wangwu", f"{path}/messages", text="Hi", agent="desk").is_client_error
    assert company.post("zhangsan", f"{path}/messages", text="Hi", agent="shop").is_client_error
    assert company.get("zhangsan", path)["entries"] == older["entries"]


def test_the_companys_own_agent_comes_first_and_an_unknown_one_is_refused(company):
    names = [agent["name"] for agent in company.get("zhangsan", "/agents")["items"]]
    assert (names[:3], "moderation" in names) == (["shop", "files", "desk"], False)

    for chat, agent, cause in [(uuid.uuid4(), "a.py:agent", "no agent"), ("mine", "desk", "UUID")]:
        refused = company.post("zhangsan", f"/chats/{chat}/messages", text="Hi", agent=agent)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)


def test_an_answer_is_sent_in_pieces_to_a_client_that_asks_for_them(company):
    company.server.model.will("First this. Then that.")
    path = f"/chats/{uuid.uuid4()}/messages"

    def pieces(**options):
        sent = company.post("zhangsan", path, text="Hi.", agent="desk", **options)
        lines = map(json.loads, sent.text.splitlines())
        return [line["text"] for line in lines if line["type"] == "text"]

    assert pieces(stream=True) == ["First this.", " Then that."]
    assert pieces() == []


def test_chats_are_searched_by_any_question_and_paged(company):
    ids = [company.say(text, "Hello.")["id"] for text in ("Tea, 100%", "报销额度", "Coffee")]
    company.say("And green TEA?", "Hello.", chat=ids[1])

    def found(**query):
        return [chat["id"] for chat in company.get("zhangsan", "/chats", **query)["items"]]

    first = company.get("zhangsan", "/chats", limit=2, counted=True)
    assert ([chat["title"] for chat in first["items"]], first["total"]) == (
        ["报销额度", "Coffee"],
        3,
    )
    assert found(cursor=first["next"]) == [ids[0]]
    assert found(q="tea") == [ids[1], ids[0]]
    assert (found(q="额度 green"), found(q="100%"), found(q="milk")) == ([ids[1]], [ids[0]], [])


def test_a_question_is_there_at_once_is_taken_once_and_can_be_stopped(company):
    never, path = threading.Event(), f"/chats/{uuid.uuid4()}"
    company.model.will(Reply(content="First this. Then that.", ends_after=never))
    message = {"text": "Tell me all", "agent": "desk", "id": str(uuid.uuid4()), "stream": True}
    asked_before = len(company.model.requests)

    def send(**changes):
        return company.post("zhangsan", f"{path}/messages", **message | changes)

    with ThreadPoolExecutor() as pool:
        try:
            sending = pool.submit(send)
            wait_until(lambda: len(company.model.requests) > asked_before, "the model's call")
            during = company.get("zhangsan", path)
            assert send().json() == {"type": "done"}
            assert company.post("lisi", f"{path}/stop").status_code == 404
            assert company.post("zhangsan", f"{path}/stop").status_code == 204
            sending.result(timeout=60)
            company.rest()
        finally:
            never.set()

    assert [(entry["id"], entry["text"]) for entry in during["entries"]] == [
        (message["id"], "Tell me all")
    ]
    assert during["busy"] and during["can_stop"]
    assert (send().json(), send(text="Other words").status_code) == ({"type": "done"}, 409)
    after = company.get("zhangsan", path)
    assert (kinds(after).count("question"), after["busy"]) == (1, False)
    assert after["entries"][-1]["stop_reason"] == "cancelled"
    assert company.get("wangwu", "/health")["fallbacks"] == {}
    assert len(company.model.requests) == asked_before + 1
    assert kinds(company.say("Go on", "Hello.", chat=after["id"]))[-1] == "answer"


@pytest.mark.parametrize("texts", [["Tea?"] * 4, ["Tea?", "Coffee?"]])
def test_messages_that_are_sent_at_once_with_one_id_are_one_turn(company, texts):
    go_on, path = threading.Event(), f"/chats/{uuid.uuid4()}"
    company.model.will(Reply(content="First this. Then that.", ends_after=go_on))
    message = {"agent": "desk", "id": str(uuid.uuid4()), "stream": True}
    asked_before, _ = len(company.model.requests), company.http("zhangsan")

    def send(text):
        return company.post("zhangsan", f"{path}/messages", text=text, **message)

    with ThreadPoolExecutor() as pool:
        try:
            sending = pool.map(send, texts)
            wait_until(lambda: len(company.model.requests) > asked_before, "the model's call")
            during = company.get("zhangsan", path)
        finally:
            go_on.set()

    after = company.get("zhangsan", path)
    assert (kinds(during), kinds(after)) == (["question"], ["question", "answer"])
    [turn] = company.db.rows("SELECT question FROM turns WHERE tenant = ?", company.tenant)
    assert after["entries"][0]["text"] == turn["question"]
    statuses = [200 if text == turn["question"] else 409 for text in texts]
    assert [response.status_code for response in sending] == statuses


def test_questions_that_wait_are_answered_in_their_order(company):
    go_on, path = threading.Event(), f"/chats/{company.say('Hello', 'Hello.')['id']}"
    company.model.will(Reply(content="First this. Then that.", ends_after=go_on), "Done thinking.")

    def asked():
        entries = company.get("zhangsan", path)["entries"]
        return [entry["text"] for entry in entries if entry["kind"] == "question"]

    with ThreadPoolExecutor() as pool:
        try:
            for text in "ABC":
                body = {"text": text, "agent": "desk", "stream": True}
                pool.submit(company.post, "zhangsan", f"{path}/messages", **body)
                wait_until(lambda text=text: text in asked(), "the question to show")
        finally:
            go_on.set()

    assert asked() == ["Hello", *"ABC"]
    assert kinds(company.get("zhangsan", path)) == ["question", "answer"] * 4


def test_the_sdk_sees_how_a_chat_stands(company):
    sdk = company.server.sdk(f"{company.tenant}/zhangsan")
    made = sdk.threads.create()["thread_id"]
    chat = company.say(f"Cancel {ORDER}", cancel(), "Noted.", chat=made)

    [listed] = sdk.threads.search(status="interrupted", metadata={"graph_id": "desk"})
    assert listed["values"]["messages"][0]["content"] == f"Cancel {ORDER}"
    [[pause]] = listed["interrupts"].values()
    assert pause["value"] == sdk.threads.get_state(made)["interrupts"][0]["value"]

    company.post("wangwu", f"/approvals/{chat['requests'][0]['id']}/approve")
    wait_until(lambda: sdk.threads.get(made)["status"] == "idle", "the thread to be woken")
    assert sdk.threads.get(made)["values"]["messages"][-1]["content"] == "Noted."


def test_a_deleted_chat_is_gone_by_either_route_and_its_request_goes_on(company):
    paused, plain = company.say(f"Cancel {ORDER}", cancel()), company.say("A secret", "Hello.")
    own, other = company.http("zhangsan"), company.http("lisi")
    unused = own.post("/threads", json={}).json()["thread_id"]

    for path in (f"/api/chats/{paused['id']}", f"/threads/{plain['id']}", f"/threads/{unused}"):
        assert [client.delete(path).status_code for client in (other, own, own)] == [404, 204, 404]

    assert company.get("zhangsan", "/chats")["items"] == []
    for chat in (paused, plain):
        for path in ("/api/chats", "/threads"):
            assert own.get(f"{path}/{chat['id']}").status_code == 404
    reused = company.say("Mine now", "Hello.", user="lisi", chat=plain["id"])
    assert (kinds(reused), "secret" in company.model.heard) == (["question", "answer"], False)
    approved = company.post("wangwu", f"/approvals/{paused['requests'][0]['id']}/approve")
    assert (approved.json()["state"], company.refunds()) == ("done", [(ORDER, "")])


def test_threads_deleted_at_once_go_and_take_no_other_with_them(company):
    own = company.http("zhangsan")
    chats = [company.say("Hello there", "Hello.")["id"] for _ in range(3)]
    unused = [own.post("/threads", json={}).json()["thread_id"] for _ in range(16)]

    with ThreadPoolExecutor(11) as pool:
        answers = pool.map(own.delete, [f"/threads/{each}" for each in (*chats, *unused[::2])])

    assert {answer.status_code for answer in answers} == {204}
    left = own.post("/threads/search", json={"limit": 50}).json()
    assert {thread["thread_id"] for thread in left} == set(unused[1::2])


def test_each_turn_has_the_end_of_its_own_request(company):
    chat = company.say(f"Cancel {ORDER} and {SECOND}", "Are you sure?")["id"]
    company.say("Yes", cancel(), chat=chat)
    first, second = company.say("Yes", cancel(SECOND), chat=chat)["requests"]
    company.say("Hello there", "Hello.", chat=chat)

    company.post("wangwu", f"/approvals/{first['id']}/approve")
    company.rest()

    entries = company.get("zhangsan", f"/chats/{chat}")["entries"]
    asked = [entry["requests"] for entry in entries if entry["kind"] == "question"]
    assert [[(each["id"], each["state"]) for each in turn] for turn in asked] == [
        [],
        [(first["id"], "done")],
        [(second["id"], "pending")],
        [],
    ]
    timeline = company.get("zhangsan", f"/turns/{first['trace_id']}")
    receipts = [
        event["about"]["request"] for event in timeline["events"] if event["event"] == "receipt"
    ]
    assert (timeline["status"], receipts) == ("answered", [first["id"]])


def test_a_stopped_answer_keeps_its_sources_and_no_results_are_dumped(company):
    never, path = threading.Event(), f"/chats/{uuid.uuid4()}"
    partial = Reply(content="It cost 259.80 CNY. And then", ends_after=never)
    company.model.will(call("query_order", order_no=ORDER), partial)
    message = {"text": f"What did {ORDER} cost?", "agent": "desk", "stream": True}

    with company.http("zhangsan").stream("POST", f"/api{path}/messages", json=message) as sent:
        lines = map(json.loads, sent.iter_lines())
        next(line for line in lines if line["type"] == "text")
        company.post("zhangsan", f"{path}/stop")
    company.rest()
    never.set()

    chat = company.get("zhangsan", path)
    _, answer, stop = chat["entries"]
    assert chat["results"][answer["figures"][0]["call_id"]]["data"]["amount"] == "259.80"
    assert (stop["stop_reason"], stop["findings"], stop["text"]) == ("cancelled", [], stop["why"])


def test_the_reply_after_a_withdrawal_can_be_stopped_for_good(company):
    chat = company.say(f"Cancel {ORDER}", cancel(), Reply(content="Well.", delay=120))
    path, asked = f"/chats/{chat['id']}", len(company.model.requests)

    company.post("zhangsan", f"/approvals/{chat['requests'][0]['id']}/withdraw")
    wait_until(lambda: len(company.model.requests) > asked, "the model's call")
    assert company.get("zhangsan", path)["can_stop"]
    company.post("zhangsan", f"{path}/stop")
    company.rest()

    after = company.get("zhangsan", path)
    assert (kinds(after), after["busy"]) == (["question", "receipt", "fallback"], False)
    assert len(company.model.requests) == asked + 1


def test_retries_are_announced_and_repeated_failures_share_one_hand_over(company):
    first = company.say("Where is my parcel?", Reply(status=503))
    again = company.say("Hello, anybody there?", Reply(status=401), chat=first["id"])

    assert "Trying again (3 of 3)" in first["progress"][-1]["text"]
    [ticket] = company.get("wangwu", "/handovers")["items"]
    assert [entry["ticket"] for entry in again["entries"][1::2]] == [ticket["number"]] * 2
    path = f"/handovers/{ticket['number']}"
    assert company.get("wangwu", f"{path}/conversation")[2]["text"] == "Hello, anybody there?"
    company.post("wangwu", f"{path}/close", note="It is on its way.")
    assert kinds(company.get("zhangsan", f"/chats/{first['id']}")).count("closing") == 1
