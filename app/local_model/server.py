"""A llama.cpp server on loopback, which keeps the prompt prefixes that it has read on disk."""

import hashlib
import json
import math
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import httpx
import psutil

from handrail.checkpoints.errors import SetupError
from handrail.graph.model.exchange import Fault, ModelFailure, WireMessage

_MOST_THREADS = 8  # beyond this, memory is the limit
_PREFIX_BYTES = 1_500_000_000


class Server:
    """Starting it and loading a prefix both block."""

    def __init__(self, weights: Path, prefixes: Path) -> None:
        prefixes.mkdir(parents=True, exist_ok=True)
        self.key = secrets.token_urlsafe()
        self._prefixes = prefixes
        self._loaded: Path | None = None
        self._loading = threading.Lock()
        stat = weights.stat()
        self._build = [str(weights), stat.st_size, stat.st_mtime_ns, version("xllamacpp")]
        self.url = self._start(weights)
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.key}"},
            timeout=None,
            trust_env=False,
        )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def load_prefix(self, messages: Sequence[WireMessage]) -> None:
        """Have these opening messages read already: from disk in a moment, if they ever were."""
        digest = hashlib.sha256(json.dumps([self._build, messages]).encode()).hexdigest()
        file = self._prefixes / f"{digest[:32]}.bin"
        with self._loading:  # a caller that timed out may still be here
            if file == self._loaded:
                return
            self._loaded = None
            try:
                if not (file.exists() and self._slot("restore", file)):
                    self._read(messages, file)
            except httpx.HTTPError as error:
                raise ModelFailure(Fault.UNAVAILABLE, f"llama.cpp stopped: {error!r}") from None
            with suppress(OSError):
                os.utime(file)
            self._loaded = file

    def _start(self, weights: Path) -> str:
        order = {
            "weights": str(weights),
            "prefixes": str(self._prefixes),
            "key": self.key,
            "threads": _threads(),
        }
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
            if url := self.process.stdout.readline().strip():
                return str(url)
            self.stop()
            log.seek(0)
            lines = log.read().splitlines() or [f"exit status {self.process.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[-1])
        raise SetupError(f"llama.cpp can't run {weights}: {cause.strip()}")

    def _slot(self, action: str, file: Path) -> bool:
        reply = self._http.post("/slots/0", params={"action": action}, json={"filename": file.name})
        return reply.is_success

    def _read(self, messages: Sequence[WireMessage], file: Path) -> None:
        # The empty question ends the prefix, and keeps users' words off the disk.
        body = {"messages": [*messages, {"role": "user", "content": ""}], "max_tokens": 1}
        if self._http.post("/v1/chat/completions", json=body).is_success:
            self._save(file)

    def _save(self, file: Path) -> None:
        draft = file.with_suffix(f".{os.getpid()}.partial")
        with suppress(OSError):  # a full disk, or another process tidying up, costs only time
            if self._slot("save", draft):
                draft.replace(file)
            draft.unlink(missing_ok=True)
            kept = 0
            for other in sorted(self._prefixes.iterdir(), key=os.path.getmtime, reverse=True):
                kept += other.stat().st_size
                if kept > _PREFIX_BYTES:
                    other.unlink()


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
