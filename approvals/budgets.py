"""What each budget has used. Whoever calls `used` and then `take` holds the lock on its pool.

Each share records its pool's running total, so a window's sum is a subtraction, however many
requests the window holds. Only the shares that were given back are added up one by one.
"""

import json
from collections.abc import Iterator, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext

from handrail.approvals.action import Action
from handrail.approvals.policy import Share
from handrail.storage import clock
from handrail.storage.sql import Row, Sql, to_json

_EXACT = Context(prec=MAX_PREC)
_IN_WINDOW = "amount, total FROM budget_shares WHERE pool = ? AND at > ?"
_PARTS_OF_SUM = f"""
SELECT * FROM (SELECT 'first' AS part, {_IN_WINDOW} ORDER BY at, id LIMIT 1) AS oldest
UNION ALL SELECT * FROM (SELECT 'last', {_IN_WINDOW} ORDER BY at DESC, id DESC LIMIT 1) AS newest
UNION ALL SELECT 'back', {_IN_WINDOW} AND given_back = 1
UNION ALL SELECT 'back', amount, total FROM budget_shares
    WHERE action_id = ? AND pool || '' = ? AND at > ? AND given_back = 0
"""


def used(db: Sql, pool: str, hours: float, apart_from: Action | None = None) -> Decimal:
    window = (pool, clock.now(-hours * 3600))
    rows = db.rows(_PARTS_OF_SUM, *window * 3, apart_from.id if apart_from else "", *window)
    total = Decimal(0)
    with localcontext(_EXACT):
        for row in rows:
            amount, running = Decimal(row["amount"]), Decimal(row["total"])
            total += {"last": running, "first": amount - running, "back": -amount}[row["part"]]
    return total


def fits(share: Share, already_used: Decimal) -> bool:
    return _EXACT.add(already_used, share.amount) <= share.budget.max


def take(db: Sql, action: Action, shares: Sequence[Share]) -> None:
    """Record a request's shares. Budgets that differ only in their windows have one in common."""
    for pool in dict.fromkeys(share.pool for share in shares):
        alike = [share for share in shares if share.pool == pool]
        last = db.row("SELECT total, at FROM budget_pools WHERE pool = ?", pool) or {}
        total = str(_EXACT.add(Decimal(last.get("total", 0)), alike[0].amount))
        now = {"tenant": action.tenant, "pool": pool, "total": total}
        now["at"] = max(clock.now(), last.get("at", ""))  # machines' clocks differ a little
        own = {"action_id": action.id, "revision": action.revision, "amount": str(alike[0].amount)}
        db.insert("budget_shares", now | own)
        budgets = [{"agent": action.agent, **described(share)} for share in alike]
        db.insert(
            "budget_pools",
            {**now, "budgets": to_json(budgets)},
            "ON CONFLICT (pool) DO UPDATE"
            " SET total = excluded.total, at = excluded.at, budgets = excluded.budgets",
        )


def pools_held_by(db: Sql, action: Action) -> dict[str, str]:
    """The pools of a request's shares, each with the time from which its share counts."""
    sql = "SELECT pool, at FROM budget_shares WHERE action_id = ? AND given_back = 0"
    return {row["pool"]: row["at"] for row in db.rows(sql, action.id)}


def renew(db: Sql, action: Action, shares: Sequence[Share]) -> bool:
    """Count those of the shares that a request holds from now. Without room, it loses them."""
    held = pools_held_by(db, action)
    own = [share for share in shares if share.pool in held]
    give_back(db, action)
    if has_room := all(fits(share, used(db, share.pool, share.budget.hours)) for share in own):
        take(db, action, own)
    return has_room


def give_back(db: Sql, action: Action) -> None:
    db.execute("UPDATE budget_shares SET given_back = 1 WHERE action_id = ?", action.id)


def take_again(db: Sql, action: Action) -> None:
    """Count a write's shares again, as it landed after it had been given up as not done."""
    newest = "SELECT MAX(id) FROM budget_shares WHERE action_id = ? AND revision = ? GROUP BY pool"
    sql = f"UPDATE budget_shares SET given_back = 0 WHERE id IN ({newest})"
    db.execute(sql, action.id, action.revision)


def in_use(db: Sql, tenant: str, requester: str | None = None, most: int = 100) -> Iterator[Row]:
    """The budgets that were drawn on last, each as it was then written, with what it has used."""
    own = to_json({"per": "requester", "whose": requester}).strip("{}") if requester else "per"
    holds_it = "REPLACE(budgets, ?, '') <> budgets"
    sql = f"SELECT * FROM budget_pools WHERE tenant = ? AND {holds_it} ORDER BY at DESC LIMIT ?"
    for row in db.rows(sql, tenant, own, most):
        for budget in json.loads(row["budgets"]):
            if amount := used(db, row["pool"], budget["hours"]):
                yield {**budget, "used": f"{amount:f}"}


def described(share: Share) -> Row:
    budget = share.budget
    about = {"tool": share.tool, "per": budget.per, "whose": share.whose, "hours": budget.hours}
    return {**about, "sum": budget.sum, "currency": share.currency, "max": f"{budget.max:f}"}
