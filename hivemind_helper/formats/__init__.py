"""Other tools' plans, read into the rows that plan/updating.py brings in."""
