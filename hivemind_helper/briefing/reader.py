"""Who is being told."""

from hivemind_helper.code.breaks.impact import Standpoint


class Reader:
    """One agent session, or one subagent of it."""

    def __init__(self, name: str, member: str, worktree: str, root: str, touched: list[str]) -> None:
        self.name, self.member, self.worktree, self.root, self.touched = name, member, worktree, root, touched
        self.is_subagent = "/" in name
        self.known: set[str] = set()  # the marks of all that it has been sent
        self.since = float("inf")  # when it was first briefed
        self.area = ""  # that it works in, where that has been asked
        self.view: Standpoint | None = None  # of its checkout

    def holds(self, owner: str | None, worktree: str | None) -> bool:
        return (owner, worktree) == (self.member, self.worktree)
