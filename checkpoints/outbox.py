"""Messages waiting to go out."""

from handrail.checkpoints.sql import Tables

OUTBOX_TABLES = Tables("outbox", {})
