"""Checks an answer against evidence. It is pure: no I/O, no clock, no ledger and no model."""
