"""The content tables."""

from handrail.checkpoints.sql import Tables

CONTENT_TABLES = Tables("content", {})
