"""Everything that talks to the remote: sync rounds, claims, presence and the daemon."""
