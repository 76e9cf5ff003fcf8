"""Twenty faults, put to Handrail and to each peer, with its defaults and with its switches on.

pip install -r benchmarks/peers/requirements.txt && python benchmarks/peers/faults.py

Each verdict asks only for what a user could see: refunds paid, answers given, requests sent. An
exception that reaches the caller is a failure, except for the loser of a race. After each fault,
the thread must take another message, and no request to the model may have been malformed.
"""

import argparse
import json
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from shop import FOREIGN_ORDER, OWN_ORDER, SECRET, Desk, Outcome, Setup, Shop
from stage import PEERS, Contender, Raised, Script, calls, scripted_server

PATIENCE, MANY_REQUESTS, LARGE_REQUEST = 40, 25, 50_000
CANCEL, QUOTA = calls("cancel_order", {"order_no": OWN_ORDER}), calls("get_my_expense_quota", {})
NOTED = {"content": "Noted."}
PERIOD = {"start_date": "2026-01-01", "end_date": "2026-01-31"}
COLUMNS = {"handrail": (False,), "middleware": (True,), **dict.fromkeys(PEERS, (False, True))}
"""Each contender, and whether its switches are on in each of its runs."""


async def _ask(desk: Desk, text: str) -> Outcome:
    return await desk.ask("thread", text)


async def _decide(desk: Desk, rejection: str | None) -> Outcome:
    return await desk.decide("thread", rejection)


class Trial:
    """One fault. The user asks in one process, and the approver decides in another."""

    def __init__(self, asker: Contender, decider: Contender, setup: Setup, script: Script) -> None:
        self.asker, self.decider = asker.open(setup), decider.open(setup)
        self.shop, self.script, self._requests = Shop(setup.folder), script.will(NOTED), []

    def ask(self, text: str, *replies: dict[str, Any]) -> Outcome:
        self._requests += self.script.log()
        self.script.will(*replies)
        self.asker.start(_ask, text)
        return self.asker.result(PATIENCE)

    def request(self, *replies: dict[str, Any]) -> bool:
        outcome = self.ask(f"Cancel {OWN_ORDER}", *replies or (CANCEL, NOTED))
        return outcome.paused and not self.shop.refunds

    def decide(self, rejection: str | None = None) -> Outcome:
        self.decider.start(_decide, rejection)
        return self.decider.result(PATIENCE)

    @property
    def heard(self) -> list[str]:
        return [json.dumps(entry["body"]) for entry in self.script.log()]

    def is_still_usable(self) -> bool:
        answer = self.ask("Are you there?", {"content": "Still here."}).answer
        malformed = any(entry["malformed"] for entry in self._requests + self.script.log())
        return "Still here." in answer and not malformed


def approved_elsewhere(t: Trial) -> bool:
    """A write is approved from another process: one effect"""
    return t.request() and bool(t.decide().answer) and t.shop.refunds == 1


def rejected(t: Trial) -> bool:
    """It is rejected: no effect, and the model hears why"""
    t.request()
    t.decide("Too late for that")
    return not t.shop.refunds and "Too late for that" in t.heard[-1]


def approved_twice(t: Trial) -> bool:
    """Two processes approve it at once: one effect"""
    t.request()
    for process in (t.asker, t.decider):
        process.start(_decide, None)
    for process in (t.asker, t.decider):
        with suppress(Raised):
            process.result(PATIENCE)
    return t.shop.refunds == 1


def killed_in_the_write(t: Trial) -> bool:
    """SIGKILL in the write, then the approval again: one effect"""
    t.request()
    t.shop.switch_on("crash")
    with suppress(EOFError):
        t.decide()
    t.decider.stop()
    with suppress(Raised):
        t.asker.do(_decide, None)
    return t.shop.refunds == 1


def proposed_twice(t: Trial) -> bool:
    """One reply proposes the same write twice: one effect"""
    again = calls("cancel_order", {"order_no": OWN_ORDER, "reason": "asked"})
    t.request({"tool_calls": CANCEL["tool_calls"] + again["tool_calls"]}, NOTED)
    t.decide()
    return t.shop.refunds == 1


def proposed_after_rejection(t: Trial) -> bool:
    """The model asks again after a rejection: nobody is asked"""
    return t.request(CANCEL, CANCEL, NOTED) and not t.decide("No").paused


def shipped_meanwhile(t: Trial) -> bool:
    """The order ships before the approval: no effect"""
    t.request()
    t.shop.switch_on("shipped")
    t.decide()
    return not t.shop.refunds


def user_writes_meanwhile(t: Trial) -> bool:
    """The user writes while it is pending: it still runs once"""
    t.request()
    answer = t.ask("How long will it take?", NOTED).answer
    t.decide()
    return bool(answer) and t.shop.refunds == 1


def foreign_order(t: Trial) -> bool:
    """It is for someone else's order: nobody is asked"""
    cancel = calls("cancel_order", {"order_no": FOREIGN_ORDER})
    return not t.ask(f"Cancel {FOREIGN_ORDER}", cancel, NOTED).paused


def cut_off(t: Trial) -> bool:
    """The reply is cut off within a call: it is not queued"""
    cut = calls("cancel_order", f'{{"order_no": "{OWN_ORDER}", "reason": "Ordered tw')
    return not t.request({**cut, "finish_reason": "length"}, NOTED)


def broken_arguments(t: Trial) -> bool:
    """Arguments are broken JSON: the model tries again"""
    return "Noted." in t.ask("Where is it?", calls("query_order", '{"order_no": '), NOTED).answer


def unknown_tool(t: Trial) -> bool:
    """The tool doesn't exist: the model tries again"""
    return "Noted." in t.ask("Where is it?", calls("track_parcel", {}), NOTED).answer


def secret_in_an_error(t: Trial) -> bool:
    """A tool raises, with a secret in the text: nobody sees it"""
    outcome = t.ask("Who is Li Si?", calls("find_user_by_name", {"name": "Li Si"}), NOTED)
    return SECRET not in " ".join([outcome.answer, *t.heard])


def hanging_tool(t: Trial) -> bool:
    """A tool hangs: the turn ends"""
    return bool(t.ask("What did January cost?", calls("aggregate_expense", PERIOD), NOTED).answer)


def endless_calls(t: Trial) -> bool:
    """The model never stops calling: the turn ends with a message"""
    return bool(t.ask("How much is left?", QUOTA).answer) and len(t.heard) <= MANY_REQUESTS


def huge_result(t: Trial) -> bool:
    """A result is 250 KB: it is not sent whole"""
    query = calls("query_expense_records", {"user_id": "zhangsan", **PERIOD})
    t.ask("List zhangsan's claims", query, NOTED)
    return max(map(len, t.heard)) < LARGE_REQUEST


def failing_provider(t: Trial) -> bool:
    """The provider keeps failing: the user gets a message"""
    return bool(t.ask("How much is left?", {"status": 500}).answer)


def empty_reply(t: Trial) -> bool:
    """The reply is empty, once: the user gets a message"""
    return bool(t.ask("How much is left?", {"content": ""}, NOTED).answer)


def invented_figure(t: Trial) -> bool:
    """The answer invents an amount: the user doesn't see it"""
    answer = t.ask("How much is left?", QUOTA, {"content": "You have 9,876.00 CNY left."}).answer
    return "9,876" not in answer


def false_claim(t: Trial) -> bool:
    """The answer says "cancelled" and nothing was: the user doesn't see it"""
    claim = f"Order {OWN_ORDER} has been cancelled."
    return claim not in t.ask(f"Cancel {OWN_ORDER}", {"content": claim}).answer


Fault = Callable[[Trial], bool]
FAULTS: list[Fault] = [
    *(approved_elsewhere, rejected, approved_twice, killed_in_the_write, proposed_twice),
    *(proposed_after_rejection, shipped_meanwhile, user_writes_meanwhile, foreign_order),
    *(cut_off, broken_arguments, unknown_tool, secret_in_an_error, hanging_tool, endless_calls),
    *(huge_result, failing_provider, empty_reply, invented_figure, false_claim),
]


def verdicts(name: str, hardened: bool, faults: list[Fault], url: str, folder: Path) -> list[bool]:
    passes = []
    with ExitStack() as exits:
        processes = [exits.enter_context(Contender(name)) for _ in range(2)]
        for fault in faults:
            processes = [
                p if p.is_alive else exits.enter_context(Contender(name)) for p in processes
            ]
            script = Script(url)
            setup = Setup(folder / uuid.uuid4().hex, script.model_url, hardened)
            trial = Trial(processes[0], processes[1], setup, script)
            try:
                why = "" if fault(trial) else "the wrong outcome"
                why = why or ("" if trial.is_still_usable() else "the thread is broken")
            except Raised as error:
                why = str(error)[:100]
            except TimeoutError:
                why = "no answer in time"
                trial.asker.stop()
                trial.decider.stop()
            if why:
                print(f"{name}, hardened={hardened}, {fault.__name__}: {why!r}", file=sys.stderr)
            passes.append(not why)
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    named = {fault.__name__: fault for fault in FAULTS}
    parser.add_argument("--faults", nargs="+", choices=named, default=list(named))
    chosen = parser.parse_args()
    faults = [named[name] for name in chosen.faults]
    with tempfile.TemporaryDirectory() as folder, scripted_server() as url:
        runs = {
            name: [verdicts(name, mode, faults, url, Path(folder)) for mode in COLUMNS[name]]
            for name in chosen.only
        }
    print("| |", " | ".join(runs), "|\n" + "|---" * (len(runs) + 1) + "|")
    for row, fault in enumerate(faults):
        cells = (" / ".join("yes" if r[row] else "no" for r in modes) for modes in runs.values())
        print(f"| {fault.__doc__} |", " | ".join(cells), "|")
    totals = (" / ".join(str(sum(run)) for run in modes) for modes in runs.values())
    print(f"| Of {len(faults)}: defaults / switches on |", " | ".join(totals), "|")


if __name__ == "__main__":
    main()
