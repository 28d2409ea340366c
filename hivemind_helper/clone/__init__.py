"""One clone on this machine: its paths, git, settings, locks, sessions and processes."""
