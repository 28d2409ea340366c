"""Whether two lines of work will merge."""
