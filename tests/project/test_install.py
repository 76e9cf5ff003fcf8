"""Handrail as users install it: outside the checkout, from a wheel and from a git URL."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.model import ORDER, SECOND, call, cancel
from support.server import REPOSITORY, Server
from support.services import free_port

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]

LAYERS = [
    "agents",
    "approvals",
    "checkpoints",
    "graph",
    "guards",
    "prompts",
    "runtime",
    "server",
    "storage",
    "tools",
]
FOLDERS = {"app": "", **{name: name for name in LAYERS}}
PINNED = ("--constraint", REPOSITORY / "constraints.txt")

# Between them, these use the libraries of the core and of each extra but `postgres`.
SAMPLE_OF_TESTS = [
    "tests/agents/moderation/screen/test_training.py",
    "tests/agents/moderation/test_images.py::test_a_qr_code_is_read_with_no_model",
    "tests/app/integrations/test_langchain.py",
    "tests/app/tabular/test_table.py",
    "tests/graph/test_spans.py",
    "tests/runtime/local_model/test_chat.py",
    "tests/runtime/test_embeddings.py",
    "tests/runtime/test_notifications.py",
    "tests/server/access/test_company_tokens.py",
    "tests/server/api/test_health.py",
    "tests/server/api/test_integrations.py",
    "tests/tools/documents/test_readers.py",
    "tests/tools/foreign/test_schema.py",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", "--system-certs", "--no-python-downloads", *arguments)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that what is not yet committed is tested too."""
    folder = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "All"]):
        run(*git, *step)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    uv("build", "--python", sys.executable, "--out-dir", folder, source)
    return next(folder.glob("*.whl"))


def install(folder, *wanted):
    """Returns the new environment's Python."""
    uv("venv", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", folder / "venv", *wanted)
    return folder / "venv" / "bin" / "python"


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, source, wheel, tmp_path_factory):
    """The wheel gets the pinned versions, and the git URL the newest that are allowed."""
    wanted = {
        "wheel": [f"{wheel}[server]", *PINNED],
        "git": [f"handrail[server] @ git+{source.as_uri()}"],
    }
    return install(tmp_path_factory.mktemp(request.param), *wanted[request.param])


def test_every_file_is_installed_under_one_name(python, source):
    package = Path(run(python, "-c", "import handrail; print(handrail.__path__[0])").strip())
    expected = [
        package / inside / path.relative_to(source / name)
        for name, inside in FOLDERS.items()
        for path in (source / name).rglob("*.*")
    ]

    assert package.is_relative_to(python.parents[1])
    assert [path for path in expected if not path.exists()] == []
    assert [name for name in FOLDERS if (package.parent / name).exists()] == []


def test_the_demo_and_the_server_run_from_any_folder(python, model, tmp_path):
    for name in ("tools.py", "graph.py", "app.py"):
        (tmp_path / name).write_text("raise SystemExit('This is the user\\'s own file.')")
    handrail = python.with_name("handrail")
    answer = call("get_my_expense_quota"), "1,237.00 CNY is left."
    model.will(*answer, cancel(SECOND), "Anything else?", cancel())
    env = {**os.environ, "HANDRAIL_MODEL": "scripted", "HANDRAIL_BASE_URL": model.url}

    assert "refunds: 1" in run(handrail, "demo", env=env)

    with Server(tmp_path, model, program=[handrail]) as server:
        thread, _ = server.ask("zhangsan", f"Cancel {ORDER}", cancel(), "Noted.")
        request = server.pause("zhangsan", thread)["id"]
        assert server.http("wangwu").post(f"/api/approvals/{request}/approve").is_success
        assert server.wait_for_receipt("zhangsan", thread)[0].startswith("Done")
        assert server.http().get("/console/main.js").is_success
        assert server.http("wangwu").get("/api/moderation/queue").is_success


def test_with_no_extras_an_agent_asks_pauses_and_is_approved(wheel, model, tmp_path):
    program = install(tmp_path, wheel, *PINNED).with_name("handrail")
    env = {**os.environ, "HANDRAIL_MODEL": "scripted", "HANDRAIL_BASE_URL": model.url}
    manual = (REPOSITORY / "docs" / "tools.md").read_text("utf-8")
    (tmp_path / "board.py").write_text(re.findall(r"```python\n(.*?)```", manual, re.S)[0])
    model.will(call("list_notices"), call("post_notice", text="No lift"), "Noted.")

    def handrail(*arguments):
        return run(program, *arguments, env=env)

    asking = ("ask", "Post: No lift", "--user", "lisi", "--agent", "board.py:agent", "--json")
    [request] = json.loads(handrail(*asking))["approvals"]
    assert list(tmp_path.rglob("*.notice")) == []
    assert handrail("approvals", "approve", request["id"], "--user", "wangwu").startswith("Done")
    assert [path.read_text() for path in tmp_path.rglob("*.notice")] == ["No lift"]

    (tmp_path / "people.xlsx").write_bytes(b"PK\x03\x04")
    (tmp_path / "posts.txt").write_text("Hello")
    (tmp_path / "home" / "policies" / "travel.pdf").write_bytes(b"%PDF")
    for extra, arguments in {
        "spreadsheets": ("import", "people", "people.xlsx"),
        "moderation": ("moderate", "posts.txt"),
        "server": ("serve", "--port", str(free_port())),
        "mcp": ("mcp", "--user", "lisi"),
        "documents": ("documents",),
    }.items():
        done = subprocess.run([program, *arguments], capture_output=True, text=True, env=env)
        said = done.stdout + done.stderr  # a table may wrap the command
        assert f"handrail[{extra}]" in said and "git+URL" in said
        assert done.stderr.count("\n") <= 1


def test_the_lowest_versions_that_are_allowed_work(source, tmp_path):
    lowest = ("--resolution", "lowest-direct", "--all-extras", "-r", source / "pyproject.toml")
    python = install(tmp_path, *lowest, "--only-binary", ":all:", "--no-binary", "forbiddenfruit")
    uv("pip", "install", "--python", python, "--no-deps", source)

    options = ("-m", "not (model or postgres or browser)", "--basetemp", tmp_path / "tests")
    run(
        python, "-m", "pytest", "-p", "no:cacheprovider", *options, *SAMPLE_OF_TESTS, cwd=REPOSITORY
    )
