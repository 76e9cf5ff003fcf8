from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from prometheus_client.parser import text_string_to_metric_families

from handrail.checkpoints import turns
from handrail.checkpoints.threads import Thread
from handrail.storage import clock, outbox
from support.company import Company
from support.model import ORDER, SECOND, call
from support.scripted_model import Reply
from support.services import wait_until


def metrics(company):
    text = company.http("sunqi").get("/api/metrics").text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_the_share_of_input_that_was_cached(company):
    usage = {"prompt_tokens": 1000, "completion_tokens": 5}
    company.say("Hello", Reply(content="Hello.", usage=usage))
    company.say("Hello again", Reply(content="Hello.", usage=usage | {"cached_tokens": 800}))
    assert company.get("wangwu", "/health")["total"]["cached_share"] == 0.4
    assert metrics(company)["handrail_cached_tokens_total",] == 800


def test_the_page_and_the_metrics_count_a_days_work(company):
    looks = call("query_order", order_no=ORDER)
    company.say(f"Where is {ORDER}?", looks, "That is not yours.", user="lisi")
    company.say("What did I spend?", "You spent 77,123.45 CNY.")
    company.request_cancel(SECOND)
    request = company.request_cancel()
    assert company.get("wangwu", "/health")["backlog"] == 2  # so its turn is counted twice over
    company.post("wangwu", f"/approvals/{request}/approve")
    company.rest()

    for span, periods in [("24h", 24), ("7d", 7), ("30d", 30)]:
        health = company.get("wangwu", "/health", span=span)
        assert len(health["periods"]) == periods
        assert sum(period["turns"] for period in health["periods"]) == 4
        assert (health["periods"][0]["backlog"], health["periods"][-1]["backlog"]) == (0, 1)
    total = health["total"]
    assert (total["turns"], total["tool_share"], total["fallback_share"]) == (4, 0.75, 0.25)
    assert total["tokens_per_turn"] == 7 * 15 / 4
    assert health["fallbacks"] == {"unsupported_figure": 1}
    assert health["corrections"] == {"unsupported_figure": 2}
    assert [(each["user"]["name"], each["count"]) for each in health["denials"]] == [("李四", 1)]
    calls = {tool["tool"]: tool["calls"] for tool in health["tools"]}
    assert calls == {"query_order": 1, "cancel_order": 1}
    assert health["approval_seconds"]["count"] == 1

    assert (
        metrics(company).items()
        >= {
            ("handrail_turns_total",): 4,
            ("handrail_turns_with_tool_total",): 3,
            ("handrail_fallbacks_total", "unsupported_figure"): 1,
            ("handrail_denials_total", "lisi"): 1,
            ("handrail_tool_seconds_count", "cancel_order"): 1,
            ("handrail_approval_seconds_bucket", "+Inf"): 1,
            ("handrail_backlog",): 1,
        }.items()
    )
    assert metrics(Company(company.server))["handrail_turns_total",] == 0


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Los_Angeles", "Pacific/Auckland"])
def test_days_are_the_viewers(company, zone):
    first = datetime.combine(datetime.now(ZoneInfo(zone)).date(), time(), ZoneInfo(zone))
    first -= timedelta(days=6)
    for number, (days, minutes) in enumerate([(0, -1), (0, 1), (3, -1), (3, 1), (3, 2)]):
        thread = Thread(f"{company.tenant}{number}", company.tenant, "lisi", "desk")
        at = clock.stamp(first + timedelta(days=days, minutes=minutes))
        with company.db.transaction() as db:
            turns.begin(db, thread, thread.id, "Hello", "desk/1")
            turns.record(db, thread.id, thread.id, {"started_at": at, "status": "answered"}, {}, [])

    health = company.get("wangwu", "/health", time_zone=zone)

    assert [period["turns"] for period in health["periods"]] == [1, 0, 1, 2, 0, 0, 0]
    assert (health["time_zone"], health["periods"][0]["start"]) == (zone, str(first.date()))
    assert health["total"]["turns"] == 4

    # As an earlier release left them.
    company.db.execute(
        "DELETE FROM health_totals WHERE grain = 'hour' AND tenant = ?", company.tenant
    )
    health = company.get("wangwu", "/health", time_zone=zone, span="30d")
    assert health["time_zone"] == str(company.server.workspace.settings.time_zone)
    assert sum(period["turns"] for period in health["periods"]) == 5


def test_with_no_turns_a_share_is_unknown_and_not_zero(company):
    total = company.get("wangwu", "/health")["total"]

    assert (total["turns"], total["tool_share"], total["cost_per_turn"]) == (0, None, None)


def test_an_employee_sees_neither(company):
    for path in ("/api/health", "/api/metrics"):
        assert company.http("zhangsan").get(path).status_code == 403


def test_a_channel_that_keeps_failing_shows_until_it_works(
    server, company, notifications, endpoint
):
    def failing(company):
        outbox.make_due(server.db)  # spares the test the waits between tries
        return company.get("sunqi", "/health")["failing_channels"]

    endpoint.status = 503
    company.request_cancel()

    [channel] = wait_until(lambda: failing(company), "three failures")
    assert (channel["kind"], channel["name"], channel["messages"]) == ("notification", "team", 1)
    assert "refused" in channel["error"] and failing(Company(server)) == []

    endpoint.status = 200
    wait_until(lambda: not failing(company), "the delivery")
    assert len(notifications()) == 1

    (server.home / "notify.yaml").write_text("team: [")
    assert company.get("sunqi", "/health")["channels_readable"] is False
