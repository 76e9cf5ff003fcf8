"""The shipped agents, a folder each."""
