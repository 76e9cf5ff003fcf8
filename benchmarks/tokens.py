"""Input tokens for the quota question on the desk, and how much of a request can be cached.

    pip install 'dashscope<1.24' tiktoken && python benchmarks/tokens.py

Qwen's tokenizer counts the tools and the messages as JSON, much as its chat template writes them.
"""

import asyncio
import json
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from dashscope import get_tokenizer

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from handrail import Handrail
from support.model import Model, call
from support.scripted_model import ScriptedModelServer

QUESTIONS = ("How much of my expense quota is left?", "我的报销额度还剩多少？")


async def requests_for(question: str, user: str, model: Model) -> list[dict[str, Any]]:
    model.will(call("get_my_expense_quota"), "OK.")
    with tempfile.TemporaryDirectory() as home:
        async with Handrail(home=home, model="scripted", base_url=model.url) as app:
            await app.ask(question, user=user)
    return model.requests[-2:]


def tokens_of(request: dict[str, Any]) -> list[int]:
    text = json.dumps([*request["tools"], *request["messages"]], ensure_ascii=False)
    return list(get_tokenizer("qwen-plus").encode(text))


def shared_prefix(one: list[int], other: list[int]) -> int:
    return next(at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)


async def main() -> None:
    with ScriptedModelServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for question in QUESTIONS:
            requests = await requests_for(question, "zhangsan", Model(server))
            first, second = map(tokens_of, requests)
            others = tokens_of((await requests_for(question, "lisi", Model(server)))[0])
            print(
                f"{question} {len(requests[0]['tools'])} tools; "
                f"{len(first)} + {len(second)} = {len(first) + len(second)} tokens; "
                f"a prefix of {shared_prefix(first, second)} is in both requests, "
                f"and {shared_prefix(first, others)} in another employee's"
            )
        server.shutdown()


if __name__ == "__main__":
    asyncio.run(main())
