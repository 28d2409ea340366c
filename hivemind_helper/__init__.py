"""A shared, live plan for a team of coding agents."""

__version__ = "0.11.0"
