"""Lines of work: what a branch or a worktree changes, and what the team may know of that."""
