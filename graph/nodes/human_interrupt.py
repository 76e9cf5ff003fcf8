"""Pause for a person. A resume only carries their decisions to the ledger."""

from langgraph.types import interrupt

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.action import State as ActionState
from handrail.approvals.decide import decide
from handrail.checkpoints.errors import HandrailError
from handrail.graph import pause
from handrail.graph.run import Run
from handrail.graph.state import State, Turn, Update
from handrail.prompts import say


def human_interrupt(state: State, turn: Turn, run: Run) -> Update:
    shown = _shown(turn, run)
    # The node starts again from the top on a resume, so nothing above may have an effect.
    resume = interrupt(pause.describe(list(shown.values()), turn, run)) if shown else None

    turn.pause_note = ""
    # LangGraph hands back an old value when a checkpoint is replayed. That is not this sender's.
    if shown and resume in run.resumes:
        _deliver(resume, shown, turn, run)
    for call in turn.open_calls:
        action = run.action(call.request)
        call.waiting = action is not None and action.state is ActionState.PENDING
        call.request = action.ref if action else call.request
    return {}


def _shown(turn: Turn, run: Run) -> dict[str, Action]:
    """By the id that the pause shows, which is an old revision's if it was edited meanwhile."""
    refs = [call.request for call in turn.open_calls if call.request]
    return {ref: action for ref in refs if (action := run.action(ref))}


def _deliver(resume: object, shown: dict[str, Action], turn: Turn, run: Run) -> None:
    try:
        sent = pause.read_decisions(resume, shown, run)
    except pause.Malformed as fault:
        turn.pause_note = say(turn.language, "pause.malformed", fault=fault, ref=next(iter(shown)))
        run.trace("decision_refused", by=run.sender.user_id, reason="malformed")
        return
    # A double click on an earlier request must not approve this one.
    ever_asked = [action.ref for action in ledger.of_thread(run.services.db, run.thread.id)]
    is_first_request = set(ever_asked) == {action.id for action in shown.values()}
    notes = []
    turn.confirm_by_edit = False
    for ref, decision, is_named in sent:
        if not (is_named or run.addressed or is_first_request):
            turn.confirm_by_edit = True
            notes.append(say(turn.language, "pause.confirm"))
            run.trace("decision_refused", by=run.sender.user_id, reason="named no request")
            continue
        try:
            decide(run.services, run.sender, ref, decision)
        except HandrailError as refusal:
            notes.append(str(refusal))
            run.trace("decision_refused", by=run.sender.user_id, reason=str(refusal))
    turn.pause_note = " ".join(dict.fromkeys(notes))
