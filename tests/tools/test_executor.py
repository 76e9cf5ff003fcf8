import asyncio
import subprocess
import sys
import threading
from functools import partial

import pytest

from handrail.tools.executor import off_loop, on_loop
from handrail.tools.invoke import call_within


async def test_calls_that_block_never_wait_for_each_other():
    together = threading.Barrier(100, timeout=60)
    places = await asyncio.gather(*(off_loop(together.wait) for _ in range(100)))
    assert sorted(places) == list(range(100))


def test_what_a_tool_keeps_in_a_thread_local_does_not_reach_the_next_call():
    local = threading.local()
    users = [
        call_within(60, partial(lambda u: vars(local).setdefault("user", u), u)) for u in "abc"
    ]
    assert users == list("abc")


async def test_stop_iteration_is_an_error_and_not_a_wait_without_end():
    with pytest.raises(RuntimeError, match="StopIteration"):
        await off_loop(next, iter(()))


async def test_blocking_code_finds_its_way_back_to_its_own_loop():
    async def its_loop():
        return asyncio.get_running_loop()

    assert await off_loop(on_loop, its_loop) is asyncio.get_running_loop()


def test_work_under_way_is_finished_before_the_process_cleans_up_and_exits():
    program = """
import asyncio, atexit, time
from handrail.tools.executor import off_loop

async def main():
    asyncio.create_task(off_loop(lambda: (time.sleep(0.5), print("recorded"))))
    await asyncio.sleep(0)

atexit.register(print, "closed")
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("recorded\nclosed\n", "")
