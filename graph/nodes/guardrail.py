"""Judge the model's reply, in code. Only what passes here enters `messages`."""

from dataclasses import replace

from langchain_core.messages import AIMessage

from handrail.graph.checks.answers import Failed, judge_answer
from handrail.graph.checks.calls import texts_in
from handrail.graph.checks.context import CheckContext
from handrail.graph.checks.output import read_output
from handrail.graph.history import note
from handrail.graph.limits import Stop
from handrail.graph.messages import notes_on, said
from handrail.graph.model.exchange import Call
from handrail.graph.proposals import accept_calls
from handrail.graph.reports import what_stands
from handrail.graph.run import Run
from handrail.graph.state import State, Step
from handrail.graph.turn import Phase, Turn
from handrail.prompts import tell_model
from handrail.storage import spans


def guardrail(state: State, turn: Turn, run: Run) -> Step:
    reply = state.get("draft", {}).get("reply", {})
    context = CheckContext(run, turn, run.history(state, turn))
    text = run.answer.answer_with(reply.get("content", ""))

    if reply.get("cut_off"):  # its last call may look whole, and be for order 123 instead of 12345
        verdict: Step | Failed = Failed(Stop.OUTPUT_LIMIT)
    elif reply.get("calls"):
        # Text beside calls is dropped, but for the sentences that have passed and been shown.
        step = accept_calls(context, [Call(**call) for call in reply["calls"]])
        verdict = replace(step, messages=[*run.answer.break_off(), *step.messages], draft={})
    elif reply.get("refused"):
        verdict = Failed(Stop.REFUSAL)
    elif not text:
        verdict = Failed(Stop.EMPTY_REPLY)
    else:
        with spans.span("guard", {"handrail.trace_id": turn.trace_id}) as span:
            verdict = _answer(context, text)
            found = verdict.as_event() if isinstance(verdict, Failed) else verdict.events[0]
            span.set_attribute("handrail.verdict", found["verdict"])
    if isinstance(verdict, Step):
        return _keeping_attachments(verdict, state, context)

    events = [verdict.as_event()]
    if verdict.reason in turn.corrections:
        return Step(turn.stopping(verdict.reason), draft={}, events=events)
    refused = [{"role": "assistant", "content": text}] if text and not reply.get("cut_off") else []
    advice = note(tell_model(f"correct.{verdict.reason}", detail=verdict.detail))
    turn = turn.but(phase=Phase.REASONING, corrections=[*turn.corrections, verdict.reason])
    return Step(turn, draft={"correction": [*refused, advice]}, events=events)


def _answer(context: CheckContext, text: str) -> Step | Failed:
    run, turn, present = context.run, context.turn, context.present
    schema = run.services.agent.output
    output = read_output(context, schema, text) if schema else None
    if isinstance(output, Failed):
        return output
    if output:
        # An object stands or falls whole, by its texts: a number such as a priority is an opinion.
        passed = judge_answer(context, "\n".join(texts_in(output.model_dump(mode="json"))))
    else:
        has_a_round_left = turn.rounds < run.services.limits.rounds
        passed = judge_answer(context, text, turn.corrections if has_a_round_left else list(Stop))
    if isinstance(passed, Failed):
        return passed
    standing = what_stands(turn, run, present.results, [*present.receipts, passed.text])
    if output:  # code's words can't go into the object, so they stand before it
        before = [said("summary", "\n\n".join(standing))] if standing else []
        turn, text = turn.but(output=output.model_dump(mode="json")), output.model_dump_json()
    else:
        before, turn = [], turn.but(figures=passed.figures)
        text = "\n\n".join([passed.text, *passed.caveats, *standing])
    answer = [*before, *run.answer.finish(text, figures=turn.figures, **passed.notes)]
    return Step(turn.ending(Stop.ANSWERED), answer, draft={}, events=passed.events)


def _keeping_attachments(step: Step, state: State, context: CheckContext) -> Step:
    """Adds what the provider attached to the reply, such as reasoning, so that it is sent back.

    Attachments are kept apart from the messages, which users read, until the model's history
    no longer has their message.
    """
    new = dict(step.attached or {})
    accepted = next((m for m in reversed(step.messages) if isinstance(m, AIMessage)), None)
    if accepted and not notes_on(accepted).get("unfinished"):
        new[str(accepted.id)] = state["draft"]["reply"].get("attached")
    in_view = {name for turn in context.history for name in turn.ids}
    kept = {name: fields for name, fields in state.get("attached", {}).items() if name in in_view}
    new = {name: fields for name, fields in new.items() if fields}
    return replace(step, attached=kept | new if new else None)
