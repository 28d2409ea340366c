"""One process for each clone: it syncs, looks at the code, and answers hooks."""
