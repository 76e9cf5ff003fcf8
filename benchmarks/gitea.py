"""Measure loading and routing on all of Gitea's API.

    python benchmarks/gitea.py SPEC [QUESTIONS]

SPEC is a Gitea's /swagger.v1.json, as a URL or a file. docs/openapi.md explains the figures.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import mean

from handrail import Agent, Limits, Person, openapi_tools
from handrail.runtime.embeddings import embedder_for
from handrail.tools.routing import Router


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    default = Path(__file__).with_name("gitea_questions.jsonl")
    parser.add_argument("questions", type=Path, nargs="?", default=default)
    arguments = parser.parse_args()
    asked = [json.loads(line) for line in arguments.questions.read_text("utf-8").splitlines()]

    started = time.process_time()
    tools = openapi_tools(arguments.spec, base_url="http://gitea.invalid")  # never called
    agent = Agent(name="gitea", tools=tools, general_tools=())
    print(f"{len(tools)} tools loaded in {time.process_time() - started:.2f} s of CPU")

    person = Person(tenant="default", user_id="zhangsan")
    for label, embedder in (("words", None), ("and embeddings", embedder_for("local", None, None))):
        with tempfile.TemporaryDirectory() as cache:
            router = Router(agent.registry, {}, (), Limits().tools_offered, embedder, Path(cache))
            offers = [router.offer(person, row["question"]) for row in asked]
        hits = sum(row["tool"] in offer for row, offer in zip(asked, offers, strict=True))
        print(f"{label}: {hits} of {len(asked)}, among {mean(map(len, offers)):.1f} offered")


if __name__ == "__main__":
    main()
