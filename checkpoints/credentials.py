"""Tokens and sessions."""

from handrail.checkpoints.sql import Tables

CREDENTIAL_TABLES = Tables("credentials", {})
