"""Prompts and user-facing sentences, as data."""
