"""Measure what ten operations of a large spec cost, against only parsing its file.

    python benchmarks/openapi_load.py [SPEC]

With no SPEC, it makes one of 10 MB whose schemas refer to each other, as JSON and as YAML.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from handrail import openapi_tools

TARGET = 1.5
WORDS = "It says what the field holds, who sets it, and when it may be changed."


def made_up(kinds: int = 600) -> dict[str, Any]:
    rng = random.Random(1)

    def kind(number: int) -> dict[str, str]:
        return {"$ref": f"#/components/schemas/Kind{number}"}

    def field(n: int) -> dict[str, Any]:
        return (
            kind(rng.randrange(kinds)) if n % 5 == 0 else {"type": "string", "description": WORDS}
        )

    paths, key = {}, {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    for n in range(kinds):
        body = {"content": {"application/json": {"schema": kind(n)}}}
        reply = {"responses": {"200": {"description": WORDS, **body}}}
        filters = [{"name": f"by{k}", "in": "query", "schema": field(1)} for k in range(80)]
        paths[f"/kind{n}"] = {
            "get": {"operationId": f"list{n}", "parameters": filters, **reply},
            "post": {"operationId": f"create{n}", "requestBody": body, **reply},
        }
        paths[f"/kind{n}/{{id}}"] = {
            "parameters": [key],
            "get": {"operationId": f"get{n}", **reply},
            "patch": {"operationId": f"edit{n}", "requestBody": body, **reply},
            "delete": {"operationId": f"delete{n}", **reply},
        }
    schemas = {
        f"Kind{n}": {"type": "object", "properties": {f"field{k}": field(k) for k in range(30)}}
        for n in range(kinds)
    }
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def seconds_of(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def measure(spec: Path) -> None:
    def parse() -> Any:
        text = spec.read_text("utf-8")
        return json.loads(text) if spec.suffix == ".json" else yaml.load(text, yaml.CSafeLoader)

    items = parse()["paths"].values()
    names = [o["operationId"] for item in items for o in item.values() if "operationId" in o]
    only = random.Random(1).sample(names, 10)
    del items

    def load() -> object:
        return [tool.wire for tool in openapi_tools(spec, "http://api.invalid", only=only)]

    runs = [
        (seconds_of(parse), seconds_of(load)) for _ in range(7 if spec.suffix == ".json" else 1)
    ]
    parsing, loading = map(min, zip(*runs, strict=True))
    print(
        f"{spec.name}, {spec.stat().st_size / 1e6:.1f} MB: parsed in {parsing:.3f} s, loaded in"
        f" {loading:.3f} s: {loading / parsing:.2f} times (target: at most {TARGET})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, nargs="?")
    if spec := parser.parse_args().spec:
        return measure(spec)
    with tempfile.TemporaryDirectory() as folder:
        as_json, as_yaml = Path(folder, "spec.json"), Path(folder, "spec.yaml")
        as_json.write_text(json.dumps(made_up()))
        as_yaml.write_text(yaml.dump(json.loads(as_json.read_text()), Dumper=yaml.CSafeDumper))
        measure(as_json)
        return measure(as_yaml)


if __name__ == "__main__":
    main()
