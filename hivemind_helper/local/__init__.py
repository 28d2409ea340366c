"""Where things are on this machine, and how to start a helper. Hooks use it, so it imports next to nothing."""
