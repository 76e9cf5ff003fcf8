"""A process for each contender, so that its CPU time is its own, and one for the scripted model."""

import asyncio
import importlib
import multiprocessing
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import httpx
from shop import Setup

PEERS = ("create_agent", "openai_agents", "pydantic_ai")
QUIET = {
    "LANGSMITH_TRACING": "false",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
TESTS = Path(__file__).parents[2] / "tests"

Job = Callable[..., Awaitable[Any]]
"""A module-level function that takes the desk first."""


class Raised(Exception):
    """The contender let an exception out to its caller."""


class Contender:
    def __init__(self, name: str) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.name = name
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_serve, args=(name, theirs))
        os.environ.update(QUIET)
        self._process.start()
        theirs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def open(self, setup: Setup) -> Self:
        """Closes the desk that was open before."""
        (setup.folder / "storage").mkdir(parents=True, exist_ok=True)
        self._pipe.send(setup)
        self.result()
        return self

    def start(self, job: Job, *arguments: Any) -> None:
        self._pipe.send((job, arguments))

    def result(self, seconds: float = 600) -> Any:
        """Raises `EOFError` if the process died."""
        if not self._pipe.poll(seconds):
            raise TimeoutError
        if isinstance(result := self._pipe.recv(), Raised):
            raise result
        return result

    def do(self, job: Job, *arguments: Any) -> Any:
        self.start(job, *arguments)
        return self.result()


def _serve(name: str, pipe: Connection) -> None:
    async def work(setup: Setup) -> Setup:
        async with importlib.import_module(f"with_{name}").open_desk(setup) as desk:
            pipe.send(None)
            while not isinstance(order := pipe.recv(), Setup):
                try:
                    pipe.send(await order[0](desk, *order[1]))
                except Exception as error:
                    pipe.send(Raised(f"{type(error).__name__}: {error}"))
            return order

    setup = pipe.recv()
    with asyncio.Runner() as runner:  # one loop, as some clients outlive their desk
        while True:
            setup = runner.run(work(setup))


class Script:
    def __init__(self, server_url: str) -> None:
        self._url = f"{server_url}/{uuid.uuid4().hex}"
        self.model_url = f"{self._url}/v1"

    def will(self, *replies: dict[str, Any], **options: Any) -> Self:
        httpx.put(f"{self._url}/script", json={"replies": replies, **options}).raise_for_status()
        return self

    def log(self) -> list[dict[str, Any]]:
        """Since the last `will`."""
        return list(httpx.get(f"{self._url}/log").json())


def calls(name: str, arguments: object) -> dict[str, Any]:
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


@contextmanager
def scripted_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", "support.scripted_model", "--port", str(port)]
    with subprocess.Popen(command, cwd=TESTS) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
