"""Tools written for other frameworks. Each is a write until its user declares it read-only."""
