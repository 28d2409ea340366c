"""A merge into this clone's own default branch is a merge for this clone. The log goes on saying what the host has."""

import time
from functools import partial
from typing import cast

from hivemind_helper.code.content import holds, paths_of
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.plan.operation import Code
from hivemind_helper.store.local_merges import LocalMerge


def local_merge(work: RepoSnapshot, code: Code, known: LocalMerge | None = None) -> LocalMerge | None:
    """For code that the log has as unmerged. `known` is the last answer."""
    trees = work.trees
    trunk = work.local_trunk or (work.trunk if known else None)  # Once it is pushed, the log will soon say so.
    if trunk is None or not (known or work.merges_locally or code["branch"] != trunk.branch):
        return None
    judge = partial(landing_of, work, cast(Code, {**code, "landing": "unmerged", "commit": ""}), on=trunk)
    course = judge()
    if not course.commit and code["member"] == work.store.member and _has_left_its_line(work, code):
        course = judge(is_gone=True)
    if not (course.commit and course.landing):  # It may be too long ago to be found again.
        return known if known and trees.is_ancestor(known["commit"], trunk.tip) else None
    if not known and trees.is_ancestor(course.commit, work.trunk.tip):
        return None
    at = known["at"] if known and known["landing"] == course.landing else int(time.time())
    return {"landing": course.landing, "commit": course.commit, "into": trunk.branch, "at": at}


def _has_left_its_line(work: RepoSnapshot, code: Code) -> bool:
    line = work.line(code["branch"], code["worktree"])
    return line is None or not holds(line.content(paths_of(code["traces"])), code["traces"])
