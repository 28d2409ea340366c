"""This clone's files: the write path, the log, the index and the caches."""
