"""One model request, if the budgets allow it. The reply is a draft, which nobody sees yet."""

import asyncio
import random
import time

from handrail.checkpoints.log import logger
from handrail.graph.history import PastTurn, recent_turns
from handrail.graph.limits import Limits, Stop
from handrail.graph.model.exchange import Fault, ModelFailure, Reply, Request
from handrail.graph.run import Run
from handrail.graph.state import Draft, State, Turn, Update
from handrail.prompts import say
from handrail.prompts.prompt import estimate_tokens
from handrail.tools.executor import off_loop
from handrail.tools.invoke import invoke

ATTEMPTS = 3
MAX_RETRY_AFTER = 60
_MAY_PASS = (Fault.UNAVAILABLE, Fault.TIMEOUT)


async def reason(state: State, turn: Turn, run: Run) -> Update:
    services, draft = run.services, state.get("draft", {})
    limits = services.limits
    history = recent_turns(
        state["messages"], limits.history_turns, limits.history_chars, draft.get("reasoning")
    )
    reply = await _foregone_conclusion(turn, run, history[-1])
    if reply is None:
        turn.stop_reason = _spent(turn, limits, history[-1])
        if turn.stop_reason:
            return {}
        run.progress(say(turn.language, "progress.thinking"))
        turn.rounds += 1
        try:
            reply = await _ask(turn, run, history, draft)
        except ModelFailure as failure:
            overflowed = failure.fault is Fault.CONTEXT_OVERFLOW
            turn.stop_reason = Stop.HISTORY_LIMIT if overflowed else Stop(failure.fault)
            return {}
        except TimeoutError:
            turn.stop_reason = Stop.TURN_TIMEOUT
            return {}
    plain = {**vars(reply), "calls": [vars(call) for call in reply.calls]}
    return {"draft": {"reply": plain, "reasoning": draft.get("reasoning", {})}}


def _spent(turn: Turn, limits: Limits, present: PastTurn) -> Stop | None:
    budgets = {
        Stop.ROUND_LIMIT: turn.rounds >= limits.rounds,
        Stop.TOKEN_LIMIT: turn.input_tokens + turn.output_tokens >= limits.turn_tokens,
        Stop.COST_LIMIT: limits.turn_cost and turn.cost_micros >= limits.turn_cost * 1_000_000,
        Stop.TURN_TIMEOUT: turn.busy_ms >= limits.turn_seconds * 1000,
        Stop.HISTORY_LIMIT: present.chars > limits.history_chars,
    }
    return next((stop for stop, spent in budgets.items() if spent), None)


async def _foregone_conclusion(turn: Turn, run: Run, present: PastTurn) -> Reply | None:
    conclude, seconds = run.services.agent.conclude, run.services.limits.tool_timeout
    if conclude is None or not present.results or turn.corrections:
        return None
    given = {"results": present.results}
    output = await off_loop(invoke, conclude, run.context(turn), given, seconds)
    return None if output is None else Reply(output.model_dump_json())


async def _ask(turn: Turn, run: Run, history: list[PastTurn], draft: Draft) -> Reply:
    """The one retry layer. Raises `TimeoutError` when the turn's time runs out."""
    await run.services.prepare()
    async with asyncio.timeout(run.services.limits.turn_seconds - turn.busy_ms / 1000):
        for earlier_attempts in range(ATTEMPTS - 1):
            try:
                return await _attempt(turn, run, history, draft)
            except ModelFailure as failure:
                wait = max(failure.retry_after or 0, 0.5 * 2**earlier_attempts)
                if failure.fault is Fault.CONTEXT_OVERFLOW and len(history) > 1:
                    history = history[-max(len(history) // 4, 1) :]
                elif failure.fault not in _MAY_PASS or wait > MAX_RETRY_AFTER:
                    raise
                await asyncio.sleep(wait + random.uniform(0, 0.25))
        return await _attempt(turn, run, history, draft)


async def _attempt(turn: Turn, run: Run, history: list[PastTurn], draft: Draft) -> Reply:
    services = run.services
    system = {"role": "system", "content": run.system_prompt(turn)}
    said = [message for past in history for message in past.wire]
    request = Request(
        [system, *said, *draft.get("correction", ())],
        services.router.tools(run.requester, turn.offered),
        services.agent.output_schema,
    )
    started = time.monotonic()
    try:
        async with asyncio.timeout(services.limits.model_timeout):
            reply = await services.model.complete(request)
    except (ModelFailure, TimeoutError) as error:
        too_slow = ModelFailure(Fault.TIMEOUT, "no reply within the model timeout")
        failure = error if isinstance(error, ModelFailure) else too_slow
        fields = {"fault": failure.fault.value, "detail": str(failure)}
        run.trace("model_failed", **fields)
        logger.warning("model_failed", extra={"trace_id": turn.trace_id, **fields})
        raise failure from None
    _charge(turn, run, request, reply, time.monotonic() - started)
    return reply


def _charge(turn: Turn, run: Run, request: Request, reply: Reply, seconds: float) -> None:
    """A provider that reports no usage is charged an estimate, so that the limits still hold."""
    sent = reply.input_tokens or estimate_tokens(
        str([*request.messages, *(tool.wire for tool in request.tools)])
    )
    received = reply.output_tokens or estimate_tokens(f"{reply.content}{reply.calls or ''}")
    turn.input_tokens += sent
    turn.output_tokens += received
    turn.cost_micros += run.services.prices.micros(sent, received)
    run.trace("model", ms=round(seconds * 1000), input_tokens=sent, output_tokens=received)
