"""Running blocking code off the event loop.

Each call gets a new thread. So slow tools never queue up the rest, and nothing that a tool keeps
in a thread-local reaches the next user's call.
"""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

import anyio.from_thread
from anyio.lowlevel import EventLoopToken, current_token

T = TypeVar("T")

_loop: contextvars.ContextVar[EventLoopToken | None] = contextvars.ContextVar("loop", default=None)


def in_thread(call: Callable[[], T], *, daemon: bool) -> Future[T]:
    """Start the call. The process waits for it before it exits, unless it is a `daemon`."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(as_failure(error))

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=daemon).start()
    return future


async def off_loop(function: Callable[..., T], *args: Any, daemon: bool = False) -> T:
    """Run blocking code in a thread. It runs to its end, even if its caller is cancelled."""
    context = contextvars.copy_context()
    context.run(_loop.set, current_token())
    future = context.run(in_thread, partial(function, *args), daemon=daemon)
    return await asyncio.wrap_future(future)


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
