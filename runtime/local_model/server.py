"""A llama.cpp server on loopback, in a child process."""

import json
import math
import os
import secrets
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

import psutil

from handrail.storage.errors import SetupError

_MOST_THREADS = 8  # beyond this, memory is the limit


class Server:
    """A running server. Making one blocks until it has loaded the model."""

    def __init__(self, weights: Path) -> None:
        self.key = secrets.token_urlsafe()
        order = {"weights": str(weights), "key": self.key, "threads": _threads()}
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Threads that spin while they wait starve each other once the machine gets busy.
                env={"GOMP_SPINCOUNT": "10000", **os.environ},
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
            self.stop = weakref.finalize(self, _stop, self.process)
            assert self.process.stdin and self.process.stdout
            print(json.dumps(order), file=self.process.stdin, flush=True)
            self.url: str = self.process.stdout.readline().strip()
            if self.url:
                return
            self.stop()
            log.seek(0)
            lines = log.read().splitlines() or [f"exit status {self.process.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise SetupError(f"llama.cpp can't run {weights}: {cause.strip()}")

    @property
    def running(self) -> bool:
        return self.process.poll() is None


def _stop(process: subprocess.Popen[str]) -> None:
    with process:
        process.kill()


def _threads() -> int:
    """As many as there are idle cores: threads wait for each other, so one too many stalls all."""
    if chosen := os.environ.get("LLAMA_ARG_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise SetupError(f"LLAMA_ARG_THREADS must be 1 or more, not {chosen!r}.")
        return int(chosen)
    loads = psutil.cpu_percent(interval=0.2, percpu=True)
    if hasattr(os, "sched_getaffinity"):
        loads = [load for cpu, load in enumerate(loads) if cpu in os.sched_getaffinity(0)]
    idle = math.floor(len(loads) - sum(loads) / 100 + 0.3)
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(idle, cores, _container_cores(), _MOST_THREADS))


def _container_cores() -> int:
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return int(quota) // int(period)
    except (OSError, ValueError):  # no container, or no limit
        return _MOST_THREADS
