"""`@tool`, the registry, and the shipped business packs."""
