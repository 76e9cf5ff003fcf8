"""Replay tau-bench's ground-truth actions: each write must pause, and then happen once.

    python benchmarks/retail_tasks.py DATA_DIR [--tasks tasks.jsonl]

It lists each write that was refused, and exits 1 if one ran unconfirmed or other than once.
"""

import argparse
import asyncio
import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from retail_replay import CLOSING, WRITES, Json, Replay, as_ours, call, replaying, rows_of

from handrail import Conflict


def look_ups(replay: Replay, user: str, arguments: Json) -> list[list[Json]]:
    """The ground truth leaves out reads, without which the guardrail finds its ids invented."""
    orders = [replay.shop.orders[order] for order in replay.shop.users[user].orders]
    items = [item for order in orders for item in order.items]
    products = {i.product_id for i in items if i.item_id in arguments.get("item_ids", ())}
    rounds = [
        [call("get_user_details", user_id=user)],
        [call("get_order_details", order_id=order.order_id) for order in orders],
        [call("get_product_details", product_id=product) for product in sorted(products)],
    ]
    return [calls for calls in rounds if calls]


async def replay_write(replay: Replay, task: Json, text: str, write: Json) -> str:
    user, thread, arguments = task["user_id"], task["id"], write["arguments"]
    before = replay.versions()
    await replay.say(text, [*look_ups(replay, user, arguments), write, CLOSING], user, thread)
    if replay.versions() != before:
        return "WRONG: ran unconfirmed"
    if not (request := await replay.waiting(user)):
        refusal = (await replay.results(thread))[-1].envelope["msg"]
        print(f"{thread} {write['name']}: {refusal}")
        return "refused"
    for _ in range(2):  # a double click
        with suppress(Conflict):
            await replay.app.approve(request, user=user)
    target = arguments.get("order_id", user)
    saved = Counter(replay.versions()) - Counter(before)
    once = saved in ({target: 1}, {target: 1, user: 1})
    return "paused, then happened once" if once else f"WRONG: saved {dict(saved)}"


async def main(folder: Path, tasks_file: str) -> int:
    counts: Counter[str] = Counter()
    tasks = rows_of(folder / tasks_file)
    async with replaying(folder) as replay:
        for task in tasks:
            user, text = task["user_id"], json.dumps(task["instruction"], ensure_ascii=False)
            replay.restore(user)
            reads = []
            for action in task["actions"]:
                ours = as_ours(action["name"], action["arguments"])
                if action["name"] in WRITES:
                    counts[f"writes {await replay_write(replay, task, text, ours)}"] += 1
                elif ours and ours["name"] != "hand_over":
                    reads.append(ours)
            for read in reads:
                envelope = await replay.app.call(read["name"], user=user, args=read["arguments"])
                counts["reads " + ("refused" if envelope["code"] else "answered")] += 1
                if envelope["code"]:
                    print(f"{task['id']} {read['name']} {read['arguments']}: {envelope['msg']}")
    print(f"\n{len(tasks)} tasks")
    for outcome, count in sorted(counts.items()):
        print(f"{count:5} {outcome}")
    return int(any("WRONG" in outcome for outcome in counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", default="tasks.jsonl")
    given = parser.parse_args()
    sys.exit(asyncio.run(main(given.folder, given.tasks)))
