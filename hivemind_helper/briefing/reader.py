"""Who is being told."""


class Reader:
    """One agent session, or one subagent of it."""

    def __init__(self, name: str, member: str, worktree: str, root: str, touched: list[str]) -> None:
        self.name, self.member, self.worktree, self.root, self.touched = name, member, worktree, root, touched
        self.is_subagent = "/" in name

    def holds(self, owner: str | None, worktree: str | None) -> bool:
        return (owner, worktree) == (self.member, self.worktree)
