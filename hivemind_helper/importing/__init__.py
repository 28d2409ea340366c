"""Other tools' plans: read into rows, matched with the plan's tasks, and brought in."""
