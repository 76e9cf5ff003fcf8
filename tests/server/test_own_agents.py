"""A team's server, with its own agent alone."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support import shop
from support.model import Model
from support.reception import save_reception
from support.server import Server, free_port, wait_until

REFUSE = "CREATE TRIGGER refuse BEFORE INSERT ON folder BEGIN SELECT RAISE(FAIL, 'full'); END"


@pytest.fixture(scope="module")
def server(tmp_path_factory, model_server):
    settings = {"HANDRAIL_AGENTS": shop.SPEC, "HANDRAIL_SERVE_SHIPPED": "false"}
    with Server(tmp_path_factory.mktemp("own"), Model(model_server), **settings) as server:
        yield server


def test_it_serves_no_shipped_agent_and_is_not_ready_while_storage_takes_no_write(server):
    http = server.http()
    assert [each["graph_id"] for each in server.sdk(None).assistants.search()] == ["shop"]
    assert http.get("/api/agents").json()["items"] == [{"name": "shop"}]
    assert "import" not in http.get("/console/agents.js").text
    assert http.get("/readyz").status_code == 200

    with closing(sqlite3.connect(server.home / "handrail.db")) as db:
        db.execute(REFUSE)
        assert http.get("/readyz").json()["failing"] == ["database"]
        db.execute("DROP TRIGGER refuse")
    assert http.get("/readyz").status_code == 200


def test_an_agents_route_is_behind_sign_in_and_its_job_and_page_are_served(tmp_path, model):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/index.js").write_text("export const pages = [];")
    more = 'Extension(console="pages", largest_bodies={"POST /api/visits/{guest}": 2**21}, '
    bug = '    assert guest != "bug", "s3cret"\n    int("s3cret" if guest == "value" else 0)\n'
    bug += "    workspace.db.insert"
    spec = save_reception(tmp_path, ("Extension(", more), ("    workspace.db.insert", bug))
    settings = {"HANDRAIL_AGENTS": spec, "HANDRAIL_SERVE_SHIPPED": "false"}

    with Server(tmp_path, model, real=True, **settings) as server:
        http, guests = server.http("zhangsan"), "SELECT guest FROM visits"
        assert server.http().post("/api/visits/eve").status_code == 401
        assert http.post("/api/visits/ada", json="x" * 2**20).status_code == 200
        assert http.post("/api/visits/bo", json="x" * 2**21).status_code == 413
        assert server.db.rows(guests) == [{"guest": "ada"}]
        server.db.execute("UPDATE visits SET at = '2001'")
        wait_until(lambda: not server.db.rows(guests), "the job")

        for guest, error in {"bug": "AssertionError", "value": "ValueError"}.items():
            failed = http.post(f"/api/visits/{guest}")
            assert (failed.status_code, "s3cret" in failed.text) == (500, False)
            assert "unexpected error" in failed.json()["detail"]
            assert re.search(rf"request_failed.*{error}.*reception\.py:\d+ sign_in", server.log)

        assert "./agents/reception/index.js" in http.get("/console/agents.js").text
        assert http.get("/console/agents/reception/index.js").status_code == 200
        assert http.get("/console/agents/moderation/index.js").status_code == 404
        assert "moderation" not in " ".join(http.get("/api/openapi.json").json()["paths"])


def test_a_route_that_one_of_ours_would_hide_stops_the_start(tmp_path):
    spec = save_reception(tmp_path, ('post("/visits/{guest}")', 'get("/approvals/visits")'))
    command = [sys.executable, "-m", "handrail", "serve", "--port", str(free_port())]
    env = {**os.environ, "HANDRAIL_AGENTS": spec}

    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert "the route GET /api/approvals/visits clashes with one of Handrail" in ended.stderr
