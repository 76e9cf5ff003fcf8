"""One person's decision on one request or on many, carried out, with an outcome for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from handrail.approvals import ledger
from handrail.approvals.action import Action
from handrail.approvals.decide import Decision, decide, find
from handrail.approvals.execute import advance
from handrail.approvals.host import Host
from handrail.approvals.receipts import receipt_for
from handrail.storage.errors import Conflict, HandrailError, InputError, StorageError
from handrail.storage.people import Person

MAX_AT_ONCE = 500


@dataclass(frozen=True)
class Decided:
    ref: str
    action: Action | None
    """None if the person has no say in it."""
    refusal: HandrailError | None = None

    def or_raise(self) -> Action:
        if self.refusal or not self.action:
            raise self.refusal or Conflict(self.ref)
        return self.action

    def view(self, language: str | None = None) -> dict[str, Any]:
        return {
            "id": self.ref,
            "ok": self.refusal is None,
            "state": self.action.state.value if self.action else None,
            "message": self.refusal.said_in(language)
            if self.refusal
            else receipt_for(self.or_raise(), language),
        }


def decide_and_run(
    host: Host, person: Person, refs: Sequence[str], decision: Decision
) -> list[Decided]:
    """All are recorded before any runs, so after a crash the sweeper can finish the rest."""
    if isinstance(refs, str) or not 0 < len(refs) <= MAX_AT_ONCE:
        raise InputError(f"Name 1 to {MAX_AT_ONCE} requests, as a list.")
    decided = [_decide(host, person, ref, decision) for ref in dict.fromkeys(refs)]
    in_order = sorted(filter(None, (each.action for each in decided)), key=lambda a: a.created_at)
    # Each is read again at its turn, as the sweeper may have run it meanwhile.
    advanced = {each.id: advance(host, ledger.current(host.db, each)) for each in in_order}
    return [replace(each, action=each.action and advanced[each.action.id]) for each in decided]


def _decide(host: Host, person: Person, ref: str, decision: Decision) -> Decided:
    try:
        return Decided(ref, decide(host, person, ref, decision))
    except Conflict as refusal:
        # Whoever was first may have crashed before it ran, so trying again finishes their work.
        return Decided(ref, find(host.db, person, ref), refusal)
    except StorageError:
        raise
    except HandrailError as refusal:
        return Decided(ref, None, refusal)
