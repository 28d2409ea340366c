"""Which lines of a project use a key, found by parsing. No git, no files."""
