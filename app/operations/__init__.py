"""Running it for years: forgetting conversations, and backups."""
