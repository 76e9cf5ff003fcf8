"""Evaluations that teams run on their own data."""
