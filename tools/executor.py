"""Running blocking code off the event loop.

Handrail's own code runs in a pool that grows as needed, so a slow call never queues up the rest.
A tool's code gets a new thread, so that nothing in a thread-local reaches the next user's call.
"""

import asyncio
import contextvars
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import anyio.from_thread
from anyio.lowlevel import EventLoopToken, current_token

T = TypeVar("T")

_loop: contextvars.ContextVar[EventLoopToken | None] = contextvars.ContextVar("loop", default=None)
# A pool's threads end with its event loop, and a forked process inherits none that it would use.
_pools = WeakKeyDictionary[asyncio.AbstractEventLoop, ThreadPoolExecutor]()


def in_thread(call: Callable[[], T], *, daemon: bool) -> Future[T]:
    """Start the call in a new thread. The process's exit waits for it, unless it is a `daemon`."""
    future, job = _as_job(call)
    threading.Thread(target=contextvars.copy_context().run, args=[job], daemon=daemon).start()
    return future


async def off_loop(function: Callable[..., T], *args: Any, daemon: bool = False) -> T:
    """Run blocking code in a thread. It runs to its end, even if its caller is cancelled."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    context.run(_loop.set, current_token())
    if daemon:
        future = context.run(in_thread, partial(function, *args), daemon=True)
    else:
        if loop not in _pools:
            _pools[loop] = ThreadPoolExecutor(sys.maxsize, "handrail")
        future, job = _as_job(partial(function, *args))
        _pools[loop].submit(context.run, job)
    return await asyncio.wrap_future(future)


def _as_job(call: Callable[[], T]) -> tuple[Future[T], Callable[[], None]]:
    """A future that can't be cancelled, and the job that makes the call and fills the future."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def job() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(as_failure(error))

    return future, job


def on_loop(function: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> T:
    """Run a coroutine on the event loop, from `off_loop` or from a server's worker thread."""
    return anyio.from_thread.run(function, *args, token=_loop.get())


def as_failure(error: BaseException) -> Exception:
    """A `sys.exit()` in a tool must fail that call alone, and no future takes a StopIteration."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    failure = RuntimeError(f"The call raised {error!r}")
    failure.__cause__ = error
    return failure
