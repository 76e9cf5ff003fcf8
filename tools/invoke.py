"""Calling a tool's code, sync or async, so that a hang can't take the process with it."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import cache, partial
from typing import Any

from handrail.tools.context import ToolContext
from handrail.tools.executor import contained, on_loop, within
from handrail.tools.parameters import context_parameter

# A positional-only context leaves every name free for the arguments, even "context".
_FIRST = "/"


def invoke(
    function: Callable[..., Any], context: ToolContext, arguments: Mapping[str, Any], seconds: float
) -> Any:
    """Call a tool or one of its hooks, from `off_loop`. Raises `TimeoutError` after `seconds`."""
    context_name, accepted = _signature(function)
    given = {key: value for key, value in arguments.items() if accepted is None or key in accepted}
    if context_name is None:
        call = partial(function, **given)
    elif context_name == _FIRST:
        call = partial(function, context, **given)
    else:
        call = partial(function, **given, **{context_name: context})
    if inspect.iscoroutinefunction(function):
        # On the application's loop, where the tool's clients and pools live.
        return on_loop(_await_within, call, seconds)
    started = time.monotonic()
    returned = within(seconds, call)
    if inspect.isawaitable(returned):  # an async function behind a plain decorator or a lambda
        left = seconds - (time.monotonic() - started)
        return on_loop(_await_within, lambda: returned, left)
    return returned


async def _await_within(call: Callable[[], Awaitable[Any]], seconds: float) -> Any:
    async def run() -> Any:
        try:
            return await call()
        except (SystemExit, asyncio.CancelledError) as error:
            raise contained(error) from error

    task = asyncio.create_task(run())
    task.add_done_callback(lambda done: done.cancelled() or done.exception())  # seen, if too late
    await asyncio.wait([task], timeout=seconds)
    if task.cancel():  # not awaited: a tool may ignore it
        raise TimeoutError
    return task.result()


@cache
def _signature(function: Callable[..., Any]) -> tuple[str | None, frozenset[str] | None]:
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    context_name = context_parameter(function)
    if context_name and parameters[context_name].kind is inspect.Parameter.POSITIONAL_ONLY:
        context_name = _FIRST
    return context_name, None if takes_any else frozenset(parameters)
