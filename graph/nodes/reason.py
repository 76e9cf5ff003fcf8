"""One model request, if the budgets allow it. The reply is a draft until it has been checked."""

from dataclasses import asdict

from handrail.graph.asking import ask_model
from handrail.graph.checks.context import CheckContext
from handrail.graph.history import PastTurn
from handrail.graph.limits import Limits, Stop
from handrail.graph.model.exchange import Reply
from handrail.graph.run import Run
from handrail.graph.state import Draft, State, Step
from handrail.graph.turn import Phase, Turn
from handrail.prompts import say
from handrail.tools.executor import off_loop
from handrail.tools.invoke import invoke


async def reason(state: State, turn: Turn, run: Run) -> Step:
    history = run.history(state, turn)
    turn = turn.but(history_from=history[0].id)
    if conclusion := await _conclusion_by_code(turn, run, history[-1]):
        return Step(turn.but(phase=Phase.CHECKING), draft=Draft(reply=asdict(conclusion)))
    if spent := _spent(turn, run.services.limits, history[-1]):
        return Step(turn.stopping(spent))

    run.progress(say(turn.language, "progress.thinking"))
    correction = state.get("draft", {}).get("correction", [])
    reply, events = await ask_model(CheckContext(run, turn, history), correction)
    turn = turn.but(rounds=turn.rounds + 1)
    if isinstance(reply, Stop):
        return Step(turn.stopping(reply), events=events)
    turn = turn.but(
        phase=Phase.CHECKING,
        input_tokens=turn.input_tokens + reply.input_tokens,
        output_tokens=turn.output_tokens + reply.output_tokens,
        cost_micros=turn.cost_micros + run.services.prices.micros(reply),
    )
    return Step(turn, draft=Draft(reply=asdict(reply)), events=events)


def _spent(turn: Turn, limits: Limits, present: PastTurn) -> Stop | None:
    budgets = {
        Stop.ROUND_LIMIT: turn.rounds >= limits.rounds,
        Stop.TOKEN_LIMIT: turn.input_tokens + turn.output_tokens >= limits.turn_tokens,
        Stop.COST_LIMIT: limits.turn_cost and turn.cost_micros >= limits.turn_cost * 1_000_000,
        Stop.TURN_TIMEOUT: turn.busy_ms >= limits.turn_seconds * 1000,
        Stop.HISTORY_LIMIT: present.chars > limits.history_chars,
    }
    return next((stop for stop, spent in budgets.items() if spent), None)


async def _conclusion_by_code(turn: Turn, run: Run, present: PastTurn) -> Reply | None:
    """The agent's `conclude` may find that the results already settle its output."""
    conclude, seconds = run.services.agent.conclude, run.services.limits.tool_timeout
    if conclude is None or not present.results or turn.corrections:
        return None
    given = {"results": present.results}
    output = await off_loop(invoke, conclude, run.context(turn), given, seconds)
    return None if output is None else Reply(output.model_dump_json())
