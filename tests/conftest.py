import gc
import os
import threading
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from handrail import Handrail
from support.bank import Bank
from support.endpoints import Endpoint
from support.model import Model
from support.office import Office, Terminal
from support.scripted_model import ScriptedModelServer

pytest_plugins = ["support.command", "support.plain_dev", "support.postgres"]

HEAVY = ("model", "browser", "postgres", "cluster", "install", "gitea", "clients", "slow")
SERVER_TESTS = Path(__file__).parent / "server"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        starts_handrail = SERVER_TESTS in item.path.parents or "terminal" in item.fixturenames
        if starts_handrail and not any(map(item.get_closest_marker, HEAVY)):
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all that the tests have imported


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A test that needs something is deselected by its marker. If it is selected, it must run."""
    report = yield
    if report.skipped and any(map(item.get_closest_marker, HEAVY)):
        report.outcome, report.longrepr = "failed", f"It was skipped: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch, tmp_path):
    """No test reaches a live model or a real data folder through the developer's settings."""
    for name in list(os.environ):
        if name.startswith("HANDRAIL_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HANDRAIL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.chdir(tmp_path)  # away from any .env


@pytest.fixture(scope="session")
def model_server():
    with ScriptedModelServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(model_server):
    return Model(model_server)


@pytest.fixture
def endpoint():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture
def bank():
    bank = Bank()
    yield bank
    bank.may_land.set()


@pytest.fixture
def terminal(tmp_path, model):
    return Terminal(tmp_path / "home", model)


@pytest.fixture
def stream():
    """Whether the provider's replies are streamed. A test module may run both ways."""
    return False


@pytest.fixture
async def open_office(model, stream):
    """After any story, its threads must take another message, and no request was malformed."""
    offices = []
    async with AsyncExitStack() as exits:

        async def open_one(agent="desk", **settings):
            settings = {"model": "scripted", "base_url": model.url, "stream": stream, **settings}
            app = await exits.enter_async_context(Handrail(agent, **settings))
            offices.append(Office(app, model, await app._open_graph()))
            return offices[-1]

        yield open_one
        for office in offices:
            await office.check_threads_are_usable()


@pytest.fixture
async def office(open_office):
    return await open_office()
