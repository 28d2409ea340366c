"""What a line of work breaks, and who uses it."""
