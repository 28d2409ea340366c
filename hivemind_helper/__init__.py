"""A shared, live plan for a team of coding agents."""

__version__ = "1.0.0"
