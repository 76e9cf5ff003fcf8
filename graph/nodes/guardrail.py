"""Judge the model's reply, in code. Only what passes here enters `messages`."""

from handrail.graph import messages
from handrail.graph.checks.admission import admit_calls
from handrail.graph.checks.answer_checks import ANSWER_CHECKS, Objection, caveats, sources_of
from handrail.graph.checks.output import prose_in, read_output
from handrail.graph.checks.scene import Scene
from handrail.graph.history import note, recent_turns
from handrail.graph.limits import Stop
from handrail.graph.model.exchange import Call
from handrail.graph.run import Run
from handrail.graph.state import State, Turn, Update
from handrail.prompts import tell_model
from handrail.tools.executor import off_loop


async def guardrail(state: State, turn: Turn, run: Run) -> Update:
    draft, limits = state.get("draft", {}), run.services.limits
    reply, reasoning = draft.get("reply", {}), draft.get("reasoning", {})
    history = recent_turns(state["messages"], limits.history_turns, limits.history_chars)
    scene, text = Scene(run, turn, history), reply.get("content", "")

    if reply.get("cut_off"):  # its last call may look whole, and be for order 123 instead of 12345
        verdict: Update | Objection = Objection(Stop.OUTPUT_LIMIT)
    elif reply.get("calls"):
        # Text beside calls is dropped: it would reach the user before there is evidence for it.
        added = await admit_calls(scene, [Call(**call) for call in reply["calls"]])
        if added and reply.get("reasoning"):
            reasoning = {**reasoning, str(added[0].id): reply["reasoning"]}
        return {"messages": added, "draft": {"reasoning": reasoning}}
    elif reply.get("refused"):
        verdict = Objection(Stop.REFUSAL)
    elif not text:
        verdict = Objection(Stop.EMPTY_REPLY)
    else:
        verdict = await _judge_answer(scene, text)

    if not isinstance(verdict, Objection):
        run.trace("guard", verdict="passed", figures=len(turn.figures))
        turn.stop_reason, turn.ended = Stop.ANSWERED, True
        return verdict
    run.trace("guard", verdict=verdict.reason.value, detail=verdict.detail[:500])
    if verdict.reason in turn.corrections:
        turn.stop_reason = verdict.reason
        return {"draft": {}}
    turn.corrections.append(verdict.reason)
    refused = [{"role": "assistant", "content": text}] if text and not reply.get("cut_off") else []
    advice = note(tell_model(f"correct.{verdict.reason}", detail=verdict.detail))
    return {"draft": {"correction": [*refused, advice], "reasoning": reasoning}}


async def _judge_answer(scene: Scene, text: str) -> Update | Objection:
    turn, schema = scene.turn, scene.run.services.agent.output
    output, prose = None, text
    if schema:
        read = await off_loop(read_output, scene, schema, text)
        if isinstance(read, Objection):
            return read
        output, prose = read, prose_in(read.model_dump(mode="json"))
    for check in ANSWER_CHECKS:
        if objection := await check(scene, prose):
            return objection
    if output:
        turn.output, text = output.model_dump(mode="json"), output.model_dump_json()
    else:
        turn.figures = sources_of(scene, text)
        text = "\n\n".join([text, *caveats(scene, text)])
    return {"messages": [messages.said("answer", text, figures=turn.figures)], "draft": {}}
