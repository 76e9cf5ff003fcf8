"""Handrail: the model proposes, code checks, a person approves."""
