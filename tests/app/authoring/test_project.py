import json
import os
import subprocess
import sys

import pytest

from support.model import call
from support.office import Terminal
from support.server import REPOSITORY, Server

pytestmark = pytest.mark.slow


def test_a_new_project_passes_its_own_tests(command, tmp_path):
    command.text("new", "my stock room")
    folder = tmp_path / "my stock room"
    env = {**os.environ, "HANDRAIL_MODEL": "none-such", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = [sys.executable, "-m", "pytest", "-p", "anyio"]  # the plugin that Handrail brings along
    tested = subprocess.run(run, cwd=folder, env=env, capture_output=True, text=True)
    assert (tested.returncode, "3 passed" in tested.stdout) == (0, True), tested.stdout
    assert not (tmp_path / "home").exists()

    theirs, ours = (json.loads((f / "langgraph.json").read_text()) for f in (folder, REPOSITORY))
    assert theirs.pop("graphs").keys() - ours.pop("graphs") == {"my_stock_room"}
    assert ours.items() <= theirs.items()


def test_its_request_from_studio_can_be_approved_in_another_folder(command, model, tmp_path):
    (written,) = command.json("new", "depot")
    folder = tmp_path / "depot"
    (folder / ".env").unlink()  # as in a clone
    model.will(call("write_off", sku="K-100", units=3), "37 are left.")
    with Server(folder, model, dev=True) as server:
        sdk, asked = server.sdk(), {"messages": [{"role": "user", "content": "3 K-100 broke"}]}
        paused = sdk.runs.wait(sdk.threads.create()["thread_id"], written["agent"], input=asked)
        (request,) = paused["__interrupt__"][0]["value"]["action_requests"]

        terminal = Terminal(server.home, model)
        terminal.home = tmp_path / "elsewhere"
        (turn,) = terminal.json("approvals", "approve", request["id"], "--user", "wangwu")
        assert "Write off 3 of K-100" in turn["answer"]
        assert server.db.value("SELECT units FROM depot_stock WHERE sku = 'K-100'") == 37


@pytest.mark.parametrize(
    ("folder", "name"), [("desk", "my_desk"), ("2026-Q1", "my_2026_q1"), ("仓库", "assistant")]
)
def test_any_folder_name_gives_an_agent_that_works(command, folder, name):
    assert command.json("new", folder)[0]["agent"] == name
    arguments = ("--args", '{"sku": "K-200"}', "--agent", f"{folder}/agent.py:agent")
    (result,) = command.json("call", "check_stock", "--user", "lisi", *arguments)
    assert result["data"]["units_in_stock"] == 7


def test_it_overwrites_nothing(command, tmp_path):
    (tmp_path / ".env").write_text("KEY=mine")
    assert "already has .env" in command.refusal("new", ".")
    assert "Can't write a project" in command.refusal("new", ".env/inside")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(".env", "KEY=mine")]
