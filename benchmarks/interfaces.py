"""Time each feature through each interface that offers it, on a small and a large input.

    python benchmarks/interfaces.py [--cpu] [--only WORD ...]

There are two companies on SQLite, each with its own server: a new one, and one with 100,000 audit
rows, 10,000 requests and 2,000 more that wait. The model answers at once. A cell is the best of up
to five calls, small / large, in milliseconds. Each call's result is checked. It needs Linux.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from company import APPROVER, ASKER, Company, Size, numbers, prose
from depot import parts

from handrail import check_answer
from support.model import Model, call
from support.scripted_model import ScriptedModelServer
from support.services import wait_until

INTERFACES = PYTHON, CLI, API, SDK, MCP = "Python", "CLI", "JSON API", "SDK", "MCP"
SIZES = (
    Size(audit_rows=200, waiting=20, table_rows=1000, operations=10, documents=3),
    Size(audit_rows=100_000, waiting=2000, table_rows=500_000, operations=3000, documents=300),
)
ENOUGH_SECONDS = 0.4
AS_ASKER, AS_APPROVER = ("--user", ASKER), ("--user", APPROVER)

Ways = dict[str, Callable[[Company, Any], object]]


@dataclass(frozen=True)
class Feature:
    name: str
    ways: Ways
    shows: str
    """Every call's result holds this text."""
    given: Callable[[Company, int], Any] = lambda company, size: size
    """Makes a call's input, before the timing starts."""
    sizes: tuple[int, int] = (1, 1)
    unit: str = ""
    """What `sizes` counts. Without one, only the companies differ."""
    calls: int = 5
    """At most. A command is run once, as each start is alike."""

    @property
    def title(self) -> str:
        small, large = self.sizes
        return f"{self.name}, {small:,} / {large:,} {self.unit}" if self.unit else self.name


# The inputs.


def table_of(rows: int) -> str:
    lines = ("| {part_no} | {stock} | {price} |".format(**part) for part in parts(rows))
    return "\n".join(["| Part | Stock | Price |", "|---|---|---|", *lines])


def reading(company: Company, rows: int, thread: str = "") -> tuple[str, str]:
    """A thread and a question, which the model will answer with a table of what it reads."""
    company.model.will(call("list_parts", count=rows), table_of(rows))
    return thread or new_thread(company), f"List the first {rows} parts"


def writing(company: Company, writes: int, tool: str = "restock") -> tuple[str, str]:
    wanted = [restocking() for _ in range(writes)]
    company.model.will([call(tool, **args) for args in wanted], "Anything else?")
    return new_thread(company), "Add " + ", ".join(f"5 to {args['part_no']}" for args in wanted)


def new_thread(company: Company) -> str:
    return company.sdk(ASKER).threads.create()["thread_id"]


@cache
def long_thread(company: Company, turns: int) -> str:
    thread = new_thread(company)
    for way in [PYTHON] * (turns - 1) + [SDK]:
        TURN[way](company, reading(company, 3, thread))
    return thread


def conversation(turns: int) -> list[dict[str, Any]]:
    """In OpenAI's format. Each turn reads one part more than the last, up to ten."""
    messages: list[dict[str, Any]] = []
    for turn in range(turns):
        rows = turn % 10 + 1
        read = {"name": "list_parts", "arguments": json.dumps({"count": rows})}
        messages += [
            {"role": "user", "content": f"List the first {rows} parts"},
            {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": read}]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps(parts(rows))},
            {"role": "assistant", "content": table_of(rows)},
        ]
    return messages


def chat_history(company: Company, turns: int) -> dict[str, Any]:
    said = [m for m in conversation(turns) if m["role"] != "tool" and "content" in m]
    company.model.will(call("list_parts", count=3), table_of(3))
    question = {"role": "user", "content": f"And the first 3, for list {next(numbers)}?"}
    return {"model": "depot", "messages": [*said, question]}


def restocking(*_: object) -> dict[str, Any]:
    return {"part_no": f"P{100_000 + next(numbers)}", "amount": 5}


def describing(company: Company, lines: int) -> dict[str, Any]:
    dice = random.Random(lines)
    text = "\n".join(f"{prose(dice, 8)} {'brass' * (n % 10 == 0)}" for n in range(lines))
    return {"part_no": restocking()["part_no"], "text": text}


def changing(company: Company, rows: int) -> dict[str, Any]:
    return {"sql": f"UPDATE bins SET stock = stock + {next(numbers)} WHERE id < {rows}"}


def asked(company: Company, tool: str, args: dict[str, Any], agent: str = "depot") -> str:
    return company.python(lambda app: app.request(tool, args, user=ASKER), agent)["id"]


def waiting(company: Company, requests: int) -> list[str]:
    return [asked(company, "restock", restocking()) for _ in range(requests)]


def paused(company: Company, _: int) -> tuple[str, str]:
    """A thread, and the request in it that its requester is to confirm."""
    if company.last_paused:  # the JSON API wakes it after answering, and it asks the model
        said = partial(company.said, ASKER, company.last_paused)
        wait_until(lambda: "Anything else?" in str(said()), "the last thread's answer", 20)
    thread, question = writing(company, 1, "restock_confirmed")
    company.last_paused = thread
    TURN[SDK](company, (thread, question))
    return thread, company.pause(ASKER, thread)["id"]


def unfrozen(company: Company, _: int) -> None:
    if json.loads(company.api("/freezes")):
        company.api("/unfreeze", {})


def recordings(company: Company, count: int) -> Path:
    rows = (json.dumps({"id": n, "messages": conversation(5)}) for n in range(count))
    return company.file("recorded.jsonl", rows)


def questions(company: Company, count: int) -> Path:
    company.model.will(*[call("list_parts", count=3), table_of(3)] * count)
    rows = ({"id": n, "question": "List 3 parts", "tool": "list_parts"} for n in range(count))
    return company.file("questions.jsonl", map(json.dumps, rows))


def orders(company: Company, rows: int) -> Path:
    lines = (
        f'SO2025{next(numbers):07},user{n % 100},Paid,"{n % 9 + 1},{n % 900 + 100}.50",'
        f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}"
        for n in range(rows)
    )
    return company.file("orders.csv", iter(["Order ID,Owner,Status,Amount,Created at", *lines]))


def comments(company: Company, count: int) -> Path:
    dice = random.Random(next(numbers))
    return company.file("comments.txt", (prose(dice, 20) for _ in range(count)))


def spam(company: Company, words: int) -> dict[str, str]:
    text = f"{prose(random.Random(words), words)} 全网最低价，加微信拿内部渠道资源"
    return {"content_id": f"c-{next(numbers)}", "author_id": "u-7", "text": text}


# The calls. `c` is the company, and the second argument is what the feature's `given` made.

TURN: Ways = {
    PYTHON: lambda c, t: c.python(lambda app: app.ask(t[1], user=ASKER, thread=t[0])).answer,
    CLI: lambda c, t: c.cli("ask", t[1], "--thread", t[0], *AS_ASKER),
    API: lambda c, t: (
        c.api(f"/chats/{t[0]}/messages", {"agent": "depot", "text": t[1]}, ASKER),
        c.api(f"/chats/{t[0]}", user=ASKER),
    ),
    SDK: lambda c, t: c.run(t[0], input={"messages": [{"role": "user", "content": t[1]}]}),
}
CONFIRM: Ways = {
    PYTHON: lambda c, p: c.python(lambda app: app.approve(p[1], user=ASKER)),
    CLI: lambda c, p: c.cli("approvals", "approve", p[1], *AS_ASKER),
    API: lambda c, p: c.api(f"/approvals/{p[1]}/approve", {}, ASKER),
    SDK: lambda c, p: c.run(
        p[0], command={"resume": {"decisions": [{"type": "approve", "id": p[1]}]}}
    ),
}
APPROVE: Ways = {
    PYTHON: lambda c, ids: c.python(lambda app: app.approve_many(ids, user=APPROVER)),
    CLI: lambda c, ids: c.cli("approvals", "approve", *ids, *AS_APPROVER),
    API: lambda c, ids: c.api("/approvals/approve", {"ids": ids}),
}
UNDO: Ways = {
    PYTHON: lambda c, ref: c.python(lambda app: app.undo(ref, user=ASKER)),
    CLI: lambda c, ref: c.cli("approvals", "undo", ref, *AS_ASKER),
    API: lambda c, ref: c.api(f"/approvals/{ref}/undo", {}, ASKER),
}
LIST: Ways = {
    PYTHON: lambda c, _: c.python(lambda app: app.pending(user=APPROVER)),
    CLI: lambda c, _: c.cli("approvals", "list", *AS_APPROVER),
    API: lambda c, _: c.api("/approvals"),
}
SHOW: Ways = {
    CLI: lambda c, ref: c.cli("approvals", "show", ref, *AS_APPROVER),
    API: lambda c, ref: c.api(f"/approvals/{ref}"),
    MCP: lambda c, ref: c.mcp("handrail_outcome", {"request": ref}),
}
FREEZE: Ways = {
    CLI: lambda c, _: c.cli("freeze", "--reason", "A drill", "--json", *AS_APPROVER),
    API: lambda c, _: c.api("/freeze", {"reason": "A drill"}),
}
THREAD: Ways = {
    CLI: lambda c, thread: c.cli("trace", thread, "--full"),
    API: lambda c, thread: c.api(f"/chats/{thread}", user=ASKER),
    SDK: lambda c, thread: c.sdk(ASKER).threads.get_state(thread),
}


def read(tool: str, agent: str = "depot") -> Ways:
    return {
        PYTHON: lambda c, args: c.python(lambda app: app.call(tool, user=ASKER, args=args), agent),
        CLI: lambda c, args: c.cli(
            "call", tool, "--args", json.dumps(args), *AS_ASKER, agent=agent
        ),
        MCP: lambda c, args: c.mcp(tool, args, agent),
    }


def request(tool: str, agent: str = "depot") -> Ways:
    return {
        PYTHON: lambda c, args: c.python(lambda app: app.request(tool, args, user=ASKER), agent),
        CLI: lambda c, args: c.cli(
            "request", tool, "--args", json.dumps(args), *AS_ASKER, agent=agent
        ),
        API: lambda c, args: c.api(
            "/approvals", {"agent": agent, "tool": tool, "args": args}, ASKER
        ),
        MCP: lambda c, args: c.mcp(tool, args, agent),
    }


def command(*words: str, api: str = "", agent: str = "depot") -> Ways:
    """A command, with its input in place of `{}`, and the route that does the same."""
    by_cli: Ways = {CLI: lambda c, given: c.cli(*(w.format(given) for w in words), agent=agent)}
    return by_cli | ({API: lambda c, _: c.api(api)} if api else {})


FEATURES = [
    Feature("List what waits", LIST, "SO2026", sizes=(20, 2000), unit="requests"),
    Feature("A turn with a read", TURN, "| P7002 |", reading, (3, 100), "rows"),
    Feature(
        "A later turn",
        TURN,
        "| P7002 |",
        lambda c, turns: reading(c, 3, long_thread(c, turns)),
        (2, 100),
        "before it",
    ),
    Feature("A turn that pauses", TURN, "restock", writing, (1, 50), "writes"),
    Feature(
        "Chat completions",
        {API: lambda c, body: c.api("/v1/chat/completions", body, ASKER)},
        "| P7002 |",
        chat_history,
        (1, 200),
        "turns sent",
    ),
    Feature("Trace or open a thread", THREAD, "P7002", long_thread, (2, 100), "turns"),
    Feature("A read", read("list_parts"), "P7002", lambda _, n: {"count": n}, (3, 100), "rows"),
    Feature("A request", request("restock"), "Waiting", restocking),
    Feature("A write within a budget", request("restock_budgeted"), "Done", restocking),
    Feature(
        "A request with a text", request("describe"), "Waiting", describing, (10, 2000), "lines"
    ),
    Feature(
        "Show that request",
        SHOW,
        "Describe",
        lambda c, lines: asked(c, "describe", describing(c, lines)),
        (10, 2000),
        "lines",
    ),
    Feature("Approve a paused turn", CONFIRM, "Done", paused),
    Feature("Approve a batch", APPROVE, "Done", waiting, (5, 500), "requests", calls=1),
    Feature("Undo", UNDO, "Done", lambda c, _: asked(c, "restock_budgeted", restocking())),
    Feature("Policy check", command("policy", "check"), "no fault"),
    Feature(
        "Try a policy on the past",
        command("policy", "try", "{}"),
        "would have needed",
        lambda c, _: c.file("draft.yaml", iter(["desk: {'*': {rules: [{approval: none}]}}"])),
    ),
    Feature(
        "Audit search",
        command("audit", "--subject", "SO20260000007", api="/audit?q=SO20260000007"),
        "SO20260000007",
    ),
    Feature("Audit export", command("audit", "--json", api="/audit.csv"), "SO20260000007", calls=1),
    Feature("Audit verify", command("audit", "--verify"), "are whole"),
    Feature("Health", {API: lambda c, _: c.api("/health?span=30d")}, "tool_3"),
    Feature(
        "`check_answer`",
        {PYTHON: lambda _, given: check_answer(*given).passed},
        "True",
        lambda _, rows: (table_of(rows), parts(rows)),
        (5, 1000),
        "rows",
    ),
    Feature(
        "`eval answers`",
        command("eval", "answers", "{}"),
        "No alarms",
        recordings,
        (2, 100),
        "chats",
    ),
    Feature("`eval`", command("eval", "{}", *AS_ASKER), "Passed", questions, (2, 50), "questions"),
    Feature(
        "An OpenAPI read",
        read("get0", "kinds"),
        "Green tea",
        lambda *_: {"id": "7"},
        (10, 3000),
        "operations",
    ),
    Feature("An MCP server's read", read("read_page", "notes"), "A line of", lambda *_: {}),
    Feature(
        "A SQL read",
        read("sql_query", "stock"),
        "Bin 2",
        lambda _, rows: {"sql": f"SELECT * FROM bins WHERE id < {rows} AND id <> -{next(numbers)}"},
        (5, 200),
        "rows",
    ),
    Feature("A SQL change", request("sql_change", "stock"), "Waiting", changing, (5, 1000), "rows"),
    Feature(
        "A search of documents",
        read("search_policy", "desk"),
        "ferry",
        lambda *_: {"query": "ferry permit"},
        (3, 300),
        "files",
    ),
    Feature(
        "Import",
        command("import", "orders", "{}", agent="desk"),
        "orders",
        orders,
        (100, 20_000),
        "rows",
    ),
    Feature(
        "Moderate a file",
        command("moderate", "{}", "--no-model", agent="desk"),
        "PASS",
        comments,
        (20, 2000),
        "texts",
    ),
    Feature(
        "Moderate a text",
        {API: lambda c, item: c.api("/moderation/content", item)},
        "held",
        spam,
        (10, 1000),
        "words",
    ),
    Feature("Sweep", command("sweep", "--json"), "unsent"),
    Feature("Backup", command("backup", "{}"), "Backed up", lambda *_: uuid.uuid4().hex),
    Feature("Freeze", FREEZE, "A drill", unfrozen, (20, 2000), "requests held"),
]


def milliseconds(feature: Feature, way: str, company: Company, size: int, by_cpu: bool) -> str:
    seconds: list[float] = []
    while len(seconds) < (1 if way == CLI else feature.calls) and sum(seconds[1:]) < ENOUGH_SECONDS:
        given = feature.given(company, size)
        with company.timed(seconds, by_cpu=by_cpu, is_served=way not in (PYTHON, CLI)):
            result = feature.ways[way](company, given)
        assert feature.shows in str(result), f"{feature.name}, {way}: {result!s:.2000}"
    return f"{1000 * min(seconds):,.0f}"


class Service(BaseHTTPRequestHandler):
    """The API that the OpenAPI tools call."""

    def do_GET(self) -> None:
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"field1": "Green tea"}')


@contextmanager
def companies() -> Iterator[list[Company]]:
    with ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        models, service = ScriptedModelServer(0), ThreadingHTTPServer(("127.0.0.1", 0), Service)
        for server in map(exits.enter_context, (models, service)):
            threading.Thread(target=server.serve_forever, daemon=True).start()
        portal = exits.enter_context(start_blocking_portal())
        url = f"http://127.0.0.1:{service.server_port}"
        yield [
            exits.enter_context(Company(folder / name, size, Model(models), portal, url))
            for name, size in zip(("small", "large"), SIZES, strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine.")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="Of a row's name.")
    options = parser.parse_args()
    chosen = [f for f in FEATURES if any(word.lower() in f.name.lower() for word in options.only)]
    if not chosen:
        parser.error(f"The rows are: {'; '.join(feature.name for feature in FEATURES)}.")
    with companies() as both:
        print(f"| Small / large, ms | {' | '.join(INTERFACES)} |\n{'|---' * 6}|")
        for feature in chosen:
            cells = (
                " / ".join(
                    milliseconds(feature, way, company, size, options.cpu)
                    for company, size in zip(both, feature.sizes, strict=True)
                    if way in feature.ways
                )
                for way in INTERFACES
            )
            print(f"| {feature.title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
