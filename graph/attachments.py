"""Keeping what a provider attached to a reply, such as reasoning and signatures, to send it back.

It is kept apart from the messages, which users read, and for as long as the model reads them.
"""

from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage

from handrail.graph.history import PastTurn
from handrail.graph.messages import notes_on
from handrail.graph.model.exchange import Call
from handrail.graph.state import State, Step


def keeping_attachments(step: Step, state: State, history: Sequence[PastTurn]) -> Step:
    """`step` has turned the draft's reply into its last message from the model."""
    reply = state.get("draft", {}).get("reply", {})
    said = next((m for m in reversed(step.messages) if isinstance(m, AIMessage)), None)
    if said is None or notes_on(said).get("unfinished"):
        return step
    new = {str(said.id): reply.get("attached")}
    written = list(dict.fromkeys(Call(**call) for call in reply.get("calls", ())))
    for call in said.tool_calls:  # these have new ids, and repeats have been dropped
        if source := next((each for each in written if each.name == call["name"]), None):
            written.remove(source)
            new[str(call["id"])] = source.attached
    if not any(new.values()):
        return step
    in_view = {name for turn in history for name in turn.ids}
    kept = {name: fields for name, fields in state.get("attached", {}).items() if name in in_view}
    return replace(step, attached=kept | {name: fields for name, fields in new.items() if fields})
