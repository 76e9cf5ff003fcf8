"""On PostgreSQL, does one person's write hold up the others?

    python benchmarks/locks.py [--rounds 60]

It starts a PostgreSQL of its own. The write is a transactional tool that sleeps, and then updates
one row of a thousand. All clients share this process and the machine's cores with the database.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable
from pathlib import Path
from typing import Annotated

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from handrail import Agent, Handrail, Preview, Tables, ToolContext, tool
from handrail.checkpoints.sql import Database
from support.cluster import Obedient
from support.model import Model
from support.postgres import become_sample
from support.scripted_model import ScriptedModelServer
from support.services import Postgres
from support.shop import DESCRIBED

ITEMS = 1000
STOCK = Tables("stock", {"001": "CREATE TABLE stock (item TEXT PRIMARY KEY, sold INTEGER)"})
Item = Annotated[str, "An item."]
items = itertools.cycle(f"item{number}" for number in range(ITEMS))


def preview(context: ToolContext, item: str) -> Preview:
    sold = context.db.value("SELECT sold FROM stock WHERE item = ?", item)
    return Preview(f"Sell {item}", facts={"sold": sold})


def selling(name: str, seconds: float) -> object:
    @tool(**DESCRIBED, name=name, preview=preview, transactional=True)
    def sell(context: ToolContext, item: Item) -> None:
        time.sleep(seconds)
        context.db.execute("UPDATE stock SET sold = sold + 1 WHERE item = ?", item)

    return sell


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return (time.perf_counter() - started) * 1000


async def request(app: Handrail, name: str) -> str:
    return (await app.request(name, {"item": next(items)}, user="lisi"))["id"]


async def delays(app: Handrail, rounds: int) -> dict[str, object]:
    """A turn that pauses, and its approval, with and without a 2 s write under way."""
    times: dict[tuple[str, bool], list[float]] = {}
    for number in range(rounds // 5 * 2):
        is_beside = bool(number % 2)
        if is_beside:
            slow = asyncio.create_task(
                app.approve(await request(app, "sell_slowly"), user="wangwu")
            )
        await asyncio.sleep(0.1)
        for _ in range(5):
            turn = await timed(app.ask(f"sell_at_once {next(items)}", user="zhangsan"))
            [pending] = await app.pending(user="wangwu")
            approval = await timed(app.approve(pending["id"], user="wangwu"))
            times.setdefault(("turn", is_beside), []).append(turn)
            times.setdefault(("approval", is_beside), []).append(approval)
        if is_beside:
            await slow
    report = {}
    for what in ("turn", "approval"):
        alone, beside = (statistics.median(times[what, each]) for each in (False, True))
        report[what] = {"alone_ms": round(alone, 1), "beside_a_2s_write": round(beside / alone, 2)}
    return report


async def approvals_a_second(app: Handrail, clients: int, count: int) -> float:
    refs = [await request(app, "sell") for _ in range(count)]

    async def client() -> None:
        while refs:
            await app.approve(refs.pop(), user="wangwu")

    return count / await timed(asyncio.gather(*(client() for _ in range(clients)))) * 1000


def fill(db: Database) -> None:
    db.migrate(STOCK)
    with db.transaction() as transaction:
        for item in itertools.islice(items, ITEMS):
            transaction.insert("stock", {"item": item, "sold": 0})


async def measure(url: str, model_url: str, rounds: int) -> dict[str, object]:
    tools = [selling("sell", 0.05), selling("sell_slowly", 2), selling("sell_at_once", 0)]
    agent = Agent(name="stock", tools=tools, tables=[STOCK])
    settings = {"home": tempfile.mkdtemp(), "model": "scripted", "base_url": model_url}
    async with Handrail(agent, **settings, database_url=url) as app:
        fill(app.db)
        report = await delays(app, rounds)
        await approvals_a_second(app, 16, 64)  # opens the connections
        one, many = await approvals_a_second(app, 1, 60), await approvals_a_second(app, 16, 640)
        not_done = app.db.value("SELECT COUNT(*) FROM actions WHERE state <> 'done'")
    rates = {"1 client": round(one, 1), "16 clients": round(many, 1), "ratio": round(many / one, 1)}
    return {**report, "approvals_a_second": rates, "not_done": not_done}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=60)
    rounds = parser.parse_args().rounds
    with Postgres(durable=True) as postgres, ScriptedModelServer(0) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        model_url = Model(model).url
        model.conversations[model_url.split("/")[-2]] = Obedient([])
        become_sample(url := postgres.create())
        print(json.dumps(asyncio.run(measure(url, model_url, rounds)), indent=2))


if __name__ == "__main__":
    main()
