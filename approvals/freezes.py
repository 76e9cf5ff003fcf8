"""A freeze stops a tenant's, an agent's or a tool's writes at once, in every process.

Freezing sends each approved request back to pending, so the claim that would run it fails. While
frozen, a request can't be approved and its clocks stand still. Afterwards it needs a person.
"""

from datetime import UTC, datetime, timedelta

from handrail.approvals import budgets, ledger
from handrail.approvals.action import Action, State
from handrail.approvals.rules import Rule
from handrail.storage import audit, clock
from handrail.storage.errors import Conflict, InputError, NotAllowed
from handrail.storage.people import APPROVER, Person
from handrail.storage.sql import Row, Sql

MAX_REASON_CHARS = 500


def freeze(db: Sql, person: Person, reason: str, agent: str = "", tool: str = "") -> Row:
    """Returns the freeze, with how many requests it `held` and how many are `under_way`."""
    _check_right(db, person, "freeze")
    if not (
        0 < len(reason := " ".join(reason.split())) <= MAX_REASON_CHARS and reason.isprintable()
    ):
        raise InputError.of("freeze_reason", most=MAX_REASON_CHARS)
    scope = {"agent": agent, "tool": tool}
    row = {"tenant": person.tenant, **scope, "by_user": person.user_id, "reason": reason}
    row["at"] = clock.now()
    with db.transaction() as transaction:  # alone, so that no request is made or claimed meanwhile
        transaction.insert(
            "freezes",
            row,
            "ON CONFLICT (tenant, agent, tool)"
            " DO UPDATE SET by_user = excluded.by_user, reason = excluded.reason",
        )
        audit.add_act(transaction, person, "freeze", "frozen", {**scope, "why": reason})
        unsent = "tenant = ? AND state IN ('pending', 'approved', 'running')"
        within = [a for a in ledger.select(transaction, unsent, person.tenant) if _covers(row, a)]
        held = [a for a in within if a.state is not State.RUNNING and not a.overdue]
        for action in held:
            hold(transaction, action, ground(row))
    return {**row, "held": len(held), "under_way": sum(a.state is State.RUNNING for a in within)}


def unfreeze(db: Sql, person: Person, agent: str = "", tool: str = "") -> list[Row]:
    """Lift every freeze within this scope, and return those. A wider one stays."""
    _check_right(db, person, "unfreeze")
    with db.transaction() as transaction:
        standing = in_force(transaction, person.tenant)
        lifted = [f for f in standing if agent in ("", f["agent"]) and tool in ("", f["tool"])]
        if not lifted:
            others = "; ".join(scope_of(each) for each in standing)
            raise Conflict.of("no_freeze", others=others or {"en": "nothing", "zh": "无"})
        for each in lifted:
            scope = {"agent": each["agent"], "tool": each["tool"]}
            sql = "DELETE FROM freezes WHERE tenant = ? AND agent = ? AND tool = ?"
            transaction.execute(sql, person.tenant, *scope.values())
            audit.add_act(transaction, person, "freeze", "unfrozen", scope)
        frozen = "tenant = ? AND state = 'pending' AND frozen_at IS NOT NULL"
        for action in ledger.select(transaction, frozen, person.tenant):
            if other := covering(transaction, action.tenant, action.agent, action.tool):
                hold(transaction, action, ground(other))
            else:
                _release(transaction, action, person)
    return lifted


def in_force(db: Sql, tenant: str) -> list[Row]:
    return db.rows("SELECT * FROM freezes WHERE tenant = ? ORDER BY at", tenant)


def covering(db: Sql, tenant: str, agent: str, tool: str) -> Row | None:
    sql = "SELECT * FROM freezes WHERE tenant = ? AND agent IN ('', ?) AND tool IN ('', ?)"
    return db.row(f"{sql} ORDER BY at DESC", tenant, agent, tool)


def ground(freeze: Row) -> Row:
    return {"kind": "freeze", "by": freeze["by_user"], "reason": freeze["reason"]}


def scope_of(freeze: Row) -> str:
    tool = freeze["tool"] or "all writes"
    return f"{tool} of {freeze['agent']}" if freeze["agent"] else tool


def hold(db: Sql, action: Action, why: Row) -> Action:
    """Make a request wait for a freeze to be lifted. An approved one loses its approval."""
    grounds = [*(each for each in action.grounds if each["kind"] != "freeze"), why]
    held: Row = {"grounds": grounds, "frozen_at": action.frozen_at or clock.now()}
    if action.state is State.PENDING:
        is_held = action.frozen_at and action.grounds == grounds
        return action if is_held else ledger.amend(db, action, "frozen", None, **held)
    if action.approval == "none":
        budgets.give_back(db, action)
        held |= Rule().level
    # Its deadline was for the first decision, so it gets as long again for the second.
    allowed = datetime.fromisoformat(action.expires_at) - datetime.fromisoformat(action.created_at)
    expires_at = max(action.expires_at, clock.now(allowed.total_seconds()))
    return ledger.reopen(db, action, votes=[], covered={}, expires_at=expires_at, **held)


def _release(db: Sql, action: Action, person: Person) -> None:
    """Move the request's deadlines on by the time that it was frozen."""
    stood = datetime.now(UTC) - datetime.fromisoformat(action.frozen_at or clock.now())
    times = {"expires_at": action.expires_at, "escalate_at": action.escalate_at}
    later: Row = {name: _plus(at, stood) for name, at in times.items() if at}
    ledger.amend(db, action, "unfrozen", None, {"by": person.user_id}, frozen_at=None, **later)


def _covers(freeze: Row, action: Action) -> bool:
    return freeze["agent"] in ("", action.agent) and freeze["tool"] in ("", action.tool)


def _check_right(db: Sql, person: Person, verb: str) -> None:
    if APPROVER not in person.roles:
        audit.add_act(db, person, "freeze", "may_not_decide", {}, audit.Status.DENIED)
        raise NotAllowed.of("approver_freezes", verb={"en": verb, "zh": "冻结或解冻"})


def _plus(stamp: str, time: timedelta) -> str:
    return clock.stamp(datetime.fromisoformat(stamp) + time)
