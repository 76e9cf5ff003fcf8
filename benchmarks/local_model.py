"""How often does the local model pick the right tool and arguments for the desk?

    python benchmarks/local_model.py [--set development] [--model SPEC]

Change the adapter or the tools' examples against the development set only. In the question files,
a list holds the values that are equally right, and a null tool means that none should be called.
"""

import argparse
import asyncio
import json
import statistics
import time
from pathlib import Path
from typing import Any

from handrail.agents.desk.agent import desk
from handrail.graph.model.exchange import Call, ChatModel, Request
from handrail.local_model.chat import LocalModel
from handrail.tools.definition import InvalidArguments, Tool

TODAY = "2026-10-14"
TOOLS = desk.registry
MANAGERS = {"wangwu"}
DIRECTORY = {"张三": "zhangsan", "zhangsan": "zhangsan", "李四": "lisi", "lisi": "lisi"}
FREE_TEXT = {("cancel_order", "reason"), ("hand_over", "summary")}  # any wording will do

Case = dict[str, Any]


async def final_call(model: ChatModel, case: Case) -> Call | None:
    """The model's call; or, if it first looks a name up, the call that it makes with the id."""
    tools = [tool for tool in TOOLS.values() if not tool.roles or case["user"] in MANAGERS]
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": f"Today is {TODAY}. The caller is {case['user']}."},
        {"role": "user", "content": case["question"]},
    ]
    call = next(iter((await model.complete(Request(messages, tools))).calls), None)
    if call is None or call.name != "find_user_by_name" or case["tool"] == call.name:
        return call
    user_id = DIRECTORY.get(json.loads(call.arguments)["name"].replace(" ", "").lower())
    if user_id is None:
        return call
    function = {"name": call.name, "arguments": call.arguments}
    result = {"code": 0, "data": {"matches": [{"user_id": user_id}]}, "msg": ""}
    messages += [
        {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
    ]
    return next(iter((await model.complete(Request(messages, tools))).calls), None)


def is_right(call: Call | None, case: Case) -> bool:
    if call is None or call.name != case["tool"]:
        return call is None and case["tool"] is None
    tool = TOOLS[call.name]
    try:
        given = tool.normalise(json.loads(call.arguments))
    except InvalidArguments:
        return False
    return all(
        value in accepted(tool, name, case) or (tool.name, name) in FREE_TEXT
        for name, value in given.items()
    )


def accepted(tool: Tool, name: str, case: Case) -> list[Any]:
    """An argument that the case doesn't name must keep its default."""
    expected = case["arguments"].get(name, tool.parameters["properties"][name].get("default"))
    return expected if isinstance(expected, list) else [expected]


async def measure(model: ChatModel, cases: list[Case]) -> None:
    examples = {question for tool in TOOLS.values() for question in tool.examples}
    assert not examples & {case["question"] for case in cases}, "a question is also an example"
    await model.prepare()
    right, seconds = 0, []
    for case in cases:
        started = time.monotonic()
        call = await final_call(model, case)
        seconds.append(time.monotonic() - started)
        right += (passed := is_right(call, case))
        made = f"{call.name} {call.arguments}" if call else "no call"
        print("right" if passed else "WRONG", case["question"], "->", made, flush=True)
    print(f"{right} of {len(cases)} right; median {statistics.median(seconds):.1f} s a question")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=["reported", "development"], default="reported")
    parser.add_argument("--model", default="", help="a GGUF file or a hub repository")
    arguments = parser.parse_args()
    lines = Path(__file__).with_name(f"local_model_{arguments.set}.jsonl").read_text("utf-8")
    cases = [json.loads(line) for line in lines.splitlines()]
    asyncio.run(measure(LocalModel(arguments.model, temperature=0), cases))


if __name__ == "__main__":
    main()
