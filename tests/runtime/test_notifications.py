"""Each kind of channel against a stand-in on loopback, through the sweeper and the command."""

import asyncio
import json
import os
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from handrail import SetupError
from handrail.approvals import covers
from handrail.checkpoints import threads
from handrail.runtime.notifications import notify, queue_notice
from handrail.runtime.notifications.channels import Channel, read_channels
from handrail.runtime.notifications.notices import Notice
from handrail.storage import clock, outbox, people
from handrail.tools.executor import off_loop
from support import shop
from support.chat_apps import PATHS, SECRET, TOKEN, ChatApps
from support.model import SECOND, call
from support.services import free_port

WRONG = "f" * 20


@pytest.fixture
def apps():
    with ChatApps() as apps:
        yield apps


@pytest.fixture
def set_channels(tmp_path):
    def write(**channels):
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home" / "notify.yaml").write_text(json.dumps(channels))

    return write


def queue(office, count, words="Look."):
    notice = Notice(event="handover", tenant="default", about="", page="", words=lambda _: words)
    for _ in range(count):
        queue_notice(office.db, notice, office.app.home)


async def buy(office, count):
    office.model.will([call("buy_here", item=f"tea {n}") for n in range(count)], "Noted.")
    return [request["id"] for request in (await office.ask("Buy the teas")).approvals]


async def test_a_refusal_is_kept_and_named_until_the_url_is_put_right(
    office, apps, set_channels, caplog
):
    caplog.set_level("INFO")
    set_channels(**{app: apps.channel(app, WRONG, language="zh") for app in PATHS})
    request = await office.request_cancel()

    assert (await office.sweep())["notified"] == 0
    errors = {row["destination"]: row["error"] for row in outbox.waiting(office.db)}
    codes = {"dingtalk": "300001", "wecom": "93000", "feishu": "19001", "slack": "invalid_token"}
    assert all(codes[app] in errors[app] for app in PATHS)
    assert WRONG not in str(errors) + caplog.text

    set_channels(**{app: apps.channel(app) for app in PATHS})
    assert ((await office.sweep())["notified"], outbox.waiting(office.db)) == (4, [])
    for app in PATHS:
        [text] = apps.texts[app]
        assert text.startswith("Handrail: 待审批\n张三") and text.endswith(f"#/inbox/{request}")


@pytest.mark.parametrize("answer", [b"<h1>Sign in to the proxy</h1>", {}, [], {"errcode": "x"}])
def test_an_answer_that_does_not_say_yes_is_no_delivery(command, apps, set_channels, answer):
    set_channels(team=apps.channel("dingtalk"))
    apps.before = lambda request: (200, answer, {})

    assert command.run("notify", "test")[0] == 1


async def test_channels_that_share_a_robot_keep_within_its_rate(office, apps, set_channels):
    set_channels(a=apps.channel("dingtalk"), b=apps.channel("dingtalk"), c=apps.channel("wecom"))
    queue(office, 22, words="很长" * 2000)

    for _ in range(4):
        await asyncio.gather(office.sweep(), office.sweep())

    assert (len(apps.texts["dingtalk"]), len(apps.texts["wecom"]), apps.too_fast) == (20, 20, 0)
    assert sum(row["messages"] for row in outbox.waiting(office.db)) == 26
    assert outbox.failing(office.db, "default") == []


async def test_a_limit_for_each_second_is_waited_out(office, apps, set_channels):
    set_channels(slack=apps.channel("slack"), **{n: apps.channel("feishu") for n in "ab"})
    queue(office, 3)

    assert ((await office.sweep())["notified"], apps.too_fast) == (9, 0)


async def test_retry_after_holds_all_of_a_channels_messages(office, apps, set_channels):
    set_channels(team=apps.channel("slack"))
    queue(office, 3)
    apps.before = lambda request: (429, b"rate_limited", {"Retry-After": "600"})

    for _ in range(3):
        await off_loop(notify, office.workspace)

    assert len(apps.requests) == 1
    assert office.db.value("SELECT MIN(due_at) FROM outbox") > clock.now(400)


async def test_a_tasks_requests_are_one_message_and_so_are_their_ends(
    open_office, apps, set_channels
):
    office = await open_office(shop.SPEC)
    set_channels(team=apps.channel("wecom"))
    requests = await buy(office, 20)
    threads.LEASE.take(office.db, {"id": "t"}, "its turn", 60)
    assert await off_loop(notify, office.workspace) == 0  # the turn may ask for more
    threads.LEASE.release(office.db, {"id": "t"}, "its turn")
    await asyncio.gather(*(office.sweep() for _ in range(3)))

    for request in requests[:-1]:
        await office.approve(request)
    office.db.execute("UPDATE action_steps SET at = ? WHERE announced = 0", clock.now(60))
    await office.sweep()  # in the middle of deciding them all
    await office.approve(requests[-1])
    await office.sweep()

    asked, ended = (text.split("\n") for text in apps.texts["wecom"])
    assert asked[0] == "Handrail: 20 requests need approval" and "Buy tea 0" in asked[1]
    assert asked[-2] == "And 15 more." and asked[-1].endswith(f"#/inbox/{requests[0]}")
    assert ended[0] == "Handrail: 20 requests have ended"


async def test_one_end_is_told_though_the_rest_of_its_task_waits(open_office, apps, set_channels):
    office = await open_office(shop.SPEC)
    set_channels(team=apps.channel("wecom", events=["outcome"]))
    os.utime(office.app.home / "notify.yaml", (0, 0))  # older than the steps will be
    await office.approve((await buy(office, 2))[0])

    office.db.execute("UPDATE action_steps SET at = ?", clock.now(-10))
    await office.sweep()

    assert [text.split("\n")[0] for text in apps.texts["wecom"]] == [
        "Handrail: A request has ended"
    ]


def test_the_command_tries_each_channel_and_says_why_one_fails(
    command, apps, set_channels, endpoint, monkeypatch
):
    assert "HANDRAIL_NOTIFY_URL" in command.refusal("notify", "test")
    monkeypatch.setenv("HANDRAIL_NOTIFY_URL", apps.channel("dingtalk")["url"])
    monkeypatch.setenv("HANDRAIL_NOTIFY_SECRET", SECRET)
    with ChatApps() as stopped:
        pass
    set_channels(
        unsigned=apps.channel("feishu", secret="another"),
        down=stopped.channel("wecom"),
        hook={"url": endpoint.channel("hook")},
    )

    status, printed, complaint = command.run("notify", "test")

    default, unsigned, down, hook = printed.splitlines()
    assert (default, hook) == ("default: Delivered.", "hook: Delivered.")
    assert "sign match fail" in unsigned and "Can't reach WeCom" in down and TOKEN not in printed
    assert (status, complaint) == (1, "Not delivered to unsigned, down.\n")
    assert command.json("notify", "test", "hook") == [
        {"channel": "hook", "delivered": True, "error": None}
    ]
    assert (len(apps.texts["dingtalk"]), len(endpoint.texts("hook"))) == (1, 2)
    assert "only default, unsigned" in command.refusal("notify", "test", "nosuch")


@pytest.mark.parametrize("user", ["0123", "no", "1_000", "1.10", "2026-01-01"])
def test_a_user_id_in_the_file_is_read_as_typed(tmp_path, user):
    (tmp_path / "notify.yaml").write_text(f"mine: {{url: 'json://localhost', user: {user}}}")
    assert read_channels(tmp_path)["mine"].user == user


def test_a_repeated_channel_is_refused_and_not_dropped(tmp_path):
    (tmp_path / "notify.yaml").write_text("team: {url: 'json://localhost'}\n" * 2)
    with pytest.raises(SetupError, match="line 2: team is repeated"):
        read_channels(tmp_path)


def test_mail(command, set_channels):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK" if len(self) == 1 else "554 No more"

    smtp = Controller(mails := Mailbox(), "127.0.0.1", free_port(), server_hostname="localhost")
    options = "smtp=127.0.0.1&from=desk@example.com&to=ann@example.com"
    set_channels(ann={"url": f"mailto://127.0.0.1:{smtp.port}?{options}", "language": "zh"})
    smtp.start()
    try:
        statuses = [command.run("notify", "test")[0] for _ in range(2)]
    finally:
        smtp.stop()

    assert (statuses, mails[0]["Subject"], mails[0]["To"]) == (
        [0, 1],
        "测试消息",
        "ann@example.com",
    )


@pytest.mark.parametrize(
    ("short", "as_given", "secret"),
    [
        (f"dingtalk://{SECRET}@{TOKEN}", "oapi.dingtalk.com" + PATHS["dingtalk"], SECRET),
        (f"wecombot://{TOKEN}", "qyapi.weixin.qq.com" + PATHS["wecom"], None),
    ],
)
def test_a_short_url_is_read_as_the_same_robot(short, as_given, secret):
    robot = Channel(url=short).robot()

    assert (
        robot and robot == Channel(url=f"https://{as_given.format(TOKEN)}", secret=secret).robot()
    )


async def test_a_new_channel_starts_from_now_and_cover_gets_the_roles_news(
    office, endpoint, set_channels
):
    await office.request_cancel()
    await asyncio.sleep(0.02)  # a file's time is coarser than the clock's
    set_channels(lisi={"url": endpoint.channel("lisi"), "user": "lisi"})
    covers.give(office.db, people.named(office.db, "wangwu"), "lisi", "approver", clock.now(3600))
    new = await office.request_cancel(SECOND, thread="u")

    await office.sweep()

    [text] = endpoint.texts("lisi")
    assert new in text
