"""How soon a streamed answer's sentences arrive, beside `create_agent`, which checks nothing.

python benchmarks/streaming.py    # needs the `langchain` package
"""

import asyncio
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from handrail import Handrail

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.model import ORDER, Model, call
from support.scripted_model import Reply, ScriptedModelServer
from support.scripted_model.formats import APIS

TOKENS_A_SECOND, CHARS_A_TOKEN, ROUNDS = 30, 4, 9
SENTENCES = [
    f"I have looked up your order {ORDER} in the shop's records, as you asked me to.",
    "It came to 259.80 yuan in all.",
    "It has been paid for, and nothing more is due from you.",
    "You can follow it on the orders page at any time of the day.",
    "If anything about it looks wrong to you, I can pass it to a person.",
    "Please tell me if there is anything else that I can do for you today.",
]
ANSWER = " ".join(SENTENCES)

Listener = Callable[[str], None]


async def arrivals(ask: Callable[[Listener], Awaitable[object]]) -> tuple[float, float]:
    """Seconds from the start of the model's answer until its first sentence, and all, are here."""
    seen: list[tuple[float, str]] = []
    began: list[float] = []
    whole, chunks = APIS["completions"]

    def noting_the_start(*arguments: object) -> object:
        began.append(time.monotonic())
        return chunks(*arguments)

    APIS["completions"] = whole, noting_the_start
    try:
        await ask(lambda piece: seen.append((time.monotonic(), piece)))
    finally:
        APIS["completions"] = whole, chunks
    text, first = "", None
    for at, piece in seen:
        text += piece
        first = first or (at if text.startswith(SENTENCES[0]) else None)
    assert first and text == ANSWER, text
    return first - began[-1], seen[-1][0] - began[-1]


async def main(model: Model) -> None:
    answer = Reply(ANSWER, pace=1 / TOKENS_A_SECOND, chunk_chars=CHARS_A_TOKEN)
    question = f"What did {ORDER} cost?"
    peer = create_agent(ChatOpenAI(model="scripted", base_url=model.url, api_key="none"))

    async def ask_peer(listener: Listener) -> None:
        model.will(answer)
        async for piece, _ in peer.astream({"messages": [question]}, stream_mode="messages"):
            if piece.text:
                listener(piece.text)

    with tempfile.TemporaryDirectory() as home:
        async with Handrail(home=home, model="scripted", base_url=model.url) as app:

            async def ask_ours(listener: Listener) -> None:
                model.will(call("query_order", order_no=ORDER), answer)
                await app.ask(question, user="zhangsan", on_text=listener)

            written = [
                -(-len(text) // CHARS_A_TOKEN) / TOKENS_A_SECOND for text in (SENTENCES[0], ANSWER)
            ]
            print(
                "The model writes one sentence in {:.2f} s, and all in {:.2f} s.".format(*written)
            )
            for name, ask in (("Handrail", ask_ours), ("create_agent", ask_peer)):
                rounds = [await arrivals(ask) for _ in range(ROUNDS)]
                first, last = map(statistics.median, zip(*rounds, strict=True))
                print(f"{name:13} first {first / written[0]:.2f}x, last {last / written[1]:.2f}x")


if __name__ == "__main__":
    os.environ["LANGSMITH_TRACING"] = "false"
    with ScriptedModelServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        asyncio.run(main(Model(server)))
