"""All that must survive a restart."""
