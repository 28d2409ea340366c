"""What this clone's live sessions are working on: branches, tasks and the names of changed files."""

import re
import time
from contextlib import suppress

from hivemind_helper.briefing.shapes import LiveSession
from hivemind_helper.errors import Refusal
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.session import LIVE_SECONDS, MAX_TOUCHED, recent_sessions
from hivemind_helper.store import git
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store

_GIT_TIMEOUT = 5
_SLOW_SECONDS = 0.2
_MAX_SESSIONS = 20
_GENERATED = re.compile(
    r"(^|/)(node_modules|vendor|dist|\.next|\.venv|__pycache__|__generated__|generated|__snapshots__)/|^(build|target)/"
    r"|(^|/)(go\.sum|go\.work\.sum|npm-shrinkwrap\.json|Package\.resolved|\.DS_Store)$"
    r"|[.-]lock(b|file|\.json|\.yaml|\.hcl)?$|\.(min\.js|min\.css|map|snap|pyc|tsbuildinfo)$"
    r"|(\.pb|\.g|\.gen|\.generated|\.freezed|_pb2|_pb2_grpc|_generated)\.\w+$"
)


class Listings:
    """Each worktree's changed files. Where `git status` is slow it runs seldom, and the rest of a survey goes on."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[float, list[str]]] = {}  # until when, and the paths
        self.seconds = 0.0  # spent on them so far
        self.behind = False  # whether the last survey made do with an old one

    def of(self, clone: Clone) -> list[str]:
        began = time.monotonic()
        until, paths = self._known.get(clone.root, (0, []))
        if began < until:
            self.behind = True
            return paths
        paths = _changed_paths(clone)
        took = time.monotonic() - began
        self.seconds += took
        self._known[clone.root] = began + (10 * took if took > _SLOW_SECONDS else 0), paths
        return paths


def survey(store: Store, listings: Listings | None = None) -> list[LiveSession]:
    listings = listings or Listings()
    listings.behind = False
    sessions = [pair for pair in recent_sessions(store.clone, LIVE_SECONDS) if not pair[0].ended]
    if not sessions:
        return []
    member = store.member
    held = store.read(lambda plan: plan.held_by(member))
    in_worktree: dict[str, list[str]] = {}
    live: list[LiveSession] = []
    for session, last_step in sessions[:_MAX_SESSIONS]:
        clone = locate(session.root) if session.root else None
        if clone is None or clone.home != store.clone.home:
            continue
        if clone.root not in in_worktree:
            in_worktree[clone.root] = listings.of(clone)
        paths = _handwritten(clone, list(dict.fromkeys([*reversed(session.touched), *in_worktree[clone.root]])))
        live.append(
            {
                "member": member,
                "worktree": clone.worktree,
                "agent": session.agent,
                "branch": redact(git.branch(clone) or "")[0],
                "tasks": [task.key for task in held if task.worktree == clone.worktree][:10],
                "paths": sorted(redact(path)[0] for path in paths),
                # Coarse, so that the file that hooks watch does not change with every step.
                "until": min(last_step, time.time()) // 60 * 60 + LIVE_SECONDS,
            }
        )
    return live


def _ask(clone: Clone, *arguments: str, paths: list[str] | None = None) -> list[str]:
    """Nothing if git fails: a new repository has no HEAD, and a huge one may be too slow."""
    with suppress(git.GitError, Refusal):
        stdin = "".join(f"{path}\0" for path in paths or ()).encode(errors="replace")
        return git.ask(clone, *arguments, stdin=stdin, timeout=_GIT_TIMEOUT).split("\0")[:-1]
    return []


def _changed_paths(clone: Clone) -> list[str]:
    """Uncommitted, or committed and on no remote yet."""
    status = _ask(clone, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    # Not for a first commit, or where nothing has ever been pushed: that would be every file.
    local = ("--max-count=30", "--min-parents=1", "HEAD", "--not", "--remotes", "--")
    unpushed = _ask(clone, "log", "-z", "--format=", "--name-only", "--no-renames", *local)
    return [*(line[3:] for line in status), *filter(None, (path.lstrip("\n") for path in unpushed))]


def _handwritten(clone: Clone, paths: list[str]) -> list[str]:
    paths = [path for path in paths if len(path) <= 300 and not _GENERATED.search(path)]
    paths = git.not_ignored(clone, paths[:MAX_TOUCHED])
    if not paths:
        return []
    rows = _ask(clone, "check-attr", "-z", "--stdin", "linguist-generated", paths=paths)
    generated = {path for path, value in zip(rows[::3], rows[2::3], strict=True) if value in ("set", "true")}
    return [path for path in paths if path not in generated]
