"""Pure checks on what the model proposes and says."""
