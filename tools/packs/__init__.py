"""The shipped business tools: one folder for each area, with its tables."""
