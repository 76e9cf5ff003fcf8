"""The ledger, which alone says whether a write may run.

Every change is one compare-and-set on the state and revision that the caller read, with a row in
`action_steps`. A transaction locks its action's subject, so requests for other subjects never
wait for it.
"""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from handrail.approvals import budgets
from handrail.approvals.action import NEXT_STATES, OPEN, Action, State, id_in
from handrail.storage import audit, clock
from handrail.storage.errors import Conflict
from handrail.storage.people import Person
from handrail.storage.sql import Row, Sql, marks, to_json
from handrail.storage.words import Words

_JSON_COLUMNS = {
    "args",
    "preview",
    "votes",
    "evidence",
    "result",
    "waits_for",
    "covered",
    "grounds",
    "origins",
}
WORDS = Words("actions", ("id", "requester", "args", "preview", "question"))
IS_OPEN = "state IN ('pending', 'approved', 'running', 'unknown')"


def select(db: Sql, condition: str, *values: Any) -> list[Action]:
    return [from_row(row) for row in db.rows(f"SELECT * FROM actions WHERE {condition}", *values)]


def get(db: Sql, ref: str) -> Action | None:
    """The action as it is now, whichever revision `ref` names. `ref` may be any text."""
    action_id = id_in(ref)
    return next(iter(select(db, "id = ?", action_id)), None) if action_id.isprintable() else None


def get_many(db: Sql, refs: Sequence[str]) -> list[Action]:
    ids = [id_in(ref) for ref in refs]
    return select(db, f"id IN ({marks(ids)})", *ids) if ids else []


def current(db: Sql, action: Action) -> Action:
    return select(db, "id = ?", action.id)[0]


def about(db: Sql, subject: str, requester: Person, since: str, trace_id: str) -> list[Action]:
    """A person's requests for a subject, newest first: open, ended since then, or of that task.

    Requests from older releases have an empty subject, and are found for every subject.
    """
    theirs = "SELECT id FROM actions WHERE subject IN (?, '') AND tenant = ? AND requester = ?"
    values = [subject, requester.tenant, requester.user_id]
    found = select(
        db,
        f"id IN ({theirs} AND ended_at IS NULL UNION {theirs} AND ended_at > ?"
        " UNION SELECT id FROM actions WHERE edited_subject = ? AND COALESCE(ended_at, '9') > ?"
        " UNION SELECT action_id FROM action_turns WHERE trace_id = ? AND part <> 'recalls')"
        " AND (subject || '' IN (?, '') OR edited_subject || '' = ?)",
        *(*values, *values, since, subject, since, trace_id, subject, subject),
    )
    return sorted(found, key=lambda action: action.created_at, reverse=True)


def undo_of(db: Sql, action_id: str) -> Action | None:
    """The undo of a request that is open, unknown or done. An index allows only one."""
    stands = "state IN ('pending', 'approved', 'running', 'unknown', 'done')"
    return next(iter(select(db, f"undoes = ? AND {stands}", action_id)), None)


def has_later_write(db: Sql, action: Action) -> bool:
    """Whether a request has an undo, or a later write of its requester's may have undone it."""
    if undo_of(db, action.id):
        return True
    others = (
        "SELECT 1 FROM actions WHERE tenant = ? AND requester = ? AND agent || '' = ? AND id <> ?"
    )
    values = [action.tenant, action.requester, action.agent, action.id]
    return bool(
        db.row(
            f"{others} AND ended_at >= ? AND state || '' = 'done'"
            f" UNION ALL {others} AND ended_at IS NULL AND created_at >= ? LIMIT 1",
            *(*values, action.ended_at, *values, action.created_at),
        )
    )


def arguments_asked(db: Sql, action: Action) -> list[Row]:
    """The arguments that the requester gave, at first and in each correction."""
    own = (step for step in steps(db, action) if step["step"] in ("requested", "corrected"))
    return [step["detail"].get("args", {}) for step in own]


def steps(db: Sql, action: Action) -> list[Row]:
    rows = db.rows(
        "SELECT at, step, revision, actor, detail FROM action_steps"
        " WHERE action_id = ? ORDER BY id",
        action.id,
    )
    return [{**row, "detail": json.loads(row["detail"])} for row in rows]


def add(db: Sql, action: Action, **detail: Any) -> None:
    with db.locking(action.subject) as transaction:
        row = _columns(vars(action))
        transaction.insert("actions", {**row, "words": WORDS.of(row)})
        _log(transaction, action, "requested", action.requester, {"args": action.args, **detail})


def move(db: Sql, action: Action, to: State, actor: str | None = None, **changes: Any) -> Action:
    if to not in NEXT_STATES.get(action.state, ()):
        raise Conflict(f"{action.ref} is {action.state}, so it can't become {to}.")
    return amend(db, action, to.value, actor, state=to, **changes)


def end(
    db: Sql,
    action: Action,
    to: State,
    actor: str | None = None,
    audited: Row | None = None,
    **changes: Any,
) -> Action:
    """Move a request to a state that has a receipt, with a row in the audit log."""
    with db.locking(action.subject) as transaction:
        ended = move(transaction, action, to, actor, **changes)
        add_audit(transaction, action, **audited or {"reason": to.value})
        if action.state is State.FAILED:  # the write has landed after all
            budgets.take_again(transaction, action)
        elif to not in (State.DONE, State.UNKNOWN):
            budgets.give_back(transaction, action)
    return ended


def deny(db: Sql, action: Action, reason: str) -> Action:
    """End a request that policy denies. Any votes stay in its history."""
    audited = {"status": audit.Status.DENIED, "reason": "rejected"}
    denied: Row = {"approval": "deny", "decided_at": clock.now(), "decided_by": None, "votes": []}
    return end(db, action, State.REJECTED, None, audited, reason=reason, **denied)


def reopen(db: Sql, action: Action, **changes: Any) -> Action:
    """Send an approved request back to people."""
    undecided: Row = {"decided_at": None, "decided_by": None, "reason": ""}
    untried: Row = {"attempts": 0, "retry_at": None}
    return move(db, action, State.PENDING, **undecided | untried | changes)


def add_audit(db: Sql, action: Action, **columns: Any) -> None:
    """A row about an action. By default it is its requester's, and the action was not done."""
    about: Row = {
        "tenant": action.tenant,
        "trace_id": action.trace_id,
        "user_id": action.requester,
        "tool": action.tool,
        "action_id": action.id,
        "status": audit.Status.BIZ_FAIL,
    }
    audit.add(db, audit.Entry(**about | columns))


def amend(
    db: Sql, action: Action, step: str, actor: str | None, detail: Row | None = None, **changes: Any
) -> Action:
    """The compare-and-set. Raises `Conflict` if the row is no longer as `action` shows it."""
    if "state" in changes:
        changes["ended_at"] = None if changes["state"] in OPEN else clock.now()
    changed = replace(action, **changes)
    columns = _columns(changes)
    if not changes.keys().isdisjoint(WORDS.columns):
        columns["words"] = WORDS.of(_columns(vars(changed)))
    with db.locking(action.subject) as transaction:
        if not transaction.execute(
            f"UPDATE actions SET {', '.join(f'{column} = ?' for column in columns)}"
            # With `|| ''` no index by state is used: reading one would clash with every other tool.
            " WHERE id = ? AND state || '' = ? AND revision = ? AND votes = ?",
            *columns.values(),
            action.id,
            action.state.value,
            action.revision,
            to_json(action.votes),
        ):
            raise Conflict.of("changed", ref=action.ref)
        shown = {name: changes[name] for name in ("args", "reason") if changes.get(name)}
        _log(transaction, changed, step, actor, shown | (detail or {}))
        if changed.news != action.news:
            transaction.execute(  # a call that came with no thread has none to be told
                "UPDATE action_turns SET owed = ?"
                " WHERE action_id = ? AND thread_id <> '' AND part <> 'recalls'",
                changed.news,
                action.id,
            )
    return changed


def move_agent(db: Sql, agent: str, spec: str) -> int:
    """Point an agent's open requests at other code, each with a step that says so."""
    with db.transaction() as transaction:
        actions = select(transaction, f"agent = ? AND agent_spec <> ? AND {IS_OPEN}", agent, spec)
        for action in actions:
            amend(transaction, action, "agent_moved", None, agent_spec=spec)
    return len(actions)


def _log(db: Sql, action: Action, step: str, actor: str | None, detail: Row) -> None:
    db.insert(
        "action_steps",
        {
            "tenant": action.tenant,
            "action_id": action.id,
            "revision": action.revision,
            "at": clock.now(),
            "step": step,
            "actor": actor,
            "detail": to_json(detail),
        },
    )


def _columns(values: Row) -> Row:
    columns = {
        name: to_json(value) if name in _JSON_COLUMNS else value for name, value in values.items()
    }
    return {**columns, "state": str(values["state"])} if "state" in values else columns


def from_row(row: Row) -> Action:
    row = {field.name: row[field.name] for field in fields(Action)}
    decoded = {name: json.loads(row[name]) for name in _JSON_COLUMNS}
    return Action(**{**row, **decoded, "state": State(row["state"])})
