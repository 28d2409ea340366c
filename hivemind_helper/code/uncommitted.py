"""A worktree's uncommitted files, and which of the new ones may be named to the team."""

import re
import time
import zlib
from functools import lru_cache
from typing import NamedTuple

from hivemind_helper.clone import files, git
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import (
    KEEP_SECONDS,
    LIVE_SECONDS,
    decode,
    recent_names,
    recent_sessions,
    session_file,
)
from hivemind_helper.clone.stamps import head_stamp, maybe_dirty_marker
from hivemind_helper.code import diffs

_LOOKS_PRIVATE = re.compile(
    r"""(^|/)\.env(?!.*\.(example|sample|template)$)[^/]*$ | (?<!example)(?<!sample)\.env$
    | (^|/)(\.ssh|\.aws|\.gnupg|\.netrc|\.npmrc|\.pypirc|id_(rsa|dsa|ecdsa|ed25519)[^/]*)(/|$)
    | \.(pem|key|p12|pfx|jks|keystore|kdbx|ovpn|gpg|tfvars|tfstate)$
    | (^|[/._-])(secrets?|credentials?|passwords?|private)([._-][^/]*)?\.(json|ya?ml|toml|ini|txt|csv|md|pdf|xlsx?)$""",
    re.VERBOSE | re.IGNORECASE,
)
_SLOW_SECONDS = 0.1
_POLL_SECONDS = 2
_POLLED_IN_FULL = 3  # worktrees
_POLLING_SHARE, _BUSY_SHARE = 1 / 300, 1 / 50  # of the time, for `git status`: unprompted, and when it is slow
Uncommitted = dict[str, bool]  # each path, and whether it is untracked


def looks_private(path: str) -> bool:
    return bool(_LOOKS_PRIVATE.search(path))


def written_by_agents(clone: Clone, seconds: float = KEEP_SECONDS) -> set[str]:
    """With an edit tool. What appears during a shell command may just as well be the user's download."""
    paths = (session_file(clone, name) for name in recent_names(clone, seconds))
    return set[str]().union(*(_written_in(path, zlib.crc32(files.read_bytes(path))) for path in paths))


@lru_cache(maxsize=1000)
def _written_in(session: str, _checksum: int) -> set[str]:
    """Every look asks, and most sessions are long over."""
    return decode("", files.read_bytes(session)).written


class _Status(NamedTuple):
    """One answer of `git status`."""

    began: float
    took: float
    head_stamp: int
    dirty_at: float  # the time of the worktree's marker
    paths: Uncommitted


class Listings:
    """Each worktree's uncommitted files. Git is asked again after a possible change, and less often if it is slow."""

    def __init__(self) -> None:
        self._latest: dict[str, _Status] = {}
        self.seconds = 0.0  # spent on them so far
        self.behind = False  # whether an answer was reused that may be out of date

    def forget(self) -> None:
        self._latest.clear()

    def of(self, clone: Clone) -> Uncommitted:
        began, stamp, dirty_at = time.monotonic(), head_stamp(clone), files.modified(maybe_dirty_marker(clone))
        last = self._latest.get(clone.root)
        if last and stamp == last.head_stamp:
            age = began - last.began
            # A person's edit fires no hook, so git is also asked now and then. Many worktrees share that time.
            share = _POLLING_SHARE / max(1, len(self._latest) / _POLLED_IN_FULL)
            if dirty_at == last.dirty_at and age < max(_POLL_SECONDS, last.took / share):
                return last.paths
            if last.took > _SLOW_SECONDS and age < last.took / _BUSY_SHARE:
                self.behind = True
                return last.paths | dict.fromkeys(_written(clone, set(last.paths)), True)
        paths = _uncommitted(clone)
        took = time.monotonic() - began
        self.seconds += took
        self._latest[clone.root] = _Status(began, took, stamp, dirty_at, paths)
        return paths


def _written(clone: Clone, listed: set[str]) -> list[str]:
    """By its live agents, as their hooks have said. Git is slow here, so it is not asked about `listed` files."""
    sessions = [each for each, _ in recent_sessions(clone, LIVE_SECONDS) if each.worktree == clone.worktree]
    return diffs.handwritten(clone, sorted({path for each in sessions for path in each.turn_edits} - listed))


def _uncommitted(clone: Clone) -> Uncommitted:
    # A filter is the user's program, and may write to their repository.
    filters = {key.rpartition(".")[0] for key, _ in git.user_config(clone) if key.startswith("filter.")}
    off = [
        part for name in filters for key in ("clean=", "process=", "required=false") for part in ("-c", f"{name}.{key}")
    ]
    options = "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"
    rows = git.ask(clone, *off, "status", *options, timeout=20).split("\0")[:-1]
    # A folder is listed only if it is another checkout, such as a worktree inside this one.
    return {row[3:]: row.startswith("??") for row in rows if not row.endswith("/")}
