"""Where blocking code runs: off the event loop, and apart again if it may hang."""

import asyncio
import contextvars
import threading
import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

import anyio.from_thread
from anyio.lowlevel import EventLoopToken, RunVar, current_token

T = TypeVar("T")

# Threads start only as needed. A real cap would let slow tools queue up everything else.
_UNCAPPED = 100_000

_workers: RunVar[ThreadPoolExecutor] = RunVar("workers")  # so they end with their loop
_loop: contextvars.ContextVar[EventLoopToken | None] = contextvars.ContextVar("loop", default=None)
_this_thread = threading.local()


async def off_loop(function: Callable[..., T], *args: Any) -> T:
    """Run blocking code in a thread. anyio's `to_thread` would cost a turn more CPU."""
    if (workers := _workers.get(None)) is None:
        _workers.set(workers := ThreadPoolExecutor(_UNCAPPED, "handrail"))
    context, loop = contextvars.copy_context(), current_token()

    def run() -> T:
        _loop.set(loop)
        try:
            return function(*args)
        except StopIteration as error:  # a future can't carry it, and would never end
            raise RuntimeError(f"{function} raised StopIteration") from error

    return await asyncio.wrap_future(workers.submit(context.run, run))


def on_loop(function: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> T:
    """The way back, from `off_loop` or from a server's own worker thread."""
    return anyio.from_thread.run(function, *args, token=_loop.get())


def within(seconds: float, call: Callable[[], T]) -> T:
    """Raises `TimeoutError` after `seconds`. The call can't be stopped, and is left behind."""
    daemon: _Daemon = vars(_this_thread).pop("daemon", None) or _Daemon()
    outcome: Future[T] = Future()
    daemon.jobs.put(partial(contextvars.copy_context().run, _settle, outcome, call))
    outcome.exception(seconds)
    _this_thread.daemon = daemon  # it came back, so it can take this thread's next call
    return outcome.result()


def contained(error: BaseException) -> Exception:
    """A library's `sys.exit()` inside a tool is that tool's failure, not ours."""
    return error if isinstance(error, Exception) else RuntimeError(f"The tool raised {error!r}")


class _Daemon:
    """Unlike a pool's thread, it doesn't hold up the process's exit. It ends once let go."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        threading.Thread(target=_work, args=[self.jobs], name="handrail-tool", daemon=True).start()
        weakref.finalize(self, self.jobs.put, None)


def _work(jobs: "SimpleQueue[Callable[[], None] | None]") -> None:
    while job := jobs.get():
        job()
        del job  # or an idle thread would keep the last call's arguments and result


def _settle(outcome: Future[T], call: Callable[[], T]) -> None:
    try:
        outcome.set_result(call())
    except BaseException as error:
        outcome.set_exception(contained(error))
