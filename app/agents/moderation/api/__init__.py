"""Moderation's routes."""
