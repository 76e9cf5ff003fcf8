"""The sample company's orders, expenses and policies, dated from the day that it is made."""

import itertools
import random
import shutil
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

from handrail import Sql
from handrail.extending import Row, clock

_ORDERS = (  # number, owner, status, cents, days ago
    ("SO20260927001", "zhangsan", "PAID", 259_80, 2),
    ("SO20260927002", "zhangsan", "SHIPPED", 488_00, 6),
    ("SO20260927003", "lisi", "PAID", 736_50, 3),
    ("SO20260927004", "zhangsan", "PAID", 1299_00, 1),
    ("SO20260927005", "zhangsan", "DELIVERED", 89_90, 31),
    ("SO20260927006", "zhangsan", "PENDING", 145_00, 0),
    ("SO20260927007", "zhangsan", "CANCELLED", 62_40, 48),
    ("SO20260927008", "lisi", "DELIVERED", 2180_00, 19),
    ("SO20260927009", "lisi", "SHIPPED", 315_20, 5),
    ("SO20260927010", "wangwu", "PAID", 5699_00, 4),
    ("SO20260927011", "liwei", "PAID", 42_60, 2),
    ("SO20260927012", "liwei2", "PENDING", 8450_00, 1),
    ("SO20260927013", "sunqi", "DELIVERED", 178_00, 12),
    ("NG-40117", "alice", "PAID", 920_00, 3),
)
_QUOTAS = {  # yearly limit and used, in cents; approved claims
    "zhangsan": (20_000_00, 18_763_00, 51),
    "lisi": (20_000_00, 7_420_50, 14),
    "wangwu": (50_000_00, 26_315_00, 22),
    "zhaoliu": (50_000_00, 9_904_00, 9),
    "liwei": (12_000_00, 12_846_00, 18),
    "liwei2": (15_000_00, 3_150_00, 6),
    "sunqi": (10_000_00, 1_688_00, 4),
    "alice": (30_000_00, 11_072_00, 11),
    "bob": (30_000_00, 4_530_00, 5),
}
_CATEGORIES = ("travel", "lodging", "meals", "transport", "office")
_REJECTIONS = (
    "The invoice is made out to a person, not to the company.",
    "住宿费超出标准，且未附事前审批。",
    "This receipt was already claimed.",
)


def fill(db: Sql, now: datetime, home: Path) -> None:
    if db.row("SELECT 1 FROM orders UNION ALL SELECT 1 FROM expense_quotas LIMIT 1"):
        return  # sample data never joins data that is there
    tenant_of = {row["user_id"]: row["tenant"] for row in db.rows("SELECT * FROM people")}

    def add(table: str, owner: str, columns: Row) -> None:
        db.insert(table, {"tenant": tenant_of[owner], "currency": "CNY", **columns})

    for number, owner, status, cents, days_ago in _ORDERS:
        order = {"order_no": number, "owner": owner, "status": status, "amount_cents": cents}
        add("orders", owner, order | {"created_at": clock.stamp(now - timedelta(days_ago))})
    chance, numbers = random.Random(0), itertools.count(10_001)
    for user, (limit, used, approved) in _QUOTAS.items():
        add("expense_quotas", user, {"user_id": user, "yearly_cents": limit})
        for day, cents, status, reason in sorted(_claims(chance, now.date(), used, approved)):
            category = "lodging" if "住宿" in reason else chance.choice(_CATEGORIES)
            claim: Row = {"claim_no": f"EX{next(numbers)}", "user_id": user, "spent_on": str(day)}
            claim |= {"category": category, "amount_cents": cents}
            add("expenses", user, claim | {"status": status, "reject_reason": reason})
    if not (home / "policies").exists():
        shutil.copytree(Path(__file__).with_name("policies"), home / "policies")


def _claims(
    chance: random.Random, today: date, used: int, count: int
) -> Iterator[tuple[date, int, str, str]]:
    """The day, cents, status and reason of each. The approved ones add up to `used` on any day."""
    weights = [chance.uniform(1, 8) for _ in range(count)]
    amounts = [round(used * weight / sum(weights), -1) for weight in weights[1:]]
    days_this_year = today.timetuple().tm_yday
    for index, cents in enumerate([used - sum(amounts), *amounts]):
        yield today - timedelta(index * days_this_year // count), int(cents), "APPROVED", ""
    for reason in _REJECTIONS[: count // 14]:
        day = today - timedelta(chance.randrange(5, 70))
        yield day, chance.randrange(450, 900) * 100, "REJECTED", reason
    for _ in range(count // 14):
        yield today - timedelta(chance.randrange(5)), chance.randrange(40, 300) * 100, "PENDING", ""
