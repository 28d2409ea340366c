"""From source text to the shapes that other code depends on, and to what has changed in them. No git, no files."""
