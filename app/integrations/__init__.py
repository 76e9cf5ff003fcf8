"""Handrail for an agent that was built with something else. Each module is a thin client."""
