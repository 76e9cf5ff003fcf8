"""The tau-bench retail shop, on Handrail's public API alone."""
