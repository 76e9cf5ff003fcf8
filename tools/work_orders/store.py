"""The work order tables."""

from handrail.checkpoints.sql import Tables

WORK_ORDER_TABLES = Tables("work_orders", {})
