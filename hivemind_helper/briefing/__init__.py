"""What an agent is told, and when. Hooks run it, so it imports no third-party package and nothing slow."""
