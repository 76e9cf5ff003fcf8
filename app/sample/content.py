"""The sample."""

from datetime import datetime

from handrail.checkpoints.sql import Sql


def add_content(db: Sql, now: datetime) -> None:
    pass
