"""The work orders pack."""
