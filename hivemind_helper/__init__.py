"""A shared, live plan for a team of coding agents."""

__version__ = "0.12.0"
