"""Storage: the two databases, the graph's saver, and the records that every layer keeps."""
