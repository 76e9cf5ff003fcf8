"""Pause for a person. A resume only carries their decisions to the ledger."""

from functools import partial

from langgraph.types import interrupt

from handrail.approvals import ledger, links
from handrail.approvals.action import Action
from handrail.approvals.action import State as ActionState
from handrail.approvals.decide import decide
from handrail.graph import pause
from handrail.graph.run import Run
from handrail.graph.state import Event, State, Step, event
from handrail.graph.turn import Phase, Task, Turn
from handrail.prompts import say
from handrail.storage.errors import HandrailError


def human_interrupt(state: State, turn: Turn, run: Run) -> Step:
    task = turn.paused_task
    # By the id that the pause shows, which is an old revision's if it was edited meanwhile.
    shown = {ref: action for ref in task.waits_for if (action := run.action(ref))} if task else {}
    if not (task and shown):  # only edited state comes here
        return Step(turn.but(phase=Phase.EXECUTING))
    # The node starts again from the top on a resume, so nothing above may have an effect.
    resume = interrupt(pause.describe(list(shown.values()), task, turn.language, run))

    task, events = task.but(note=""), list[Event]()
    # LangGraph hands back an old value when a checkpoint is replayed. That is not this sender's.
    if resume in run.resumes:
        task, events = deliver(resume, shown, task, turn.language, run)
    now = [ledger.current(run.services.db, action) for action in shown.values()]
    task = task.but(waits_for=[action.ref for action in now])
    is_undecided = all(action.state is ActionState.PENDING for action in now)
    phase = Phase.PAUSED if is_undecided else Phase.EXECUTING
    return Step(turn.with_task(task).but(phase=phase), events=events)


def deliver(
    resume: object, shown: dict[str, Action], task: Task, language: str, run: Run
) -> tuple[Task, list[Event]]:
    """Take the sender's decisions to the ledger. What is refused becomes the next pause's note."""
    refused = partial(event, "decision_refused", by=run.sender.user_id)
    try:
        sent = pause.read_decisions(resume, shown, run)
    except pause.Malformed as fault:
        note = say(language, "pause.malformed", fault=fault, ref=next(iter(shown)))
        return task.but(note=note), [refused(reason="malformed")]
    # A double click on an earlier request must not approve this one.
    ever_asked = links.of_thread(run.services.db, run.thread.id)
    ever_shown = {action.ref for action in ever_asked if not action.waits_for}
    is_first_request = ever_shown == {action.id for action in shown.values()}
    notes, events, confirm_by_edit = [], [], False
    for ref, decision, is_named in sent:
        if not (is_named or run.addressed or is_first_request):
            confirm_by_edit = True
            notes.append(say(language, "pause.confirm"))
            events.append(refused(reason="named no request"))
            continue
        try:
            decide(run.services.host, run.sender, ref, decision)
        except HandrailError as refusal:
            notes.append(str(refusal))
            events.append(refused(reason=str(refusal)))
    return task.but(note=" ".join(dict.fromkeys(notes)), confirm_by_edit=confirm_by_edit), events
