"""The sample company: fictional, with dates relative to the day that it is made."""

import shutil
from datetime import datetime, tzinfo
from pathlib import Path

from handrail import agents
from handrail.checkpoints import people
from handrail.checkpoints.sql import Sql
from handrail.data.sample.expenses import add_expenses
from handrail.data.sample.orders import add_orders
from handrail.data.sample.staff import STAFF
from handrail.data.sample.work_orders import add_work_orders

ASKS = "zhangsan"
DECIDES = "wangwu"


def fill_sample(db: Sql, home: Path, time_zone: tzinfo) -> None:
    now = datetime.now(time_zone)
    for person in STAFF:
        people.save(db, person)
    add_orders(db, now)
    add_expenses(db, now.date())
    add_work_orders(db, now)
    for part in agents.parts("sample"):
        part.fill(db, now)
    if not (home / "policies").exists():
        shutil.copytree(Path(__file__).parent / "policies", home / "policies")
