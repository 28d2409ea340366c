"""A look at this clone: what its worktrees are changing, and which of them have a live session."""

import time
from contextlib import closing, suppress

from hivemind_helper.briefing.shapes import LiveSession
from hivemind_helper.briefing.standpoint import read_checkout
from hivemind_helper.checkout import diffs, seen
from hivemind_helper.checkout.lines import Listings, Work
from hivemind_helper.errors import Refusal
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import head_stamp, refs_stamp, stirred_file, surveyed_file
from hivemind_helper.local.clone import Clone, locate, worktrees
from hivemind_helper.local.pulse import read_pulse
from hivemind_helper.local.session import LIVE_SECONDS, MAX_TOUCHED, recent_sessions
from hivemind_helper.store import git
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import footprints
from hivemind_helper.sync.tying import shares_code

_MAX_SESSIONS = 20
_MAX_WORKTREES = 10
_RECENT_SECONDS = 86400


class Surveyor:
    """Keeps what hooks know of the worktrees, and our footprints, up to date."""

    def __init__(self, store: Store) -> None:
        self._store, self.listings = store, Listings()
        self._marks: dict[str, object] = {}

    def _changed(self) -> dict[str, tuple[Clone, object]]:
        clone, pulse = self._store.clone, read_pulse(self._store.clone)
        if not (pulse and pulse.awake):
            return {}
        recent = [each for each in worktrees(clone) if each.root == clone.root or self._has_agents(each)]
        common = refs_stamp(clone), pulse.followed, shares_code(self._store), list(pulse.held)
        marks = [(each, (head_stamp(each), files.modified(stirred_file(each)), common)) for each in recent]
        return {each.root: (each, mark) for each, mark in marks[:_MAX_WORKTREES] if self._marks.get(each.root) != mark}

    def _has_agents(self, checkout: Clone) -> bool:
        return files.age(stirred_file(checkout)) < _RECENT_SECONDS

    @property
    def is_due(self) -> bool:
        return bool(self._changed())

    def look(self) -> None:
        """If git fails, what was seen last stands, and nothing new is shared."""
        changed, self.listings.behind = self._changed(), False
        if not changed:
            return
        stirred = {surveyed_file(each): files.modified(stirred_file(each)) for each, _ in changed.values()}
        with closing(Work(self._store, self.listings)) as work, suppress(git.GitError, Refusal):
            lines = work.readable_lines(checkout for checkout, _ in changed.values())
            checkouts = [line.checkout for line in lines if line.checkout]
            seen.prepare(work, checkouts)
            if shares_code(self._store):
                footprints.update(work, checkouts)
            else:
                files.remove(self._store.clone.path(footprints.FILE))
        if not self.listings.behind:
            self._marks |= {root: mark for root, (_, mark) in changed.items()}
            for path, moment in stirred.items():
                files.date(path, moment)


def survey(store: Store) -> list[LiveSession]:
    """The live sessions, with the files of their worktrees as last seen."""
    sessions = [pair for pair in recent_sessions(store.clone, LIVE_SECONDS) if not pair[0].ended]
    if not sessions:
        return []
    member = store.member
    held = store.read(lambda plan: plan.held_by(member))
    live: list[LiveSession] = []
    for session, last_step in sessions[:_MAX_SESSIONS]:
        clone = locate(session.root) if session.root else None
        if clone is None or clone.home != store.clone.home:
            continue
        known, written = read_checkout(clone)["files"], list[str]()
        with suppress(git.GitError, Refusal):
            written = diffs.handwritten(clone, [path for path in reversed(session.touched) if path not in known])
        paths = [*written, *sorted(known, key=lambda path: path not in session.touched)][:MAX_TOUCHED]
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
