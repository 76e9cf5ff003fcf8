"""Where blocking code runs: off the event loop, and apart again if it may hang.

The pool is our own, as a turn takes more CPU with anyio's or the standard one, which also never
shrinks. It has no cap, so slow tools never queue up the rest.
"""

import asyncio
import contextvars
import os
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import anyio.from_thread
from anyio.lowlevel import EventLoopToken, current_token

T = TypeVar("T")
Outcome = tuple[Any, BaseException | None]
Job = tuple[Callable[[], Any], Callable[[Outcome], None]]

IDLE_SECONDS = 60

_idle: list[SimpleQueue[Job]] = []  # the last to finish goes first, so the others can end
_unfinished: set[object] = set()
_loop: contextvars.ContextVar[EventLoopToken | None] = contextvars.ContextVar("loop", default=None)


async def off_loop(function: Callable[..., T], *args: Any) -> T:
    """Run blocking code in a thread. It runs to its end, even if its caller is cancelled."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    context.run(_loop.set, current_token())
    ended: asyncio.Future[Outcome] = loop.create_future()

    def report(outcome: Outcome) -> None:
        _unfinished.discard(ended)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(_deliver, ended, outcome)

    inbox = _free_thread()
    _unfinished.add(ended)
    inbox.put((partial(context.run, function, *args), report))
    result: T
    result, error = await ended
    if error is not None:
        raise error
    return result


def on_loop(function: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> T:
    """The way back, from `off_loop` or from a server's own worker thread."""
    return anyio.from_thread.run(function, *args, token=_loop.get())


def within(seconds: float, call: Callable[[], T]) -> T:
    """Raises `TimeoutError` after `seconds`. The call can't be stopped, and is left behind.

    Its thread is new, so that nothing a tool keeps in a thread-local reaches the next user's call.
    """
    ended: SimpleQueue[Outcome] = SimpleQueue()
    run = partial(contextvars.copy_context().run, call)
    threading.Thread(target=lambda: ended.put(_outcome_of(run)), daemon=True).start()
    result: T
    try:
        result, error = ended.get(timeout=max(seconds, 0))
    except Empty:
        raise TimeoutError from None
    if error is not None:
        raise contained(error)
    return result


def contained(error: BaseException) -> Exception:
    """A library's `sys.exit()` inside a tool is that tool's failure, not ours."""
    return error if isinstance(error, Exception) else RuntimeError(f"The tool raised {error!r}")


def _deliver(ended: asyncio.Future[Outcome], outcome: Outcome) -> None:
    if not ended.cancelled():
        ended.set_result(outcome)


def _free_thread() -> SimpleQueue[Job]:
    try:
        return _idle.pop()
    except IndexError:
        inbox: SimpleQueue[Job] = SimpleQueue()
        threading.Thread(target=_work, args=[inbox], name="handrail", daemon=True).start()
        return inbox


def _work(inbox: SimpleQueue[Job]) -> None:
    while True:
        try:
            _do(*inbox.get(timeout=IDLE_SECONDS), inbox)
        except Empty:
            with suppress(ValueError):  # else someone has just taken it, and a job is on its way
                _idle.remove(inbox)
                return


def _do(
    call: Callable[[], Any], report: Callable[[Outcome], None], inbox: SimpleQueue[Job]
) -> None:
    """Apart from `_work`, so that an idle thread holds nothing of its last job."""
    outcome = _outcome_of(call)
    _idle.append(inbox)
    report(outcome)


def _outcome_of(call: Callable[[], Any]) -> Outcome:
    try:
        return call(), None
    except BaseException as error:
        return None, error


def _finish_before_exit() -> None:
    """A write under way gets its ending recorded. Only a hung tool is left behind."""
    while _unfinished:
        time.sleep(0.01)


# As the standard pool does: `atexit` would come after the handlers that close a tool's clients.
threading._register_atexit(_finish_before_exit)  # type: ignore[attr-defined]
if hasattr(os, "register_at_fork"):  # a child process has none of these threads
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_unfinished.clear)
