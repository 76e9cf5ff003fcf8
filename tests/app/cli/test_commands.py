"""The commands' contract: JSON alone on stdout, and a refusal as one line on stderr."""

import json
import subprocess
import sys

import pytest

from support.model import ORDER, SECOND, call, cancel
from support.scripted_model import Reply

QUOTA = call("get_my_expense_quota")


def test_ask_pause_approve_and_read_the_records(command, model):
    model.will(cancel(reason="call me on 13812345678"), "Noted.")
    [turn] = command.json("ask", f"Cancel {ORDER}", "--user", "zhangsan", "--thread", "我的 thread")
    assert (turn["status"], turn["stop_reason"]) == ("paused", "awaiting_approval")
    assert turn.keys() >= {"thread", "answer", "usage"}
    [request] = command.json("approvals", "list", "--user", "wangwu")
    assert request.keys() >= {"id", "tool", "args", "preview", "state"}
    assert command.json("approvals", "list", "--user", "bob") == []

    assert "your own" in command.refusal(
        "approvals", "approve", request["id"], "--user", "zhangsan"
    )
    [receipt] = command.json("approvals", "approve", request["id"], "--user", "wangwu")
    assert receipt["answer"].startswith(f"Done: Cancel order {ORDER}")
    assert "by wangwu" in command.refusal(
        "approvals", "approve", request["id"], "--user", "zhaoliu"
    )

    [effect] = command.json("audit", "--status", "ok")
    assert (effect["action_id"], effect["approved_by"]) == (request["id"], "wangwu")
    assert "13812345678" not in effect["args_digest"]
    assert "approved" in command.text("approvals", "show", request["id"], "--user", "wangwu")
    assert "receipt" in command.text("trace", "我的 thread")


def test_a_fallback_exits_zero_and_its_ticket_can_be_closed(command, model):
    model.will(QUOTA, "You have 999.00 left.")
    [turn] = command.json("ask", "Quota?", "--user", "zhangsan")
    assert (turn["status"], turn["stop_reason"]) == ("fallback", "unsupported_figure")
    [ticket] = command.json("handovers", "list", "--user", "wangwu")
    assert ticket["number"] in turn["answer"]
    command.text("handovers", "close", ticket["number"], "--user", "wangwu", "--note", "Rang him")
    assert command.json("handovers", "list", "--user", "wangwu") == []


def test_call_prints_the_envelope(command):
    arguments = json.dumps({"order_no": ORDER})
    [envelope] = command.json("call", "query_order", "--user", "zhangsan", "--args", arguments)
    assert (list(envelope), envelope["code"]) == (["code", "data", "msg"], 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "Hi", "--user", "nobody"], "no active user 'nobody'"),
        (["ask", "Hi", "--user", "lisi", "--agent", "missing.py:agent"], "no file"),
        (["call", "cancel_order", "--user", "lisi"], "needs approval"),
        (["call", "query_order", "--user", "lisi", "--args", "{"], "not valid JSON"),
        (["approvals", "approve", "A-NONE", "--user", "wangwu"], "no request"),
        (["trace", "nothing"], "No turn"),
    ],
)
def test_a_refusal_names_its_cause(command, arguments, cause):
    assert cause in command.refusal(*arguments)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("TURN_TIMEOUT", "5", "leaves no room"), ("TOOL_TIMEOUT", "soon", "HANDRAIL_TOOL_TIMEOUT")],
)
def test_a_bad_setting_is_refused_at_start_up(command, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"HANDRAIL_{name}", value)
    assert cause in command.refusal("ask", "Hi", "--user", "lisi")


def test_a_models_text_cannot_drive_the_terminal(command, model):
    model.will("[red]Hello\x1b[H")
    assert command.text("ask", "Hi", "--user", "lisi") == "[red]Hello⟨U+001B⟩[H\n"


@pytest.mark.parametrize("opted_in", [False, True])
def test_the_log_holds_results_only_by_opt_in(command, model, monkeypatch, tmp_path, opted_in):
    monkeypatch.setenv("HANDRAIL_API_KEY", "sk-very-secret")
    monkeypatch.setenv("HANDRAIL_LOG_PAYLOADS", str(opted_in))
    model.will(QUOTA, Reply(status=401, error={"message": "Bad key sk-very-secret"}))
    command.text("ask", "Quota?", "--user", "zhangsan")
    log = (tmp_path / "home" / "handrail.log").read_text()
    assert "model_failed" in [json.loads(line)["event"] for line in log.splitlines()]
    assert "sk-very-secret" not in log
    assert ("18763.0" in log) is opted_in


@pytest.mark.parametrize(
    ("replies", "cure"),
    [
        ([Reply(status=401)], "HANDRAIL_API_KEY"),
        (["I can't."], "without calling the tool"),
        ([call("get_door_code"), "It is 12."], "didn't use its result"),
    ],
)
def test_doctor_says_what_to_fix(command, model, replies, cure):
    model.will(*replies)
    status, printed, _ = command.run("doctor", "--json")
    *passed, failed = map(json.loads, printed.splitlines())
    assert status != 0
    assert [finding["check"] for finding in passed] == ["settings", "database", "tools", "policy"]
    assert cure in failed["detail"]


def test_chat_keeps_one_thread(terminal, model):
    model.will("Hello.", "Still here.")
    done = terminal.run("chat", typed="My name is Ada\nAre you there?\n")
    assert "Still here." in done.stdout
    assert "My name is Ada" in model.heard


def test_output_that_cannot_hold_chinese_gets_escapes_and_loses_nothing(terminal, model):
    model.will("你好 👋", "你好")
    [turn] = terminal.json("ask", "Hello", "--user", "zhangsan", PYTHONIOENCODING="cp1252")
    assert turn["answer"] == "你好 👋"
    done = terminal.run("ask", "Hello", "--user", "zhangsan", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0
    assert r"\u4f60\u597d" in done.stdout


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "handrail", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = imports.split()
    assert "typer" in loaded
    assert not {"langgraph", "langchain_core", "pydantic", "numpy", "fastapi"} & set(loaded)


def test_several_requests_are_approved_at_once_and_a_refusal_stops_no_other(command, model):
    model.will([cancel(), cancel(SECOND)], "Noted.")
    [turn] = command.json("ask", f"Cancel {ORDER} and {SECOND}", "--user", "zhangsan")
    first, second = (request["id"] for request in turn["approvals"])

    status, said, refusal = command.run(
        "approvals", "approve", first, "A-NONE", second, "--user", "wangwu"
    )

    assert [line[:6] for line in said.splitlines()] == ["Done: ", "A-NONE", "Done: "]
    assert (status, refusal) == (1, "3 decisions: 2 done, 1 refused.\n")


def test_a_request_and_its_approval_load_no_graph(tmp_path):
    script = f"""
import asyncio, sys
from handrail import Handrail

async def main():
    async with Handrail("desk", home={str(tmp_path)!r}) as app:
        asked = await app.request("cancel_order", {{"order_no": {ORDER!r}}}, user="zhangsan")
        assert (await app.approve(asked["id"], user="wangwu")).answer.startswith("Done")

asyncio.run(main())
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {"langgraph", "langchain_core", "openai"} & set(loaded) == set()


def test_the_whole_audit_log_comes_oldest_first_across_tenants_and_pages(command, monkeypatch):
    monkeypatch.setattr("handrail.storage.worklists._PAGE", 2)
    callers = ["zhangsan", "bob", "zhangsan", "zhangsan", "bob", "lisi"]
    for user in callers:
        command.text("call", "calculate", "--user", user, "--args", '{"expression": "1 + 1"}')

    rows = command.json("audit")

    assert [row["user_id"] for row in rows] == callers
    assert len({row["tenant"] for row in rows}) == 2
    assert command.json("audit", "--limit", "4") == rows[-4:]
    assert command.json("audit", "--user", "bob") == [rows[1], rows[4]]


def test_a_reads_result_cannot_drive_the_terminal(command):
    arguments = json.dumps({"expression": "1", "\x9b2J\u202e": 1})

    shown = command.text("call", "calculate", "--user", "zhangsan", "--args", arguments)

    assert "\x9b2J\u202e" in json.loads(shown)["msg"]
    assert not {"\x9b", "\u202e"} & set(shown)


def test_empty_facts_are_not_taken_for_none(command):
    refusal = command.refusal("policy", "check", "--tool", "cancel_order", "--facts", "")
    assert "--facts is not valid JSON" in refusal
