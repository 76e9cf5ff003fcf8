"""Real data folders as each release stored them. Every later release must open them whole.

Format 1 was made through the CLI. Only the pending request's deadline was changed, to 2126.
Formats 2 to 6 are that folder after each upgrade. In 5, its thread was saved anew and its audit log
sealed. `format_2_own_agent` was made through the CLI too, with a thread that is paused on a request
of a user's own agent. `format_4_tasks` was made in Python, with a request under a key, one without,
and a task that was asked for in two threads.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from handrail.runtime.workspace import Workspace
from handrail.storage import credentials
from support import shop
from support.model import ORDER, SECOND

pytestmark = pytest.mark.sqlite

WANGWUS_TOKEN = "hr_o7JEfdTRsVzMXe5UPdWAjkjt_zS9KCkjKeFzVa5nviA"  # good for these folders alone


@pytest.fixture(params=[f"format_{number}" for number in range(1, 7)])
def stored(request, tmp_path):
    shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "home")


async def test_the_paused_thread_resumes_with_its_history(stored, open_office, model):
    office = await open_office()
    [request] = (await office.pause("stored"))["action_requests"]
    model.will("好的。")

    await office.approve(request["id"])

    old_receipt, old_answer, receipt, answer = await office.said("stored")
    assert (SECOND in old_receipt, old_answer) == (True, "Noted.")
    assert (receipt.startswith("已完成"), ORDER in receipt, answer) == (True, True, "好的。")
    assert office.refunds() == [SECOND, ORDER]
    assert credentials.check_token(office.db, WANGWUS_TOKEN).person.name == "王五"


def test_the_held_comment_can_be_decided(stored, command):
    [ticket] = command.json("moderation", "queue", "--user", "wangwu")

    command.text("moderation", "decide", ticket["number"], "remove", "--user", "wangwu")

    assert "全网最低价" in command.text("moderation", "samples")
    assert command.json("moderation", "queue", "--user", "wangwu") == []


def test_the_audit_log_the_trace_and_the_hand_over_are_there(stored, command):
    rows = [(row["tool"], row["status"], row["approved_by"]) for row in command.json("audit")]

    assert rows[:2] == [("cancel_order", "OK", "wangwu"), ("query_order", "OK", None)]
    assert len(command.json("trace", "stored")) == 2
    assert command.json("handovers", "list", "--user", "wangwu")[0]["requester"] == "zhangsan"


def test_a_request_of_a_users_own_agent_runs_and_its_thread_goes_on(command, model, tmp_path):
    shutil.copytree(Path(__file__).with_name("format_2_own_agent"), home := tmp_path / "home")
    [request] = command.json("approvals", "list", "--user", "wangwu")
    model.will("Enjoy it.")

    command.text("approvals", "approve", request["id"], "--user", "wangwu")

    assert shop.sent(home) == [request["id"]]
    assert "Buy tea" in model.heard and model.results[-1]["code"] == 0
    [turn] = command.json("trace", "own")
    assert (turn["status"], turn["rounds"]) == ("answered", 2)


async def test_stored_keys_open_requests_and_shared_tasks_keep_their_meaning(
    open_office, bank, tmp_path
):
    shutil.copytree(Path(__file__).with_name("format_4_tasks"), tmp_path / "home")
    office = await open_office(bank.agent())

    def again(customer, amount, **key):
        return office.app.request(
            "credit", {"customer": customer, "amount": amount}, user="zhangsan", **key
        )

    retries = [await again("kay", 5.0, key="click-1"), await again("pat", 6)]
    assert [(each["state"], each["is_new"]) for each in retries] == [
        ("done", False),
        ("pending", False),
    ]

    office.model.will("Told.")
    assert await office.decide({"type": "approve"}, thread="first") is None
    await office.sweep()
    assert (bank.amounts, len(bank.mails), (await office.said("first"))[-1]) == ([730], 1, "Told.")
    assert "another conversation" in (await office.said("second"))[-1]


def test_where_the_first_release_kept_a_shipped_agent_is_forgotten(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home/handrail.db")) as old, old:
        old.execute("INSERT INTO folder VALUES ('agent:desk', 'handrail.desk:desk')")

    with Workspace.open() as workspace:
        noted = "SELECT value FROM folder WHERE name = 'agent:desk'"
        assert workspace.db.rows(f"{noted} UNION SELECT agent_spec FROM actions") == [{"value": ""}]


def test_a_chain_that_an_earlier_release_sealed_still_verifies(command, tmp_path):
    shutil.copytree(Path(__file__).with_name("format_5"), tmp_path / "home")
    [verified] = command.json("audit", "--verify")
    assert verified["rows"] > 1
