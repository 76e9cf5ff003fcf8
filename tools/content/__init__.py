"""The content pack."""
