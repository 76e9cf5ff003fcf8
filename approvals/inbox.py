"""Which requests a person sees."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from handrail.approvals import ledger, links
from handrail.approvals.action import Action, State
from handrail.approvals.receipts import summary_of, view_of
from handrail.approvals.rights import may_settle
from handrail.storage import clock
from handrail.storage.people import APPROVER, AUDITOR, Person
from handrail.storage.sql import Condition, Row, Sql, to_json
from handrail.storage.worklists import Worklist, name_of

IS_DECISION = "step NOT IN ('requested', 'corrected', 'withdrawn') AND actor IS NOT NULL"
"""Of a row in `action_steps`: a person voted, edited, rejected or settled."""

MOST_OTHERS = 20

_OLDEST_FIRST = ("created_at", "id")


def pending(person: Person) -> Worklist:
    """The pending requests that a person made or may decide; for an auditor, all. None overdue."""
    theirs = _pending(person)
    return replace(theirs, any_of=[_waiting(person)]) if AUDITOR in person.roles else theirs


def _waiting(person: Person) -> tuple[str, list[str]]:
    waiting = "state = 'pending' AND tenant = ? AND (expires_at > ? OR frozen_at IS NOT NULL)"
    return waiting, [person.tenant, clock.now()]


def _pending(person: Person) -> Worklist:
    waiting, values = _waiting(person)
    own = (f"{waiting} AND requester = ?", [*values, person.user_id])
    return Worklist("actions", [own, *_by_role(person, waiting, values)], _OLDEST_FIRST)


def to_decide(person: Person) -> Worklist:
    """The pending requests that wait for their vote."""
    theirs = "(approval = 'requester') = (requester = ?) AND REPLACE(votes, ?, '') = votes"
    return _pending(person).where(theirs, person.user_id, to_json(person.user_id))


def unknown(person: Person) -> Worklist:
    """The requests whose outcome is unknown."""
    return _seen_by(person, "state = 'unknown' AND tenant = ?")


def delayed(person: Person) -> Worklist:
    """The requests that are approved, and wait for their system to come back."""
    return _seen_by(person, "state = 'approved' AND attempts > 0 AND tenant = ?")


def decided(person: Person) -> Worklist:
    """Decided requests, newest first: all for an overseer, else their own and their roles'."""
    ended, tenant = "tenant = ? AND state <> 'pending'", [person.tenant]
    own = (f"{ended} AND requester = ?", [*tenant, person.user_id])
    theirs = [(ended, tenant)] if oversees(person) else [own, *_by_role(person, ended, tenant)]
    order = ("COALESCE(decided_at, expires_at)", "id")
    return Worklist("actions", theirs, order, newest_first=True)


def decisions(person: Person, among: Worklist | None = None) -> Worklist:
    """Their last decision on each request, newest first. Its rows are those of `action_steps`."""
    is_last = (
        "NOT EXISTS (SELECT 1 FROM action_steps later WHERE later.action_id ="
        " action_steps.action_id AND later.id > action_steps.id"
        f" AND later.actor || '' = action_steps.actor AND {IS_DECISION})"
    )
    theirs = f"tenant = ? AND actor = ? AND {IS_DECISION} AND {is_last}"
    steps = Worklist("action_steps", [(theirs, [person.tenant, person.user_id])], newest_first=True)
    if among is None:
        return steps
    sql, values = among.condition
    return steps.where(f"action_id || '' IN (SELECT id FROM actions WHERE {sql})", *values)


def search(db: Sql, requests: Worklist, text: str) -> Worklist:
    """By id, arguments, preview, the requester's words and the requester's name."""
    return requests.search(db, text, ledger.WORDS, name_of("requester"))


def is_decider(db: Sql, person: Person) -> bool:
    """Whether they are an approver, or a request has ever named a role of theirs."""
    seeks = [
        seek
        for state in ("state = 'pending'", "state <> 'pending'")
        for seek in _by_role(person, f"tenant = ? AND {state}", [person.tenant])
    ]
    return APPROVER in person.roles or any(
        db.row(f"SELECT id FROM actions WHERE {sql} LIMIT 1", *values) for sql, values in seeks
    )


def all_in(db: Sql, requests: Worklist) -> list[Action]:
    return list(map(ledger.from_row, requests.every(db)))


def others_in_conversation(db: Sql, action: Action) -> list[Action]:
    """The requester's newest other requests in its thread. One may correct or undo this one."""
    if not action.thread_id:
        return []
    return _others(action, links.of_thread(db, action.thread_id))


def followed_by(db: Sql, action: Action) -> Action | None:
    """The newest request that a later message of its conversation made, unless that was dropped."""
    dropped = (State.REJECTED, State.WITHDRAWN, State.EXPIRED)
    for other in reversed(others_in_conversation(db, action)):
        is_later = other.created_at > action.created_at and other.trace_id != action.trace_id
        if is_later and other.state not in dropped:
            return other
    return None


def views_of(db: Sql, requests: Worklist) -> list[Row]:
    """Each request as JSON, with the other requests of its conversation in `others`."""
    of_thread = cache(lambda thread_id: links.of_thread(db, thread_id) if thread_id else [])
    return [view_with_others(a, _others(a, of_thread(a.thread_id))) for a in all_in(db, requests)]


def view_with_others(action: Action, others: Sequence[Action]) -> Row:
    shown = [
        {"id": other.ref, "preview": summary_of(other, action.language), "state": other.state.value}
        for other in others
    ]
    return {**view_of(action), "others": shown}


def _others(action: Action, of_thread: Sequence[Action]) -> list[Action]:
    others = [a for a in of_thread if a.id != action.id and a.requester == action.requester]
    return others[-MOST_OTHERS:]


def oversees(person: Person) -> bool:
    """Whether they see the whole tenant's records, and not only their own."""
    return not person.roles.isdisjoint({APPROVER, AUDITOR})


def may_see(person: Person, action: Action) -> bool:
    is_requester = person.is_(action.tenant, action.requester)
    is_auditor = person.tenant == action.tenant and AUDITOR in person.roles
    return is_requester or is_auditor or may_settle(person, action)


def last_decision(db: Sql, person: Person, action: Action) -> Row | None:
    """A person's last decision on a request. It lets them see it after losing their role."""
    # The `|| ''` keeps the database from reading all of their decisions to find this one.
    theirs = f"action_id = ? AND tenant || '' = ? AND actor || '' = ? AND {IS_DECISION}"
    newest = f"SELECT * FROM action_steps WHERE {theirs} ORDER BY id DESC LIMIT 1"
    return db.row(newest, action.id, person.tenant, person.user_id)


def _seen_by(person: Person, condition: str) -> Worklist:
    tenant = [person.tenant]
    own = (f"{condition} AND (requester = ? OR ?)", [*tenant, person.user_id, oversees(person)])
    return Worklist("actions", [own, *_by_role(person, condition, tenant)], _OLDEST_FIRST)


def _by_role(person: Person, condition: str, values: list[str]) -> list[Condition]:
    by_role = f"{condition} AND approval = 'role'"
    return [
        (
            f"{by_role} AND {column} = ?" + " AND requester <> ?" * len(absent),
            [*values, role, *absent],
        )
        for role, *absent in [*([role] for role in sorted(person.roles)), *person.covers]
        for column in ("role", "escalated = 1 AND escalate_to")
    ]
