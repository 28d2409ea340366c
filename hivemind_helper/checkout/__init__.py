"""What the code says: lines of work, the edits that carry an entry, and whether they have landed. No network."""
