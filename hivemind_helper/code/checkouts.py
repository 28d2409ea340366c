"""What the last look saw of each worktree. Hooks read it, and breaks/search.py prepares it."""

from functools import lru_cache
from typing import TypedDict, cast

from hivemind_helper.clone.files import parse_object, read_bytes, read_text
from hivemind_helper.clone.heads import branch_being_rebased
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.stamps import CHECKOUTS

# For each query and file: every use's line and its hash. Line 0 marks one that only looks like a use.
Parsed = dict[str, dict[str, list[tuple[int, str]]]]


class Checkout(TypedDict):
    """One worktree in checkouts.json."""

    stamp: int  # of its HEAD, when this was made
    branch: str
    files: dict[str, float]  # those of its line of work, with the times at which they were modified
    merged_files: dict[str, list[str]]  # on the default branch: further ones, as breaks/merged_files.py has them
    contains: list[str]  # ids of the followed changes whose merges are in its history
    began_with: list[str]  # those of them that its branch has had from the start
    contracts: dict[str, list[str]]  # those whose own lines it changes: a hash of the change, then the files
    examined: dict[str, float]  # the files that were read for that, like `files`
    using: dict[str, list[str]]  # by a followed change: the files that use a name which it removed
    uses: Parsed
    parsed: dict[str, float]  # the files that were searched for those, like `files`
    older_uses: dict[str, list[str]]  # by a detected new shape: the files that used it when it came into the checkout
    used: list[str]  # the names at stake in unmerged changes that it uses
    used_of_teammates: list[str]  # those of them that may be sent, since they came from outside this clone


NOTHING_SEEN: Checkout = {
    "stamp": 0,
    "branch": "",
    "files": {},
    "merged_files": {},
    "contains": [],
    "began_with": [],
    "contracts": {},
    "examined": {},
    "using": {},
    "uses": {},
    "parsed": {},
    "older_uses": {},
    "used": [],
    "used_of_teammates": [],
}


_parsed = lru_cache(maxsize=1)(parse_object)


def read_checkout(clone: Clone) -> Checkout:
    """Callers change no part of it: each of many worktrees asks, and the file is parsed once for all."""
    stored = _parsed(read_bytes(clone.path(CHECKOUTS))).get(clone.worktree)
    seen = cast(Checkout, {**NOTHING_SEEN, **stored}) if isinstance(stored, dict) else NOTHING_SEEN
    sound = all(type(seen.get(name)) is type(blank) for name, blank in NOTHING_SEEN.items())
    return seen if sound else NOTHING_SEEN


def current_branch(clone: Clone) -> str:
    """Without running git. Empty for a detached HEAD."""
    head = read_text(f"{clone.git_dir}/HEAD").strip()
    if head.endswith("/.invalid"):  # The reftable format keeps only a placeholder there.
        return read_checkout(clone)["branch"]
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else branch_being_rebased(clone)
