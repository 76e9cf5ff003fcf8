"""A write to another system over HTTP, which survives a crash."""
