"""One reader for each kind of source. Each has `read(before, after, files)`, which gives the edits of its files."""
