"""A company for interfaces.py: a data folder with a history, its server, and the ways to call."""

import json
import random
import resource
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import openapi_load
import pages
from anyio.from_thread import BlockingPortal
from served import Measured

from handrail import Handrail
from handrail.approvals import ledger, seals, trail
from handrail.checkpoints.threads import Thread
from handrail.storage import clock, health, people
from support.mcp_clients import over_http
from support.model import Model

ASKER, APPROVER = "zhangsan", "wangwu"
HERE = Path(__file__).parent
SETTINGS = {
    "HANDRAIL_REQUESTS_PER_MINUTE": "999999",
    "HANDRAIL_TURNS_PER_MINUTE": "999999",
    "PYTHONDONTWRITEBYTECODE": "",  # or each command would compile Handrail again
}
WORDS = "hotel taxi train meal visa phone laptop course gift parking ferry permit".split()  # noqa: SIM905

numbers = count(1)
"""For arguments and ids that were never used before."""


@dataclass(frozen=True)
class Size:
    audit_rows: int
    """With a tenth as many turns and requests."""
    waiting: int
    table_rows: int
    operations: int
    documents: int


class Company(Measured):
    """Each of `python`, `cli`, `api`, `run` and `mcp` makes one call, as a user's program would."""

    last_paused = ""

    def __init__(
        self, folder: Path, size: Size, model: Model, portal: BlockingPortal, service: str
    ) -> None:
        folder.mkdir()
        model.conversation.keep_log = False
        self.size, self._portal, self._exits = size, portal, ExitStack()
        self.agents = {"depot": f"{HERE / 'depot.py'}:agent", **_adapters(folder, size, service)}
        served = ",".join(self.agents.values())
        super().__init__(folder, model, real=True, HANDRAIL_AGENTS=served, **SETTINGS)
        self._app, self._client = cache(self._open_app), cache(self._open_client)

    def start(self) -> None:
        _add_history(self)
        super().start()

    def __exit__(self, *exception: object) -> None:
        try:
            self._exits.close()
        finally:
            super().__exit__(*exception)

    def python(self, work: Callable[[Handrail], Awaitable[Any]], agent: str = "depot") -> Any:
        return self._portal.call(work, self._app(agent))

    def cli(self, *words: object, agent: str = "depot") -> str:
        """With only that agent in the settings, or else the shipped ones."""
        own = self.agents.get(agent, "")
        env = self.env | {"HANDRAIL_AGENTS": own, "HANDRAIL_SERVE_SHIPPED": str(not own)}
        ran = subprocess.run(
            [*self.program, *map(str, words)],
            cwd=self.folder,
            env=env,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    def api(self, path: str, body: object = None, user: str = APPROVER) -> str:
        """A GET, or with a body a POST."""
        sent = self.http(user).request("GET" if body is None else "POST", f"/api{path}", json=body)
        assert sent.is_success, sent.text
        return sent.text

    def run(self, thread: str, **given: object) -> Any:
        return self.sdk(ASKER).runs.wait(thread, "depot", **given)

    def mcp(self, tool: str, args: dict[str, Any], agent: str = "depot") -> object:
        result = self._portal.call(self._client(agent).call_tool, tool, args)
        assert not result.is_error, result
        return result.content

    def file(self, name: str, lines: Iterator[str]) -> Path:
        (path := self.folder / name).write_text("\n".join(lines), encoding="utf-8")
        return path

    @contextmanager
    def timed(self, seconds: list[float], *, by_cpu: bool, is_served: bool) -> Iterator[None]:
        """Adds the block's time: on the clock, or the CPU's of the caller and of what it calls."""
        started, own, servers = time.perf_counter(), _own_cpu(), self.cpu_by_process()
        yield
        cpu = _own_cpu() - own + is_served * self.ms_since(servers) / 1000
        seconds.append(cpu if by_cpu else time.perf_counter() - started)

    def _open_app(self, agent: str) -> Handrail:
        settings = {"home": self.home, "model": "scripted", "base_url": self.model.url}
        return self._entered(Handrail(self.agents.get(agent, agent), **settings))

    def _open_client(self, agent: str) -> Any:
        return self._entered(over_http(self, ASKER, agent))

    def _entered(self, manager: Any) -> Any:
        return self._exits.enter_context(self._portal.wrap_async_context_manager(manager))


def prose(dice: random.Random, words: int) -> str:
    return " ".join(dice.choices(WORDS, k=words))


def _own_cpu() -> float:
    """With the commands that have ended."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _adapters(folder: Path, size: Size, service: str) -> dict[str, str]:
    """An agent for each kind of borrowed tool, with the database, spec or server behind it."""
    with closing(sqlite3.connect(database := folder / "stock.db")) as db, db:
        db.execute("CREATE TABLE bins (id INTEGER PRIMARY KEY, label TEXT, stock INTEGER)")
        rows = ((n, f"Bin {n}", n % 97) for n in range(size.table_rows))
        db.executemany("INSERT INTO bins VALUES (?, ?, ?)", rows)
    (spec := folder / "spec.json").write_text(
        json.dumps(openapi_load.made_up(size.operations // 5))
    )
    (notes := folder / "notes").touch()
    upstream = [sys.executable, str(HERE.parent / "tests/support/mcp_notes.py")]
    sources = {
        "stock": f"sql_tools('sqlite:///{database}', tables=['bins'], writable=['bins'])",
        "kinds": f"openapi_tools('{spec}', '{service}', only=['get0', 'list0', 'edit0'])",
        "notes": f"mcp_tools({upstream}, env={{'NOTES': '{notes}'}},"
        " read_only=['count_notes', 'read_page'])",
    }
    for name, tools in sources.items():
        imports = f"from handrail import Agent, {tools.partition('(')[0]}"
        (folder / f"{name}.py").write_text(
            f"{imports}\nagent = Agent(name='{name}', tools={tools})"
        )
    return {name: f"{folder / name}.py:agent" for name in sources}


def _add_history(company: Company) -> None:
    """The history of pages.py, already swept, with a backlog and policy documents."""
    db, size, dice = company.db, company.size, random.Random(0)
    with db.transaction() as transaction:
        for person in (pages.APPROVER, *pages.STAFF):
            people.save(transaction, person)
        pages.add_calls(transaction, dice, size.audit_rows)
        pages.add_turns_with_requests(transaction, dice, size.audit_rows // 10)
        waiting = transaction.value("SELECT COUNT(*) FROM actions WHERE state = 'pending'")
        for number in range(size.audit_rows, size.audit_rows + size.waiting - waiting):
            asker = dice.choice(pages.STAFF)
            thread = Thread(f"thread{number}", asker.tenant, asker.user_id, "desk")
            ledger.add(transaction, pages.request(number, clock.now(), thread, uuid.uuid4().hex))
    health.catch_up(db, company.workspace.settings.time_zone)
    trail.index_subjects(db)
    seals.seal(db)
    words = partial(prose, dice)
    for number in range(size.documents):
        sections = (f"## {words(2)} {n}\n\n{words(80)}.\n" for n in range(10))
        company.file(f"home/policies/rules{number}.md", sections)
