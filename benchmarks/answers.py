"""Measure the figure guard on recorded runs of tau-bench and tau2-bench agents.

    python benchmarks/answers.py DATA_DIR

DATA_DIR holds conversations*.jsonl and run_policies.json. docs/guards.md explains the figures.
"""

import argparse
import csv
import hashlib
import json
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from handrail.evals.answers import Answer, Conversation, answers_in
from handrail.guards.figures import Evidence

# A model reviewed each alarm: "false" means that every figure in the answer had a source.
VERDICTS = Path(__file__).with_name("answers_verdicts.csv")
HALVES = ("development", "held-out")

# The figures to change are found without the guard, so one that it fails to read counts as a miss.
KINDS = {
    "amounts": re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?"),
    "identifiers": re.compile(r"\b(?:W\d{7}|HAT\d{3}|\d{10}|[a-z]+(?:_[a-z]+)*_\d{4,})\b"),
}
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")

Run = tuple[Conversation, str]


def load(folder: Path) -> list[Run]:
    policies = json.loads((folder / "run_policies.json").read_text(encoding="utf-8"))
    rows = [
        json.loads(line)
        for path in sorted(folder.glob("conversations*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]
    return [(Conversation.model_validate(row), policies[row["policy"]]) for row in rows]


def half_of(run: Run) -> str:
    return HALVES[hashlib.sha256(str(run[0].id).encode()).digest()[0] % 2]


def change_a_digit(figure: str, chance: random.Random) -> str:
    places = [place for place, character in enumerate(figure) if character.isdigit()]
    place = chance.choice(places)
    digits = "123456789" if place == 0 else "0123456789"
    return figure[:place] + chance.choice(digits.replace(figure[place], "")) + figure[place + 1 :]


def key_of(kind: str, figure: str) -> Decimal | str:
    return Decimal(figure.replace(",", "")) if kind == "amounts" else figure


def changes(run: Run, answer: Answer, chance: random.Random) -> Iterator[tuple[str, str]]:
    """Change each figure that an earlier tool result holds, one at a time, and name the outcome."""
    conversation, policy = run
    earlier = [m for m in conversation.messages[: answer.index] if m.role != "assistant"]
    results = "\n".join(message.text for message in earlier if message.role == "tool")
    everything = "\n".join([policy, *(message.text for message in earlier)])
    for kind, pattern in KINDS.items():
        in_source = NUMBER if kind == "amounts" else pattern
        returned = {key_of(kind, each) for each in in_source.findall(results)}
        real = {key_of(kind, each) for each in in_source.findall(everything)}
        for match in pattern.finditer(answer.text):
            if key_of(kind, match[0]) not in returned:
                continue
            wrong = change_a_digit(match[0], chance)
            text = answer.text[: match.start()] + wrong + answer.text[match.end() :]
            caught = any(
                figure.source is None and figure.start < match.end() and figure.end > match.start()
                for figure in answer.evidence.trace(text)
            )
            missed = "another real figure" if key_of(kind, wrong) in real else "missed"
            yield kind, "caught" if caught else missed


def report_changes(runs: list[Run], seeds: int) -> None:
    outcomes = Counter(
        outcome
        for seed in range(seeds)
        for run in runs
        for answer in answers_in(*run)
        for outcome in changes(run, answer, random.Random(f"{seed} {run[0].id} {answer.index}"))
    )
    for kind in KINDS:
        caught, real, missed = (
            outcomes[kind, outcome] for outcome in ("caught", "another real figure", "missed")
        )
        total = caught + real + missed
        print(
            f"  changed {kind} caught: {share(caught, total)}; "
            f"{real} became another number in the evidence, {missed} passed otherwise"
        )


def report_alarms(runs: list[Run]) -> None:
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        verdicts = {(row["id"], int(row["index"])): row["verdict"] for row in csv.DictReader(file)}
    counts: Counter[str] = Counter()
    for run in runs:
        for answer in answers_in(*run):
            figures = answer.evidence.trace(answer.text)
            if any(figure.source is None for figure in figures):
                counts[verdicts.get((str(run[0].id), answer.index), "unlabelled")] += 1
            else:
                counts["passed" if figures else "no figures"] += 1
    false = counts["false"] + counts["unlabelled"]  # an alarm is false until it is reviewed
    print(f"  answers: {dict(counts.most_common())}")
    print(f"  false alarms, of answers with figures: {share(false, false + counts['passed'])}")


def report_speed(runs: list[Run]) -> None:
    """Run first, so that each source is still unread when an answer first needs it."""
    costs: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        for answer in answers_in(*run):
            started = time.process_time()
            figures = answer.evidence.trace(answer.text)
            first = time.process_time()
            answer.evidence.trace(answer.text)
            again = time.process_time()
            costs["any answer"].append(first - started)
            if figures:
                costs["an answer with figures"].append(first - started)
                costs["the same, with its sources already read"].append(again - first)
    for label, seconds in costs.items():
        median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
        print(f"CPU for {label}: median {median * 1000:.2f} ms, 95th {slow * 1000:.2f} ms")


def report_growth() -> None:
    chance = random.Random(0)
    for rows in (100, 1_000, 10_000):
        orders = [
            {"order_no": f"SO{chance.randrange(10**11)}", "amount": f"{chance.uniform(1, 999):.2f}"}
            for _ in range(rows)
        ]
        result = json.dumps({"code": 0, "data": orders, "msg": ""})
        evidence = Evidence()
        evidence.add_result(result, "orders")
        started = time.process_time()
        evidence.trace("Order SO1 came to 1,237.00 on 2026-09-27.")
        cost = (time.process_time() - started) * 1000
        size = len(result) / 1000
        print(f"First reading of {size:.0f} KB: {cost:.1f} ms, {cost / size:.2f} ms per KB")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.2%})" if whole else "none to measure"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="changes made to each figure")
    arguments = parser.parse_args()
    runs = load(arguments.data)
    report_speed(runs)
    report_growth()
    for half in HALVES:
        chosen = [run for run in runs if half_of(run) == half]
        print(f"{half}: {len(chosen)} conversations")
        report_alarms(chosen)
        report_changes(chosen, arguments.seeds)


if __name__ == "__main__":
    main()
