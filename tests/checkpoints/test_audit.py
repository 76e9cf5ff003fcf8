import random
from itertools import product

from handrail.checkpoints import audit
from handrail.checkpoints.schema import CORE_TABLES

CHOICES = {"user_id": ["ann", "bo"], "tool": ["read", "write"], "status": list(audit.Status)}


def test_every_mix_of_filters_pages_through_its_rows_newest_first(database):
    database.migrate(CORE_TABLES)
    dice = random.Random(0)
    with database.transaction() as transaction:
        for _ in range(200):
            picked = {column: dice.choice(values) for column, values in CHOICES.items()}
            at, tenant = f"2026-01-0{dice.randint(1, 9)}", dice.choice(["ours", "theirs"])
            audit.add(transaction, audit.Entry(at=at, tenant=tenant, trace_id="t", **picked))
    newest_first = database.rows("SELECT * FROM audit ORDER BY at DESC, id DESC")

    for chosen in product([None, "ours"], [None, "ann"], [None, "read"], [None, "DENIED"]):
        filters = dict(zip(["tenant", *CHOICES], chosen, strict=True))
        found, before = [], None
        while page := audit.search(database, **filters, before=before, limit=7):
            found, before = found + page, (page[-1]["at"], page[-1]["id"])
        wanted = [r for r in newest_first if all(v in (None, r[k]) for k, v in filters.items())]
        assert found == wanted != []
