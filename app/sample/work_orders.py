"""The sample."""

from datetime import datetime

from handrail.checkpoints.sql import Sql


def add_work_orders(db: Sql, now: datetime) -> None:
    pass
