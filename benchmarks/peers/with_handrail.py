"""Handrail, which has no switches: its guards, audit and storage are always on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from shop import ROLE, TOOL_TIMEOUT, Outcome, Setup, Shop, description

from handrail import Agent, BusinessError, Handrail, HandrailError, Preview, tool


@dataclass
class Desk:
    app: Handrail
    setup: Setup

    async def ask(self, thread: str, text: str) -> Outcome:
        turn = await self.app.ask(text, user="zhangsan", thread=thread)
        if turn.status == "paused":
            (self.setup.folder / thread).write_text(" ".join(a["id"] for a in turn.approvals))
        return Outcome(turn.answer, turn.status == "paused")

    async def decide(self, thread: str, rejection: str | None) -> Outcome:
        receipts = []
        for request in (self.setup.folder / thread).read_text().split():
            try:
                if rejection:
                    turn = await self.app.reject(request, user="wangwu", reason=rejection)
                else:
                    turn = await self.app.approve(request, user="wangwu")
                receipts.append(turn.answer)
            except HandrailError as refusal:  # it says who decided first
                receipts.append(str(refusal))
        return Outcome("\n".join(receipts), bool(await self.app.pending(user="wangwu")))


@asynccontextmanager
async def open_desk(setup: Setup) -> AsyncIterator[Desk]:
    shop = Shop(setup.folder)

    def preview(order_no: str) -> Preview:
        if objection := shop.objection(order_no):
            raise BusinessError(objection)
        return Preview(f"Cancel order {order_no}")

    cancel = tool(
        **description(shop.cancel_order),
        preview=preview,
        identity=["order_no"],
        done_words=["cancelled"],
    )(shop.cancel_order)
    reads = [tool(**description(read))(read) for read in shop.reads]
    agent = Agent(name="shop", prompt=ROLE, tools=[*reads, cancel])
    settings = {"home": setup.folder / "storage", "model": "scripted", "base_url": setup.model_url}
    async with Handrail(agent, **settings, tool_timeout=TOOL_TIMEOUT) as app:
        yield Desk(app, setup)
