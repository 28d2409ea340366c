"""A worktree is a teammate: it has a name, and its own questions, answers and receipts."""

from collections.abc import Sequence
from typing import NamedTuple

from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import MAIN_WORKTREE, Operation
from hivemind_helper.plan.text import clean_worktree


class Seat(NamedTuple):
    """A member and one of its worktrees."""

    member: str
    worktree: str = MAIN_WORKTREE  # git's name for it, which is that of its folder unless another had it first

    @property
    def person(self) -> str:
        return person_of(self.member)

    @property
    def introduced(self) -> str:
        """To follow "You are"."""
        return self.member if self.worktree == MAIN_WORKTREE else f"{clean_worktree(self.worktree)} of {self.member}"

    def calls(self, other: Sequence[str | None]) -> str:
        """The name of another seat for whoever sits in this one. Within one clone, the person's would not tell."""
        member, worktree = other[0] or "nobody", other[1]
        if member != self.member or not worktree or worktree == self.worktree == MAIN_WORKTREE:
            return member
        return clean_worktree(worktree)

    def is_in(self, member: str) -> bool:
        """Whether it is one of that member's worktrees. A person's main worktrees are one seat, in any clone."""
        return self.member == member or (self.worktree == MAIN_WORKTREE and self.person == person_of(member))


def seat_of(operation: Operation) -> Seat:
    """Where it was written."""
    return Seat(operation["by"], operation["worktree"]["name"] if "worktree" in operation else MAIN_WORKTREE)
