"""An agent whose tools misbehave on request. `SHOP_FAULT` names the point at which it dies."""

import asyncio
import os
import signal
import time
from typing import Annotated

from handrail import Agent, BusinessError, Param, Preview, Tables, ToolContext, tool

Item = Annotated[str, Param("An item's name.")]
DESCRIBED = {"use_when": "Asked.", "not_when": "Not asked.", "returns": "It.", "requires": "None."}
SECRET = "postgres://shop:hunter2@db"


def reach(point):
    if os.environ.get("SHOP_FAULT") == point:
        os.kill(os.getpid(), signal.SIGKILL)


def misbehave(item):
    if item == "slow":
        time.sleep(0.6)
    if item == "hung":
        time.sleep(1000)
    if item == "broken":
        raise ConnectionError(SECRET)
    if item == "exits":
        raise SystemExit(3)
    if item == "sold out":
        raise BusinessError("It is sold out.", "Offer something else.")


def preview(item):
    reach("preview")
    return Preview(
        f"Buy {item}", facts={"item": item, "price": os.environ.get("SHOP_PRICE", "12.50")}
    )


@tool(**DESCRIBED, preview=preview, transactional=True, done_words=["bought"])
def buy_here(context: ToolContext, item: Item) -> str:
    reach("before the effect")
    context.db.insert("purchases", {"item": item})
    reach("after the effect")
    misbehave(item)
    context.db.insert("purchases", {"item": f"receipt for {item}"})
    return "ok"


def sent(home):
    """The keys that the other system has received."""
    path = home / "other-system"
    return path.read_text().split() if path.exists() else []


def send(context: ToolContext, item: Item) -> str:
    reach("before the effect")
    if item == "sold out":
        misbehave(item)
    with (context.home / "other-system").open("a") as other_system:
        print(context.idempotency_key, file=other_system)
    reach("after the effect")
    misbehave(item)
    return "ok"


def was_sent(context: ToolContext) -> bool:
    return context.idempotency_key in sent(context.home)


buy_outside = tool(**DESCRIBED, name="buy_outside", preview=preview)(send)
buy_tracked = tool(**DESCRIBED, name="buy_tracked", preview=preview, reconcile=was_sent)(send)


@tool(**DESCRIBED)
def look(item: Item) -> object:
    misbehave(item)
    if item == "catalogue":
        return {"rows": [{"sku": f"K{n:05}", "about": "lorem ipsum " * 8} for n in range(2000)]}
    if item == "essay":
        return {"title": "On tea", "text": "word " * 50_000}
    if item == "unstorable":
        return object()
    return {"item": item, "price": "12.50"}


@tool(**DESCRIBED)
async def peek(item: Item) -> object:
    await asyncio.sleep(1000 if item == "hung" else 0)
    if item != "hung":
        misbehave(item)
    return {"item": item, "stock": 7}


shop = Agent(
    name="shop",
    tools=[buy_here, buy_outside, buy_tracked, look, peek],
    tables=[Tables("shop", {"001": "CREATE TABLE purchases (item TEXT)"})],
)
SPEC = f"{__file__}:shop"
