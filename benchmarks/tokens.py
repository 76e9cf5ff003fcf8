"""Input tokens for the quota question on the desk, and how much of a request can be cached.

    python benchmarks/tokens.py [--tokenizer HUB_REPOSITORY]

It counts the tools and the messages as JSON, much as chat templates write them out.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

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


def as_text(request: dict[str, Any]) -> str:
    return json.dumps([*request["tools"], *request["messages"]], ensure_ascii=False)


async def main(repository: str) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))

    def count(text: str) -> int:
        return len(tokenizer.encode(text).ids)

    with ScriptedModelServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for question in QUESTIONS:
            requests = await requests_for(question, "zhangsan", Model(server))
            first, second = map(as_text, requests)
            others = as_text((await requests_for(question, "lisi", Model(server)))[0])
            print(
                f"{question} {len(requests[0]['tools'])} tools; "
                f"{count(first)} + {count(second)} = {count(first) + count(second)} tokens; "
                f"a prefix of {count(os.path.commonprefix([first, second]))} is in both requests, "
                f"and {count(os.path.commonprefix([first, others]))} in another employee's"
            )
        server.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    asyncio.run(main(parser.parse_args().tokenizer))
