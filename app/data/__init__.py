"""Getting data in and out: imports, the sample company, backups, pruning and erasing."""
