"""CPU, storage and latency of Handrail and its peers, side by side in one run.

pip install -r benchmarks/peers/requirements.txt && python benchmarks/peers/speed.py
"""

import argparse
import asyncio
import operator
import random
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from shop import Desk, Setup
from stage import PEERS, Contender, Script, calls, scripted_server

QUESTION, ANSWER = "How much of my expense quota is left?", "You have 1,237.00 CNY left."
CONVERSATIONS = 200

Row = dict[str, float]


async def cpu_of_turns(desk: Desk, threads: list[str]) -> float:
    """In milliseconds a turn, of all the process's threads."""
    started = time.process_time()
    for thread in threads:
        await _ask(desk, thread)
    return (time.process_time() - started) * 1000 / len(threads)


async def seconds_at_once(desk: Desk, threads: list[str]) -> list[float]:
    started = time.perf_counter()  # one clock for all, so that waiting to start counts

    async def timed(thread: str) -> float:
        await _ask(desk, thread)
        return time.perf_counter() - started

    return list(await asyncio.gather(*map(timed, threads)))


async def _ask(desk: Desk, thread: str) -> None:
    if (answer := (await desk.ask(thread, QUESTION)).answer) != ANSWER:
        raise ValueError(f"The turn went wrong: {answer}")


def new_threads(count: int) -> list[str]:
    return [uuid.uuid4().hex for _ in range(count)]


class Race:
    def __init__(self, contenders: list[Contender], server_url: str, folder: Path) -> None:
        self.contenders, self._server_url, self._folder = contenders, server_url, folder

    def restart(self, model_seconds: float = 0, warm_up: int = 20) -> dict[str, Path]:
        """Gives each contender empty storage, and returns where it is."""
        script = Script(self._server_url)
        replies = calls("get_my_expense_quota", {}), {"content": ANSWER}
        script.will(*replies, then="by_round", keep_log=False)
        folders = {}
        for contender in self.contenders:
            folders[contender.name] = folder = self._folder / uuid.uuid4().hex
            contender.open(Setup(folder, script.model_url))
            if warm_up:
                contender.do(cpu_of_turns, new_threads(warm_up))
        slow = ({**reply, "delay": model_seconds} for reply in replies)
        script.will(*slow, then="by_round", keep_log=False)
        return folders

    def first_turn(self, rounds: int) -> dict[str, Row]:
        """Ratios are taken within each round, as a shared machine's speed drifts."""
        self.restart()
        samples = defaultdict(list)
        for _ in range(rounds):
            for contender in random.sample(self.contenders, len(self.contenders)):
                samples[contender.name].append(contender.do(cpu_of_turns, new_threads(10)))
        cpu = {name: statistics.median(times) for name, times in samples.items()}
        ratios = {
            name: statistics.median(map(operator.truediv, times, samples["create_agent"]))
            for name, times in samples.items()
        }
        return {"CPU for a turn, ms": cpu, "… against create_agent": ratios}

    def long_thread(self) -> dict[str, Row]:
        """Turns 91 to 110 of one thread take turns with the tenth turn of twenty others."""
        self.restart()
        ratios = {}
        for contender in self.contenders:
            young = new_threads(20)
            contender.do(cpu_of_turns, ["long"] * 90 + young * 9)
            pairs = [
                [contender.do(cpu_of_turns, [t]) for t in (thread, "long")] for thread in young
            ]
            early, late = (statistics.median(times) for times in zip(*pairs, strict=True))
            ratios[contender.name] = late / early
        return {"CPU at turn 100, against turn 10": ratios}

    def storage(self) -> dict[str, Row]:
        rows: dict[str, Row] = defaultdict(dict)
        for turns in (50, 100):
            folders = self.restart(warm_up=0)
            for contender in self.contenders:
                contender.do(cpu_of_turns, ["long"] * turns)
            self.restart(warm_up=0)  # closing folds SQLite's log into its file
            for name, folder in folders.items():
                size = sum(file.stat().st_size for file in folder.glob("storage/*.db*"))
                rows[f"Database after {turns} turns, MB"][name] = size / 1e6
        return rows

    def crowd(self) -> dict[str, Row]:
        self.restart(model_seconds=1)
        slowest = defaultdict(list)
        for _ in range(3):
            for contender in self.contenders:
                seconds = contender.do(seconds_at_once, new_threads(CONVERSATIONS))
                slowest[contender.name].append(statistics.quantiles(seconds, n=20)[-1])
        row = {name: statistics.median(seconds) for name, seconds in slowest.items()}
        return {f"{CONVERSATIONS} at once, a 1 s model: 95th percentile, s": row}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="of ten first turns each")
    parser.add_argument("--quick", action="store_true", help="measure the first turn alone")
    options = parser.parse_args()
    names = ("handrail", *PEERS, "bare_graph")
    with ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        contenders = [exits.enter_context(Contender(name)) for name in names]
        race = Race(contenders, exits.enter_context(scripted_server()), folder)
        print("| |", " | ".join(names), "|\n" + "|---" * (len(names) + 1) + "|")
        rest = () if options.quick else (race.long_thread, race.storage, race.crowd)
        for measure in (lambda: race.first_turn(options.rounds), *rest):
            for title, row in measure().items():
                print(f"| {title} |", " | ".join(f"{row[n]:.2f}" for n in names), "|", flush=True)


if __name__ == "__main__":
    main()
