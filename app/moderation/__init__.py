"""Content moderation: rules, then the agent, then a person."""
