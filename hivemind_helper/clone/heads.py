"""Which line of work a worktree is on, and whether git is in the middle of something there. It runs no git."""

import os

from hivemind_helper.clone.files import read_text
from hivemind_helper.clone.location import Clone

_REBASES = ("rebase-merge", "rebase-apply")  # git's folders for one


def line_id(branch: str | None, worktree: str | None) -> str:
    """What tells one clone's lines of work apart: the branch, or else the worktree. No branch has a colon."""
    return branch or f":{worktree or ''}"


def branch_being_rebased(checkout: Clone) -> str:
    """Empty if there is none. HEAD is detached meanwhile, but the worktree is still that branch's line of work."""
    names = (read_text(f"{checkout.git_dir}/{folder}/head-name").strip() for folder in _REBASES)
    return next((name.removeprefix("refs/heads/") for name in names if name.startswith("refs/heads/")), "")


def is_rewound(checkout: Clone) -> bool:
    """In a rebase or a bisection, its files are those of a commit that git has chosen."""
    return _has_any(checkout, *_REBASES, "BISECT_LOG")


def is_half_done(checkout: Clone) -> bool:
    """Then its files are not its own work, and code can be nowhere for a while."""
    return is_rewound(checkout) or _has_any(checkout, "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def _has_any(checkout: Clone, *names: str) -> bool:
    return any(os.path.exists(f"{checkout.git_dir}/{name}") for name in names)
