"""What the MCP gateway adds to a read, beside a direct call to the same server.

    python benchmarks/gateway.py [ROUNDS]

The official client calls a server that does almost nothing, directly and through Handrail, in
shuffled order. Handrail reaches that server over the transport that the direct call uses. Over
HTTP it is `handrail serve` on a real folder, with a token.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
from mcp import Client

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from support.mcp_clients import over_command, over_http, over_stdio  # noqa: E402
from support.server import Server  # noqa: E402
from support.services import free_port, wait_until  # noqa: E402

UPSTREAM = [sys.executable, str(TESTS / "support/mcp_notes.py")]
WARM_UP = 20


def write_agent(file: Path, source: str) -> str:
    tools = f"mcp_tools({source}, read_only=['count_notes'])"
    file.write_text(f"from handrail import *\nagent = Agent(name='notes', tools={tools})")
    return f"{file}:agent"


def is_up(url: str) -> bool:
    try:
        return bool(httpx.delete(url, trust_env=False))
    except httpx.TransportError:
        return False


def cpu_ms_of_handrail() -> float:
    """Unlike the waiting time, it moves little with the load on the machine."""
    [process] = [child for child in psutil.Process().children() if "handrail" in child.cmdline()]
    return 1000 * (process.cpu_times().user + process.cpu_times().system)


async def compare(transport: str, direct: Client, gateway: Client, rounds: int) -> None:
    alone: list[float] = []
    through: list[float] = []
    for _ in range(WARM_UP):
        await direct.call_tool("count_notes", {})
        await gateway.call_tool("count_notes", {})
    cpu_before = cpu_ms_of_handrail()
    for _ in range(rounds):
        for client, times in random.sample([(direct, alone), (gateway, through)], 2):
            started = time.perf_counter()
            result = await client.call_tool("count_notes", {})
            times.append((time.perf_counter() - started) * 1000)
            assert not result.is_error, result
    cpu = (cpu_ms_of_handrail() - cpu_before) / rounds
    added = [ours - theirs for ours, theirs in zip(through, alone, strict=True)]
    print(
        f"{transport}: direct {statistics.median(alone):.1f} ms, "
        f"through Handrail {statistics.median(through):.1f}, added {statistics.median(added):.1f} "
        f"(95th percentile {statistics.quantiles(added, n=20)[-1]:.1f}), CPU {cpu:.1f}"
    )


async def main(folder: Path, rounds: int) -> None:
    (folder / "notes").touch()
    env = {"NOTES": str(folder / "notes")}
    spec = write_agent(folder / "piped.py", f"{UPSTREAM!r}, env={env!r}")
    async with (
        over_command(*UPSTREAM, env=env) as direct,
        over_stdio(spec, HANDRAIL_HOME=str(folder / "sample")) as gateway,
    ):
        await compare("stdio", direct, gateway, rounds)

    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    async with AsyncExitStack() as exits:
        upstream = subprocess.Popen([*UPSTREAM, str(port)], env=os.environ | env)
        exits.enter_context(upstream)
        exits.callback(upstream.kill)
        wait_until(lambda: is_up(url), "the upstream server")
        settings = {
            "HANDRAIL_AGENTS": write_agent(folder / "served.py", repr(url)),
            "HANDRAIL_REQUESTS_PER_MINUTE": "1000000",
        }
        never_called = SimpleNamespace(url=url)
        server = exits.enter_context(Server(folder, never_called, real=True, **settings))
        async with Client(url) as direct, over_http(server, "zhangsan", "notes") as gateway:
            await compare("HTTP", direct, gateway, rounds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 500))
