"""Asking the model for one reply, with the only retries and timeouts that a request gets."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from handrail.graph.checks.answers import figures_in, may_be_shown
from handrail.graph.checks.context import CheckContext
from handrail.graph.history import PastTurn, note
from handrail.graph.limits import Stop
from handrail.graph.model.exchange import Fault, ModelFailure, Reply, Request, WireMessage
from handrail.graph.run import Run
from handrail.graph.state import Event, event
from handrail.graph.turn import Turn
from handrail.prompts import say, tell_model
from handrail.prompts.prompt import estimate_tokens
from handrail.storage.log import logger

ATTEMPTS = 3
MAX_RETRY_AFTER = 60
SLOW_SECONDS = 10
_MAY_PASS = (Fault.UNAVAILABLE, Fault.TIMEOUT)


async def ask_model(
    context: CheckContext, correction: Sequence[WireMessage]
) -> tuple[Reply | Stop, list[Event]]:
    """The reply, or why there is none; and an event for each attempt."""
    run, turn, history = context.run, context.turn, context.history
    await run.services.prepare()
    events: list[Event] = []
    try:
        async with asyncio.timeout(run.services.limits.turn_seconds - turn.busy_ms / 1000):
            while True:
                started, request = time.monotonic(), _request(turn, run, history, correction)
                try:
                    reply = await _attempt(request, context)
                    break
                except ModelFailure as failure:
                    fields = {"fault": failure.fault.value, "detail": str(failure)}
                    logger.warning("model_failed", extra={"trace_id": turn.trace_id, **fields})
                    wait = max(failure.retry_after or 0, 0.5 * 2 ** len(events))
                    events.append(event("model_failed", **fields, full=request.recorded()))
                    overflowed = failure.fault is Fault.CONTEXT_OVERFLOW
                    may_pass = len(history) > 1 if overflowed else failure.fault in _MAY_PASS
                    if not may_pass or wait > MAX_RETRY_AFTER or len(events) == ATTEMPTS:
                        return Stop.HISTORY_LIMIT if overflowed else Stop(failure.fault), events
                    if overflowed:
                        history = history[-max(len(history) // 4, 1) :]
                counts = {"attempt": len(events) + 1, "attempts": ATTEMPTS}
                run.progress(say(turn.language, "progress.retry", **counts))
                await asyncio.sleep(wait + random.uniform(0, 0.25))
    except TimeoutError:
        return Stop.TURN_TIMEOUT, events
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    usage |= {"cached_tokens": reply.cached_tokens} if reply.cached_tokens else {}
    ms, full = round((time.monotonic() - started) * 1000), request.recorded(reply)
    return reply, [*events, event("model", ms=ms, **usage, full=full)]


def _request(
    turn: Turn, run: Run, history: Sequence[PastTurn], correction: Sequence[WireMessage]
) -> Request:
    system = {"role": "system", "content": run.system_prompt(turn)}
    said = [message for past in history for message in past.wire]
    tools = run.services.router.tools(run.requester, turn.offered)
    shown = [note(tell_model("already_shown", text=run.answer.shown))] if run.answer.shown else []
    return Request([system, *said, *correction, *shown], tools, run.services.agent.output_schema)


async def _attempt(request: Request, context: CheckContext) -> Reply:
    run = context.run

    def say_it_is_slow() -> None:
        if not run.answer.shown:
            run.progress(say(context.turn.language, "progress.slow"))

    checks = partial(may_be_shown, context), partial(figures_in, context)
    following = run.answer.following(*checks) if run.answer.is_heard else nullcontext()
    slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, say_it_is_slow)
    try:
        async with asyncio.timeout(run.services.limits.model_timeout), following as on_text:
            reply = await run.services.model.complete(replace(request, on_text=on_text))
    except TimeoutError:
        raise ModelFailure(Fault.TIMEOUT, "no reply within the model timeout") from None
    finally:
        slow.cancel()
    # A provider that reports no usage is charged an estimate, so that the limits still hold.
    sent = reply.input_tokens or estimate_tokens(
        str([*request.messages, *(tool.wire for tool in request.tools)])
    )
    received = reply.output_tokens or estimate_tokens(f"{reply.content}{reply.calls or ''}")
    return replace(reply, input_tokens=sent, output_tokens=received)
